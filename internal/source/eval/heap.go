package eval

import (
	"go/ast"
	"go/types"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// life says when and on which branches something was made.
type life struct {
	born  int
	guard guard
}

func (e *evaluator) now() life { return life{e.tick(), e.guard} }

// cell is a place that a program can write: a variable, a field, an item or an entry.
type cell struct {
	life
	value *value
	// at is the expression that gave the value, and is empty while nothing has.
	at                site
	readAt, writtenAt int
	// race is the last write from an apply callback or goroutine.
	race *race
	// takenBy is the last resource whose args reach the cell.
	takenBy *resource
	// keyed is set on a map's entry whose key is a symbol.
	keyed bool
}

// task is an apply callback or a goroutine.
type task struct {
	start  int
	parent *task
	apply  bool
	// after are the resources whose outputs the callback waits for.
	after []*resource
	// writes holds one mark for all that the task writes through one variable.
	writes map[types.Object]*mark
}

type race struct {
	task *task
	mark *mark
	time int
}

func (e *evaluator) newCell(v *value, at site) *cell { return &cell{life: e.now(), value: v, at: at} }

func pointerTo(c *cell) *value { return &value{kind: kindPointer, cell: c} }

// spawn runs do at once, as the callback or goroutine that would run later.
func (e *evaluator) spawn(apply bool, after []*resource, do func()) {
	t := &task{start: e.tick(), parent: e.task, apply: apply, after: after, writes: map[types.Object]*mark{}}
	if t.parent != nil {
		t.apply, t.after = apply || t.parent.apply, unionResources(after, t.parent.after)
	}
	e.task = t
	do()
	e.task = t.parent
}

// wait records that the program blocks on something, which may be any task that has started.
func (e *evaluator) wait() { e.waitedAt = e.tick() }

// races reports whether the current code started the writer and has not waited since.
// Another callback may well be chained after the writer, so its reads are no evidence.
func (e *evaluator) races(r *race) bool {
	if r == nil || r.time < e.waitedAt {
		return false
	}
	for t := r.task; t != nil; t = t.parent {
		if t.parent == e.task {
			return true
		}
	}
	return false
}

func (e *evaluator) load(c *cell) *value {
	c.readAt = e.tick()
	if e.races(c.race) {
		held := e.gather(c.value)
		v := e.fresh(held.doubted().join(held.onSomeRuns()).join(marked(c.race.mark)))
		v.text = holeText(c.race.time)
		return v
	}
	return e.narrow(c.value)
}

// store writes to a cell. The target is the expression written to, and at the one that gave v.
func (e *evaluator) store(c *cell, v *value, target, at site) {
	e.stores++
	c.writtenAt = e.tick()
	if c.takenBy != nil {
		if old := e.narrow(c.value); !old.constant() || !v.constant() || old.text != v.text {
			e.noteLateWrite(c.takenBy, target)
		}
	}
	if e.task != nil && c.born < e.task.start && target.node != nil {
		c.race = &race{e.task, e.unawaited(target), e.tick()}
	}
	e.noteGrowth(c, v)
	c.value, c.at = e.overwrite(c.value, v, e.guard.beyond(c.guard)), at
}

func (e *evaluator) unawaited(target site) *mark {
	var variable types.Object
	if id := program.RootIdent(target.node.(ast.Expr)); id != nil {
		variable = target.frame.pkg.Info.ObjectOf(id)
	}
	if variable == nil || e.task.writes[variable] == nil {
		e.task.writes[variable] = e.newMark(graph.UnawaitedWrite, target, spell(target.node))
	}
	return e.task.writes[variable]
}

func (e *evaluator) noteLateWrite(r *resource, target site) {
	if target.node != nil && !e.guard.excludes(r.guard) {
		e.markResource(r, e.newMark(graph.LateWrite, target, spell(target.node)))
	}
}

// object is a struct.
type object struct {
	life
	typ    types.Type
	fields map[string]*cell
	// base is the symbol that supplies the fields that were not written.
	base *value
	// resource is set once the struct is registered as one.
	resource *resource
	takenBy  *resource
}

func (e *evaluator) newObject(t types.Type) *value {
	return &value{kind: kindObject, typ: t, object: &object{life: e.now(), typ: t, fields: map[string]*cell{}}}
}

// copied returns v as an assignment hands it on: a struct is copied, all else is shared.
func (e *evaluator) copied(v *value) *value {
	if v.kind == kindChoice && v.fork.yes.kind == kindObject {
		return e.each(v, e.copied)
	}
	if v.kind != kindObject {
		return v
	}
	e.spend(len(v.object.fields))
	c := v.clone()
	c.object = &object{life: e.now(), typ: v.object.typ, base: v.object.base, resource: v.object.resource,
		fields: make(map[string]*cell, len(v.object.fields))}
	for name, field := range v.object.fields {
		c.object.fields[name] = &cell{life: c.object.life, value: e.copied(e.load(field)), at: field.at}
	}
	return c
}

func (e *evaluator) zero(t types.Type) *value {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic || t == nil {
		return e.fresh(nil)
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case u.Info()&types.IsString != 0:
			return str("")
		case u.Info()&types.IsBoolean != 0:
			return no
		case u.Info()&types.IsNumeric != 0:
			return number(0)
		}
	case *types.Struct:
		if !e.isOutput(t) {
			return e.newObject(t)
		}
	case *types.Array:
		return e.unsized(t)
	}
	return null
}

// shadow returns the struct or map that holds what the program has written into a symbol.
func (e *evaluator) shadow(symbol *value, k kind) *value {
	if s := e.shadows[symbol.storage()]; s != nil && s.kind == k {
		return s
	}
	var made life
	if symbol.root != nil {
		made = symbol.root.life
	}
	s := &value{kind: k, typ: symbol.typ}
	if k == kindDict {
		s.dict = &dict{life: made, rest: symbol, byKey: map[string]*entry{}, takenBy: e.takenSymbols[symbol.storage()]}
	} else {
		s.object = &object{life: made, typ: symbol.typ, base: symbol, fields: map[string]*cell{}, takenBy: e.takenSymbols[symbol.storage()]}
	}
	e.shadows[symbol.storage()] = s
	return s
}

// fieldCell returns the cell of a struct's field, or of the struct that v points at.
func (e *evaluator) fieldCell(v *value, name string, t types.Type) *cell {
	if v.kind == kindSymbol {
		v = e.shadow(v, kindObject)
	}
	if v.kind != kindObject {
		return e.newCell(e.fresh(v.flow), site{})
	}
	o := v.object
	c := o.fields[name]
	if c == nil {
		c = &cell{life: o.life, takenBy: o.takenBy}
		if o.base != nil {
			c.value = e.symbolField(o.base, name)
		} else if c.value = e.zero(t); c.value.kind == kindObject {
			c.value.object.life = o.life
		}
		o.fields[name] = c
	}
	return c
}

// field reads a field through any pointers. A nil type gives nil for one that was never written.
func (e *evaluator) field(v *value, name string, t types.Type) *value {
	return e.through(v, func(v *value) *value {
		switch v.kind {
		case kindResource:
			return e.resourceOutput(v.resource, name).with(v.flow)
		case kindSymbol:
			if s := e.shadows[v.storage()]; s != nil && s.kind == kindObject && s.object.fields[name] != nil {
				return e.load(s.object.fields[name]).partOf(v)
			}
			return e.symbolField(v, name)
		case kindObject:
			if t == nil && v.object.base == nil && v.object.fields[name] == nil {
				return null.partOf(v)
			}
			return e.load(e.fieldCell(v, name, t)).partOf(v)
		case kindNil:
			if t == nil {
				return v
			}
		}
		return e.fresh(e.gather(v).doubted()).partOf(v)
	})
}

func (e *evaluator) symbolField(v *value, name string) *value {
	if v.origin != nil {
		return e.outputAt(v.origin.resource, v.origin.path+"."+name, v.text).partOf(v)
	}
	return e.part(v, "."+name)
}

// part returns the symbol for something selected from a symbol.
func (e *evaluator) part(v *value, selector string) *value {
	p := &value{text: e.hole(v.text + "\x00" + selector), root: v.root, origin: v.origin}
	if v.root != nil && len(v.root.lent) > 0 {
		p.flow = &flow{may: v.root.lent}
	}
	return p.partOf(v)
}

// maxIndirection ends a pointer that points at itself.
const maxIndirection = 8

// through is each, and follows pointers too. Pulumi's own types blur the difference.
func (e *evaluator) through(v *value, do func(*value) *value) *value {
	var follow func(v *value, depth int) *value
	follow = func(v *value, depth int) *value {
		return e.each(v, func(v *value) *value {
			if v.kind != kindPointer {
				return do(v)
			}
			if depth == maxIndirection {
				return do(e.fresh(nil))
			}
			return follow(e.load(v.cell).partOf(v), depth+1)
		})
	}
	return follow(v, 0)
}

// deref is *v.
func (e *evaluator) deref(v *value) *value {
	return e.each(v, func(v *value) *value {
		if v.kind == kindPointer {
			return e.load(v.cell).partOf(v)
		}
		return v
	})
}

// address is &x: a pointer, or a choice of pointers.
func (e *evaluator) address(x ast.Expr) *value {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		if v, ok := e.frame.pkg.Info.ObjectOf(x).(*types.Var); ok {
			return pointerTo(e.variable(v, x))
		}
	case *ast.SelectorExpr:
		selection := e.frame.pkg.Info.Selections[x]
		if selection == nil {
			return e.address(x.Sel)
		}
		e.ownCopy(x.X)
		holder, field := e.embedded(e.expr(x.X), selection)
		return e.through(holder, func(v *value) *value { return pointerTo(e.fieldCell(v, field.Name(), field.Type())) })
	case *ast.IndexExpr:
		collection, key := e.expr(x.X), e.expr(x.Index)
		_, isMap := core(e.typeOf(x.X)).(*types.Map)
		return e.through(collection, func(v *value) *value {
			if isMap {
				return pointerTo(e.entryCell(v, key))
			}
			return pointerTo(e.itemCell(v, key))
		})
	case *ast.StarExpr:
		return e.each(e.expr(x.X), func(v *value) *value {
			if v.kind == kindPointer {
				return v
			}
			return pointerTo(e.newCell(v, site{}))
		})
	}
	return pointerTo(e.newCell(e.expr(x), e.at(x)))
}

// ownCopy makes a variable that holds an unknown struct a struct of its own before a field is written.
func (e *evaluator) ownCopy(x ast.Expr) {
	id, isIdent := ast.Unparen(x).(*ast.Ident)
	if _, isStruct := core(e.typeOf(x)).(*types.Struct); !isIdent || !isStruct {
		return
	}
	if c := e.address(id).cell; c.value.kind == kindSymbol && e.shadows[c.value.storage()] == nil {
		own := e.newObject(e.typeOf(x)).with(c.value.flow)
		own.object.base, own.object.life = c.value, c.life
		c.value = own
	}
}
