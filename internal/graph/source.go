package graph

import "slices"

// ValueSource is what the linter knows of a value beyond its content.
type ValueSource struct {
	// Location is the expression to edit.
	Location *Location
	// Spelling shows a Symbol in messages, such as `cfg.Name + "-db"`.
	Spelling string
	// Open is set on a list or map that may hold entries that are not in view.
	Open bool
	// Guard holds the branches on which this list item or map entry is there.
	Guard Guard
	Marks []Mark
}

// ResourceSource is what the linter knows of a resource beyond its inputs and edges.
type ResourceSource struct {
	// Guard holds the branches on which the resource is created.
	Guard Guard
	// PossibleDependencies are edges that may exist: on some branches, or in options out of view.
	PossibleDependencies []URN
	// OpenOptions is set if options out of view may add a provider, a parent or ignoreChanges.
	OpenOptions bool
	// UnseenOptions identifies those options. Resources that differ in it may be in different clusters.
	UnseenOptions string
	// LateChildren is set on a component that registers its children after its constructor returns.
	LateChildren bool
	// MadeBy are the components whose constructors created the resource, as their child or not.
	MadeBy []URN
	// Marks are hazards of the resource as a whole, or of what the program does with its outputs.
	Marks []Mark
}

// MarkKind names a hazard that only evaluation of source can see.
type MarkKind uint8

const (
	// MapOrder is on a list or string whose order comes from iterating a map.
	MapOrder MarkKind = iota + 1
	// Volatile is on a value from the clock or a random source. Detail names the call.
	Volatile
	// OutputAsText is on a string into which an Output was formatted. Detail spells the operand.
	OutputAsText
	// UnawaitedWrite is on args written in an apply callback or goroutine that nobody waits for.
	// Detail spells what is written.
	UnawaitedWrite
	// LateWrite is on a resource whose args are written after its constructor took them.
	// Detail spells what is written.
	LateWrite
	// UnguardedRead is on a resource whose cluster-assigned output is dereferenced or indexed with no
	// check. Detail names the field.
	UnguardedRead
	// DataRead is on a Secret whose data output the program reads.
	DataRead
	// InApply is on a resource that is created inside an apply callback.
	InApply
)

// Mark ties a hazard to the place where the user should edit.
type Mark struct {
	Kind     MarkKind
	Location *Location
	Detail   string
	// Sometimes is set if the mark holds only on some branches.
	Sometimes bool
}

// Guard is a set of branches that are all taken. An empty one always holds.
type Guard []Branch

// Branch is one arm of one decision. Equal conditions may share a decision.
type Branch struct{ Decision, Arm int }

// Excludes reports whether the two guards can never hold together.
func (g Guard) Excludes(other Guard) bool {
	return slices.ContainsFunc(g, func(a Branch) bool {
		return slices.ContainsFunc(other, func(b Branch) bool { return a.Decision == b.Decision && a.Arm != b.Arm })
	})
}

// Implies reports whether other holds whenever g does.
func (g Guard) Implies(other Guard) bool {
	return !slices.ContainsFunc(other, func(b Branch) bool { return !slices.Contains(g, b) })
}

// Guard returns the branches on which the value is there.
func (v *Value) Guard() Guard {
	if v == nil || v.Source == nil {
		return nil
	}
	return v.Source.Guard
}

// Location returns the value's expression in source, or nil.
func (v *Value) Location() *Location {
	if v == nil || v.Source == nil {
		return nil
	}
	return v.Source.Location
}

// Guard returns the branches on which the resource is created.
func (r *Resource) Guard() Guard {
	if r.Source == nil {
		return nil
	}
	return r.Source.Guard
}

// OpenOptions reports whether some of the resource's options are out of view.
func (r *Resource) OpenOptions() bool { return r.Source != nil && r.Source.OpenOptions }

// PlacedMark is a mark with the path of the input that carries it, empty if the resource does.
type PlacedMark struct {
	Mark
	Path Path
}

// Marks returns the marks of one kind on the resource and in its inputs.
func (r *Resource) Marks(kind MarkKind) []PlacedMark {
	if r.Source == nil {
		return nil
	}
	var found []PlacedMark
	collect := func(path Path, marks []Mark) {
		for _, m := range marks {
			if m.Kind == kind {
				found = append(found, PlacedMark{m, slices.Clone(path)})
			}
		}
	}
	collect(nil, r.Source.Marks)
	r.Inputs.Walk(func(path Path, v *Value) bool {
		if v.Source != nil {
			collect(path, v.Source.Marks)
		}
		return true
	})
	return found
}

// GeneratedName is the symbol for the name that Pulumi will give an auto-named resource.
func GeneratedName(r URN) *Value {
	return &Value{Kind: Symbol, Text: "name of " + string(r), Source: &ValueSource{Spelling: "name of " + r.Name()}}
}
