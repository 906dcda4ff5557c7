package stackgraph

import (
	"slices"
	"strings"
)

// Waves groups the stacks so that each comes as early as it can, after all that it needs. Stacks in
// or behind a cycle have no place, so with a cycle it returns nil.
func (g *Graph) Waves() [][]*Stack { return waves(g.Stacks) }

// waves ignores edges that lead out of the stacks, which are sorted.
func waves(stacks []*Stack) [][]*Stack {
	waiting := make(map[*Stack]int, len(stacks))
	for _, s := range stacks {
		waiting[s] = 0
	}
	dependents := map[*Stack][]*Stack{}
	var wave []*Stack
	for _, s := range stacks {
		for _, e := range s.Needs {
			if _, among := waiting[e.To]; among {
				waiting[s]++
				dependents[e.To] = append(dependents[e.To], s)
			}
		}
		if waiting[s] == 0 {
			wave = append(wave, s)
		}
	}
	var all [][]*Stack
	placed := 0
	for len(wave) > 0 {
		all, placed = append(all, wave), placed+len(wave)
		var next []*Stack
		for _, s := range wave {
			for _, dependent := range dependents[s] {
				if waiting[dependent]--; waiting[dependent] == 0 {
					next = append(next, dependent)
				}
			}
		}
		slices.SortFunc(next, byName)
		wave = next
	}
	if placed < len(stacks) {
		return nil
	}
	return all
}

// DestroyedBefore returns the waves in which to destroy all that needs one of the stacks, directly or
// not, without the stacks themselves. It returns nil if a cycle leaves no such order.
func (g *Graph) DestroyedBefore(stacks []*Stack) [][]*Stack {
	dependents := map[*Stack][]*Stack{}
	for _, e := range g.edges {
		dependents[e.To] = append(dependents[e.To], e.From)
	}
	var behind []*Stack
	for s := range reach(stacks, func(s *Stack) []*Stack { return dependents[s] }) {
		if !slices.Contains(stacks, s) {
			behind = append(behind, s)
		}
	}
	slices.SortFunc(behind, byName)
	order := waves(behind)
	slices.Reverse(order)
	return order
}

// Declared returns the stacks to which a path of StackReferences leads from s.
func (s *Stack) Declared() map[*Stack]bool {
	return reach([]*Stack{s}, func(s *Stack) (referenced []*Stack) {
		for _, e := range s.Needs {
			if len(e.References) > 0 {
				referenced = append(referenced, e.To)
			}
		}
		return referenced
	})
}

func reach(from []*Stack, next func(*Stack) []*Stack) map[*Stack]bool {
	reached := map[*Stack]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, s := range next(queue[0]) {
			if !reached[s] {
				reached[s], queue = true, append(queue, s)
			}
		}
	}
	return reached
}

// Cycle is a largest set of stacks that all need each other.
type Cycle struct {
	// Stacks is sorted.
	Stacks []*Stack
	// Edges are all those between the stacks, in the order of a walk from the first.
	Edges []*Edge
}

// String spells a single loop with arrows, and lists the stacks of several that are entangled.
func (c Cycle) String() string {
	if len(c.Edges) > len(c.Stacks) {
		return strings.Join(Names(c.Stacks), ", ")
	}
	text := c.Edges[0].From.String()
	for _, e := range c.Edges {
		text += " -> " + e.To.String()
	}
	return text
}

// Cycles returns the strongly connected components of more than one stack (Tarjan).
func (g *Graph) Cycles() []Cycle {
	var cycles []Cycle
	var open []*Stack
	entered, closed := map[*Stack]int{}, map[*Stack]bool{}
	var visit func(*Stack) int
	visit = func(s *Stack) int {
		low, start := len(entered)+1, len(open)
		entered[s], open = low, append(open, s)
		for _, e := range s.Needs {
			if entered[e.To] == 0 {
				low = min(low, visit(e.To))
			} else if !closed[e.To] {
				low = min(low, entered[e.To])
			}
		}
		if low == entered[s] {
			for _, member := range open[start:] {
				closed[member] = true
			}
			if len(open)-start > 1 {
				cycles = append(cycles, newCycle(open[start:]))
			}
			open = open[:start]
		}
		return low
	}
	for _, s := range g.Stacks {
		if entered[s] == 0 {
			visit(s)
		}
	}
	slices.SortFunc(cycles, func(a, b Cycle) int { return byName(a.Stacks[0], b.Stacks[0]) })
	return cycles
}

func newCycle(members []*Stack) Cycle {
	c := Cycle{Stacks: slices.SortedFunc(slices.Values(members), byName)}
	walked := map[*Stack]bool{}
	var walk func(*Stack)
	walk = func(s *Stack) {
		walked[s] = true
		for _, e := range s.Needs {
			if _, member := slices.BinarySearchFunc(c.Stacks, e.To, byName); member {
				if c.Edges = append(c.Edges, e); !walked[e.To] {
					walk(e.To)
				}
			}
		}
	}
	walk(c.Stacks[0])
	return c
}
