// Package pack tests the policy pack's own behaviour under the real CLI: state, configuration and the
// languages that reach it. The rules' cases are in ../scenarios.
package pack

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

// shop is a Deployment that takes its settings from a ConfigMap or Secret by the name output.
type shop struct {
	namespace, kind, mode string
	autoNamed             bool
	// env is the container's env list, in YAML.
	env string
	// more holds further resources.
	more string
}

func (s shop) program() string {
	name, data, source := ", name: settings", "data", "configMapRef"
	if s.autoNamed {
		name = ""
	}
	if s.kind == "Secret" {
		data, source = "stringData", "secretRef"
	}
	return fmt.Sprintf(`
resources:
  settings:
    type: kubernetes:core/v1:%[2]s
    properties:
      metadata: {namespace: %[1]s%[3]s}
      %[4]s: {MODE: %[5]s}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {namespace: %[1]s, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: app
                image: app
                env: [%[7]s]
                envFrom: [{%[6]s: {name: "${settings.metadata.name}"}}]
%[8]s`, s.namespace, s.kind, name, data, s.mode, source, s.env, s.more)
}

// deploy brings the shop up with the pack on, as a first deployment must allow.
func deploy(t *testing.T, s shop) (*bed.Cluster, *bed.Stack) {
	t.Helper()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, s.namespace)
	stack := bed.NewStack(t, cluster, "shop", "dev")
	stack.SetProgram(s.program())
	result := stack.Up(withPack(t, "--skip-preview")...).MustSucceed()
	if notes := said(result, "settings"); len(notes) > 0 {
		t.Fatalf("a first deployment has no state, and that is normal, but the pack said %v", notes)
	}
	return cluster, stack
}

func withPack(t *testing.T, flags ...string) []string {
	return append(flags, "--policy-pack", bed.Product(t).Pack)
}

func said(result bed.Result, policy string) []bed.Violation {
	return slices.DeleteFunc(slices.Clone(result.Violations), func(v bed.Violation) bool { return v.Policy != policy })
}

// saidOnce asserts that the policy spoke exactly once, at the level and with all the words.
func saidOnce(t *testing.T, result bed.Result, policy, level string, words ...string) {
	t.Helper()
	violations := said(result, policy)
	if len(violations) != 1 || violations[0].Level != level {
		t.Fatalf("want one %s %s, got %+v\n%s", level, policy, violations, result)
	}
	contains(t, violations[0].Message, words...)
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in:\n%s", word, text)
		}
	}
}

func deletesNothing(t *testing.T, cluster *bed.Cluster, mark bed.Mark, namespace string) {
	t.Helper()
	if deletes := cluster.WritesSince(t, mark, namespace).Deletes(); len(deletes) > 0 {
		t.Errorf("the update deleted %v", deletes)
	}
}
