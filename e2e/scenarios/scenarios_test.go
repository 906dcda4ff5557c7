// Package scenarios runs the files under testdata/plans on the test bed.
package scenarios

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

var record = flag.Bool("record", false, "write the previews to testdata/recorded")

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

// TestScenarios has subtests rule/name/part. The parts "previews" and "harm" do not use k8sguard.
func TestScenarios(t *testing.T) {
	all, err := scenario.LoadAll(bed.Root(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		t.Run(s.ID(), func(t *testing.T) {
			t.Parallel()
			runScenario(t, s)
		})
	}
}

func runScenario(t *testing.T, s *scenario.Scenario) {
	// Parts share a deployment for as long as none of them changes it.
	var current *site
	part := func(name string, run func(*site)) {
		owner := t
		t.Run(name, func(t *testing.T) {
			if current == nil || current.changed {
				current = deploy(owner, t, s)
			}
			run(current.reportingTo(t))
		})
	}
	var recording scenario.Recording
	part("previews", func(at *site) { recording = at.recordPreviews() })
	part("check", func(at *site) {
		if recording == nil {
			recording = at.recordPreviews()
		}
		at.report(s.Replay(recording, at.t.TempDir(), func(args ...string) (int, string, string) {
			result := at.stack.Run(bed.Product(at.t).CLI, args...)
			return result.ExitCode, result.Stdout, result.Stderr
		}))
	})
	part("pack", testPackInPreview)
	if !s.Has(scenario.Fix) {
		return
	}
	part("update", testPackInUpdate)
	part("fix", testFix)
	part("harm", func(at *site) { at.expect(s.Harm, at.update(scenario.Edit, at.flags()...)) })
	if current != nil && current.deployed == scenario.Edit && len(s.Flags) == 0 && !s.NeverSettles {
		t.Run("unchanged", func(t *testing.T) { current.reportingTo(t).expectNotBlocked(scenario.Edit) })
	}
}

func testPackInPreview(at *site) {
	s := at.scenario
	if at.deployed != "" {
		at.expectNotBlocked(at.deployed)
	}
	result := at.program(scenario.Edit).Preview(at.withPack(at.flags()...)...)
	at.report(s.Compare(scenario.Pack, findingsOf(result)))
	for _, text := range s.Says {
		if !strings.Contains(result.Output(), at.localize(text)) {
			at.t.Errorf("want %q from %s", text, result)
		}
	}
	if strings.Contains(result.Output(), secretValue) {
		at.t.Errorf("a secret is shown by %s", result)
	}
	if blocked := result.ExitCode != 0; blocked != (s.WantsError(scenario.Pack) || s.PreviewFails != "") {
		at.t.Errorf("wrong exit code from %s", result)
	}
}

func testPackInUpdate(at *site) {
	s := at.scenario
	update := at.update(scenario.Edit, at.withPack(at.flags()...)...)
	at.report(s.Compare(scenario.Update, findingsOf(update.Result)))
	if !s.Stops {
		harm := s.Harm
		if harm.Fails == "" && s.WantsError(scenario.Update) {
			harm.Fails = "polic" // The harm is done, and then the update fails on the violation.
		}
		at.expect(harm, update)
		return
	}
	update.MustFail()
	if len(update.writes.Deletes()) > 0 || containsInOrder(update.writes.Strings(), s.Harm.Writes) {
		at.t.Errorf("the pack did not stop the update in time: it wrote %q\n%s", update.writes.Strings(), update.Result)
	}
}

func testFix(at *site) {
	s := at.scenario
	// Without --skip-preview the pack judges the fix twice, as it would for a user.
	update := at.observe(scenario.Fix, at.withPack()...)
	if findings := findingsOf(update.Result); len(findings) > 0 {
		at.t.Errorf("the pack objects to the fix:%s", scenario.Describe(findings...))
	}
	at.expect(s.Fixed, update)
	if len(at.mismatches(s.Harm, update)) == 0 {
		at.t.Errorf("the fix does the harm too: it wrote %q", update.writes.Strings())
	}
}

func (at *site) expectNotBlocked(stage scenario.Stage) {
	at.t.Helper()
	if result := at.program(stage).Preview(at.withPack()...); result.ExitCode != 0 {
		at.t.Errorf("an unchanged stack is blocked: %s", result)
	}
}

func (at *site) withPack(flags ...string) []string {
	return append(flags, "--policy-pack", bed.Product(at.t).Pack)
}

func (at *site) report(problems []string) {
	at.t.Helper()
	for _, problem := range problems {
		at.t.Error(problem)
	}
}

// findingsOf returns the pack's diagnostics, apart from its notes on what it did not inspect.
func findingsOf(result bed.Result) []scenario.Finding {
	var findings []scenario.Finding
	for _, v := range result.Violations {
		severity := map[string]string{"mandatory": "error", "advisory": "warning"}[v.Level]
		if v.Policy != "settings" || severity != "warning" {
			findings = append(findings, scenario.Finding{Rule: v.Policy, Severity: severity, URN: v.URN, Message: v.Message})
		}
	}
	return findings
}

// recordPreviews returns the state and the previews, scrubbed. With -record it also saves them.
func (at *site) recordPreviews() scenario.Recording {
	s := at.scenario
	preview := func(stage scenario.Stage, fails string, flags ...string) []byte {
		result := at.program(stage).Preview(append(flags, "--json")...)
		if (result.ExitCode != 0) != (fails != "") || !strings.Contains(result.Output(), fails) {
			at.t.Fatalf("the preview of the %s should fail only with %q: exit %d\n%s%s", stage, fails, result.ExitCode, diagnosticsOf(result.Stdout), result.Stderr)
		}
		return at.scrub([]byte(result.Stdout))
	}
	complete := []string{"--show-sames", "--show-replacement-steps", "--show-reads"}
	recording := scenario.Recording{
		scenario.StateFile:    at.scrub(at.stack.Export()),
		scenario.CompleteFile: preview(scenario.Edit, s.PreviewFails, slices.Concat(complete, at.flags())...),
		scenario.PlainFile:    preview(scenario.Edit, s.PreviewFails, at.flags()...),
	}
	if s.Has(scenario.Fix) {
		recording[scenario.FixFile] = preview(scenario.Fix, "", complete...)
	}
	if *record {
		if err := s.SaveRecording(bed.Root(at.t), recording); err != nil {
			at.t.Fatal(err)
		}
	}
	return recording
}
