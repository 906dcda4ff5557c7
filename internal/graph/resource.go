package graph

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
)

// URN names a resource. Front ends let only valid ones in, because its methods panic on others.
type URN = urn.URN

// Location is a place in a file. Lines and columns start at 1, and 0 means not known.
type Location struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Resource is one Pulumi resource in one state.
type Resource struct {
	URN  URN
	Type string
	// ID tells apart the two halves of a replacement, which share a URN.
	ID string
	// Custom is set for a resource that a provider manages, and unset for a component.
	Custom bool
	// External is set for a resource that is only read.
	External bool

	Inputs *Value
	// Outputs hold only what rules read. They are absent where the front end has none.
	Outputs *Value

	Parent   URN
	Provider URN
	// Dependencies come from dependsOn and from outputs used as inputs.
	Dependencies []URN
	// PropertyDependencies says whose outputs each top-level input uses.
	PropertyDependencies map[string][]URN

	Aliases             []URN
	Protect             bool
	RetainOnDelete      bool
	DeleteBeforeReplace *bool
	DeletedWith         URN
	ReplaceWith         []URN
	IgnoreChanges       []Path
	ReplaceOnChanges    []Path

	// Condemned is set on the old half of a create-first replacement that still awaits deletion.
	Condemned bool
	// Gone is set on a resource that a delete-first replacement deleted and has not created again.
	Gone bool
	// Tainted is set on a resource that the next update replaces whatever its inputs.
	Tainted bool
	// Unfinished is set on a resource that was written but never became ready.
	Unfinished bool
	Modified   time.Time

	// Location is the resource's constructor call, where that is known.
	Location *Location
	// Positions are Pulumi's sourcePosition and stack frames, innermost first, as it spells them.
	Positions []string
	// Source is set only on resources evaluated from source.
	Source *ResourceSource
}

// Name is the resource's Pulumi name.
func (r *Resource) Name() string { return r.URN.Name() }

// IsProvider reports whether r is a provider of any package.
func (r *Resource) IsProvider() bool { return strings.HasPrefix(r.Type, "pulumi:providers:") }

// IsDefaultProvider reports whether the URN names a provider that Pulumi made by itself.
func IsDefaultProvider(provider URN) bool {
	if !provider.IsValid() {
		return false
	}
	version, ok := strings.CutPrefix(provider.Name(), "default")
	return ok && (version == "" || (len(version) > 1 && version[0] == '_' && version[1] >= '0' && version[1] <= '9'))
}

// Ignores reports whether ignoreChanges covers the path.
func (r *Resource) Ignores(path Path) bool {
	return slices.ContainsFunc(r.IgnoreChanges, func(pattern Path) bool { return pattern.Covers(path) })
}

// Uses reports whether one of r's top-level inputs holds an output of the other resource.
func (r *Resource) Uses(property string, other URN) bool {
	return slices.Contains(r.PropertyDependencies[property], other)
}

// Snapshot is a stack's resources at one moment. A nil Snapshot is an empty one.
type Snapshot struct {
	resources []*Resource
	byURN     map[URN]*Resource
}

// NewSnapshot returns a snapshot of the resources.
func NewSnapshot(resources ...*Resource) *Snapshot {
	s := &Snapshot{byURN: make(map[URN]*Resource, len(resources))}
	for _, r := range resources {
		s.Add(r)
	}
	return s
}

// Add appends a resource. A condemned one shares its URN with its successor, so Get never finds it.
func (s *Snapshot) Add(r *Resource) {
	s.resources = append(s.resources, r)
	if !r.Condemned {
		s.byURN[r.URN] = r
	}
}

// Resources returns every resource in the order in which they were added.
func (s *Snapshot) Resources() []*Resource {
	if s == nil {
		return nil
	}
	return s.resources
}

// Get returns the resource with the URN, or nil.
func (s *Snapshot) Get(u URN) *Resource {
	if s == nil {
		return nil
	}
	return s.byURN[u]
}

// Ancestors yields r's parent, that one's parent, and so on.
func (s *Snapshot) Ancestors(r *Resource) iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		// The bound ends a cycle of parents in a damaged file.
		parent := r
		for range s.Resources() {
			if parent = s.Get(parent.Parent); parent == nil || !yield(parent) {
				return
			}
		}
	}
}
