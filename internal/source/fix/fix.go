// Package fix writes the edits that cure a finding, where that is mechanical.
package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

// Fix is a change to one file.
type Fix struct {
	Message string
	Package *program.Package
	Edits   []Edit
}

// Edit replaces the text from Pos to End.
type Edit struct {
	Pos, End token.Pos
	Text     string
}

// Fixer makes fixes that can be applied together: those that need the same edit spell it the same.
type Fixer struct {
	// names are those given to results that were dropped.
	names map[*ast.Ident]string
	// formats are the fixes that each take away a use of fmt.
	formats map[*ast.File][]*Fix
}

// NewFixer returns a Fixer for one package's findings.
func NewFixer() *Fixer {
	return &Fixer{names: map[*ast.Ident]string{}, formats: map[*ast.File][]*Fix{}}
}

// editor collects the edits around one node.
type editor struct {
	pkg  *program.Package
	file *ast.File
	// path leads from the node out to the file.
	path  []ast.Node
	edits []Edit
}

func newEditor(pkg *program.Package, n ast.Node) *editor {
	e := &editor{pkg: pkg, file: pkg.File(n.Pos())}
	e.path = e.pathTo(n)
	return e
}

func (e *editor) pathTo(n ast.Node) []ast.Node {
	path, _ := astutil.PathEnclosingInterval(e.file, n.Pos(), n.End())
	return path[max(slices.Index(path, n), 0):]
}

func (e *editor) fix(message string) *Fix { return &Fix{message, e.pkg, e.edits} }

func (e *editor) replace(from, to token.Pos, text string) {
	e.edits = append(e.edits, Edit{from, to, text})
}

func (e *editor) insert(at token.Pos, text string) { e.replace(at, at, text) }

func (e *editor) position(pos token.Pos) token.Position { return e.pkg.Fset.PositionFor(pos, false) }

// newLine starts a line at the depth of the statement, in a file that gofmt has seen.
func (e *editor) newLine(like ast.Node) string {
	return "\n" + strings.Repeat("\t", e.position(like.Pos()).Column-1)
}

// lookup returns what a name means at a place.
func (e *editor) lookup(name string, at token.Pos) types.Object {
	scope := e.pkg.Types.Scope().Innermost(at)
	if scope == nil {
		return nil
	}
	_, obj := scope.LookupParent(name, at)
	return obj
}

// imported returns the name under which a package can be used at the node, or "".
func (e *editor) imported(matches func(path string) bool) string {
	for _, spec := range e.file.Imports {
		name := e.pkg.Info.PkgNameOf(spec)
		if name != nil && matches(name.Imported().Path()) && e.lookup(name.Name(), e.path[0].Pos()) == name {
			return name.Name()
		}
	}
	return ""
}

// use returns the names of the packages at the node, importing those that it must. It returns nil if
// a name is taken.
func (e *editor) use(paths ...string) []string {
	names := make([]string, len(paths))
	var missing []string
	for i, path := range paths {
		if names[i] = e.imported(func(p string) bool { return p == path }); names[i] != "" {
			continue
		}
		names[i] = path[strings.LastIndexByte(path, '/')+1:]
		if e.lookup(names[i], e.path[0].Pos()) != nil {
			return nil
		}
		missing = append(missing, strconv.Quote(path))
	}
	if len(missing) > 0 {
		e.addImports(missing)
	}
	return names
}

func (e *editor) addImports(quoted []string) {
	standard := func(path string) bool { return !strings.Contains(strings.Split(path, "/")[0], ".") }
	for _, decl := range e.file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT || !group.Lparen.IsValid() || len(group.Specs) == 0 {
			continue
		}
		specs := group.Specs
		path := func(spec ast.Spec) string { return spec.(*ast.ImportSpec).Path.Value }
		if !standard(path(specs[0])) && standard(quoted[0]) {
			e.insert(group.Lparen+1, "\n\t"+strings.Join(quoted, "\n\t")+"\n")
			return
		}
		for _, added := range quoted {
			at := group.Lparen + 1
			for _, spec := range specs {
				if spec := spec.(*ast.ImportSpec); path(spec) < added && standard(path(spec)) == standard(added) {
					if at = spec.End(); spec.Comment != nil {
						at = spec.Comment.End()
					}
				}
			}
			e.insert(at, "\n\t"+added)
		}
		return
	}
	e.insert(e.file.Name.End(), "\n\nimport (\n\t"+strings.Join(quoted, "\n\t")+"\n)")
}

// unusedName returns the name, or a numbered one, that nothing in the enclosing declaration spells.
func (e *editor) unusedName(name string, alsoTaken func(string) bool) string {
	spelt := map[string]bool{}
	for n := range ast.Preorder(e.path[max(len(e.path)-2, 0)]) {
		if id, ok := n.(*ast.Ident); ok {
			spelt[id.Name] = true
		}
	}
	candidate := name
	for i := 2; spelt[candidate] || token.IsKeyword(candidate) || e.lookup(candidate, e.path[0].Pos()) != nil ||
		(alsoTaken != nil && alsoTaken(candidate)); i++ {
		candidate = name + strconv.Itoa(i)
	}
	return candidate
}

// inList reports whether path starts at a statement before which another can be put.
func inList(path []ast.Node) bool {
	switch path[1].(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	}
	return false
}

// plain reports whether x can be evaluated again for free, with the same result.
func plain(x ast.Expr) bool {
	switch x := x.(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return plain(x.X)
	case *ast.StarExpr:
		return plain(x.X)
	case *ast.ParenExpr:
		return plain(x.X)
	}
	return false
}
