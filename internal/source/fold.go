package source

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// CalledHere is the message of a call whose finding was folded into a library's own.
const CalledHere = "this call reaches it"

// Fold takes the findings of several packages. Where a library reports a cause itself, it lists the
// calls under that finding and drops theirs, unless one has more to say.
func Fold(found []Finding) []Finding {
	type key struct {
		rule      string
		cause, at graph.Location
	}
	index := map[key]int{}
	for i, f := range found {
		index[key{f.Rule, *f.cause.Location(), *f.Location}] = i
	}
	innermost := func(f Finding) (int, bool) {
		for _, at := range f.trail[:max(len(f.trail)-1, 0)] {
			if i, ok := index[key{f.Rule, *f.cause.Location(), *at.Location()}]; ok && found[i].covers(f) {
				return i, true
			}
		}
		return 0, false
	}
	calls, dropped := map[int][]finding.Related{}, map[int]bool{}
	for i, f := range found {
		if library, ok := innermost(f); ok {
			calls[library], dropped[i] = append(calls[library], finding.Related{Message: CalledHere, Location: f.Location}), true
		}
	}
	var kept []Finding
	for i, f := range found {
		if !dropped[i] {
			f.Related = slices.Concat(f.Related, calls[i])
			kept = append(kept, f)
		}
	}
	return kept
}

// covers reports whether a caller's finding is no graver, and involves no place that f leaves out.
func (f Finding) covers(caller Finding) bool {
	if caller.Severity == finding.Error && f.Severity != finding.Error {
		return false
	}
	involves := func(at graph.Location) bool {
		return at == *f.cause.Location() ||
			slices.ContainsFunc(f.Related, func(r finding.Related) bool { return r.Location != nil && *r.Location == at })
	}
	return !slices.ContainsFunc(caller.Related, func(r finding.Related) bool { return r.Location != nil && !involves(*r.Location) })
}
