package eval

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

// function is a declared function, a literal, or one of the evaluator's own.
type function struct {
	object *types.Func
	// user is the package through which object was seen.
	user     *program.Package
	receiver *value
	// unbound is set on T.Method, which takes its receiver as an argument.
	unbound bool

	literal *ast.FuncLit
	lexical *frame

	native func(args []*value) *value
}

func (f *function) signature() *types.Signature {
	switch {
	case f.literal != nil:
		sig, _ := f.lexical.pkg.Info.TypeOf(f.literal).(*types.Signature)
		return sig
	case f.object != nil:
		return f.object.Signature()
	}
	return nil
}

// frame is one call of a function.
type frame struct {
	pkg       *program.Package
	body      *ast.BlockStmt
	signature *types.Signature
	variables map[*types.Var]*cell
	// lexical is the frame whose variables a function literal sees.
	lexical *frame
	// call is where the frame was called from. It is empty for a root.
	call  site
	depth int

	end      target
	targets  []*target
	returns  []returned
	deferred []deferred
	// components are those that this call has registered.
	components []*resource
}

type returned struct {
	values []*value
	guard  guard
}

type deferred struct {
	run   func() *value
	guard guard
}

func newFrame(pkg *program.Package, call site) *frame {
	f := &frame{pkg: pkg, variables: map[*types.Var]*cell{}, call: call}
	if call.frame != nil {
		f.depth = call.frame.depth + 1
	}
	return f
}

// invocation is a call whose arguments are evaluated. Variadic ones are in one list.
type invocation struct {
	at        site
	object    *types.Func
	receiver  *value
	args      []*value
	signature *types.Signature
}

// arg is safe to ask of a function whose shape differs in another version of its package.
func (c *invocation) arg(i int) *value {
	if i < 0 || i >= len(c.args) {
		return null
	}
	return c.args[i]
}

func (c *invocation) last() *value { return c.arg(len(c.args) - 1) }

func (c *invocation) argType(i int) types.Type {
	if c.signature == nil || i >= c.signature.Params().Len() {
		return nil
	}
	return c.signature.Params().At(i).Type()
}

func (e *evaluator) closure(x *ast.FuncLit) *value {
	f := &function{literal: x, lexical: e.frame}
	if e.frame.pkg == e.home {
		e.closures = append(e.closures, f)
	}
	return &value{kind: kindFunction, function: f}
}

func (e *evaluator) call(x *ast.CallExpr) *value { return e.prepare(x)() }

// prepare evaluates a call's function and arguments, and returns what makes the call.
func (e *evaluator) prepare(x *ast.CallExpr) func() *value {
	switch tv := e.frame.pkg.Info.Types[x.Fun]; {
	case tv.IsType():
		return func() *value { return e.convert(e.expr(x.Args[0]), e.typeOf(x.Args[0]), tv.Type) }
	case tv.IsBuiltin():
		return func() *value { return e.builtin(x) }
	}
	callee := e.expr(x.Fun)
	sig, _ := core(e.typeOf(x.Fun)).(*types.Signature)
	c := invocation{at: e.at(x), args: e.arguments(x, sig), signature: sig}
	return func() *value { return e.each(callee, func(f *value) *value { return e.invoke(f, c) }) }
}

func (e *evaluator) arguments(x *ast.CallExpr, sig *types.Signature) []*value {
	n := len(x.Args)
	if n == 1 {
		if several, ok := e.typeOf(x.Args[0]).(*types.Tuple); ok {
			n = several.Len()
		}
	}
	args := e.values(x.Args, n)
	if sig == nil || !sig.Variadic() {
		return args
	}
	fixed := sig.Params().Len() - 1
	if !x.Ellipsis.IsValid() {
		packed := e.listOf(args[fixed:]...)
		for i, it := range packed.list.items {
			it.cell.at = e.at(x.Args[min(fixed+i, len(x.Args)-1)])
		}
		args = append(args[:fixed], packed)
	}
	if TakesOptions(sig) {
		args[fixed] = e.join(args[fixed])
		args[fixed].list.passedTo = append(slices.Clip(args[fixed].list.passedTo), e.at(x))
	}
	return args
}

// callValue calls a function value as a library would.
func (e *evaluator) callValue(f *value, at site, args ...*value) *value {
	return e.each(f, func(f *value) *value {
		c := invocation{at: at, args: args}
		if f.kind == kindFunction {
			c.signature = f.function.signature()
		}
		return e.invoke(f, c)
	})
}

func (e *evaluator) invoke(callee *value, c invocation) *value {
	if callee.kind != kindFunction {
		c.receiver = callee
		return e.opaque(&c)
	}
	f := callee.function
	switch {
	case f.native != nil:
		return f.native(c.args)
	case f.literal != nil:
		if !e.canEnter(f.literal.Body) {
			return e.opaque(&c)
		}
		e.entered[f.literal] = true
		callee := newFrame(f.lexical.pkg, c.at)
		callee.lexical, callee.body, callee.signature = f.lexical, f.literal.Body, f.signature()
		return e.enter(callee, &c)
	}
	c.object, c.receiver = f.object, f.receiver
	if f.unbound {
		c.receiver, c.args = c.arg(0), c.args[min(1, len(c.args)):]
	}
	if c.receiver == nil || !types.IsInterface(f.object.Signature().Recv().Type()) {
		return e.invokeObject(&c, f.user)
	}
	return e.each(c.receiver, func(receiver *value) *value {
		dynamic := c
		dynamic.receiver = receiver
		e.dispatch(&dynamic)
		return e.invokeObject(&dynamic, f.user)
	})
}

// dispatch finds the method that a call through an interface reaches.
func (e *evaluator) dispatch(c *invocation) {
	t := c.receiver.typ
	if c.receiver.kind == kindPointer {
		t = e.narrow(c.receiver.cell.value).typ
	}
	named := program.Named(t)
	if named == nil || types.IsInterface(t) || c.receiver.output || !e.module.Holds(packagePath(named)) {
		return
	}
	obj, path, _ := types.LookupFieldOrMethod(t, true, named.Pkg(), c.object.Name())
	if fn, ok := obj.(*types.Func); ok {
		c.object, c.receiver = fn, e.follow(c.receiver, t, path[:len(path)-1])
	}
}

func (e *evaluator) invokeObject(c *invocation, user *program.Package) *value {
	if pkg := e.source(c.object, user); pkg != nil {
		decl := pkg.Function(program.Key(c.object))
		if decl == nil || !e.canEnter(decl.Body) {
			return e.opaque(c)
		}
		e.entered[decl] = true
		callee := newFrame(pkg, c.at)
		callee.body, callee.signature = decl.Body, pkg.Info.Defs[decl.Name].(*types.Func).Signature()
		start := e.clock
		result := e.enter(callee, c)
		e.spellAsCall(result.first(), c, start)
		return result
	}
	for _, known := range []func(*invocation) *value{e.outputMethod, e.pulumiFunction, e.bundleMember, e.libraryFunction} {
		if result := known(c); result != nil {
			return result
		}
	}
	if result := e.construct(c, user); result != nil {
		return result
	}
	if e.module.Holds(packagePath(c.object)) && e.module.Generated(user.Fset, c.object) {
		return e.generatedFunction(c)
	}
	return e.opaque(c)
}

// source returns the package whose source declares obj, if that is in view.
func (e *evaluator) source(obj types.Object, user *program.Package) *program.Package {
	path := packagePath(obj)
	if path != e.home.Types.Path() && !e.module.Holds(path) {
		return nil
	}
	if strings.HasPrefix(path, pulumiSDK) || strings.HasPrefix(path, kubernetesSDK) || e.module.Generated(user.Fset, obj) {
		return nil
	}
	if path == e.home.Types.Path() {
		return e.home
	}
	pkg, err := e.module.Helper(path, e.home)
	if err != nil {
		panic(stop{err: err})
	}
	return pkg
}

const (
	maxDepth     = 48
	maxRecursion = 2
)

func (e *evaluator) canEnter(body *ast.BlockStmt) bool {
	active := 0
	for f := e.frame; f != nil; f = f.call.frame {
		if f.body == body {
			active++
		}
	}
	return active < maxRecursion && e.frame.depth < maxDepth && !e.exhausted()
}

func (e *evaluator) enter(f *frame, c *invocation) *value {
	caller := e.frame
	e.frame = f
	if recv := f.signature.Recv(); recv != nil && c.receiver != nil {
		v := c.receiver
		if _, isPointer := recv.Type().(*types.Pointer); !isPointer {
			v = e.copied(e.deref(v))
		} else if v.kind == kindObject {
			v = pointerTo(e.newCell(v, site{}))
		}
		e.declare(recv, v, c.at)
	}
	for i := range min(f.signature.Params().Len(), len(c.args)) {
		e.declare(f.signature.Params().At(i), c.args[i], c.at)
	}
	results := f.signature.Results()
	for result := range results.Variables() {
		if result.Name() != "" {
			e.declare(result, e.zero(result.Type()), site{})
		}
	}
	scope := e.enterScope()
	if e.block(f.body.List) {
		f.returns = append(f.returns, returned{guard: e.guard})
	}
	e.exits, e.guard = e.exits[:scope.exits], scope.guard
	for _, d := range slices.Backward(f.deferred) {
		e.under(d.guard, func() { d.run() })
	}
	e.frame = caller
	return e.resultOf(f)
}

func (e *evaluator) resultOf(f *frame) *value {
	results := f.signature.Results()
	values := make([]*value, results.Len())
	for i := range values {
		for _, r := range slices.Backward(f.returns) {
			if values[i] == nil {
				values[i] = r.values[i]
			} else {
				values[i] = e.overwrite(values[i], r.values[i], r.guard.beyond(e.guard))
			}
		}
		if values[i] == nil {
			values[i] = e.fresh(nil)
			values[i].failure = isError(results.At(i).Type())
		}
	}
	if len(values) == 1 {
		return values[0]
	}
	return tuple(values...)
}

// results shapes a call's results: the first is v, and one makes each of the others.
func (c *invocation) results(v *value, other func(i int, t types.Type) *value) *value {
	if c.signature == nil || c.signature.Results().Len() < 2 {
		return v
	}
	parts := []*value{v}
	for i := 1; i < c.signature.Results().Len(); i++ {
		parts = append(parts, other(i, c.signature.Results().At(i).Type()))
	}
	return tuple(parts...)
}

func (c *invocation) operands() []*value {
	if c.receiver == nil {
		return c.args
	}
	return append([]*value{c.receiver}, c.args...)
}

// generatedFunction knows the getters of protocol buffers, which return a field.
func (e *evaluator) generatedFunction(c *invocation) *value {
	name, isGetter := strings.CutPrefix(c.object.Name(), "Get")
	results := c.object.Signature().Results()
	if isGetter && c.receiver != nil && len(c.args) == 0 && results.Len() == 1 {
		return e.field(c.receiver, name, results.At(0).Type())
	}
	if c.object.Name() == "String" {
		return e.pure(c)
	}
	return e.opaque(c)
}

func (e *evaluator) neverReturns(x ast.Expr) bool {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := ast.Unparen(call.Fun).(*ast.Ident)
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	switch obj := e.frame.pkg.Info.Uses[name].(type) {
	case *types.Builtin:
		return obj.Name() == "panic"
	case *types.Func:
		return program.Key(obj) == "os.Exit" || slices.Contains([]string{"Fatal", "Fatalf", "Fatalln", "Panic", "Panicf", "Panicln"}, obj.Name())
	}
	return false
}
