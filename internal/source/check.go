// Package source checks one Go package. Every driver of the linter calls it, so that all agree.
package source

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/fix"
	"github.com/k8sguard/k8sguard/internal/source/program"
	"github.com/k8sguard/k8sguard/rules"
)

// Finding is a finding in the package that was checked.
type Finding struct {
	finding.Finding
	// Node is the syntax at Location.
	Node ast.Node
	// Cure is nil if there is no safe and mechanical one. It may edit another package of the module.
	Cure *fix.Fix

	stack *eval.Stack
	// cause is the place to edit, which is Node unless it is in another package.
	cause eval.Place
	// trail is the cause, and then the calls that lead to it, up to Node.
	trail []eval.Place
	// byOptions is set if the cure is an option of the call at Node, though the cause is further in.
	byOptions bool
}

// Line is the finding for a driver that shows one line of text.
func (f Finding) Line() string {
	return finding.Printable(fmt.Sprintf("%s: %s (%s); fix: %s", f.Severity, f.Message, f.Rule, f.Fix))
}

// Report is what Check found.
type Report struct {
	Findings []Finding
	// Gaps are the functions that were checked only in part.
	Gaps []Gap
}

// Gap is a function that was checked only in part.
type Gap struct {
	Message  string
	Node     ast.Node
	Location *graph.Location
}

// Check evaluates the package and returns the findings that neither its comments nor the gate suppress.
func Check(module *program.Module, pkg *program.Package, g *gate.Gate) (Report, error) {
	evaluated, err := eval.Package(module, pkg)
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, gap := range evaluated.Gaps {
		name := gap.Function.Node.(*ast.Ident).Name
		report.Gaps = append(report.Gaps, Gap{name + " was checked only in part, because " + gap.Reason, gap.Function.Node, gap.Function.Location()})
	}
	options, ambient := g.RuleOptions(), graph.Ambient{Env: g.ProviderEnv(nil)}
	comments := newComments(pkg)
	var found []Finding
	for _, stack := range evaluated.Stacks {
		if len(stack.Graph.New.Resources()) == 0 {
			continue
		}
		stack.Graph.Ambient = ambient
		for _, f := range rules.Check(stack.Graph, options) {
			found = append(found, place(f, stack, module, pkg))
		}
	}
	found = distinct(found)
	all := len(found)
	found = slices.DeleteFunc(found, comments.suppress)
	g.CountComments(all - len(found))
	found = append(found, comments.problems(evaluated, options.Off)...)
	cures := newCurer(evaluated.Stacks, pkg)
	for _, f := range found {
		if kept := g.Apply([]finding.Finding{f.Finding}); len(kept) > 0 {
			f.Finding = kept[0]
			f.Cure = cures.cure(f)
			report.Findings = append(report.Findings, f)
		}
	}
	cures.fixer.Finish()
	report.Findings = onePerOption(report.Findings)
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Node.Pos(), b.Node.Pos()), cmp.Compare(a.Rule, b.Rule))
	})
	return report, nil
}

// distinct keeps one finding for a cause that several programs of the package share, the gravest.
func distinct(found []Finding) []Finding {
	type key struct {
		rule  string
		cause eval.Place
		node  ast.Node
	}
	index := map[key]int{}
	var kept []Finding
	for _, f := range found {
		k := key{f.Rule, f.cause, f.Node}
		if i, seen := index[k]; !seen {
			index[k], kept = len(kept), append(kept, f)
		} else if f.Severity == finding.Error && kept[i].Severity != finding.Error {
			kept[i] = f
		}
	}
	return kept
}

// Span returns where to underline a node: its first line's worth, so that a long call is not all marked.
func Span(n ast.Node) (from, to token.Pos) {
	switch n := n.(type) {
	case *ast.CallExpr:
		return n.Pos(), n.Lparen
	case *ast.RangeStmt:
		return n.Pos(), n.X.End()
	}
	return n.Pos(), n.End()
}
