package diagram

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

const stackType = "pulumi:pulumi:Stack"

// OfGraph draws a stack: its resources with what the update does to them, their declared edges, and
// the edges that the findings ask for. The URNs are those of the nodes, in order.
func OfGraph(g *graph.Graph, findings []finding.Finding) (*Diagram, []graph.URN) {
	var resources []*graph.Resource
	for _, r := range slices.Concat(g.New.Resources(), g.Old.Resources()) {
		// Everything is a child of the stack, and nobody declared a default provider.
		implicit := r.Type == stackType || (r.IsProvider() && graph.IsDefaultProvider(r.URN))
		if current := g.New.Get(r.URN); !implicit && (current == r || (current == nil && g.Step(r) != nil && g.Step(r).New == nil)) {
			resources = append(resources, r)
		}
	}
	// The engine lists resources in the order in which they happened to finish.
	slices.SortStableFunc(resources, func(a, b *graph.Resource) int { return cmp.Compare(a.URN, b.URN) })
	resources = slices.CompactFunc(resources, func(a, b *graph.Resource) bool { return a.URN == b.URN })

	d := &Diagram{}
	nodes := map[graph.URN]int{}
	urns := make([]graph.URN, len(resources))
	for i, r := range resources {
		fate, tone := describe(g.Step(r))
		nodes[r.URN], urns[i] = d.Add(Node{Lines: append(Label(r.URN), fate), Tone: tone}), r.URN
	}
	for from, r := range resources {
		for _, target := range targets(r) {
			if to, drawn := nodes[target]; drawn {
				label, _ := DeclaredEdge(r, target)
				d.Edges = append(d.Edges, Edge{from, to, label, Declared})
			}
		}
	}
	asked := map[Edge]bool{}
	for _, f := range findings {
		for _, needed := range f.Needs {
			from, hasFrom := nodes[f.URN]
			to, hasTo := nodes[needed.URN]
			if e := (Edge{from, to, "missing", Missing}); hasFrom && hasTo && !asked[e] {
				asked[e], d.Edges = true, append(d.Edges, e)
			}
		}
	}
	return d, urns
}

func targets(r *graph.Resource) []graph.URN {
	all := append([]graph.URN{r.Parent, r.Provider}, r.Dependencies...)
	for _, dependencies := range r.PropertyDependencies {
		all = append(all, dependencies...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func describe(s *graph.Step) (fate string, tone Tone) {
	switch {
	case s == nil || s.Op == graph.Same:
		return "", Plain
	case s.New == nil:
		fate, tone = "deleted", Deleted
	case s.Op == graph.Replace && (s.DeleteFirst || s.Root != nil):
		fate, tone = "deleted, then created", Deleted
	case s.Op == graph.Replace:
		fate, tone = "created, then the old one deleted", Changed
	case s.Op == graph.Create:
		fate, tone = "created", Created
	case s.Op == graph.Import:
		fate, tone = "imported", Created
	case s.Op == graph.Update:
		fate, tone = "updated", Changed
	default:
		return "only read", Plain
	}
	if s.Old != nil && s.Old.RetainOnDelete && (s.New == nil || s.Op == graph.Replace) {
		fate, tone = s.Op.String()+", but the old one is retained", Changed
	}
	if s.Doubt != graph.Certain {
		fate = "perhaps " + fate
	}
	return fate, tone
}

// Around returns the part of the diagram within depth edges of the nodes, in either direction.
func (d *Diagram) Around(nodes []int, depth int) *Diagram {
	neighbours := make([][]int, len(d.Nodes))
	for _, e := range d.Edges {
		neighbours[e.From] = append(neighbours[e.From], e.To)
		neighbours[e.To] = append(neighbours[e.To], e.From)
	}
	near := make([]bool, len(d.Nodes))
	for distance := 0; distance <= depth && len(nodes) > 0; distance++ {
		var next []int
		for _, n := range nodes {
			if !near[n] {
				near[n], next = true, append(next, neighbours[n]...)
			}
		}
		nodes = next
	}
	part := &Diagram{}
	renumbered := make([]int, len(d.Nodes))
	for i, n := range d.Nodes {
		if near[i] {
			renumbered[i] = part.Add(n)
		}
	}
	for _, e := range d.Edges {
		if near[e.From] && near[e.To] {
			part.Edges = append(part.Edges, Edge{renumbered[e.From], renumbered[e.To], e.Label, e.Style})
		}
	}
	return part
}
