package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// crossStackDependency needs many stacks at once, so it runs only in CheckStacks.
var crossStackDependency = &Rule{
	ID: "cross-stack-dependency", InPlans: true,
	Summary: "A stack uses another's object with no StackReference to it, or stacks form a cycle.",
	Why: "A stack that names another stack's claim, configuration, Namespace or custom kind must be deployed after it " +
		"and destroyed before it. With no `StackReference`, nothing records that order, and a wrong one fails the " +
		"deployment or hangs the destroy. Stacks in a cycle have no order at all. `k8sguard stacks check` finds both.",
	Fix: "Export the name from the stack that owns the object, and read it through a `StackReference`. Break a cycle " +
		"by moving the shared objects to a stack of their own.",
	Wrong: `
volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}`,
	Right: `
storage:
  type: pulumi:pulumi:StackReference
  properties: {name: organization/storage/prod}
# in the Deployment's pod spec:
volumes:
  - {name: data, persistentVolumeClaim: {claimName: "${storage.outputs['claim']}"}}`,
}

func (a *across) reportUndeclared() {
	// A StackReference would not mend an edge of a cycle, so the cycle's finding stands for it.
	inCycle := map[*stackgraph.Edge]bool{}
	for _, cycle := range a.Cycles() {
		a.reportCycle(cycle)
		for _, e := range cycle.Edges {
			inCycle[e] = true
		}
	}
	for _, s := range a.Stacks {
		var declared map[*stackgraph.Stack]bool
		for _, e := range s.Needs {
			if len(e.References) > 0 || inCycle[e] {
				continue
			}
			if declared == nil {
				declared = s.Declared()
			}
			if !declared[e.To] {
				a.reportEdge(e)
			}
		}
	}
}

func (a *across) reportEdge(e *stackgraph.Edge) {
	first, from, to := e.Links[0], e.From.String(), e.To.String()
	f := finding.Finding{Resource: first.By.Resource, Path: shownPath(first.By, first.Path), Severity: finding.Warning}
	var targets []string
	for _, link := range e.Links {
		targets = append(targets, link.Target.String())
		f.Related = append(f.Related, relatedTo(link.By.Resource, link.String()),
			relatedTo(link.Target.Owner.Resource, to+" owns "+link.Target.Owner.String()))
	}
	f.Related = sorted(f.Related)
	f.Message = "the stack " + from + " uses " + list(targets) + " of stack " + to + ", with no StackReference to it"
	f.Fix = "export the " + plural(distinct(targets), "name", "names") + " from " + to + ", and read " +
		plural(distinct(targets), "it", "them") + " in " + from + " through a StackReference"
	a.report(crossStackDependency, e.From, f, from, to)
}

func (a *across) reportCycle(cycle stackgraph.Cycle) {
	f := finding.Finding{
		Resource: cycle.Edges[0].Reasons()[0].Resource, Severity: finding.Warning,
		Message: "these stacks form a cycle, so no order deploys or destroys them: " + cycle.String(),
		Fix:     "move what they share to a stack of its own, which needs none of them",
	}
	for _, e := range cycle.Edges {
		f.Related = append(f.Related, relatedTo(e.Reasons()[0].Resource, e.From.String()+" needs "+e.To.String()+": "+e.Summary()))
	}
	a.report(crossStackDependency, cycle.Edges[0].From, f, append([]string{"cycle"}, stackgraph.Names(cycle.Stacks)...)...)
}
