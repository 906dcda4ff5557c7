package predict

import (
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// asRoot and asVictim are the two ways in which the engine prints a delete-first replacement.
func asRoot(old *graph.Resource) Reported {
	data := []graph.Path{graph.Keys("data", "key")}
	r := asVictim(old)
	set("data.key", "edited")(r.New)
	r.Diffed, r.Changed, r.Forcing, r.Reasons = true, data, data, []string{"data"}
	return r
}

func asVictim(old *graph.Resource) Reported {
	return Reported{Op: graph.Replace, Old: old, New: new(*old), DeleteFirst: true}
}

func TestAdoptFindsRootsAndVictims(t *testing.T) {
	same := func(old *graph.Resource) Reported { return Reported{Op: graph.Same, Old: old, New: new(*old)} }
	for name, c := range map[string]struct {
		steps []Reported
		want  string
	}{
		"a victim": {
			[]Reported{asRoot(configMap("c", "a")), asVictim(deployment("web", uses("spec", "c")))},
			"delete-first c after web; replace web for c"},
		"a dependent that the engine spared": {
			[]Reported{asRoot(configMap("c", "a")), same(deployment("web", uses("spec", "c")))}, "delete-first c"},
		"a dependent replaced for its own reason": {
			[]Reported{asRoot(configMap("c", "a")), asRoot(configMap("d", "a", uses("data", "c")))}, "delete-first c; delete-first d"},
		"the root whose edge forces": {
			[]Reported{asRoot(configMap("c", "a")), asRoot(configMap("d", "a")), asVictim(cronJob("job", uses("spec", "c"), uses("metadata", "d")))},
			"delete-first c; delete-first d after job; replace job for d"},
		"through another provider's resource": {
			[]Reported{
				asRoot(configMap("c", "a")), asVictim(resource("random:index:Id", "id", "{keepers: {a: b}}", []option{uses("keepers", "c")})),
				asVictim(deployment("web", uses("spec", "id"))),
			},
			"delete-first c after web id; replace id for c; replace web for c"},
		"a removed hop, which a preview lists last": {
			[]Reported{
				asRoot(configMap("c", "a")), asVictim(deployment("web", uses("spec", "mid"))),
				{Op: graph.Delete, Old: configMap("mid", "a", uses("data", "c")), DeleteFirst: true},
			},
			"delete-first c after web mid; replace web for c; delete mid for c"},
		"a condemned half": {
			[]Reported{asRoot(configMap("c", "a")), {Op: graph.Delete, Old: deployment("web", uses("spec", "c"), condemned)}},
			"delete-first c after web; delete web for c"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGraph(nil)
			for _, step := range c.steps {
				g.Old.Add(step.Old)
				if step.New != nil {
					g.New.Add(step.New)
				}
			}
			NewPlanner(g).Adopt(c.steps)
			expect(t, g, c.want)
		})
	}
}

func TestNoVictimsAreGuessedForWhatIsGone(t *testing.T) {
	for wasDeleted, want := range map[bool]int{false: 1, true: 0} {
		root := configMap("c", "a")
		root.Gone = wasDeleted
		p := NewPlanner(newGraph(resources{root, deployment("web", uses("spec", "c"))}))
		if got := len(p.Victims(root, func(*graph.Resource) bool { return false })); got != want {
			t.Errorf("gone %t: got %d victims, want %d", wasDeleted, got, want)
		}
	}
}
