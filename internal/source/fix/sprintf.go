package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

const pulumiPackage = "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Sprintf turns pulumi.String(fmt.Sprintf(...)) into pulumi.Sprintf(...), where an Output may stand.
func (f *Fixer) Sprintf(pkg *program.Package, n ast.Node) *Fix {
	e := newEditor(pkg, n)
	format, isCall := n.(*ast.CallExpr)
	if !isCall || e.calls(format) != "fmt.Sprintf" || format.Ellipsis.IsValid() {
		return nil
	}
	wrapper, ok := e.path[1].(*ast.CallExpr)
	if !ok {
		return nil
	}
	name, ok := wrapper.Fun.(*ast.SelectorExpr)
	if !ok || pkg.Info.Uses[name.Sel] == nil {
		return nil
	}
	wraps := pkg.Info.Uses[name.Sel]
	sprintf, ok := wraps.Pkg().Scope().Lookup("Sprintf").(*types.Func)
	if key := program.Key(wraps); !ok || (key != pulumiPackage+".String" && key != pulumiPackage+".StringPtr") {
		return nil
	}
	if wanted := e.wantedType(e.path[1:]); wanted == nil || !types.AssignableTo(sprintf.Signature().Results().At(0).Type(), wanted) {
		return nil
	}
	e.replace(name.Sel.Pos(), format.Lparen, "Sprintf")
	for _, operand := range format.Args[1:] {
		// pulumi.Sprintf would print the address in an Output of a pointer.
		if t := pkg.Info.TypeOf(operand); eval.IsOutput(t) && strings.HasSuffix(t.String(), "PtrOutput") {
			e.insert(operand.End(), ".Elem()")
		} else if strings.HasSuffix(t.String(), "PtrInput") {
			return nil
		}
	}
	e.replace(format.End(), wrapper.End(), "")
	fix := e.fix("Use pulumi.Sprintf")
	f.formats[e.file] = append(f.formats[e.file], fix)
	return fix
}

// wantedType returns the type that the place of the expression at the start of path asks for, or nil.
func (e *editor) wantedType(path []ast.Node) types.Type {
	x, info := path[0].(ast.Expr), e.pkg.Info
	switch parent := path[1].(type) {
	case *ast.KeyValueExpr:
		if m, ok := info.TypeOf(path[2].(ast.Expr)).Underlying().(*types.Map); ok && parent.Value == x {
			return m.Elem()
		}
		if key, ok := parent.Key.(*ast.Ident); ok {
			if field, ok := info.Uses[key].(*types.Var); ok && field.IsField() {
				return field.Type()
			}
		}
	case *ast.CompositeLit:
		if list, ok := info.TypeOf(parent).Underlying().(*types.Slice); ok {
			return list.Elem()
		}
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, x); i >= 0 && parent.Tok == token.ASSIGN {
			return info.TypeOf(parent.Lhs[i])
		}
	case *ast.CallExpr:
		sig, ok := info.TypeOf(parent.Fun).(*types.Signature)
		if i := slices.Index(parent.Args, x); ok && i >= 0 {
			if last := sig.Params().Len() - 1; sig.Variadic() && i >= last {
				return sig.Params().At(last).Type().Underlying().(*types.Slice).Elem()
			}
			return sig.Params().At(i).Type()
		}
	case *ast.ReturnStmt:
		for _, outer := range path {
			switch outer := outer.(type) {
			case *ast.FuncLit:
				// ApplyT's result is asserted to a type that follows from the callback's.
				return nil
			case *ast.FuncDecl:
				return info.Defs[outer.Name].(*types.Func).Signature().Results().At(slices.Index(parent.Results, x)).Type()
			}
		}
	}
	return nil
}

// Finish completes the fixes made so far. Where together they take away a file's last use of fmt,
// each gets the edits of all and drops the import, so that any choice of them compiles.
func (f *Fixer) Finish() {
	for file, fixes := range f.formats {
		pkg := fixes[0].Package
		for _, spec := range file.Imports {
			name, uses := pkg.Info.PkgNameOf(spec), 0
			if name == nil || name.Imported().Path() != "fmt" {
				continue
			}
			for n := range ast.Preorder(file) {
				if id, ok := n.(*ast.Ident); ok && pkg.Info.Uses[id] == name {
					uses++
				}
			}
			if uses > len(fixes) {
				continue
			}
			all := []Edit{removal(pkg, spec)}
			for _, fix := range fixes {
				all = append(all, fix.Edits...)
			}
			for _, fix := range fixes {
				fix.Edits = all
			}
		}
	}
}

func removal(pkg *program.Package, spec *ast.ImportSpec) Edit {
	if decl, ok := newEditor(pkg, spec).path[1].(*ast.GenDecl); ok && !decl.Lparen.IsValid() {
		return Edit{Pos: decl.Pos(), End: decl.End()}
	}
	return Edit{Pos: spec.Pos(), End: spec.End()}
}
