package predict

import (
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
)

func TestStepOfOneResource(t *testing.T) {
	edit := func(name string, old, current *graph.Resource, want string) update {
		return update{name, resources{old}, resources{current}, want}
	}
	pod := func(spec string) *graph.Resource { return object("core/v1:Pod", "pod", "spec: "+spec) }
	secret := func(body string, options ...option) *graph.Resource {
		return object("core/v1:Secret", "s", body, options...)
	}
	job := func(cpu string, options ...option) *graph.Resource {
		return object("batch/v1:Job", "job", "spec: {template: {spec: {containers: [{resources: {limits: {cpu: "+cpu+"}}}]}}}", options...)
	}
	const image = "spec.template.spec.containers"
	check(t, []update{
		edit("no edit", deployment("web"), deployment("web"), ""),
		edit("mutable field", deployment("web"), deployment("web", set(image, "[{image: b}]")), "update web"),
		edit("selector", deployment("web"), deployment("web", set("spec.selector.matchLabels.app", "b")), "delete-first web"),
		edit("data under a fixed name", configMap("c", "a"), configMap("c", "b"), "delete-first c"),
		edit("data under a generated name", configMap("c", "a", autoNamed), configMap("c", "b", autoNamed), "create-first c"),
		edit("generated name with no suffix", configMap("c", "a", autoNamed, set("metadata.name", "c")),
			configMap("c", "b", autoNamed, set("metadata.name", "c")), "delete-first c"),
		edit("named like a generated name with no suffix", configMap("c", "a", autoNamed),
			configMap("c", "a", autoNamed, set("metadata.name", "c")), "create-first c"),
		edit("object name", configMap("c", "a"), configMap("c", "a", set("metadata.name", "d")), "create-first c"),
		edit("namespace", configMap("c", "a"), configMap("c", "b", set("metadata.namespace", "other")), "create-first c"),
		edit("deleteBeforeReplace", configMap("c", "a", autoNamed), configMap("c", "b", autoNamed, deleteFirst(true)), "delete-first c"),
		edit("deleteBeforeReplace false", configMap("c", "a"), configMap("c", "b", deleteFirst(false)), "create-first c"),
		edit("Pulumi name", configMap("c", "a"), configMap("d", "a"), "create d; delete c"),
		edit("Pulumi name with an alias", configMap("c", "a"), configMap("c", "a", renamed("d")), ""),
		edit("a Patch's data", object("core/v1:ConfigMapPatch", "p", "data: {k: a}"), object("core/v1:ConfigMapPatch", "p", "data: {k: b}"), "update p"),
		edit("init containers dropped", pod("{containers: [{image: a}], initContainers: [{image: a}]}"), pod("{containers: [{image: a}]}"), "delete-first pod"),
		edit("ignored data", configMap("c", "a"), configMap("c", "b", ignoring("data.key")), ""),
		edit("unknown data", configMap("c", "a"), configMap("c", "UNKNOWN"), "delete-first c?"),
		edit("unknown map of ignored keys", configMap("c", "a"), configMap("c", "a", set("data", "UNKNOWN"), ignoring("data.key")), ""),
		edit("sealed data", secret("data: SEALED"), secret("data: {k: YQ==}"), "delete-first s?"),

		edit("replaceOnChanges creates first", deployment("web"), deployment("web", set(image, "[{image: b}]"), replacingOn("*")), "create-first web"),
		edit("replaceOnChanges below what is added", deployment("web"),
			deployment("web", set("metadata.labels.tier", "a"), replacingOn("metadata.labels.tier")), "update web"),
		edit("taint creates first", configMap("c", "a", tainted), configMap("c", "b"), "create-first c"),
		edit("never ready", deployment("web", unready), deployment("web"), "update web"),
		edit("never ready, replaced on any change", deployment("web", unready), deployment("web", replacingOn("*")), "create-first web"),
		edit("deleted by an earlier update", configMap("c", "a", gone), configMap("c", "a"), "create-first c"),

		// While any input is unknown the provider leaves the others as the program spelt them.
		edit("stringData left unfolded", secret("data: {k: YQ==}"), secret("stringData: {k: UNKNOWN}"), "delete-first s?"),
		edit("quantity left as spelt", job("500m"), job("0.5", set("metadata.labels", "UNKNOWN")), "delete-first job?"),
		edit("zero value left in", job("1"), job("1", set("spec.template.spec.hostNetwork", "false"), set("metadata.labels", "UNKNOWN")), "delete-first job?"),
		edit("generated name hidden by an unknown annotation", job("1", autoNamed),
			job("2", autoNamed, set("metadata.annotations.a", "UNKNOWN")), "delete-first job?"),
		edit("quantity edited", job("500m"), job("1"), "delete-first job"),
	})
}

func TestProviders(t *testing.T) {
	here, there := kubeconfig("here"), kubeconfig("there")
	mutable := set("enableConfigMapMutable", "true")
	old := func() resources { return resources{provider("k", here), configMap("c", "a", on("k"))} }
	check(t, []update{
		{"mutable flag", old(), resources{provider("k", here, mutable), configMap("c", "b", on("k"))}, "update k; update c"},
		{"mutable flag, immutable object", old(),
			resources{provider("k", here, mutable), configMap("c", "b", on("k"), set("immutable", "true"))}, "update k; delete-first c"},
		{"another cluster creates first", old(), resources{provider("k", there), configMap("c", "b", on("k"))}, "create-first k; create-first c"},
		{"another provider of the same cluster", old(), resources{provider("k2", here), configMap("c", "a", on("k2"))}, "create k2; delete k"},
		{"another provider of another cluster", old(),
			resources{provider("k2", there), configMap("c", "a", on("k2"))}, "create k2; create-first c; delete k"},
		{"an alias hides the move", old(), resources{provider("k", there, renamed("k2")), configMap("c", "a", on("k2"))}, "create-first k2"},
		{"deleted first", old(),
			resources{provider("k", there, deleteFirst(true)), configMap("c", "a", on("k"))}, "delete-first k after c; replace c for k"},
	})
}

func TestVerbatimNamingOverridesTheOption(t *testing.T) {
	g := newGraph(resources{configMap("c", "a")})
	g.Ambient.VerbatimNames = true
	plan(g, resources{configMap("c", "b", deleteFirst(false))})
	expect(t, g, "delete-first c")
}

func TestPackGoesByThePreviousOptions(t *testing.T) {
	g := newGraph(resources{configMap("c", "a", autoNamed), deployment("follower", deletedWith("c")), deployment("web", replacingOn("spec"))})
	g.Predicted = true
	plan(g, resources{configMap("c", "b", autoNamed), deployment("follower"), deployment("web", set("spec.replicas", "2"))})
	expect(t, g, "create-first c; create-first follower; create-first web")
}

func TestDecidingAgainAfterLaterResourcesArrived(t *testing.T) {
	for decrypted, want := range map[string]string{
		"{k: old}": "delete-first s after removed web; replace web for s; delete removed for s",
		"{k: new}": "delete removed",
	} {
		old := object("core/v1:Secret", "s", "data: SEALED")
		g := newGraph(resources{old, deployment("web", uses("spec", "s")), deployment("removed", uses("spec", "s"))})
		p := plan(g, resources{object("core/v1:Secret", "s", "data: {k: new}"), deployment("web")})
		expect(t, g, "delete-first s? after removed web; replace web? for s; delete removed for s")
		set("data", decrypted)(old)
		p.Decide(g.Step(old))
		expect(t, g, want)
	}
}

func TestVanishedValueIsDoubtedOnlyInAPreview(t *testing.T) {
	for applying, want := range map[bool]string{false: "update svc; delete-first c?", true: "update svc; delete-first c"} {
		service := object("core/v1:Service", "svc", "spec: {ports: [{port: 80}]}")
		service.Outputs = value("{spec: {ports: [{port: 80, nodePort: 30080}]}}")
		g := newGraph(resources{service, configMap("c", "port-30080", uses("data", "svc"))})
		g.Applying = applying
		plan(g, resources{object("core/v1:Service", "svc", "spec: {ports: [{port: 81}]}"), configMap("c", "port-<nil>")})
		expect(t, g, want)
	}
}
