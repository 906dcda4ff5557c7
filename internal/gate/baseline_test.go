package gate_test

import (
	"os"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/baseline"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// record updates the baseline, and returns the findings that were still reported.
func (r repository) record(g *gate.Gate, findings ...finding.Finding) []finding.Finding {
	r.Helper()
	g.RecordBaseline()
	kept := g.Apply(findings)
	if _, err := g.SaveBaseline(); err != nil {
		r.Fatal(err)
	}
	return kept
}

func (r repository) wantRecorded(want string) {
	r.Helper()
	entries, err := baseline.Read(r.path(baseline.FileName))
	var got []string
	for _, e := range entries {
		got = append(got, e.Project+e.File+" "+e.Message+" "+strings.Join(e.Stacks, ","))
	}
	if err != nil || strings.Join(got, "; ") != want {
		r.Errorf("the baseline holds %q, %v; want %q", got, err, want)
	}
}

func TestBaselineHidesOldWarningsOnly(t *testing.T) {
	r := newRepository(t, "rules: {missing-dependency: error, replace-cascade: warning}")
	raised, lowered, unchecked := warning("dev::shop", "raised"), warning("dev::shop", "lowered"), warning("dev::shop", "unchecked")
	lowered.Rule, lowered.Severity, unchecked.Unchecked = "replace-cascade", finding.Error, true
	if kept := r.record(r.planning("dev::shop"), raised, lowered, unchecked); len(kept) != 2 {
		t.Errorf("recording kept %v, want the error and the unchecked trap", kept)
	}
	r.wantRecorded("shop raised dev")

	g := r.planning("dev::shop")
	reworded, sprung := raised, raised
	reworded.Message, reworded.Location, sprung.Severity = "web-1a2b3c4d", &graph.Location{File: r.path("shop/other.go"), Line: 9}, finding.Error
	for _, test := range []struct {
		name   string
		f      finding.Finding
		hidden bool
	}{
		{"a new auto-name on another line", reworded, true},
		{"the same again, as the pack may ask", raised, true},
		{"the same code in another stack", warning("pr-7::shop", "raised"), true},
		{"another project", warning("dev::blog", "raised"), false},
		{"another resource", warning("dev::shop", "new"), false},
		{"the recorded trap, sprung", sprung, false},
	} {
		if hidden := len(apply(g, test.f)) == 0; hidden != test.hidden {
			t.Errorf("%s: hidden is %t", test.name, hidden)
		}
	}
	if summary := g.Summary(); summary.Suppressed.Baseline != 3 || len(summary.Unused) > 0 {
		t.Errorf("got %+v", summary)
	}
	g.SkipBaseline()
	if len(apply(g, raised)) != 1 {
		t.Error("a skipped baseline hid a warning")
	}
}

func TestARecordedWarningIsNewOnceItInvolvesMore(t *testing.T) {
	r := newRepository(t, "")
	needing := func(stack string, names ...string) finding.Finding {
		f := warning(stack, "web")
		for _, name := range names {
			f.Needs = append(f.Needs, resource(stack, name))
		}
		return f
	}
	hidden := func(f finding.Finding) bool { return len(apply(r.planning("dev::shop"), f)) == 0 }
	r.record(r.planning("dev::shop"), needing("dev::shop", "db", "cache"))
	moving := needing("dev::shop", "db")
	moving.Steps = []finding.Step{{Action: "delete"}}
	if !hidden(needing("prod::shop", "db")) || hidden(needing("dev::shop", "db", "queue")) || hidden(moving) {
		t.Error("want fewer resources hidden, and another resource or a step reported")
	}
	r.record(r.planning("dev::shop"), needing("dev::shop", "db", "queue"))
	if !hidden(needing("dev::shop", "queue")) || hidden(needing("dev::shop", "cache")) {
		t.Error("the update did not replace the recorded resources")
	}
}

func TestBaselineSurvivesMovedLinesAndCountsEqualOnes(t *testing.T) {
	r := newRepository(t, "")
	r.record(r.linting("shop/main.go"), r.inSource("shop/main.go", 2))
	r.write("shop/main.go", "package main\r\n\r\nsecond()\r\n\tfirst( )\r\nfirst()\r\n")
	kept := apply(r.linting("shop/main.go"), r.inSource("shop/main.go", 3), r.inSource("shop/main.go", 4), r.inSource("shop/main.go", 5))
	if len(kept) != 2 || kept[0].Location.Line != 3 || kept[1].Location.Line != 5 {
		t.Errorf("kept %+v, want the other line and the copy", kept)
	}
	if len(apply(r.linting("blog/main.go"), r.inSource("blog/main.go", 2))) != 1 {
		t.Error("hid an equal line of another file")
	}
}

func TestARunJudgesAndReplacesOnlyItsOwnEntries(t *testing.T) {
	r := newRepository(t, "")
	r.record(r.planning("dev::shop"), warning("dev::shop", "both"), warning("dev::shop", "dev"))
	r.record(r.planning("prod::shop"), warning("prod::shop", "both"))
	r.record(r.planning("dev::blog"), warning("dev::blog", "blog"))
	r.record(r.linting("shop/main.go"), r.inSource("shop/main.go", 2))
	r.record(r.linting("blog/main.go"), r.inSource("blog/main.go", 2))
	const all = "blog blog dev; shop both dev,prod; shop dev dev; blog/main.go map order ; shop/main.go map order "
	r.wantRecorded(all)

	excerpt, across := r.load(), r.load()
	excerpt.SawGraph(&graph.Graph{New: graph.NewSnapshot(resource("dev::shop", "x")), Excerpt: true})
	across.SawAcross("shop", "dev")
	for _, g := range []*gate.Gate{excerpt, across, r.planning("test::shop")} {
		if got := unused(g); got != "" {
			t.Errorf("a run that could match nothing said: %s", got)
		}
		r.record(g)
	}
	r.wantRecorded(all)

	g := r.planning("dev::shop")
	if got := unused(g); strings.Count(got, "is gone") != 2 || !strings.HasSuffix(got, ": dev") {
		t.Errorf("a clean preview said: %s", got)
	}
	r.record(g)
	if got := unused(g); got != "" {
		t.Errorf("after the update: %s", got)
	}
	r.wantRecorded("blog blog dev; shop both prod; blog/main.go map order ; shop/main.go map order ")

	if err := os.Remove(r.path("blog/main.go")); err != nil {
		t.Fatal(err)
	}
	r.record(r.linting("shop/main.go"))
	r.wantRecorded("blog blog dev; shop both prod")
}

func TestAnExportDoesNotJudgeWhatOnlyAnUpdateShows(t *testing.T) {
	r := newRepository(t, "")
	reordered := warning("dev::shop", "web")
	reordered.Rule = "unstable-order"
	r.record(r.planning("dev::shop"), reordered)
	g := r.load()
	g.SawGraph(&graph.Graph{New: graph.NewSnapshot(reordered.Resource)})
	if got := unused(g); got != "" {
		t.Errorf("an export said: %s", got)
	}
	if unused(r.planning("dev::shop")) == "" {
		t.Error("a preview did not name the entry")
	}
}

func TestADamagedBaselineIsAnError(t *testing.T) {
	r := newRepository(t, "")
	r.write(baseline.FileName, "{")
	if _, err := gate.Load(r.path("shop")); err == nil || !strings.Contains(err.Error(), baseline.FileName) {
		t.Errorf("got %v", err)
	}
}
