package eval

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
)

// logic is the structure of a symbol that is a condition.
type logic struct {
	op   token.Token
	x, y *value
}

// outcome returns the branches on which v has the truth, and whether it can have it here.
func (e *evaluator) outcome(v *value, truth bool) (guard, bool) {
	e.spend(1 + len(e.guard)/16)
	v = e.narrow(v)
	if v.kind == kindBool {
		return nil, (v.text == "true") == truth
	}
	if v.logic != nil && v.logic.op == token.NOT {
		return e.outcome(v.logic.x, !truth)
	}
	own := branch{decision: e.decision(e.identity(v))}
	if truth {
		own.arm = armYes
	}
	if arm, ok := e.guard.arm(own.decision); ok {
		return nil, arm == own.arm
	}
	follows, possible := e.consequences(v, truth)
	branches := guard{own}
	for _, b := range follows {
		branches = append(branches, branch{b.decision, b.arm, implied})
	}
	return branches, possible
}

func (e *evaluator) consequences(v *value, truth bool) (guard, bool) {
	if v.kind == kindChoice {
		outer := e.guard
		var paths []guard
		e.visit(v, func(leaf *value) {
			if branches, possible := e.outcome(leaf, truth); possible {
				paths = append(paths, e.guard[len(outer):].plus(branches...))
			}
		})
		if len(paths) == 1 {
			return paths[0], true
		}
		return nil, len(paths) > 0
	}
	switch l := v.logic; {
	case l == nil:
	case l.op == token.EQL:
		if truth && l.y.constant() {
			// One value cannot equal two constants: they are arms of one decision.
			is := guard{{decision: e.decision("value of " + e.identity(l.x)), arm: e.decision("constant " + l.y.text)}}
			return is, !e.guard.excludes(is)
		}
	default:
		left, leftCan := e.outcome(l.x, truth)
		right, rightCan := e.outcome(l.y, truth)
		if (l.op == token.LAND) == truth {
			return left.plus(right...), leftCan && rightCan
		}
		return nil, leftCan || rightCan
	}
	return nil, true
}

// arms are the two ways out of a test.
type arms struct {
	yes, no       guard
	canYes, canNo bool
}

func (e *evaluator) test(v *value) arms {
	var a arms
	a.yes, a.canYes = e.outcome(v, true)
	a.no, a.canNo = e.outcome(v, false)
	if !a.canYes || !a.canNo {
		return arms{canYes: a.canYes, canNo: !a.canYes}
	}
	return a
}

// pick is the value of `if condition { ifYes } else { ifNo }`.
func (e *evaluator) pick(condition, ifYes, ifNo *value) *value {
	a := e.test(condition)
	if !a.canYes {
		return ifNo
	}
	return e.overwrite(ifNo, ifYes, a.yes)
}

func (e *evaluator) not(v *value) *value {
	return e.each(v, func(v *value) *value {
		if v.kind == kindBool {
			return boolean(v.text != "true")
		}
		negated := e.derived("!", v)
		negated.logic = &logic{op: token.NOT, x: v}
		return negated
	})
}

// connect joins two conditions with && or ||. It asks for the right one only where Go would.
func (e *evaluator) connect(op token.Token, left *value, right func() *value) *value {
	a := e.test(left)
	goesOn, can, stops := a.yes, a.canYes, a.canNo
	if op == token.LOR {
		goesOn, can, stops = a.no, a.canNo, a.canYes
	}
	if !can {
		return boolean(op == token.LOR)
	}
	if !stops {
		return right()
	}
	second := left
	e.under(goesOn, func() { second = right() })
	if second.kind == kindBool {
		if (second.text == "true") == (op == token.LAND) {
			return left
		}
		return second
	}
	both := e.derived(op.String(), left, second)
	both.logic = &logic{op, left, second}
	return both
}

func (e *evaluator) equal(x, y *value) *value {
	if x.constant() || x.kind == kindNil {
		x, y = y, x
	}
	if y.constant() || y.kind == kindNil {
		return e.each(x, func(x *value) *value { return e.equalLeaf(x, y) })
	}
	return e.equalLeaf(x, y)
}

func (e *evaluator) equalLeaf(x, y *value) *value {
	e.noteChecked(x)
	switch {
	case x.constant() && y.constant():
		return boolean(x.text == y.text)
	case y.kind == kindBool:
		if y.text == "true" {
			return x
		}
		return e.not(x)
	case y.kind == kindNil && x.kind == kindList:
		if len(e.present(x)) == 0 || !e.exact(x) {
			return e.derived("is nil", x)
		}
		return no
	case y.kind == kindNil && (x.kind != kindSymbol || x.failure || (x.output && x.origin != nil)):
		return boolean(x.kind == kindNil)
	}
	left, right := e.identity(x), e.identity(y)
	if left == right {
		return yes
	}
	same := &value{text: e.hole("==\x00" + min(left, right) + "\x00" + max(left, right)), logic: &logic{token.EQL, x, y}}
	e.equalities[e.decision(same.text)] = [2]string{left, right}
	return same
}

func (e *evaluator) binary(x *ast.BinaryExpr) *value {
	left := e.expr(x.X)
	if x.Op == token.LAND || x.Op == token.LOR {
		return e.connect(x.Op, left, func() *value { return e.expr(x.Y) })
	}
	return e.operate(x.Op, left, e.expr(x.Y), e.typeOf(x.X))
}

func (e *evaluator) operate(op token.Token, x, y *value, operands types.Type) *value {
	switch {
	case op == token.EQL:
		return e.equal(x, y)
	case op == token.NEQ:
		return e.not(e.equal(x, y))
	case op == token.ADD && isString(operands):
		return e.concat(x, y)
	}
	a, aKnown := x.integer()
	b, bKnown := y.integer()
	if basic, ok := core(operands).(*types.Basic); ok && basic.Info()&types.IsInteger != 0 && aKnown && bKnown {
		if result := foldIntegers(op, a, b); result != nil {
			return result.with(x.flow).with(y.flow)
		}
	}
	// Spelling every comparison with < lets a test and its opposite share a decision.
	switch op {
	case token.GTR:
		return e.less(y, x)
	case token.LSS:
		return e.less(x, y)
	case token.GEQ:
		return e.not(e.less(x, y))
	case token.LEQ:
		return e.not(e.less(y, x))
	}
	result := e.derived(op.String(), x, y)
	result.position = x.position || y.position
	return result
}

func (e *evaluator) less(x, y *value) *value {
	if n, known := x.integer(); known && n == 0 && e.lengths[y.text] {
		return e.not(e.equal(y, x))
	}
	return e.derived("<", x, y)
}

func foldIntegers(op token.Token, a, b int) *value {
	x, y := constant.MakeInt64(int64(a)), constant.MakeInt64(int64(b))
	switch op {
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		return boolean(constant.Compare(x, op, y))
	case token.QUO, token.REM:
		if b == 0 {
			return nil
		}
		if op == token.QUO {
			return number(a / b)
		}
		return number(a % b)
	case token.ADD, token.SUB, token.MUL:
		if n, exact := constant.Int64Val(constant.BinaryOp(x, op, y)); exact {
			return &value{kind: kindNumber, text: strconv.FormatInt(n, 10)}
		}
	}
	return nil
}

// hasType is the condition of a type assertion.
func (e *evaluator) hasType(v *value, t types.Type) *value {
	return e.each(v, func(v *value) *value {
		switch {
		case v.kind == kindNil:
			return no
		case v.output && e.isOutput(t):
			return yes
		case v.output && !e.isOutput(t) && !types.IsInterface(t):
			return no
		case !v.output && v.kind != kindSymbol && e.isOutput(t):
			return no
		case !v.output && v.typ != nil && v.kind != kindSymbol && !types.IsInterface(t) && types.Identical(v.typ, t):
			return yes
		}
		return e.derived("is "+types.TypeString(t, nil), v)
	})
}
