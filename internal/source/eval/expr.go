package eval

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

func (e *evaluator) at(n ast.Node) site { return site{n, e.frame} }

func (e *evaluator) typeOf(x ast.Expr) types.Type { return e.frame.pkg.Info.TypeOf(x) }

func (e *evaluator) expr(x ast.Expr) *value {
	e.spend(1)
	tv := e.frame.pkg.Info.Types[x]
	if tv.Value != nil {
		return e.literal(tv)
	}
	return e.typed(e.compute(x), tv.Type, x)
}

// typed adds what the static type and the spelling say about a value that is otherwise unknown.
func (e *evaluator) typed(v *value, t types.Type, x ast.Expr) *value {
	if v.kind != kindSymbol && v.kind != kindChoice {
		return v
	}
	if v.spelling == nil {
		v.spelling = x
	}
	if _, several := t.(*types.Tuple); t == nil || several {
		return v
	}
	if v.typ == nil || (types.IsInterface(v.typ) && !types.IsInterface(t)) {
		v.typ = t
	}
	if v.kind == kindSymbol && e.isOutput(t) {
		return v.asOutput()
	}
	return v
}

func (e *evaluator) literal(tv types.TypeAndValue) *value {
	switch c := tv.Value; c.Kind() {
	case constant.String:
		return &value{kind: kindString, text: constant.StringVal(c), typ: tv.Type}
	case constant.Bool:
		return boolean(constant.BoolVal(c))
	case constant.Int:
		return &value{kind: kindNumber, text: c.ExactString(), typ: tv.Type}
	case constant.Float:
		f, _ := constant.Float64Val(c)
		return &value{kind: kindNumber, text: strconv.FormatFloat(f, 'f', -1, 64), typ: tv.Type}
	}
	return e.fresh(nil)
}

func (e *evaluator) compute(x ast.Expr) *value {
	switch x := x.(type) {
	case *ast.ParenExpr:
		return e.expr(x.X)
	case *ast.Ident:
		return e.ident(x)
	case *ast.SelectorExpr:
		return e.selector(x)
	case *ast.CompositeLit:
		return e.composite(x)
	case *ast.FuncLit:
		return e.closure(x)
	case *ast.CallExpr:
		return e.call(x)
	case *ast.BinaryExpr:
		return e.binary(x)
	case *ast.UnaryExpr:
		return e.unary(x)
	case *ast.StarExpr:
		pointer := e.expr(x.X)
		e.noteUnguarded(pointer, e.at(x))
		return e.deref(pointer)
	case *ast.IndexExpr:
		return e.indexExpr(x)
	case *ast.IndexListExpr:
		return e.expr(x.X)
	case *ast.SliceExpr:
		return e.slice(x)
	case *ast.TypeAssertExpr:
		v := e.expr(x.X)
		if _, commaOK := e.typeOf(x).(*types.Tuple); commaOK {
			return tuple(v, e.hasType(v, e.typeOf(x.Type)))
		}
		return v
	}
	return e.fresh(nil)
}

func (e *evaluator) ident(x *ast.Ident) *value {
	switch obj := e.frame.pkg.Info.ObjectOf(x).(type) {
	case *types.Var:
		return e.load(e.variable(obj, x))
	case *types.Func:
		return &value{kind: kindFunction, function: &function{object: obj, user: e.frame.pkg}}
	case *types.Nil:
		return null
	}
	return e.fresh(nil)
}

func (e *evaluator) variable(v *types.Var, use ast.Node) *cell {
	if v.Pkg() != nil && v.Parent() == v.Pkg().Scope() {
		return e.global(v, use)
	}
	for f := e.frame; f != nil; f = f.lexical {
		if c := f.variables[v]; c != nil {
			return c
		}
	}
	return e.declare(v, e.fresh(nil), site{})
}

func (e *evaluator) declare(v *types.Var, initial *value, at site) *cell {
	c := e.newCell(initial, at)
	e.frame.variables[v] = c
	return c
}

func (e *evaluator) global(v *types.Var, use ast.Node) *cell {
	key := program.Key(v)
	if c := e.globals[key]; c != nil {
		return c
	}
	c := &cell{value: &value{text: e.hole(key), root: &root{}}}
	e.globals[key] = c
	if key == "crypto/rand.Reader" {
		c.value.flow = e.volatile(e.at(use), "rand.Reader")
	}
	if pkg := e.source(v, e.frame.pkg); pkg != nil {
		if initial := pkg.Initializer(v.Name()); initial != nil {
			frame, guard, task, loops := e.frame, e.guard, e.task, e.loops
			e.frame, e.guard, e.task, e.loops = newFrame(pkg, e.at(use)), nil, nil, nil
			c.value, c.at = e.expr(initial), e.at(initial)
			e.frame, e.guard, e.task, e.loops = frame, guard, task, loops
		}
	}
	return c
}

// embedded follows the embedded fields that a selection leaves unsaid. It returns the value that has
// the selected field or method itself, and the field if it is one.
func (e *evaluator) embedded(v *value, selection *types.Selection) (*value, *types.Var) {
	path := selection.Index()
	field, _ := selection.Obj().(*types.Var)
	return e.follow(v, selection.Recv(), path[:len(path)-1]), field
}

func (e *evaluator) follow(v *value, t types.Type, path []int) *value {
	for _, i := range path {
		holder, ok := core(pointee(t)).(*types.Struct)
		if !ok {
			break
		}
		field := holder.Field(i)
		t = field.Type()
		// The state that the SDK has Outputs and resources embed stands for its holder.
		if named := program.Named(t); named != nil && isPulumiType(t, named.Name()) && !types.IsInterface(t) &&
			(named.Name() == "OutputState" || IsResource(t)) {
			break
		}
		v = e.field(v, field.Name(), t)
	}
	return v
}

func (e *evaluator) selector(x *ast.SelectorExpr) *value {
	selection := e.frame.pkg.Info.Selections[x]
	if selection == nil {
		return e.ident(x.Sel)
	}
	if fn, ok := selection.Obj().(*types.Func); ok {
		f := &function{object: fn, user: e.frame.pkg, unbound: selection.Kind() == types.MethodExpr}
		if !f.unbound {
			f.receiver = e.receiver(x, selection, fn)
		}
		return &value{kind: kindFunction, function: f}
	}
	holder, field := e.embedded(e.expr(x.X), selection)
	if field.Embedded() && isPulumiType(field.Type(), "OutputState") {
		return holder
	}
	if field.Name() == "Data" {
		e.noteDataRead(holder, e.at(x))
	}
	return e.field(holder, field.Name(), field.Type())
}

func wantsPointer(fn *types.Func) bool {
	if recv := fn.Signature().Recv(); recv != nil {
		_, is := recv.Type().(*types.Pointer)
		return is
	}
	return false
}

func (e *evaluator) receiver(x *ast.SelectorExpr, selection *types.Selection, fn *types.Func) *value {
	if _, isPointer := core(selection.Recv()).(*types.Pointer); wantsPointer(fn) && !isPointer && len(selection.Index()) == 1 {
		return e.address(x.X)
	}
	holder, _ := e.embedded(e.expr(x.X), selection)
	return holder
}

func (e *evaluator) unary(x *ast.UnaryExpr) *value {
	switch x.Op {
	case token.AND:
		return e.address(x.X)
	case token.NOT:
		return e.not(e.expr(x.X))
	case token.ARROW:
		received := e.fresh(e.gather(e.expr(x.X)).doubted())
		e.wait()
		if _, commaOK := e.typeOf(x).(*types.Tuple); commaOK {
			return tuple(received, e.fresh(nil))
		}
		return received
	}
	return e.derived(x.Op.String(), e.expr(x.X))
}

func (e *evaluator) indexExpr(x *ast.IndexExpr) *value {
	v := e.expr(x.X)
	switch t := core(e.typeOf(x.X)).(type) {
	case *types.Signature:
		return v
	case *types.Map:
		found := e.lookup(v, e.expr(x.Index), t.Elem())
		if _, commaOK := e.typeOf(x).(*types.Tuple); commaOK {
			return found
		}
		return found.first()
	}
	e.noteUnguarded(v, e.at(x))
	return e.index(v, e.expr(x.Index))
}

func (e *evaluator) slice(x *ast.SliceExpr) *value {
	whole := e.expr(x.X)
	low, high := number(0), null
	if x.Low != nil {
		low = e.expr(x.Low)
	}
	if x.High != nil {
		high = e.expr(x.High)
	}
	return e.through(whole, func(v *value) *value {
		from, fromKnown := low.integer()
		to, toKnown := high.integer()
		size := e.length(v)
		if x.High == nil || e.identity(high) == e.identity(size) {
			if fromKnown && from == 0 {
				return v
			}
			to, toKnown = size.integer()
		}
		n, sized := size.integer()
		switch within := fromKnown && toKnown && sized && 0 <= from && from <= to && to <= n; {
		case toKnown && to == 0 && !isString(e.typeOf(x)):
			return e.newList(v.typ, nil)
		case within && v.kind == kindString:
			return str(v.text[from:to]).with(v.flow)
		case within && v.kind == kindList:
			return e.newList(v.typ, e.present(v)[from:to:to]).with(v.flow)
		}
		return e.derived("slice", v, low, high).with(e.gather(v))
	})
}

func (e *evaluator) composite(x *ast.CompositeLit) *value {
	t := e.typeOf(x)
	if elem := pointee(t); elem != t {
		return pointerTo(e.newCell(e.compositeOf(x, elem), e.at(x)))
	}
	return e.compositeOf(x, t)
}

func (e *evaluator) compositeOf(x *ast.CompositeLit, t types.Type) *value {
	content := func(element ast.Expr) ast.Expr {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			return pair.Value
		}
		return element
	}
	switch u := core(t).(type) {
	case *types.Struct:
		if e.isOutput(t) && u.NumFields() == 1 {
			if len(x.Elts) == 1 {
				return e.expr(content(x.Elts[0]))
			}
			return null
		}
		v := e.newObject(t)
		for i, element := range x.Elts {
			name := u.Field(i).Name()
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				name = pair.Key.(*ast.Ident).Name
			}
			v.object.fields[name] = e.newCell(e.copied(e.expr(content(element))), e.at(element))
		}
		return v
	case *types.Map:
		v := e.newDict(t)
		for _, element := range x.Elts {
			c := e.entryCell(v, e.expr(element.(*ast.KeyValueExpr).Key))
			c.value, c.at = e.copied(e.expr(content(element))), e.at(element)
		}
		return v
	}
	items := make([]item, len(x.Elts))
	for i, element := range x.Elts {
		items[i] = item{cell: e.newCell(e.copied(e.expr(content(element))), e.at(element)), moved: content(element) != element}
	}
	return e.newList(t, items)
}

// convert is T(v).
func (e *evaluator) convert(v *value, from, to types.Type) *value {
	if types.IsInterface(to) {
		return v
	}
	if isString(from) != isString(to) && v.kind != kindNil {
		if v.kind == kindString || (v.kind == kindSymbol && !isNumeric(from)) {
			// Text and its bytes share an identity, so that string([]byte(s)) is s.
			return &value{text: v.text, flow: v.flow, typ: to}
		}
		return e.derived("text", v).with(e.gather(v))
	}
	return e.each(v, func(v *value) *value {
		converted := v.clone()
		converted.typ = to
		return converted
	})
}

func isNumeric(t types.Type) bool {
	basic, ok := core(t).(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}
