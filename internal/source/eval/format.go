package eval

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

func (e *evaluator) fmtFunction(c *invocation) *value {
	switch name := c.object.Name(); name {
	case "Sprintf", "Sprint", "Sprintln":
		return e.printed(c, name == "Sprintf", 0)
	case "Errorf":
		failure := e.fresh(nil)
		failure.failure = true
		return failure
	}
	return nil
}

// printed is the text that one of fmt's functions makes of its arguments, from the first on.
func (e *evaluator) printed(c *invocation, formatted bool, first int) *value {
	operands := e.asList(c.last())
	items := e.present(operands)
	values := make([]*value, len(items))
	for i, it := range items {
		values[i] = e.asText(e.load(it.cell), it.cell.at, c.at)
	}
	if !formatted || !e.exact(operands) {
		return e.derived(c.object.Name(), append(values, c.arg(first))...).grownAt(e.tick()).with(e.gather(tuple(values...)).content())
	}
	return e.format(c.arg(first), values)
}

func (v *value) grownAt(time int) *value {
	v.grown = time
	return v
}

// asText returns an operand as fmt sees it: an Output is a struct with a pointer in it, not its value.
func (e *evaluator) asText(v *value, operand, call site) *value {
	outputs, others := 0, 0
	var count func(v *value, depth int)
	count = func(v *value, depth int) {
		e.visit(v, func(v *value) {
			switch {
			case v.output:
				outputs++
			case v.kind == kindList && depth == 0:
				for _, it := range e.present(v) {
					count(it.cell.value, 1)
				}
			default:
				others++
			}
		})
	}
	var static types.Type
	if x, ok := operand.node.(ast.Expr); ok {
		static = operand.frame.pkg.Info.TypeOf(x)
	}
	if _, plain := core(static).(*types.Basic); plain {
		return v
	}
	if count(v, 0); outputs == 0 {
		return v
	}
	m := e.newMark(graph.OutputAsText, call, spell(operand.node))
	m.sometimes, m.uses = others > 0 && e.narrow(v).kind == kindChoice, e.gather(v).resources()
	// The edge is what the author meant, and the cure brings it, so its lack is not a second finding.
	return e.fresh(marked(m).join(e.gather(v).doubted()))
}

// format is Sprintf. Plain verbs give the same identity as concatenation does.
func (e *evaluator) format(layout *value, operands []*value) *value {
	if layout.kind != kindString {
		return e.derived("Sprintf", append(operands, layout)...).grownAt(e.tick()).with(e.gather(tuple(operands...)))
	}
	var parts []*value
	next := 0
	for rest := layout.text; rest != ""; {
		literal, after, found := strings.Cut(rest, "%")
		end := strings.IndexFunc(after, func(r rune) bool { return !strings.ContainsRune("+-# 0123456789.[]*", r) })
		if parts = append(parts, str(literal)); !found || end < 0 {
			break
		}
		flags, verb := after[:end], after[end:end+1]
		if rest = after[end+1:]; verb == "%" {
			parts = append(parts, str("%"))
			continue
		}
		if before, numbered, ok := strings.Cut(flags, "["); ok {
			position, _ := strconv.Atoi(strings.TrimSuffix(numbered, "]"))
			flags, next = before, position-1
		}
		next += strings.Count(flags, "*")
		switch {
		case next < 0 || next >= len(operands) || verb == "T":
			parts = append(parts, e.fresh(nil))
		case flags == "" && slices.Contains([]string{"s", "v", "d", "t"}, verb) && method(operands[next].typ, "String") == nil:
			parts = append(parts, operands[next])
		default:
			parts = append(parts, e.derived("%"+flags+verb, operands[next]).with(e.gather(operands[next])))
		}
		next++
	}
	return e.concat(parts...).with(layout.flow)
}
