// Package rules holds k8sguard's rules, one to a file, each with its documentation. A rule reads the
// graph, and is the same for the policy pack, for files and for Go source.
package rules

import (
	"fmt"
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/suggest"
)

// Rule is one hazard: its id, its documentation and its check.
type Rule struct {
	ID string
	// Summary is one sentence. Why and Fix are Markdown paragraphs.
	Summary, Why, Fix string
	// Wrong and Right are Pulumi YAML, or Go for a hazard that YAML cannot have.
	Wrong, Right string
	// InPlans and InSource say where the rule looks.
	InPlans, InSource bool
	// OfUpdates is set if a state alone, with no update to it, cannot show all that the rule finds.
	OfUpdates bool
	// CanBlock is set if the rule gives errors as well as warnings.
	CanBlock bool

	examplesInGo bool
	// readsOldPods is set if the verdict turns on the containers of the previous state.
	readsOldPods bool

	// eachStep and eachObject also run while a pack is still being told resources, so they can stop an
	// update before it writes. They must not read the new edges, nor infer anything from an absence.
	eachStep   func(*pass, *graph.Step)
	eachObject func(*pass, *kube.Object)
	// whole runs once all resources and edges are known.
	whole func(*pass)
}

var all = []*Rule{
	replaceCascade,
	deletedWhileReferenced,
	createThenDelete,
	destructiveReplace,
	immutableField,
	providerReplace,
	duplicateObject,
	staleConfig,
	unstableOrder,
	envDuplicate,
	envForwardReference,
	envDropped,
	racyArgs,
	volatileTemplate,
	outputAsString,
	missingDependency,
	danglingReference,
	hollowDependency,
	awaitDeadlock,
	serverAssignedField,
	resourceInApply,
	defaultProvider,
	autoscalerConflict,
	crossStackDependency,
}

// All returns every rule.
func All() []*Rule { return slices.Clone(all) }

// Find returns the rule with the id. Its error offers the nearest one.
func Find(id string) (*Rule, error) {
	ids := make([]string, len(all))
	for i, rule := range all {
		if rule.ID == id {
			return rule, nil
		}
		ids[i] = rule.ID
	}
	return nil, fmt.Errorf("there is no rule %q; did you mean %q?", id, suggest.Nearest(id, ids))
}
