package analyzer_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/k8sguard/k8sguard/analyzer"
	"github.com/k8sguard/k8sguard/internal/source/cases"
	"github.com/k8sguard/k8sguard/rules"
)

func casesDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.Abs("../testdata/source")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// analyze is the standard driver. analysistest would load the SDKs from source, which takes gigabytes.
func analyze(t testing.TB, a *analysis.Analyzer, dir string, patterns ...string) string {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax | packages.NeedModule, Dir: dir}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading %s: %v", dir, err)
	}
	result, err := checker.Analyze([]*analysis.Analyzer{a}, loaded, nil)
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	for _, action := range result.Roots {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		for _, d := range action.Diagnostics {
			fmt.Fprintf(&output, "%s: %s\n", action.Package.Fset.Position(d.Pos), d.Message)
		}
	}
	return output.String()
}

func TestCases(t *testing.T) {
	dir := casesDir(t)
	output := analyze(t, analyzer.Analyzer, dir, "./...")
	got := cases.Parse(dir, output)
	if cases.Compare(t, dir, got); len(got) != strings.Count(output, "\n") {
		t.Errorf("some diagnostics are not findings:\n%s", output)
	}
}

func TestEveryRuleOfSourceHasACase(t *testing.T) {
	wanted := cases.Wanted(t, casesDir(t))
	for _, rule := range rules.All() {
		if has := slices.ContainsFunc(wanted, func(r cases.Reported) bool { return r.Rule == rule.ID }); has != rule.InSource {
			t.Errorf("%s: InSource is %t, and that testdata/source has a case is %t", rule.ID, rule.InSource, has)
		}
	}
}

func TestTheStandardDriversCanDefineTheirFlags(t *testing.T) {
	for _, name := range strings.Fields("V all c cpuprofile debug diff fix flags json memprofile source tags test trace v") {
		if flag.Lookup(name) != nil {
			t.Errorf("importing the analyzer defines -%s", name)
		}
	}
}
