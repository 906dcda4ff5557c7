package gate

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

func (r *repository) wantError(rule string, pulumiFlags ...string) {
	r.t.Helper()
	result := r.k8sguard(1, append([]string{"preview", "--format", "json", "--"}, pulumiFlags...)...)
	if first := findings(r.t, result)[0]; first.Rule != rule || first.Severity != "error" {
		r.t.Errorf("want an error of %s from %s", rule, result)
	}
}

func TestPreviewSeesWhatThePackIsNotTold(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "flags", shop)
	r.Up("--skip-preview").MustSucceed()
	r.k8sguard(0, "preview")
	settings := r.URN("kubernetes:core/v1:ConfigMap", "settings")
	r.wantError("create-then-delete", "--replace", r.URN("kubernetes:apps/v1:Deployment", "web"))

	patch := bed.Object{"metadata": bed.Object{"name": "settings"}, "data": bed.Object{"MODE": "edited by hand"}}
	if err := bed.SharedCluster(t).Do(http.MethodPut, bed.Path("v1", "configmaps", "flags", "settings"), patch, nil); err != nil {
		t.Fatal(err)
	}
	r.k8sguard(0, "preview")
	r.wantError("replace-cascade", "--refresh")

	r.edit("{name: settings, ", "{")
	r.k8sguard(0, "preview")
	r.wantError("deleted-while-referenced", "--target", settings)
}

func TestAFailedPreviewIsExplained(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "protected", shop+"    options: {protect: true}\n")
	r.Up("--skip-preview").MustSucceed()
	r.k8sguard(0, "preview", "--update-baseline")
	r.edit("MODE: slow", "MODE: fast")
	result := r.k8sguard(2, "preview", "--fail-on", "never")
	contains(t, result.Stdout, "would delete Deployment protected/web, which is protected", "could not finish, after 1 error")
	contains(t, result.Stderr, "pulumi preview failed", "marked for protection")

	r.edit("${settings.metadata.name}", "${absent.metadata.name}")
	contains(t, r.k8sguard(2, "preview").Stderr, `"absent" not found`, "on Pulumi.yaml line")
	saved := r.WriteFile("failed.json", r.Preview("--json").MustFail().Stdout)
	contains(t, r.k8sguard(2, "check", saved).Stderr, `"absent" not found`)
}

func TestATerminalGetsProgressAndColour(t *testing.T) {
	t.Parallel()
	manual.Need(t, "script")
	r := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop"))
	onTerminal := "script -qec 'k8sguard preview' /dev/null"
	if runtime.GOOS == "darwin" {
		onTerminal = "script -q /dev/null k8sguard preview"
	}
	const progress, yellow = "\rrunning pulumi preview (0s)", "\x1b[1;33mwarning:"
	contains(t, manual.Shell(r.WithEnv("TERM=xterm", "NO_COLOR"), r.Dir, onTerminal).MustSucceed().Stdout, progress, yellow)
	if plain := manual.Shell(r.WithEnv("TERM=xterm", "NO_COLOR=1"), r.Dir, onTerminal).MustSucceed().Stdout; strings.Contains(plain, yellow) || !strings.Contains(plain, ": warning: ") {
		t.Errorf("with NO_COLOR: %q", plain)
	}
}

func TestInterruptStopsPulumiAndItsProvider(t *testing.T) {
	t.Parallel()
	// The provider waits on this API server, which never answers.
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	r := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop"))
	kubeconfig := r.WriteFile("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
  clusters: [{name: c, cluster: {server: "http://%s"}}], contexts: [{name: c, context: {cluster: c}}]}`, server.Addr()))
	cmd := exec.CommandContext(t.Context(), bed.Product(t).CLI, "preview")
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.WithEnv("KUBECONFIG="+kubeconfig).Environ(), &stderr
	deadline := time.Now().Add(5 * time.Minute)
	if err := errors.Join(server.SetDeadline(deadline), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	connection, err := server.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	if err := errors.Join(cmd.Process.Signal(os.Interrupt), connection.SetDeadline(deadline)); err != nil {
		t.Fatal(err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("k8sguard ended with %v: %s", cmd.ProcessState, &stderr)
	}
	_, _ = io.Copy(io.Discard, connection)
	// Every process of the run works in the project's directory.
	processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
	bed.Eventually(t, func() error {
		for _, link := range processes {
			if dir, _ := os.Readlink(link); dir == r.Dir {
				return fmt.Errorf("the process %s is left", filepath.Dir(link))
			}
		}
		return nil
	})
}

// secrets puts a secret wherever a finding might quote one, and gives each place a finding.
const secrets = `name: shop
runtime: yaml
config:
  planted: {type: string, secret: true}
resources:
  login:
    type: kubernetes:core/v1:Secret
    properties:
      metadata: {name: login, namespace: NAMESPACE}
      stringData: {password: "${planted}", literal: unmarked-hunter2}
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: settings, namespace: NAMESPACE, annotations: {k8sguard/ignore-env-duplicate: "${planted}"}}
      data: {URL: "db://${planted}"}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web, namespace: NAMESPACE, annotations: {pulumi.com/skipAwait: "true"}}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: web
                image: web
                envFrom: [{secretRef: {name: "${login.metadata.name}"}}, {configMapRef: {name: settings}}]
                env:
                  - {name: EARLY, value: "$(LATE) ${planted}"}
                  - {name: LATE, value: "${planted}"}
                  - {name: "${planted}", valueFrom: {configMapKeyRef: {name: settings, key: "${planted}"}}}
`

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestAPlantedSecretReachesNoOutput(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "secrets", secrets)
	r.Pulumi("config", "set", "--secret", "planted", "first-hunter2").MustSucceed()
	r.Up("--skip-preview").MustSucceed()
	r.Pulumi("config", "set", "--secret", "planted", "second-hunter2").MustSucceed()
	inputs := t.TempDir()
	save := func(name, content string) string {
		path := filepath.Join(inputs, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	state := save("state.json", string(r.Export("--show-secrets")))
	preview := save("preview.json", r.Preview("--json").MustSucceed().Stdout)
	contains(t, read(t, state), "first-hunter2")
	// Pulumi masks a preview, so the update in plain text is the difference of two exports.
	later := save("later.json", strings.NewReplacer("first-hunter2", "second-hunter2", encode("first-hunter2"), encode("second-hunter2")).Replace(read(t, state)))

	var outputs []string
	for i, command := range [][]string{{"preview"}, {"check", preview}, {"check", preview, "--state", state}, {"check", state}, {"check", later, "--state", state}} {
		args := append(slices.Clone(command), "--fail-on", "never", "--no-baseline")
		for _, format := range []string{"json", "sarif", "junit", "github", "gitlab", "markdown"} {
			args = append(args, "--format", fmt.Sprintf("%s=reports/%d.%[1]s", format, i))
		}
		result := r.k8sguard(0, args...)
		contains(t, result.Stdout, "(replace-cascade)")
		outputs = append(outputs, result.Output(), r.k8sguard(0, append(command, "--fail-on", "never", "--update-baseline")...).Output())
	}
	for _, format := range []string{"mermaid", "dot"} {
		outputs = append(outputs, r.k8sguard(0, "graph", later, "--state", state, "--format", format).Output())
	}
	text := read(t, state)
	outputs = append(outputs, r.k8sguard(2, "check", save("cut.json", text[:strings.Index(text, "hunter2")+len("hunter2")])).Output())

	// This holds the project, the reports, the baseline, Pulumi's home and the temporary directory.
	err := filepath.WalkDir(filepath.Dir(r.Home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "Pulumi.yaml" {
			outputs = append(outputs, path+"\n"+read(t, path))
		} else if err == nil && entry.Name() == "backend" {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	spellings := []string{"hunter2", encode("first-hunter2"), encode("second-hunter2"), encode("unmarked-hunter2")}
	for _, output := range outputs {
		if slices.ContainsFunc(spellings, func(secret string) bool { return strings.Contains(output, secret) }) {
			t.Errorf("the secret is in:\n%.3000s", output)
		}
	}
}

func TestABackendsCheckpointGivesTheFindingsOfItsExport(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "checkpoint", shop)
	stacks := filepath.Join(filepath.Dir(r.Home), "backend", ".pulumi", "stacks", "shop")
	same := func(checkpoint, schema string) {
		t.Helper()
		export := r.WriteFile("export.json", string(r.Export()))
		contains(t, read(t, export)[:30], `"version": `+schema)
		want := r.k8sguard(0, "check", export).Stdout
		contains(t, want, "k8sguard: 2 warnings")
		if got := r.k8sguard(0, "check", filepath.Join(stacks, checkpoint)).Stdout; got != want {
			t.Errorf("%s gives\n%s\nand its export\n%s", checkpoint, got, want)
		}
	}
	r.Up("--skip-preview").MustSucceed()
	same("dev.json", "3")
	r.Stack = r.WithEnv("PULUMI_DIY_BACKEND_GZIP=true")
	// A taint is one of the features that need schema 4.
	r.Pulumi("state", "taint", "--yes", r.URN("kubernetes:core/v1:ServiceAccount", "account")).MustSucceed()
	same("dev.json.gz", "4")

	r.WithEnv("PULUMI_EXPERIMENTAL=true").Preview("--save-plan", "plan.json", "--event-log", "events.json").MustSucceed()
	contains(t, r.k8sguard(2, "check", "plan.json").Stderr, "a saved Pulumi plan", "pulumi preview --json")
	contains(t, r.k8sguard(2, "check", "events.json").Stderr, "a Pulumi event log", "pulumi preview --json")
}
