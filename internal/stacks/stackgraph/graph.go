// Package stackgraph finds the edges between stacks: StackReferences, and uses of an object that
// another stack on the same cluster owns. It does no I/O.
package stackgraph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// ReferenceType is the type of a StackReference resource.
const ReferenceType = "pulumi:pulumi:StackReference"

// Stack is one stack and its resources.
type Stack struct {
	Project, Name string
	Snapshot      *graph.Snapshot
	// Undeployed is set if the state is empty. Snapshot then holds the StackReferences in its source.
	Undeployed bool

	// View and Needs are set by New. Needs is sorted by the stack needed.
	View  *kube.View
	Needs []*Edge
}

// String returns project/stack.
func (s *Stack) String() string { return s.Project + "/" + s.Name }

func byName(a, b *Stack) int {
	return cmp.Or(strings.Compare(a.Project, b.Project), strings.Compare(a.Name, b.Name))
}

// Names returns project/stack for each of the stacks.
func Names(stacks []*Stack) []string {
	names := make([]string, len(stacks))
	for i, s := range stacks {
		names[i] = s.String()
	}
	return names
}

// Edge says that From is deployed after To, and destroyed before it.
type Edge struct {
	From, To *Stack
	// References are From's StackReferences to To.
	References []*graph.Resource
	// Links are From's uses of To's objects, sorted.
	Links []*Link
}

// Reason is one cause of an edge.
type Reason struct {
	// Kind is "stack-reference" or "object".
	Kind    string    `json:"kind"`
	Message string    `json:"message"`
	URN     graph.URN `json:"urn"`

	Resource *graph.Resource `json:"-"`
}

// Reasons returns the edge's causes: its StackReferences, then each object used, with its first user.
func (e *Edge) Reasons() []Reason {
	var reasons []Reason
	for _, r := range e.References {
		message := `StackReference "` + r.Name() + `"`
		if e.From.Undeployed {
			message += " in its source"
		}
		reasons = append(reasons, Reason{"stack-reference", message, r.URN, r})
	}
	seen := map[*Target]bool{}
	for _, link := range e.Links {
		if !seen[link.Target] {
			seen[link.Target] = true
			reasons = append(reasons, Reason{"object", link.String(), link.By.URN, link.By.Resource})
		}
	}
	return reasons
}

// Summary gives the edge's first reason, and counts the others.
func (e *Edge) Summary() string {
	reasons := e.Reasons()
	if len(reasons) == 1 {
		return reasons[0].Message
	}
	return fmt.Sprintf("%s, and %d more", reasons[0].Message, len(reasons)-1)
}

// Settings are what the user says about the stacks.
type Settings struct {
	// Clusters gives, for each cluster, the patterns of project/stack that are on it.
	Clusters   map[string][]string
	References []kube.CustomReference
}

// Graph is a set of stacks and the edges between them.
type Graph struct {
	// Stacks is sorted.
	Stacks []*Stack
	// Duplicates holds, for each object that several stacks own, its owners.
	Duplicates [][]*Target

	byID     map[string]*Stack
	edges    map[[2]*Stack]*Edge
	clusters *clusters
	// These three are keyed by an owner's URN, which holds its project and stack.
	linksTo, doubtful map[graph.URN][]*Link
	ownersWith        map[graph.URN][]*Target
	// outside holds, for each stack that is referred to and not in view, those that refer to it.
	outside map[string][]*Stack
}

// New links the stacks, no two of which have the same project and name.
func New(stacks []*Stack, settings Settings) *Graph {
	g := &Graph{
		Stacks: slices.SortedFunc(slices.Values(stacks), byName),
		byID:   map[string]*Stack{}, edges: map[[2]*Stack]*Edge{}, outside: map[string][]*Stack{},
		linksTo: map[graph.URN][]*Link{}, doubtful: map[graph.URN][]*Link{}, ownersWith: map[graph.URN][]*Target{},
	}
	for _, s := range g.Stacks {
		g.byID[s.String()] = s
		s.View, s.Needs = kube.NewView(s.Snapshot, graph.Ambient{}, settings.References), nil
	}
	g.clusters = newClusters(g.Stacks, settings.Clusters)
	g.linkObjects()
	for _, s := range g.Stacks {
		g.linkReferences(s)
		slices.SortFunc(s.Needs, func(a, b *Edge) int { return byName(a.To, b.To) })
	}
	for _, e := range g.edges {
		slices.SortFunc(e.References, func(a, b *graph.Resource) int { return cmp.Compare(a.URN, b.URN) })
		slices.SortStableFunc(e.Links, func(a, b *Link) int { return cmp.Compare(a.By.URN, b.By.URN) })
	}
	return g
}

// Stack returns the stack called project/stack, or nil.
func (g *Graph) Stack(id string) *Stack { return g.byID[id] }

func (g *Graph) edge(from, to *Stack) *Edge {
	e := g.edges[[2]*Stack{from, to}]
	if e == nil {
		e = &Edge{From: from, To: to}
		g.edges[[2]*Stack{from, to}], from.Needs = e, append(from.Needs, e)
	}
	return e
}

func (g *Graph) linkReferences(s *Stack) {
	for _, r := range s.Snapshot.Resources() {
		if r.Type != ReferenceType || r.Condemned {
			continue
		}
		given := r.Inputs.Get("name")
		name := cmp.Or(given.Str(), r.ID)
		switch to := g.resolve(s, name); {
		case to == s:
		case to != nil:
			e := g.edge(s, to)
			e.References = append(e.References, r)
		case given != nil && given.Secret:
			g.outside[given.Display()] = append(g.outside[given.Display()], s)
		default:
			g.outside[name] = append(g.outside[name], s)
		}
	}
}

// resolve reads a name as Pulumi does: stack, organization/stack or organization/project/stack.
func (g *Graph) resolve(from *Stack, name string) *Stack {
	parts := strings.Split(name, "/")
	project, stack := from.Project, parts[len(parts)-1]
	if len(parts) == 3 {
		project = parts[1]
	}
	if to := g.byID[project+"/"+stack]; to != nil || len(parts) > 1 {
		return to
	}
	// A self-managed backend in the old layout has no projects, and its stack names are unique.
	var found *Stack
	for _, s := range g.Stacks {
		if s.Name == stack {
			if found != nil {
				return nil
			}
			found = s
		}
	}
	return found
}

// Notes say what was assumed about clusters, and which referenced stacks are out of view.
func (g *Graph) Notes() []string {
	notes := g.ClusterNotes()
	for _, name := range slices.Sorted(maps.Keys(g.outside)) {
		notes = append(notes, fmt.Sprintf("the stack %q is not among those read, and is referred to by %s", name, sentenceList(Names(g.outside[name]))))
	}
	return notes
}

// sentenceList joins names, sorted and without repeats, and counts those beyond the first few.
func sentenceList(names []string) string {
	const listed = 8
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listed], ", "), len(names)-listed)
	}
	return strings.Join(names, ", ")
}
