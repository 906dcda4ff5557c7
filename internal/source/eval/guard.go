package eval

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// The evaluator takes every branch in turn against one heap. A write on a branch leaves a choice
// between the new value and the old, and a read settles the choices that its own branches decide.

type branch struct {
	decision, arm int
	role          role
}

type role uint8

const (
	// taken is an arm of a test that the program makes.
	taken role = iota
	// implied follows from a taken one, as a does from a && b.
	implied
	// assumed holds because the other arm ends the program.
	assumed
)

const (
	armNo = iota
	armYes
)

// guard is the branches that lead to a place, outermost first. None is ever changed.
type guard []branch

func (g guard) plus(more ...branch) guard { return append(slices.Clip(g), more...) }

func (g guard) arm(decision int) (int, bool) {
	for _, b := range slices.Backward(g) {
		if b.decision == decision {
			return b.arm, true
		}
	}
	return 0, false
}

func (g guard) has(b branch) bool {
	arm, ok := g.arm(b.decision)
	return ok && arm == b.arm
}

func (g guard) excludes(other guard) bool {
	return slices.ContainsFunc(other, func(b branch) bool {
		arm, ok := g.arm(b.decision)
		return ok && arm != b.arm
	})
}

func (g guard) shared(other guard) int {
	n := 0
	for n < len(g) && n < len(other) && g[n] == other[n] {
		n++
	}
	return n
}

// beyond returns the branches of g that base does not settle.
func (g guard) beyond(base guard) guard {
	var rest guard
	for _, b := range g[g.shared(base):] {
		if b.role != assumed && !base.has(b) {
			rest = append(rest, b)
		}
	}
	return rest
}

func (g guard) implies(other guard) bool { return len(other.beyond(g)) == 0 }

func (g guard) export() graph.Guard {
	var out graph.Guard
	for _, b := range g {
		if b.role != assumed {
			out = append(out, graph.Branch{Decision: b.decision, Arm: b.arm})
		}
	}
	return out
}

// maybe returns a branch that nothing else decides.
func (e *evaluator) maybe() guard { return guard{{decision: e.tick(), arm: armYes}} }

// decision numbers a question, so that asking it twice gives one answer.
func (e *evaluator) decision(question string) int {
	d, ok := e.decisions[question]
	if !ok {
		d = e.tick()
		e.decisions[question] = d
	}
	return d
}

// under runs do on the branches, unless the current ones exclude them.
func (e *evaluator) under(branches guard, do func()) {
	outer := e.guard
	if !outer.excludes(branches) {
		e.guard = outer.plus(branches.beyond(outer)...)
		do()
		e.guard = outer
	}
}

type fork struct {
	decision int
	yes, no  *value
	leaves   int
	identity string
}

// maxLeaves bounds a choice. A larger one becomes a symbol.
const maxLeaves = 24

func leaves(v *value) int {
	if v.kind == kindChoice {
		return v.fork.leaves
	}
	return 1
}

func (e *evaluator) choose(decision int, ifYes, ifNo *value) *value {
	ifYes, _ = ifYes.split(decision)
	_, ifNo = ifNo.split(decision)
	listLike := func(v *value) bool {
		return v.kind == kindList || v.kind == kindSymbol || (v.kind == kindNil && !v.unset)
	}
	switch {
	case ifYes == ifNo:
		return ifYes
	case ifYes.kind == ifNo.kind && (ifYes.constant() || ifYes.kind == kindSymbol) && ifYes.text == ifNo.text &&
		ifYes.flow == ifNo.flow && ifYes.output == ifNo.output:
		return ifYes
	case ifYes.kind == kindTuple && ifNo.kind == kindTuple && len(ifYes.parts) == len(ifNo.parts):
		parts := make([]*value, len(ifYes.parts))
		for i := range parts {
			parts[i] = e.choose(decision, ifYes.parts[i], ifNo.parts[i])
		}
		return tuple(parts...)
	case (ifYes.kind == kindList || ifNo.kind == kindList) && listLike(ifYes) && listLike(ifNo):
		return e.mergeLists(decision, ifYes, ifNo)
	case leaves(ifYes)+leaves(ifNo) > maxLeaves:
		return e.fresh(e.gather(ifYes).join(e.gather(ifNo)).doubted())
	}
	return &value{
		kind: kindChoice, grown: max(ifYes.grown, ifNo.grown),
		fork: &fork{decision: decision, yes: ifYes, no: ifNo, leaves: leaves(ifYes) + leaves(ifNo)},
	}
}

// split returns what v is on each arm of the decision.
func (v *value) split(decision int) (ifYes, ifNo *value) {
	if v.kind == kindChoice && v.fork.decision == decision {
		return v.fork.yes.partOf(v), v.fork.no.partOf(v)
	}
	return v, v
}

// overwrite returns a value that is next on the branches and old elsewhere.
func (e *evaluator) overwrite(old, next *value, branches guard) *value {
	for len(branches) > 0 && branches[0].role != taken {
		branches = branches[1:]
	}
	if len(branches) == 0 {
		return next
	}
	e.spend(1)
	b := branches[0]
	ifYes, ifNo := old.split(b.decision)
	if b.arm == armYes {
		return e.choose(b.decision, e.overwrite(ifYes, next, branches[1:]), ifNo)
	}
	return e.choose(b.decision, ifYes, e.overwrite(ifNo, next, branches[1:]))
}

// narrow settles the outer choices of v that the current branches decide.
func (e *evaluator) narrow(v *value) *value {
	for v.kind == kindChoice {
		arm, ok := e.guard.arm(v.fork.decision)
		if !ok {
			break
		}
		ifYes, ifNo := v.split(v.fork.decision)
		if v = ifNo; arm == armYes {
			v = ifYes
		}
	}
	return v
}

// each applies do to every value that v can be, on its branches, and returns the choice of results.
func (e *evaluator) each(v *value, do func(*value) *value) *value {
	if v = e.narrow(v); v.kind != kindChoice {
		return do(v)
	}
	e.spend(1)
	outer, decision := e.guard, v.fork.decision
	ifYes, ifNo := v.split(decision)
	e.guard = outer.plus(branch{decision: decision, arm: armYes})
	ifYes = e.each(ifYes, do)
	e.guard = outer.plus(branch{decision: decision, arm: armNo})
	ifNo = e.each(ifNo, do)
	e.guard = outer
	return e.choose(decision, ifYes, ifNo)
}

// visit is each for its effects.
func (e *evaluator) visit(v *value, do func(*value)) {
	e.each(v, func(leaf *value) *value {
		do(leaf)
		return null
	})
}
