package graph

import (
	"slices"
	"strings"
)

// Doubt says why a change or a step may not happen after all. A larger one is less sure.
type Doubt uint8

const (
	// Certain means that it happens.
	Certain Doubt = iota
	// UnknownValue means that a value is unknown or has vanished in the preview, and may turn out the same.
	UnknownValue
	// Sealed means that a secret could not be compared.
	Sealed
)

// Change is one property that differs, or may differ, between two states of a resource.
type Change struct {
	Path     Path
	Old, New *Value
	Doubt    Doubt
	// Forces is set if the change makes Pulumi replace the resource.
	Forces bool
	// VanishedFrom is the resource whose cluster-assigned value the property held and has lost.
	VanishedFrom *Resource
}

// Diff lists the properties that differ or may differ. Lists are compared by position.
func Diff(old, current *Value) []Change {
	var changes []Change
	diff(make(Path, 0, 16), old, current, &changes)
	return changes
}

func diff(path Path, old, current *Value, changes *[]Change) {
	add := func(doubt Doubt) {
		*changes = append(*changes, Change{Path: slices.Clone(path), Old: old, New: current, Doubt: doubt})
	}
	switch {
	case old == nil && current == nil:
	case current.Is(Unknown) || old.Is(Unknown):
		add(UnknownValue)
	case old == nil || current == nil:
		add(Certain)
	case old.Kind == Hidden || current.Kind == Hidden:
		if sameCiphertext := old.Kind == current.Kind && old.Text != "" && old.Text == current.Text; !sameCiphertext {
			add(Sealed)
		}
	case old.Kind != current.Kind || old.Text != current.Text:
		add(Certain)
	case old.Kind == List:
		for i := range max(len(old.Fields), len(current.Fields)) {
			item := append(path, Segment{Index: i})
			diff(item, old.At(item[len(path):]), current.At(item[len(path):]), changes)
		}
	case old.Kind == Map:
		diffMaps(path, old.Fields, current.Fields, changes)
	}
}

func diffMaps(path Path, old, current []Field, changes *[]Change) {
	for len(old) > 0 || len(current) > 0 {
		var before, after Field
		switch {
		case len(current) == 0 || (len(old) > 0 && old[0].Key < current[0].Key):
			before, after.Key, old = old[0], old[0].Key, old[1:]
		case len(old) == 0 || current[0].Key < old[0].Key:
			after, current = current[0], current[1:]
		default:
			before, after, old, current = old[0], current[0], old[1:], current[1:]
		}
		// The engine strips such keys, at every depth, from what it sends to a pack.
		if !strings.HasPrefix(after.Key, "__") {
			diff(append(path, Segment{Key: after.Key, Index: noIndex}), before.Value, after.Value, changes)
		}
	}
}
