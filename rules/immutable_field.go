package rules

import (
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var immutableField = &Rule{
	ID: "immutable-field", InPlans: true, OfUpdates: true, CanBlock: true,
	Summary: "An edit forces a running workload or a Service to be deleted first.",
	Why: "Some fields cannot change on a live object, such as a workload's `selector` or a Service's `clusterIP`. " +
		"Pulumi replaces the object, and with a fixed name it deletes before it creates, so nothing serves in between. " +
		"With `skipAwait` the creation can race the deletion and fail, leaving none. A common cause is one map used " +
		"both as labels and as the selector.\n\nJobs are meant to be replaced, and are not reported.",
	Fix: "Undo the edit and keep new labels out of the selector. If the field must change, change or remove " +
		"`metadata.name` in the same update, so that the new object is created first.",
	Wrong: `
# The label "tier" is new.
spec:
  selector:
    matchLabels: {app: web, tier: front}
  template:
    metadata:
      labels: {app: web, tier: front}`,
	Right: `
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, tier: front}`,
	eachStep: func(p *pass, step *graph.Step) {
		if !p.settledHarm(step, stopsItself) {
			return
		}
		was, is := p.object(step.Old), p.object(step.New)
		f := p.replacement(step)
		what := was.String() + " and its pods"
		if was.Kind == kube.Service || was.Kind == kube.Pod {
			what = was.String()
		}
		f.Message = doesOrMay(step.Doubt, "delete") + " " + what + " before it creates the new one"
		if is.SkipsAwait() {
			f.Notes = append(f.Notes, "with skipAwait the creation can race the deletion and fail, leaving none")
		}
		createFirst := "change or remove metadata.name in the same update"
		if is.HasGeneratedName() {
			createFirst = "remove deleteBeforeReplace"
		}
		f.Fix = p.throughBundle(is, "undo the edit to "+list(changedPaths(step, step.Forcing()))+", or "+createFirst+" so that the new one is created first")
		if was.Kind == kube.Service && !is.HasGeneratedName() {
			f.Notes = append(f.Notes, "a Service under another name has another DNS name too, so its clients must follow")
		}
		p.report(f)
	},
}
