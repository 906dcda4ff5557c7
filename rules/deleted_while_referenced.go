package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var deletedWhileReferenced = &Rule{
	ID: "deleted-while-referenced", InPlans: true, OfUpdates: true, CanBlock: true,
	Summary: "An object is deleted while something that stays still uses its name.",
	Why: "A name ends when its resource leaves the program, is renamed, or is auto-named and replaced. Pulumi " +
		"deletes the old object whether or not its users have moved on: they may name it by a literal, be left out " +
		"by `--target`, or have `ignoreChanges` on the reference. Running pods carry on, and the next one cannot " +
		"start. A Namespace takes its contents with it.\n\n" +
		"The rule warns when a workload does move to the new name but its old pods may still need the old one: " +
		"nobody waits for them (`skipAwait`, `OnDelete`, paused, a custom resource), or they hold the name as a plain " +
		"value and may pass it on. It also covers objects that another stack uses.",
	Fix: "Move or remove the users in the same update. To keep the old object, set `retainOnDelete` on it in an " +
		"update of its own first, because Pulumi reads that option from the previous state.",
	Wrong: `
# The ConfigMap "settings" is auto-named, and its data is edited.
web:
  type: kubernetes:apps/v1:Deployment
  options:
    ignoreChanges: ["spec.template.spec.containers[0].envFrom"]`,
	Right: `
# The Deployment follows the new name.
web:
  type: kubernetes:apps/v1:Deployment`,
	eachStep:   reportEndingName,
	eachObject: reportLateUser,
}

// holder is a surviving object that needs a name.
type holder struct {
	*kube.Object
	path graph.Path
	// breaks is unset where the holder loses something but goes on working.
	breaks bool
}

// nameEnds reports whether the step deletes an object under a name that nothing takes over.
func (p *pass) nameEnds(step *graph.Step) bool {
	was := p.object(step.Old)
	if was == nil || !was.Owns() || was.Gone || was.RetainOnDelete || was.Settings.Renders || was.IsBuiltInNamespace() {
		return false
	}
	key, known := was.Key()
	if !known || (!p.deletes(step) && step.Op != graph.Replace) || step.Doubt == graph.Sealed {
		return false
	}
	if is := p.object(step.New); is != nil {
		// An unknown name may turn out to be the same one.
		if _, known := is.Key(); p.keepsName(step) || (!known && !is.HasGeneratedName()) {
			return false
		}
	}
	return !slices.ContainsFunc(p.new.Owners(key), func(o *kube.Object) bool { return o.Resource != step.New })
}

func reportEndingName(p *pass, step *graph.Step) {
	was := p.object(step.Old)
	if was == nil || (step.Op != graph.Delete && step.Op != graph.Replace) {
		return
	}
	if step.Doubt == graph.Sealed && p.mayBeStranded(was) {
		p.settle(step)
	}
	if p.graph.Arriving && !p.stopsUpdate() {
		return
	}
	if root := step.Root; (root != nil && p.harmOf(root) != harmless) || p.harmOf(step) != harmless {
		return
	}
	var holders []holder
	if p.nameEnds(step) {
		holders = p.holdersOf(was)
	}
	if neighbours := p.neighboursLosing(step); len(holders)+len(neighbours) > 0 {
		p.reportStranded(step, holders, neighbours)
	} else if p.nameEnds(step) && step.New != nil && was.AutoNamed && !p.graph.Arriving {
		p.reportOldPods(step)
	}
}

// mayBeStranded reports whether, going by the old state, a user of the object would not follow a new name.
func (p *pass) mayBeStranded(was *kube.Object) bool {
	return len(p.neighbourUsers(was)) > 0 || (was.AutoNamed && slices.ContainsFunc(p.old.UsersOf(was), func(use kube.Use) bool {
		return use.By.Ignores(use.Path) || !use.By.Uses(use.Path[0].Key, was.URN)
	}))
}

// reportLateUser catches, during an update, a user that arrives after the object that it needs.
func reportLateUser(p *pass, o *kube.Object) {
	if !p.stopsUpdate() {
		return
	}
	var targets []*kube.Object
	for _, ref := range o.References() {
		targets = append(targets, p.old.Owners(ref.Target)...)
	}
	p.eachGeneratedName(o, func(target *kube.Object, _ graph.Path) { targets = append(targets, target) })
	for _, target := range targets {
		if step := p.step(target); step != nil && p.nameEnds(step) {
			reportEndingName(p, step)
		}
	}
}

func (p *pass) holdersOf(was *kube.Object) []holder {
	var holders []holder
	add := func(o *kube.Object, path graph.Path, breaks bool) {
		// A Job that Pulumi has waited for is over, and starts no more pods.
		if finished := o.Kind == kube.Job && !p.step(o).Writes() && !o.SkipsAwait(); !finished || was.Kind == kube.Namespace {
			holders = append(holders, holder{o, path, breaks})
		}
	}
	for _, use := range p.new.UsersOf(was) {
		if matters, breaks := lossOf(use); matters {
			add(use.By, use.Path, breaks)
		}
	}
	if was.AutoNamed {
		for _, use := range p.plainUsers(p.new)[was] {
			add(use.By, use.Path, true)
		}
	}
	return holders
}

// lossOf says what becomes of an existing user when the object goes.
func lossOf(use kube.Use) (matters, breaks bool) {
	switch {
	case use.Optional || use.By.Condemned || use.Role == kube.AsSubject || use.Role == kube.AsClass:
		return false, false
	case use.Role == kube.AsPullSecret || use.Role == kube.AsScaleTarget:
		return true, false
	}
	return true, true
}

// eachGeneratedName finds the old generated names that o's containers hold as plain values.
func (p *pass) eachGeneratedName(o *kube.Object, visit func(*kube.Object, graph.Path)) {
	if p.generatedNames == nil {
		p.generatedNames = map[string]*kube.Object{}
		for _, old := range p.old.Objects() {
			if old.HasGeneratedName() && old.ObjectName.Str() != "" {
				p.generatedNames[old.ObjectName.Str()] = old
			}
		}
	}
	outsideName := func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	for _, container := range o.Containers() {
		for _, pattern := range plainValues {
			container.Select(pattern, func(path graph.Path, v *graph.Value) {
				// A name may have dots in it, or stand before one as in a host name.
				dotted := strings.FieldsFunc(v.Str(), func(r rune) bool { return r != '.' && outsideName(r) })
				for _, word := range append(dotted, strings.FieldsFunc(v.Str(), outsideName)...) {
					if target := p.generatedNames[word]; target != nil {
						visit(target, slices.Concat(container.Path, path))
					}
				}
			})
		}
	}
}

var plainValues = []graph.Path{graph.Keys("env", "*", "value"), graph.Keys("args", "*"), graph.Keys("command", "*")}

// plainUses indexes the generated names that a view's containers hold, as far as the view has arrived.
type plainUses struct {
	scanned int
	uses    map[*kube.Object][]kube.Use
}

func (p *pass) plainUsers(view *kube.View) map[*kube.Object][]kube.Use {
	index := p.plain[view]
	if index == nil {
		index = &plainUses{uses: map[*kube.Object][]kube.Use{}}
		p.plain[view] = index
	}
	for _, o := range view.Objects()[index.scanned:] {
		index.scanned++
		p.eachGeneratedName(o, func(target *kube.Object, path graph.Path) {
			index.uses[target] = append(index.uses[target], kube.Use{By: o, Reference: &kube.Reference{Path: path}})
		})
	}
	return index.uses
}

func (p *pass) reportStranded(step *graph.Step, holders []holder, neighbours []neighbourUse) {
	was := p.object(step.Old)
	f := finding.Finding{Resource: step.Old, FromState: true}
	if step.New != nil {
		f.Resource = step.New
	}
	var users, ignoring []string
	breaks := false
	for _, h := range holders {
		users, breaks = append(users, h.String()), breaks || h.breaks
		f.Related = append(f.Related, p.related(h.Resource, h.String()+" names it in "+shownPath(h.Object, h.path)))
		if h.Ignores(h.path) {
			ignoring = append(ignoring, h.String())
		}
	}
	for _, n := range neighbours {
		users, breaks = append(users, n.String()), breaks || n.breaks
		f.Related = append(f.Related, n.related())
	}
	f.Related = sorted(f.Related)
	if step.New == nil && was.Kind.IsConfig() && p.new.MayBeSupplied(was.ObjectName.Identity()) {
		breaks = false
		f.Notes = append(f.Notes, "a custom resource or role names it, so a controller may create it again; pods cannot start until then")
	}
	f.Severity = errorIf(breaks && step.Doubt == graph.Certain)
	verb := plural(len(slices.Compact(slices.Sorted(slices.Values(users)))), "uses", "use")
	f.Message = doesOrMay(step.Doubt, "delete") + " " + was.String() + " while " + list(users) + " still " + verb + " it"
	if was.Kind == kube.Namespace || was.Kind == kube.CRD {
		f.Message = doesOrMay(step.Doubt, "delete") + " " + was.String() + ", and with it " + list(users)
	}
	const retain = "to keep the object, set retainOnDelete on it in an update of its own first"
	switch is := p.object(step.New); {
	case len(neighbours) > 0:
		f.Fix = "update or destroy " + stacksOf(neighbours) + " first, so that nothing there uses it; " + retain
	case len(ignoring) > 0:
		f.Fix = "take the reference out of ignoreChanges on " + list(ignoring) + ", so that it follows the new name"
	case step.New == nil && p.survivingBundle(was) != nil:
		f.Fix = "restore it through the values or manifests of " + p.name(p.survivingBundle(was)) + ", or move or remove its users in the same update"
	case step.New == nil:
		f.Fix = "put the " + was.Kind.Kind + " back, or remove its users in the same update; " + retain
	case !slices.ContainsFunc(holders, func(h holder) bool { return !p.takesOutput(h.Object, h.path, step.New) }):
		f.Fix = "update its users together with it: with --target, add --target-dependents"
	case was.Kind.IsConfig() && is != nil && !is.HasGeneratedName():
		// An output of a fixed name would set the trap of replace-cascade.
		f.Fix = "write the " + was.Kind.Kind + "'s new name in every user, in this same update, and keep them ordered with dependsOn"
	default:
		f.Fix = "have every user take the name from the " + was.Kind.Kind + "'s metadata.name output, in this same update"
	}
	p.report(f)
}

// survivingBundle returns the chart or manifest bundle that made an old object, if the program still has it.
func (p *pass) survivingBundle(was *kube.Object) *graph.Resource {
	if step := p.graph.Step(p.old.Bundle(was.Resource)); step != nil {
		return step.New
	}
	return nil
}

// reportOldPods warns of workloads that move to the new name while their old pods need the old one.
func (p *pass) reportOldPods(step *graph.Step) {
	was := p.object(step.Old)
	f := finding.Finding{Resource: step.New}
	var workloads []*graph.Resource
	add := func(old *kube.Object, why string) {
		if s := p.step(old); s.Writes() && old.LongRunning() && why != "" {
			workloads = append(workloads, s.New)
			f.Related = append(f.Related, p.related(s.New, p.name(s.New)+": "+why))
		}
	}
	for _, use := range p.old.UsersOf(was) {
		if s := p.step(use.By); s.Writes() && p.object(s.New) != nil && use.Role.StartsPods() && !use.Optional {
			add(use.By, p.object(s.New).Unwatched())
		}
	}
	for _, use := range p.plainUsers(p.old)[was] {
		if was.Kind.IsConfig() {
			add(use.By, "its pods hold the name as a plain value, and may have passed it on")
		}
	}
	if len(workloads) > 0 {
		f.Related = sorted(f.Related)
		f.Message = doesOrMay(step.Doubt, "delete") + " " + was.String() + " while old pods of " + p.names(workloads) + " may still need it"
		f.Fix = "hold the edit back, and first set retainOnDelete on the " + was.Kind.Kind + " in an update of its own; delete old ones once nothing uses them"
		p.report(f)
	}
}
