// Package release installs k8sguard outside the checkout, in each documented way, and uses it.
package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

const (
	version = "0.1.0"
	page    = "docs/install.md"
)

const program = `resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: settings, namespace: release}
      data: {MODE: slow}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web, namespace: release}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: web, envFrom: [{configMapRef: {name: "${settings.metadata.name}"}}]}]
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publish makes a tagged git repository of the checkout as it is now, committed or not.
func publish(t *testing.T, stack *bed.Stack) string {
	t.Helper()
	origin := t.TempDir()
	listed := manual.Shell(stack, bed.Root(t), "git ls-files -z --cached --others --exclude-standard").MustSucceed().Stdout
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(bed.Root(t), name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		must(t, errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(origin, name)), 0o755)))
		must(t, os.WriteFile(filepath.Join(origin, name), content, 0o644))
	}
	manual.Shell(stack, origin, "git init -q; git add .; git commit -qm release; git tag v"+version).MustSucceed()
	return origin
}

// doesItsJob runs the manual's two commands on an edit that would delete a Deployment.
func doesItsJob(t *testing.T, stack *bed.Stack, bin string) {
	t.Helper()
	stack = manual.OnPath(stack, bin)
	if got := manual.Shell(stack, stack.Dir, "k8sguard version").MustSucceed().Stdout; got != "k8sguard "+version+"\n" {
		t.Errorf("the version is %q, want %s", got, version)
	}
	for command := range strings.Lines(manual.Block(t, page, "k8sguard preview")) {
		if result := manual.Shell(stack, stack.Dir, command).MustFail(); !strings.Contains(result.Stdout, "this update deletes Deployment release/web") {
			t.Errorf("no finding from %s", result)
		}
	}
}

func TestInstalling(t *testing.T) {
	manual.Need(t, "bash", "git")
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "release")
	stack := bed.NewStack(t, cluster, "shop", "dev").WithEnv(manual.Git...)
	stack.SetProgram(program)
	stack.Up("--skip-preview").MustSucceed()
	stack.SetProgram(strings.Replace(program, "slow", "fast", 1))
	origin := publish(t, stack)
	url := "file://" + origin
	// Both routes build in one directory, and so share Go's build cache.
	work := t.TempDir()
	checkout := filepath.Join(work, "k8sguard")

	t.Run("from a git URL", func(t *testing.T) {
		stack, bin := stack.For(t), t.TempDir()
		t.Cleanup(func() { _ = os.RemoveAll(checkout) })
		// The version comes from git, which a machine's own GOFLAGS may have turned off.
		manual.Shell(stack.WithEnv("K8SGUARD_URL="+url, "GOBIN="+bin, "GOFLAGS=-buildvcs=auto"), work, manual.Block(t, page, "git clone")).MustSucceed()
		must(t, os.RemoveAll(checkout))
		doesItsJob(t, stack, bin)
	})

	t.Run("from a release archive", func(t *testing.T) {
		manual.Need(t, "goreleaser", "tar")
		stack, home := stack.For(t), t.TempDir()
		manual.Shell(stack.WithEnv("URL="+url), work, `git clone -q "$URL" k8sguard; cd k8sguard; git remote set-url origin https://example.com/acme/k8sguard; goreleaser check`).MustSucceed()
		config := stack.WriteFile("goreleaser.yaml", forThisPlatform(t))
		manual.Shell(stack.WithEnv("CONFIG="+config, "GOFLAGS=-buildvcs=false"), checkout, `goreleaser release --clean --skip=publish --config "$CONFIG"`).MustSucceed()
		bin := filepath.Join(home, ".local", "bin")
		must(t, os.MkdirAll(bin, 0o755))
		unpack := strings.Replace(manual.Block(t, page, "tar -xzf"), "linux_amd64", runtime.GOOS+"_"+runtime.GOARCH, 1)
		listing := manual.Shell(stack.WithEnv("HOME="+home), filepath.Join(checkout, "dist"), unpack+"tar -tzf ./*.tar.gz").MustSucceed().Stdout
		for _, name := range []string{"LICENSE", "README.md", "docs/cli.md", "docs/rules/replace-cascade.md", "schema/k8sguard.schema.json"} {
			if !strings.Contains(listing, name+"\n") {
				t.Errorf("the archive lacks %s:\n%s", name, listing)
			}
		}
		must(t, os.RemoveAll(checkout))
		doesItsJob(t, stack, bin)
	})

	t.Run("as a pre-commit hook", func(t *testing.T) {
		manual.Need(t, "pre-commit")
		checkHook(t, stack.For(t), url)
	})
}

// forThisPlatform returns the release configuration for this platform only, without the settings
// that would make Go compile every dependency again.
func forThisPlatform(t *testing.T) string {
	t.Helper()
	var config struct {
		Builds []map[string]any
		Rest   map[string]any `yaml:",inline"`
	}
	must(t, yaml.Unmarshal([]byte(manual.Read(t, ".goreleaser.yaml")), &config))
	for _, build := range config.Builds {
		build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
		delete(build, "env")
		delete(build, "flags")
	}
	text, err := yaml.Marshal(config)
	must(t, err)
	return string(text)
}
