package stacks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

// In the estate, app uses platform's objects in every way there is, and has a backend of its own.
func TestEveryKindOfEdgeAcrossBackends(t *testing.T) {
	t.Parallel()
	c := bed.SharedCluster(t)
	platform := bed.NewStack(t, c, "platform", "shared")
	jobs := platform.Sibling("jobs", "prod")
	shared := ""
	for _, variable := range platform.Environ() {
		if url, ok := strings.CutPrefix(variable, "PULUMI_BACKEND_URL="); ok {
			shared = url
		}
	}
	own := "file://" + t.TempDir()
	app := platform.WithEnv("PULUMI_BACKEND_URL="+own).Sibling("app", "prod")
	kubeconfig, err := os.ReadFile(c.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	platform.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}\n")
	platform.WriteFile("chart/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: from-chart\n")
	for _, s := range []*bed.Stack{platform, app, jobs} {
		backend := shared
		if s == app {
			backend = own
		}
		s.WriteFile("kubeconfig", string(kubeconfig))
		s.SetProgram(fmt.Sprintf("backend: {url: %q}\n%s", backend, program(t, s.Project)))
		s.Up("--skip-preview").MustSucceed()
		record(t, s, "estate/"+s.Project, s.Export())
	}
	// Only the UID of what it reads tells this stack's cluster. The YAML host cannot get a Kubernetes object.
	audit := platform.Sibling("audit", "weekly")
	audit.WithGo(func(ctx *pulumi.Context) error {
		return ctx.ReadResource("kubernetes:core/v1:ConfigMap", "lookup", pulumi.ID("estate/read"), nil,
			&pulumi.CustomResourceState{}, pulumi.Version(bed.ProviderVersion))
	}).Up("--skip-preview").MustSucceed()
	record(t, audit, "estate/audit", audit.Export())
	audit.SetProgram(fmt.Sprintf("backend: {url: %q}\n", shared))

	// The variable would override each project's backend.
	user := platform.WithEnv("PULUMI_BACKEND_URL", "PULUMI_STACK", "PULUMI_CONFIG_PASSPHRASE")

	r := guard(t, user, 0, "stacks", "order", "--format", "json", "..")
	says(t, r.Stdout, `{"version":1,"waves":[["platform/shared"],["app/prod","audit/weekly","jobs/prod"]],`, `"notes":[]`,
		"uses Namespace estate", "uses ServiceAccount estate/runner", "uses Secret estate/login", "uses PriorityClass estate-high",
		"uses StorageClass estate-fast", "uses CustomResourceDefinition widgets.estate.example.com", "patches ConfigMap estate/patched",
		"reads ConfigMap estate/read", "uses ConfigMap estate/from-chart of Helm Release", `StackReference \"platform\"`)
	checked := guard(t, user, 1, "stacks", "check", "--destroy", "platform/shared", "..")
	says(t, checked.Stdout, "the stacks app/prod and platform/shared own the same ConfigMap estate/twice", "deletes Namespace estate, and with it")
	for _, private := range []string{secretValue, "127.0.0.1", "token", "estate/optional"} {
		if strings.Contains(r.Output()+checked.Output(), private) {
			t.Errorf("the output has %q:\n%s%s", private, r, checked)
		}
	}

	platform.SetProgram(fmt.Sprintf("backend: {url: %q}\n", shared) + strings.NewReplacer("  db:\n", "  db:\n    name: db2\n",
		secretValue, secretValue+"b").Replace(program(t, "platform")))
	record(t, platform, "estate/platform-replacing", []byte(platform.Preview(completePreview...).MustSucceed().Stdout))
	platform.WriteFile(".k8sguard.yaml", "version: 1\nstacks:\n  neighbours:\n    - {dir: .., stack: prod}\n")
	says(t, platform.WithEnv("PULUMI_BACKEND_URL").Preview("--policy-pack", bed.Product(t).Pack).MustFail().Output(),
		"this update deletes Secret estate/login while Deployment estate/app of stack app/prod still uses it",
		"while CronJob estate/nightly of stack jobs/prod still uses it")

	t.Log("a stack that cannot be read is named, and there is no order")
	state := filepath.Join(strings.TrimPrefix(own, "file://"), ".pulumi", "stacks", "app", "prod.json")
	if err := os.WriteFile(state, []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	r = guard(t, user, 2, "stacks", "order", "..")
	printsWaves(t, r, "")
	says(t, r.Stderr, "cannot list the stacks of the project app in ../app")
}
