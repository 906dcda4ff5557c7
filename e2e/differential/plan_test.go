package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// A subject is a resource that has a step: an old one, or a new one that continues none.
type subject struct {
	urn            graph.URN
	condemned, new bool
}

func (s subject) group() int { return groupOf(s.urn.Name()) }

func (s subject) String() string {
	if s.urn == "" {
		return "none"
	}
	return s.urn.Name() + map[bool]string{true: "(condemned)"}[s.condemned] + map[bool]string{true: "(new)"}[s.new]
}

// judged leaves out the stack itself, and the default provider, which no preview lists.
func (s subject) judged() bool {
	return s.urn.Type() != "pulumi:pulumi:Stack" && !graph.IsDefaultProvider(s.urn)
}

// An outcome is what an update does to one subject.
type outcome struct {
	op          string
	deleteFirst bool
	// root is the replacement that takes the subject with it, and victims those that it takes, as they are deleted.
	root    subject
	victims []subject
	// sealed is set on a prediction that admits to resting on a secret which could not be compared.
	sealed bool
}

func (o outcome) String() string {
	return fmt.Sprintf("%s deleteFirst=%t root=%s victims=%s", cmp.Or(o.op, "no step"), o.deleteFirst, o.root, o.victims)
}

// A plan is the engine's steps, or a reading or prediction of them, in a form that can be compared.
type plan struct {
	outcomes map[subject]outcome
	// removals are the deletions at the end of the update, in order.
	removals []subject
}

// engineState and engineStep are read with none of the product's code.
type engineState struct {
	URN, Parent, DeletedWith     graph.URN
	ID, Provider                 string
	Delete, PendingReplacement   bool
	Dependencies, ReplaceWith    []graph.URN
	PropertyDependencies         map[string][]graph.URN
	ReplaceOnChanges, InitErrors []string
}

func (s *engineState) subject() subject { return subject{urn: s.URN, condemned: s.ID == condemnedID} }

// goesWith reports whether the resource names the other in deletedWith or replaceWith.
func (s *engineState) goesWith(other graph.URN) bool {
	return s.DeletedWith == other || slices.Contains(s.ReplaceWith, other)
}

func (s *engineState) needs(other graph.URN) bool {
	return s.Parent == other || slices.Contains(s.Dependencies, other) || strings.HasPrefix(s.Provider, string(other)+"::")
}

type engineStep struct {
	Op                 string
	URN                graph.URN
	OldState, NewState *engineState
	ReplaceReasons     []string
}

// truth is what the engine did.
type truth struct {
	plan
	old map[subject]*engineState
	// registered has the step that put a subject into the new state.
	registered map[subject]engineStep
}

func readTruth(t *testing.T, preview, state []byte) *truth {
	var document struct {
		Steps      []engineStep
		Deployment struct{ Resources []*engineState }
	}
	must(t, json.Unmarshal(preview, &document))
	must(t, json.Unmarshal(state, &document))
	e := &truth{plan: plan{outcomes: map[subject]outcome{}}, old: map[subject]*engineState{}, registered: map[subject]engineStep{}}
	for _, r := range document.Deployment.Resources {
		e.old[r.subject()] = r
	}
	// The deletions that come just before a replacement in its group are its cascade. Providers come before any group.
	var deleted []subject
	createdFirst := map[graph.URN]bool{}
	for _, step := range document.Steps {
		s := subject{urn: step.URN, new: true}
		if step.OldState != nil {
			s = step.OldState.subject()
		}
		switch o := e.outcomes[s]; step.Op {
		case "create-replacement":
			createdFirst[step.URN] = true
		case "delete", "delete-replaced", "remove-pending-replace":
			deleted = append(deleted, s)
		case "replace":
			o.op, o.deleteFirst, e.registered[s] = step.Op, !createdFirst[step.URN], step
			deleted = slices.DeleteFunc(deleted, func(victim subject) bool {
				taken := s.group() == shared || s.group() == victim.group()
				if taken && victim != s {
					o.victims = append(o.victims, victim)
					// A victim that was registered earlier keeps the step that it had.
					if _, stepped := e.outcomes[victim]; !stepped {
						e.outcomes[victim] = outcome{op: "delete", root: s}
					}
				}
				return taken
			})
			e.outcomes[s] = o
		default:
			o.op, e.registered[s] = step.Op, step
			e.outcomes[s] = o
		}
	}
	for _, s := range deleted {
		if _, stepped := e.outcomes[s]; !stepped {
			e.outcomes[s], e.removals = outcome{op: "delete"}, append(e.removals, s)
		}
	}
	// No preview prints the step that drops from state what is deleted already and not wanted again.
	for s, r := range e.old {
		if _, stepped := e.outcomes[s]; !stepped && r.PendingReplacement {
			e.outcomes[s] = outcome{op: "delete"}
		}
	}
	return e
}

func subjectOf(r *graph.Resource) subject { return subject{urn: r.URN, condemned: r.ID == condemnedID} }

func (p *plan) add(step *graph.Step) {
	s, o := subject{new: true}, outcome{op: step.Op.String(), deleteFirst: step.DeleteFirst && step.Op == graph.Replace}
	o.sealed = step.Doubt == graph.Sealed || (step.Root != nil && step.Root.Doubt == graph.Sealed)
	if step.Old == nil {
		s.urn = step.New.URN
	} else {
		s = subjectOf(step.Old)
	}
	if step.Root != nil {
		o.root = subjectOf(step.Root.Old)
	}
	for _, victim := range slices.Backward(step.Victims) {
		o.victims = append(o.victims, subjectOf(victim.Resource))
	}
	if p.outcomes == nil {
		p.outcomes = map[subject]outcome{}
	}
	p.outcomes[s] = o
	if step.Op == graph.Delete && step.Root == nil {
		p.removals = append(p.removals, s)
	}
}

func planOf(g *graph.Graph) plan {
	var p plan
	for _, step := range g.Steps() {
		p.add(step)
	}
	return p
}
