package gate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// repository has the projects shop and blog, each in a directory of its name.
type repository struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T, settings string) repository {
	r := repository{t, files.Real(t.TempDir())}
	r.write(".git/HEAD", "")
	r.write(config.FileName, "version: 1\n"+settings)
	for _, project := range []string{"shop", "blog"} {
		r.write(project+"/Pulumi.yaml", "{runtime: go, name: "+project+"}")
		r.write(project+"/main.go", "package main\nfirst()\nsecond()\n")
	}
	return r
}

func (r repository) path(name string) string { return filepath.Join(r.dir, name) }

func (r repository) write(name, content string) {
	r.Helper()
	if err := os.MkdirAll(filepath.Dir(r.path(name)), 0o755); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(r.path(name), []byte(content), 0o644); err != nil {
		r.Fatal(err)
	}
}

func (r repository) load() *gate.Gate {
	r.Helper()
	g, err := gate.Load(r.path("shop"))
	if err != nil {
		r.Fatal(err)
	}
	return g
}

// planning returns the gate of a preview that holds the resources, or a single one of the stack.
func (r repository) planning(stack string, resources ...*graph.Resource) *gate.Gate {
	g := r.load()
	g.SawGraph(&graph.Graph{New: graph.NewSnapshot(append(resources, resource(stack, "other"))...), Old: graph.NewSnapshot()})
	return g
}

func (r repository) linting(file string) *gate.Gate {
	g := r.load()
	g.SawFiles(r.path(file))
	return g
}

// resource takes its stack as stack::project.
func resource(stack, name string) *graph.Resource {
	return &graph.Resource{URN: graph.URN("urn:pulumi:" + stack + "::kubernetes:apps/v1:Deployment::" + name), Positions: []string{"project:///main.go#2"}}
}

func warning(stack, name string) finding.Finding {
	r := resource(stack, name)
	return finding.Finding{Rule: "missing-dependency", Severity: finding.Warning, Message: name, URN: r.URN, Resource: r,
		Kind: "Deployment", Namespace: "legacy-1", Path: "spec.template.spec.volumes[1].name", Cause: string(r.URN)}
}

func (r repository) inSource(file string, line int) finding.Finding {
	return finding.Finding{Rule: "unstable-order", Severity: finding.Warning, Message: "map order", Location: &graph.Location{File: r.path(file), Line: line}}
}

func apply(g *gate.Gate, findings ...finding.Finding) []finding.Finding { return g.Apply(findings) }

func unused(g *gate.Gate) string {
	var messages []string
	for _, u := range g.Summary().Unused {
		messages = append(messages, u.Message)
	}
	return strings.Join(messages, "\n")
}

func TestLevels(t *testing.T) {
	g := newRepository(t, "rules: {missing-dependency: error, replace-cascade: warning, env-duplicate: off}").load()
	raised, lowered, off, untouched := warning("dev::shop", "a"), warning("dev::shop", "b"), warning("dev::shop", "c"), warning("dev::shop", "d")
	lowered.Rule, lowered.Severity, off.Rule, untouched.Rule = "replace-cascade", finding.Error, "env-duplicate", "unstable-order"
	var got []string
	for _, f := range apply(g, raised, lowered, off, untouched) {
		got = append(got, f.Message+" "+string(f.Severity))
	}
	if diff := cmp.Diff([]string{"a error", "b warning", "d warning"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(map[string]bool{"env-duplicate": true}, g.RuleOptions().Off); diff != "" {
		t.Errorf("rules that are off (-want +got):\n%s", diff)
	}
}

func TestReferencesAndProviderFlags(t *testing.T) {
	g := newRepository(t, `references: [{group: a.io, kind: A, property: "spec.x[*]", target: {group: b.io, kind: B}, optional: true}]
provider: {enableConfigMapMutable: true, enableSecretMutable: true}`).load()
	want := []kube.CustomReference{{Group: "a.io", Kind: "A", Path: graph.Keys("spec", "x", "*"), TargetGroup: "b.io", TargetKind: "B", Optional: true}}
	if diff := cmp.Diff(want, g.RuleOptions().References); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	env := g.ProviderEnv(map[string]string{"PULUMI_K8S_ENABLE_SECRET_MUTABLE": "false"})
	if diff := cmp.Diff(map[string]string{"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE": "true", "PULUMI_K8S_ENABLE_SECRET_MUTABLE": "false"}, env); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestIgnores(t *testing.T) {
	const matched, named, notJudged = "matched", "named as unused", "not judged"
	for fields, want := range map[string]string{
		"rule: missing-dependency":                     matched,
		"rule: env-duplicate":                          named,
		"rule: racy-args":                              notJudged,
		"rule: cross-stack-dependency":                 notJudged,
		"rule: missing-dependency, in: source":         notJudged,
		"rule: missing-dependency, kind: Job":          named,
		"kind: Deployment, namespace: legacy-*":        matched,
		"namespace: legacy":                            named,
		"urn: '*::web'":                                matched,
		"urn: '*::we'":                                 named,
		"urn: 'urn:pulumi:*::shop::*::web'":            matched,
		"urn: 'urn:pulumi:dev::shop::*::gone'":         named,
		"urn: 'urn:pulumi:prod::shop::*::web'":         notJudged,
		"urn: 'urn:pulumi:*::blog::*'":                 notJudged,
		"path: shop":                                   matched,
		"path: ./shop/":                                matched,
		"path: '**/main.go'":                           matched,
		"path: 'sh*/*.go'":                             matched,
		"path: '*.go'":                                 named,
		"path: sho":                                    named,
		"path: shop/old.go":                            named,
		"path: 'blog/**'":                              notJudged,
		"property: 'spec.template.spec.volumes[*]'":    matched,
		"property: 'spec.template.spec.volumes[0]'":    named,
		"property: 'spec.template.spec.containers[*]'": named,
	} {
		g := newRepository(t, "ignore: [{reason: old, "+fields+"}]").planning("dev::shop")
		kept, summary := apply(g, warning("dev::shop", "web")), g.Summary()
		got := notJudged
		if len(kept) == 0 {
			got = matched
		}
		if len(summary.Unused) > 0 {
			got = named
		}
		if got != want || summary.Suppressed.Configuration != 1-len(kept) {
			t.Errorf("{%s} was %s with %+v, want it %s", fields, got, summary, want)
		}
	}
}

func TestIgnoresInSource(t *testing.T) {
	r := newRepository(t, `ignore:
- {path: shop/main.go, reason: matches}
- {rule: unstable-order, reason: matches too}
- {path: blog, reason: not linted}
- {urn: "*", reason: not in source}
- {rule: await-deadlock, reason: not in source}
- {rule: racy-args, reason: unused}`)
	g := r.linting("shop/main.go")
	kept, summary := apply(g, r.inSource("shop/main.go", 2)), g.Summary()
	want := gate.Summary{Suppressed: gate.Counts{Configuration: 1},
		Unused: []gate.Unused{{Message: "this ignore of racy-args matched nothing", Location: &graph.Location{File: r.path(config.FileName), Line: 8}}}}
	if diff := cmp.Diff(want, summary); diff != "" || len(kept) > 0 {
		t.Errorf("kept %v; (-want +got):\n%s", kept, diff)
	}
}

func TestAnnotations(t *testing.T) {
	for _, test := range []struct {
		rule, reason, note, unused string
		hidden                     bool
	}{
		{rule: "missing-dependency", reason: "made by the platform team", hidden: true},
		{rule: "missing-dependency", reason: " ", note: "only with a reason"},
		{rule: "missing-dependency", reason: "false", note: "only with a reason"},
		{rule: "env-duplicate", reason: "x", unused: `k8sguard/ignore-env-duplicate on "web" matched nothing`},
		{rule: "mising-dependency", reason: "x", unused: `"missing-dependency"`},
		{rule: "racy-args", reason: "only the linter could match this"},
	} {
		f := warning("dev::shop", "web")
		f.Resource.Inputs = f.Resource.Inputs.With(graph.NewString(test.reason), "metadata", "annotations", gate.AnnotationPrefix+test.rule)
		g := newRepository(t, "").planning("dev::shop", f.Resource)
		kept := apply(g, warning("dev::shop", "neighbour"), f)
		if hidden := len(kept) == 1; hidden != test.hidden || g.Summary().Suppressed.Annotations != 2-len(kept) {
			t.Errorf("%+v kept %d findings, with %+v", test, len(kept), g.Summary())
		}
		for got, want := range map[string]string{strings.Join(kept[len(kept)-1].Notes, ""): test.note, unused(g): test.unused} {
			if !strings.Contains(got, want) || (want == "") != (got == "") {
				t.Errorf("%+v said %q", test, got)
			}
		}
	}
}
