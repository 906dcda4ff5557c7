package kube

import (
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
)

func settingsOf(pairs ...string) *graph.Value {
	var fields []graph.Field
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, graph.Field{Key: pairs[i], Value: graph.NewString(pairs[i+1])})
	}
	return graph.NewMap(fields...)
}

func providerNamed(name string, inputs *graph.Value, env map[string]string) *Provider {
	urn := graph.URN("urn:pulumi:dev::demo::" + ProviderType + "::" + name)
	return newProvider(urn, &graph.Resource{URN: urn, Inputs: inputs}, env)
}

func TestSettingsFollowVersionInputsAndEnvironment(t *testing.T) {
	mutable := map[string]string{envConfigMapMutable: "true"}
	for what, holds := range map[string]bool{
		"4.24 applies over a live object":          providerNamed("default_4_24_0", nil, nil).Upserts,
		"4.29 does not":                            !providerNamed("default_4_29_0", nil, nil).Upserts,
		"unless it is told to":                     providerNamed("p", settingsOf("version", "4.29.0", "upsertExistingObjects", "true"), nil).Upserts,
		"no version counts as the newest":          !providerNamed("default", nil, nil).Upserts,
		"v3 applies client-side":                   !providerNamed("default_3_30_2", nil, nil).ServerSideApply,
		"4.17 has no mutable Secrets":              !providerNamed("default_4_17_1", settingsOf("enableSecretMutable", "true"), nil).SecretMutable,
		"the environment sets a flag":              providerNamed("p", nil, mutable).ConfigMapMutable,
		"an input wins over the environment":       !providerNamed("p", settingsOf("enableConfigMapMutable", "false"), mutable).ConfigMapMutable,
		"a user's name may begin with default":     !providerNamed("default_cluster", nil, nil).Default,
		"flags alone say nothing of where it goes": !providerNamed("p", settingsOf("enableConfigMapMutable", "true"), nil).Configured,
	} {
		if !holds {
			t.Errorf("want: %s", what)
		}
	}
}

func TestClusterIdentity(t *testing.T) {
	kubeconfig := func(server, token string) *graph.Value {
		return settingsOf("kubeconfig", "current-context: c\ncontexts: [{name: c, context: {cluster: k}}]\n"+
			"clusters: [{name: k, cluster: {server: "+server+"}}]\nusers: [{name: u, user: {token: "+token+"}}]")
	}
	cluster := func(name string, inputs *graph.Value) string { return providerNamed(name, inputs, nil).Cluster }
	if cluster("a", kubeconfig("one", "x")) != cluster("b", kubeconfig("one", "y")) || cluster("a", kubeconfig("one", "x")) == cluster("a", kubeconfig("two", "x")) {
		t.Error("the server, and not the credentials, tells clusters apart")
	}
	sealed := graph.NewMap(graph.Field{Key: "kubeconfig", Value: &graph.Value{Kind: graph.Hidden, Secret: true}})
	if cluster("a", sealed) != cluster("a", kubeconfig("one", "x").MarkSecret()) {
		t.Error("a secret kubeconfig must give one answer, encrypted or not")
	}
}

func TestVerbatimNames(t *testing.T) {
	for config, want := range map[string]bool{
		``: false, `{"mode": "verbatim"}`: true, `{"pattern": "${name}-${stack}"}`: true, `{"pattern": "${name}-${hex(4)}"}`: false,
		`{"mode": "verbatim", "providers": {"kubernetes": {"mode": "default"}}}`: false, `{"providers": {"aws": {"mode": "verbatim"}}}`: false,
	} {
		if got := VerbatimNames(map[string]string{"pulumi:autonaming": config}); got != want {
			t.Errorf("%s: got %t", config, got)
		}
	}
}
