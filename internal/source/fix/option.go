package fix

import (
	"go/ast"
	"go/format"
	"go/printer"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// IgnoreReplicas adds IgnoreChanges for spec.replicas to a call's options.
func (*Fixer) IgnoreReplicas(pkg *program.Package, call *ast.CallExpr) *Fix {
	e := newEditor(pkg, call)
	names := e.use(pulumiPackage)
	if names == nil || !e.addOptions(call, names[0], names[0]+`.IgnoreChanges([]string{"spec.replicas"})`) {
		return nil
	}
	return e.fix("Ignore changes to spec.replicas")
}

// Need is a resource to depend on.
type Need struct {
	// Handles are the targets of the assignments that hold it.
	Handles []ast.Expr
	// Name suggests a variable's name, in any number of words.
	Name string
	// Ready is set on a chart whose Ready output must be waited for.
	Ready bool
}

// DependsOn adds the resources to a call's options. It returns nil unless it can name them all there.
func (f *Fixer) DependsOn(pkg *program.Package, call *ast.CallExpr, needs []Need) *Fix {
	e := newEditor(pkg, call)
	names := e.use(pulumiPackage)
	if names == nil {
		return nil
	}
	pulumi := names[0]
	var resources, options []string
	for _, need := range needs {
		name := f.name(e, need)
		switch {
		case name == "":
			return nil
		case need.Ready:
			options = append(options, pulumi+".DependsOnInputs("+name+".Ready)")
		default:
			resources = append(resources, name)
		}
	}
	if len(resources) > 0 {
		options = append(options, pulumi+".DependsOn([]"+pulumi+".Resource{"+strings.Join(resources, ", ")+"})")
	}
	if !e.addOptions(call, pulumi, strings.Join(options, ", ")) {
		return nil
	}
	return e.fix("Add the dependency")
}

func (e *editor) addOptions(call *ast.CallExpr, pulumi, options string) bool {
	if len(call.Args) == 0 {
		return false
	}
	last := call.Args[len(call.Args)-1]
	if _, several := e.pkg.Info.TypeOf(last).(*types.Tuple); several {
		return false
	}
	switch {
	case call.Ellipsis.IsValid():
		// Appending to the caller's slice could overwrite an option that shares its array.
		// It is one edit, so that two such fixes clash and take turns, and do not share a parenthesis.
		var spread strings.Builder
		if err := format.Node(&spread, e.pkg.Fset, &printer.CommentedNode{Node: last, Comments: e.file.Comments}); err != nil {
			return false
		}
		e.replace(last.Pos(), last.End(), "append([]"+pulumi+".ResourceOption{"+options+"}, "+spread.String()+"...)")
	case e.position(call.Rparen).Line > e.position(last.End()).Line:
		e.insert(last.End(), ","+e.newLine(last)+options)
	default:
		e.insert(last.End(), ", "+options)
	}
	return true
}

// name returns an expression for the resource at the call, giving it a variable if it was dropped.
func (f *Fixer) name(e *editor, need Need) string {
	call := e.path[0]
	for _, handle := range need.Handles {
		if handle.Pos() < e.file.Pos() || handle.Pos() > call.Pos() {
			continue
		}
		path := e.pathTo(handle)
		statement := assignmentStatement(path)
		t := e.assignedType(path)
		if statement == nil || !encloses(statement[1], call) || statement[0].End() > call.Pos() || !eval.IsResource(t) {
			continue
		}
		if ready, _, _ := types.LookupFieldOrMethod(t, true, nil, "Ready"); need.Ready && ready == nil {
			continue
		}
		if id, ok := handle.(*ast.Ident); ok && id.Name == "_" {
			if name := f.keep(e, id, path, statement, t, need.Name); name != "" {
				return name
			}
		} else if root := program.RootIdent(handle); plain(handle) && e.lookup(root.Name, call.Pos()) == e.pkg.Info.ObjectOf(root) {
			return types.ExprString(handle)
		}
	}
	return ""
}

func encloses(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// assignmentStatement returns the path from the statement that always runs an assignment: itself, or
// the if whose first clause it is.
func assignmentStatement(path []ast.Node) []ast.Node {
	if _, isSpec := path[1].(*ast.ValueSpec); isSpec {
		return path[3:]
	}
	if _, ok := path[1].(*ast.AssignStmt); !ok {
		return nil
	}
	if path = path[1:]; !inList(path) {
		if _, isIf := path[1].(*ast.IfStmt); !isIf || !inList(path[1:]) {
			return nil
		}
		return path[1:]
	}
	return path
}

func (e *editor) assignedType(path []ast.Node) types.Type {
	target := path[0].(ast.Expr)
	if assignment, ok := path[1].(*ast.AssignStmt); ok && len(assignment.Rhs) == 1 {
		if results, ok := e.pkg.Info.TypeOf(assignment.Rhs[0]).(*types.Tuple); ok {
			return results.At(slices.Index(assignment.Lhs, target)).Type()
		}
	}
	return e.pkg.Info.TypeOf(target)
}

// keep gives a variable to a result that the program drops.
func (f *Fixer) keep(e *editor, blank *ast.Ident, path, statement []ast.Node, t types.Type, words string) string {
	assignment, ok := path[1].(*ast.AssignStmt)
	if !ok || len(assignment.Lhs) != 2 || assignment.Lhs[0] != blank {
		return ""
	}
	if f.names[blank] == "" {
		function := e.path[len(e.path)-2]
		f.names[blank] = e.unusedName(camelCase(words), func(name string) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(f.names)), func(id *ast.Ident) bool {
				return f.names[id] == name && encloses(function, id)
			})
		})
	}
	name, errName := f.names[blank], nameOf(assignment.Lhs[1])
	scope := e.pkg.Types.Scope().Innermost(statement[0].Pos() - 1)
	existing := scope.Lookup(errName)
	// With := the error must stay the variable that it was, or be new and hide none.
	sameError := existing != nil && existing.Pos() < assignment.Pos() && types.Identical(existing.Type(), e.pkg.Info.TypeOf(assignment.Lhs[1]))
	test, inIf := statement[0].(*ast.IfStmt)
	switch line := e.newLine(statement[0]); {
	case assignment.Tok == token.DEFINE && !inIf:
		e.replace(blank.Pos(), blank.End(), name)
	case !inIf && sameError:
		e.replace(blank.Pos(), assignment.TokPos+1, name+", "+errName+" :=")
	case assignment.Tok == token.DEFINE:
		kept, condition := errName, "if "
		if !sameError && (existing != nil || e.lookup(errName, test.Pos()) != nil) {
			kept = name + "Err"
			condition = "if " + errName + " := " + kept + "; "
		}
		e.replace(test.Pos(), assignment.Lhs[1].End(), name+", "+kept)
		e.replace(assignment.End(), test.Cond.Pos(), line+condition)
	default:
		spelt, ok := e.spellType(t)
		if !ok {
			return ""
		}
		lead := ""
		if inIf {
			lead = "if "
		}
		e.replace(statement[0].Pos(), blank.End(), "var "+name+" "+spelt+line+lead+name)
	}
	return name
}

func (e *editor) spellType(t types.Type) (string, bool) {
	visible := true
	spelt := types.TypeString(t, func(p *types.Package) string {
		if p == e.pkg.Types {
			return ""
		}
		name := e.imported(func(path string) bool { return path == p.Path() })
		visible = visible && name != ""
		return name
	})
	return spelt, visible
}

func camelCase(text string) string {
	var name string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r)) }) {
		switch {
		case name != "":
			name += strings.ToUpper(word[:1]) + word[1:]
		case unicode.IsLetter(rune(word[0])):
			name = strings.ToLower(word[:1]) + word[1:]
		}
	}
	return name
}
