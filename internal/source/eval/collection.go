package eval

import (
	"go/types"
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// list is a slice or an array. Appending makes a new one; sorting and indexed writes change it.
type list struct {
	life
	items []item
	// passedTo are the calls that took the list, or a part of it, as their resource options.
	passedTo []site
}

type item struct {
	cell  *cell
	guard guard
	// order is set if the item's position comes from iterating a map.
	order *mark
	// rest is set if the cell holds a symbol for any number of items.
	rest bool
	// moved is set if the item's true position is not this one.
	moved bool
}

// maxItems bounds a list that grows by append, which copies it.
const maxItems = 512

func (e *evaluator) newList(t types.Type, items []item) *value {
	return &value{kind: kindList, typ: t, list: &list{life: e.now(), items: items}}
}

func (e *evaluator) listOf(values ...*value) *value {
	items := make([]item, len(values))
	for i, v := range values {
		items[i].cell = e.newCell(v, site{})
	}
	return e.newList(nil, items)
}

// unsized is a list that was made with a length, to be filled by index.
func (e *evaluator) unsized(t types.Type) *value {
	return e.newList(t, []item{{cell: e.newCell(null, site{}), rest: true}})
}

// asList gives any value that stands for a slice the form of a list.
func (e *evaluator) asList(v *value) *value {
	if v.kind == kindList {
		return v
	}
	return e.through(v, func(v *value) *value {
		switch v.kind {
		case kindList:
			return v
		case kindNil:
			return e.newList(nil, nil).with(v.flow)
		}
		return e.newList(v.typ, []item{{cell: e.newCell(v, site{}), rest: true, order: v.flow.find(graph.MapOrder)}})
	})
}

// present returns the items that can be there on the current branches.
func (e *evaluator) present(v *value) []item {
	items := v.list.items
	e.spend(len(items) / 8)
	excluded := func(it item) bool { return e.guard.excludes(it.guard) }
	if slices.ContainsFunc(items, excluded) {
		return slices.DeleteFunc(slices.Clone(items), excluded)
	}
	return items
}

// exact reports whether the list's items are all in view and all there.
func (e *evaluator) exact(v *value) bool {
	return !slices.ContainsFunc(e.present(v), func(it item) bool { return it.rest || !e.guard.implies(it.guard) })
}

// mergeLists gives the choice of two lists as one, so that n conditional appends cost n and not 2ⁿ.
func (e *evaluator) mergeLists(decision int, ifYes, ifNo *value) *value {
	ifYes, ifNo = e.asList(ifYes), e.asList(ifNo)
	a, b := ifYes.list.items, ifNo.list.items
	e.spend((len(a) + len(b)) / 8)
	same := func(x, y item) bool { return x.cell == y.cell && x.order == y.order && slices.Equal(x.guard, y.guard) }
	n := 0
	for n < len(a) && n < len(b) && same(a[n], b[n]) {
		n++
	}
	items := slices.Clone(a[:n])
	add := func(rest []item, arm int) {
		on := guard{{decision: decision, arm: arm}}
		for _, it := range rest {
			if !it.guard.excludes(on) {
				it.guard = on.plus(it.guard.beyond(on)...)
				items = append(items, it)
			}
		}
	}
	add(a[n:], armYes)
	add(b[n:], armNo)
	merged := e.bounded(e.newList(ifYes.typ, items)).with(ifYes.flow).with(ifNo.flow)
	merged.output, merged.grown = ifYes.output && ifNo.output, max(ifYes.grown, ifNo.grown)
	for _, call := range ifYes.list.passedTo {
		if slices.Contains(ifNo.list.passedTo, call) {
			merged.list.passedTo = append(merged.list.passedTo, call)
		}
	}
	return merged
}

// bounded folds the tail of a new list that is too long into a symbol.
func (e *evaluator) bounded(v *value) *value {
	if items := v.list.items; len(items) > maxItems {
		const kept = maxItems / 2
		tail := e.fresh(e.gather(e.newList(nil, items[kept:])).doubted())
		v.list.items = append(items[:kept:kept], item{cell: e.newCell(tail, site{}), rest: true})
	}
	return v
}

// join appends lists. The first one's cells are shared, as append may share them.
func (e *evaluator) join(first *value, more ...*value) *value {
	first = e.asList(first)
	joined := e.newList(first.typ, slices.Clone(first.list.items)).with(first.flow)
	joined.list.passedTo = first.list.passedTo
	for _, v := range more {
		v = e.asList(v)
		for _, it := range e.present(v) {
			it.cell = e.newCell(e.copied(e.load(it.cell)).with(v.flow), it.cell.at)
			joined.list.items = append(joined.list.items, it)
		}
		joined.list.passedTo = slices.Concat(joined.list.passedTo, v.list.passedTo)
	}
	e.spend(len(joined.list.items) / 8)
	joined.grown = e.tick()
	return e.bounded(joined)
}

// sortInPlace takes map order out of a list. With natural set, the order is that of < on the items.
func (e *evaluator) sortInPlace(v *value, natural bool) {
	e.through(v, func(v *value) *value {
		if v.kind == kindSymbol && v.flow != nil {
			v.flow = v.flow.without(graph.MapOrder)
		}
		if v.kind != kindList {
			return null
		}
		items := slices.Clone(v.list.items)
		known := natural && !slices.ContainsFunc(items, func(it item) bool { return it.cell.value.kind != kindString })
		for i := range items {
			items[i].order, items[i].moved = nil, !known
			if items[i].rest {
				items[i].cell = e.newCell(e.fresh(items[i].cell.value.flow.without(graph.MapOrder)), items[i].cell.at)
			}
		}
		if known {
			slices.SortStableFunc(items, func(a, b item) int { return compareText(a.cell.value, b.cell.value) })
		}
		v.list.items, v.list.born = items, e.tick()
		return null
	})
}

// itemAt returns the cell at a known index, or at one that a range over the list gave, or nil.
func (e *evaluator) itemAt(v, index *value) *cell {
	if v.kind != kindList {
		return nil
	}
	if c := e.positions[index.text]; index.position && slices.ContainsFunc(v.list.items, func(it item) bool { return it.cell == c }) {
		return c
	}
	i, known := index.integer()
	if !known || i < 0 {
		return nil
	}
	for at, it := range e.present(v) {
		if it.rest || it.moved || !e.guard.implies(it.guard) {
			break
		}
		if at == i {
			return it.cell
		}
	}
	return nil
}

// itemCell returns the cell that a write to v[index] goes to.
func (e *evaluator) itemCell(v, index *value) *cell {
	if c := e.itemAt(v, index); c != nil {
		return c
	}
	c := e.newCell(null, site{})
	if v.kind == kindList && len(v.list.items) < maxItems {
		c.born = v.list.born
		added := item{cell: c, guard: e.guard.beyond(v.list.guard), moved: true}
		if e.exact(v) {
			// It replaces one of the items, so none of them is certain any more.
			v.list.items = []item{{cell: e.newCell(e.fresh(e.gather(v).doubted()), site{}), rest: true}}
		}
		if index.kind != kindSymbol || index.position {
			added.order = e.orderSince(v.list.born)
		}
		v.list.items = append(slices.Clip(v.list.items), added)
	}
	return c
}

// index is v[key] for a list or a string.
func (e *evaluator) index(v, key *value) *value {
	return e.through(v, func(v *value) *value {
		if c := e.itemAt(v, key); c != nil {
			return e.load(c).partOf(v)
		}
		if v.kind == kindList && len(v.list.items) == 1 && v.list.items[0].cell.value.kind == kindSymbol && v.list.items[0].rest {
			v = v.list.items[0].cell.value.partOf(v)
		}
		if v.kind == kindSymbol {
			return e.part(v, "["+e.identity(key)).with(key.flow)
		}
		return e.derived("index", v, key).with(e.gather(v).doubted()).partOf(v)
	})
}

func (e *evaluator) length(v *value) *value {
	return e.each(v, func(v *value) *value {
		e.noteChecked(v)
		if order := e.orderOf(v); order != nil {
			e.measured = order
		}
		switch {
		case v.kind == kindNil:
			return number(0)
		case v.kind == kindString:
			return number(len(v.text))
		case v.kind == kindList && e.exact(v):
			return number(len(e.present(v)))
		case v.kind == kindDict && v.dict.rest == nil && !v.dict.symbolic &&
			!slices.ContainsFunc(v.dict.entries, func(en *entry) bool { return mayBeMissing(en.cell.value) }):
			return number(len(v.dict.entries))
		}
		n := &value{text: e.hole("len\x00" + e.identity(v))}
		if v.kind == kindDict {
			n = e.fresh(nil)
		}
		e.lengths[n.text] = true
		return n
	})
}

func (e *evaluator) orderOf(v *value) *mark {
	if v.kind == kindList {
		for _, it := range e.present(v) {
			if it.order != nil {
				return it.order
			}
		}
	}
	return v.flow.find(graph.MapOrder)
}

// dict is a map.
type dict struct {
	life
	entries []*entry
	byKey   map[string]*entry
	// rest is the symbol for entries that are out of view, or nil.
	rest *value
	// symbolic is set if a key is not a constant.
	symbolic bool
	takenBy  *resource
}

type entry struct {
	key  *value
	cell *cell
	// many is set if a loop of unknown length wrote the entry, so that it stands for several.
	many bool
}

func (e *evaluator) newDict(t types.Type) *value {
	return &value{kind: kindDict, typ: t, dict: &dict{life: e.now(), byKey: map[string]*entry{}}}
}

func mayBeMissing(v *value) bool {
	if v.kind == kindChoice {
		return mayBeMissing(v.fork.yes) || mayBeMissing(v.fork.no)
	}
	return v.kind == kindNil && v.unset
}

// entryCell returns the cell that a write to v[key] goes to.
func (e *evaluator) entryCell(v, key *value) *cell {
	if v.kind == kindSymbol {
		v = e.shadow(v, kindDict)
	}
	if v.kind != kindDict {
		return e.newCell(null, site{})
	}
	d, id := v.dict, e.identity(key)
	if d.byKey[id] == nil {
		added := &entry{key: key, cell: &cell{life: d.life, value: missing, takenBy: d.takenBy, keyed: !key.constant()}}
		added.many = !key.constant() && e.repeatsSince(d.born)
		d.entries, d.byKey[id], d.symbolic = append(d.entries, added), added, d.symbolic || !key.constant()
	}
	return d.byKey[id].cell
}

// lookup is `value, ok := v[key]` for a map whose values have the type.
func (e *evaluator) lookup(v, key *value, t types.Type) *value {
	id := e.identity(key)
	return e.through(v, func(v *value) *value {
		if s := e.shadows[v.storage()]; v.kind == kindSymbol && s != nil && s.kind == kindDict {
			v = s.partOf(v)
		}
		elsewhere := func() *value {
			switch {
			case v.kind == kindSymbol:
				return tuple(e.part(v, "["+id), e.derived("has", v, key))
			case v.kind == kindDict && v.dict.rest != nil && !v.dict.symbolic && key.constant():
				return tuple(e.part(v.dict.rest, "["+id), e.derived("has", v.dict.rest, key))
			case v.kind == kindNil, v.kind == kindDict && v.dict.rest == nil &&
				(len(v.dict.entries) == 0 || (key.constant() && !v.dict.symbolic)):
				return tuple(e.zero(t), no)
			}
			return tuple(e.derived("index", v, key).with(e.gather(v).doubted()).partOf(v), e.derived("has", v, key))
		}
		if v.kind != kindDict || v.dict.byKey[id] == nil {
			return elsewhere()
		}
		return e.each(e.load(v.dict.byKey[id].cell), func(found *value) *value {
			if mayBeMissing(found) {
				return elsewhere()
			}
			return tuple(found.partOf(v), yes)
		})
	})
}
