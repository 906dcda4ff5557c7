package fix

import (
	"cmp"
	"fmt"
	"go/format"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
)

// Change is a file before and after fixes.
type Change struct {
	File          string
	Before, After []byte
	// Fixes counts those that it holds.
	Fixes int
}

// Diff returns the change as a unified diff, with the file under the name.
func (c Change) Diff(name string) []byte { return diff.Diff(name, c.Before, name, c.After) }

// Span is an Edit by offsets in its file.
type Span struct {
	Start, End int
	Text       string
}

// Spans returns the name of the fix's file and its edits there.
func (f *Fix) Spans() (string, []Span) {
	file := f.Package.Fset.File(f.Edits[0].Pos)
	spans := make([]Span, len(f.Edits))
	for i, edit := range f.Edits {
		spans[i] = Span{file.Offset(edit.Pos), file.Offset(edit.End), edit.Text}
	}
	return file.Name(), spans
}

// Apply works out the fixed and formatted files, and writes none. A fix that overlaps an earlier one
// is left out, and is offered again by the next run.
func Apply(fixes []*Fix) ([]Change, error) {
	var changes []Change
	accepted := map[string][]Span{}
	for _, f := range fixes {
		name, spans := f.Spans()
		i := slices.IndexFunc(changes, func(c Change) bool { return c.File == name })
		if i < 0 {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			if len(content) != f.Package.Fset.File(f.Edits[0].Pos).Size() {
				return nil, fmt.Errorf("%s changed while it was being checked", name)
			}
			i, changes = len(changes), append(changes, Change{File: name, Before: content})
		}
		spans = slices.DeleteFunc(spans, func(s Span) bool { return slices.Contains(accepted[name], s) })
		if !slices.ContainsFunc(spans, func(s Span) bool {
			return slices.ContainsFunc(accepted[name], func(other Span) bool { return s.Start < other.End && other.Start < s.End })
		}) {
			accepted[name] = append(accepted[name], spans...)
			changes[i].Fixes++
		}
	}
	for i, c := range changes {
		spans := accepted[c.File]
		slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
		var edited []byte
		done := 0
		for _, s := range slices.Compact(spans) {
			edited, done = append(append(edited, c.Before[done:s.Start]...), s.Text...), s.End
		}
		var err error
		if changes[i].After, err = format.Source(append(edited, c.Before[done:]...)); err != nil {
			return nil, fmt.Errorf("the fixes to %s do not parse, which is a fault in k8sguard: %w", c.File, err)
		}
	}
	return changes, nil
}
