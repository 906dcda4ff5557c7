package declared

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/stacks"
)

const pulumiPackage = "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// fromGo reads the packages in and below the program's folder, except those of other projects.
func fromGo(project *stacks.Project, env environment) ([]reference, error) {
	positions := token.NewFileSet()
	packages := map[string]*goPackage{}
	var sources []*goFile
	// With the separator, a root that is a symbolic link is followed.
	root := project.Main + string(filepath.Separator)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && (stacks.Unsearched(entry.Name()) || entry.Name() == "sdks" || stacks.ProjectFile(name) != ""):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		dir := filepath.Dir(name)
		if built, err := build.Default.MatchFile(dir, entry.Name()); err != nil || !built {
			return err
		}
		syntax, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if packages[dir] == nil {
			packages[dir] = &goPackage{env, bindings{}}
		}
		sources = append(sources, newGoFile(packages[dir], syntax))
		return nil
	})
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s has no Go files", project.Main)
	}
	if err != nil {
		return nil, err
	}
	var references []reference
	for _, f := range sources {
		for _, s := range f.scopes {
			ast.Inspect(s.declaration, func(n ast.Node) bool {
				if call, ok := n.(*ast.CallExpr); ok && len(call.Args) >= 3 && s.names(call.Fun, pulumiPackage, "NewStackReference") {
					at, name := positions.Position(call.Pos()), s.text(call.Args[1])
					references = append(references, reference{name, s.target(call.Args[2], name), graph.Location{File: at.Filename, Line: at.Line, Column: at.Column}})
				}
				return true
			})
		}
	}
	return references, nil
}

// bindings holds the value of each name that is given exactly one. Any other name has a nil value.
type bindings map[string]*binding

type binding struct {
	value ast.Expr
	in    *scope
	// text is remembered once begun is set, which also ends a loop of constants.
	text  string
	begun bool
}

func (b bindings) bind(name string, value ast.Expr, in *scope) {
	if b[name] != nil {
		value = nil
	}
	b[name] = &binding{value: value, in: in}
}

type goPackage struct {
	environment
	globals bindings
}

type goFile struct {
	*goPackage
	// imports gives the name under which each path is imported.
	imports map[string]string
	scopes  []*scope
}

// scope is one top-level declaration. Blocks inside it are not told apart: a name that two of them
// declare is not a constant.
type scope struct {
	*goFile
	declaration ast.Decl
	locals      bindings
}

func newGoFile(pkg *goPackage, syntax *ast.File) *goFile {
	f := &goFile{goPackage: pkg, imports: map[string]string{}}
	for _, spec := range syntax.Imports {
		imported := strings.Trim(spec.Path.Value, "\"`")
		if f.imports[imported] = path.Base(imported); spec.Name != nil {
			f.imports[imported] = spec.Name.Name
		}
	}
	for _, declaration := range syntax.Decls {
		s := &scope{f, declaration, bindings{}}
		s.collect()
		f.scopes = append(f.scopes, s)
	}
	return f
}

func (s *scope) collect() {
	topLevel := map[ast.Spec]bool{}
	if general, ok := s.declaration.(*ast.GenDecl); ok {
		for _, spec := range general.Specs {
			topLevel[spec] = true
		}
	}
	declare := func(into bindings, target ast.Expr, i, count int, values []ast.Expr) {
		if name, ok := target.(*ast.Ident); ok && len(values) == count {
			into.bind(name.Name, values[i], s)
		} else if ok {
			into.bind(name.Name, nil, s)
		}
	}
	// change also takes the variable of which a field is set.
	change := func(target ast.Expr) {
		if field, ok := target.(*ast.SelectorExpr); ok {
			target = field.X
		}
		if name, ok := target.(*ast.Ident); ok && s.locals[name.Name] != nil {
			s.locals.bind(name.Name, nil, s)
		} else if ok {
			s.globals.bind(name.Name, nil, s)
		}
	}
	ast.Inspect(s.declaration, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			into := s.locals
			if topLevel[n] {
				into = s.globals
			}
			for i, name := range n.Names {
				declare(into, name, i, len(n.Names), n.Values)
			}
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				if n.Tok == token.DEFINE {
					declare(s.locals, target, i, len(n.Lhs), n.Rhs)
				} else {
					change(target)
				}
			}
		case *ast.RangeStmt:
			declare(s.locals, n.Key, 0, 1, nil)
			declare(s.locals, n.Value, 0, 1, nil)
		case *ast.Field:
			for _, name := range n.Names {
				declare(s.locals, name, 0, 1, nil)
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				change(n.X)
			}
		}
		return true
	})
}

func (s *scope) lookup(name *ast.Ident) *binding {
	b := s.locals[name.Name]
	if b == nil {
		b = s.globals[name.Name]
	}
	if b == nil || b.value == nil {
		return nil
	}
	return b
}

// names reports whether the expression is a member of the imported package.
func (s *scope) names(e ast.Expr, imported, member string) bool {
	switch e := e.(type) {
	case *ast.Ident:
		return s.imports[imported] == "." && e.Name == member
	case *ast.SelectorExpr:
		qualifier, ok := e.X.(*ast.Ident)
		return ok && qualifier.Name == s.imports[imported] && e.Sel.Name == member
	}
	return false
}

// target returns the stack that a StackReference's arguments name, by default the resource's name.
func (s *scope) target(args ast.Expr, name string) string {
	if variable, ok := args.(*ast.Ident); ok {
		if variable.Name == "nil" {
			return name
		}
		b := s.lookup(variable)
		if b == nil {
			return ""
		}
		s, args = b.in, b.value
	}
	if address, ok := args.(*ast.UnaryExpr); ok {
		args = address.X
	}
	literal, ok := args.(*ast.CompositeLit)
	if !ok {
		return ""
	}
	if len(literal.Elts) == 0 {
		return name
	}
	// Name is the only field.
	if field, keyed := literal.Elts[0].(*ast.KeyValueExpr); keyed {
		return s.text(field.Value)
	}
	return s.text(literal.Elts[0])
}

// text returns a constant string, or "".
func (s *scope) text(e ast.Expr) string {
	text := ""
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		text, _ = strconv.Unquote(e.Value)
	case *ast.Ident:
		if b := s.lookup(e); b != nil {
			if !b.begun {
				b.begun = true
				b.text = b.in.text(b.value)
			}
			text = b.text
		}
	case *ast.BinaryExpr:
		if left, right := s.text(e.X), s.text(e.Y); e.Op == token.ADD && left != "" && right != "" {
			text = left + right
		}
	case *ast.CallExpr:
		text = s.called(e)
	}
	if len(text) > maxNameBytes {
		return ""
	}
	return text
}

var formatVerb = regexp.MustCompile(`%.?`)

func (s *scope) called(call *ast.CallExpr) string {
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	switch {
	case len(call.Args) == 0 && isMethod:
		if _, onVariable := method.X.(*ast.Ident); onVariable {
			return map[string]string{"Stack": s.stack, "Project": s.project, "Organization": anyOrganization}[method.Sel.Name]
		}
	case len(call.Args) == 0:
	case s.names(call.Fun, pulumiPackage, "String"):
		return s.text(call.Args[0])
	case s.names(call.Fun, "fmt", "Sprintf") || s.names(call.Fun, pulumiPackage, "Sprintf"):
		rest, constant := call.Args[1:], true
		text := formatVerb.ReplaceAllStringFunc(s.text(call.Args[0]), func(verb string) (value string) {
			if len(rest) > 0 && (verb == "%s" || verb == "%v") {
				value, rest = s.text(rest[0]), rest[1:]
			}
			constant = constant && value != ""
			return value
		})
		if constant && len(rest) == 0 {
			return text
		}
	}
	return ""
}
