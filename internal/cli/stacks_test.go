package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/cli"
	"github.com/k8sguard/k8sguard/internal/report"
)

// recordedStacks is a copy of one folder of testdata/stacks, and the current directory.
type recordedStacks struct{ *testing.T }

func inRecordedStacks(t *testing.T, name string) recordedStacks {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../../testdata/stacks", name))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	return recordedStacks{t}
}

func (r recordedStacks) write(name, content string) {
	r.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		r.Fatal(err)
	}
}

// derive writes a recording with some text replaced.
func (r recordedStacks) derive(from, to string, oldNew ...string) {
	r.Helper()
	content, err := os.ReadFile(from)
	if err != nil {
		r.Fatal(err)
	}
	changed := strings.NewReplacer(oldNew...).Replace(string(content))
	if changed == string(content) {
		r.Fatalf("%s has none of %q", from, oldNew)
	}
	r.write(to, changed)
}

// run requires the exit code and each text, or its absence after a "!", and returns stdout.
func (r recordedStacks) run(exit int, line string, texts ...string) string {
	r.Helper()
	var stdout, stderr strings.Builder
	code := cli.Run(r.Context(), strings.Fields(line), strings.NewReader(""), &stdout, &stderr)
	all := stdout.String() + stderr.String()
	if code != exit {
		r.Errorf("%s: exit %d, want %d\n%s", line, code, exit, all)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(all, text) == absent {
			r.Errorf("%s: want %q present: %v\n%s", line, text, !absent, all)
		}
	}
	return stdout.String()
}

func (r recordedStacks) prints(exit int, line, want string, texts ...string) {
	r.Helper()
	if got := r.run(exit, line, texts...); got != want {
		r.Errorf("%s: printed %q, want %q", line, got, want)
	}
}

const (
	shopExports   = " web.json api.json storage.json"
	estateExports = " app.json audit.json jobs.json platform.json"
)

func TestStacksOrder(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	r.prints(0, "stacks order"+shopExports, "storage/prod\napi/prod web/prod\n", "taken to share one", "!needs")
	r.prints(0, "stacks order --destroy --reasons"+shopExports, "api/prod web/prod\nstorage/prod\n",
		"web/prod needs storage/prod: Deployment shop/web uses PersistentVolumeClaim shop/data")
	r.run(0, "stacks order --format mermaid"+shopExports, `n1 -->|"StackReference`, `n2 -.->|"Deployment shop/web uses`, `"wave 2"`)
	text := r.run(0, "stacks order --format json"+shopExports, `{"version":1,"waves":[["storage/prod"],["api/prod","web/prod"]],`,
		`{"from":"web/prod","to":"storage/prod","reasons":[{"kind":"object",`)
	if !json.Valid([]byte(text)) || strings.Count(text, "\n") != 1 {
		t.Errorf("want one line of JSON, got %s", text)
	}

	r.derive("web.json", "dev.json", "pulumi:prod:", "pulumi:dev:", `"uid":"`, `"uid":"dev`)
	r.prints(0, "stacks order dev.json storage.json", "storage/prod web/dev\n", "taken not to")
	r.prints(0, "stacks order --stack dev dev.json"+shopExports, "web/dev\n")
	r.write(".k8sguard.yaml", "version: 1\nstacks: {clusters: {one: ['*/*']}}\n")
	r.prints(0, "stacks order dev.json storage.json", "storage/prod\nweb/dev\n", "!note")
}

func TestStacksOrderRefuses(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	r.write("empty.json", `{"version": 3, "deployment": {}}`)
	r.derive("web.json", "copy.json", "shop", "other")
	for flags, message := range map[string]string{
		"absent.json": "cannot read absent.json", "empty.json": "does not say of which stack it is: empty.json", "copy.json": "two stacks called web/prod",
		"-": "standard input", ".": "no Pulumi project", "--stack dev": "no stack called dev", "--stack=": "--stack needs a name",
		"--stack [": "not a valid pattern", "--parallel 0": "at least 1", "--timeout 0s": "above 0", "--format jsno": `did you mean "json"`,
	} {
		r.prints(2, "stacks order "+flags+shopExports, "", message)
	}
	r.run(2, "stacks check absent.json"+shopExports, "cannot read absent.json", "cross-stack-dependency")
	r.run(0, "stacks check empty.json"+shopExports, "empty.json has no resources")
	r.run(2, "stacks check --destroy storage/prdo"+shopExports, `did you mean "storage/prod"`)
	r.run(2, "stacks check --destroy="+shopExports, "--destroy needs")
	r.run(2, "stacks check --format json=web.json"+shopExports, "would overwrite")
}

func TestStacksCycle(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	r.derive("storage.json", "storage.json", `"resources":[`, `"resources":[{"urn":"urn:pulumi:prod::storage::pulumi:pulumi:StackReference::web",`+
		`"type":"pulumi:pulumi:StackReference","custom":true,"external":true,"id":"organization/web/prod"},`)
	const cycle = "storage/prod -> web/prod -> storage/prod"
	r.prints(1, "stacks order"+shopExports, "", cycle, `storage/prod needs web/prod: StackReference "web"`, "web/prod needs storage/prod: Deployment", "!api/prod needs")
	r.run(1, "stacks order --format json"+shopExports, `"waves":[],`, `"cycles":[["storage/prod","web/prod"]]`)
	r.run(1, "stacks order --format mermaid"+shopExports, "class n0,n1 deleted", `n2["api/prod"]`)
	r.run(0, "stacks check"+shopExports, cycle, "1 warning", "!with no StackReference")
}

func TestStacksCheck(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	r.run(0, "stacks check"+shopExports, "web/prod uses PersistentVolumeClaim shop/data of stack storage/prod", "!api/prod uses", "1 warning")
	for _, format := range report.Formats() {
		r.run(1, "stacks check --fail-on warning --format "+format+shopExports, "cross-stack-dependency")
	}
	// web reaches storage through api's reference.
	r.derive("web.json", "indirect.json", `"resources":[`, `"resources":[{"urn":"urn:pulumi:prod::web::pulumi:pulumi:StackReference::api",`+
		`"type":"pulumi:pulumi:StackReference","custom":true,"external":true,"id":"organization/api/prod"},`)
	r.run(0, "stacks check --fail-on warning indirect.json api.json storage.json", "!cross-stack-dependency")
	r.run(1, "stacks check --destroy api/prod indirect.json api.json storage.json", "deletes its outputs while web/prod still reads them", "destroy web/prod first")
	r.run(1, "stacks check --destroy storage/prod indirect.json api.json storage.json", "destroy web/prod, then api/prod, then storage/prod")

	r.run(0, "stacks check --update-baseline"+shopExports, "now holds 1 warning")
	r.derive("storage.json", "storage.json", "settings-", "settings-new")
	r.run(0, "stacks check --fail-on warning"+shopExports, "!cross-stack-dependency")
	r.derive("web.json", "admin.json", "::web::", "::admin::", `"web"`, `"admin"`, `"uid":"`, `"uid":"admin`)
	r.run(1, "stacks check --fail-on warning admin.json"+shopExports, "admin/prod uses", "!web/prod uses")
	r.write(".k8sguard.yaml", "version: 1\nrules: {cross-stack-dependency: off}\n")
	r.run(0, "stacks check --fail-on warning admin.json"+shopExports)
}

func TestStacksCheckDestroy(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	const destroy, hang = "stacks check --destroy storage/prod", "uses it: the destroy will hang on kubernetes.io/pvc-protection, and skipAwait does not help"
	r.run(1, destroy+shopExports, hang, "destroy web/prod first", "deletes ConfigMap shop/settings-", "destroy api/prod first", "2 errors", "!its outputs")
	r.run(0, "stacks check --destroy organization/web/prod"+shopExports, "!deleted-while-referenced")
	r.run(0, destroy+" --destroy web/prod,api/prod"+shopExports, "!deleted-while-referenced")
	r.run(1, destroy+" --stack prod"+shopExports, "that --stack leaves out")
	r.derive("web.json", "idle.json", `"spec":{"selector"`, `"spec":{"replicas":0,"selector"`)
	r.run(1, destroy+" idle.json storage.json", "if one of those pods exists")
	r.derive("storage.json", "retained.json", `"id":"shop/data"`, `"id":"shop/data","retainOnDelete":true`)
	r.run(0, destroy+" web.json retained.json", "!deleted-while-referenced")
}

func TestStacksEveryKindOfUse(t *testing.T) {
	r := inRecordedStacks(t, "estate")
	r.prints(0, "stacks order"+estateExports, "platform/shared\napp/prod audit/weekly jobs/prod\n", "!note")
	r.run(0, "stacks check"+estateExports, "app/prod and platform/shared own the same ConfigMap estate/twice",
		"audit/weekly uses ConfigMap estate/read", "!jobs/prod uses", "3 warnings")
	const deletes = ": destroying platform/shared deletes "
	r.run(1, "stacks check --destroy platform/shared"+estateExports,
		"error"+deletes+"Namespace estate, and with it", "error"+deletes+"Secret estate/login", "error"+deletes+"ServiceAccount estate/runner",
		"error"+deletes+"PriorityClass estate-high", "error"+deletes+"CustomResourceDefinition widgets.estate.example.com, and with it Widget estate/knob",
		"error"+deletes+"ConfigMap estate/from-chart of Helm Release estate/chart", "error"+deletes+"ConfigMap estate/twice", "leave the object to app/prod",
		"warning"+deletes+"ConfigMap estate/patched", "warning"+deletes+"ConfigMap estate/read",
		"!deletes StorageClass", "!estate/optional", "!127.0.0.1", "!REDACTED")
	r.run(1, "stacks check --destroy app/prod"+estateExports, "deletes ConfigMap estate/twice", "1 error", "!viewer while")

	for _, file := range []string{"app.json", "platform.json"} {
		r.derive(file, file, `"id":"estate/twice"`, `"id":"estate/twice","retainOnDelete":true`)
	}
	r.run(0, "stacks check --destroy app/prod"+estateExports, "!duplicate-object")
}

func TestStacksAsNeighboursOnAnUnknownCluster(t *testing.T) {
	r := inRecordedStacks(t, "shop")
	const check, neighbours = "check storage-without-claim.json", "version: 1\nstacks:\n  neighbours: [{export: web.json}]\n"
	r.write(".k8sguard.yaml", neighbours)
	r.run(1, check, "of stack web/prod still uses it", "stacks of one name are taken to share a cluster")
	r.derive("web.json", "web.json", "pulumi:prod:", "pulumi:edge:")
	r.run(0, check, "warning: this update deletes PersistentVolumeClaim shop/data, whose name is used in web/edge")
	r.write(".k8sguard.yaml", neighbours+"  clusters: {one: [web/edge, storage/prod]}\n")
	r.run(1, check, "of stack web/edge still uses it", "!taken to")
	r.write(".k8sguard.yaml", neighbours+"  clusters: {one: [web/edge], two: [storage/prod]}\n")
	r.run(0, check, "!deleted-while-referenced")
}

func TestStacksAsNeighbours(t *testing.T) {
	r := inRecordedStacks(t, "estate")
	const check = "check platform-replacing.json"
	r.run(0, check, "!deleted-while-referenced")
	r.write(".k8sguard.yaml", "version: 1\nstacks: {neighbours: [{export: app.json}, {export: jobs.json}, {export: platform.json}]}\n")
	r.run(1, check, "deletes Secret estate/login while Deployment estate/app of stack app/prod still uses it",
		"CronJob estate/nightly of stack jobs/prod names it in spec.jobTemplate.spec.template.spec.containers[0].env[0].value", "2 errors")
	r.derive("app.json", "app.json", "127.0.0.1", "elsewhere.example.com", `"uid":"`, `"uid":"other`)
	r.run(1, check, "!estate/login while", "1 error")
	r.write("jobs.json", "{")
	r.run(2, check+" --fail-on never", "could not check whether a neighbour uses", "jobs.json: it is truncated")
}
