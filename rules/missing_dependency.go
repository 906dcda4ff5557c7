package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

var missingDependency = &Rule{
	ID: "missing-dependency", InPlans: true, InSource: true,
	Summary: "A resource needs another of the same stack, and nothing orders them.",
	Why: "Pulumi orders resources only by outputs, `dependsOn`, parents and providers. A name written as a literal " +
		"makes no edge, so the two are created and deleted in parallel: the deploy works on the second try, or a " +
		"destroy hangs. The provider's retries hide many such edges until the day that something is slow.\n\n" +
		"The rule follows every reference in a pod spec, namespaces, RBAC, Ingress, claims and classes, autoscaler " +
		"targets, Patch resources, admission webhooks, and a custom resource's CRD or the Helm Release that installs " +
		"it. It skips optional references, and never asks for an edge that would make a cycle or a deadlock.",
	Fix: "Add `dependsOn`. Do not switch to an output of a fixed-name ConfigMap or Secret: that sets the trap of `replace-cascade`.",
	Wrong: `
web:
  type: kubernetes:apps/v1:Deployment
  properties:
    spec: {template: {spec: {serviceAccountName: web}}}`,
	Right: `
web:
  type: kubernetes:apps/v1:Deployment
  properties:
    spec: {template: {spec: {serviceAccountName: web}}}
  options:
    dependsOn: ["${webAccount}"]`,
	whole: func(p *pass) {
		for _, group := range p.groupNeeds(func(n need) bool { return n.hollow == nil }) {
			f := group.Finding
			f.Message = p.name(f.Resource) + " needs " + p.names(f.Needs) + ", and nothing orders them, so a fresh deployment can fail"
			f.Fix = "add " + p.inProgram(f.Needs...) + " to the dependsOn of " + p.inProgram(f.Resource)
			if slices.ContainsFunc(f.Needs, func(r *graph.Resource) bool { return r.Source != nil && r.Source.LateChildren }) {
				f.Fix += "; " + readyAdvice
			}
			p.report(f)
		}
	},
}
