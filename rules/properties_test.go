package rules

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/load"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps failures repeatable; -rapid.seed=0 explores others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// drawn is one resource of a generated stack, in the form of an export.
type drawn struct {
	URN                  graph.URN              `json:"urn"`
	Type                 string                 `json:"type"`
	Custom               bool                   `json:"custom"`
	Inputs               json.RawMessage        `json:"inputs"`
	Parent               graph.URN              `json:"parent,omitempty"`
	Dependencies         []graph.URN            `json:"dependencies"`
	PropertyDependencies map[string][]graph.URN `json:"propertyDependencies"`
}

// drawInputs draws from few names, so that references match, clash and dangle often.
func drawInputs(t *rapid.T) (resourceType, inputs string) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	name := func() string { return pick("a", "b", "c") }
	metadata := fmt.Sprintf(`"metadata": {"name": %q, "namespace": %q}`, name(), pick("a", "a", "a", "b"))
	switch kind := pick("ConfigMap", "ConfigMap", "Secret", "Deployment", "Deployment", "Deployment", "Namespace", "ServiceAccount", "Service", "Webhook", "Autoscaler", "Component"); kind {
	case "ConfigMap", "Secret":
		return "kubernetes:core/v1:" + kind, fmt.Sprintf(`{%s, "data": {%q: %q}}`, metadata, name(), pick("x", "y", "{0xc000123450}"))
	case "Deployment":
		return "kubernetes:apps/v1:Deployment", fmt.Sprintf(`{%s, "spec": {"replicas": 1, "selector": {"matchLabels": {"app": %q}},
			"template": {"metadata": {"labels": {"app": %[2]q}}, "spec": {"serviceAccountName": %q, "containers": [{"name": "app", "env": [
			{"name": %q, "value": "$(b)"}, {"name": %q, "valueFrom": {%q: {"name": %q, "key": %q}}}]}]}}}}`,
			metadata, name(), name(), name(), name(), pick("configMapKeyRef", "secretKeyRef"), name(), name())
	case "Service":
		return "kubernetes:core/v1:Service", fmt.Sprintf(`{%s, "spec": {"selector": {"app": %q}}}`, metadata, name())
	case "Webhook":
		return "kubernetes:admissionregistration.k8s.io/v1:ValidatingWebhookConfiguration", fmt.Sprintf(`{%s, "webhooks": [{
			"clientConfig": {"service": {"name": %q, "namespace": "a"}},
			"rules": [{"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"]}]}]}`, metadata, name())
	case "Autoscaler":
		return "kubernetes:autoscaling/v2:HorizontalPodAutoscaler",
			fmt.Sprintf(`{%s, "spec": {"scaleTargetRef": {"kind": "Deployment", "name": %q}}}`, metadata, name())
	case "Component":
		return "shop:index:Part", `{}`
	default:
		return "kubernetes:core/v1:" + kind, "{" + metadata + "}"
	}
}

func drawStack(t *rapid.T) []drawn {
	stack := make([]drawn, rapid.IntRange(2, 14).Draw(t, "size"))
	for i := range stack {
		resourceType, inputs := drawInputs(t)
		r := drawn{
			URN: graph.URN(fmt.Sprintf("urn:pulumi:dev::demo::%s::r%d", resourceType, i)), Type: resourceType,
			Custom: strings.HasPrefix(resourceType, "kubernetes:"), Inputs: json.RawMessage(inputs), PropertyDependencies: map[string][]graph.URN{},
		}
		for _, earlier := range stack[:i] {
			switch edge := rapid.IntRange(0, 15).Draw(t, "edge"); {
			case edge == 15:
				r.Parent = earlier.URN
			case edge >= 13 && earlier.Custom:
				property := []string{"spec", "data"}[edge-13]
				r.PropertyDependencies[property] = append(r.PropertyDependencies[property], earlier.URN)
				fallthrough
			case edge == 12 && earlier.Custom:
				r.Dependencies = append(r.Dependencies, earlier.URN)
			}
		}
		stack[i] = r
	}
	return stack
}

// drawEdit changes or removes some resources.
func drawEdit(t *rapid.T, stack []drawn) []drawn {
	var edited []drawn
	for _, r := range stack {
		if resourceType, inputs := drawInputs(t); resourceType == r.Type {
			r.Inputs = json.RawMessage(inputs)
		}
		if rapid.IntRange(0, 9).Draw(t, "remove") < 9 {
			edited = append(edited, r)
		}
	}
	return edited
}

func graphOf(t *rapid.T, stack, previous []drawn) *graph.Graph {
	read := func(resources []drawn) *load.Document {
		text, err := json.Marshal(resources)
		if err != nil {
			t.Fatal(err)
		}
		document, err := load.Read(strings.NewReader(`{"version": 3, "deployment": {"resources": ` + string(text) + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	var state *load.Document
	if previous != nil {
		state = read(previous)
	}
	g, _, err := load.Graph(read(stack), state, nil)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func asJSON(t *rapid.T, findings []finding.Finding) []string {
	var lines []string
	for _, f := range findings {
		text, err := json.MarshalIndent(f, "", " ")
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(text))
	}
	return lines
}

// shuffled keeps the steps, as the order of registration is part of what the engine does.
func shuffled(t *rapid.T, g *graph.Graph) *graph.Graph {
	other := &graph.Graph{New: graph.NewSnapshot(rapid.Permutation(g.New.Resources()).Draw(t, "new")...)}
	if g.Old != nil {
		other.Old = graph.NewSnapshot(rapid.Permutation(g.Old.Resources()).Draw(t, "old")...)
	}
	for _, step := range rapid.Permutation(g.Steps()).Draw(t, "steps") {
		other.AddStep(step)
	}
	return other
}

func TestOrderOfResourcesDoesNotMatter(t *testing.T) {
	fired := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		before := drawStack(t)
		for _, g := range []*graph.Graph{graphOf(t, before, nil), graphOf(t, drawEdit(t, before), before)} {
			findings := Check(g, Options{})
			for _, f := range findings {
				fired[f.Rule] = true
			}
			if diff := cmp.Diff(asJSON(t, findings), asJSON(t, Check(shuffled(t, g), Options{}))); diff != "" {
				t.Fatal(diff)
			}
		}
	})
	if len(fired) < 12 {
		t.Errorf("the generated stacks reach too few rules to prove much: %v", fired)
	}
}

func TestUnchangedStackHasNoError(t *testing.T) {
	warnings := 0
	rapid.Check(t, func(t *rapid.T) {
		stack := drawStack(t)
		for _, f := range slices.Concat(Check(graphOf(t, stack, stack), Options{}), Check(graphOf(t, stack, nil), Options{})) {
			if warnings++; f.Severity != finding.Warning {
				t.Fatalf("%s: %s", f.Rule, f.Message)
			}
		}
	})
	if warnings == 0 {
		t.Error("the generated stacks have no traps")
	}
}

func TestAdvisedEdgesCureAndMakeNoCycle(t *testing.T) {
	added := 0
	rapid.Check(t, func(t *rapid.T) {
		stack := drawStack(t)
		deadlocks := -1
		// An edge can break a tie between two others, so the advice may come in rounds.
		for advised := true; advised; {
			advised = false
			found := 0
			for _, f := range Check(graphOf(t, stack, nil), Options{}) {
				if f.Rule == awaitDeadlock.ID {
					found++
				}
				r := &stack[slices.IndexFunc(stack, func(r drawn) bool { return r.URN == f.URN })]
				for _, needed := range f.Needs {
					if slices.Contains(r.Dependencies, needed.URN) {
						t.Fatalf("the edge is there, and yet: %s", f.Message)
					}
					r.Dependencies, advised = append(r.Dependencies, needed.URN), true
					added++
				}
			}
			if cycle := findCycle(stack); cycle != "" {
				t.Fatalf("%s now comes after itself", cycle)
			}
			if deadlocks >= 0 && found > deadlocks {
				t.Fatal("the advice made a deadlock")
			}
			deadlocks = found
		}
	})
	if added == 0 {
		t.Error("no edge was ever advised")
	}
}

func findCycle(stack []drawn) graph.URN {
	edges := map[graph.URN][]graph.URN{}
	for _, r := range stack {
		edges[r.URN] = append(slices.Clone(r.Dependencies), r.Parent)
	}
	for _, r := range stack {
		reached := slices.Clone(edges[r.URN])
		for i := 0; i < len(reached); i++ {
			if reached[i] == r.URN {
				return r.URN
			}
			for _, next := range edges[reached[i]] {
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
	}
	return ""
}
