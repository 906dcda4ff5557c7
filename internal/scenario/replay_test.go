package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/cli"
	"github.com/k8sguard/k8sguard/internal/scenario"
	"github.com/k8sguard/k8sguard/rules"
)

const root = "../.."

func loadAll(t *testing.T) []*scenario.Scenario {
	t.Helper()
	all, err := scenario.LoadAll(root)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// planRules returns the rules that one stack's plan can break.
func planRules() []*rules.Rule {
	return slices.DeleteFunc(slices.Clone(rules.All()), func(r *rules.Rule) bool { return !r.InPlans || r.ID == "cross-stack-dependency" })
}

func TestRecordings(t *testing.T) {
	for _, s := range loadAll(t) {
		t.Run(s.ID(), func(t *testing.T) {
			recording, err := s.LoadRecording(root)
			if err != nil {
				t.Fatal(err)
			}
			problems := s.Replay(recording, t.TempDir(), func(args ...string) (int, string, string) {
				var stdout, stderr strings.Builder
				code := cli.Run(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
				return code, stdout.String(), stderr.String()
			})
			for _, problem := range problems {
				t.Error(problem)
			}
		})
	}
}

func TestEveryRuleHasAHazardAFixAndALookAlike(t *testing.T) {
	hazard, lookAlike := map[string]bool{}, map[string]bool{}
	for _, s := range loadAll(t) {
		if _, err := rules.Find(s.Rule); err != nil {
			t.Errorf("%s: %v", s.ID(), err)
		}
		for _, c := range s.Cases {
			if c.Severity(scenario.Check, s.Rule) != "" && s.Has(scenario.Fix) {
				hazard[s.Rule] = true
			}
			if c.IsLookAlike(s.Rule) {
				lookAlike[s.Rule] = true
			}
		}
	}
	for _, rule := range planRules() {
		if !hazard[rule.ID] {
			t.Errorf("testdata/plans/%s has no hazard with a fix", rule.ID)
		}
		if !lookAlike[rule.ID] {
			t.Errorf("testdata/plans/%s has no look-alike that stays silent", rule.ID)
		}
	}
}
