// Package graph holds what every front end produces and every rule reads: resources, their values
// and edges, and the steps between two states. It does no I/O.
package graph

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind says what a Value holds.
type Kind uint8

const (
	// Absent is the kind of a nil Value.
	Absent Kind = iota
	// Unknown is not known until the update runs, or could not be followed in source.
	Unknown
	// Hidden is a secret that cannot be read. Text holds its ciphertext, if there is one.
	Hidden
	Bool
	Number
	String
	// Symbol is a string in source that is known only to equal itself. Text is its identity.
	Symbol
	List
	Map
)

// Value is a resource's property. A nil Value is an absent one, and every method accepts it.
type Value struct {
	Kind Kind
	// Secret is set on a secret and on everything inside one.
	Secret bool
	// Text is the content of a scalar.
	Text string
	// Fields are a map's entries, sorted by key, or a list's items, with no key.
	Fields []Field
	// Source is set only on values evaluated from source.
	Source *ValueSource
}

// Field is one entry of a map or list.
type Field struct {
	Key   string
	Value *Value
}

// NewString returns a known string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewBool returns a known boolean.
func NewBool(b bool) *Value { return &Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewNumber returns a known number, spelt so that equal numbers have equal text.
func NewNumber(f float64) *Value {
	return &Value{Kind: Number, Text: strconv.FormatFloat(f, 'f', -1, 64)}
}

// NewUnknown returns a value about which nothing is known.
func NewUnknown() *Value { return &Value{Kind: Unknown} }

// NewList returns a list of the items.
func NewList(items ...*Value) *Value {
	fields := make([]Field, len(items))
	for i, item := range items {
		fields[i].Value = item
	}
	return &Value{Kind: List, Fields: fields}
}

// NewMap returns a map that owns fields. Absent values are dropped, as the provider drops nulls.
func NewMap(fields ...Field) *Value {
	fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Value == nil })
	slices.SortStableFunc(fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	return &Value{Kind: Map, Fields: fields}
}

// MarkSecret flags v and all that it holds as secret, and returns v.
func (v *Value) MarkSecret() *Value {
	if v != nil && !v.Secret {
		v.Secret = true
		for _, f := range v.Fields {
			f.Value.MarkSecret()
		}
	}
	return v
}

// Is reports whether v has the kind.
func (v *Value) Is(kind Kind) bool {
	if v == nil {
		return kind == Absent
	}
	return v.Kind == kind
}

// Opaque reports whether v is there but cannot be looked into.
func (v *Value) Opaque() bool { return v != nil && (v.Kind == Unknown || v.Kind == Hidden) }

// Closed reports whether all of v's entries are in view, so that a missing one is evidence.
func (v *Value) Closed() bool {
	return v == nil || (!v.Opaque() && v.Kind != Symbol && (v.Source == nil || !v.Source.Open))
}

var unknownInside = NewUnknown()

// Get follows keys through maps. What lies inside an opaque value is opaque, not absent.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v == nil || v.Opaque() {
			return v
		}
		found := v.field(key)
		if found == nil && !v.Closed() {
			return unknownInside
		}
		v = found
	}
	return v
}

func (v *Value) field(key string) *Value {
	if v.Kind != Map {
		return nil
	}
	i, ok := slices.BinarySearchFunc(v.Fields, key, func(f Field, key string) int { return strings.Compare(f.Key, key) })
	if !ok {
		return nil
	}
	return v.Fields[i].Value
}

// At follows a path, as Get follows keys.
func (v *Value) At(path Path) *Value {
	for _, segment := range path {
		switch {
		case !segment.IsIndex():
			v = v.Get(segment.Key)
		case v.Opaque():
			return v
		case v.Is(List) && segment.Index < len(v.Fields):
			v = v.Fields[segment.Index].Value
		default:
			return nil
		}
	}
	return v
}

// With returns a copy of v in which the value under keys is replaced. An opaque v is kept.
func (v *Value) With(replacement *Value, keys ...string) *Value {
	if len(keys) == 0 {
		return replacement
	}
	if v == nil {
		v = NewMap()
	}
	if v.Kind != Map {
		return v
	}
	fields := slices.DeleteFunc(slices.Clone(v.Fields), func(f Field) bool { return f.Key == keys[0] })
	changed := NewMap(append(fields, Field{keys[0], v.field(keys[0]).With(replacement, keys[1:]...)})...)
	changed.Secret, changed.Source = v.Secret, v.Source
	return changed
}

// Len is the number of entries in view.
func (v *Value) Len() int {
	if v == nil {
		return 0
	}
	return len(v.Fields)
}

// Items yields a list's items, and nothing for another kind.
func (v *Value) Items() iter.Seq2[int, *Value] {
	return func(yield func(int, *Value) bool) {
		if !v.Is(List) {
			return
		}
		for i, f := range v.Fields {
			if !yield(i, f.Value) {
				return
			}
		}
	}
}

// Entries yields a map's entries in key order, and nothing for another kind.
func (v *Value) Entries() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if !v.Is(Map) {
			return
		}
		for _, f := range v.Fields {
			if !yield(f.Key, f.Value) {
				return
			}
		}
	}
}

// Str returns a known string, or "". It may be secret: messages use Display.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// True reports whether v is true, as a boolean or as the text that settings and annotations use.
func (v *Value) True() bool { return (v.Is(Bool) || v.Is(String)) && v.Text == "true" }

// Identity returns text that is equal for equal names, or "" if v names nothing for certain.
func (v *Value) Identity() string {
	if v.Is(Symbol) {
		return "\x00" + v.Text
	}
	return v.Str()
}

// Display returns v as a message may show it. It never returns a secret.
func (v *Value) Display() string {
	switch {
	case v == nil:
		return ""
	case v.Secret || v.Kind == Hidden:
		return "[secret]"
	case v.Kind == Unknown:
		return "[unknown]"
	case v.Kind == Symbol && v.Source != nil && v.Source.Spelling != "":
		return "<" + v.Source.Spelling + ">"
	}
	return v.Text
}

// Walk calls visit for v and all that it holds, except below a value for which visit returns false.
// The path is reused between calls: clone it to keep it.
func (v *Value) Walk(visit func(Path, *Value) bool) { v.walk(make(Path, 0, 16), visit) }

func (v *Value) walk(path Path, visit func(Path, *Value) bool) {
	if v == nil || !visit(path, v) {
		return
	}
	for i, f := range v.Fields {
		f.Value.walk(append(path, v.segment(i)), visit)
	}
}

func (v *Value) segment(i int) Segment {
	if v.Kind == List {
		return Segment{Index: i}
	}
	return Segment{Key: v.Fields[i].Key, Index: noIndex}
}

// Holds reports whether v or anything in it has the kind.
func (v *Value) Holds(kind Kind) bool {
	return v != nil && (v.Kind == kind || slices.ContainsFunc(v.Fields, func(f Field) bool { return f.Value.Holds(kind) }))
}
