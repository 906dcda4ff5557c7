package eval

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

func (s *session) usesContext(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && s.givesContext(s.home.Info.Uses[id]) {
			return true
		}
	}
	return false
}

// givesContext reports whether obj is a pulumi.Context, a getter of one, or a variable that carries one.
func (s *session) givesContext(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Var:
		return isContext(obj.Type()) || s.carriesContext(program.Named(obj.Type()))
	case *types.Func:
		return returnsContext(obj)
	}
	return false
}

func returnsContext(fn *types.Func) bool {
	results := fn.Signature().Results()
	return results.Len() > 0 && isContext(results.At(0).Type())
}

// carriesContext knows the environment types that libraries pass around in place of the context.
func (s *session) carriesContext(named *types.TypeName) bool {
	if named == nil || !s.module.Holds(packagePath(named)) {
		return false
	}
	carries, known := s.carriers[named]
	if known {
		return carries
	}
	s.carriers[named] = false
	switch t := named.Type().Underlying().(type) {
	case *types.Interface:
		carries = slices.ContainsFunc(slices.Collect(t.Methods()), returnsContext)
	case *types.Struct:
		carries = slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return s.givesContext(field) })
	}
	s.carriers[named] = carries
	return carries
}

// candidates returns the functions that can reach a pulumi.Context, each before those that it calls.
func (s *session) candidates() []*ast.FuncDecl {
	pkg := s.home
	var all []*ast.FuncDecl
	callees, callers := map[*ast.FuncDecl][]*ast.FuncDecl{}, map[*ast.FuncDecl][]*ast.FuncDecl{}
	var relevant []*ast.FuncDecl
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || fn.Body == nil || pkg.Info.Defs[fn.Name] == nil {
				continue
			}
			all = append(all, fn)
			uses := false
			for n := range ast.Preorder(fn.Body) {
				id, _ := n.(*ast.Ident)
				uses = uses || s.givesContext(pkg.Info.Uses[id])
				if obj, ok := pkg.Info.Uses[id].(*types.Func); ok {
					if obj.Pkg() != pkg.Types {
						uses = uses || (strings.HasPrefix(obj.Name(), "Run") && strings.HasPrefix(packagePath(obj), pulumiSDK))
					} else if callee := pkg.Function(program.Key(obj)); callee != nil {
						callees[fn], callers[callee] = append(callees[fn], callee), append(callers[callee], fn)
					}
				}
			}
			if uses {
				relevant = append(relevant, fn)
			}
		}
	}
	matters := map[*ast.FuncDecl]bool{}
	for i := 0; i < len(relevant); i++ {
		if fn := relevant[i]; !matters[fn] {
			matters[fn], relevant = true, append(relevant, callers[fn]...)
		}
	}
	var postorder []*ast.FuncDecl
	var visit func(*ast.FuncDecl)
	visit = func(fn *ast.FuncDecl) {
		if matters[fn] {
			matters[fn] = false
			for _, callee := range callees[fn] {
				visit(callee)
			}
			postorder = append(postorder, fn)
		}
	}
	for _, fn := range slices.Backward(all) {
		visit(fn)
	}
	slices.Reverse(postorder)
	return postorder
}
