// Package finding defines what rules report, and its plain text.
package finding

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Severity says whether a finding blocks.
type Severity string

const (
	// Error means that this very update breaks something that runs, loses data or cannot succeed.
	Error Severity = "error"
	// Warning means that a trap is set, or that the update will not do what its author thinks.
	Warning Severity = "warning"
)

// Finding is one cause, with all that it affects. Its JSON fields are promised to users.
type Finding struct {
	Rule     string          `json:"rule"`
	Severity Severity        `json:"severity"`
	Message  string          `json:"message"`
	Fix      string          `json:"fix"`
	URN      graph.URN       `json:"urn,omitempty"`
	Path     string          `json:"path,omitempty"`
	Location *graph.Location `json:"location,omitempty"`
	Related  []Related       `json:"related,omitempty"`
	// Steps are what Pulumi does, in order.
	Steps []Step `json:"steps,omitempty"`
	// Notes say what else bears on the verdict.
	Notes []string `json:"notes,omitempty"`

	// Resource is the one to edit. For a deletion it belongs to the old snapshot.
	Resource *graph.Resource `json:"-"`
	// Kind and Namespace are those of the resource's Kubernetes object, as messages show them.
	Kind      string `json:"-"`
	Namespace string `json:"-"`
	// Cause tells findings apart. It is made of URNs and the user's own keys, so in a plan it
	// survives moved lines and new auto-names.
	Cause string `json:"-"`
	// Needs are the resources that Resource should depend on.
	Needs []*graph.Resource `json:"-"`
	// Unchecked is set on a trap that only unreadable state could clear.
	Unchecked bool `json:"-"`
	// FromState is set if the verdict would be wrong were the state behind the cluster.
	FromState bool `json:"-"`
}

// Related is another resource or place that the finding involves.
type Related struct {
	Message  string          `json:"message"`
	URN      graph.URN       `json:"urn,omitempty"`
	Location *graph.Location `json:"location,omitempty"`

	Resource *graph.Resource `json:"-"`
}

// Step is one thing that Pulumi does on the way to the harm.
type Step struct {
	// Action is create, update or delete.
	Action string    `json:"action"`
	Object string    `json:"object"`
	Reason string    `json:"reason,omitempty"`
	URN    graph.URN `json:"urn,omitempty"`
}

// Sort puts errors first, then orders by place, resource and rule.
func Sort(findings []Finding) {
	place := func(f Finding) graph.Location { return *cmp.Or(f.Location, &graph.Location{}) }
	slices.SortStableFunc(findings, func(a, b Finding) int {
		at, bt := place(a), place(b)
		if first := cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(at.File, bt.File),
			cmp.Compare(at.Line, bt.Line), cmp.Compare(at.Column, bt.Column), cmp.Compare(a.URN, b.URN)); first != 0 {
			return first
		}
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Cause, b.Cause))
	})
}
