package eval

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// wirer gives one resource's args the shape in which Pulumi sends them.
type wirer struct {
	e        *evaluator
	resource *resource
	// edges are those of the top-level input being read.
	edges *flow
	depth int
}

// slot is where a value goes.
type slot struct {
	at  site
	typ types.Type
}

// maxWireDepth ends args that contain themselves.
const maxWireDepth = 40

func (w *wirer) inputs(args *value, transformed bool) *graph.Value {
	r, node := w.resource, w.resource.node
	inputs := cmp.Or(w.value(args, slot{at: r.at}), graph.NewMap())
	r.mayDependOn(w.edges.resources())
	if inputs.Kind != graph.Map {
		inputs = &graph.Value{Kind: graph.Map, Source: &graph.ValueSource{Open: true}}
	}
	for _, field := range []string{"name", "namespace"} {
		if given := inputs.Get("metadata", field); given.Is(graph.String) && given.Text == "" {
			inputs = inputs.With(nil, "metadata", field)
		}
	}
	if transformed {
		if inputs.Get("metadata") == nil {
			inputs = inputs.With(graph.NewUnknown(), "metadata")
		}
		inputs.Walk(func(_ graph.Path, v *graph.Value) bool {
			if v.Kind == graph.Map && v.Source != nil {
				v.Source.Open = true
			}
			return true
		})
	}
	if node.Type == "kubernetes:core/v1:Secret" {
		for _, field := range kube.DataFields {
			for _, v := range inputs.Get(field).Entries() {
				v.MarkSecret()
			}
		}
	}
	return inputs
}

// name returns the resource's Pulumi name.
func (w *wirer) name(name *value) *graph.Value {
	w.depth++
	return w.value(name, slot{w.resource.at, types.Typ[types.String]})
}

// read returns the inputs of a resource that is read by its id, "namespace/name" or "name".
func (w *wirer) read(id *value) *graph.Value {
	w.resource.mayDependOn(w.e.gather(id).resources())
	metadata := graph.NewUnknown()
	if namespace, name, ok := strings.Cut(id.text, "/"); id.kind == kindString || (id.kind == kindSymbol && ok) {
		if !ok {
			name = namespace
		}
		if metadata = graph.NewMap(graph.Field{Key: "name", Value: w.text(name)}); ok {
			metadata = metadata.With(w.text(namespace), "namespace")
		}
	}
	inputs := graph.NewMap(graph.Field{Key: "metadata", Value: metadata})
	inputs.Source = &graph.ValueSource{Open: true}
	return inputs
}

func (w *wirer) branches() guard { return w.e.guard.beyond(w.resource.guard) }

func (w *wirer) cell(c *cell, t types.Type, outer site) *graph.Value {
	c.takenBy = w.resource
	if c.at.node != nil {
		outer = c.at
	}
	return w.value(w.e.load(c), slot{outer, t})
}

func (w *wirer) value(v *value, s slot) *graph.Value {
	e := w.e
	e.spend(1)
	v = e.narrow(v)
	w.edges = w.edges.join(v.flow.edges())
	if v.typ != nil && (s.typ == nil || !holdsString(s.typ)) && v.kind == kindSymbol {
		s.typ = v.typ
	}
	out := w.content(v, s)
	if out == nil {
		return nil
	}
	if out.Source == nil {
		out.Source = &graph.ValueSource{}
	}
	if v.kind != kindChoice && v.kind != kindPointer {
		out.Source.Guard = w.branches().export()
	}
	if out.Source.Location == nil {
		out.Source.Location = w.resource.stack.locate(s.at)
	}
	if v.flow != nil {
		for _, m := range v.flow.marks {
			w.mark(out, m)
		}
		if v.flow.secret {
			out.MarkSecret()
		}
	}
	return out
}

func (w *wirer) mark(out *graph.Value, m *mark) {
	if m.origin != nil {
		if !w.e.checked[*m.origin] {
			w.e.markResource(m.origin.resource, m)
		}
		return
	}
	exported := w.resource.stack.export(m, len(w.branches()) > 0)
	if !slices.ContainsFunc(out.Source.Marks, func(seen graph.Mark) bool { return seen.Kind == m.kind && seen.Location == exported.Location }) {
		out.Source.Marks = append(out.Source.Marks, exported)
	}
}

func (w *wirer) content(v *value, s slot) *graph.Value {
	if w.depth > maxWireDepth {
		return graph.NewUnknown()
	}
	switch v.kind {
	case kindNil:
		return nil
	case kindString:
		return graph.NewString(v.text)
	case kindNumber:
		return &graph.Value{Kind: graph.Number, Text: v.text}
	case kindBool:
		return graph.NewBool(v.text == "true")
	case kindSymbol:
		return w.symbol(v, s)
	case kindChoice:
		return w.choice(v, s)
	case kindList:
		return w.list(v, s)
	case kindDict:
		return w.dict(v.dict, s)
	case kindObject:
		if v.object.resource == nil {
			return w.object(v.object, s)
		}
	case kindPointer:
		if w.e.resourceOf(v) == nil && w.e.narrow(v.cell.value).kind != kindPointer {
			v.cell.takenBy = w.resource
			return w.value(w.e.load(v.cell), s)
		}
	}
	w.edges = w.edges.join(w.e.gather(v).doubted())
	return graph.NewUnknown()
}

func (w *wirer) symbol(v *value, s slot) *graph.Value {
	e := w.e
	if v.unset {
		return nil
	}
	if !v.output {
		e.takenSymbols[v.storage()] = w.resource
		if shadow := e.shadows[v.storage()]; shadow != nil {
			return w.content(shadow, s)
		}
	}
	// A number that is not known is still there, which an unknown value need not be.
	if !holdsString(s.typ) && !isNumeric(s.typ) {
		return graph.NewUnknown()
	}
	e.noteSpelling(v)
	return w.text(v.text)
}

// text returns the string or symbol with the identity.
func (w *wirer) text(identity string) *graph.Value {
	if r := w.e.generatedNames[identity]; r != nil {
		return graph.GeneratedName(r.node.URN)
	}
	if !strings.Contains(identity, holeStart) {
		return graph.NewString(identity)
	}
	return &graph.Value{Kind: graph.Symbol, Text: identity, Source: &graph.ValueSource{Spelling: w.e.spelling(&value{text: identity})}}
}

func (w *wirer) list(v *value, s slot) *graph.Value {
	e := w.e
	out := &graph.Value{Kind: graph.List, Source: &graph.ValueSource{}}
	w.depth++
	for _, it := range e.present(v) {
		if it.order != nil {
			w.mark(out, it.order)
		}
		e.under(it.guard, func() {
			element := w.cell(it.cell, nil, s.at)
			switch {
			case it.rest:
				out.Source.Open = true
				if element != nil {
					out.Source.Marks = append(out.Source.Marks, element.Source.Marks...)
				}
			case element != nil:
				if (it.moved || it.order != nil) && forgetExpansions(element) && it.order != nil {
					w.resource.stack.expands[w.resource.stack.locate(it.order.at)] = true
				}
				out.Fields = append(out.Fields, graph.Field{Value: element})
			}
		})
	}
	w.depth--
	return out
}

// forgetExpansions hides $(VAR) in an item whose position is not known, since its meaning depends on that.
// It reports whether there was any.
func forgetExpansions(element *graph.Value) bool {
	text := element.Get("value")
	if text == nil || !strings.Contains(text.Text, "$(") {
		return false
	}
	text.Kind, text.Text = graph.Unknown, ""
	return true
}

// member reads a field or entry. At the top level it records whose outputs the input uses.
func (w *wirer) member(key string, c *cell, t types.Type, outer site) graph.Field {
	r, others := w.resource, w.edges
	top := w.depth == 0 && key != "otherFields"
	if top {
		w.edges = nil
	}
	if key != "otherFields" {
		w.depth++
		defer func() { w.depth-- }()
	}
	field := graph.Field{Key: key, Value: w.cell(c, t, outer)}
	if top && w.edges != nil {
		r.mayDependOn(w.edges.may)
		for _, used := range w.edges.uses {
			if used.stack == r.stack {
				if r.node.PropertyDependencies == nil {
					r.node.PropertyDependencies = map[string][]graph.URN{}
				}
				r.node.PropertyDependencies[key] = append(r.node.PropertyDependencies[key], used.node.URN)
			}
		}
	}
	if top {
		w.edges = others
	}
	return field
}

func (w *wirer) dict(d *dict, s slot) *graph.Value {
	d.takenBy = w.resource
	source := &graph.ValueSource{Open: d.rest != nil || d.symbolic}
	if d.rest != nil {
		w.edges = w.edges.join(d.rest.flow.edges())
	}
	var fields []graph.Field
	for _, en := range d.entries {
		if field := w.member(en.key.text, en.cell, nil, s.at); en.key.constant() {
			fields = append(fields, field)
		} else if field.Value != nil {
			// The entry has no place in the map, but its hazards are real.
			field.Value.Walk(func(_ graph.Path, v *graph.Value) bool {
				if v.Source != nil {
					source.Marks = append(source.Marks, v.Source.Marks...)
				}
				return true
			})
		}
	}
	out := graph.NewMap(fields...)
	out.Source = source
	return out
}

func (w *wirer) object(o *object, s slot) *graph.Value {
	o.takenBy = w.resource
	source := &graph.ValueSource{Open: o.base != nil}
	declared, _ := core(pointee(o.typ)).(*types.Struct)
	var fields []graph.Field
	for _, name := range o.sortedFields() {
		c := o.fields[name]
		if c.at.node == nil && c.race == nil {
			// It has only been read.
			c.takenBy = w.resource
			continue
		}
		key, t := wireName(declared, name)
		field := w.member(key, c, t, s.at)
		if key != "otherFields" {
			fields = append(fields, field)
		} else if other := field.Value; other != nil {
			fields = append(fields, other.Fields...)
			source.Open, source.Marks = source.Open || !other.Closed(), other.Source.Marks
		}
	}
	out := graph.NewMap(fields...)
	out.Source = source
	return out
}

// wireName goes by the field's tag. The args of a resource have none, and differ in the first letter only.
func wireName(declared *types.Struct, name string) (string, types.Type) {
	key := strings.ToLower(name[:1]) + name[1:]
	for i := 0; declared != nil && i < declared.NumFields(); i++ {
		if field := declared.Field(i); field.Name() == name {
			tag, _, _ := strings.Cut(reflect.StructTag(declared.Tag(i)).Get("pulumi"), ",")
			return cmp.Or(tag, key), field.Type()
		}
	}
	return key, nil
}

func (w *wirer) choice(v *value, s slot) *graph.Value {
	e, decision := w.e, v.fork.decision
	var ifYes, ifNo *graph.Value
	e.under(guard{{decision: decision, arm: armYes}}, func() { ifYes = w.value(v.fork.yes, s) })
	e.under(guard{{decision: decision, arm: armNo}}, func() { ifNo = w.value(v.fork.no, s) })
	merged := w.merge(decision, ifYes, ifNo)
	if merged.Is(graph.Symbol) && ifYes != nil && ifNo != nil && ifYes.Text != ifNo.Text {
		merged.Text = e.identity(v)
		merged.Source.Spelling = e.spelling(v)
	}
	return merged
}

// merge returns one value that has all that either arm of a decision has, each part with its guard.
func (w *wirer) merge(decision int, a, b *graph.Value) *graph.Value {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	w.e.spend(1)
	out := &graph.Value{Kind: a.Kind, Text: a.Text, Secret: a.Secret || b.Secret, Source: &graph.ValueSource{
		Location: a.Source.Location, Spelling: a.Source.Spelling, Open: a.Source.Open || b.Source.Open,
		Marks: slices.Concat(a.Source.Marks, b.Source.Marks),
		Guard: slices.DeleteFunc(slices.Clone(a.Source.Guard), func(x graph.Branch) bool { return !slices.Contains(b.Source.Guard, x) }),
	}}
	switch {
	case a.Kind == graph.List && b.Kind == graph.List:
		out.Fields = slices.Concat(a.Fields, b.Fields)
	case a.Kind == graph.Map && b.Kind == graph.Map:
		fields := slices.Clone(a.Fields)
		for _, other := range b.Fields {
			if i := slices.IndexFunc(a.Fields, func(f graph.Field) bool { return f.Key == other.Key }); i >= 0 {
				fields[i].Value = w.merge(decision, fields[i].Value, other.Value)
			} else {
				fields = append(fields, other)
			}
		}
		out.Fields = graph.NewMap(fields...).Fields
	case a.Kind == b.Kind && a.Text == b.Text:
	case (a.Is(graph.String) || a.Is(graph.Symbol)) && (b.Is(graph.String) || b.Is(graph.Symbol)):
		either := w.e.choose(decision, &value{text: a.Text}, &value{text: b.Text})
		out.Kind, out.Text, out.Source.Spelling = graph.Symbol, w.e.identity(either), cmp.Or(a.Source.Spelling, b.Source.Spelling)
	case a.Opaque() && (b.Kind == graph.Map || b.Kind == graph.List):
		out.Kind, out.Fields, out.Source.Open = b.Kind, b.Fields, true
	case b.Opaque() && (a.Kind == graph.Map || a.Kind == graph.List):
		out.Fields, out.Source.Open = a.Fields, true
	default:
		out.Kind, out.Text = graph.Unknown, ""
	}
	return out
}
