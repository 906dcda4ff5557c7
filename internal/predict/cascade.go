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
	// followers lists, for a URN, the resources that name it in deletedWith or replaceWith.
	followers map[graph.URN][]graph.Victim
}

// NewCascades indexes a snapshot that no longer grows.
func NewCascades(view *kube.View) *Cascades {
	resources := view.Snapshot.Resources()
	c := &Cascades{
		view:       view,
		position:   make(map[*graph.Resource]int, len(resources)),
		dependents: make(map[graph.URN][]graph.Victim, len(resources)),
		followers:  map[graph.URN][]graph.Victim{},
	}
	for i, r := range resources {
		c.position[r] = i
		for _, with := range goesWith(r) {
			if via := view.Snapshot.Get(with); via != nil && via != r && !r.Condemned {
				c.followers[with] = append(c.followers[with], graph.Victim{Resource: r, Via: via})
			}
		}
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
		for _, property := range slices.Sorted(maps.Keys(r.PropertyDependencies)) {
			for _, dependency := range r.PropertyDependencies[property] {
				link(dependency, property)
			}
		}
	}
	return c
}

// goesWith lists the resources whose replacement replaces r by its own options.
func goesWith(r *graph.Resource) []graph.URN {
	if r.DeletedWith == "" {
		return r.ReplaceWith
	}
	return append(slices.Clip(r.ReplaceWith), r.DeletedWith)
}

// forces reports whether the engine deletes a dependent along the edge. It makes the whole top-level
// input unknown and asks the provider whether that is a replacement. settings are that provider's, or
// nil if they are still those of the snapshot.
func (c *Cascades) forces(edge graph.Victim, settings *kube.Provider) bool {
	if edge.Property == "" {
		return true
	}
	r := edge.Resource
	change := graph.Change{
		Path: graph.Keys(edge.Property), Old: r.Inputs.Get(edge.Property), New: graph.NewUnknown(), Doubt: graph.UnknownValue,
	}
	var fields []graph.Path
	if o := c.view.Object(r); o != nil {
		if settings != nil {
			o = new(*o)
			o.Settings = settings
		}
		change.Old, fields = o.Stored(edge.Property), o.ReplacingFields()
	}
	if change.Old == nil {
		return false
	}
	if r.Type == kube.ProviderType {
		changes := kube.ProviderChanges(r.Inputs, r.Inputs.With(change.New, edge.Property))
		return !r.Ignores(change.Path) && slices.ContainsFunc(changes, func(c graph.Change) bool { return c.Forces })
	}
	return slices.ContainsFunc(kube.Itemized(change), func(item graph.Change) bool {
		return !r.Ignores(item.Path) && (kube.Forces(fields, item) || requested(r.ReplaceOnChanges, item))
	})
}

// Direct returns the dependents that go when r is deleted first, without what goes with them in turn.
func (c *Cascades) Direct(r *graph.Resource) []graph.Victim {
	var victims []graph.Victim
	for _, edge := range c.dependents[r.URN] {
		if last := len(victims) - 1; (last < 0 || victims[last].Resource != edge.Resource) && c.forces(edge, nil) {
			victims = append(victims, edge)
		}
	}
	for _, edge := range c.followers[r.URN] {
		if !holds(victims, edge.Resource) {
			victims = append(victims, edge)
		}
	}
	return victims
}

func holds(victims []graph.Victim, r *graph.Resource) bool {
	return slices.ContainsFunc(victims, func(v graph.Victim) bool { return v.Resource == r })
}

// from returns all that the cascade from root reaches along the edges that takes accepts, in state order.
func (c *Cascades) from(root *graph.Resource, takes func(graph.Victim) bool) []graph.Victim {
	reached := map[*graph.Resource]graph.Victim{root: {}}
	queue := []*graph.Resource{root}
	for next := 0; next < len(queue); next++ {
		for _, edge := range c.dependents[queue[next].URN] {
			if _, seen := reached[edge.Resource]; !seen && takes(edge) {
				reached[edge.Resource] = edge
				queue = append(queue, edge.Resource)
			}
		}
	}
	delete(reached, root)
	slices.SortFunc(queue, func(a, b *graph.Resource) int { return cmp.Compare(c.position[a], c.position[b]) })
	// A preview with no state lists old resources in the new order, where one may precede what it used.
	var victims []graph.Victim
	var place func(*graph.Resource)
	place = func(r *graph.Resource) {
		if victim, waiting := reached[r]; waiting {
			delete(reached, r)
			place(victim.Via)
			victims = append(victims, victim)
		}
	}
	for _, r := range queue {
		place(r)
	}
	return victims
}

// withFollowers moves to the end, where they are deleted first, the resources that name the root in
// deletedWith or replaceWith and that takes accepts. The engine looks for these by the root's new URN, and
// follows no edge beyond them.
func (c *Cascades) withFollowers(victims []graph.Victim, root graph.URN, takes func(graph.Victim) bool) []graph.Victim {
	var followers []graph.Victim
	following := map[*graph.Resource]bool{}
	for _, edge := range c.followers[root] {
		if !following[edge.Resource] && takes(edge) {
			followers, following[edge.Resource] = append(followers, edge), true
		}
	}
	return append(slices.DeleteFunc(victims, func(v graph.Victim) bool { return following[v.Resource] }), followers...)
}
