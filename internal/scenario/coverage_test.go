package scenario_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/internal/scenario"
)

const coverageIntro = `# What the pack sees, and what only check sees

Pulumi tells a policy pack less than it writes into a preview file. The pack learns of dependencies and
removals only when the program has finished, which in an update is after the deletions, and it is never
told of ` + "`--replace`, `--target` or `replaceOnChanges`" + `. A preview file hides secret values, which the pack can read.

A plain ` + "`pulumi up`" + ` previews first, so an error in the preview column stops it before any write. The last
column matters only with ` + "`--skip-preview`" + `.

This page is generated from the [test bed's](test-bed.md) cases, each of which runs on the real engine.
To refresh it, run ` + "`go test ./internal/scenario -update`" + `.
`

func TestCoveragePageIsCurrent(t *testing.T) {
	holdFileTo(t, filepath.Join(root, "docs", "coverage.md"), coveragePage(loadAll(t)))
}

func coveragePage(all []*scenario.Scenario) string {
	var hazards, onlyCheck, onlyPack []string
	for _, s := range all {
		for _, c := range s.Cases {
			for _, rule := range planRules() {
				check, pack := c.Severity(scenario.Check, rule.ID), c.Severity(scenario.Pack, rule.ID)
				cells := []string{fmt.Sprintf("[%s](rules/%[1]s.md)", rule.ID), escape(c.About), orSilent(check), orSilent(pack)}
				if s.Has(scenario.Fix) && rule.ID == s.Rule {
					hazards = append(hazards, row(append(cells, duringUpdate(s, c))...))
				}
				switch gravity := []string{"", "warning", "error"}; {
				case slices.Index(gravity, check) > slices.Index(gravity, pack):
					onlyCheck = append(onlyCheck, row(cells...))
				case check != pack:
					onlyPack = append(onlyPack, row(cells...))
				}
			}
		}
	}
	columns := []string{"Rule", "Case", "`k8sguard check`", "Pack, in a preview"}
	return coverageIntro +
		table("Each rule's hazard", append(columns, "Pack, during `up --skip-preview`"), hazards) +
		table("Where check says more", columns, onlyCheck) +
		table("Where the pack says more", columns, onlyPack) +
		"\nIn every other case the two agree.\n"
}

func duringUpdate(s *scenario.Scenario, c scenario.Case) string {
	switch severity := c.Severity(scenario.Update, s.Rule); {
	case s.Stops:
		return "**stops it before the harm**"
	case severity == "error":
		return "fails it, after the harm"
	case severity == "warning":
		return "warns, at the end"
	case s.Harm.Fails != "":
		return "silent: the update fails first"
	}
	return "silent"
}

func orSilent(severity string) string {
	if severity == "" {
		return "silent"
	}
	return severity
}

func escape(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`, "$", `\$`, "*", `\*`).Replace(text)
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func table(title string, columns, rows []string) string {
	return "\n## " + title + "\n\n" + row(columns...) + strings.Repeat("|---", len(columns)) + "|\n" + strings.Join(rows, "")
}
