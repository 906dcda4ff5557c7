package eval

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"

	"github.com/k8sguard/k8sguard/internal/graph"
)

type kind uint8

const (
	// kindSymbol is a value that is known only to equal itself.
	kindSymbol kind = iota
	kindString
	kindNumber
	kindBool
	kindNil
	kindList
	kindDict
	kindObject
	kindPointer
	kindFunction
	kindResource
	kindOption
	// kindChoice is one of two values, by a decision.
	kindChoice
	kindTuple
)

// value is what an expression evaluates to. An Output is the value that it will resolve to, flagged.
// Values are shared, so they are copied to be changed; what a program can change lives in cells.
type value struct {
	kind kind
	// output is set on a pulumi.Output.
	output bool
	// failure is set on an error that is not nil.
	failure bool
	// position is set on a loop's counter.
	position bool
	// unset is set on a symbol that means the same as giving no value.
	unset bool
	// text is a constant's content, an option's name or a symbol's identity. An identity is literal
	// text with holes, so that a+"-db" and Sprintf("%s-db", a) have the same one.
	text string
	// typ is the dynamic type, or for a symbol the best static one.
	typ types.Type
	// spelling is the first expression that gave a symbol or a choice.
	spelling ast.Expr
	flow     *flow
	// grown is the time at which a list or string was made by adding to another.
	grown int

	root   *root
	origin *origin
	logic  *logic

	list     *list
	dict     *dict
	object   *object
	cell     *cell
	function *function
	resource *resource
	fork     *fork
	// parts are a tuple's values or an option's arguments.
	parts []*value
}

// root is shared by a symbol and all that is selected from it.
type root struct {
	life
	// lent are resources that code out of view could have stored in it.
	lent []*resource
	// copy tells an apply callback's own copy of a symbol from the original, which it equals.
	copy string
}

// storage is the key under which writes to a symbol are kept.
func (v *value) storage() string {
	if v.root == nil {
		return v.text
	}
	return v.text + v.root.copy
}

// origin says which output of which resource a symbol is.
type origin struct {
	resource *resource
	// path has Go's field names, each after a dot, and no indexes.
	path string
}

// site is a node as one call of its function met it.
type site struct {
	node  ast.Node
	frame *frame
}

// mark is a hazard that travels with a value.
type mark struct {
	kind   graph.MarkKind
	at     site
	detail string
	serial int
	// sometimes is set if the hazard holds only on some branches.
	sometimes bool
	// uses are the resources whose outputs were formatted.
	uses []*resource
	// origin is the output that was read with no check.
	origin *origin
}

// flow is what a value carries besides its content. A nil flow is empty, and none is ever changed.
type flow struct {
	// uses are the resources whose outputs the value holds, and may those that it could hold.
	uses, may []*resource
	marks     []*mark
	secret    bool
}

func union[T comparable](a, b []T, serial func(T) int) []T {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	both := slices.Concat(a, b)
	slices.SortFunc(both, func(x, y T) int { return cmp.Compare(serial(x), serial(y)) })
	return slices.Compact(both)
}

func unionResources(a, b []*resource) []*resource {
	return union(a, b, func(r *resource) int { return r.serial })
}

func (f *flow) join(other *flow) *flow {
	if f == nil || f == other {
		return other
	}
	if other == nil {
		return f
	}
	return &flow{
		uses: unionResources(f.uses, other.uses), may: unionResources(f.may, other.may),
		marks:  union(f.marks, other.marks, func(m *mark) int { return m.serial }),
		secret: f.secret || other.secret,
	}
}

// resources returns all that the value holds or could hold.
func (f *flow) resources() []*resource {
	if f == nil {
		return nil
	}
	return unionResources(f.uses, f.may)
}

// onSomeRuns is the flow's hazards, for a value that a race may or may not deliver.
func (f *flow) onSomeRuns() *flow {
	if f == nil || len(f.marks) == 0 {
		return nil
	}
	kept := &flow{}
	for _, m := range f.marks {
		doubtful := *m
		doubtful.sometimes = true
		kept.marks = append(kept.marks, &doubtful)
	}
	return kept
}

// doubted is what is left of the flow after code that is out of view.
func (f *flow) doubted() *flow {
	if held := f.resources(); len(held) > 0 {
		return &flow{may: held}
	}
	return nil
}

// edges is the flow without its marks.
func (f *flow) edges() *flow {
	if f == nil || len(f.marks) == 0 {
		return f
	}
	return &flow{uses: f.uses, may: f.may, secret: f.secret}
}

// content is the flow without its edges.
func (f *flow) content() *flow {
	if f == nil || (len(f.marks) == 0 && !f.secret) {
		return nil
	}
	return &flow{marks: f.marks, secret: f.secret}
}

func (f *flow) find(kind graph.MarkKind) *mark {
	if f != nil {
		for _, m := range f.marks {
			if m.kind == kind {
				return m
			}
		}
	}
	return nil
}

func (f *flow) without(kind graph.MarkKind) *flow {
	if f.find(kind) == nil {
		return f
	}
	rest := *f
	rest.marks = slices.DeleteFunc(slices.Clone(f.marks), func(m *mark) bool { return m.kind == kind })
	return &rest
}

func marked(m *mark) *flow { return &flow{marks: []*mark{m}} }

var (
	null = &value{kind: kindNil}
	// missing is what a map's entry holds on the branches where the map lacks it.
	missing = &value{kind: kindNil, unset: true}
	yes     = &value{kind: kindBool, text: "true"}
	no      = &value{kind: kindBool, text: "false"}
)

func str(text string) *value { return &value{kind: kindString, text: text} }
func number(n int) *value    { return &value{kind: kindNumber, text: strconv.Itoa(n)} }
func tuple(parts ...*value) *value {
	return &value{kind: kindTuple, parts: parts}
}

func boolean(b bool) *value {
	if b {
		return yes
	}
	return no
}

func (v *value) clone() *value {
	c := *v
	return &c
}

func (v *value) constant() bool {
	return v.kind == kindString || v.kind == kindNumber || v.kind == kindBool
}

func (v *value) integer() (int, bool) {
	if v.kind != kindNumber {
		return 0, false
	}
	n, err := strconv.Atoi(v.text)
	return n, err == nil
}

// first returns a call's first result.
func (v *value) first() *value {
	if v.kind != kindTuple {
		return v
	}
	if len(v.parts) == 0 {
		return null
	}
	return v.parts[0]
}

func (v *value) with(f *flow) *value {
	if f == nil || f == v.flow {
		return v
	}
	c := v.clone()
	c.flow = v.flow.join(f)
	return c
}

func (v *value) asOutput() *value {
	if v.output {
		return v
	}
	c := v.clone()
	c.output = true
	return c
}

// partOf returns v as taken out of whole.
func (v *value) partOf(whole *value) *value {
	if whole.output {
		v = v.asOutput()
	}
	return v.with(whole.flow)
}

func (e *evaluator) tick() int {
	e.clock++
	return e.clock
}

func (e *evaluator) newMark(kind graph.MarkKind, at site, detail string) *mark {
	return &mark{kind: kind, at: at, detail: detail, serial: e.tick()}
}

const holeStart, holeEnd = "\x01", "\x02"

// holeText is the identity of what was made at the time.
func holeText(time int) string { return holeStart + strconv.Itoa(time) + holeEnd }

// hole returns a short identity for the description, the same each time.
func (e *evaluator) hole(description string) string {
	text, ok := e.holes[description]
	if !ok {
		text = holeText(e.tick())
		e.holes[description] = text
	}
	return text
}

// fresh returns a symbol that equals no other.
func (e *evaluator) fresh(f *flow) *value {
	return &value{text: holeText(e.tick()), flow: f, root: &root{life: e.now()}}
}

// derived returns the symbol for an operation that gives equal results for equal operands.
func (e *evaluator) derived(operation string, operands ...*value) *value {
	v := &value{}
	for _, operand := range operands {
		operation += "\x00" + e.identity(operand)
		if v.flow = v.flow.join(operand.flow); operand.kind == kindChoice {
			v.flow = v.flow.join(e.gather(operand))
		}
	}
	v.text = e.hole(operation)
	return v
}

// identity returns text that is equal for values that are known to be equal.
func (e *evaluator) identity(v *value) string {
	switch v.kind {
	case kindSymbol, kindString, kindNumber, kindBool:
		return v.text
	case kindNil:
		return e.hole("nil")
	case kindList:
		return holeText(v.list.born)
	case kindDict:
		return holeText(v.dict.born)
	case kindObject:
		return holeText(v.object.born)
	case kindResource:
		return holeText(v.resource.serial)
	case kindPointer:
		if target := e.narrow(v.cell.value); target.kind != kindPointer && target.kind != kindChoice {
			return e.identity(target)
		}
	case kindChoice:
		f := v.fork
		if f.identity == "" {
			f.identity = e.identity(f.yes)
			if other := e.identity(f.no); other != f.identity {
				f.identity = e.hole("if\x00" + strconv.Itoa(f.decision) + "\x00" + f.identity + "\x00" + other)
			}
		}
		return f.identity
	}
	return holeText(e.tick())
}

// maxText bounds a string that a program doubles again and again.
const maxText = 1 << 16

// concat joins strings.
func (e *evaluator) concat(parts ...*value) *value {
	joined := &value{kind: kindString, grown: e.tick(), typ: types.Typ[types.String]}
	for _, part := range parts {
		if !part.constant() {
			joined.kind = kindSymbol
			e.noteSpelling(part)
		}
		joined.text += e.identity(part)
		joined.flow = joined.flow.join(e.gather(part))
		if len(joined.text) > maxText {
			joined.kind, joined.text = kindSymbol, holeText(e.tick())
		}
	}
	e.spend(len(joined.text) / 256)
	return joined
}
