package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// CheckStacks returns the findings that lie between stacks, sorted. Given stacks to destroy, it also
// reports what the remaining ones lose.
func CheckStacks(g *stackgraph.Graph, destroyed []*stackgraph.Stack, options Options) []finding.Finding {
	a := &across{Graph: g}
	a.reportUndeclared()
	a.reportDuplicates()
	a.reportDestroy(destroyed)
	findings := slices.DeleteFunc(a.findings, func(f finding.Finding) bool { return options.Off[f.Rule] })
	finding.Sort(findings)
	return findings
}

// across is one run of the rules over many stacks.
type across struct {
	*stackgraph.Graph
	findings []finding.Finding
}

// report records a finding on f.Resource, one of the stack's. cause tells it from the rule's others.
func (a *across) report(rule *Rule, s *stackgraph.Stack, f finding.Finding, cause ...string) {
	f.Rule, f.URN, f.Location = rule.ID, f.Resource.URN, f.Resource.Location
	f.Cause = rule.ID + " " + strings.Join(cause, " ")
	if o := s.View.Object(f.Resource); o != nil {
		f.Kind, f.Namespace = o.Kind.Kind, o.Namespace.Display()
	}
	a.findings = append(a.findings, f)
}

func relatedTo(r *graph.Resource, message string) finding.Related {
	return finding.Related{Message: message, URN: r.URN, Location: r.Location, Resource: r}
}

func (a *across) reportDuplicates() {
	for _, owners := range a.Duplicates {
		// Where all retain it, sharing is deliberate and no removal deletes it.
		if !slices.ContainsFunc(owners, func(t *stackgraph.Target) bool { return !t.Owner.RetainOnDelete }) {
			continue
		}
		last := owners[len(owners)-1]
		f := finding.Finding{Resource: last.Owner.Resource, Path: "metadata.name", Severity: finding.Warning}
		var stacks []string
		for _, t := range owners {
			if stacks = append(stacks, t.Stack.String()); t != last {
				f.Related = append(f.Related, relatedTo(t.Owner.Resource, `"`+t.Owner.Name()+`" of stack `+t.Stack.String()+" owns it too"))
			}
		}
		// The name is shown only if no owner holds it as a secret.
		shown := last.Owner
		for _, t := range owners {
			if t.Owner.ObjectName.Secret || (t.Owner.Namespace != nil && t.Owner.Namespace.Secret) {
				shown = t.Owner
			}
		}
		f.Message = "the stacks " + list(stacks) + " own the same " + shown.String() + ": removing it from one deletes it for all"
		others := "and have the others read it with get or add fields with a " + last.Kind.Kind + "Patch"
		if last.Kind == kube.Release {
			f.Path, others = "name", "or give the releases different names"
		}
		f.Fix = "keep it in one stack, " + others + "; so that the object stays, run pulumi state delete " +
			quoted(last.Owner.URN) + " in " + last.Stack.String() + " as you remove it there"
		a.report(duplicateObject, last.Stack, f, string(last.Owner.URN))
	}
}
