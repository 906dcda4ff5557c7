package graph

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Path leads from a resource's inputs to one property.
type Path []Segment

// Segment is a map's key or a list's index. The key "*" in a pattern matches either.
type Segment struct {
	Key   string
	Index int
}

const noIndex = -1

// IsIndex reports whether the segment selects a list item.
func (s Segment) IsIndex() bool { return s.Index != noIndex }

// IsWildcard reports whether the segment, in a pattern, matches every key and index.
func (s Segment) IsWildcard() bool { return s.Key == "*" }

// Keys returns the path through the keys.
func Keys(keys ...string) Path { return Path(nil).Key(keys...) }

// Key returns a new path that goes on through the keys.
func (p Path) Key(keys ...string) Path {
	longer := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		longer = append(longer, Segment{Key: key, Index: noIndex})
	}
	return longer
}

// Index returns a new path that goes on to a list's item.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Segment{Index: i}) }

// Covers reports whether the pattern p matches other or one of its ancestors.
func (p Path) Covers(other Path) bool { return len(p) <= len(other) && p.Overlaps(other) }

// Overlaps reports whether the pattern p and other agree as far as the shorter goes.
func (p Path) Overlaps(other Path) bool {
	for i := range min(len(p), len(other)) {
		if p[i] != other[i] && !p[i].IsWildcard() {
			return false
		}
	}
	return true
}

// Public cuts the path where it enters a secret in any of the values, whose keys are secret too.
func (p Path) Public(values ...*Value) Path {
	for n := 1; n < len(p); n++ {
		for _, v := range values {
			if at := v.At(p[:n]); at != nil && (at.Secret || at.Kind == Hidden) {
				return p[:n]
			}
		}
	}
	return p
}

// String spells the path as Pulumi's ignoreChanges does.
func (p Path) String() string {
	var b strings.Builder
	for i, s := range p {
		switch {
		case s.IsIndex():
			b.WriteString("[" + strconv.Itoa(s.Index) + "]")
		case s.Key == "" || strings.ContainsAny(s.Key, `."[]`):
			b.WriteString(`["` + strings.ReplaceAll(s.Key, `"`, `\"`) + `"]`)
		case i > 0:
			b.WriteString("." + s.Key)
		default:
			b.WriteString(s.Key)
		}
	}
	return b.String()
}

// Select calls visit for each value in v that the pattern matches.
func (v *Value) Select(pattern Path, visit func(Path, *Value)) { v.selectFrom(nil, pattern, visit) }

func (v *Value) selectFrom(at, rest Path, visit func(Path, *Value)) {
	switch {
	case v == nil:
	case len(rest) == 0:
		visit(slices.Clone(at), v)
	case v.Opaque():
	case rest[0].IsWildcard():
		for i, f := range v.Fields {
			f.Value.selectFrom(append(at, v.segment(i)), rest[1:], visit)
		}
	default:
		v.At(rest[:1]).selectFrom(append(at, rest[0]), rest[1:], visit)
	}
}

// ParsePath reads a path as Pulumi spells it, such as spec.items[*].name.
func ParsePath(text string) (Path, error) {
	parsed, err := resource.ParsePropertyPath(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a property path: %w", text, err)
	}
	var path Path
	for _, segment := range parsed {
		switch segment := segment.(type) {
		case string:
			path = path.Key(segment)
		case int:
			if segment < 0 {
				return nil, fmt.Errorf("%q is not a property path: it has a negative index", text)
			}
			path = path.Index(segment)
		}
	}
	if len(path) == 0 {
		return nil, errors.New("a property path cannot be empty")
	}
	return path, nil
}

// ParsePaths reads the paths of a resource option. One that does not parse matches nothing.
func ParsePaths(texts []string) []Path {
	var paths []Path
	for _, text := range texts {
		if path, err := ParsePath(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
