package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var awaitDeadlock = &Rule{
	ID: "await-deadlock", InPlans: true, CanBlock: true,
	Summary: "Pulumi waits for a resource that cannot be ready until a later one exists.",
	Why: "Pulumi waits for a workload's pods, a claim's volume or an Ingress's backends before it starts on the " +
		"resources that depend on it. If one of those is what it needs to be ready, the update waits until it times " +
		"out. An existing stack can hide this, because the object is already there; the next fresh one hangs.\n\n" +
		"Providers before 4.17 also wait for a Service's pods, and those before 4.16 for a WaitForFirstConsumer claim's.",
	Fix: "Turn the edge around. If it must stay, annotate the waiting resource with `pulumi.com/skipAwait`.",
	Wrong: `
# The Deployment "web" mounts this ConfigMap.
settings:
  type: kubernetes:core/v1:ConfigMap
  options:
    dependsOn: ["${web}"]`,
	Right: `
web:
  type: kubernetes:apps/v1:Deployment
  options:
    dependsOn: ["${settings}"]`,
	whole: func(p *pass) {
		for _, o := range p.new.Objects() {
			f := finding.Finding{Resource: o.Resource}
			var later []*graph.Resource
			hangs, why := false, ""
			for _, awaited := range p.new.Awaits(o) {
				needed := awaited.Object
				if o.Uses("spec", needed.URN) || !p.ordering().Follows(needed.Resource, o.Resource) || p.outOfReach(o) && p.outOfReach(needed) {
					continue
				}
				later, why = append(later, needed.Resource), awaited.Why
				if awaited.Reference != nil {
					f.Path = shownPath(o, awaited.Reference.Path)
				}
				key, _ := needed.Key()
				created := p.step(needed).Does(graph.Create) || p.step(needed).Does(graph.Replace)
				hangs = hangs || (created && len(p.old.Lookup(key)) == 0 && p.writes(o))
			}
			if len(later) == 0 {
				continue
			}
			f.Severity, f.FromState = errorIf(hangs), true
			f.Related = p.relatedAll(later, "is created only after it is ready")
			f.Message = "a fresh deployment will hang"
			if hangs {
				f.Message = "this update hangs"
			}
			f.Message += ": " + o.String() + " is not ready until " + why + ", which needs " + p.names(later) + ", ordered after it"
			f.Fix = "remove the dependsOn, parent or output that makes " + p.inProgram(later...) + " wait for " + p.inProgram(o.Resource) +
				", or annotate the " + o.Kind.Kind + ` with pulumi.com/skipAwait: "true"`
			p.report(f)
		}
	},
}
