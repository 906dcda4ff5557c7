package eval

import (
	"cmp"
	"go/ast"
	"go/types"
	"strings"
)

// collectionFunction knows sort, slices, maps and samber/lo.
func (e *evaluator) collectionFunction(name string, c *invocation) *value {
	first := c.arg(0)
	// collect runs a loop that appends what emit returns.
	collect := func(emit func(key, element *value) *value) *value {
		result := e.newCell(e.listOf(), c.at)
		e.iterate(first, c.argType(0), c.at, "", func(key, element *value) bool {
			more := emit(key, element)
			e.store(result, e.join(e.load(result), more), site{}, c.at)
			return true
		})
		return result.value
	}
	one := func(v *value) *value {
		single := e.listOf(v)
		single.list.items[0].cell.at = c.at
		return single
	}
	switch name {
	case "sort.Strings", "slices.Sort":
		e.sortInPlace(first, true)
	case "sort.Ints", "sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable", "slices.SortFunc", "slices.SortStableFunc":
		// The Sort method of sort.StringSlice has its list as the receiver.
		e.sortInPlace(cmp.Or(c.receiver, first), false)
	case "sort.Reverse", "slices.Values", "slices.All", "slices.Clip", "slices.Grow":
		return first
	case "slices.Sorted", "slices.SortedFunc", "slices.SortedStableFunc":
		if first.kind == kindFunction {
			return e.fresh(nil)
		}
		sorted := e.join(null, first)
		e.sortInPlace(sorted, name == "slices.Sorted")
		return sorted
	case "slices.Collect", "slices.Clone":
		return e.join(null, first)
	case "slices.AppendSeq":
		return e.join(first, c.arg(1))
	case "slices.Concat", "lo.Flatten":
		return collect(func(_, element *value) *value { return element })
	case "slices.Compact", "slices.CompactFunc", "slices.DeleteFunc", "lo.Filter", "lo.Reject", "lo.Uniq", "lo.UniqBy", "lo.Without", "lo.Compact":
		return collect(func(_, element *value) *value { return e.pick(e.fresh(nil), one(element), e.listOf()) })
	case "maps.Keys", "lo.Keys", "lo.Values", "maps.Values":
		// Newer versions of lo take any number of maps.
		if c.signature != nil && c.signature.Variadic() {
			first, c.signature = e.index(first, number(0)), anyMapParameter
		}
		return collect(func(key, element *value) *value {
			if strings.HasSuffix(name, "Keys") {
				return one(key)
			}
			return one(element)
		})
	case "lo.Entries", "lo.ToPairs":
		return collect(func(key, element *value) *value {
			pair := e.newObject(nil)
			pair.object.fields["Key"], pair.object.fields["Value"] = e.newCell(key, c.at), e.newCell(element, c.at)
			return one(pair)
		})
	case "lo.MapToSlice":
		return collect(func(key, element *value) *value { return one(e.callValue(c.arg(1), c.at, key, element)) })
	case "lo.Map":
		return collect(func(key, element *value) *value { return one(e.callValue(c.arg(1), c.at, element, key)) })
	case "lo.FlatMap":
		return collect(func(key, element *value) *value { return e.callValue(c.arg(1), c.at, element, key) })
	case "lo.ForEach":
		e.iterate(first, nil, c.at, "", func(key, element *value) bool { return e.callValue(c.arg(1), c.at, element, key) != nil })
	case "lo.ToPtr":
		return pointerTo(e.newCell(first, site{}))
	case "lo.Ternary":
		return e.pick(first, c.arg(1), c.arg(2))
	case "maps.Clone", "maps.All":
		return e.copyEntries(e.newDict(nil), first, c)
	case "maps.Copy":
		e.copyEntries(first, c.arg(1), c)
	case "slices.Contains", "slices.Index", "slices.Equal", "lo.Contains", "lo.FromPtr":
		return e.pure(c)
	default:
		return nil
	}
	return null
}

var (
	anyMap          = types.NewMap(types.Typ[types.String], types.Typ[types.String])
	anyMapParameter = types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewVar(0, nil, "", anyMap)), nil, false)
)

func (e *evaluator) copyEntries(to, from *value, c *invocation) *value {
	var target site
	if call, ok := c.at.node.(*ast.CallExpr); ok && len(call.Args) == 2 {
		target = site{call.Args[0], c.at.frame}
	}
	e.iterate(from, anyMap, c.at, "", func(key, element *value) bool {
		e.through(to, func(to *value) *value {
			e.store(e.entryCell(to, key), element, target, c.at)
			return null
		})
		return true
	})
	return to
}
