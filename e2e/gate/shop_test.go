// Package gate tests the command line and the GitHub Action as a team uses them, on the real engine.
package gate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

// shop has two old warnings: a fixed-name ConfigMap whose output the Deployment uses, and a
// ServiceAccount that nothing orders.
const shop = `name: shop
runtime: yaml
resources:
  account:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: web, namespace: NAMESPACE}
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: settings, namespace: NAMESPACE}
      data: {MODE: slow}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web, namespace: NAMESPACE}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            serviceAccountName: web
            containers:
              - name: web
                image: web
                envFrom: [{configMapRef: {name: "${settings.metadata.name}"}}]
`

// repository is a git repository whose directory infra holds a project with the stack dev.
type repository struct {
	*bed.Stack
	t             *testing.T
	root, program string
}

// newRepository gives the program a namespace. With no namespace there is no cluster either.
func newRepository(t *testing.T, namespace, program string) *repository {
	t.Helper()
	manual.Need(t, "bash", "git")
	var cluster *bed.Cluster
	if namespace != "" {
		cluster = bed.SharedCluster(t)
		cluster.CreateNamespace(t, namespace)
	}
	stack := bed.NewStack(t, cluster, "shop", "dev").WithEnv(manual.Git...)
	r := &repository{manual.OnPath(stack, filepath.Dir(bed.Product(t).CLI)), t, filepath.Dir(stack.Dir), ""}
	r.Dir = filepath.Join(r.root, "infra")
	if err := os.Rename(stack.Dir, r.Dir); err != nil {
		t.Fatal(err)
	}
	r.program = strings.ReplaceAll(program, "NAMESPACE", namespace)
	r.SetProgram(r.program)
	manual.Shell(r.Stack, r.root, "git init -q").MustSucceed()
	return r
}

func (r *repository) edit(old, replacement string) {
	r.t.Helper()
	if !strings.Contains(r.program, old) {
		r.t.Fatalf("the program lacks %q", old)
	}
	r.program = strings.Replace(r.program, old, replacement, 1)
	r.SetProgram(r.program)
}

// line returns the number of the program's line that begins with the text.
func (r *repository) line(text string) int {
	before, _, _ := strings.Cut(r.program, "\n"+text)
	return strings.Count(before, "\n") + 2
}

func (r *repository) k8sguard(exitCode int, args ...string) bed.Result {
	r.t.Helper()
	result := r.Run(bed.Product(r.t).CLI, args...)
	if result.ExitCode != exitCode {
		r.t.Fatalf("want exit %d from %s", exitCode, result)
	}
	return result
}

type finding struct {
	Rule, Severity string
	Location       struct {
		File string
		Line int
	}
}

func findings(t *testing.T, result bed.Result) []finding {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v in %s", err, result)
	}
	return report.Findings
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%.5000s", want, text)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
