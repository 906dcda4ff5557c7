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
}

// NewPlanner plans from g.Old into g.New.
func NewPlanner(g *graph.Graph) *Planner {
	return &Planner{
		graph:   g,
		old:     kube.NewView(g.Old, g.Ambient, nil),
		new:     kube.NewView(g.New, g.Ambient, nil),
		takenBy: map[*graph.Resource]*graph.Step{},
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
	p.graph.AddStep(step)
	p.Decide(step)
	return step
}

// Decide fills in a step from its two resources. It may be called again once more is known of them.
func (p *Planner) Decide(step *graph.Step) {
	for _, victim := range step.Victims {
		delete(p.takenBy, victim.Resource)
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
	if step.Op == graph.Replace {
		p.replace(step)
	}
}

func (p *Planner) compare(step *graph.Step) {
	old := step.Old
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
	if forcing := step.Forcing(); len(forcing) > 0 {
		replaceFor(graph.ByChange, leastDoubt(forcing))
	}
	if moved, doubt := p.providerMoved(step); moved {
		replaceFor(graph.ByProvider, doubt)
	}
	for _, with := range append([]graph.URN{old.DeletedWith}, old.ReplaceWith...) {
		if other := p.graph.Step(p.graph.Old.Get(with)); other.Does(graph.Replace) {
			replaceFor(graph.ByRequest, other.Doubt)
		}
	}
	if old.Tainted {
		replaceFor(graph.ByRequest, graph.Certain)
	}
	if root := p.takenBy[old]; root != nil {
		step.Root = root
		replaceFor(graph.ByCascade, root.Doubt)
	}
	if old.Gone {
		replaceFor(graph.ByAbsence, graph.Certain)
	}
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
	changes := slices.DeleteFunc(graph.Diff(old.Inputs, current.Inputs), func(c graph.Change) bool {
		return current.Ignores(c.Path) || p.spellsOutDefault(step, c)
	})
	if len(changes) == 0 {
		return nil
	}
	// A pack is not told replaceOnChanges, so there it comes from state.
	fields := current.ReplaceOnChanges
	if p.graph.Arriving {
		fields = old.ReplaceOnChanges
	}
	if o := p.new.Object(current); o != nil {
		fields = slices.Concat(fields, o.ReplacingFields())
	}
	for i := range changes {
		changes[i].Forces = kube.Forces(fields, changes[i])
		p.explainVanishing(old, &changes[i])
	}
	return changes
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
		return own.Op == graph.Replace && own.Doubt != graph.Sealed, own.Doubt
	}
	if is.Type != kube.ProviderType {
		return false, graph.Certain
	}
	moves := (&graph.Step{Changes: kube.ProviderChanges(was.Inputs, is.Inputs)}).Forcing()
	return leastDoubt(moves) != graph.Sealed, leastDoubt(moves)
}

func (p *Planner) replace(step *graph.Step) {
	was, is := p.old.Object(step.Old), p.new.Object(step.New)
	switch {
	case step.Root != nil:
		step.DeleteFirst = true
		return
	case step.New.DeleteBeforeReplace != nil:
		step.DeleteFirst = *step.New.DeleteBeforeReplace
	case was != nil && is != nil:
		// The provider chooses the order only for a replacement that its own diff asks for.
		byProvider := slices.ContainsFunc(step.Changes, func(c graph.Change) bool { return kube.Forces(is.ReplacingFields(), c) })
		consulted := step.Trigger == graph.ByChange || step.Trigger == graph.ByAbsence
		step.DeleteFirst = is.NamedVerbatim() || (consulted && byProvider && is.DeletesFirst(was))
	}
	if step.DeleteFirst {
		// A dependent that has been registered already no longer depends on this resource.
		p.cascade(step, func(edge graph.Victim) bool { return p.graph.Step(edge.Resource) == nil && p.cascades.Forces(edge) })
	}
}

func (p *Planner) cascade(root *graph.Step, takes func(graph.Victim) bool) {
	if p.cascades == nil {
		p.cascades = NewCascades(p.old)
	}
	root.Victims = p.cascades.From(root.Old, func(edge graph.Victim) bool {
		earlier := p.takenBy[edge.Resource]
		return (earlier == nil || earlier.Doubt > root.Doubt) && takes(edge)
	})
	for _, victim := range root.Victims {
		p.takenBy[victim.Resource] = root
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
