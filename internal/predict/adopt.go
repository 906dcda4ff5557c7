package predict

import (
	"maps"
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
	of := make(map[*graph.Resource]Reported, len(reported))
	for i, r := range reported {
		steps[i] = &graph.Step{Op: r.Op, Old: r.Old, New: r.New, DeleteFirst: r.DeleteFirst}
		p.addStep(steps[i])
		of[r.Old] = r
	}
	var roots []*graph.Step
	for i, step := range steps {
		if step.Old != nil && (step.Op == graph.Update || step.Op == graph.Replace) {
			p.explain(step, reported[i])
		}
		if step.Op == graph.Replace && step.DeleteFirst && step.Old != nil {
			p.doubtOrder(step)
			roots = append(roots, step)
		}
	}
	p.adoptCascades(roots, of, p.forces)
	// A victim that the tables do not explain, as of another provider, goes to the first root that has an edge to it.
	explained := maps.Clone(p.takenBy)
	clear(p.takenBy)
	p.adoptCascades(roots, of, func(edge graph.Victim, root *graph.Step) bool {
		return p.forces(edge, root) || (explained[edge.Resource] == nil && of[edge.Resource].mustBeVictim())
	})
	for _, step := range steps {
		if root := p.takenBy[step.Old]; root != nil {
			step.Root, step.Trigger, step.Doubt = root, graph.ByCascade, root.Doubt
		}
	}
}

// mustBeVictim reports whether the step is one that only a cascade gives: deleted first, for no stated reason.
func (r Reported) mustBeVictim() bool {
	return r.DeleteFirst && !r.Diffed && len(r.Reasons) == 0 && !r.Old.Gone
}

// adoptCascades gives each root the victims that the engine's steps allow. of has each old resource's step.
func (p *Planner) adoptCascades(roots []*graph.Step, of map[*graph.Resource]Reported, passes func(graph.Victim, *graph.Step) bool) {
	for _, root := range roots {
		root.Victims = nil
		if p.takenBy[root.Old] != nil && root.New.URN == root.Old.URN {
			continue
		}
		possible := func(edge graph.Victim) bool {
			r, own := edge.Resource, of[edge.Resource]
			renamed := own.New != nil && own.New.URN != r.URN
			return own.mustBeVictim() || (own.DeleteFirst && renamed) || r.Condemned || r.Gone || p.earlier(r, root) != nil
		}
		p.cascade(root, func(edge graph.Victim) bool { return possible(edge) && passes(edge, root) }, possible)
	}
}

// Victims predicts the cascade from an old resource, leaving out the dependents that spared accepts.
func (p *Planner) Victims(root *graph.Resource, spared func(*graph.Resource) bool) []graph.Victim {
	// The replacement of what is deleted already shows no order, and so is no evidence of a cascade.
	if root.Gone {
		return nil
	}
	edges := p.oldEdges()
	victims := edges.from(root, func(edge graph.Victim) bool { return !spared(edge.Resource) && edges.forces(edge, nil) })
	return edges.withFollowers(victims, root.URN, func(edge graph.Victim) bool { return !spared(edge.Resource) })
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
