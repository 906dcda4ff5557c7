package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var createThenDelete = &Rule{
	ID: "create-then-delete", InPlans: true, OfUpdates: true, CanBlock: true,
	Summary: "One live object is created and then deleted by the same update.",
	Why: "Pulumi tracks a resource by its URN. Change the Pulumi name or the parent and keep `metadata.name`, and " +
		"it sees one resource to create and another to delete, though both are the same object. A create-first " +
		"replacement that keeps its name (`--replace`, `replaceOnChanges`, `deleteBeforeReplace: false`) does the same.\n\n" +
		"Providers before 4.29, and later ones with `upsertExistingObjects`, apply over the live object and then " +
		"delete it, and the update reports success. Later ones otherwise fail the update with AlreadyExists.",
	Fix: "For a rename, add an alias for the old URN; the finding prints it. For a replacement, set `deleteBeforeReplace`.",
	Wrong: `
# This resource was called "web" until now.
frontend:
  type: kubernetes:apps/v1:Deployment
  properties:
    metadata: {name: web}`,
	Right: `
frontend:
  type: kubernetes:apps/v1:Deployment
  properties:
    metadata: {name: web}
  options:
    aliases: ["urn:pulumi:prod::shop::kubernetes:apps/v1:Deployment::web"]`,
	eachStep: func(p *pass, step *graph.Step) {
		reportSelfOverwrite(p, step)
		reportTakeover(p, step)
	},
}

func reportSelfOverwrite(p *pass, step *graph.Step) {
	if !p.settledHarm(step, overwritesItself) {
		return
	}
	is := p.object(step.New)
	f := p.replacement(step)
	f.Steps[1].Reason = "the same live object"
	f.Message = overwriteMessage(is, is.String(), step.Doubt)
	f.Fix = "set deleteBeforeReplace on it, which leaves a short gap; or remove metadata.name, so that the new one gets a name of its own"
	p.report(f)
}

func overwriteMessage(o *kube.Object, what string, doubt graph.Doubt) string {
	switch {
	case o.Settings.Upserts && doubt == graph.Certain:
		return "this update writes " + what + " and then deletes it, and reports success"
	case o.Settings.Upserts:
		return "this update may write " + what + " and then delete it, and report success"
	case o.Settings.Version == nil && o.Settings.ServerSideApply:
		return doesOrMay(doubt, "create") + " " + what + " while it exists: providers from 4.29 fail with AlreadyExists, " +
			"and older ones apply over it and then delete it"
	}
	return doesOrMay(doubt, "fail") + " with AlreadyExists, because it creates " + what + " before it deletes the old one"
}

// reportTakeover finds a resource that takes the name of an object which another one is to delete.
func reportTakeover(p *pass, step *graph.Step) {
	is := p.object(step.New)
	takesName := step.Op == graph.Create || step.Op == graph.Import || (step.Op == graph.Replace && !p.keepsName(step))
	if is == nil || !takesName || !is.Owns() || is.IsHelm() || is.HasGeneratedName() || is.Settings.Renders {
		return
	}
	key, _ := is.Key()
	for _, was := range p.old.Owners(key) {
		if was.Resource != step.Old && p.deletesLast(was, is) && !p.reportBundleRename(step, was, is) {
			p.reportRename(step, was, is)
		}
	}
}

// deletesLast reports whether the old owner deletes the object at the end of the update.
func (p *pass) deletesLast(was, is *kube.Object) bool {
	if was.Gone || was.RetainOnDelete {
		return false
	}
	if step := p.step(was); step != nil {
		return step.Root == nil && (p.deletes(step) || (step.Op == graph.Replace && !step.DeleteFirst && !p.keepsName(step)))
	}
	for _, earlier := range p.graph.Steps() {
		if slices.ContainsFunc(earlier.Victims, func(v graph.Victim) bool { return v.Resource == was.Resource }) {
			return false
		}
	}
	// The old owner has not arrived. It either never will, or will own the object too: both do harm. A
	// preview waits to see which, unless a field conflict is going to end it first.
	return p.stopsUpdate() || (p.graph.Arriving && conflicts(was, is))
}

// conflicts reports whether two resources set one field to different values, which server-side apply refuses.
func conflicts(a, b *kube.Object) bool {
	return slices.ContainsFunc(graph.Diff(a.Inputs, b.Inputs), func(c graph.Change) bool {
		return c.Doubt == graph.Certain && c.Old != nil && c.New != nil
	})
}

func (p *pass) reportRename(step *graph.Step, was, is *kube.Object) {
	f := finding.Finding{
		Resource: is.Resource, Severity: finding.Error, Path: "metadata.name", FromState: true,
		Cause:   sharedCause("ownership", was.URN),
		Message: overwriteMessage(is, is.String(), graph.Certain),
		Steps: []finding.Step{
			p.action(graph.Create, is.Resource, `as "`+is.Name()+`", which is new to Pulumi`),
			p.action(graph.Delete, was.Resource, `as "`+was.Name()+`": the same live object`),
		},
		Related: []finding.Related{p.related(was.Resource, `the resource "`+was.Name()+`" owned the object until now`)},
		Fix:     "add an alias, so that Pulumi sees a rename: " + alias(was.URN, is.URN),
	}
	oldStep := p.step(was)
	switch bundle := p.new.Bundle(is.Resource); {
	case step.Op == graph.Import:
		f.Message = "this update imports " + is.String() + " and then deletes it"
		f.Fix = "remove the import option, and " + f.Fix
	case step.Old != nil || oldStep.Does(graph.Replace):
		f.Fix = `give "` + was.Name() + `" its new name, or remove it, in an update of its own first`
	case bundle != nil:
		f.Fix += ", by a transform on " + p.name(bundle)
	}
	if is.Settings.Upserts && (conflicts(was, is) || usesFieldRef(is)) {
		f.Notes = append(f.Notes, conflictNote)
	}
	if is.HoldsState() {
		f.Notes = append(f.Notes, p.whatIsLost(was))
	}
	if oldBundle := p.old.Bundle(was.Resource); oldStep == nil && oldBundle != nil && step.Op == graph.Create && p.new.Bundle(is.Resource) == nil {
		// The bundle has not arrived, and most likely still makes the object.
		f.Message = is.String() + " belongs to " + p.name(oldBundle) + `, and this update creates it again as "` + is.Name() + `"`
		f.Steps = nil
		f.Fix = p.throughBundle(was, `remove "`+is.Name()+`" and make the change`) + "; if you are moving the object out of there, " + f.Fix
	} else if oldStep == nil {
		f.Notes = append(f.Notes, `if "`+was.Name()+`" is still in the program, two resources own one object: remove the new one`)
	}
	p.report(f)
}

// alias spells the option by name where that is enough, because a URN holds for one stack only.
func alias(old, current graph.URN) string {
	byURN := "[" + strconv.Quote(string(old)) + "]"
	if old.QualifiedType() != current.QualifiedType() {
		return "aliases: " + byURN + " (each stack has a URN of its own)"
	}
	name := strconv.Quote(old.Name())
	return "aliases: [{name: " + name + "}]; in Go pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(" + name + ")}}); in YAML aliases: " + byURN
}

const conflictNote = "a field conflict may fail the update first, part of the way through"

// usesFieldRef reports whether a container has a fieldRef. The server completes those, and they then
// conflict even with the same input.
func usesFieldRef(o *kube.Object) bool {
	found := false
	for _, container := range o.Containers() {
		container.Select(graph.Keys("env", "*", "valueFrom", "fieldRef"), func(graph.Path, *graph.Value) { found = true })
	}
	return found
}

// resourcePrefix returns what a bundle put before the object's namespace and name in its Pulumi name.
func resourcePrefix(o *kube.Object) string {
	name := strings.TrimSuffix(o.Name(), o.ObjectName.Str())
	return strings.TrimSuffix(strings.TrimSuffix(name, o.Inputs.Get("metadata", "namespace").Str()+"/"), ":")
}

// reportBundleRename gives one finding for a bundle whose objects all get new URNs, and reports whether
// this object is one of those.
func (p *pass) reportBundleRename(step *graph.Step, was, is *kube.Object) bool {
	bundle, oldBundle := p.new.Bundle(is.Resource), p.old.Bundle(was.Resource)
	if step.Op != graph.Create || bundle == nil || oldBundle == nil || (bundle.URN == oldBundle.URN && resourcePrefix(was) == resourcePrefix(is)) {
		return false
	}
	f := finding.Finding{Resource: bundle, Severity: finding.Error, FromState: true, Cause: sharedCause("ownership", oldBundle.URN)}
	if _, reported := p.byCause[f.Cause]; reported {
		return true
	}
	var objects []*graph.Resource
	for _, old := range p.old.Objects() {
		if key, _ := old.Key(); p.old.Bundle(old.Resource) == oldBundle && p.deletesLast(old, old) && (p.graph.Arriving || len(p.new.Owners(key)) > 0) {
			objects = append(objects, old.Resource)
			if old.HoldsState() {
				f.Notes = append(f.Notes, p.whatIsLost(old))
			}
		}
	}
	slices.Sort(f.Notes)
	f.Notes = append(f.Notes[:min(len(f.Notes), listedInSentence)], conflictNote)
	f.Related = p.relatedAll(objects, "gets a new URN")
	f.Message = overwriteMessage(is, "each object of "+p.name(bundle), graph.Certain)
	f.Fix = "add an alias to " + p.name(bundle) + ": aliases: [" + strconv.Quote(string(oldBundle.URN)) +
		"]; if the preview still shows deletions, give each object an alias by a transform"
	// An object's URN has its parent's type and not its name, and not every provider passes an alias on.
	if !kube.IsOldStyleBundle(bundle) && bundle.URN.QualifiedType() == oldBundle.URN.QualifiedType() {
		f.Fix = "set resourcePrefix: " + strconv.Quote(resourcePrefix(was)) + " on " + p.name(bundle) + ", so that its objects keep their URNs"
	}
	p.report(f)
	return true
}
