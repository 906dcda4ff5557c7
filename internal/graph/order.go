package graph

import "slices"

// Order answers whether Pulumi registers one resource only after another is done.
//
// Each resource is two nodes: its own registration, and its completion with all that it contains.
// A child waits for its parent's registration, and a dependent for its dependency's completion.
type Order struct {
	index map[*Resource]int
	// waitsFor lists, for each node, the nodes that come before it.
	waitsFor [][]int
	// outOfView is the node that stands for every resource that the snapshot lacks.
	outOfView int

	visited []int
	visit   int
	// walked is made when the nearby search first falls short.
	walked *walk
	// columns[block][node] has a bit for each of the block's 64 nodes that the node reaches.
	columns map[int][]uint64
}

func registration(i int) int { return 2 * i }
func completion(i int) int   { return 2*i + 1 }

// NewOrder indexes the snapshot's edges. lateChildren tells the components whose children a
// dependent does not wait for. With excerpt set, an edge out of the snapshot may lead anywhere.
func NewOrder(s *Snapshot, excerpt bool, lateChildren func(*Resource) bool) *Order {
	resources := s.Resources()
	o := &Order{
		index:     make(map[*Resource]int, len(resources)),
		waitsFor:  make([][]int, 2*len(resources)+1),
		outOfView: 2 * len(resources),
		columns:   map[int][]uint64{},
	}
	o.visited = make([]int, len(o.waitsFor))
	for i, r := range resources {
		o.index[r] = i
	}
	for i, r := range resources {
		own := registration(i)
		link := func(to URN, node func(int) int) {
			if target := s.Get(to); target != nil {
				o.waitsFor[own] = append(o.waitsFor[own], node(o.index[target]))
			} else if excerpt && to != "" && !IsDefaultProvider(to) {
				o.waitsFor[own] = append(o.waitsFor[own], o.outOfView)
			}
		}
		link(r.Parent, registration)
		link(r.Provider, registration)
		for _, dependency := range r.edges() {
			if target := s.Get(dependency); target != nil && (target.Custom || s.Contains(target, r)) {
				link(dependency, registration)
			} else {
				link(dependency, completion)
			}
		}
		o.waitsFor[completion(i)] = append(o.waitsFor[completion(i)], own)
		if parent := s.Get(r.Parent); parent != nil && !lateChildren(parent) {
			whole := completion(o.index[parent])
			o.waitsFor[whole] = append(o.waitsFor[whole], completion(i))
		}
	}
	return o
}

// edges may name a resource twice.
func (r *Resource) edges() []URN {
	edges := slices.Clip(r.Dependencies)
	for _, dependencies := range r.PropertyDependencies {
		edges = append(edges, dependencies...)
	}
	if r.Source != nil {
		edges = append(edges, r.Source.PossibleDependencies...)
	}
	return edges
}

// Contains reports whether ancestor is above r in the tree of parents.
func (s *Snapshot) Contains(ancestor, r *Resource) bool {
	for parent := range s.Ancestors(r) {
		if parent == ancestor {
			return true
		}
	}
	return false
}

// Follows reports whether later is registered only after earlier, with its children, is done.
func (o *Order) Follows(later, earlier *Resource) bool {
	return o.reaches(registration(o.index[later]), o.done(earlier))
}

// MayFollow is Follows, and also true where resources out of view could supply the path.
func (o *Order) MayFollow(later, earlier *Resource) bool {
	return o.Follows(later, earlier) || o.reaches(registration(o.index[later]), o.outOfView)
}

func (o *Order) done(r *Resource) int {
	if r.Custom {
		return registration(o.index[r])
	}
	return completion(o.index[r])
}

// nearbyNodes bounds the direct search, which settles most questions before a column is needed.
const nearbyNodes = 48

func (o *Order) reaches(from, to int) bool {
	o.visit++
	queue := append(make([]int, 0, nearbyNodes+1), from)
	for next := 0; next < len(queue); next++ {
		if slices.Contains(o.waitsFor[queue[next]], to) {
			return true
		}
		for _, node := range o.waitsFor[queue[next]] {
			if o.visited[node] == o.visit {
				continue
			}
			if len(queue) > nearbyNodes {
				return o.reachesFar(from, to)
			}
			o.visited[node] = o.visit
			queue = append(queue, node)
		}
	}
	return false
}

func (o *Order) reachesFar(from, to int) bool {
	if o.walked == nil {
		o.walked = walkAll(o.waitsFor)
	}
	// What the walk entered on its way down from a node needs no column, and in a chain that is all.
	if entered := o.walked.entered; entered[from] < entered[to] && entered[to] <= o.walked.left[from] {
		return true
	}
	return o.column(to / 64)[from]&(1<<(to%64)) != 0
}

// maxColumnWords keeps the cached columns within 64 MiB.
const maxColumnWords = 8 << 20

func (o *Order) column(block int) []uint64 {
	if column, ok := o.columns[block]; ok {
		return column
	}
	if len(o.columns)*len(o.waitsFor) > maxColumnWords {
		clear(o.columns)
	}
	column := make([]uint64, len(o.waitsFor))
	for _, node := range o.walked.postorder {
		for _, before := range o.waitsFor[node] {
			column[node] |= column[before]
			if before/64 == block {
				column[node] |= 1 << (before % 64)
			}
		}
	}
	o.columns[block] = column
	return column
}

// Edge asks for Later to come after Earlier.
type Edge struct{ Later, Earlier *Resource }

// Cyclic returns a test of whether one of the edges lies on a cycle once all of them are added.
func (o *Order) Cyclic(edges []Edge) func(Edge) bool {
	waitsFor := slices.Clone(o.waitsFor)
	for i := range waitsFor {
		waitsFor[i] = slices.Clip(waitsFor[i])
	}
	for _, e := range edges {
		from := registration(o.index[e.Later])
		waitsFor[from] = append(waitsFor[from], o.done(e.Earlier))
	}
	component := walkAll(waitsFor).component
	return func(e Edge) bool { return component[registration(o.index[e.Later])] == component[o.done(e.Earlier)] }
}

// walk is what one depth-first search of all nodes learns.
type walk struct {
	// entered and left give the clock when the search reached a node and when it had finished with it.
	entered, left []int
	// component numbers the strongly connected components (Tarjan).
	component []int
	// postorder has each node after all that it reaches outside its own component.
	postorder []int
}

func walkAll(edges [][]int) *walk {
	w := &walk{entered: make([]int, len(edges)), left: make([]int, len(edges)), component: make([]int, len(edges))}
	var open []int
	clock := 0
	var visit func(node int) (low int)
	visit = func(node int) int {
		clock++
		w.entered[node] = clock
		low, start := clock, len(open)
		open = append(open, node)
		for _, next := range edges[node] {
			if w.entered[next] == 0 {
				low = min(low, visit(next))
			} else if w.component[next] == 0 {
				low = min(low, w.entered[next])
			}
		}
		w.left[node] = clock
		if low == w.entered[node] {
			for _, member := range open[start:] {
				w.component[member] = low
			}
			w.postorder = append(w.postorder, open[start:]...)
			open = open[:start]
		}
		return low
	}
	// Later resources reach the most, so starting from them makes the deepest descents.
	for node := range slices.Backward(edges) {
		if w.entered[node] == 0 {
			visit(node)
		}
	}
	return w
}
