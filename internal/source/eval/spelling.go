package eval

import (
	"go/ast"
	"go/types"
	"strconv"
	"strings"
)

// maxSpelling keeps an expression in a message short.
const maxSpelling = 48

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxSpelling {
		return string(runes[:maxSpelling]) + "…"
	}
	return text
}

func spell(n ast.Node) string {
	if x, ok := n.(ast.Expr); ok {
		return shorten(types.ExprString(x))
	}
	return ""
}

// noteSpelling keeps the first expression seen for a symbol, so that it is always shown one way.
func (e *evaluator) noteSpelling(v *value) {
	if id := e.identity(v); v.spelling != nil && e.spellings[id] == nil {
		e.spellings[id] = v.spelling
	}
}

// spellAsCall shows text that a helper has made by the call. The helper's last expression would read
// the same for every argument.
func (e *evaluator) spellAsCall(v *value, c *invocation, start int) {
	call, isCall := c.at.node.(*ast.CallExpr)
	results := c.object.Signature().Results()
	if !isCall || results.Len() == 0 || !isString(results.At(0).Type()) || v.constant() {
		return
	}
	id := e.identity(v)
	if before, after, _ := strings.Cut(id, holeEnd); strings.HasPrefix(before, holeStart) && after == "" && !madeBefore(id, start) {
		e.spellings[id] = call
	}
}

// spelling shows a symbol as a sum, such as cfg.Name + "-db", however the program built it.
func (e *evaluator) spelling(v *value) string {
	e.noteSpelling(v)
	var terms []string
	for rest := e.identity(v); rest != ""; {
		literal, after, found := strings.Cut(rest, holeStart)
		if literal != "" {
			terms = append(terms, strconv.Quote(literal))
		}
		if !found {
			break
		}
		var digits string
		digits, rest, _ = strings.Cut(after, holeEnd)
		switch hole := holeStart + digits + holeEnd; {
		case e.generatedNames[hole] != nil:
			terms = append(terms, "name of "+e.generatedNames[hole].node.Name())
		case e.spellings[hole] != nil:
			terms = append(terms, spell(e.spellings[hole]))
		default:
			terms = append(terms, "…")
		}
	}
	return shorten(strings.Join(terms, " + "))
}
