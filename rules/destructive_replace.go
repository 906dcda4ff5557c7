package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var destructiveReplace = &Rule{
	ID: "destructive-replace", InPlans: true, OfUpdates: true, CanBlock: true,
	Summary: "An object that holds data or other objects is replaced.",
	Why: "A replacement starts empty. Replacing a Namespace deletes all that is in it, a CustomResourceDefinition " +
		"every object of its kind, and a PersistentVolumeClaim or PersistentVolume usually the data. A StatefulSet " +
		"with claim templates loses its pods, and leaves its claims behind or deletes them.\n\n" +
		"Inside a chart or bundle, a claim or StatefulSet that gets another name is one deletion and one creation. The rule " +
		"pairs those by their labels, even if the chart keeps the old one, and only warns if they belong to different bundles.\n\n" +
		"Removing such an object from the program on purpose is not reported, unless something still uses it. The rule does " +
		"warn when an upgrade of a chart or bundle drops a CustomResourceDefinition, which Pulumi deletes and Helm would not. " +
		"It knows an upgrade by a change to a `helm.sh/chart` or `app.kubernetes.io/version` label.",
	Fix: "Undo the edit. To move on purpose, add the new object as a second resource, move the data and the users, " +
		"and remove the old one in a later update.",
	Wrong: `
# metadata.name was "data" until now.
data:
  type: kubernetes:core/v1:PersistentVolumeClaim
  properties:
    metadata: {name: shop-data}`,
	Right: `
data:
  type: kubernetes:core/v1:PersistentVolumeClaim
  properties:
    metadata: {name: data}
shopData:
  type: kubernetes:core/v1:PersistentVolumeClaim
  properties:
    metadata: {name: shop-data}`,
	eachStep: reportLostState,
	whole: func(p *pass) {
		reportRenamedState(p)
		reportDroppedDefinitions(p)
	},
}

func reportLostState(p *pass, step *graph.Step) {
	if !p.settledHarm(step, losesState) || p.movesWithNamespace(step) {
		return
	}
	f := p.replacement(step)
	lost := p.statefulVictims(step)
	was := p.object(step.Old)
	if was != nil && was.HoldsState() {
		lost = slices.Insert(lost, 0, was)
		for _, use := range p.old.UsersOf(was) {
			f.Related = append(f.Related, p.related(use.By.Resource, use.By.String()+" uses it"))
		}
		for _, n := range p.neighbourUsers(was) {
			f.Related = append(f.Related, n.related())
			f.Notes = append(f.Notes, n.String()+" uses it too")
		}
		f.Related = sorted(f.Related)
	}
	f.Message = doesOrMay(step.Doubt, "replace") + " " + lost[0].String() + ": " + p.lossDetail(lost[0], step)
	for _, further := range lost[1:] {
		f.Notes = append(f.Notes, p.whatIsLost(further))
	}
	f.Fix = "undo the edit"
	if f.Path != "" {
		f.Fix += " to " + list(changedPaths(step, step.Forcing()))
	} else if step.Trigger == graph.ByRequest {
		f.Fix = "do not ask for the replacement"
	}
	if is := p.object(step.New); is != nil && step.Trigger == graph.ByChange && p.new.Bundle(step.New) != nil {
		f.Fix = p.throughBundle(is, f.Fix)
	} else {
		f.Fix += "; to move on purpose, add the new " + lost[0].Kind.Kind + " as a second resource, move over, and remove the old one in a later update"
	}
	// Under another selector the new StatefulSet would not adopt the pods, and their names would be taken.
	reselects := slices.ContainsFunc(step.Changes, func(c graph.Change) bool { return graph.Keys("spec", "selector").Overlaps(c.Path) })
	if lost[0].Kind == kube.StatefulSet && step.DeleteFirst && !reselects {
		f.Fix += ". To make the edit and keep the pods running, run " + kubectl("delete --cascade=orphan", lost[0]) +
			", then pulumi refresh, then pulumi up"
	}
	p.report(f)
}

// movesWithNamespace reports whether the object is replaced only because its Namespace is, whose finding lists it.
func (p *pass) movesWithNamespace(step *graph.Step) bool {
	was := p.object(step.Old)
	if was == nil {
		return false
	}
	for _, ref := range was.References() {
		if ref.Role == kube.AsNamespace {
			return slices.ContainsFunc(p.old.Owners(ref.Target), func(namespace *kube.Object) bool {
				return p.step(namespace).Does(graph.Replace) && p.harmOf(p.step(namespace)) == losesState
			})
		}
	}
	return false
}

// whatIsLost says in a clause what goes with a stateful object.
func (p *pass) whatIsLost(was *kube.Object) string {
	return was.String() + " is deleted: " + p.lossDetail(was, nil)
}

func (p *pass) lossDetail(was *kube.Object, step *graph.Step) string {
	var inside []*graph.Resource
	for _, use := range p.old.UsersOf(was) {
		inside = append(inside, use.By.Resource)
	}
	including := ""
	if len(inside) > 0 {
		including = ", including " + p.names(inside)
	}
	if was.RetainOnDelete {
		return "the new one starts empty, and the old one is left in the cluster with the data"
	}
	switch was.Kind {
	case kube.Namespace:
		return "everything in it is deleted" + including
	case kube.CRD:
		return "every object of its kind is deleted" + including
	case kube.Claim:
		return "the new claim starts empty, and the old data is deleted unless its volume's reclaim policy is Retain"
	case kube.Volume:
		return "its claim loses the volume, and the data is deleted unless the reclaim policy is Retain"
	}
	switch {
	case was.Inputs.Get("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted").Str() == "Delete":
		return "its pods and its claims are deleted, with their data"
	case step != nil && !p.keepsName(step):
		return "the new pods start with empty claims, and the old claims are orphaned"
	}
	return "all its pods are deleted at once, and its claims stay as they were"
}
