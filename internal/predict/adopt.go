package predict

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Reported is a step as the engine printed it in a preview.
type Reported struct {
	Op          graph.Op
	Old, New    *graph.Resource
	DeleteFirst bool
	// Diffed is set if the provider gave a detailed diff: Changed, of which Forcing forces replacement.
	Diffed           bool
	Changed, Forcing []graph.Path
	// Reasons are the step's replaceReasons.
	Reasons []string
}

// Adopt adds the engine's own steps to the graph, with the causes that a preview does not print. Their
// resources are in the graph's snapshots already.
func (p *Planner) Adopt(reported []Reported) {
	steps := make([]*graph.Step, len(reported))
	deletedFirst := map[*graph.Resource]bool{}
	for i, r := range reported {
		steps[i] = &graph.Step{Op: r.Op, Old: r.Old, New: r.New, DeleteFirst: r.DeleteFirst}
		p.graph.AddStep(steps[i])
		deletedFirst[r.Old] = r.DeleteFirst
	}
	for i, step := range steps {
		if step.Old != nil && (step.Op == graph.Update || step.Op == graph.Replace) {
			p.explain(step, reported[i])
		}
	}
	for _, step := range steps {
		if root := p.takenBy[step.Old]; root != nil {
			step.Root, step.Trigger = root, graph.ByCascade
			step.Doubt = root.Doubt
		} else if step.Op == graph.Replace && step.DeleteFirst && step.Old != nil {
			p.cascade(step, func(edge graph.Victim) bool {
				own := p.graph.Step(edge.Resource)
				return deletedFirst[edge.Resource] && own.Victims == nil &&
					(p.cascades.Forces(edge) || len(own.Forcing()) == 0 || p.old.Object(edge.Resource) == nil)
			})
		}
	}
}

// Victims predicts the cascade from an old resource, leaving out the dependents that spared accepts.
func (p *Planner) Victims(root *graph.Resource, spared func(*graph.Resource) bool) []graph.Victim {
	if p.cascades == nil {
		p.cascades = NewCascades(p.old)
	}
	return p.cascades.From(root, func(edge graph.Victim) bool { return !spared(edge.Resource) && p.cascades.Forces(edge) })
}

func (p *Planner) explain(step *graph.Step, r Reported) {
	step.Changes = p.changes(step)
	if r.Diffed {
		step.Changes = reconcile(step, r)
	}
	if len(step.Changes) > 0 {
		step.Doubt = leastDoubt(step.Changes)
	}
	if step.Op == graph.Replace {
		forcing := step.Forcing()
		switch {
		case step.Old.Gone:
			step.Trigger, step.Doubt = graph.ByAbsence, graph.Certain
		case slices.Contains(r.Reasons, "provider"):
			step.Trigger = graph.ByProvider
			_, step.Doubt = p.providerMoved(step)
		case len(forcing) > 0 && !slices.Contains(r.Reasons, "id"):
			step.Trigger, step.Doubt = graph.ByChange, leastDoubt(forcing)
		default:
			step.Trigger, step.Doubt = graph.ByRequest, graph.Certain
		}
	}
	// The engine has compared the secrets that we cannot.
	if step.Doubt == graph.Sealed {
		step.Doubt = graph.Certain
	}
}

// reconcile makes our changes agree with the provider's diff, which can see into secrets and live state.
func reconcile(step *graph.Step, r Reported) []graph.Change {
	var changes []graph.Change
	explained := make([]bool, len(r.Changed))
	for _, c := range step.Changes {
		confirmed := false
		for i, path := range r.Changed {
			if c.Doubt != graph.Sealed && path.Overlaps(c.Path) {
				confirmed, explained[i] = true, true
			}
		}
		if confirmed {
			c.Forces = slices.ContainsFunc(r.Forcing, c.Path.Overlaps) || (len(r.Forcing) == 0 && c.Forces)
			changes = append(changes, c)
		}
	}
	for i, path := range r.Changed {
		if !explained[i] {
			changes = append(changes, graph.Change{
				Path: path, Old: step.Old.Inputs.At(path), New: step.New.Inputs.At(path),
				Forces: slices.ContainsFunc(r.Forcing, path.Overlaps),
			})
		}
	}
	return changes
}
