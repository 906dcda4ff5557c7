package stackgraph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// value makes a map from dotted.key=text words.
func value(words ...string) *graph.Value {
	v := graph.NewMap()
	for _, word := range words {
		path, text, _ := strings.Cut(word, "=")
		v = v.With(graph.NewString(text), strings.Split(path, ".")...)
	}
	return v
}

type builder struct {
	*stackgraph.Stack
	provider graph.URN
}

func newStack(id string, provider ...string) *builder {
	project, name, _ := strings.Cut(id, "/")
	b := &builder{Stack: &stackgraph.Stack{Project: project, Name: name, Snapshot: graph.NewSnapshot()}}
	return b.on(provider...)
}

func (b *builder) add(token string, inputs *graph.Value) *graph.Resource {
	urn := fmt.Sprintf("urn:pulumi:%s::%s::%s::r%d", b.Name, b.Project, token, len(b.Snapshot.Resources()))
	r := &graph.Resource{URN: graph.URN(urn), Type: token, Custom: true, Inputs: inputs, Provider: b.provider}
	b.Snapshot.Add(r)
	return r
}

func (b *builder) last() *graph.Resource {
	return b.Snapshot.Resources()[len(b.Snapshot.Resources())-1]
}

// on gives the later resources a new provider.
func (b *builder) on(settings ...string) *builder {
	b.provider = b.add(kube.ProviderType, value(settings...)).URN
	return b
}

func (b *builder) ownsNamespace(name string) *builder {
	b.add("kubernetes:core/v1:Namespace", value("metadata.name="+name))
	return b
}

func (b *builder) livesIn(namespace string) *builder {
	b.add("kubernetes:core/v1:ConfigMap", value("metadata.name="+b.Project, "metadata.namespace="+namespace))
	return b
}

func (b *builder) holds(uid string, external bool) *builder {
	r := b.add("kubernetes:core/v1:ConfigMap", value("metadata.name=held"))
	r.Outputs, r.External = value("metadata.uid="+uid), external
	return b
}

func (b *builder) refersTo(name string) *builder {
	b.add(stackgraph.ReferenceType, value("name="+name))
	return b
}

func link(clusters map[string][]string, builders ...*builder) *stackgraph.Graph {
	var stacks []*stackgraph.Stack
	for _, b := range builders {
		stacks = append(stacks, b.Stack)
	}
	return stackgraph.New(stacks, stackgraph.Settings{Clusters: clusters})
}

func edges(g *stackgraph.Graph) string {
	var lines []string
	for _, s := range g.Stacks {
		for _, e := range s.Needs {
			lines = append(lines, e.From.String()+">"+e.To.String())
		}
	}
	return strings.Join(lines, " ")
}

func kubeconfig(server string) string {
	return "kubeconfig={current-context: c, contexts: [{name: c, context: {cluster: k}}], clusters: [{name: k, cluster: {server: '" + server + "'}}]}"
}

func TestStacksShareObjectsOnlyOnOneCluster(t *testing.T) {
	one, two := kubeconfig("https://one.example.com"), kubeconfig("https://two.example.com")
	both, each := map[string][]string{"x": {"*/*"}}, map[string][]string{"x": {"owner/*"}, "y": {"user/*"}}
	const joined, parted = "taken to share one", "taken not to"
	for _, c := range []struct {
		name        string
		owner, user *builder
		clusters    map[string][]string
		shares      bool
		note        string
	}{
		{"same name", newStack("owner/prod"), newStack("user/prod"), nil, true, joined},
		{"other name", newStack("owner/prod"), newStack("user/dev"), nil, false, parted},
		{"one side says nothing", newStack("owner/prod", one), newStack("user/prod"), nil, true, joined},
		{"same server", newStack("owner/a", one), newStack("user/b", kubeconfig("https://ONE.example.com:443/")), nil, true, ""},
		{"other server", newStack("owner/prod", one), newStack("user/prod", two), nil, false, ""},
		{"same identifier", newStack("owner/a", one, "clusterIdentifier=x"), newStack("user/b", two, "clusterIdentifier=x"), nil, true, ""},
		{"other identifier", newStack("owner/a", one, "clusterIdentifier=x"), newStack("user/a", one, "clusterIdentifier=y"), nil, false, ""},
		{"one identifier", newStack("owner/a", one, "clusterIdentifier=x"), newStack("user/b", one), nil, true, ""},
		{"same context", newStack("owner/a", "context=eu"), newStack("user/b", "context=eu"), nil, true, ""},
		{"other context", newStack("owner/a", "context=eu"), newStack("user/a", "context=us"), nil, false, ""},
		{"cluster overrides context", newStack("owner/a", "context=c", "cluster=eu"), newStack("user/a", "context=c", "cluster=us"), nil, false, ""},
		{"stock context", newStack("owner/prod", "context=default"), newStack("user/dev", "context=default"), nil, false, parted},
		{"same path", newStack("owner/prod", "kubeconfig=~/.kube/config"), newStack("user/dev", "kubeconfig=~/.kube/config"), nil, false, parted},
		{"same UID", newStack("owner/a", one).holds("1", false), newStack("user/b", two).holds("1", true), nil, true, ""},
		{"twins", newStack("owner/a").holds("1", false), newStack("user/a").holds("2", false), nil, false, ""},
		{"stale read", newStack("owner/a").holds("1", false), newStack("user/a").holds("2", true), nil, true, joined},
		{"setting joins", newStack("owner/a", one), newStack("user/b", two), both, true, ""},
		{"setting parts", newStack("owner/a", one), newStack("user/a", one), each, false, ""},
		{"setting and two clusters", newStack("owner/a", one), newStack("user/b", one).livesIn("else").on(two), both, false, ""},
		{"rendered", newStack("owner/a", "renderYamlToDirectory=out"), newStack("user/a"), nil, false, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := link(c.clusters, c.owner.ownsNamespace("shop"), c.user.livesIn("shop"))
			if shares := len(c.user.Needs) > 0; shares != c.shares {
				t.Errorf("edges %q, want shared: %v", edges(g), c.shares)
			}
			if notes := strings.Join(g.Notes(), "\n"); (notes == "") != (c.note == "") || !strings.Contains(notes, c.note) || strings.Contains(notes, "example.com") {
				t.Errorf("notes %q, want %q", notes, c.note)
			}
		})
	}
}

func TestEnvironmentsStayApart(t *testing.T) {
	g := link(nil, newStack("base/dev").ownsNamespace("shop"), newStack("base/prod").ownsNamespace("shop"),
		newStack("web/dev").livesIn("shop"), newStack("web/prod").livesIn("shop"))
	if got := edges(g); got != "web/dev>base/dev web/prod>base/prod" || len(g.Duplicates) > 0 || strings.Contains(fmt.Sprint(g.Notes()), "taken not") {
		t.Errorf("edges %q, %d duplicates, notes %q", got, len(g.Duplicates), g.Notes())
	}
}

func TestWhatGivesAnEdge(t *testing.T) {
	release := func(id string, inputs ...string) *builder {
		b := newStack(id)
		b.add("kubernetes:helm.sh/v3:Release", value(append(inputs, "name="+b.Project)...))
		return b
	}
	issuer := func(id string) *builder {
		b := newStack(id, "namespace=shop")
		b.add("kubernetes:cert-manager.io/v1:ClusterIssuer", value("metadata.name=ca")).Outputs = value("metadata.name=ca")
		return b
	}
	creates := []string{"chart=x", "namespace=shop", "createNamespace=true"}
	condemned := newStack("b/s").livesIn("shop")
	condemned.last().Condemned = true
	for name, c := range map[string]struct {
		stacks []*builder
		want   string
	}{
		"full name":           {[]*builder{newStack("a/s"), newStack("b/s").refersTo("acme/a/s")}, "b/s>a/s"},
		"own project":         {[]*builder{newStack("a/s").refersTo("t").refersTo("acme/u"), newStack("a/t"), newStack("a/u"), newStack("acme/u")}, "a/s>a/t a/s>a/u"},
		"old layout":          {[]*builder{newStack("a/a.prod"), newStack("b/b.prod").refersTo("a.prod")}, "b/b.prod>a/a.prod"},
		"itself":              {[]*builder{newStack("a/s").refersTo("acme/a/s")}, ""},
		"its own object":      {[]*builder{newStack("a/s").ownsNamespace("shop"), newStack("b/s").ownsNamespace("shop").on().livesIn("shop")}, ""},
		"its own, elsewhere":  {[]*builder{newStack("a/s", "context=eu").ownsNamespace("shop"), newStack("b/s", "context=us").ownsNamespace("shop").on("context=eu").livesIn("shop")}, "b/s>a/s"},
		"built-in Namespace":  {[]*builder{newStack("a/s").ownsNamespace("default"), newStack("b/s").livesIn("default")}, ""},
		"condemned user":      {[]*builder{newStack("a/s").ownsNamespace("shop"), condemned}, ""},
		"well-known chart":    {[]*builder{release("a/s", "chart=cert-manager"), issuer("b/s")}, "b/s>a/s"},
		"no namespace at all": {[]*builder{newStack("a/s").ownsNamespace("shop"), issuer("b/s")}, ""},
		"created Namespace":   {[]*builder{release("a/s", creates...), newStack("b/s").livesIn("shop")}, "b/s>a/s"},
		"owner before Helm":   {[]*builder{release("a/s", creates...), newStack("b/s").livesIn("shop"), newStack("c/s").ownsNamespace("shop")}, "b/s>c/s"},
	} {
		if got := edges(link(nil, c.stacks...)); got != c.want {
			t.Errorf("%s: edges %q, want %q", name, got, c.want)
		}
	}
}

func TestReferenceOutOfViewIsNotedUnlessSecret(t *testing.T) {
	s := newStack("a/s").refersTo("acme/far/s").refersTo("acme/hunter2/s")
	s.last().Inputs.MarkSecret()
	if notes := fmt.Sprint(link(nil, s).Notes()); !strings.Contains(notes, `"acme/far/s" is not among`) || strings.Contains(notes, "hunter2") {
		t.Error(notes)
	}
}

func TestCycleIsWhole(t *testing.T) {
	g := link(nil, newStack("a/s").refersTo("o/c/s"), newStack("b/s").livesIn("shop"), newStack("c/s").refersTo("o/b/s"),
		newStack("d/s").refersTo("o/a/s"))
	if len(g.Cycles()) > 0 {
		t.Fatal("a chain is not a cycle")
	}
	g = link(nil, newStack("a/s").ownsNamespace("shop").refersTo("o/c/s"), newStack("b/s").livesIn("shop"), newStack("c/s").refersTo("o/b/s"),
		newStack("d/s").refersTo("o/a/s"))
	if got := fmt.Sprint(g.Cycles()); got != "[a/s -> c/s -> b/s -> a/s]" || g.Waves() != nil {
		t.Errorf("cycles %s, waves %v", got, g.Waves())
	}
}

func TestWavesAndCyclesAgreeWithReachability(t *testing.T) {
	generator := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 7), 0, 2), 8, 8)
	acyclic := 0
	for seed := range 500 {
		var builders []*builder
		for i, targets := range generator.Example(seed) {
			builders = append(builders, newStack(fmt.Sprintf("p%d/s", i)))
			for _, target := range targets {
				builders[i].refersTo(fmt.Sprintf("o/p%d/s", target))
			}
		}
		g := link(nil, builders...)
		var want, got []string
		for _, s := range g.Stacks {
			if s.Declared()[s] {
				want = append(want, s.String())
			}
		}
		for _, cycle := range g.Cycles() {
			got = append(got, stackgraph.Names(cycle.Stacks)...)
		}
		slices.Sort(got)
		if !cmp.Equal(got, want) || (len(want) > 0) != (g.Waves() == nil) {
			t.Fatalf("%s: cycles %v, want %v; waves %v", edges(g), got, want, g.Waves())
		}
		wave := map[*stackgraph.Stack]int{}
		for i, stacks := range g.Waves() {
			for _, s := range stacks {
				wave[s] = i + 1
				earliest := 1
				for _, e := range s.Needs {
					if wave[e.To] == 0 {
						t.Fatalf("%s: %s comes before %s", edges(g), s, e.To)
					}
					earliest = max(earliest, wave[e.To]+1)
				}
				if wave[s] != earliest {
					t.Fatalf("%s: %s is in wave %d, want %d", edges(g), s, wave[s], earliest)
				}
			}
		}
		if len(wave) == len(builders) {
			acyclic++
		}
	}
	if acyclic < 50 || acyclic > 450 {
		t.Errorf("%d of 500 graphs were acyclic, so one side was hardly tested", acyclic)
	}
}
