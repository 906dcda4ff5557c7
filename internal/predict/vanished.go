package predict

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// explainVanishing recognises a change that only loses a value which the cluster assigned to one of
// the resource's dependencies. A preview can lack such a value although the update will have it.
func (p *Planner) explainVanishing(old *graph.Resource, c *graph.Change) {
	if c.Doubt != graph.Certain || c.Old == nil || c.Old.Text == "" || len(c.Path) == 0 || c.New.Len() > 0 {
		return
	}
	for _, urn := range old.PropertyDependencies[c.Path[0].Key] {
		source := p.old.Object(p.graph.Old.Get(urn))
		if source == nil {
			continue
		}
		// A value that is simply dropped is the author's edit, unless its source is being written.
		sourceWritten := p.graph.Step(source.Resource).Writes()
		if slices.ContainsFunc(source.AssignedValues(), func(assigned string) bool { return lost(assigned, c, sourceWritten) }) {
			c.VanishedFrom = source.Resource
			if !p.graph.Applying {
				c.Doubt = graph.UnknownValue
			}
			return
		}
	}
}

func lost(assigned string, c *graph.Change, sourceWritten bool) bool {
	if !strings.Contains(c.Old.Text, assigned) {
		return false
	}
	if c.New == nil {
		return sourceWritten && c.Old.Text == assigned
	}
	leaves := func(blank string) bool { return strings.ReplaceAll(c.Old.Text, assigned, blank) == c.New.Text }
	return slices.ContainsFunc(kube.AbsentSpellings, leaves) || (sourceWritten && (leaves("") || leaves("0") || leaves("null")))
}
