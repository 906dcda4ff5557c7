package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/cli"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/cases"
)

// linted is the linter's cases, as the working directory.
type linted struct {
	*testing.T
	dir string
}

func inLintCases(t *testing.T) linted {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join("..", "..", "testdata", "source"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	return linted{t, dir}
}

func inCopyOfLintCases(t *testing.T) linted {
	t.Helper()
	dir := cases.Copy(t, filepath.Join("..", "..", "testdata", "source"))
	t.Chdir(dir)
	return linted{t, dir}
}

func (l linted) lint(exit int, args ...string) (stdout, stderr string) {
	l.Helper()
	var out, errs bytes.Buffer
	if got := cli.Run(l.Context(), append([]string{"lint"}, args...), nil, &out, &errs); got != exit {
		l.Fatalf("lint %v: want exit %d, got %d\n%s%s", args, exit, got, &out, &errs)
	}
	return out.String(), errs.String()
}

func (l linted) findings(exit int, args ...string) []cases.Reported {
	l.Helper()
	stdout, _ := l.lint(exit, append([]string{"--format=json", "--paths=absolute"}, args...)...)
	var report struct{ Findings []finding.Finding }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		l.Fatal(err)
	}
	var all []cases.Reported
	for _, f := range report.Findings {
		all = append(all, cases.Reported{File: f.Location.File, Line: f.Location.Line, Rule: f.Rule, Severity: string(f.Severity), Text: f.Message + " " + f.Fix})
		// The other drivers report each of these calls by itself.
		for _, call := range f.Related {
			if call.Message == source.CalledHere {
				all = append(all, cases.Reported{File: call.Location.File, Line: call.Location.Line, Rule: f.Rule, Severity: string(f.Severity), Text: f.Message})
			}
		}
	}
	return all
}

func (l linted) read(path string) string {
	l.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		l.Fatal(err)
	}
	return string(content)
}

func (l linted) write(path, content string) {
	l.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		l.Fatal(err)
	}
}

func (l linted) holds(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestLintCases(t *testing.T) {
	l := inLintCases(t)
	cases.Compare(t, l.dir, l.findings(1))
}

func TestLintFix(t *testing.T) {
	l := inCopyOfLintCases(t)
	withheld, sorted := l.read("fixes/withheld.go"), l.read("fixes/sorted.go")
	stdout, stderr := l.lint(1, "--diff", "./fixes")
	l.holds(stdout, "--- fixes/sorted.go\n+++ fixes/sorted.go\n", "+\t\"slices\"\n")
	if l.holds(stderr, "(unstable-order)"); strings.Contains(stdout, "(unstable-order)") || l.read("fixes/sorted.go") != sorted {
		t.Errorf("--diff changed a file, or mixed its report into the diff:\n%s", stdout)
	}

	before := l.findings(1)
	// The run checks again after fixing, so what it reports compiles.
	after := l.findings(1, "--fix")
	for _, rule := range []string{"unstable-order", "output-as-string", "missing-dependency", "hollow-dependency", "autoscaler-conflict"} {
		count := func(all []cases.Reported) int {
			return len(slices.DeleteFunc(slices.Clone(all), func(r cases.Reported) bool { return r.Rule != rule }))
		}
		if count(after) >= count(before) {
			t.Errorf("%s: %d findings before the fixes, and %d after", rule, count(before), count(after))
		}
	}
	for _, r := range after {
		if !slices.ContainsFunc(before, func(old cases.Reported) bool { return old.File == r.File && old.Rule == r.Rule }) {
			t.Errorf("a fix raised %v", r)
		}
		if filepath.Base(filepath.Dir(r.File)) == "fixes" && filepath.Base(r.File) != "withheld.go" {
			t.Errorf("a fix left %v", r)
		}
	}
	goldens, _ := filepath.Glob("fixes/*.golden")
	for _, golden := range goldens {
		if got := l.read(strings.TrimSuffix(golden, ".golden")); got != l.read(golden) {
			t.Errorf("%s differs from:\n%s", golden, got)
		}
	}
	if len(goldens) == 0 || l.read("fixes/withheld.go") != withheld {
		t.Errorf("there are no golden files, or a risky fix was made:\n%s", l.read("fixes/withheld.go"))
	}
	l.holds(l.read("packages/shared/shared.go"), "slices.Sorted(maps.Keys(vars))")
}

func TestLintEditsOnlyTheNamedPackages(t *testing.T) {
	l := inCopyOfLintCases(t)
	shared := l.read("packages/shared/shared.go")
	stdout, _ := l.lint(0, "--fix", "./packages/program")
	if l.holds(stdout, "(unstable-order)", "the cause is here (packages/shared/shared.go:"); l.read("packages/shared/shared.go") != shared {
		t.Error("a package that was not named was edited")
	}
}

func TestLintReportsALibraryOnce(t *testing.T) {
	l := inLintCases(t)
	alone, _ := l.lint(0, "./packages/client")
	both, _ := l.lint(0, "./packages/client", "./packages/library")
	const atTheCall = "in packages/library/library.go, "
	l.holds(both, source.CalledHere, "through the options of this call")
	if strings.Count(alone, atTheCall) != 2 || strings.Count(both, atTheCall) != 1 {
		t.Errorf("want only the call that has more to say:\n%s\n%s", alone, both)
	}
}

func TestLintLevelsAndSuppressions(t *testing.T) {
	l := inCopyOfLintCases(t)
	stdout, _ := l.lint(1, "--fail-on=warning", "-C", "sdk3", ".")
	l.holds(stdout, "sdk3/sdk3.go:15:2: warning: ", "--fix cures 1 of these")
	l.write("sdk3/.k8sguard.yaml", "version: 1\nrules: {unstable-order: off, missing-dependency: error}\n")
	if got := l.findings(1, "./sdk3"); len(got) != 1 || got[0].Severity != "error" {
		t.Errorf("the configuration was not obeyed: %v", got)
	}
	l.lint(0, "--update-baseline", "./sdk3")
	l.lint(0, "--fail-on=warning", "./sdk3")

	l.write(".k8sguard.yaml", "version: 1\nprovider: {enableConfigMapMutable: true, enableSecretMutable: true}\n")
	l.lint(0, "--fail-on=warning", "./cascade")
	stdout, _ = l.lint(1, "--format=sarif", "./comments")
	l.holds(stdout, `"ignore-comment"`)
}

func TestLintRefuses(t *testing.T) {
	l := inCopyOfLintCases(t)
	refuses := func(want string, args ...string) {
		t.Helper()
		stdout, stderr := l.lint(2, args...)
		if l.holds(stderr, want); strings.Contains(stdout, "no findings") {
			t.Errorf("a failure looks like a pass:\n%s", stdout)
		}
	}
	refuses("exclude each other", "--fix", "--diff")
	refuses("is not a directory", "-C", "nowhere")
	refuses("nowhere", "./nowhere")
	refuses("there is no go.mod in or above this directory", "-C", t.TempDir())

	kit := l.read("kit/kit.go")
	l.write("kit/kit.go", kit+"\nvar _ int = Named\n")
	refuses("cannot use Named", "./env")
	l.write("kit/kit.go", kit+"\nfunc (")
	refuses("kit/kit.go:", "./env")
	l.write("kit/kit.go", strings.Replace(kit, "import (", "import (\n_ \"example.com/shop/env\"", 1))
	refuses("import cycle", "./env")
	l.write("kit/kit.go", strings.Replace(kit, "import (", "import (\n_ \"example.com/shop/gone\"", 1))
	refuses("example.com/shop/gone", "./env")

	// A package with no Pulumi in it is left to the compiler.
	l.write("plain.go", "package plain\n\nvar x int = \"\"\n")
	refuses("plain.go:3", ".")
	l.write("plain.go", "package plain\n")
	stdout, _ := l.lint(0, ".")
	l.holds(stdout, "nothing to check")
}

func TestLintTextFitsTheProblemMatcherOfVSCode(t *testing.T) {
	tasks := linted{T: t}.read(filepath.Join("..", "..", "editors", "vscode", "tasks.json"))
	var file struct {
		Tasks []struct {
			Args           []string
			ProblemMatcher struct{ Pattern struct{ Regexp string } }
		}
	}
	if err := json.Unmarshal([]byte(tasks), &file); err != nil {
		t.Fatal(err)
	}
	l, task := inLintCases(t), file.Tasks[0]
	stdout, _ := l.lint(1, task.Args[1:]...)
	matched := regexp.MustCompile("(?m)"+task.ProblemMatcher.Pattern.Regexp).FindAllString(stdout, -1)
	if want := len(cases.Wanted(t, l.dir)) - strings.Count(stdout, source.CalledHere); len(matched) != want {
		t.Errorf("the pattern matches %d lines, and there are %d findings", len(matched), want)
	}
}
