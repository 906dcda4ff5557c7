package predict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// Cascades finds what a delete-first replacement takes with it, along one snapshot's edges.
type Cascades struct {
	view     *kube.View
	position map[*graph.Resource]int
	// dependents lists, for a URN, every edge along which a cascade from it could travel.
	dependents map[graph.URN][]graph.Victim
}

// NewCascades indexes a snapshot that no longer grows.
func NewCascades(view *kube.View) *Cascades {
	resources := view.Snapshot.Resources()
	c := &Cascades{
		view:       view,
		position:   make(map[*graph.Resource]int, len(resources)),
		dependents: make(map[graph.URN][]graph.Victim, len(resources)),
	}
	for i, r := range resources {
		c.position[r] = i
		if !r.Custom || r.External {
			continue
		}
		link := func(to graph.URN, property string) {
			if via := view.Snapshot.Get(to); via != nil && via != r {
				c.dependents[to] = append(c.dependents[to], graph.Victim{Resource: r, Via: via, Property: property})
			}
		}
		link(r.Provider, "")
		link(r.DeletedWith, "")
		for _, with := range r.ReplaceWith {
			link(with, "")
		}
		for _, property := range slices.Sorted(maps.Keys(r.PropertyDependencies)) {
			for _, dependency := range r.PropertyDependencies[property] {
				link(dependency, property)
			}
		}
	}
	return c
}

// Forces reports whether the engine deletes a dependent along the edge. It makes the whole top-level
// input unknown and asks the provider whether that is a replacement.
func (c *Cascades) Forces(edge graph.Victim) bool {
	if edge.Property == "" {
		return true
	}
	r := edge.Resource
	change := graph.Change{
		Path: graph.Keys(edge.Property), Old: r.Inputs.Get(edge.Property), New: graph.NewUnknown(), Doubt: graph.UnknownValue,
	}
	if change.Old == nil || r.Ignores(change.Path) {
		return false
	}
	if r.Type == kube.ProviderType {
		changes := kube.ProviderChanges(r.Inputs, r.Inputs.With(change.New, edge.Property))
		return slices.ContainsFunc(changes, func(c graph.Change) bool { return c.Forces })
	}
	var fields []graph.Path
	if o := c.view.Object(r); o != nil {
		fields = slices.DeleteFunc(slices.Clone(o.ReplacingFields()), r.Ignores)
	}
	return kube.Forces(append(fields, r.ReplaceOnChanges...), change)
}

// Direct returns the dependents that go when r is deleted first, without what goes with them in turn.
func (c *Cascades) Direct(r *graph.Resource) []graph.Victim {
	var victims []graph.Victim
	for _, edge := range c.dependents[r.URN] {
		if last := len(victims) - 1; (last < 0 || victims[last].Resource != edge.Resource) && c.Forces(edge) {
			victims = append(victims, edge)
		}
	}
	return victims
}

// From returns all that the cascade from root reaches along the edges that takes accepts, in state order.
func (c *Cascades) From(root *graph.Resource, takes func(graph.Victim) bool) []graph.Victim {
	reached := map[*graph.Resource]bool{root: true}
	victims := []graph.Victim{{Resource: root}}
	for next := 0; next < len(victims); next++ {
		for _, edge := range c.dependents[victims[next].Resource.URN] {
			if !reached[edge.Resource] && takes(edge) {
				reached[edge.Resource] = true
				victims = append(victims, edge)
			}
		}
	}
	victims = victims[1:]
	slices.SortFunc(victims, func(a, b graph.Victim) int { return cmp.Compare(c.position[a.Resource], c.position[b.Resource]) })
	return victims
}
