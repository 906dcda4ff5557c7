// Package drivers_test runs the linter's cases through the drivers that are too heavy for the root module.
package drivers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/source/cases"
)

const golangciVersion = "v2.15.0"

// golangciMain is what `golangci-lint custom` builds, which it does from a clone over the network.
const golangciMain = `package main

import (
	"fmt"
	"os"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	_ "github.com/k8sguard/k8sguard/golangci"
)

func main() {
	if err := commands.Execute(commands.BuildInfo{Version: "custom"}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}
`

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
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

// run returns the output of a command that must end with the code.
func run(t *testing.T, code int, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s %s: want exit %d, got %v\n%s", name, strings.Join(args, " "), code, err, output)
	}
	return string(output)
}

func buildGolangci(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "main.go"), golangciMain)
	run(t, 0, dir, "go", "mod", "init", "example.com/custom-gcl")
	run(t, 0, dir, "go", "mod", "edit", "-require=github.com/golangci/golangci-lint/v2@"+golangciVersion,
		"-require=github.com/k8sguard/k8sguard@v0.0.0", "-replace=github.com/k8sguard/k8sguard="+bed.Root(t))
	binary := filepath.Join(dir, "custom-gcl.exe")
	run(t, 0, dir, "go", "build", "-mod=mod", "-ldflags=-s -w", "-o", binary, ".")
	return binary
}

func TestGolangciLint(t *testing.T) {
	binary := buildGolangci(t)
	t.Setenv("GOLANGCI_LINT_CACHE", t.TempDir())
	dir := filepath.Join(bed.Root(t), "testdata", "source")
	common := []string{"run", "--allow-parallel-runners", "--config", filepath.Join(bed.Root(t), "editors", "golangci.yml"),
		"--enable-only=k8sguard", "--path-mode=abs", "--max-issues-per-linter=0", "--max-same-issues=0"}

	t.Run("findings", func(t *testing.T) {
		cases.Compare(t, dir, cases.Parse(dir, run(t, 1, dir, binary, append(common, "./...")...)))
	})
	t.Run("fixes", func(t *testing.T) {
		copied := cases.Copy(t, dir)
		run(t, 1, copied, binary, append(common, "--fix", "./fixes")...)
		for _, name := range []string{"sorted.go", "iterators.go", "shadowed.go", "sprintf.go"} {
			if got := read(t, filepath.Join(copied, "fixes", name)); got != read(t, filepath.Join(dir, "fixes", name+".golden")) {
				t.Errorf("%s is not its golden file:\n%s", name, got)
			}
		}
	})
}
