package eval

import (
	"go/ast"
	"slices"
	"strconv"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// Stack is the graph of one program, or of one function that a program out of view could call, with
// the way back from the graph to the source.
type Stack struct {
	Graph *graph.Graph

	home      *program.Package
	resources map[*graph.Resource]*resource
	names     map[string]int
	providers map[string]*resource
	locations map[site]*graph.Location
	sites     map[*graph.Location]site
	formatted map[*graph.Location][]*resource
	expands   map[*graph.Location]bool
}

func newStack(home *program.Package) *Stack {
	return &Stack{
		home:      home,
		Graph:     &graph.Graph{New: graph.NewSnapshot(), FromSource: true},
		resources: map[*graph.Resource]*resource{}, names: map[string]int{}, providers: map[string]*resource{},
		locations: map[site]*graph.Location{}, sites: map[*graph.Location]site{}, formatted: map[*graph.Location][]*resource{},
		expands: map[*graph.Location]bool{},
	}
}

// Place is a node of a package's syntax.
type Place struct {
	Package *program.Package
	Node    ast.Node
}

// Location returns where the node starts.
func (p Place) Location() *graph.Location {
	at := p.Package.Fset.Position(p.Node.Pos())
	return &graph.Location{File: at.Filename, Line: at.Line, Column: at.Column}
}

func (s site) place() Place { return Place{s.frame.pkg, s.node} }

func (s *Stack) locate(at site) *graph.Location {
	location := s.locations[at]
	if location == nil && at.node != nil {
		location = at.place().Location()
		// The rules report a location once, and each call that leaves the package is a place of its own.
		call := at
		for call.frame.pkg != s.home {
			call = call.frame.call
		}
		if call != at {
			location.File += " from " + strconv.Itoa(int(call.node.Pos())) + "-" + strconv.Itoa(int(call.node.End()))
		}
		s.locations[at], s.sites[location] = location, at
	}
	return location
}

func (s *Stack) export(m *mark, onBranch bool) graph.Mark {
	location := s.locate(m.at)
	if len(m.uses) > 0 {
		s.formatted[location] = unionResources(s.formatted[location], m.uses)
	}
	return graph.Mark{Kind: m.kind, Location: location, Detail: m.detail, Sometimes: m.sometimes || onBranch}
}

// Trail returns the node at one of the graph's locations, and then the calls that led to it, innermost first.
// Show the node's location, not the graph's, which may be only a key.
func (s *Stack) Trail(location *graph.Location) []Place {
	var trail []Place
	for at := s.sites[location]; at.node != nil; at = at.frame.call {
		trail = append(trail, at.place())
	}
	return trail
}

// Formatted returns the resources whose outputs are formatted as text at the location.
func (s *Stack) Formatted(location *graph.Location) []*graph.Resource {
	var nodes []*graph.Resource
	for _, r := range s.formatted[location] {
		nodes = append(nodes, r.node)
	}
	return nodes
}

// Expands reports whether the map that is iterated at the location gives an env entry that uses $(VAR).
// No order of the keys is then sure to be the right one.
func (s *Stack) Expands(location *graph.Location) bool { return s.expands[location] }

// OptionCall is a call whose options reach a resource.
type OptionCall struct {
	Place
	at       site
	resource *resource
}

// OptionCalls returns the resource's constructor call, and then the calls that hand it their options.
func (s *Stack) OptionCalls(node *graph.Resource) []OptionCall {
	r := s.resources[node]
	if r == nil {
		return nil
	}
	var calls []OptionCall
	for at := r.at; at.node != nil; at = at.frame.call {
		if slices.Contains(r.optionsFrom, at) {
			calls = append(calls, OptionCall{at.place(), at, r})
		}
	}
	return calls
}

// Handles returns the targets of the assignments that give the call's function the other resource
// before the call, and that hold nothing else later. A target may be the blank identifier.
func (s *Stack) Handles(call OptionCall, other *graph.Resource) []ast.Expr {
	needed := s.resources[other]
	if needed == nil {
		return nil
	}
	var targets []ast.Expr
	for _, h := range needed.handles {
		visible := false
		for f := call.at.frame; f != nil; f = f.lexical {
			visible = visible || f == h.target.frame
		}
		if visible && h.time < call.resource.serial && (h.cell == nil || h.cell.writtenAt < h.time) {
			targets = append(targets, h.target.node.(ast.Expr))
		}
	}
	return targets
}
