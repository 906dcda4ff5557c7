package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func named(name string) URN { return URN("urn:pulumi:dev::demo::demo:index:Thing::" + name) }

func never(*Resource) bool { return false }

// TestFollowsMatchesPlainSearch uses graphs large enough to leave the nearby search for the columns.
func TestFollowsMatchesPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, edgesEach := range []int{1, 2, 6} {
		resources := make([]*Resource, 300)
		before := make([]map[int]bool, len(resources))
		for i := range resources {
			resources[i], before[i] = &Resource{URN: named(fmt.Sprint(i)), Custom: true}, map[int]bool{}
			for range min(i, edgesEach) {
				j := max(0, i-1-random.IntN(12))
				resources[i].Dependencies = append(resources[i].Dependencies, resources[j].URN)
				before[i][j] = true
				for k := range before[j] {
					before[i][k] = true
				}
			}
		}
		mixed := slices.Clone(resources)
		random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		order := NewOrder(NewSnapshot(mixed...), false, never)
		for i, later := range resources {
			for j, earlier := range resources {
				if got := order.Follows(later, earlier); got != before[i][j] {
					t.Fatalf("with %d edges each, %d follows %d: got %t", edgesEach, i, j, got)
				}
			}
		}
	}
}

func TestOrderThroughComponents(t *testing.T) {
	base := &Resource{URN: named("base"), Custom: true}
	part := &Resource{URN: named("part"), Dependencies: []URN{base.URN}}
	child := &Resource{URN: named("child"), Custom: true, Parent: part.URN}
	sibling := &Resource{URN: named("sibling"), Custom: true, Parent: part.URN, Dependencies: []URN{part.URN}}
	user := &Resource{URN: named("user"), Custom: true, Dependencies: []URN{part.URN}}
	stray := &Resource{URN: named("stray"), Custom: true, Dependencies: []URN{named("unseen")}}
	snapshot := NewSnapshot(base, part, child, sibling, user, stray)

	order := NewOrder(snapshot, false, never)
	if !order.Follows(child, base) || !order.Follows(user, child) || order.Follows(sibling, child) || order.MayFollow(stray, base) {
		t.Error("a child follows its parent's dependencies, and a dependent the children, and no more")
	}
	if NewOrder(snapshot, false, func(*Resource) bool { return true }).Follows(user, child) {
		t.Error("a dependent does not wait for late children")
	}
	if excerpt := NewOrder(snapshot, true, never); !excerpt.MayFollow(stray, base) || excerpt.Follows(stray, base) {
		t.Error("an edge out of an excerpt may lead anywhere, and is no proof")
	}
	back, fresh := Edge{base, user}, Edge{stray, user}
	if cyclic := order.Cyclic([]Edge{back, fresh}); !cyclic(back) || cyclic(fresh) {
		t.Error("only the edge back to the base closes a cycle")
	}
}

func TestDiff(t *testing.T) {
	sealed := func(ciphertext string) *Value { return &Value{Kind: Hidden, Secret: true, Text: ciphertext} }
	old := NewMap(
		Field{"same", NewNumber(1)}, Field{"edited", NewString("1")}, Field{"dropped", NewBool(true)}, Field{"pending", NewString("a")},
		Field{"list", NewList(NewString("a"))}, Field{"sealed", sealed("x")}, Field{"untouched", sealed("x")}, Field{"__internal", NewMap()},
	)
	current := NewMap(
		Field{"same", NewNumber(1.0)}, Field{"edited", NewNumber(1)}, Field{"a.b", NewMap()}, Field{"pending", NewUnknown()},
		Field{"list", NewList(NewString("a"), NewString("b"))}, Field{"sealed", NewString("s").MarkSecret()}, Field{"untouched", sealed("x")},
	)
	var got []string
	for _, c := range Diff(old, current) {
		got = append(got, c.Path.String()+[]string{"", " unknown", " sealed"}[c.Doubt])
	}
	if want := []string{`["a.b"]`, "dropped", "edited", "list[1]", "pending unknown", "sealed sealed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretsStayOutOfText(t *testing.T) {
	inputs := NewMap(Field{"data", NewMap(Field{"key", NewString("hunter2")}).MarkSecret()})
	path := Keys("data", "key")
	if text, shown := inputs.At(path).Display(), path.Public(inputs).String(); text != "[secret]" || shown != "data" {
		t.Errorf("got the value %q at %q", text, shown)
	}
}

func TestPaths(t *testing.T) {
	const text = `spec.containers[0].annotations["a.b/c"]`
	path, err := ParsePath(text)
	if err != nil || path.String() != text {
		t.Fatalf("got %q, %v", path, err)
	}
	for pattern, want := range map[string]bool{"spec": true, "*": true, "spec.containers[*].annotations": true, "spec.containers[1]": false, text + ".x": false} {
		if got := (&Resource{IgnoreChanges: ParsePaths([]string{pattern})}).Ignores(path); got != want {
			t.Errorf("%s: got %t", pattern, got)
		}
	}
	for _, bad := range []string{"", "a[", "a[-1]"} {
		if _, err := ParsePath(bad); err == nil {
			t.Errorf("%q should not parse", bad)
		}
	}
}
