package eval

import (
	"cmp"
	"maps"
	"slices"
)

func compareText(a, b *value) int { return cmp.Compare(a.text, b.text) }

// sortedFields keeps evaluation, and so the findings, the same from run to run.
func (o *object) sortedFields() []string { return slices.Sorted(maps.Keys(o.fields)) }

// gather returns the flow of v and of all that it reaches.
func (e *evaluator) gather(v *value) *flow {
	if v.constant() || v.kind == kindNil || (v.kind == kindSymbol && len(e.shadows) == 0 && v.root == nil) {
		return v.flow
	}
	g := gatherer{e: e}
	g.value(v)
	if g.all.uses == nil && g.all.may == nil && g.all.marks == nil && !g.all.secret {
		return nil
	}
	// Joining sorts the lists and drops what repeats.
	twin := g.all
	return g.all.join(&twin)
}

type gatherer struct {
	e    *evaluator
	all  flow
	seen map[*cell]bool
}

func (g *gatherer) cell(c *cell) {
	if g.seen == nil {
		g.seen = map[*cell]bool{}
	}
	if !g.seen[c] {
		g.seen[c] = true
		g.value(c.value)
	}
}

func (g *gatherer) value(v *value) {
	g.e.spend(1)
	v = g.e.narrow(v)
	if f := v.flow; f != nil {
		g.e.spend((len(f.uses) + len(f.may)) / 8)
		g.all.uses, g.all.may = append(g.all.uses, f.uses...), append(g.all.may, f.may...)
		g.all.marks, g.all.secret = append(g.all.marks, f.marks...), g.all.secret || f.secret
	}
	switch v.kind {
	case kindSymbol:
		if v.root != nil {
			g.all.may = append(g.all.may, v.root.lent...)
		}
		if s := g.e.shadows[v.storage()]; s != nil {
			g.contents(s)
		}
	case kindChoice:
		g.value(v.fork.yes)
		g.value(v.fork.no)
	case kindPointer:
		g.cell(v.cell)
	case kindResource:
		g.all.uses = append(g.all.uses, v.resource)
	case kindList:
		for _, it := range g.e.present(v) {
			if it.order != nil {
				g.all.marks = append(g.all.marks, it.order)
			}
			g.cell(it.cell)
		}
	case kindDict:
		if v.dict.rest != nil {
			g.value(v.dict.rest)
		}
		g.contents(v)
	case kindObject:
		if v.object.resource != nil {
			g.all.uses = append(g.all.uses, v.object.resource)
		}
		if v.object.base != nil {
			g.value(v.object.base)
		}
		g.contents(v)
	case kindOption, kindTuple:
		for _, part := range v.parts {
			g.value(part)
		}
	case kindFunction:
		if v.function.receiver != nil {
			g.value(v.function.receiver)
		}
	}
}

func (g *gatherer) contents(v *value) {
	if v.kind == kindDict {
		for _, en := range v.dict.entries {
			g.cell(en.cell)
		}
		return
	}
	for _, c := range v.object.fields {
		g.cell(c)
	}
}

// resolve returns a copy of v as an apply callback is given it, and the edges that it no longer carries.
func (e *evaluator) resolve(v *value) (*value, *flow) {
	r := resolver{e: e, copies: map[*cell]*cell{}}
	return r.value(v), r.edges
}

type resolver struct {
	e      *evaluator
	edges  *flow
	copies map[*cell]*cell
}

func (r *resolver) cell(c *cell) *cell {
	copied := r.copies[c]
	if copied == nil {
		copied = r.e.newCell(null, c.at)
		r.copies[c] = copied
		copied.value = r.value(r.e.load(c))
	}
	return copied
}

func (r *resolver) value(v *value) *value {
	e := r.e
	e.spend(1)
	return e.each(v, func(v *value) *value {
		if s := e.shadows[v.storage()]; v.kind == kindSymbol && s != nil && e.resourceOf(s) == nil {
			v = s.partOf(v)
		}
		r.edges = r.edges.join(v.flow.edges())
		c := v.clone()
		c.output, c.flow = false, v.flow.content()
		if v.output {
			c.typ = nil
		}
		switch v.kind {
		case kindSymbol:
			if e.resourceOf(v) == nil {
				c.root = &root{life: e.now(), copy: holeText(e.tick())}
			}
			if v.root != nil {
				c.root.lent = v.root.lent
			}
			// It may be a resource, and then the callback can still depend on it.
			if v.flow != nil && len(v.flow.may) > 0 {
				c.flow = c.flow.join(&flow{may: v.flow.may})
			}
		case kindPointer:
			if e.resourceOf(v) == nil {
				c.cell = r.cell(v.cell)
			}
		case kindList:
			c.list = &list{life: e.now(), items: slices.Clone(e.present(v))}
			for i := range c.list.items {
				c.list.items[i].cell = r.cell(c.list.items[i].cell)
			}
		case kindDict:
			c.dict = &dict{life: e.now(), byKey: map[string]*entry{}, rest: v.dict.rest, symbolic: v.dict.symbolic}
			for _, en := range v.dict.entries {
				copied := &entry{key: en.key, cell: r.cell(en.cell), many: en.many}
				c.dict.entries, c.dict.byKey[e.identity(en.key)] = append(c.dict.entries, copied), copied
			}
		case kindObject:
			c.object = &object{life: e.now(), typ: v.object.typ, base: v.object.base, fields: map[string]*cell{}}
			for _, name := range v.object.sortedFields() {
				c.object.fields[name] = r.cell(v.object.fields[name])
			}
		}
		return c
	})
}

// toOutput is v as an Output: a copy that depends on all that v holds.
func (e *evaluator) toOutput(v *value) *value {
	if v.output {
		return v
	}
	plain, edges := e.resolve(v)
	return plain.with(edges).asOutput()
}

// forget gives up what is known of all that code out of view could change through v.
// That code could also store any of the held resources there.
func (e *evaluator) forget(v *value, held *flow) {
	e.visit(v, func(v *value) {
		switch v.kind {
		case kindPointer:
			if e.resourceOf(v) == nil {
				e.sortInPlace(v, false)
				v.cell.value = e.overwrite(v.cell.value, e.fresh(held), e.guard.beyond(v.cell.guard))
			}
		case kindDict:
			v.dict.rest = e.fresh(held)
		case kindList:
			e.sortInPlace(v, false)
			for _, it := range v.list.items {
				if inner := it.cell.value; inner.kind == kindDict || (inner.kind == kindPointer && inner.cell.value.kind != kindList) {
					e.forget(inner, held)
				}
			}
		case kindSymbol:
			delete(e.shadows, v.storage())
			e.sortInPlace(v, false)
			if v.root != nil && !isContext(v.typ) {
				v.root.lent = unionResources(v.root.lent, held.resources())
			}
		}
	})
}
