package vet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/source/cases"
	"github.com/k8sguard/k8sguard/internal/source/vet"
)

// TestMain makes the test binary the tool that the go command runs.
func TestMain(m *testing.M) {
	if vet.Invoked(os.Args[1:]) {
		os.Exit(vet.Run(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func casesDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../../../testdata/source")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// goTool runs go vet or go fix, which must end with the code.
func goTool(t *testing.T, code int, dir, verb string, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", append([]string{verb, "-" + verb + "tool=" + self}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("go %s %v: want exit %d, got %v\n%s", verb, args, code, err, output)
	}
	return string(output)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, content string, path ...string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(path...), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestVet(t *testing.T) {
	dir := casesDir(t)
	cases.Compare(t, dir, cases.Parse(dir, goTool(t, 1, dir, "vet", "./...")))
}

func TestFixAndRunsAfterAnEdit(t *testing.T) {
	dir := cases.Copy(t, casesDir(t))
	before := read(t, dir, "fixes", "sorted.go")
	if diff := goTool(t, 1, dir, "fix", "-diff", "./fixes"); !strings.Contains(diff, "+\t\"slices\"") || read(t, dir, "fixes", "sorted.go") != before {
		t.Errorf("-diff changed the file, or printed no fix:\n%s", diff)
	}
	// Two fixes of one call overlap, and take a run each.
	goTool(t, 0, dir, "fix", "./fixes")
	goTool(t, 0, dir, "fix", "./fixes")
	goldens, _ := filepath.Glob(filepath.Join(dir, "fixes", "*.golden"))
	for _, golden := range goldens {
		if got := read(t, strings.TrimSuffix(golden, ".golden")); got != read(t, golden) {
			t.Errorf("%s differs from:\n%s", golden, got)
		}
	}

	// No cache may outlive an edit to the configuration.
	goTool(t, 1, dir, "vet", "./sdk3")
	write(t, "version: 1\nrules: {unstable-order: off, missing-dependency: error}\n", dir, ".k8sguard.yaml")
	if got := cases.Parse(dir, goTool(t, 1, dir, "vet", "./sdk3")); len(got) != 1 || got[0].Severity != "error" {
		t.Errorf("the configuration was not obeyed: %v", got)
	}

	write(t, read(t, dir, "sdk3", "sdk3.go")+"\nvar _ int = Program\n", dir, "sdk3", "sdk3.go")
	if output := goTool(t, 1, dir, "vet", "./sdk3"); !strings.Contains(output, "cannot use Program") {
		t.Errorf("code that does not compile gave:\n%s", output)
	}
}

func TestInvoked(t *testing.T) {
	for args, want := range map[string]bool{
		"-V=full": true, "-flags": true, "-json /b001/vet.cfg": true, "": false, "check state.cfg": false, "lint ./...": false,
	} {
		if got := vet.Invoked(strings.Fields(args)); got != want {
			t.Errorf("Invoked(%q) = %t", args, got)
		}
	}
}
