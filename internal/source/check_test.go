package source_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/cases"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// checker type-checks generated programs in one copy of the cases.
type checker struct {
	dir    string
	module *program.Module
	gate   *gate.Gate
}

func newChecker(t testing.TB) checker {
	t.Helper()
	dir := cases.Copy(t, filepath.Join("..", "..", "testdata", "source"))
	g, err := gate.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return checker{dir, program.FindModule(dir), g}
}

func (c checker) load(t testing.TB, name, declarations string) *program.Package {
	t.Helper()
	cases.WriteProgram(t, c.dir, name, declarations)
	listed, err := c.module.Go.Find(t.Context(), "./"+name)
	if err == nil {
		err = c.module.Prepare(t.Context(), listed)
	}
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := c.module.Load(listed[0])
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// Each program would take longer than the universe has if it were followed naively.
func TestEvaluationEnds(t *testing.T) {
	const hazard = `hazard(ctx, map[string]string{"A": "1", "B": "2"})` + "\n"
	within := func(body string) string {
		return "var flags []bool\nfunc program(ctx *pulumi.Context) error {\n" + body + "\nreturn nil\n}\n"
	}
	c := newChecker(t)
	for name, test := range map[string]struct{ declarations, gap string }{
		"calls": {
			within(hazard+"f0(ctx)") + repeated(40, "func f%d(ctx *pulumi.Context) { f%d(ctx); f%[2]d(ctx) }\n") + "func f40(*pulumi.Context) {}",
			"too large",
		},
		"loops": {within(hazard + strings.Repeat("for range 60 {\n", 12) + "ctx.Stack()\n" + strings.Repeat("}\n", 12)), "too large"},
		"goto":  {within(hazard + "again:\nif flags[0] {\ngoto again\n}"), "goto"},
		"appends": {within("var env corev1.EnvVarArray\n" + repeated(1000, `if flags[%d] { env = append(env, kit.Var("V%d", "")) }`+"\n") +
			`appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))` + "\n" + hazard), ""},
		"choices": {within(`name := ""` + "\n" + repeated(1000, `if flags[%d] { name += "%d" }`+"\n") +
			`corev1.NewServiceAccount(ctx, "a", kit.Account(name))` + "\n" + hazard), ""},
		"returns": {within(repeated(500, `if flags[%d] && flags[%d] { return nil }`+"\n") + hazard), ""},
		"apps":    {cases.Apps(500), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := source.Check(c.module, c.load(t, name, test.declarations), c.gate)
			if err != nil || len(report.Findings) != 1 || report.Findings[0].Rule != "unstable-order" {
				t.Errorf("want the one hazard, got %d findings and %v", len(report.Findings), err)
			}
			if test.gap == "" && len(report.Gaps) > 0 || test.gap != "" && (len(report.Gaps) != 1 || !strings.Contains(report.Gaps[0].Message, test.gap)) {
				t.Errorf("want the gap %q, got %v", test.gap, report.Gaps)
			}
		})
	}
}

// BenchmarkCheck times evaluation and the rules alone, where loading cannot hide how they grow.
func BenchmarkCheck(b *testing.B) {
	c := newChecker(b)
	for _, apps := range []int{100, 1000} {
		pkg := c.load(b, fmt.Sprint("apps", apps), cases.Apps(apps))
		b.Run(fmt.Sprint("apps=", apps), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := source.Check(c.module, pkg, c.gate); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
