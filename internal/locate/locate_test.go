package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/graph"
)

const tree = `
-- outside.go --
-- repo/.git/HEAD --
-- repo/shared/web.go --
-- repo/.go/pkg/mod/example.com/sdk@v1.2.3/x.go --
-- repo/code/Pulumi.yaml --
name: code
runtime: {name: go}
-- repo/code/main.go --
-- repo/code/my app.ts --
-- repo/code/node_modules/@pulumi/kubernetes/x.js --
-- repo/code/venv/lib/site-packages/pulumi/x.py --
-- repo/code/sdks/crds/x.go --
-- repo/plain/Pulumi.yaml --
name: plain
runtime: yaml
resources:
  web:
    type: kubernetes:core/v1:Service
  workload:
    name: web
    type: kubernetes:apps/v1:Deployment
  chart: {type: "kubernetes:helm.sh/v4:Chart"}
-- repo/split/Pulumi.yml --
{name: split, runtime: yaml, main: src}
-- repo/split/src/Main.yaml --
resources:
  pet: {type: "random:RandomPet"}
-- repo/twin1/Pulumi.yaml --
{name: twin, runtime: go}
-- repo/twin2/Pulumi.yaml --
{name: twin, runtime: go}
`

func unpack(t *testing.T) string {
	t.Helper()
	dir := files.Real(t.TempDir())
	archive, err := txtar.FS(txtar.Parse([]byte(tree)))
	if err == nil {
		err = os.CopyFS(dir, archive)
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "repo")
}

func TestResource(t *testing.T) {
	repo := unpack(t)
	const deployment = "kubernetes:apps/v1:Deployment::web"
	urn := func(project, rest string) graph.URN { return graph.URN("urn:pulumi:dev::" + project + "::" + rest) }
	code := func(positions ...string) graph.Resource {
		return graph.Resource{URN: urn("code", deployment), Positions: positions}
	}
	for _, test := range []struct {
		name, from string
		resource   graph.Resource
		want       string
	}{
		{"a position", "code", code("project:///main.go#10"), "code/main.go:10:0"},
		{"from the root of the repository", ".", code("project:///main.go#10,4"), "code/main.go:10:4"},
		{"from another project", "plain", code("project:///main.go#10"), "code/main.go:10:0"},
		{"an escaped name", "code", code("project:///my%20app.ts#3,1"), "code/my app.ts:3:1"},
		{"shared code of the repository", "code", code("project:///../shared/web.go#7", "project:///main.go#10"), "shared/web.go:7:0"},
		{"below library frames", "code", code("", "%", "project:///node_modules/@pulumi/kubernetes/x.js#1",
			"project:///venv/lib/site-packages/pulumi/x.py#2", "project:///sdks/crds/x.go#3", "project:///../../outside.go#4",
			"project:///../.go/pkg/mod/example.com/sdk@v1.2.3/x.go#5", "project:///removed.go#6", "project:///main.go#10"), "code/main.go:10:0"},
		{"no position", "code", code(), "code/Pulumi.yaml:0:0"},
		{"a YAML key", "plain", graph.Resource{URN: urn("plain", "kubernetes:core/v1:Service::web")}, "plain/Pulumi.yaml:4:3"},
		{"a YAML name", "plain", graph.Resource{URN: urn("plain", deployment), Positions: []string{"project:///../shared/web.go#1"}}, "plain/Pulumi.yaml:6:3"},
		{"a chart's child", "plain", graph.Resource{URN: urn("plain", "kubernetes:helm.sh/v4:Chart$kubernetes:core/v1:Secret::chart:x"),
			Parent: urn("plain", "kubernetes:helm.sh/v4:Chart::chart")}, "plain/Pulumi.yaml:9:3"},
		{"removed from YAML", "plain", graph.Resource{URN: urn("plain", "kubernetes:core/v1:Secret::web")}, "plain/Pulumi.yaml:0:0"},
		{"Main.yaml and a short type", "split", graph.Resource{URN: urn("split", "random:index/randomPet:RandomPet::pet")}, "split/src/Main.yaml:2:3"},
		{"the nearer of two with one name", "twin2", graph.Resource{URN: urn("twin", deployment)}, "twin2/Pulumi.yaml:0:0"},
		{"no guess between two with one name", ".", graph.Resource{URN: urn("twin", deployment)}, "(project)/Pulumi.yaml:0:0"},
		{"a project that is not here", "code", graph.Resource{URN: urn("absent", deployment),
			Positions: []string{"project:///../../go/x.go#1", "project:///node_modules/x.js#1", "project:///main.go#10"}}, "(project)/main.go:10:0"},
	} {
		at := New(filepath.Join(repo, test.from)).Resource("", &test.resource)
		file := "(project)/" + at.File
		if filepath.IsAbs(at.File) {
			file, _ = files.Inside(repo, at.File)
		}
		if got := fmt.Sprintf("%s:%d:%d", file, at.Line, at.Column); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
	if at := New(repo).Resource("not a URN", nil); at != nil {
		t.Errorf("located something without a URN at %v", at)
	}
}

func TestRepository(t *testing.T) {
	repo := unpack(t)
	if got := Repository(filepath.Join(repo, "split", "src")); got != repo {
		t.Errorf("with .git: got %s, want %s", got, repo)
	}
	if err := os.RemoveAll(filepath.Join(repo, ".git")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GITHUB_WORKSPACE", repo)
	if got := Repository(filepath.Join(repo, "code")); got != repo {
		t.Errorf("in an unpacked archive: got %s, want %s", got, repo)
	}
}
