// Package eval runs Go source on symbols instead of data, to find the resources that a Pulumi
// program registers, their inputs and their edges.
//
// It follows the module's own functions, and knows the Pulumi SDKs and parts of the standard library
// by their types. Whatever else a program does gives a symbol, about which the rules say nothing.
package eval

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

// The work allowed, in steps of about one expression. It grows with the source, so time is linear in that.
const (
	stepsPerRoot = 1_000_000
	stepsPerByte = 20
	// A package may spend as much as this many of its roots may.
	rootsPerPackage = 4
	// stepsWhenSpent is what each root gets after that.
	stepsWhenSpent = 20_000
)

// Result is what a package's code registers.
type Result struct {
	Stacks []*Stack
	// Gaps are the functions that were not followed to the end.
	Gaps []Gap
	// Entered holds the function declarations that were evaluated.
	Entered map[ast.Node]bool
}

// Gap says why a function was checked only in part.
type Gap struct {
	Function Place
	Reason   string
}

// evaluator evaluates one root: a function that nothing else in its package is seen to call.
type evaluator struct {
	*session
	frame *frame
	guard guard
	exits []exit
	loops []*loop
	task  *task
	stack *Stack

	clock, stores, waitedAt int
	steps, allowed          int
	secondPass              bool
	// transformed is set once the program has registered a transformation for the whole stack.
	transformed bool
	// measured is the map order of the last list whose length was asked for.
	measured *mark

	resources []*resource
	closures  []*function
	globals   map[string]*cell
	decisions map[string]int
	// equalities holds the identities that a decision compares.
	equalities map[int][2]string
	checked    map[origin]bool

	holes map[string]string
	// These are keyed by a symbol's identity.
	shadows        map[string]*value
	takenSymbols   map[string]*resource
	spellings      map[string]ast.Expr
	generatedNames map[string]*resource
	lengths        map[string]bool
	positions      map[string]*cell
}

// session is what the roots of one package share.
type session struct {
	module      *program.Module
	home        *program.Package
	entered     map[ast.Node]bool
	outputTypes map[types.Type]bool
	carriers    map[*types.TypeName]bool
	result      Result
	spent       int
}

// stop is the panic that ends a root early.
type stop struct {
	reason string
	err    error
}

func (e *evaluator) giveUp(reason string) { panic(stop{reason: reason}) }

const tooLarge = "it is too large to follow to the end"

// exhausted reports whether calls and loops are no longer followed.
func (e *evaluator) exhausted() bool { return e.steps > e.allowed }

func (e *evaluator) spend(steps int) {
	if e.steps += steps; e.steps > 2*e.allowed {
		e.giveUp(tooLarge)
	}
}

// Package evaluates every function of the package that can register a resource.
func Package(module *program.Module, pkg *program.Package) (Result, error) {
	s := &session{
		module: module, home: pkg, entered: map[ast.Node]bool{}, outputTypes: map[types.Type]bool{}, carriers: map[*types.TypeName]bool{},
	}
	allowed := stepsPerRoot + stepsPerByte*pkg.Size()
	for _, decl := range s.candidates() {
		if s.entered[decl] {
			continue
		}
		steps := allowed
		if s.spent > rootsPerPackage*allowed {
			steps = stepsWhenSpent
		}
		if err := s.evaluate(decl, steps); err != nil {
			return Result{}, err
		}
	}
	s.result.Entered = s.entered
	return s.result, nil
}

func (s *session) evaluate(decl *ast.FuncDecl, allowed int) (err error) {
	e := &evaluator{
		session: s, allowed: allowed, frame: newFrame(s.home, site{}),
		globals: map[string]*cell{}, decisions: map[string]int{}, equalities: map[int][2]string{}, checked: map[origin]bool{},
		holes: map[string]string{}, shadows: map[string]*value{}, takenSymbols: map[string]*resource{},
		spellings: map[string]ast.Expr{}, generatedNames: map[string]*resource{}, lengths: map[string]bool{},
		positions: map[string]*cell{},
	}
	defer func() {
		var stopped stop
		switch cause := recover().(type) {
		case nil:
			if e.exhausted() {
				stopped.reason = tooLarge
			}
		case stop:
			stopped = cause
		default:
			stopped.err = fmt.Errorf("%s: cannot evaluate %s, which is a fault in k8sguard: %v",
				s.home.Fset.Position(decl.Pos()), decl.Name.Name, cause)
		}
		if err = stopped.err; stopped.reason != "" {
			s.result.Gaps = append(s.result.Gaps, Gap{Place{s.home, decl.Name}, stopped.reason})
		}
		for _, r := range e.resources {
			r.node.Source.Guard = r.guard.export()
		}
		s.spent += e.steps
	}()
	fn := s.home.Info.Defs[decl.Name].(*types.Func)
	e.inNewStack(func() {
		root := newFrame(s.home, site{})
		root.body, root.signature = decl.Body, fn.Signature()
		c := &invocation{args: e.unknownArguments(root.signature, nil)}
		if recv := root.signature.Recv(); recv != nil {
			c.receiver = e.typed(e.fresh(nil), recv.Type(), nil)
		}
		s.entered[decl] = true
		e.enter(root, c)
	})
	e.callLeftovers()
	return nil
}

// callLeftovers evaluates the function literals that nothing in view has called, such as a program
// that is returned or kept in a struct.
func (e *evaluator) callLeftovers() {
	for i := 0; i < len(e.closures); i++ {
		if f := e.closures[i]; !e.entered[f.literal] {
			if e.entered[f.literal] = true; e.usesContext(f.literal) {
				e.inNewStack(func() {
					e.callValue(&value{kind: kindFunction, function: f}, site{f.literal, f.lexical}, e.unknownArguments(f.signature(), nil)...)
				})
			}
		}
	}
}

// inNewStack runs a program of its own, whose resources have nothing to do with those so far.
func (e *evaluator) inNewStack(run func()) {
	outer, task, transformed := e.stack, e.task, e.transformed
	e.stack, e.task, e.transformed = newStack(e.home), nil, false
	e.result.Stacks = append(e.result.Stacks, e.stack)
	run()
	e.stack, e.task, e.transformed = outer, task, transformed
}
