package rules

import (
	"fmt"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var providerReplace = &Rule{
	ID: "provider-replace", InPlans: true, OfUpdates: true, CanBlock: true,
	Summary: "A change of provider replaces everything that it manages.",
	Why: "When a provider's kubeconfig or context leads to a different cluster entry, Pulumi takes it for another " +
		"cluster: it creates every object again and deletes the old ones. A new address or certificate for the same " +
		"cluster counts, and then the objects that it deletes are the ones that it has just written. A kubeconfig " +
		"that is unknown in the preview shows the same plan, and gives a warning.",
	Fix: "If the cluster is the same, set `clusterIdentifier` on the provider, in an update of its own before the edit: " +
		"in the same update it comes too late. The provider is then replaced only when that value changes.",
	Wrong: `
cluster:
  type: pulumi:providers:kubernetes
  properties:
    kubeconfig: ${kubeconfigWithNewAddress}`,
	Right: `
# clusterIdentifier was deployed first, with the old kubeconfig.
cluster:
  type: pulumi:providers:kubernetes
  properties:
    kubeconfig: ${kubeconfigWithNewAddress}
    clusterIdentifier: shop-prod`,
	eachStep: reportProviderMove,
}

func reportProviderMove(p *pass, step *graph.Step) {
	if p.harmOf(step) != movesProvider {
		return
	}
	from, to := step.Old.Provider, step.New.Provider
	if step.Old.IsProvider() {
		from, to = step.Old.URN, step.New.URN
	} else if p.graph.Arriving && !p.stopsUpdate() {
		return
	}
	cause := sharedCause("provider", from)
	if _, reported := p.byCause[cause]; reported {
		return
	}
	var managed []*graph.Resource
	for _, o := range p.old.Objects() {
		s := p.step(o)
		if o.Provider == from && o.Owns() && !o.Gone && !o.Settings.Renders && (s == nil || s.Op == graph.Replace) &&
			(s == nil || step.Old.IsProvider() || s.Trigger == graph.ByProvider) {
			managed = append(managed, o.Resource)
		}
	}
	if len(managed) == 0 || !p.settledHarm(step, movesProvider) {
		return
	}
	f := finding.Finding{
		Resource: step.New, Severity: errorIf(step.Doubt == graph.Certain), Cause: cause,
		Related: p.relatedAll(managed, "is replaced"),
		Fix: "if the cluster is the same, " + p.sameClusterAdvice(from, to) +
			". If it is not, deploy a second stack there and destroy this one afterwards",
	}
	why := "their provider now leads to another cluster"
	for _, r := range managed {
		if s := p.graph.Step(r); s != nil && !step.Old.IsProvider() && s.New.URN < f.Resource.URN {
			f.Resource = s.New
		}
	}
	if provider := p.graph.New.Get(to); provider != nil {
		if !graph.IsDefaultProvider(to) {
			f.Resource = provider
		}
		why = p.name(provider) + " counts as another cluster"
		if own := p.graph.Step(provider); own.Does(graph.Replace) {
			why = "on " + p.name(provider) + ", " + p.whyReplaced(own)
		}
	}
	f.Message = fmt.Sprintf("%s %s: %s", doesOrMay(step.Doubt, "replace"), p.names(managed), why)
	f.Notes = append(f.Notes, "on the same cluster, an object with a fixed name is created over itself and then deleted")
	p.report(f)
}

// sameClusterAdvice says how to keep the objects. An identifier counts only once the state has it.
func (p *pass) sameClusterAdvice(from, to graph.URN) string {
	switch old := p.graph.Old.Get(from); {
	case old != nil && old.Inputs.Get("clusterIdentifier") != nil:
		return "give the provider the clusterIdentifier that is deployed now"
	case from != to:
		return "hold the edit back, and first set clusterIdentifier on the old provider in an update of its own; give the new one the same value"
	}
	return "hold the edit back, and first set clusterIdentifier on the provider in an update of its own"
}
