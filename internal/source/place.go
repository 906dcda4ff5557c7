package source

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// place moves a finding whose cause is in another package to the call that leads there.
func place(f finding.Finding, stack *eval.Stack, module *program.Module, home *program.Package) Finding {
	trail := stack.Trail(f.Location)
	if len(trail) == 0 {
		f.Location = f.Resource.Location
		trail = stack.Trail(f.Location)
	}
	trail = trail[:1+slices.IndexFunc(trail, func(p eval.Place) bool { return p.Package == home })]
	cause, call := trail[0], trail[len(trail)-1]
	placed := Finding{Finding: f, Node: call.Node, stack: stack, cause: cause, trail: trail}
	// A URN made up for the graph names nothing in any stack.
	placed.URN, placed.Location, placed.Related = "", call.Location(), slices.Clone(f.Related)
	for i := range placed.Related {
		placed.Related[i].URN = ""
		if trail := stack.Trail(f.Related[i].Location); len(trail) > 0 {
			placed.Related[i].Location = trail[0].Location()
		}
	}
	if call == cause {
		return placed
	}
	placed.Related = slices.Insert(placed.Related, 0, finding.Related{Message: "the cause is here", Location: cause.Location()})
	if placed.byOptions = curedByOptions(f, stack, call); placed.byOptions {
		placed.Fix = "through the options of this call, " + f.Fix
		return placed
	}
	file := cause.Location().File
	if relative, err := filepath.Rel(module.Dir, file); err == nil {
		file = relative
	}
	placed.Fix = fmt.Sprintf("in %s, %s", filepath.ToSlash(file), f.Fix)
	return placed
}

// curedByOptions reports whether the missing provider or edges belong in the call's options: those
// reach the resource, and the helper makes nothing of what it lacks.
func curedByOptions(f finding.Finding, stack *eval.Stack, call eval.Place) bool {
	lacked := lackedBy(f)
	return len(lacked) > 0 &&
		slices.ContainsFunc(stack.OptionCalls(f.Resource), func(c eval.OptionCall) bool { return c.Place == call }) &&
		!slices.ContainsFunc(lacked, func(r *graph.Resource) bool { return slices.Contains(stack.Trail(r.Location), call) })
}

func lackedBy(f finding.Finding) []*graph.Resource {
	if f.Rule != "default-provider" {
		return neededBy(f)
	}
	var providers []*graph.Resource
	for _, related := range f.Related {
		if r := related.Resource; r != nil && r.Type == kube.ProviderType {
			providers = append(providers, r)
		}
	}
	return providers
}

// onePerOption gives one finding for all the resources of a call that the same option would cure.
func onePerOption(found []Finding) []Finding {
	var kept []Finding
	byCall := map[ast.Node][]int{}
	for _, f := range found {
		same := func(i int) bool {
			return kept[i].Rule == f.Rule && kept[i].Severity == f.Severity && slices.Equal(lackedBy(kept[i].Finding), lackedBy(f.Finding))
		}
		if !f.byOptions {
			kept = append(kept, f)
		} else if i := slices.IndexFunc(byCall[f.Node], same); i >= 0 {
			first := &kept[byCall[f.Node][i]]
			first.Related = append(first.Related, finding.Related{Message: "also, " + f.Message, Location: f.cause.Location()})
		} else {
			byCall[f.Node], kept = append(byCall[f.Node], len(kept)), append(kept, f)
		}
	}
	return kept
}
