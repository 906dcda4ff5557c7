package rules

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var defaultProvider = &Rule{
	ID: "default-provider", InPlans: true, InSource: true,
	Summary: "A resource is left on the default provider in a stack that has an explicit one.",
	Why: "A resource with no `provider` option, and no parent that supplies one, uses the default provider. Unless " +
		"the stack's configuration sets `kubernetes:kubeconfig` or `kubernetes:context`, that is whatever cluster " +
		"kubectl points at on the machine that runs the update.",
	Fix: "Pass the provider. To have Pulumi refuse the default one, set `pulumi:disable-default-providers` to `[\"kubernetes\"]`.",
	Wrong: `
settings:
  type: kubernetes:core/v1:ConfigMap`,
	Right: `
settings:
  type: kubernetes:core/v1:ConfigMap
  options:
    provider: ${cluster}`,
	whole: reportStrays,
}

// isAlwaysBeside reports whether every run that has the object has the provider, or another in its place.
// A program that makes a provider only on request is meant to run on the default one.
func (p *pass) isAlwaysBeside(provider *graph.Resource, o *kube.Object) bool {
	if provider.Guard().Excludes(o.Guard()) {
		return false
	}
	return o.Guard().Implies(provider.Guard()) || slices.ContainsFunc(p.graph.New.Resources(), func(other *graph.Resource) bool {
		return other.Type == kube.ProviderType && other.Guard().Excludes(provider.Guard())
	})
}

func reportStrays(p *pass) {
	var explicit, strays []*graph.Resource
	for _, r := range p.graph.New.Resources() {
		if r.Type == kube.ProviderType && !graph.IsDefaultProvider(r.URN) && p.new.Provider(r.URN).Configured {
			explicit = append(explicit, r)
		}
	}
	if len(explicit) == 0 {
		return
	}
	for _, o := range p.new.Objects() {
		besideProvider := slices.ContainsFunc(explicit, func(r *graph.Resource) bool { return p.isAlwaysBeside(r, o) })
		if o.Settings.Default && !o.Settings.Configured && !o.OpenOptions() && besideProvider {
			strays = append(strays, p.editable(o.Resource))
		}
	}
	report := func(strays []*graph.Resource) {
		f := finding.Finding{
			Resource: strays[0], Related: p.relatedAll(explicit, "is the stack's own"),
			Message: p.names(strays) + plural(len(strays), " uses", " use") + " the default provider, which is whatever cluster kubectl points at",
			Fix:     "pass " + p.names(explicit) + " in the provider option",
		}
		if len(explicit) > 1 {
			f.Fix = "pass one of the stack's providers in the provider option"
		}
		if len(strays) > 1 {
			f.Related = append(f.Related, p.relatedAll(strays, "has no provider")...)
		}
		for _, stray := range strays[1:] {
			f.Cause += " " + string(stray.URN)
		}
		p.report(f)
	}
	if p.graph.FromSource {
		for i := range strays {
			report(strays[i : i+1])
		}
	} else if len(strays) > 0 {
		slices.SortFunc(strays, func(a, b *graph.Resource) int { return cmp.Compare(a.URN, b.URN) })
		report(slices.Compact(strays))
	}
}
