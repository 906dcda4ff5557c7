package eval

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// A loop over what is in view is unrolled. One pass stands for all those over anything else.

// maxUnrolled bounds the passes of a counting loop.
const maxUnrolled = 64

type loop struct {
	start int
	// collection is the identity of the symbol being iterated, if one is.
	collection string
	// order is set if the passes come in map order.
	order *mark

	// The current pass:
	pass      int
	passGuard guard
	key       *value
	// many is set if the pass stands for several.
	many bool

	grown []*growth
}

// growth is a variable that passes in map order add to.
type growth struct {
	cell *cell
	// pass and guard are those of the last addition.
	pass  int
	guard guard
	// passes counts the passes that added, and is more than one if the order shows.
	passes int
}

func (e *evaluator) repeatsSince(born int) bool {
	return slices.ContainsFunc(e.loops, func(l *loop) bool { return l.many && born < l.start })
}

// orderSince returns the map order of a loop that started after something was made.
func (e *evaluator) orderSince(born int) *mark {
	for _, l := range e.loops {
		if l.order != nil && born < l.start {
			return l.order
		}
	}
	return nil
}

// noteGrowth sees x = append(x, ...) and s += ... in a pass that comes in map order.
func (e *evaluator) noteGrowth(c *cell, v *value) {
	for _, l := range e.loops {
		if l.order == nil || c.keyed || c.born > l.start || c.readAt < l.pass || v.grown <= l.pass || e.pinned(l) {
			continue
		}
		i := slices.IndexFunc(l.grown, func(g *growth) bool { return g.cell == c })
		if i < 0 {
			i, l.grown = len(l.grown), append(l.grown, &growth{cell: c})
		}
		l.grown[i].pass, l.grown[i].guard = l.pass, e.guard
	}
}

// pinned reports whether the current branches let only one key through.
func (e *evaluator) pinned(l *loop) bool {
	key := e.identity(l.key)
	return slices.ContainsFunc(e.guard.beyond(l.passGuard), func(b branch) bool {
		sides, ok := e.equalities[b.decision]
		return ok && b.arm == armYes && (sides[0] == key || sides[1] == key)
	})
}

func (e *evaluator) markGrowth(l *loop) {
	for _, g := range l.grown {
		if g.passes > 1 {
			g.cell.value = e.inMapOrder(g.cell.value, l)
		}
	}
}

func (e *evaluator) inMapOrder(v *value, l *loop) *value {
	switch {
	case v.grown < l.start:
		return v
	case v.kind == kindChoice:
		return e.choose(v.fork.decision, e.inMapOrder(v.fork.yes, l), e.inMapOrder(v.fork.no, l)).partOf(v)
	case v.kind != kindList:
		text := e.fresh(v.flow.join(marked(l.order)))
		text.typ, text.output, text.grown = v.typ, v.output, v.grown
		return text
	}
	v.list.items = slices.Clone(v.list.items)
	for i, it := range v.list.items {
		if it.cell.born > l.start && !it.moved && it.order == nil {
			v.list.items[i].order = l.order
		}
	}
	return v
}

// passes runs the passes of one loop.
type passes struct {
	*loop
	e     *evaluator
	label string
	scope scope
	end   *target
	// alive is unset once no path goes round again.
	alive bool
}

func (e *evaluator) startLoop(label string, order *mark) *passes {
	p := &passes{loop: &loop{start: e.tick(), order: order}, e: e, label: label, scope: e.enterScope(), alive: true}
	p.end = e.pushTarget(label, token.BREAK)
	e.loops = append(e.loops, p.loop)
	return p
}

// run makes one pass on the branches. The body reports whether it reaches its end.
func (p *passes) run(on guard, key *value, many bool, body func() bool) {
	e := p.e
	if !p.alive || e.guard.excludes(on) {
		return
	}
	scope, next := e.enterScope(), e.pushTarget(p.label, token.CONTINUE)
	on = on.beyond(e.guard)
	e.guard = e.guard.plus(on...)
	p.pass, p.passGuard, p.key, p.many = e.tick(), e.guard, key, many
	var ends []guard
	if body() {
		ends = append(ends, e.guard)
	}
	e.popTarget()
	if len(on) == 1 && on[0].role == taken {
		ends = append(ends, scope.guard.plus(branch{decision: on[0].decision, arm: armYes - on[0].arm}))
	} else if len(on) > 0 {
		ends = append(ends, scope.guard)
	}
	p.alive = e.rejoin(scope, ends, next)
	for _, g := range p.grown {
		last := slices.ContainsFunc(e.exits[scope.exits:], func(x exit) bool { return g.guard.implies(x.guard) })
		if g.pass == p.pass && !last {
			if g.passes++; many {
				g.passes++
			}
		}
	}
}

// repeat stands for all the passes over something unknown. It makes a second pass only where that
// would show one object being made twice.
func (p *passes) repeat(on guard, keyOf func(pass int) *value, body func(key *value) bool) {
	e := p.e
	first, exits, key := len(e.resources), len(e.exits), keyOf(0)
	p.run(on, key, true, func() bool { return body(key) })
	claimsEachPass := func(r *resource) bool { return r.fixedBefore(p.start) && p.passGuard.implies(r.guard) }
	if len(e.exits) == exits && !e.secondPass && slices.ContainsFunc(e.resources[first:], claimsEachPass) {
		e.secondPass, key = true, keyOf(1)
		p.run(on.plus(e.maybe()...), key, true, func() bool { return body(key) })
		e.secondPass = false
	}
}

func (p *passes) finish() bool {
	e := p.e
	e.popTarget()
	e.loops = e.loops[:len(e.loops)-1]
	e.markGrowth(p.loop)
	var ends []guard
	if p.alive {
		ends = append(ends, e.guard)
	}
	return e.rejoin(p.scope, ends, p.end)
}

// iterate runs body for each key and value of a collection of the type, and reports whether any path goes on.
func (e *evaluator) iterate(v *value, t types.Type, at site, label string, body func(key, element *value) bool) bool {
	v = e.narrow(v)
	if v.kind == kindPointer {
		v = e.deref(v)
	}
	if _, isMap := core(t).(*types.Map); isMap || v.kind == kindDict {
		p := e.startLoop(label, e.newMark(graph.MapOrder, at, ""))
		type candidate struct {
			value *value
			on    guard
		}
		var candidates []candidate
		e.visit(v, func(leaf *value) { candidates = append(candidates, candidate{leaf, e.guard.beyond(p.scope.guard)}) })
		for _, c := range candidates {
			p.overMap(c.value, c.on, body)
		}
		return p.finish()
	}
	v = e.asList(v)
	p := e.startLoop(label, e.orderOf(v))
	counted := true
	for i, it := range e.present(v) {
		if e.exhausted() {
			break
		}
		if it.rest {
			if rest := e.load(it.cell); rest.kind != kindNil || len(v.list.items) == 1 {
				p.overSymbol(rest.with(v.flow), it.guard, body)
			}
			counted = false
			continue
		}
		key := number(i)
		if counted = counted && !it.moved && e.guard.implies(it.guard); !counted {
			key = e.derived("position", v, key)
			key.position, e.positions[key.text] = true, it.cell
		}
		p.run(it.guard, key, it.order != nil, func() bool { return body(key, e.load(it.cell).with(v.flow)) })
	}
	return p.finish()
}

func (p *passes) overMap(v *value, on guard, body func(key, element *value) bool) {
	e := p.e
	if s := e.shadows[v.storage()]; v.kind == kindSymbol && s != nil && s.kind == kindDict {
		v = s.with(v.flow)
	}
	if v.kind != kindDict {
		if v.kind != kindNil {
			p.overSymbol(v, on, body)
		}
		return
	}
	for _, en := range slices.Clone(v.dict.entries) {
		if e.exhausted() {
			break
		}
		there := on
		if element := e.load(en.cell); mayBeMissing(element) {
			branches, can := e.outcome(e.each(element, func(leaf *value) *value { return boolean(!mayBeMissing(leaf)) }), true)
			if there = on.plus(branches...); !can {
				continue
			}
		}
		p.run(there, en.key, en.many, func() bool { return body(en.key, e.load(en.cell).with(v.flow)) })
	}
	if v.dict.rest != nil {
		p.overSymbol(v.dict.rest, on, body)
	}
}

// overSymbol gives two loops over one collection the same element, unless one is inside the other.
func (p *passes) overSymbol(v *value, on guard, body func(key, element *value) bool) {
	e := p.e
	if v.kind != kindSymbol {
		v = e.derived("collection", v).with(e.gather(v).doubted())
	}
	e.noteChecked(v)
	nesting := 0
	for _, outer := range e.loops {
		if outer != p.loop && outer.collection == v.text {
			nesting++
		}
	}
	p.collection = v.text
	plain := v.clone()
	plain.flow = v.flow.without(graph.MapOrder)
	notEmpty := branch{decision: e.decision("not empty " + v.text + strconv.Itoa(nesting)), arm: armYes}
	p.repeat(on.plus(notEmpty), func(pass int) *value {
		key := e.derived("key", plain, number(nesting), number(pass))
		key.position = p.order == nil || v.flow.find(graph.MapOrder) != nil
		return key
	}, func(key *value) bool { return body(key, e.part(plain, "["+key.text)) })
}

func (e *evaluator) rangeStmt(s *ast.RangeStmt, label string) bool {
	v, t := e.expr(s.X), e.typeOf(s.X)
	body := func(key, element *value) bool {
		if s.Key != nil {
			e.assign(s.Key, key, s.Key)
		}
		if s.Value != nil {
			e.assign(s.Value, e.copied(element), s.Value)
		}
		return e.block(s.Body.List)
	}
	elementOnly := func(_, element *value) bool { return body(element, element) }
	switch u := core(t).(type) {
	case *types.Chan:
		e.wait()
		return e.iterate(e.fresh(e.gather(v).doubted()), nil, e.at(s), label, elementOnly)
	case *types.Signature:
		if v.kind == kindFunction {
			return e.rangeFunction(s, v, label, body)
		}
		if yield, ok := core(u.Params().At(0).Type()).(*types.Signature); ok && yield.Params().Len() < 2 {
			return e.iterate(v, t, e.at(s), label, elementOnly)
		}
	case *types.Basic:
		if n, known := v.integer(); known && n <= maxUnrolled {
			v = e.listOf(slices.Repeat([]*value{null}, max(n, 0))...)
		} else {
			v = e.derived("range", v)
		}
	}
	return e.iterate(v, t, e.at(s), label, body)
}

// rangeFunction runs an iterator of the program's own, whose yield is the loop's body.
func (e *evaluator) rangeFunction(s *ast.RangeStmt, iterator *value, label string, body func(key, element *value) bool) bool {
	home := e.frame
	yield := &function{native: func(args []*value) *value {
		inner, guard, exits := e.frame, e.guard, len(e.exits)
		e.frame = home
		p := e.startLoop(label, nil)
		args = append(args, null, null)
		p.run(nil, args[0], false, func() bool { return body(args[0], args[1]) })
		p.finish()
		e.frame, e.guard, e.exits = inner, guard, e.exits[:exits]
		return yes
	}}
	e.callValue(iterator, e.at(s.X), &value{kind: kindFunction, function: yield})
	return true
}

func (e *evaluator) forStmt(s *ast.ForStmt, label string) bool {
	if s.Init != nil {
		e.stmt(s.Init, "")
	}
	condition := func() arms {
		if s.Cond == nil {
			return arms{canYes: true, canNo: true}
		}
		return e.test(e.expr(s.Cond))
	}
	e.measured = nil
	a := condition()
	p := e.startLoop(label, e.measured)
	body := func() bool { return e.block(s.Body.List) }
	for n := 0; a.canYes && !a.canNo && p.alive && n < maxUnrolled && !e.exhausted(); n++ {
		if p.run(nil, number(n), false, body); s.Post != nil && p.alive {
			e.stmt(s.Post, "")
		}
		a = condition()
	}
	if a.canYes {
		on := e.maybe()
		if s.Cond == nil {
			on = nil
		}
		p.repeat(on, func(int) *value { return e.forgetCounters(s) }, func(*value) bool { return body() })
	}
	return p.finish()
}

// forgetCounters makes what the loop's last clause changes unknown, and returns one such value.
func (e *evaluator) forgetCounters(s *ast.ForStmt) *value {
	var counters []ast.Expr
	switch post := s.Post.(type) {
	case *ast.IncDecStmt:
		counters = []ast.Expr{post.X}
	case *ast.AssignStmt:
		counters = post.Lhs
	}
	unknown := e.fresh(nil)
	for _, counter := range counters {
		unknown = e.fresh(nil)
		unknown.position = true
		e.assign(counter, unknown, counter)
	}
	return unknown
}

// madeBefore reports whether every hole in an identity is older than the time.
func madeBefore(identity string, time int) bool {
	for _, part := range strings.Split(identity, holeStart)[1:] {
		digits, _, _ := strings.Cut(part, holeEnd)
		if born, err := strconv.Atoi(digits); err != nil || born > time {
			return false
		}
	}
	return true
}
