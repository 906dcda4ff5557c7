// Package cases compares what a driver of the linter reports with what testdata/source expects.
//
// A line there that should have a finding ends in a comment: want, the rule's id, ":error" if it is
// one, and optionally a quoted pattern for the message and the fix.
package cases

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Reported is a finding as any driver can give it.
type Reported struct {
	// File is absolute.
	File                 string
	Line                 int
	Rule, Severity, Text string
}

var printedLine = regexp.MustCompile(`(?m)^(\S+\.go):(\d+):\d+: (?:k8sguard: )?(error|warning): (.* \(([a-z-]+)\); fix: .*)$`)

// Parse reads the lines of go vet or golangci-lint, whose file names start at dir.
func Parse(dir, output string) []Reported {
	var all []Reported
	for _, m := range printedLine.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(m[2])
		if !filepath.IsAbs(m[1]) {
			m[1] = filepath.Join(dir, m[1])
		}
		all = append(all, Reported{File: m[1], Line: line, Severity: m[3], Text: m[4], Rule: m[5]})
	}
	return all
}

var wantComment = regexp.MustCompile(`// want ([a-z-]+)(:error)?(?: "([^"]*)")?`)

// Wanted returns the expectations in the Go files under dir. Each one's Text is a pattern.
func Wanted(t testing.TB, dir string) []Reported {
	t.Helper()
	var all []Reported
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		content, err := os.ReadFile(path)
		for i, line := range strings.Split(string(content), "\n") {
			for _, m := range wantComment.FindAllStringSubmatch(line, -1) {
				want := Reported{File: path, Line: i + 1, Rule: m[1], Severity: "warning", Text: m[3]}
				if m[2] != "" {
					want.Severity = "error"
				}
				all = append(all, want)
			}
		}
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%s has no cases: %v", dir, err)
	}
	return all
}

// Compare fails the test unless the findings are exactly those wanted under dir.
func Compare(t testing.TB, dir string, got []Reported) {
	t.Helper()
	got = slices.Clone(got)
	for _, want := range Wanted(t, dir) {
		i := slices.IndexFunc(got, func(r Reported) bool {
			return r.File == want.File && r.Line == want.Line && r.Rule == want.Rule && r.Severity == want.Severity &&
				regexp.MustCompile(want.Text).MatchString(r.Text)
		})
		if i < 0 {
			t.Errorf("%s:%d: missing %s %s %s", want.File, want.Line, want.Severity, want.Rule, want.Text)
		} else {
			got = slices.Delete(got, i, i+1)
		}
	}
	for _, r := range got {
		t.Errorf("%s:%d: unexpected %s %s: %s", r.File, r.Line, r.Severity, r.Rule, r.Text)
	}
}

// Copy returns a new copy of the module in dir, for a test that edits it.
func Copy(t testing.TB, dir string) string {
	t.Helper()
	copied, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(copied, os.DirFS(dir))
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}
