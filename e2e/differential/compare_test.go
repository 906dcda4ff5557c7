package differential

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A view is one way in which the product comes by the steps.
type view struct {
	name string
	plan
	// early is set before the removals are known.
	early bool
	// stateless is set if the order of the previous state is not known, which is the order of a cascade.
	stateless bool
	// short is set for a preview with no flags, which has no step for what an earlier update condemned.
	short bool
	// sealed is set if the state's secrets are not decrypted. Then a step that says so is not judged, nor
	// which root takes a victim first.
	sealed bool
}

// differences lists, for each group, how a view departs from the engine.
func (e *truth) differences(v view) map[int][]string {
	found := map[int][]string{}
	subjects := maps.Clone(e.outcomes)
	maps.Copy(subjects, v.outcomes)
	for s := range subjects {
		want, got := e.canonical(s, e.outcomes[s], v), e.canonical(s, v.outcomes[s], v)
		unseen := v.early || (v.short && s.condemned) || (v.stateless && e.gone(s))
		if !s.judged() || (v.sealed && got.sealed) || (unseen && want.op == "delete" && got.op == "") {
			continue
		}
		// A provider's victims are judged in their own groups, so that one group's fault stays its own.
		for group := range groupsOf(s, want.victims, got.victims) {
			if want, got := within(group, s, want), within(group, s, got); want.String() != got.String() {
				found[group] = append(found[group], fmt.Sprintf("%s: engine: %s\n%*s  we say: %s", s, want, len(s.String()), "", got))
			}
		}
	}
	for i, first := range v.removals {
		for _, second := range v.removals[i+1:] {
			// The engine deletes unrelated resources side by side.
			if later := e.old[second]; !v.stateless && later != nil && !first.condemned && !e.gone(first) && !e.gone(second) && later.needs(first.urn) &&
				slices.Index(e.removals, second) < slices.Index(e.removals, first) {
				found[second.group()] = append(found[second.group()], fmt.Sprintf("the engine deletes %s before %s, and we after", second, first))
			}
		}
	}
	return found
}

func groupsOf(s subject, lists ...[]subject) map[int]bool {
	groups := map[int]bool{s.group(): true}
	for _, victim := range slices.Concat(lists...) {
		groups[victim.group()] = true
	}
	return groups
}

func within(group int, s subject, o outcome) outcome {
	victims := slices.DeleteFunc(slices.Clone(o.victims), func(victim subject) bool { return victim.group() != group })
	if group != s.group() {
		return outcome{victims: victims}
	}
	o.victims = victims
	return o
}

func (e *truth) gone(s subject) bool { return e.old[s] != nil && e.old[s].PendingReplacement }

// canonical removes from an outcome what the engine leaves to chance or has no step for.
func (e *truth) canonical(s subject, o outcome, v view) outcome {
	if v.sealed {
		o.root, o.victims = subject{}, nil
	}
	// What an earlier update deleted is not deleted again, first or last.
	if e.gone(s) {
		o.deleteFirst, o.root = false, subject{}
	}
	o.victims = slices.DeleteFunc(slices.Clone(o.victims), e.gone)
	// The engine takes the victims that name the root in deletedWith or replaceWith from a map.
	unordered := 0
	for unordered < len(o.victims) && (v.stateless || e.old[o.victims[unordered]].goesWith(s.urn)) {
		unordered++
	}
	slices.SortFunc(o.victims[:unordered], func(a, b subject) int { return cmp.Compare(a.String(), b.String()) })
	return o
}
