package declared

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// declare returns the stacks that the files refer to as web/prod, and the notes.
func declare(t *testing.T, runtime string, files map[string]string) (targets, notes string, err error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stack := &stackgraph.Stack{Project: "web", Name: "prod", Undeployed: true}
	project := &stacks.Project{Name: "web", Runtime: runtime, File: filepath.Join(dir, "Pulumi.yaml"), Main: dir}
	set := &stacks.Set{Members: []*stacks.Member{{Stack: stack, Source: project}}}
	err = Add(set)
	var ids []string
	for _, r := range stack.Snapshot.Resources() {
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " "), strings.Join(set.Notes, "\n"), err
}

func expect(t *testing.T, runtime string, files map[string]string, want string) {
	t.Helper()
	got, notes, err := declare(t, runtime, files)
	if err != nil || got != want || !strings.Contains(notes, "all that is known: web/prod") || strings.Contains(notes, "not a constant") != (want == "") {
		t.Errorf("got %q, %v, want %q from %q\nnotes: %s", got, err, want, files, notes)
	}
}

func goSource(body string) string {
	return "package main\nimport (\n\"fmt\"\np \"" + pulumiPackage + "\"\n)\nfunc run(ctx *p.Context, given string) {\n" + body + "\n}\n"
}

func TestGoConstants(t *testing.T) {
	named := func(expression string) string {
		return `p.NewStackReference(ctx, "ref", &p.StackReferenceArgs{Name: ` + expression + `})`
	}
	for body, want := range map[string]string{
		`p.NewStackReference(ctx, "acme/base/prod", nil)`:                                      "acme/base/prod",
		`p.NewStackReference(ctx, org+"/base/"+(ctx.Stack()), &p.StackReferenceArgs{})`:        "acme/base/prod",
		named(`p.String(fmt.Sprintf("%s/base/%v", ctx.Organization(), ctx.Stack()))`):          "organization/base/prod",
		named(`p.Sprintf("acme/%s/shared", ctx.Project())`):                                    "acme/web/shared",
		`slug := org + "/base/dev"; ` + named(`p.String(slug)`):                                "acme/base/dev",
		`a := &p.StackReferenceArgs{Name: p.String("x")}; p.NewStackReference(ctx, given, a)`:  "x",
		`a := &p.StackReferenceArgs{}; a.Name = f(); p.NewStackReference(ctx, "not-this", a)`:  "",
		`slug := "a"; if given != "" { slug = given }; ` + named(`p.String(slug)`):             "",
		`for _, org := range list { p.NewStackReference(ctx, org, nil) }`:                      "",
		`slug := "a"; fill(&slug); p.NewStackReference(ctx, slug, nil)`:                        "",
		`changed = given; p.NewStackReference(ctx, changed, nil)`:                              "",
		`p.NewStackReference(ctx, given, nil)`:                                                 "",
		`p.NewStackReference(ctx, loop, nil)`:                                                  "",
		named(`p.String(config.Require(ctx, "base"))`):                                         "",
		named(`p.Sprintf("acme/base/%d", 1)`):                                                  "",
		`other.NewStackReference(ctx, "not-this", nil); p.NewStackReference(ctx, "this", nil)`: "this",
	} {
		expect(t, "go", map[string]string{
			"main.go":  goSource(body),
			"names.go": "package main\nconst org, given, loop = \"acme\", \"shadowed\", loop + \"x\"\nvar changed = \"old\"\n",
		}, want)
	}
}

func TestGoFilesThatCount(t *testing.T) {
	refers := func(name string) string { return goSource(`p.NewStackReference(ctx, "` + name + `", nil)`) }
	expect(t, "go", map[string]string{
		"main.go": refers("main"), "pkg/net.go": refers("package"), "main_test.go": refers("test"), "vendor/v/v.go": refers("vendor"),
		"nested/Pulumi.yaml": "", "nested/main.go": refers("nested"), "tool.go": "//go:build ignore\n\n" + refers("ignored"),
	}, "main package")
}

func TestYAMLConstants(t *testing.T) {
	const head = "variables: {org: acme, slug: '${org}/base/${pulumi.stack}', loop: '${loop}'}\nconfig: {base: {default: x}}\n"
	for body, want := range map[string]string{
		"properties: {name: acme/base/prod}":                                  "acme/base/prod",
		"properties: {name: '${slug}'}":                                       "acme/base/prod",
		"properties: {name: '${pulumi.organization}/${pulumi.project}/base'}": "organization/web/base",
		"options: {}":                        "ref",
		"properties: {name: 'acme/${base}'}": "",
		"properties: {name: '${loop}'}":      "",
		"properties: {name: {fn::join: []}}": "",
		"properties: '${slug}'":              "",
	} {
		expect(t, "yaml", map[string]string{"Pulumi.yaml": head + "resources: {ref: {type: 'pulumi:pulumi:StackReference', " + body + "}}"}, want)
	}
	expect(t, "yaml", map[string]string{"Pulumi.yaml": "name: web", "Main.yaml": "variables: {v: {'fn::stackReference': [a/b/c, out]}}"}, "a/b/c")
}

func TestSourceThatCannotBeRead(t *testing.T) {
	for runtime, files := range map[string]map[string]string{"go": {"main.go": "package main\nfunc {"}, "yaml": {"Main.yaml": "a: ["}} {
		if _, _, err := declare(t, runtime, files); err == nil || !strings.Contains(err.Error(), "cannot read the source of web/prod") {
			t.Errorf("%s: got %v", runtime, err)
		}
	}
	if _, notes, err := declare(t, "nodejs", nil); err != nil || !strings.Contains(notes, "nothing is known of what they need: web/prod") {
		t.Errorf("got %q, %v", notes, err)
	}
}
