package stackgraph

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// site is one provider of one stack: all its objects are on one cluster.
type site struct {
	index int
	stack *Stack
	// labels are the clusters on which the user's setting puts the stack.
	labels []string
	// spread is set if the state puts the stack's providers on more than one cluster.
	spread bool
	// root leads to the site that stands for all that hold an object with the same UID.
	root *site
	// clues on a root are those of all its sites. They come from kubeconfigs, so they are never shown.
	clues [clueKinds][]string
	// verdicts remembers the comparison with each other site.
	verdicts []verdict
}

// The clues, strongest first.
const (
	byIdentifier = iota
	byServer
	byClusterName
	byContext
	clueKinds
)

type verdict uint8

const (
	undecided verdict = iota
	together
	apart
	assumedTogether
	assumedApart
)

func (v verdict) shares() bool { return v == together || v == assumedTogether }

// clusters decides which sites are on the same cluster. That is not transitive: a stack that says
// nothing may be taken to share with two that are known to be apart.
type clusters struct {
	sites      []*site
	byProvider map[providerOf]*site
	// joined and parted are the pairs of stacks whose assumed verdict made a difference.
	joined, parted map[[2]*Stack]bool
}

type providerOf struct {
	stack *Stack
	urn   graph.URN
}

func newClusters(stacks []*Stack, setting map[string][]string) *clusters {
	c := &clusters{byProvider: map[providerOf]*site{}, joined: map[[2]*Stack]bool{}, parted: map[[2]*Stack]bool{}}
	holders := map[string]*site{}
	for _, s := range stacks {
		first, labels := len(c.sites), Labels(setting, s.String())
		for _, o := range s.View.Objects() {
			at := c.siteOf(s, o)
			if at == nil {
				at = &site{index: len(c.sites), stack: s, labels: labels, clues: cluesOf(s.Snapshot.Get(o.Provider))}
				c.sites, c.byProvider[providerOf{s, o.Provider}] = append(c.sites, at), at
			}
			if uid := uidOf(o); uid == "" {
				continue
			} else if holder := holders[uid]; holder != nil {
				holder.join(at)
			} else {
				holders[uid] = at
			}
		}
		own := c.sites[first:]
		for _, a := range own {
			a.spread = slices.ContainsFunc(own, func(b *site) bool { return compareClues(a, b) == apart })
		}
	}
	return c
}

func (c *clusters) siteOf(s *Stack, o *kube.Object) *site {
	return c.byProvider[providerOf{s, o.Provider}]
}

func uidOf(o *kube.Object) string { return o.Outputs.Get("metadata", "uid").Str() }

// Labels returns the clusters on which the setting puts a project/stack.
func Labels(setting map[string][]string, id string) []string {
	var labels []string
	for label, patterns := range setting {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, id) }) {
			labels = append(labels, label)
		}
	}
	return labels
}

// Matches reports whether a shell pattern matches the name. A malformed one matches nothing.
func Matches(pattern, name string) bool {
	matches, _ := path.Match(pattern, name)
	return matches
}

// Separated reports whether the setting puts two stacks, given their labels, on different clusters.
func Separated(a, b []string) bool { return len(a) > 0 && len(b) > 0 && !overlap(a, b) }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
}

// stockNames are what installers call every cluster, its context, or its address from the inside.
var stockNames = []string{"", "default", "kubernetes", "kubernetes-admin@kubernetes", "https://kubernetes.default.svc"}

func cluesOf(provider *graph.Resource) (clues [clueKinds][]string) {
	if provider == nil {
		return clues
	}
	inputs := provider.Inputs
	if identifier := inputs.Get("clusterIdentifier").Str(); identifier != "" {
		clues[byIdentifier] = []string{identifier}
	}
	add := func(kind int, clue string) {
		if !slices.Contains(stockNames, clue) {
			clues[kind] = []string{clue}
		}
	}
	add(byServer, strings.TrimSuffix(strings.TrimRight(strings.ToLower(kube.Server(inputs)), "/"), ":443"))
	// The cluster setting overrides the context's.
	if cluster := inputs.Get("cluster"); cluster != nil {
		add(byClusterName, cluster.Str())
	} else {
		add(byContext, inputs.Get("context").Str())
	}
	return clues
}

func (s *site) find() *site {
	for s.root != nil {
		s = s.root
	}
	return s
}

func (s *site) join(other *site) {
	if s, other = s.find(), other.find(); s == other {
		return
	}
	other.root = s
	for kind, clues := range other.clues {
		for _, clue := range clues {
			if !slices.Contains(s.clues[kind], clue) {
				s.clues[kind] = append(s.clues[kind], clue)
			}
		}
	}
}

func compareClues(a, b *site) verdict {
	if a, b = a.find(), b.find(); a == b {
		return together
	}
	for kind := range clueKinds {
		switch {
		case overlap(a.clues[kind], b.clues[kind]):
			return together
		case len(a.clues[kind]) > 0 && len(b.clues[kind]) > 0:
			return apart
		}
	}
	return undecided
}

func (c *clusters) compare(a, b *site) verdict {
	if a.verdicts == nil {
		a.verdicts = make([]verdict, len(c.sites))
	}
	if a.verdicts[b.index] == undecided {
		a.verdicts[b.index] = c.decide(a, b)
	}
	return a.verdicts[b.index]
}

func (c *clusters) decide(a, b *site) verdict {
	byState := compareClues(a, b)
	switch {
	case Separated(a.labels, b.labels):
		return apart
	// The setting names whole stacks, so it cannot say which provider of a spread stack it means.
	case overlap(a.labels, b.labels) && (byState == undecided || (!a.spread && !b.spread)):
		return together
	case byState != undecided:
		return byState
	case a.stack.Name != b.stack.Name:
		return assumedApart
	case c.ownTwins(a, b):
		return apart
	}
	return assumedTogether
}

// ownTwins reports whether both sites own an object of one name, with different UIDs. An object that
// is only read or patched proves nothing: its owner may have replaced it since.
func (c *clusters) ownTwins(a, b *site) bool {
	var cluster string
	for _, o := range b.stack.View.Objects() {
		if c.siteOf(b.stack, o) == b {
			cluster = o.Settings.Cluster
			break
		}
	}
	return slices.ContainsFunc(a.stack.View.Objects(), func(o *kube.Object) bool {
		key, known := o.Key()
		if !known || !o.Owns() || o.Condemned || o.Gone || uidOf(o) == "" || c.siteOf(a.stack, o) != a {
			return false
		}
		key.Cluster = cluster
		return slices.ContainsFunc(b.stack.View.Owners(key), func(twin *kube.Object) bool {
			return !twin.Gone && uidOf(twin) != "" && c.siteOf(b.stack, twin) == b
		})
	})
}

// rely records that a result rests on two sites sharing a cluster.
func (c *clusters) rely(a, b *site) {
	if c.compare(a, b) == assumedTogether {
		c.joined[[2]*Stack{a.stack, b.stack}] = true
	}
}

// Shares reports whether two stacks' objects are on one cluster.
func (g *Graph) Shares(s *Stack, o *kube.Object, otherStack *Stack, other *kube.Object) bool {
	a, b := g.clusters.siteOf(s, o), g.clusters.siteOf(otherStack, other)
	if a == nil || b == nil || o.Settings.Renders || other.Settings.Renders {
		return false
	}
	g.clusters.rely(a, b)
	return g.clusters.compare(a, b).shares()
}

// Assumed reports whether something rests on two stacks sharing a cluster only for having one name.
func (g *Graph) Assumed(a, b *Stack) bool {
	return g.clusters.joined[[2]*Stack{a, b}] || g.clusters.joined[[2]*Stack{b, a}]
}

// SettingAdvice ends a sentence about an assumed cluster.
const SettingAdvice = "stacks.clusters in .k8sguard.yaml says otherwise"

// ClusterNotes say where the state did not tell whether stacks share a cluster, and it mattered.
func (g *Graph) ClusterNotes() []string {
	joined, parted := map[string][]string{}, map[string][]string{}
	for pair := range g.clusters.joined {
		joined[pair[0].Name] = append(joined[pair[0].Name], Names(pair[:])...)
	}
	for pair := range g.clusters.parted {
		parted[pair[1].String()] = append(parted[pair[1].String()], pair[0].String())
	}
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(joined)) {
		notes = append(notes, fmt.Sprintf("the state does not say which cluster these are on: %s; having the same name, they are taken "+
			"to share one unless %s", sentenceList(joined[name]), SettingAdvice))
	}
	for _, owner := range slices.Sorted(maps.Keys(parted)) {
		notes = append(notes, fmt.Sprintf("%s owns objects with names that are used in %s, and the state does not say whether they share "+
			"a cluster; having different names, they are taken not to unless %s", owner, sentenceList(parted[owner]), SettingAdvice))
	}
	return notes
}
