package eval

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// target is somewhere that return, break or continue can go.
type target struct {
	label string
	token token.Token
}

// exit is a path that has left for a target and has not yet arrived.
type exit struct {
	target *target
	guard  guard
}

// scope is the state at the start of a statement that has several ways through it.
type scope struct {
	guard                    guard
	exits, resources, stores int
}

func (e *evaluator) enterScope() scope {
	return scope{e.guard, len(e.exits), len(e.resources), e.stores}
}

// rejoin ends a scope. The paths that go on are ends and those that left for arrival.
// It reports whether there are any.
func (e *evaluator) rejoin(s scope, ends []guard, arrival *target) bool {
	pending, direct := e.exits[:s.exits], len(ends)
	for _, x := range e.exits[s.exits:] {
		if x.target == arrival {
			ends = append(ends, x.guard)
		} else {
			pending = append(pending, x)
		}
	}
	e.exits, e.guard = pending, s.guard
	gone := pending[s.exits:]
	switch {
	case len(ends) == 0:
		return false
	case len(gone) == 0:
		// The other paths have failed, so what this one wrote holds from here on.
		if len(ends) == 1 && direct == 1 && e.stores != s.stores {
			for _, b := range ends[0][ends[0].shared(s.guard):] {
				e.guard = e.guard.plus(branch{b.decision, b.arm, assumed})
			}
		}
	case len(ends) == 1:
		e.guard = ends[0]
	default:
		// No set of branches says "any of these paths", so a new decision does.
		common := ends[0]
		for _, end := range ends[1:] {
			common = common[:common.shared(end)]
		}
		stayed := e.maybe()
		e.guard = common.plus(stayed...)
		for _, r := range e.resources[s.resources:] {
			e.spend(len(gone))
			if slices.ContainsFunc(gone, func(x exit) bool { return r.guard.implies(x.guard) }) {
				r.guard = r.guard.plus(branch{stayed[0].decision, armNo, implied})
			}
		}
	}
	return true
}

// block runs statements and reports whether any path reaches their end.
func (e *evaluator) block(statements []ast.Stmt) bool {
	for _, s := range statements {
		if !e.stmt(s, "") {
			return false
		}
	}
	return true
}

func (e *evaluator) stmt(s ast.Stmt, label string) bool {
	e.spend(1 + len(e.guard)/16)
	switch s := s.(type) {
	case *ast.BlockStmt:
		return e.block(s.List)
	case *ast.LabeledStmt:
		return e.stmt(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		e.expr(s.X)
		return !e.neverReturns(s.X)
	case *ast.AssignStmt:
		e.assignStmt(s)
	case *ast.IncDecStmt:
		op := token.ADD
		if s.Tok == token.DEC {
			op = token.SUB
		}
		e.assign(s.X, e.operate(op, e.expr(s.X), number(1), e.typeOf(s.X)), s.X)
	case *ast.DeclStmt:
		e.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.IfStmt:
		return e.ifStmt(s)
	case *ast.SwitchStmt:
		return e.switchStmt(s, label)
	case *ast.TypeSwitchStmt:
		return e.typeSwitchStmt(s, label)
	case *ast.SelectStmt:
		return e.selectStmt(s, label)
	case *ast.ForStmt:
		return e.forStmt(s, label)
	case *ast.RangeStmt:
		return e.rangeStmt(s, label)
	case *ast.ReturnStmt:
		e.returnStmt(s)
		return false
	case *ast.BranchStmt:
		return e.branchStmt(s)
	case *ast.GoStmt:
		run := e.prepare(s.Call)
		e.spawn(false, nil, func() { run() })
	case *ast.DeferStmt:
		e.frame.deferred = append(e.frame.deferred, deferred{e.prepare(s.Call), e.guard})
	case *ast.SendStmt:
		e.forget(e.expr(s.Chan), e.gather(e.expr(s.Value)).doubted())
	}
	return true
}

func (e *evaluator) declStmt(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || decl.Tok != token.VAR {
			continue
		}
		targets := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			if targets[i] = name; len(spec.Values) == 0 {
				e.assign(name, e.zero(e.typeOf(name)), name)
			}
		}
		if len(spec.Values) > 0 {
			e.assignAll(targets, spec.Values)
		}
	}
}

func (e *evaluator) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		e.assignAll(s.Lhs, s.Rhs)
		return
	}
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	e.assign(s.Lhs[0], e.operate(op, e.expr(s.Lhs[0]), e.expr(s.Rhs[0]), e.typeOf(s.Lhs[0])), s.Rhs[0])
}

// values evaluates n values from as many expressions, or from one that gives them all.
func (e *evaluator) values(exprs []ast.Expr, n int) []*value {
	values := make([]*value, n)
	if len(exprs) == n {
		for i, x := range exprs {
			values[i] = e.copied(e.expr(x).first())
		}
		return values
	}
	all := e.expr(exprs[0])
	results, _ := e.typeOf(exprs[0]).(*types.Tuple)
	for i := range values {
		if all.kind == kindTuple && i < len(all.parts) {
			values[i] = e.copied(all.parts[i])
		} else {
			values[i] = e.fresh(e.gather(all).doubted())
		}
		if i < results.Len() {
			values[i] = e.typed(values[i], results.At(i).Type(), nil)
		}
	}
	return values
}

func (e *evaluator) assignAll(targets, exprs []ast.Expr) {
	for i, v := range e.values(exprs, len(targets)) {
		e.assign(targets[i], v, exprs[min(i, len(exprs)-1)])
	}
}

func (e *evaluator) assign(target ast.Expr, v *value, from ast.Node) {
	var written *cell
	id, isIdent := target.(*ast.Ident)
	declared, isNew := e.frame.pkg.Info.Defs[id].(*types.Var)
	switch {
	case isIdent && id.Name == "_":
	case isNew:
		written = e.declare(declared, v, e.at(from))
	default:
		e.visit(e.address(target), func(pointer *value) {
			written = pointer.cell
			e.store(written, v, e.at(target), e.at(from))
		})
	}
	if r := e.resourceOf(v); r != nil {
		r.handles = append(r.handles, handle{e.at(target), written, e.tick()})
	}
}

func (e *evaluator) ifStmt(s *ast.IfStmt) bool {
	if s.Init != nil {
		e.stmt(s.Init, "")
	}
	a := e.test(e.expr(s.Cond))
	scope := e.enterScope()
	var ends []guard
	if e.guard = scope.guard.plus(a.yes...); a.canYes && e.block(s.Body.List) {
		ends = append(ends, e.guard)
	}
	if e.guard = scope.guard.plus(a.no...); a.canNo && (s.Else == nil || e.stmt(s.Else, "")) {
		ends = append(ends, e.guard)
	}
	return e.rejoin(scope, ends, nil)
}

func (e *evaluator) pushTarget(label string, tok token.Token) *target {
	t := &target{label, tok}
	e.frame.targets = append(e.frame.targets, t)
	return t
}

func (e *evaluator) popTarget() { e.frame.targets = e.frame.targets[:len(e.frame.targets)-1] }

// cases runs clauses as a chain of ifs. The condition of the default clause is not asked for.
func (e *evaluator) cases(clauses []ast.Stmt, label string, condition func(*ast.CaseClause) *value, bind func(*ast.CaseClause)) bool {
	scope, end := e.enterScope(), e.pushTarget(label, token.BREAK)
	defer e.popTarget()
	var ends []guard
	run := func(i int) {
		for ; ; i++ {
			clause := clauses[i].(*ast.CaseClause)
			if bind(clause); !e.block(clause.Body) {
				return
			}
			if !fallsThrough(clause) {
				ends = append(ends, e.guard)
				return
			}
		}
	}
	unmatched, fallback := true, -1
	for i := 0; i < len(clauses) && unmatched; i++ {
		clause := clauses[i].(*ast.CaseClause)
		if clause.List == nil {
			fallback = i
			continue
		}
		before, a := e.guard, e.test(condition(clause))
		if a.canYes {
			e.guard = before.plus(a.yes...)
			run(i)
		}
		e.guard, unmatched = before.plus(a.no...), a.canNo
	}
	if unmatched && fallback >= 0 {
		run(fallback)
	} else if unmatched {
		ends = append(ends, e.guard)
	}
	return e.rejoin(scope, ends, end)
}

func fallsThrough(clause *ast.CaseClause) bool {
	if len(clause.Body) == 0 {
		return false
	}
	last, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt)
	return ok && last.Tok == token.FALLTHROUGH
}

func (e *evaluator) anyOf(options []ast.Expr, matches func(ast.Expr) *value) *value {
	condition := no
	for _, option := range options {
		condition = e.connect(token.LOR, condition, func() *value { return matches(option) })
	}
	return condition
}

func (e *evaluator) switchStmt(s *ast.SwitchStmt, label string) bool {
	if s.Init != nil {
		e.stmt(s.Init, "")
	}
	tag := yes
	if s.Tag != nil {
		tag = e.expr(s.Tag)
	}
	return e.cases(s.Body.List, label, func(clause *ast.CaseClause) *value {
		return e.anyOf(clause.List, func(option ast.Expr) *value { return e.equal(e.expr(option), tag) })
	}, func(*ast.CaseClause) {})
}

func (e *evaluator) typeSwitchStmt(s *ast.TypeSwitchStmt, label string) bool {
	if s.Init != nil {
		e.stmt(s.Init, "")
	}
	var assertion ast.Expr
	switch header := s.Assign.(type) {
	case *ast.AssignStmt:
		assertion = header.Rhs[0]
	case *ast.ExprStmt:
		assertion = header.X
	}
	v := e.expr(ast.Unparen(assertion).(*ast.TypeAssertExpr).X)
	return e.cases(s.Body.List, label, func(clause *ast.CaseClause) *value {
		return e.anyOf(clause.List, func(option ast.Expr) *value {
			if e.frame.pkg.Info.Types[option].IsNil() {
				return e.equal(v, null)
			}
			return e.hasType(v, e.typeOf(option))
		})
	}, func(clause *ast.CaseClause) {
		if bound, ok := e.frame.pkg.Info.Implicits[clause].(*types.Var); ok {
			own := e.narrow(v).clone()
			if own.kind == kindSymbol {
				own.typ = bound.Type()
			}
			e.declare(bound, own, e.at(assertion))
		}
	})
}

func (e *evaluator) selectStmt(s *ast.SelectStmt, label string) bool {
	e.wait()
	clauses := make([]ast.Stmt, len(s.Body.List))
	for i, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		asCase := &ast.CaseClause{List: []ast.Expr{}, Body: clause.Body}
		if clause.Comm != nil {
			asCase.Body = append([]ast.Stmt{clause.Comm}, clause.Body...)
		}
		if clauses[i] = asCase; i == len(clauses)-1 {
			asCase.List = nil
		}
	}
	return e.cases(clauses, label, func(*ast.CaseClause) *value { return e.fresh(nil) }, func(*ast.CaseClause) {})
}

func (e *evaluator) branchStmt(s *ast.BranchStmt) bool {
	if s.Tok == token.FALLTHROUGH {
		return true
	}
	if s.Tok == token.GOTO {
		e.giveUp("it reaches a goto")
	}
	for _, t := range slices.Backward(e.frame.targets) {
		if t.token == s.Tok && (s.Label == nil || s.Label.Name == t.label) {
			e.exits = append(e.exits, exit{t, e.guard})
			break
		}
	}
	return false
}

// returnStmt drops a path that returns an error: the update fails there, so nothing on it matters.
func (e *evaluator) returnStmt(s *ast.ReturnStmt) {
	f := e.frame
	results := f.signature.Results()
	values := make([]*value, results.Len())
	if len(s.Results) > 0 {
		values = e.values(s.Results, results.Len())
	} else {
		for i := range values {
			values[i] = e.load(e.variable(results.At(i), s))
		}
	}
	if n := len(values); n > 0 && isError(results.At(n-1).Type()) {
		if _, canSucceed := e.outcome(e.equal(values[n-1], null), true); !canSucceed {
			return
		}
	}
	f.returns = append(f.returns, returned{values, e.guard})
	e.exits = append(e.exits, exit{&f.end, e.guard})
}
