package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// harm is the worst that a replacement does. Each has one rule, so that a cause is reported once.
type harm uint8

const (
	harmless harm = iota
	movesProvider
	losesState
	overwritesItself
	takesWorkloads
	stopsItself
)

// harmOf classifies a step. A replacement that follows from another is that one's harm.
func (p *pass) harmOf(step *graph.Step) harm {
	if step.Op != graph.Replace || step.Root != nil {
		return harmless
	}
	was := p.object(step.Old)
	deleted := was != nil && was.Owns() && !was.Gone && !was.RetainOnDelete && !was.Settings.Renders
	switch {
	case step.Old.Type == kube.ProviderType || (was != nil && step.Trigger == graph.ByProvider):
		return movesProvider
	case deleted && was.HoldsState():
		return losesState
	case deleted && !step.DeleteFirst && !was.IsHelm() && p.keepsName(step):
		return overwritesItself
	case len(p.workloadVictims(step)) > 0:
		return takesWorkloads
	case len(p.statefulVictims(step)) > 0:
		return losesState
	case deleted && step.DeleteFirst && p.object(step.New) != nil && step.Trigger == graph.ByChange && (was.LongRunning() || was.Kind == kube.Service):
		return stopsItself
	}
	return harmless
}

// settledHarm reports whether a step does the harm, once any secrets that it turns on are compared.
func (p *pass) settledHarm(step *graph.Step, h harm) bool {
	if p.harmOf(step) != h {
		return false
	}
	if step.Doubt == graph.Sealed {
		p.settle(step)
	}
	// Only a cascade is a trap that is worth a word when the secrets stay sealed.
	return p.harmOf(step) == h && (step.Doubt != graph.Sealed || h == takesWorkloads)
}

// deletes reports whether the step removes its resource. A preview also shows deletions, which the update
// will not make, for all the objects of a bundle that it could not list.
func (p *pass) deletes(step *graph.Step) bool {
	if !step.Does(graph.Delete) || p.graph.Applying {
		return step.Does(graph.Delete)
	}
	bundle := p.graph.Step(p.old.Bundle(step.Old))
	if bundle == nil {
		return !p.graph.Excerpt || !kube.IsBundleURN(step.Old.Parent)
	}
	return bundle.New == nil || !p.new.Unlisted(bundle.New)
}

// keepsName reports whether a replacement's two resources are the same live object.
func (p *pass) keepsName(step *graph.Step) bool {
	was, is := p.object(step.Old), p.object(step.New)
	// A pack is told the old generated name until the whole stack has been planned.
	if was == nil || is == nil || (is.HasGeneratedName() && step.Op == graph.Replace) {
		return false
	}
	before, knownBefore := was.Key()
	after, knownAfter := is.Key()
	return knownBefore && knownAfter && before == after
}

// victimsWhere returns the running objects that a cascade deletes and that the program still wants.
func (p *pass) victimsWhere(step *graph.Step, matters func(*kube.Object) bool) []*kube.Object {
	var victims []*kube.Object
	for _, victim := range step.Victims {
		o := p.old.Object(victim.Resource)
		if o != nil && o.Owns() && !o.Gone && !o.Condemned && !o.Settings.Renders && matters(o) && !p.step(o).Does(graph.Delete) {
			victims = append(victims, o)
		}
	}
	return victims
}

func (p *pass) workloadVictims(step *graph.Step) []*kube.Object {
	return p.victimsWhere(step, (*kube.Object).LongRunning)
}

func (p *pass) statefulVictims(step *graph.Step) []*kube.Object {
	return p.victimsWhere(step, func(o *kube.Object) bool { return o.HoldsState() && !o.RetainOnDelete })
}

// replacement starts a finding with the steps of a replacement and what could change the verdict.
func (p *pass) replacement(step *graph.Step) finding.Finding {
	f := finding.Finding{Resource: step.New, Severity: errorIf(step.Doubt == graph.Certain), FromState: true}
	if paths := changedPaths(step, step.Forcing()); len(paths) > 0 {
		f.Path = paths[0]
	}
	if step.Doubt == graph.UnknownValue {
		f.Notes = append(f.Notes, "the new value is not known yet; nothing is replaced if it turns out the same")
	}
	if step.Old.Protect && step.New.Protect {
		f.Notes = append(f.Notes, p.name(step.Old)+" is protected, so Pulumi fails the update at this point")
	}
	if !step.DeleteFirst {
		f.Steps = []finding.Step{p.recreation(step.New, p.whyReplaced(step)), p.action(graph.Delete, step.Old, "")}
		return f
	}
	for _, victim := range slices.Backward(step.Victims) {
		if r := victim.Resource; !r.Gone && !r.RetainOnDelete {
			why := p.whyTaken(victim, step.Old)
			f.Steps = append(f.Steps, p.action(graph.Delete, r, why))
			f.Related = append(f.Related, p.related(r, p.name(r)+" is deleted: "+why))
		}
	}
	if !step.Old.Gone {
		f.Steps = append(f.Steps, p.action(graph.Delete, step.Old, p.whyReplaced(step)+", and "+p.whyDeleteFirst(step)))
	}
	f.Steps = append(f.Steps, p.recreation(step.Old, ""))
	for _, victim := range step.Victims {
		if !p.graph.Step(victim.Resource).Does(graph.Delete) && !victim.Resource.Condemned {
			f.Steps = append(f.Steps, p.recreation(victim.Resource, ""))
		}
	}
	f.Related = sorted(f.Related)
	return f
}

// recreation is the step that creates a replacement, whose generated name is not the old one.
func (p *pass) recreation(r *graph.Resource, reason string) finding.Step {
	step := p.action(graph.Create, r, reason)
	if o := p.object(r); o != nil && o.HasGeneratedName() {
		step.Object = p.inProgram(r) + " under a new name"
	}
	return step
}

func (p *pass) whyReplaced(step *graph.Step) string {
	switch step.Trigger {
	case graph.ByProvider:
		return "its provider changed"
	case graph.ByRequest:
		return "a replacement was asked for"
	case graph.ByUnseen:
		return "it is being replaced"
	case graph.ByAbsence:
		return "an earlier update deleted it"
	}
	paths := list(changedPaths(step, step.Forcing()))
	if step.Doubt != graph.Certain {
		return paths + " may change"
	}
	return paths + " changed"
}

func (p *pass) whyDeleteFirst(step *graph.Step) string {
	if is := p.object(step.New); is != nil && !is.HasGeneratedName() && !is.IsHelm() {
		return "a fixed name is replaced delete-first"
	}
	return "it has deleteBeforeReplace"
}

func (p *pass) whyTaken(victim graph.Victim, root *graph.Resource) string {
	via := p.name(victim.Via)
	if o := p.object(root); o != nil && victim.Via == root {
		via = "the " + o.Kind.Kind
	}
	if victim.Property == "" {
		return "it goes with " + via
	}
	return "its " + victim.Property + " uses an output of " + via
}
