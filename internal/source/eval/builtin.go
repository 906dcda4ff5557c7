package eval

import (
	"go/ast"
	"go/types"
)

func (e *evaluator) builtin(x *ast.CallExpr) *value {
	name := ""
	if id, ok := ast.Unparen(x.Fun).(*ast.Ident); ok {
		name = id.Name
	}
	switch name {
	case "make":
		return e.make(x)
	case "new":
		if tv := e.frame.pkg.Info.Types[x.Args[0]]; tv.IsType() {
			return pointerTo(e.newCell(e.zero(tv.Type), site{}))
		}
		return pointerTo(e.newCell(e.copied(e.expr(x.Args[0])), e.at(x.Args[0])))
	}
	sig, _ := e.typeOf(x.Fun).(*types.Signature)
	c := &invocation{at: e.at(x), args: e.arguments(x, sig)}
	switch name {
	case "append":
		if c.arg(1).kind == kindString {
			return e.concat(c.arg(0), c.arg(1))
		}
		return e.join(c.arg(0), c.arg(1))
	case "len":
		return e.length(c.arg(0))
	case "delete":
		e.through(c.arg(0), func(v *value) *value {
			if v.kind == kindDict && !c.arg(1).constant() {
				e.doubtEntries(v.dict)
			} else {
				e.store(e.entryCell(v, c.arg(1)), missing, e.at(x.Args[0]), site{})
			}
			return null
		})
		return null
	case "copy":
		if target := c.arg(0); target.kind == kindList {
			target.list.items = e.join(null, c.arg(1)).list.items
		}
	case "clear":
		e.through(c.arg(0), func(v *value) *value {
			if v.kind == kindDict {
				e.doubtEntries(v.dict)
			}
			return null
		})
	case "recover":
		return null
	}
	return e.derived(name, c.args...)
}

// doubtEntries makes each entry one that may be gone.
func (e *evaluator) doubtEntries(d *dict) {
	for _, en := range d.entries {
		en.cell.value = e.overwrite(en.cell.value, missing, e.maybe())
	}
}

func (e *evaluator) make(x *ast.CallExpr) *value {
	t := e.typeOf(x)
	switch core(t).(type) {
	case *types.Map:
		return e.newDict(t)
	case *types.Slice:
		if n, known := e.expr(x.Args[1]).integer(); known && n == 0 {
			return e.newList(t, nil)
		}
		return e.unsized(t)
	}
	return e.fresh(nil)
}
