// Package program loads the Go source that the linter evaluates. Only the module's own packages are
// parsed; all others, the SDKs above all, are read as export data.
package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"
)

// Package is one type-checked package. Each may have types of its own for the same imports, so
// nothing compares objects across packages: Key does.
type Package struct {
	Fset *token.FileSet
	// Files are those that people write: no tests and no generated code.
	Files []*ast.File
	Types *types.Package
	Info  *types.Info

	indexOnce sync.Once
	functions map[string]*ast.FuncDecl
	initial   map[string]ast.Expr
}

// NewPackage returns the package without its tests and generated files.
func NewPackage(fset *token.FileSet, files []*ast.File, pkg *types.Package, info *types.Info) *Package {
	files = slices.DeleteFunc(slices.Clone(files), func(f *ast.File) bool {
		return isGenerated(f) || strings.HasSuffix(fset.File(f.FileStart).Name(), "_test.go")
	})
	return &Package{Fset: fset, Files: files, Types: pkg, Info: info}
}

// Key names a package-level object or a method in the same way in every package.
func Key(obj types.Object) string {
	name := obj.Name()
	if receiver := Receiver(obj); receiver != "" {
		name = receiver + "." + name
	}
	if obj.Pkg() == nil {
		return name
	}
	return obj.Pkg().Path() + "." + name
}

// Receiver returns the name of a method's type, and "" for anything else.
func Receiver(obj types.Object) string {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return ""
	}
	if named := Named(fn.Signature().Recv().Type()); named != nil {
		return named.Name()
	}
	return "interface"
}

// Named returns the name of t, or of what t points at, or nil.
func Named(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// Function returns the declaration with the key, or nil if it has no body here.
func (p *Package) Function(key string) *ast.FuncDecl {
	p.indexOnce.Do(p.index)
	return p.functions[key]
}

// Initializer returns the value of a package-level variable that the package never writes, or nil.
func (p *Package) Initializer(name string) ast.Expr {
	p.indexOnce.Do(p.index)
	return p.initial[name]
}

// Size is the number of bytes of source.
func (p *Package) Size() int {
	size := 0
	for _, f := range p.Files {
		size += int(f.FileEnd - f.FileStart)
	}
	return size
}

// File returns the file that holds pos.
func (p *Package) File(pos token.Pos) *ast.File {
	for _, f := range p.Files {
		if f.FileStart <= pos && pos <= f.FileEnd {
			return f
		}
	}
	return nil
}

func (p *Package) index() {
	p.functions, p.initial = map[string]*ast.FuncDecl{}, map[string]ast.Expr{}
	for _, f := range p.Files {
		for _, decl := range f.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if obj := p.Info.Defs[decl.Name]; obj != nil && decl.Body != nil {
					p.functions[Key(obj)] = decl
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && len(spec.Values) == len(spec.Names) {
						for i, name := range spec.Names {
							p.initial[name.Name] = spec.Values[i]
						}
					}
				}
			}
		}
	}
	if len(p.initial) > 0 {
		for _, f := range p.Files {
			ast.Inspect(f, p.forgetWritten)
		}
	}
}

func (p *Package) forgetWritten(n ast.Node) bool {
	var written []ast.Expr
	switch n := n.(type) {
	case *ast.FuncDecl:
		// An init function runs before any root, and may change a variable in any way.
		if n.Name.Name == "init" && n.Recv == nil {
			for inner := range ast.Preorder(n) {
				if id, ok := inner.(*ast.Ident); ok {
					written = append(written, id)
				}
			}
		}
	case *ast.AssignStmt:
		written = n.Lhs
	case *ast.IncDecStmt:
		written = []ast.Expr{n.X}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			written = []ast.Expr{n.X}
		}
	}
	for _, target := range written {
		if id := RootIdent(target); id != nil {
			if obj := p.Info.Uses[id]; obj != nil && obj.Parent() == p.Types.Scope() {
				delete(p.initial, id.Name)
			}
		}
	}
	return true
}

// RootIdent returns the a of a.b[c].(T).d, or nil if x does not start with a name.
func RootIdent(x ast.Expr) *ast.Ident {
	for {
		switch inner := ast.Unparen(x).(type) {
		case *ast.Ident:
			return inner
		case *ast.SelectorExpr:
			x = inner.X
		case *ast.IndexExpr:
			x = inner.X
		case *ast.StarExpr:
			x = inner.X
		case *ast.TypeAssertExpr:
			x = inner.X
		default:
			return nil
		}
	}
}
