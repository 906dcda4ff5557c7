package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var autoscalerConflict = &Rule{
	ID: "autoscaler-conflict", InPlans: true, InSource: true,
	Summary: "`replicas` is set on an autoscaler's target.",
	Why: "Once a HorizontalPodAutoscaler or a KEDA ScaledObject has scaled a workload, it owns `spec.replicas`. The " +
		"next update of the workload then fails with a field conflict or, where it is forced, scales the workload " +
		"back to the program's number.",
	Fix: "Add `spec.replicas` to `ignoreChanges`. On a workload that is not deployed yet, leave `replicas` out.",
	Wrong: `
web:
  type: kubernetes:apps/v1:Deployment
  properties:
    spec: {replicas: 2}`,
	Right: `
web:
  type: kubernetes:apps/v1:Deployment
  properties:
    spec: {replicas: 2}
  options:
    ignoreChanges: [spec.replicas]`,
	eachObject: func(p *pass, o *kube.Object) {
		path := graph.Keys("spec", "replicas")
		spec := o.Inputs.Get("spec")
		replicas := spec.Get("replicas")
		// An unreadable value may be absent.
		if replicas == nil || replicas == spec || (replicas.Opaque() && o.Source != nil) || o.Ignores(path) || o.OpenOptions() || o.External {
			return
		}
		for _, use := range p.new.UsersOf(o) {
			if use.Role != kube.AsScaleTarget || p.new.SameBundle(o.Resource, use.By.Resource) ||
				use.By.Guard().Excludes(o.Guard()) || !use.By.Guard().Implies(replicas.Guard()) {
				continue
			}
			fix := `add ignoreChanges: ["spec.replicas"] to ` + p.inProgram(o.Resource)
			p.report(finding.Finding{
				Resource: o.Resource, Path: path.String(), Fix: p.throughBundle(o, fix),
				Message: o.String() + " sets spec.replicas, which " + use.By.String() + " manages, so updates will conflict with it or undo its scaling",
				Related: []finding.Related{p.related(use.By.Resource, use.By.String()+" scales it")},
			})
		}
	},
}
