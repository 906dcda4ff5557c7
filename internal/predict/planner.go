// Package predict works out the steps that Pulumi will take from the previous state and a program's
// resources, as the engine and the Kubernetes provider do.
package predict

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// Planner adds a program's resources to a graph, in the order of their registration, each with its step.
type Planner struct {
	graph    *graph.Graph
	old, new *kube.View
	cascades *Cascades
	// takenBy has the replacement whose cascade deletes an old resource.
	takenBy map[*graph.Resource]*graph.Step
	// turn numbers the steps in the order of registration.
	turn map[*graph.Step]int
}

// NewPlanner plans from g.Old into g.New.
func NewPlanner(g *graph.Graph) *Planner {
	return &Planner{
		graph:   g,
		old:     kube.NewView(g.Old, g.Ambient, nil),
		new:     kube.NewView(g.New, g.Ambient, nil),
		takenBy: map[*graph.Resource]*graph.Step{},
		turn:    map[*graph.Step]int{},
	}
}

// Previous returns the old resource that r continues, under its URN or an alias, or nil.
func (p *Planner) Previous(r *graph.Resource) *graph.Resource {
	for _, urn := range append([]graph.URN{r.URN}, r.Aliases...) {
		if old := p.graph.Old.Get(urn); old != nil && p.graph.Step(old) == nil {
			return old
		}
	}
	return nil
}

// Add predicts the step of the next resource. r's inputs are those after the provider's Check.
func (p *Planner) Add(r *graph.Resource) *graph.Step {
	step := &graph.Step{Old: p.Previous(r), New: r}
	p.graph.New.Add(r)
	p.addStep(step)
	p.decide(step)
	return step
}

func (p *Planner) addStep(step *graph.Step) {
	p.graph.AddStep(step)
	if step.New != nil {
		p.turn[step] = len(p.turn)
	}
}

// earlier returns the step of an old or new resource if that was registered before the other step's, or nil.
func (p *Planner) earlier(r *graph.Resource, other *graph.Step) *graph.Step {
	step := p.graph.Step(r)
	if turn, registered := p.turn[step]; registered && turn < p.turn[other] {
		return step
	}
	return nil
}

// Decide fills in a step again, once more is known of its resources, and with it those of its victims.
func (p *Planner) Decide(step *graph.Step) {
	before := step.Victims
	p.decide(step)
	for _, victim := range slices.Concat(before, step.Victims) {
		switch own := p.graph.Step(victim.Resource); {
		case own == nil || p.earlier(victim.Resource, step) != nil:
		case own.New == nil:
			own.Root = p.takenBy[own.Old]
		case own.Root != p.takenBy[own.Old] || own.Doubt != step.Doubt:
			p.Decide(own)
		}
	}
}

func (p *Planner) decide(step *graph.Step) {
	for _, victim := range step.Victims {
		if p.takenBy[victim.Resource] == step {
			delete(p.takenBy, victim.Resource)
		}
	}
	*step = graph.Step{Old: step.Old, New: step.New}
	switch {
	case step.New.External:
		step.Op = graph.Read
	case step.Old == nil || step.Old.External:
		step.Op = graph.Create
	case step.New.Custom:
		p.compare(step)
	}
}

// options returns the resource that has a step's replaceOnChanges, deletedWith and replaceWith, and its
// snapshot. A pack is not told them, so it goes by the previous update's.
func (p *Planner) options(step *graph.Step) (*graph.Resource, *graph.Snapshot) {
	if p.graph.Predicted {
		return step.Old, p.graph.Old
	}
	return step.New, p.graph.New
}

// unfinished is the change that the engine offers to replaceOnChanges for a resource that never became ready.
var unfinished = graph.Change{Path: graph.Keys("#initerror")}

func (p *Planner) compare(step *graph.Step) {
	old := step.Old
	options, snapshot := p.options(step)
	step.Changes = p.changes(step)
	if len(step.Changes) > 0 {
		step.Op, step.Doubt = graph.Update, leastDoubt(step.Changes)
	}
	if old.Unfinished {
		step.Op, step.Doubt = graph.Update, graph.Certain
	}
	replaceFor := func(trigger graph.Trigger, doubt graph.Doubt) {
		if step.Op != graph.Replace || doubt <= step.Doubt {
			step.Op, step.Trigger, step.Doubt = graph.Replace, trigger, doubt
		}
	}
	if old.Unfinished && requested(options.ReplaceOnChanges, unfinished) {
		replaceFor(graph.ByRequest, graph.Certain)
	}
	if forcing := step.Forcing(); len(forcing) > 0 {
		replaceFor(graph.ByChange, leastDoubt(forcing))
	}
	// For these causes the engine replaces without asking the provider for a diff, and so for an order.
	diffed := true
	overrule := func(trigger graph.Trigger, doubt graph.Doubt) {
		replaceFor(trigger, doubt)
		diffed = diffed && doubt > step.Doubt
	}
	if moved, doubt := p.providerMoved(step); moved {
		overrule(graph.ByProvider, doubt)
	}
	for _, with := range goesWith(options) {
		if other := p.earlier(snapshot.Get(with), step); other.Does(graph.Replace) {
			overrule(graph.ByRequest, other.Doubt)
		}
	}
	if old.Tainted {
		overrule(graph.ByRequest, graph.Certain)
	}
	if step.Root = p.takenBy[old]; step.Root != nil {
		replaceFor(graph.ByCascade, step.Root.Doubt)
	}
	if old.Gone {
		replaceFor(graph.ByAbsence, graph.Certain)
	}
	if step.Op != graph.Replace {
		return
	}
	// The engine knows a victim by its URN, so one that returns under another is planned afresh.
	if recreated := step.Root != nil && step.New.URN == old.URN; !recreated && p.deletesFirst(step, diffed) {
		step.DeleteFirst = true
		p.doubtOrder(step)
		p.cascade(step, func(edge graph.Victim) bool { return p.forces(edge, step) }, func(graph.Victim) bool { return true })
	}
	step.DeleteFirst = step.DeleteFirst || step.Root != nil
}

func leastDoubt(changes []graph.Change) graph.Doubt {
	least := graph.Sealed
	for _, c := range changes {
		least = min(least, c.Doubt)
	}
	return least
}

// changes lists what differs between a step's resources, and which of it forces a replacement.
func (p *Planner) changes(step *graph.Step) []graph.Change {
	old, current := step.Old, step.New
	if current.Type == kube.ProviderType {
		return kube.ProviderChanges(old.Inputs, current.Inputs)
	}
	var changes []graph.Change
	for _, c := range graph.Diff(old.Inputs, current.Inputs) {
		counts := func(item graph.Change) bool { return !current.Ignores(item.Path) }
		if slices.ContainsFunc(kube.Itemized(c), counts) && !p.spellsOutDefault(step, c) {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	options, _ := p.options(step)
	o := p.new.Object(current)
	raw := o != nil && current.Inputs.Holds(graph.Unknown)
	for i := range changes {
		c := &changes[i]
		c.Forces = providerReplaces(o, *c) || slices.ContainsFunc(kube.Itemized(*c), func(item graph.Change) bool {
			return !current.Ignores(item.Path) && requested(options.ReplaceOnChanges, item)
		})
		if raw && c.Doubt == graph.Certain && o.MayBeRespelling(*c) {
			c.Doubt = graph.UnknownValue
		}
		p.explainVanishing(old, c)
	}
	return changes
}

// providerReplaces reports whether the provider's own diff makes the change a replacement of o, which may be nil.
func providerReplaces(o *kube.Object, c graph.Change) bool {
	if o == nil {
		return false
	}
	fields := o.ReplacingFields()
	return slices.ContainsFunc(kube.Itemized(c), func(item graph.Change) bool { return !o.Ignores(item.Path) && kube.Forces(fields, item) })
}

// requested reports whether replaceOnChanges names the change. Unlike the provider, the engine does not
// look inside what is added or removed. What a secret hides may be anything.
func requested(patterns []graph.Path, c graph.Change) bool {
	return slices.ContainsFunc(patterns, func(pattern graph.Path) bool {
		return pattern.Covers(c.Path) || (c.Old.Is(graph.Hidden) && c.New != nil && pattern.Overlaps(c.Path))
	})
}

var namespacePath = graph.Keys("metadata", "namespace")

// spellsOutDefault reports whether the change only adds or drops a namespace that goes without saying.
func (p *Planner) spellsOutDefault(step *graph.Step, c graph.Change) bool {
	was, is := p.old.Object(step.Old), p.new.Object(step.New)
	return slices.Equal(c.Path, namespacePath) && c.Doubt == graph.Certain && was != nil && is != nil &&
		was.Namespace.Identity() == is.Namespace.Identity()
}

func (p *Planner) providerMoved(step *graph.Step) (bool, graph.Doubt) {
	was, is := p.graph.Old.Get(step.Old.Provider), p.graph.New.Get(step.New.Provider)
	if was == nil || is == nil {
		return false, graph.Certain
	}
	// A secret kubeconfig that could not be compared is no evidence against each resource.
	if own := p.graph.Step(is); own != nil && own.Old == was {
		// The engine takes a provider that is renamed with an alias for the same one, even if it is replaced.
		return own.Op == graph.Replace && own.Doubt != graph.Sealed && was.URN == is.URN, own.Doubt
	}
	if is.Type != kube.ProviderType {
		return false, graph.Certain
	}
	moves := (&graph.Step{Changes: kube.ProviderChanges(was.Inputs, is.Inputs)}).Forcing()
	return leastDoubt(moves) != graph.Sealed, leastDoubt(moves)
}

// deletesFirst chooses the order of a replacement. diffed is set if the provider is asked.
func (p *Planner) deletesFirst(step *graph.Step, diffed bool) bool {
	was, is := p.old.Object(step.Old), p.new.Object(step.New)
	switch {
	case is != nil && p.graph.Ambient.VerbatimNames:
		return true
	case step.New.DeleteBeforeReplace != nil:
		return *step.New.DeleteBeforeReplace
	case was == nil || is == nil:
		return false
	}
	// The provider chooses the order only for a replacement that its own diff asks for.
	asks := slices.ContainsFunc(step.Changes, func(c graph.Change) bool { return providerReplaces(is, c) })
	// An export does not say that naming is verbatim, but shows it in a generated name that has no suffix and stays.
	return (was.NamedVerbatim() && is.NamedVerbatim()) || (diffed && asks && is.DeletesFirst(was))
}

// doubtOrder marks a replacement that is delete-first only while a value is unknown.
func (p *Planner) doubtOrder(step *graph.Step) {
	if is := p.new.Object(step.New); is != nil && step.New.DeleteBeforeReplace == nil && step.Root == nil && is.MistakenForFixed() {
		step.Doubt = max(step.Doubt, graph.UnknownValue)
	}
}

func (p *Planner) oldEdges() *Cascades {
	if p.cascades == nil {
		p.cascades = NewCascades(p.old)
	}
	return p.cascades
}

// forces reports whether root's cascade passes along an edge. A provider that has been updated in place
// by then answers for the dependent with its new settings.
func (p *Planner) forces(edge graph.Victim, root *graph.Step) bool {
	var settings *kube.Provider
	if provider := p.earlier(p.graph.Old.Get(edge.Resource.Provider), root); provider.Does(graph.Update) {
		settings = p.new.Provider(provider.New.URN)
	}
	return p.oldEdges().forces(edge, settings)
}

// cascade finds a delete-first replacement's victims among the dependents and followers that the tests accept.
func (p *Planner) cascade(root *graph.Step, dependent, follower func(graph.Victim) bool) {
	// What has been deleted already is not deleted again.
	free := func(r *graph.Resource) bool {
		if own := p.earlier(p.graph.Old.Get(r.URN), root); own != nil && own.DeleteFirst {
			return false
		}
		taker := p.takenBy[r]
		return taker == nil || taker.Doubt > root.Doubt || (taker.Doubt == root.Doubt && p.turn[taker] > p.turn[root])
	}
	// The engine spares the URNs that it has dealt with, which misses a dependent that came under a new one.
	victims := p.oldEdges().from(root.Old, func(edge graph.Victim) bool {
		r := edge.Resource
		return r.URN != root.New.URN && p.earlier(p.graph.New.Get(r.URN), root) == nil && free(r) && dependent(edge)
	})
	root.Victims = p.oldEdges().withFollowers(victims, root.New.URN, func(edge graph.Victim) bool {
		return free(edge.Resource) && follower(edge)
	})
	for _, victim := range root.Victims {
		if r := victim.Resource; !r.Gone && p.earlier(r, root) == nil {
			p.takenBy[r] = root
		}
	}
}

// Finish adds a deletion for each old resource that no new one continues.
func (p *Planner) Finish() {
	for _, old := range slices.Backward(p.graph.Old.Resources()) {
		if p.graph.Step(old) == nil {
			p.graph.AddStep(&graph.Step{Op: graph.Delete, Old: old, Root: p.takenBy[old]})
		}
	}
}
