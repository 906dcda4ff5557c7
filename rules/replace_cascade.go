package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/predict"
)

var replaceCascade = &Rule{
	ID: "replace-cascade", InPlans: true, InSource: true, CanBlock: true,
	Summary: "Replacing a resource delete-first takes a workload down with it.",
	Why: "An edit to a ConfigMap's or Secret's data replaces it. With a fixed `metadata.name` or " +
		"`deleteBeforeReplace`, the old one is deleted first, and before that Pulumi deletes every resource that " +
		"might be replaced if the outputs it uses changed. That includes a Deployment with any such output in its " +
		"`spec` or `metadata`, through any number of resources in between.\n\n" +
		"The cascade follows the edges of the previous state, so swapping the output for a literal helps only from " +
		"the next update on. The rule warns while an edit merely could do this.",
	Fix: "Remove `metadata.name`, and have every user take the name from the output: the new object is created " +
		"first and the pods roll over. That is safe in the same update as the edit. Where the name must stay, set " +
		"`enableConfigMapMutable` or `enableSecretMutable` on the provider, and put a checksum of the data in an " +
		"annotation of the pod template.",
	Wrong: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    metadata: {name: settings}
    data: {mode: fast}
# in the Deployment's container:
envFrom:
  - configMapRef: {name: "${settings.metadata.name}"}`,
	Right: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    data: {mode: fast}
# in the Deployment's container:
envFrom:
  - configMapRef: {name: "${settings.metadata.name}"}`,
	eachStep: reportCascade,
	whole:    reportCascadeTraps,
}

func reportCascade(p *pass, step *graph.Step) {
	if !p.settledHarm(step, takesWorkloads) {
		return
	}
	f := p.replacement(step)
	victims := p.workloadVictims(step)
	protected := p.victimsWhere(step, func(o *kube.Object) bool { return o.Protect })
	deleted := slices.DeleteFunc(slices.Clone(victims), func(o *kube.Object) bool { return o.RetainOnDelete })
	switch {
	case len(protected) > 0:
		f.Message = doesOrMay(step.Doubt, "fail") + ": replacing " + p.name(step.Old) + " would delete " +
			p.names(resourcesOf(protected)) + ", which " + plural(len(protected), "is", "are") + " protected"
	case len(deleted) > 0:
		f.Message = doesOrMay(step.Doubt, "delete") + " " + p.withPods(deleted)
	default:
		f.Severity = finding.Warning
		f.Message = doesOrMay(step.Doubt, "replace") + " " + p.names(resourcesOf(victims)) + " along with " + p.name(step.Old) +
			", and retainOnDelete leaves the old pods running, unmanaged"
	}
	for _, lost := range p.statefulVictims(step) {
		f.Notes = append(f.Notes, p.whatIsLost(lost))
	}
	if step.Doubt == graph.Sealed && len(deleted) > 0 {
		f.Unchecked = true
		f.Message = "could not check whether the secret data of " + p.name(step.Old) + " changed; if it did, this update deletes " + p.withPods(deleted)
	}
	if len(protected) > 0 {
		f.Notes = append(f.Notes, "do not unprotect it, as Pulumi suggests: the update would then delete it")
	}
	if p.graph.Arriving {
		f.Notes = append(f.Notes, "if you are removing the workload as well, remove it first, in an update of its own")
	}
	f.Fix = p.cascadeAdvice(step.New, step.Trigger == graph.ByUnseen || slices.ContainsFunc(step.Forcing(), func(c graph.Change) bool { return kube.IsData(c.Path) }))
	p.report(f)
}

func (p *pass) withPods(workloads []*kube.Object) string {
	return p.names(resourcesOf(workloads)) + plural(len(workloads), " and its pods", ", with their pods")
}

func (p *pass) cascadeAdvice(root *graph.Resource, byData bool) string {
	o := p.object(root)
	switch {
	case o == nil || o.IsHelm() || o.HasGeneratedName():
		return "remove deleteBeforeReplace from " + p.inProgram(root) + ", so that the new one is created first and the pods roll over"
	case !o.Kind.IsConfig() || !byData:
		return "undo the edit, or first, in an update of its own, have the workload name the " + o.Kind.Kind +
			" by a literal, with dependsOn in place of the output"
	case o.DeleteBeforeReplace != nil && *o.DeleteBeforeReplace && !o.AutoNamed:
		return "remove deleteBeforeReplace, and " + p.configAdvice(o)
	}
	return p.configAdvice(o)
}

func reportCascadeTraps(p *pass) {
	var reach *workloadReach
	for _, o := range p.new.Objects() {
		if !editDeletesFirst(o) {
			continue
		}
		if reach == nil {
			reach = &workloadReach{p.new, predict.NewCascades(p.new), map[*graph.Resource][]graph.Victim{}}
		}
		var workloads []*kube.Object
		f := finding.Finding{Resource: o.Resource, Path: "metadata.name", Location: o.Inputs.Get("metadata", "name").Location()}
		for _, victim := range reach.from(o.Resource) {
			if !p.new.SameBundle(o.Resource, victim.Resource) {
				workloads = append(workloads, p.new.Object(victim.Resource))
				f.Related = append(f.Related, p.related(victim.Resource, p.name(victim.Resource)+": "+p.whyTaken(victim, o.Resource)))
			}
		}
		if len(workloads) == 0 {
			continue
		}
		f.Related = sorted(f.Related)
		f.Message = "an edit to the data of " + o.String() + " will delete " + p.withPods(workloads)
		if p.graph.Blind {
			f.Unchecked = true
			f.Message = "could not check whether the data of " + o.String() + " changed; if it did, this update deletes " + p.withPods(workloads)
		}
		f.Fix = p.cascadeAdvice(o.Resource, true)
		p.report(f)
	}
}

func editDeletesFirst(o *kube.Object) bool {
	edited := slices.ContainsFunc(kube.DataFields, func(field string) bool {
		return o.Inputs.Get(field) != nil && !o.Ignores(graph.Keys(field))
	})
	if !o.DataForcesReplacement() || !edited || o.DeclaredEmpty() || o.Settings.Renders {
		return false
	}
	if o.DeleteBeforeReplace != nil {
		return *o.DeleteBeforeReplace
	}
	// In source, a name that could not be followed may be absent, or may change with the data.
	return !o.HasGeneratedName() && (o.Source == nil || !o.ObjectName.Opaque())
}

// workloadReach finds the workloads that a cascade from a resource would reach.
type workloadReach struct {
	view     *kube.View
	cascades *predict.Cascades
	beyond   map[*graph.Resource][]graph.Victim
}

// indirectWorkloads bounds the list kept for each resource on the way, so that a long chain costs
// time in proportion to its length.
const indirectWorkloads = 20

func (w *workloadReach) from(r *graph.Resource) []graph.Victim {
	if known, ok := w.beyond[r]; ok {
		return known
	}
	w.beyond[r] = nil
	direct := w.cascades.Direct(r)
	var found []graph.Victim
	for _, victim := range direct {
		if o := w.view.Object(victim.Resource); o != nil && o.Owns() && o.LongRunning() {
			found = append(found, victim)
		}
	}
	for _, victim := range direct {
		if len(found) >= indirectWorkloads {
			break
		}
		for _, further := range w.from(victim.Resource) {
			if len(found) < indirectWorkloads && !slices.ContainsFunc(found, func(v graph.Victim) bool { return v.Resource == further.Resource }) {
				found = append(found, further)
			}
		}
	}
	w.beyond[r] = found
	return found
}
