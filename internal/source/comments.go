package source

import (
	"go/ast"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/source/eval"
	"github.com/k8sguard/k8sguard/internal/source/ignore"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// commentRule is the id of findings about //k8sguard:ignore comments themselves.
const commentRule = "ignore-comment"

// comments are the directives that bear on one package's findings.
type comments struct {
	home   *program.Package
	byFile map[*ast.File][]*ignore.Comment
	used   map[usage]bool
}

type usage struct {
	comment *ignore.Comment
	rule    string
}

func newComments(home *program.Package) *comments {
	return &comments{home, map[*ast.File][]*ignore.Comment{}, map[usage]bool{}}
}

func (c *comments) in(pkg *program.Package, file *ast.File) []*ignore.Comment {
	parsed, ok := c.byFile[file]
	if !ok && file != nil {
		parsed = ignore.Parse(pkg.Fset, file)
		c.byFile[file] = parsed
	}
	return parsed
}

// suppress looks where the finding is reported, and at its cause if that is elsewhere.
func (c *comments) suppress(f Finding) bool {
	covered := false
	for _, at := range []eval.Place{{Package: c.home, Node: f.Node}, f.cause} {
		for _, comment := range c.in(at.Package, at.Package.File(at.Node.Pos())) {
			if comment.Covers(f.Rule, at.Node.Pos()) {
				covered, c.used[usage{comment, f.Rule}] = true, true
			}
		}
	}
	return covered
}

// problems reports the comments that are malformed or suppress nothing.
func (c *comments) problems(evaluated eval.Result, off map[string]bool) []Finding {
	var found []Finding
	report := func(comment *ignore.Comment, message, fix string) {
		at := eval.Place{Package: c.home, Node: comment.Node}
		found = append(found, Finding{Node: comment.Node, cause: at, Finding: finding.Finding{
			Rule: commentRule, Severity: finding.Warning, Message: message, Fix: fix, Location: at.Location(),
		}})
	}
	for _, file := range c.home.Files {
		for _, comment := range c.in(c.home, file) {
			if comment.Problem != nil {
				report(comment, comment.Problem.Error(), "correct the comment, which suppresses nothing as it is")
			}
			for _, rule := range comment.Rules {
				if !c.used[usage{comment, rule}] && !off[rule] && len(evaluated.Gaps) == 0 && !c.mayServeCallers(comment, evaluated) {
					report(comment, "this ignore of "+rule+" matches nothing", "remove it, or move it to the line of the finding")
				}
			}
		}
	}
	return found
}

// mayServeCallers reports whether the comment is in a helper that only other packages put to use.
func (c *comments) mayServeCallers(comment *ignore.Comment, evaluated eval.Result) bool {
	fn := comment.Function
	if c.home.Types.Name() == "main" || fn == nil || evaluated.Entered[fn] {
		return false
	}
	if fn.Name.IsExported() {
		return true
	}
	for _, obj := range c.home.Info.Uses {
		if obj.Pos() == fn.Name.Pos() {
			return true
		}
	}
	return false
}
