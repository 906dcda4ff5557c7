package predict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// value reads YAML in which the strings UNKNOWN and SEALED stand for what cannot be read.
func value(text string) *graph.Value {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		panic(err)
	}
	return nodeValue(document.Content[0])
}

func nodeValue(n *yaml.Node) *graph.Value {
	switch {
	case n.Kind == yaml.MappingNode:
		var fields []graph.Field
		for pair := range slices.Chunk(n.Content, 2) {
			fields = append(fields, graph.Field{Key: pair[0].Value, Value: nodeValue(pair[1])})
		}
		return graph.NewMap(fields...)
	case n.Kind == yaml.SequenceNode:
		var items []*graph.Value
		for _, item := range n.Content {
			items = append(items, nodeValue(item))
		}
		return graph.NewList(items...)
	case n.Value == "UNKNOWN":
		return graph.NewUnknown()
	case n.Value == "SEALED":
		return &graph.Value{Kind: graph.Hidden, Secret: true}
	}
	return graph.NewString(n.Value)
}

// urn leaves the type out, so that an edge can be written with a name alone.
func urn(name string) graph.URN { return graph.URN("urn:pulumi:dev::shop::test:index:Any::" + name) }

type (
	option    func(*graph.Resource)
	resources []*graph.Resource
)

func resource(token, name, inputs string, options []option) *graph.Resource {
	r := &graph.Resource{URN: urn(name), Type: token, Custom: true, Inputs: value(inputs)}
	for _, apply := range options {
		apply(r)
	}
	return r
}

// object has a fixed name, the same as its Pulumi name.
func object(kind, name, body string, options ...option) *graph.Resource {
	return resource("kubernetes:"+kind, name, fmt.Sprintf("{metadata: {name: %s, namespace: default}, %s}", name, body), options)
}

func configMap(name, data string, options ...option) *graph.Resource {
	return object("core/v1:ConfigMap", name, "data: {key: "+data+"}", options...)
}

func deployment(name string, options ...option) *graph.Resource {
	return object("apps/v1:Deployment", name, "spec: {selector: {matchLabels: {app: a}}, template: {spec: {containers: [{image: a}]}}}", options...)
}

func cronJob(name string, options ...option) *graph.Resource {
	return object("batch/v1:CronJob", name, "spec: {schedule: a, jobTemplate: {spec: {parallelism: 1}}}", options...)
}

func provider(name, inputs string, options ...option) *graph.Resource {
	return resource(kube.ProviderType, name, inputs, options)
}

func kubeconfig(server string) string {
	return fmt.Sprintf(`{kubeconfig: "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %s}}]}"}`, server)
}

func set(path, yaml string) option {
	return func(r *graph.Resource) { r.Inputs = r.Inputs.With(value(yaml), strings.Split(path, ".")...) }
}

func autoNamed(r *graph.Resource) {
	r.Inputs = r.Inputs.With(graph.NewString(r.Name()+"-1a2b3c4d"), "metadata", "name").
		With(graph.NewString("true"), "metadata", "annotations", "pulumi.com/autonamed")
}

func uses(property, name string) option {
	return func(r *graph.Resource) {
		if r.PropertyDependencies == nil {
			r.PropertyDependencies = map[string][]graph.URN{}
		}
		r.PropertyDependencies[property] = append(r.PropertyDependencies[property], urn(name))
		r.Dependencies = append(r.Dependencies, urn(name))
	}
}

// renamed gives the resource another Pulumi name, with an alias.
func renamed(name string) option {
	return func(r *graph.Resource) { r.Aliases, r.URN = []graph.URN{r.URN}, urn(name) }
}

func dependsOn(name string) option {
	return func(r *graph.Resource) { r.Dependencies = append(r.Dependencies, urn(name)) }
}

func on(provider string) option { return func(r *graph.Resource) { r.Provider = urn(provider) } }

func deletedWith(name string) option { return func(r *graph.Resource) { r.DeletedWith = urn(name) } }

func replaceWith(name string) option {
	return func(r *graph.Resource) { r.ReplaceWith = []graph.URN{urn(name)} }
}

func deleteFirst(first bool) option {
	return func(r *graph.Resource) { r.DeleteBeforeReplace = &first }
}

func ignoring(paths ...string) option {
	return func(r *graph.Resource) { r.IgnoreChanges = graph.ParsePaths(paths) }
}

func replacingOn(paths ...string) option {
	return func(r *graph.Resource) { r.ReplaceOnChanges = graph.ParsePaths(paths) }
}

func gone(r *graph.Resource)      { r.Gone = true }
func tainted(r *graph.Resource)   { r.Tainted = true }
func unready(r *graph.Resource)   { r.Unfinished = true }
func condemned(r *graph.Resource) { r.Condemned = true }

func newGraph(old resources) *graph.Graph {
	return &graph.Graph{Old: graph.NewSnapshot(old...), New: graph.NewSnapshot()}
}

func plan(g *graph.Graph, program resources) *Planner {
	p := NewPlanner(g)
	for _, r := range program {
		p.Add(r)
	}
	p.Finish()
	return p
}

// expect compares all steps but Same. Victims are listed as they are deleted, and ? marks a doubt.
func expect(t *testing.T, g *graph.Graph, want string) {
	t.Helper()
	var steps []string
	for _, step := range g.Steps() {
		if step.Op == graph.Same {
			continue
		}
		r, verb := step.New, step.Op.String()
		if r == nil {
			r = step.Old
		}
		if step.Op == graph.Replace && step.Root == nil {
			verb = map[bool]string{true: "delete-first", false: "create-first"}[step.DeleteFirst]
		}
		text := verb + " " + r.Name()
		if step.Doubt != graph.Certain {
			text += "?"
		}
		if step.Root != nil {
			text += " for " + step.Root.Old.Name()
		}
		if len(step.Victims) > 0 {
			text += " after"
		}
		for _, victim := range slices.Backward(step.Victims) {
			text += " " + victim.Resource.Name()
		}
		steps = append(steps, text)
	}
	if got := strings.Join(steps, "; "); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}

type update struct {
	name         string
	old, program resources
	want         string
}

func check(t *testing.T, updates []update) {
	for _, u := range updates {
		t.Run(u.name, func(t *testing.T) {
			g := newGraph(u.old)
			plan(g, u.program)
			expect(t, g, u.want)
		})
	}
}
