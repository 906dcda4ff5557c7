package kube

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Uninspected says in one line what a graph holds that cannot be looked into, or returns "".
func Uninspected(g *graph.Graph, preview bool) string {
	var releases, hidden, unlisted, parts []string
	view := NewView(g.New, graph.Ambient{}, nil)
	for _, r := range g.New.Resources() {
		t, _, _ := parseToken(r.Type)
		if t == Release {
			releases = append(releases, strconv.Quote(r.Name()))
		} else if preview && !g.Excerpt && BundleName(r) != "" && view.Unlisted(r) {
			unlisted = append(unlisted, BundleName(r)+" "+strconv.Quote(r.Name()))
		} else if _, hasPods := podTemplates[t]; (hasPods || t == Pod) && view.Object(r) != nil && view.Object(r).HidesContainers() {
			hidden = append(hidden, strconv.Quote(r.Name()))
		}
	}
	if len(releases) > 0 {
		parts = append(parts, "the objects inside Helm Release "+firstFew(releases)+", which Pulumi does not list (those of a v4 Chart are checked)")
	}
	if len(unlisted) > 0 {
		parts = append(parts, "the objects of "+firstFew(unlisted)+" (none are listed, as happens while an input is unknown)")
	}
	if len(hidden) > 0 {
		parts = append(parts, "the containers of "+firstFew(hidden)+", which a secret value hides in this input (the pack sees them in a preview)")
	}
	if len(parts) == 0 {
		return ""
	}
	return "not inspected: " + strings.Join(parts, "; ")
}

func firstFew(names []string) string {
	const listed = 5
	slices.Sort(names)
	text := strings.Join(names[:min(len(names), listed)], ", ")
	if len(names) > listed {
		text += fmt.Sprintf(" and %d more", len(names)-listed)
	}
	return text
}
