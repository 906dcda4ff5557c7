package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// reportDroppedDefinitions is destructive-replace for an upgrade that no longer ships a CRD. Helm would
// leave it, so its author may never have thought of the deletion, and its objects are mostly out of view.
func reportDroppedDefinitions(p *pass) {
	dropped := map[*graph.Resource][]*graph.Resource{}
	for _, was := range p.old.OfType(kube.CRD) {
		step, bundle := p.step(was), p.survivingBundle(was)
		// One with users in view is deleted-while-referenced.
		if bundle != nil && p.deletes(step) && p.nameEnds(step) && len(p.holdersOf(was))+len(p.neighboursLosing(step)) == 0 {
			dropped[bundle] = append(dropped[bundle], was.Resource)
		}
	}
	for bundle, definitions := range dropped {
		if !p.upgrades(bundle) {
			continue
		}
		related := p.relatedAll(definitions, "is deleted")
		p.report(finding.Finding{
			Resource: bundle, Cause: "definitions", Related: related,
			Message: "this upgrade of " + p.name(bundle) + " deletes " + p.names(definitions) + ", and with " +
				plural(len(definitions), "it every object of its kind", "them every object of their kinds") + " in the cluster",
			Fix: "if the cluster has such objects, first take each definition out of the state, so that it stays: pulumi state delete " +
				quoted(related[0].URN),
		})
	}
}

// upgrades reports whether the bundle's objects show a new version. A plan does not have a bundle's own inputs.
func (p *pass) upgrades(bundle *graph.Resource) bool {
	return slices.ContainsFunc(p.graph.Steps(), func(step *graph.Step) bool {
		if step.Old == nil || step.New == nil || p.new.Bundle(step.New) != bundle {
			return false
		}
		return slices.ContainsFunc([]string{"helm.sh/chart", "app.kubernetes.io/version"}, func(label string) bool {
			was, is := step.Old.Inputs.Get("metadata", "labels", label).Str(), step.New.Inputs.Get("metadata", "labels", label).Str()
			return was != "" && is != "" && was != is
		})
	})
}
