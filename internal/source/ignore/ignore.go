// Package ignore reads //k8sguard:ignore comments.
package ignore

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"github.com/k8sguard/k8sguard/rules"
)

const (
	namespace = "k8sguard:"
	usage     = "//k8sguard:ignore RULE reason"
)

// Comment is one directive.
type Comment struct {
	Node  *ast.Comment
	Rules []string
	// Problem says why the comment suppresses nothing, if it is malformed.
	Problem error
	// Function is the declaration that holds the comment or that it documents, or nil.
	Function *ast.FuncDecl

	from, to token.Pos
}

// Covers reports whether the comment suppresses a finding of the rule at pos.
func (c *Comment) Covers(rule string, pos token.Pos) bool {
	for _, id := range c.Rules {
		if id == rule && c.from <= pos && pos < c.to {
			return true
		}
	}
	return false
}

// Parse returns a file's directives. One that follows code covers its line. One on a line of its own
// covers all of the statement, declaration or element that starts on the next line of code.
func Parse(fset *token.FileSet, file *ast.File) []*Comment {
	var comments []*Comment
	for _, group := range file.Comments {
		for _, node := range group.List {
			text, isLine := strings.CutPrefix(node.Text, "//")
			directive, ours := strings.CutPrefix(strings.TrimLeft(text, " \t"), namespace)
			// Prose may start with the tool's name and a colon, and a doc comment may show an example.
			if !isLine || !ours || directive == "" || directive[0] == ' ' || text[0] == '\t' {
				continue
			}
			c := &Comment{Node: node}
			c.Rules, c.Problem = read(directive)
			c.place(fset.File(node.Pos()), file, group)
			comments = append(comments, c)
		}
	}
	return comments
}

func read(directive string) ([]string, error) {
	directive, _, _ = strings.Cut(directive, " // ")
	words := strings.Fields(directive)
	switch {
	case len(words) == 0 || words[0] != "ignore":
		return nil, errors.New("this is no directive of k8sguard, whose only one is " + usage)
	case len(words) == 1:
		return nil, errors.New("this comment names no rule; write " + usage)
	}
	ids := strings.Split(words[1], ",")
	for _, id := range ids {
		rule, err := rules.Find(id)
		if err != nil {
			return nil, err
		}
		if !rule.InSource {
			return nil, fmt.Errorf("%s is found in plans only, which comments do not reach; ignore it in .k8sguard.yaml", id)
		}
	}
	if len(words) == 2 {
		return nil, fmt.Errorf("this comment gives no reason to ignore %s; write %s", words[1], usage)
	}
	return ids, nil
}

func (c *Comment) place(lines *token.File, file *ast.File, group *ast.CommentGroup) {
	line := func(pos token.Pos) int { return lines.PositionFor(pos, false).Line }
	own := c.Node.Pos()
	var next ast.Node
	followsCode := false
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case nil, *ast.CommentGroup:
			return false
		case *ast.FuncDecl:
			if n.Doc == group || (n.Pos() <= own && own < n.End()) {
				c.Function = n
			}
		}
		if (n.Pos() < own && line(n.Pos()) == line(own)) || (n.End() <= own && line(n.End()) == line(own)) {
			followsCode = true
		}
		if next == nil && n.Pos() > own {
			next = n
		}
		return next == nil && (n.End() > own || line(n.End()) == line(own))
	})
	switch {
	case followsCode:
		c.from, c.to = lines.LineStart(line(own)), own
	case next != nil && line(next.Pos()) == line(group.End())+1:
		c.from, c.to = next.Pos(), next.End()
	}
}
