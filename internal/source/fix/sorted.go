package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

const sortedMessage = "Iterate over the sorted keys"

// SortedKeys cures a range over a map, or a use of maps.Keys. It returns nil if it cannot.
func (*Fixer) SortedKeys(pkg *program.Package, n ast.Node) *Fix {
	e := newEditor(pkg, n)
	done := false
	switch n := n.(type) {
	case *ast.RangeStmt:
		over := n.X
		if call, ok := over.(*ast.CallExpr); ok && e.calls(call) == "maps.All" {
			over = call.Args[0]
		}
		done = e.sortRange(n, over, n.Key, n.Value)
	case *ast.CallExpr:
		done = e.sortIterator(n)
	}
	if !done {
		return nil
	}
	return e.fix(sortedMessage)
}

func (e *editor) calls(call *ast.CallExpr) string {
	if fn := typeutil.StaticCallee(e.pkg.Info, call); fn != nil {
		return program.Key(fn)
	}
	return ""
}

func (e *editor) sortIterator(call *ast.CallExpr) bool {
	name := e.calls(call)
	if name != "maps.Keys" && name != "maps.Values" {
		return false
	}
	switch user := e.path[1].(type) {
	case *ast.RangeStmt:
		e.path = e.path[1:]
		if name == "maps.Values" {
			return e.sortRange(user, call.Args[0], nil, user.Key)
		}
		return e.sortRange(user, call.Args[0], user.Key, nil)
	case *ast.CallExpr:
		collect, ok := user.Fun.(*ast.SelectorExpr)
		if ok && name == "maps.Keys" && e.calls(user) == "slices.Collect" && e.orderedKey(call.Args[0]) != nil {
			e.replace(collect.Sel.Pos(), collect.Sel.End(), "Sorted")
			return true
		}
	}
	return false
}

func (e *editor) orderedKey(m ast.Expr) types.Type {
	if t, ok := e.pkg.Info.TypeOf(m).Underlying().(*types.Map); ok {
		if key, ok := t.Key().Underlying().(*types.Basic); ok && key.Info()&(types.IsString|types.IsInteger) != 0 {
			return t.Key()
		}
	}
	return nil
}

func nameOf(x ast.Expr) string {
	if id, ok := x.(*ast.Ident); ok && id.Name != "_" {
		return id.Name
	}
	return ""
}

func (e *editor) sortRange(loop *ast.RangeStmt, over, keyVariable, valueVariable ast.Expr) bool {
	keyType, key, value := e.orderedKey(over), nameOf(keyVariable), nameOf(valueVariable)
	if keyType == nil || loop.Tok != token.DEFINE || e.changes(loop.Body, over) || redeclares(e.pkg.Info, loop.Body, value) {
		return false
	}
	key = cmp.Or(key, e.unusedName("key", nil))
	line, m := e.newLine(loop), types.ExprString(over)
	root := program.RootIdent(over)
	// A map that is costly to ask for twice gets a variable.
	hoisted := !plain(over) || root.Name == key || root.Name == value
	if hoisted {
		m = e.unusedName("entries"+e.ordinal(loop), nil)
	}
	before, keys := "", ""
	if goVersion := e.pkg.Info.FileVersions[e.file]; goVersion == "" || version.Compare(goVersion, "go1.23") >= 0 {
		if names := e.use("maps", "slices"); names != nil {
			keys = names[1] + ".Sorted(" + names[0] + ".Keys(" + m + "))"
		}
	}
	if keys == "" {
		names := e.use("sort")
		if names == nil || !types.Identical(keyType, types.Typ[types.String]) || over != loop.X {
			return false
		}
		keys = e.unusedName("keys"+e.ordinal(loop), nil)
		before = keys + " := make([]string, 0, len(" + m + "))" + line + "for " + key + " := range " + m + " {" + line + "\t" +
			keys + " = append(" + keys + ", " + key + ")" + line + "}" + line + names[0] + ".Strings(" + keys + ")" + line
	}
	if (hoisted || before != "") && !inList(e.path) {
		return false
	}
	header := before + "for _, " + key + " := range " + keys
	if hoisted {
		e.replace(loop.Pos(), over.Pos(), m+" := ")
		e.replace(over.End(), loop.X.End(), line+header)
	} else {
		e.replace(loop.Pos(), loop.X.End(), header)
	}
	if _, starred := over.(*ast.StarExpr); starred && !hoisted {
		m = "(" + m + ")"
	}
	if value != "" {
		lookup := line + "\t" + value + " := " + m + "[" + key + "]"
		if len(loop.Body.List) > 0 && e.position(loop.Body.List[0].Pos()).Line == e.position(loop.Body.Lbrace).Line {
			lookup += line
		}
		e.insert(e.afterComment(loop.Body.Lbrace+1), lookup)
	}
	return true
}

// afterComment moves past a comment that ends the line, so that it stays there.
func (e *editor) afterComment(at token.Pos) token.Pos {
	for _, group := range e.file.Comments {
		if first := group.List[0]; first.Pos() >= at && first.Pos() <= at+1 {
			return first.End()
		}
	}
	return at
}

// ordinal tells a loop's new variables from those of the loops beside it.
func (e *editor) ordinal(loop *ast.RangeStmt) string {
	var siblings []ast.Stmt
	switch parent := e.path[1].(type) {
	case *ast.BlockStmt:
		siblings = parent.List
	case *ast.CaseClause:
		siblings = parent.Body
	}
	earlier := 0
	for _, s := range siblings {
		if _, isRange := s.(*ast.RangeStmt); isRange && s.Pos() < loop.Pos() {
			earlier++
		}
	}
	if earlier == 0 {
		return ""
	}
	return strconv.Itoa(earlier + 1)
}

// changes reports whether the body may write the map, which a range over a copy of its keys would not see.
func (e *editor) changes(body *ast.BlockStmt, m ast.Expr) bool {
	spelling := types.ExprString(m)
	for n := range ast.Preorder(body) {
		var written []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			written = n.Lhs
		case *ast.CallExpr:
			if name := nameOf(n.Fun); name == "delete" || name == "clear" {
				written = n.Args[:min(1, len(n.Args))]
			}
		}
		if slices.ContainsFunc(written, func(x ast.Expr) bool {
			if index, ok := x.(*ast.IndexExpr); ok {
				x = ast.Unparen(index.X)
			}
			target := types.ExprString(x)
			return target == spelling || strings.HasPrefix(strings.TrimPrefix(spelling, "*")+".", target+".")
		}) {
			return true
		}
	}
	return false
}

// redeclares reports whether the block itself declares the name, as in v := v.
func redeclares(info *types.Info, body *ast.BlockStmt, name string) bool {
	for n := range ast.Preorder(body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			if obj := info.Defs[id]; obj != nil && obj.Parent() != nil && obj.Parent().Pos() == body.Pos() {
				return true
			}
		}
	}
	return false
}
