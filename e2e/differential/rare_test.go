package differential

import (
	"fmt"
	"slices"
	"testing"
)

// The generator all but never makes a dependent that loses its edge and is then registered before the root.
func TestDependentsThatComeFirst(t *testing.T) {
	var b batch
	add := func(hook func(*member), rename bool) {
		name := func(key int) string { return fmt.Sprintf("g%d-%d", len(b.Groups), key) }
		root := member{Key: 1, Name: name(1), ObjectName: name(1), Kind: "ConfigMap", Value: "a", Frozen: "a"}
		free := member{Key: 2, Name: name(2), ObjectName: name(2), Kind: "Deployment", Value: "a", Frozen: "a"}
		hooked, edited := free, root
		hook(&hooked)
		edited.Value = "b"
		if rename {
			free.Name, free.Alias = free.Name+"y", urnOf(nil, &free)
		}
		b.Groups = append(b.Groups, group{Members: [2][]member{{root, hooked}, {free, edited}}})
	}
	byOutput := func(m *member) { m.Uses = []use{{Of: 1, Output: "name", Into: inBody}} }
	add(byOutput, false)
	add(byOutput, true)
	add(func(m *member) { m.DeletedWith = 1 }, false)
	add(func(m *member) { m.ReplaceWith = 1 }, false)

	r := recording{t, t.TempDir()}
	deploy(t, b).record(t, b, r.dir, false)
	judge(t, r, tally{})

	var deleted []int
	for _, o := range readTruth(t, r.read(previewFile), r.read(stateFile)).outcomes {
		for _, victim := range o.victims {
			deleted = append(deleted, victim.group())
		}
	}
	if slices.Sort(deleted); !slices.Equal(deleted, []int{1, 2, 3}) {
		t.Errorf("the engine deleted the dependents of groups %v, want all but the one with an output and no alias", deleted)
	}
}
