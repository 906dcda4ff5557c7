package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// maxDrawn bounds the resources and the steps in the picture of one finding.
const maxDrawn = 10

// OfFinding draws the resources that a finding involves and its steps. It returns nil if that
// would be a single box.
func OfFinding(f finding.Finding) *Diagram {
	d := &Diagram{}
	d.addResources(f)
	d.addSteps(f.Steps)
	if len(d.Nodes) < 2 {
		return nil
	}
	return d
}

// involved returns the finding's own resource first. One that is known only by URN has no edges.
func involved(f finding.Finding) []*graph.Resource {
	var resources []*graph.Resource
	seen := map[graph.URN]bool{}
	add := func(urn graph.URN, r *graph.Resource) {
		if r == nil {
			r = &graph.Resource{URN: urn}
		}
		if r.URN.IsValid() && !seen[r.URN] {
			seen[r.URN] = true
			resources = append(resources, r)
		}
	}
	add(f.URN, f.Resource)
	for _, r := range f.Needs {
		add(r.URN, r)
	}
	for _, r := range f.Related {
		add(r.URN, r.Resource)
	}
	for _, s := range f.Steps {
		add(s.URN, nil)
	}
	return resources
}

func (d *Diagram) addResources(f finding.Finding) {
	all := involved(f)
	drawn := all[:min(len(all), maxDrawn)]
	group := ""
	if len(f.Steps) > 0 {
		group = "Resources"
	}
	for _, r := range drawn {
		n := Node{Lines: Label(r.URN), Group: group}
		if slices.ContainsFunc(f.Steps, func(s finding.Step) bool { return s.URN == r.URN && s.Action == "delete" }) {
			n.Tone = Deleted
		}
		d.Add(n)
	}
	joined := make([]bool, len(drawn))
	for from, r := range drawn {
		for to, other := range drawn {
			switch label, declared := DeclaredEdge(r, other.URN); {
			case from == to:
				continue
			case from == 0 && slices.Contains(f.Needs, other):
				d.Edges = append(d.Edges, Edge{from, to, "missing", Missing})
			case declared:
				d.Edges = append(d.Edges, Edge{from, to, label, Declared})
			default:
				continue
			}
			joined[from], joined[to] = true, true
		}
	}
	for i := 1; i < len(drawn); i++ {
		if !joined[i] {
			d.Edges = append(d.Edges, Edge{From: i, To: 0, Style: Loose})
		}
	}
	if more := len(all) - len(drawn); more > 0 {
		d.Edges = append(d.Edges, Edge{From: d.Add(Node{Lines: []string{fmt.Sprintf("and %d more", more)}, Group: group}), To: 0, Style: Loose})
	}
}

func (d *Diagram) addSteps(steps []finding.Step) {
	actions := map[string]Tone{"create": Created, "update": Changed, "delete": Deleted}
	for i, s := range steps[:min(len(steps), maxDrawn+1)] {
		n := Node{Lines: []string{fmt.Sprintf("%d. %s", i+1, s.Action), s.Object}, Tone: actions[s.Action], Group: "Steps"}
		if i == maxDrawn && len(steps) > maxDrawn+1 {
			n.Lines, n.Tone = []string{fmt.Sprintf("and %d more", len(steps)-i)}, Plain
		}
		if added := d.Add(n); i > 0 {
			d.Edges = append(d.Edges, Edge{From: added - 1, To: added})
		}
	}
}

// Label names a resource as its program does: by the last part of its type, and its Pulumi name.
func Label(urn graph.URN) []string {
	token := string(urn.Type())
	kind := token[strings.LastIndexByte(token, ':')+1:]
	if strings.HasPrefix(token, "pulumi:providers:") {
		kind += " provider"
	}
	return []string{kind, urn.Name()}
}

// DeclaredEdge reports whether r depends on the other resource, and through what.
func DeclaredEdge(r *graph.Resource, other graph.URN) (label string, declared bool) {
	var properties []string
	for property := range r.PropertyDependencies {
		if r.Uses(property, other) {
			properties = append(properties, property)
		}
	}
	slices.Sort(properties)
	switch {
	case len(properties) > 0:
		return "output in " + strings.Join(properties, ", "), true
	case slices.Contains(r.Dependencies, other):
		return "depends on", true
	case r.Parent == other:
		return "parent", true
	case r.Provider == other:
		return "provider", true
	}
	return "", false
}
