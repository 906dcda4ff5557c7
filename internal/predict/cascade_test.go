package predict

import (
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// The right answers here are the engine's, which e2e/differential holds the same code to.
func TestWhatACascadeTakes(t *testing.T) {
	const taken, spared = "delete-first c after d; replace d for c", "delete-first c"
	dependent := func(name string, d *graph.Resource, want string) update {
		return update{name, resources{configMap("c", "a"), d}, resources{configMap("c", "b"), new(*d)}, want}
	}
	spec := uses("spec", "c")
	check(t, []update{
		dependent("spec", deployment("d", spec), taken),
		dependent("data", configMap("d", "a", uses("data", "c")), taken),
		dependent("metadata", cronJob("d", uses("metadata", "c")), taken),
		dependent("metadata under a generated name", cronJob("d", autoNamed, uses("metadata", "c")), taken),
		dependent("a Pod's spec", object("core/v1:Pod", "d", "spec: {containers: [{image: a}]}", spec), taken),
		dependent("a CronJob's spec", cronJob("d", spec), spared),
		dependent("a Service with no address", object("core/v1:Service", "d", "spec: {ports: [{port: 80}]}", spec), spared),
		dependent("a headless Service", object("core/v1:Service", "d", "spec: {clusterIP: None}", spec), taken),
		dependent("stringData, which state holds as data", object("core/v1:Secret", "d", "data: {k: YQ==}", uses("stringData", "c")), spared),
		dependent("dependsOn", deployment("d", dependsOn("c")), spared),
		dependent("deletedWith", cronJob("d", deletedWith("c")), taken),
		dependent("replaceWith", cronJob("d", replaceWith("c")), taken),
		dependent("selector ignored", deployment("d", spec, ignoring("spec.selector")), spared),
		dependent("part of the selector ignored", deployment("d", spec, ignoring("spec.selector.matchLabels")), taken),
		dependent("every key ignored", configMap("d", "a", uses("data", "c"), ignoring("data.key")), spared),
		dependent("replaceOnChanges of a key", cronJob("d", spec, replacingOn("spec.jobTemplate")), taken),
		dependent("replaceOnChanges below a key", cronJob("d", spec, replacingOn("spec.jobTemplate.spec")), spared),
	})
}

func TestHowACascadeTravels(t *testing.T) {
	before, after := func() *graph.Resource { return configMap("c", "a") }, func() *graph.Resource { return configMap("c", "b") }
	web := func() *graph.Resource { return deployment("web", uses("spec", "c")) }
	check(t, []update{
		{"several hops, deleted last to first",
			resources{before(), configMap("mid", "a", uses("data", "c")), deployment("web", uses("spec", "mid"))},
			resources{after(), configMap("mid", "a"), deployment("web")},
			"delete-first c after web mid; replace mid for c; replace web for c"},
		{"not through what is spared",
			resources{before(), cronJob("mid", uses("spec", "c")), deployment("web", uses("spec", "mid"))},
			resources{after(), cronJob("mid"), deployment("web")}, "delete-first c"},
		{"along the previous edges", resources{before(), web()}, resources{after(), deployment("web", dependsOn("c"))},
			"delete-first c after web; replace web for c"},
		{"not along a new edge", resources{before(), deployment("web")}, resources{after(), web()}, "delete-first c"},
		{"onto what is removed", resources{before(), web()}, resources{after()}, "delete-first c after web; delete web for c"},
		{"not onto what came first", resources{before(), web()}, resources{deployment("web"), after()}, "delete-first c"},
		{"onto what came first under an alias", resources{before(), web()}, resources{deployment("web", renamed("site")), after()},
			"delete-first c after web"},
		{"not onto what was deleted first under an alias",
			resources{before(), configMap("d", "a", uses("data", "c"))}, resources{configMap("d", "b", renamed("e")), after()},
			"delete-first e; delete-first c"},
		{"onto a condemned half", resources{before(), web(), deployment("web", uses("spec", "c"), condemned)}, resources{after(), web()},
			"delete-first c after web web; replace web for c; delete web for c"},
		{"once for two roots",
			resources{before(), configMap("d", "a"), deployment("web", uses("spec", "c"), uses("spec", "d"))},
			resources{configMap("d", "b"), after(), deployment("web")}, "delete-first d after web; delete-first c; replace web for d"},
		{"deletedWith goes first",
			resources{before(), cronJob("mid", deletedWith("c")), deployment("web", uses("spec", "mid"))},
			resources{after(), cronJob("mid", deletedWith("c")), deployment("web")},
			"delete-first c after mid web; replace mid for c; replace web for c"},
		{"not beyond replaceWith",
			resources{before(), cronJob("mid", replaceWith("c")), deployment("web", uses("spec", "mid"))},
			resources{after(), cronJob("mid", replaceWith("c")), deployment("web")}, "delete-first c after mid; replace mid for c"},
		{"by a provider's new settings",
			resources{provider("k", "{}"), before(), configMap("mid", "a", on("k"), uses("data", "c"))},
			resources{provider("k", "{enableConfigMapMutable: true}"), after(), configMap("mid", "a", on("k"))}, "update k; delete-first c"},
	})
}

func TestDirectJudgesAProgramAsStateWillHoldIt(t *testing.T) {
	root := configMap("c", "a")
	s := graph.NewSnapshot(root,
		resource("kubernetes:batch/v1:CronJob", "unnamed", "{metadata: {labels: {a: b}}}", []option{uses("metadata", "c")}),
		object("core/v1:Secret", "unfolded", "stringData: {k: UNKNOWN}", uses("stringData", "c")))
	victims := NewCascades(kube.NewView(s, graph.Ambient{}, nil)).Direct(root)
	if len(victims) != 1 || victims[0].Resource.Name() != "unnamed" || victims[0].Property != "metadata" {
		t.Errorf("want the auto-named CronJob alone, got %+v", victims)
	}
}
