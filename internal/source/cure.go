package source

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/fix"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// curer decides which findings get a fix.
type curer struct {
	fixer  *fix.Fixer
	home   *program.Package
	stacks []*eval.Stack
	// risky holds the marked places at which a changed value would replace something or raise another finding.
	risky map[eval.Place]bool
}

func newCurer(stacks []*eval.Stack, home *program.Package) *curer {
	return &curer{fixer: fix.NewFixer(), home: home, stacks: stacks}
}

func (c *curer) cure(f Finding) *fix.Fix {
	switch f.Rule {
	case "unstable-order":
		if c.canChange(f.cause) {
			return c.fixer.SortedKeys(f.cause.Package, f.cause.Node)
		}
	case "output-as-string":
		if c.canChange(f.cause) && f.cause.Package == c.home {
			return c.fixer.Sprintf(c.home, f.cause.Node)
		}
	case "autoscaler-conflict":
		// A helper's options may reach other resources too, so only the constructor's will do.
		if calls := f.stack.OptionCalls(f.Resource); len(calls) > 0 && calls[0].Package == c.home {
			return c.fixer.IgnoreReplicas(c.home, calls[0].Node.(*ast.CallExpr))
		}
	case "missing-dependency", "hollow-dependency":
		return c.dependsOn(f)
	}
	return nil
}

// neededBy returns what the finding's resource should wait for, which may be a chart that it seems to wait for.
func neededBy(f finding.Finding) []*graph.Resource {
	i := slices.IndexFunc(f.Related, func(r finding.Related) bool { return r.Resource != nil })
	if len(f.Needs) == 0 && f.Rule == "hollow-dependency" && i >= 0 && kube.LateChildren(f.Related[i].Resource) {
		return []*graph.Resource{f.Related[i].Resource}
	}
	return f.Needs
}

func (c *curer) dependsOn(f Finding) *fix.Fix {
	needed := neededBy(f.Finding)
	for _, call := range f.stack.OptionCalls(f.Resource) {
		if call.Package != c.home || len(needed) == 0 {
			continue
		}
		needs := make([]fix.Need, len(needed))
		for i, r := range needed {
			needs[i] = fix.Need{Handles: f.stack.Handles(call, r), Name: variableName(r), Ready: kube.LateChildren(r)}
		}
		if cure := c.fixer.DependsOn(c.home, call.Node.(*ast.CallExpr), needs); cure != nil {
			return cure
		}
	}
	return nil
}

func variableName(r *graph.Resource) string {
	kind := r.Type[strings.LastIndexByte(r.Type, ':')+1:]
	name := r.Inputs.Get("__name")
	if name.Secret || len(name.Str()) > 20 {
		return kind
	}
	if strings.HasSuffix(strings.ToLower(strings.ReplaceAll(name.Str(), "-", "")), strings.ToLower(kind)) {
		return name.Str()
	}
	return name.Str() + " " + kind
}

// canChange reports whether the value made at a marked place can be changed without a look.
func (c *curer) canChange(at eval.Place) bool {
	if c.risky == nil {
		c.risky = map[eval.Place]bool{}
		for _, stack := range c.stacks {
			c.findRisks(stack)
		}
	}
	return !c.risky[at]
}

func (c *curer) findRisks(stack *eval.Stack) {
	view := kube.NewView(stack.Graph.New, stack.Graph.Ambient, nil)
	startsCascade := func(r *graph.Resource) bool {
		o := view.Object(r)
		return o != nil && o.DataForcesReplacement() && !o.HasGeneratedName()
	}
	for _, r := range stack.Graph.New.Resources() {
		o := view.Object(r)
		for _, mark := range slices.Concat(r.Marks(graph.MapOrder), r.Marks(graph.OutputAsText)) {
			replaces := o == nil || len(mark.Path) == 0 || mark.Path[0].Key == "__name" ||
				slices.ContainsFunc(o.ReplacingFields(), func(field graph.Path) bool { return field.Overlaps(mark.Path) })
			if replaces || slices.ContainsFunc(stack.Formatted(mark.Location), startsCascade) || stack.Expands(mark.Location) {
				c.risky[stack.Trail(mark.Location)[0]] = true
			}
		}
	}
}
