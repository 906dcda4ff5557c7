package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var hollowDependency = &Rule{
	ID: "hollow-dependency", InPlans: true, InSource: true, examplesInGo: true,
	Summary: "`dependsOn` names a component, and does not wait for the objects that are needed.",
	Why: "An edge to a local component waits only for the children that it has at that moment. A Helm v3 Chart, and " +
		"in some SDKs an old-style ConfigFile or ConfigGroup, registers its children later. A wrapper component has " +
		"none of the resources that it creates without `Parent`. Making such a bundle the parent does not wait for " +
		"its other children either.\n\n" +
		"The SDKs record no trace of such an edge. So in a plan, the rule reports any unordered need for an object " +
		"inside a v3 Chart or an old-style bundle.",
	Fix: "Depend on the chart's `Ready` output, or move to Helm v4 Chart and yaml/v2, which are waited for whole. In " +
		"a wrapper, give each resource the component as its parent.",
	Wrong: `
pulumi.DependsOn([]pulumi.Resource{chart})`,
	Right: `
pulumi.DependsOnInputs(chart.Ready)`,
	whole: func(p *pass) {
		for _, group := range p.groupNeeds(func(n need) bool { return n.hollow != nil }) {
			f, component, target := group.Finding, group.first.hollow, group.first.target
			f.Message = p.name(f.Resource) + " needs " + p.name(target) + ", and dependsOn " + p.name(component) + " does not wait for it"
			if target == component {
				f.Message = p.name(f.Resource) + " needs what " + p.name(component) + " installs, and its edge does not wait for that"
			}
			f.Fix = p.hollowAdvice(component, p.editable(target))
			p.report(f)
		}
		if p.graph.FromSource {
			reportEdgesToLateCharts(p)
			reportChildrenOfInstallers(p)
		}
	},
}

const readyAdvice = "a Helm v3 Chart is waited for only through its Ready output (in Go, pulumi.DependsOnInputs(chart.Ready))"

func (p *pass) hollowAdvice(component, target *graph.Resource) string {
	switch {
	case kube.IsOldStyleBundle(target) && strings.HasSuffix(target.Type, ":Chart"):
		return readyAdvice + "; or move to the v4 Chart"
	case kube.IsOldStyleBundle(target):
		return "add the resources of " + p.name(target) + " to dependsOn, or move to its v2, which is waited for whole"
	}
	return "make " + p.name(component) + " the parent of " + p.name(target) + ", with an alias for its old URN; or depend on it directly"
}

// reportEdgesToLateCharts covers source, where a chart's objects are out of view: an edge that waits for
// none of them cannot be what its author meant.
func reportEdgesToLateCharts(p *pass) {
	for _, r := range p.graph.New.Resources() {
		for _, urn := range r.Dependencies {
			chart := p.graph.New.Get(urn)
			if chart == nil || !kube.IsOldStyleBundle(chart) || !kube.LateChildren(chart) || p.waitsForChildren(r, chart) ||
				slices.ContainsFunc(p.unmetNeeds(), func(n need) bool { return n.by.Resource == r && n.hollow == chart }) {
				continue
			}
			p.report(finding.Finding{
				Resource: r, Fix: p.hollowAdvice(chart, chart),
				Message: p.name(r) + " depends on " + p.name(chart) + ", which does not wait for any of its objects",
				Related: []finding.Related{p.related(chart, p.name(chart)+" registers its objects later")},
			})
		}
	}
}

// reportChildrenOfInstallers finds a custom resource whose only tie to the manifests that define its
// kind is that they are its parent. An edge to one's own parent looks like a cycle, so it is no unmet need.
func reportChildrenOfInstallers(p *pass) {
	for _, o := range p.new.Objects() {
		bundle := p.graph.New.Get(o.Parent)
		if bundle == nil || !o.Kind.IsCustom() || o.External || !kube.IsOldStyleBundle(bundle) || kube.LateChildren(bundle) ||
			!kube.Serves(bundle, o.Kind) || p.new.Definition(o) != nil {
			continue
		}
		if slices.ContainsFunc(p.graph.New.Resources(), func(r *graph.Resource) bool {
			waits := slices.Contains(r.Dependencies, bundle.URN) || slices.Contains(r.Source.PossibleDependencies, bundle.URN)
			return waits && (r == o.Resource || p.ordering().Follows(o.Resource, r))
		}) {
			continue
		}
		p.report(finding.Finding{
			Resource: o.Resource, Fix: p.hollowAdvice(bundle, bundle),
			Message: o.String() + " needs what " + p.name(bundle) + " installs, and being its child does not wait for that",
			Related: []finding.Related{p.related(bundle, p.name(bundle)+" is its parent")},
		})
	}
}
