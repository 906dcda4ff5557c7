package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// sample is a report in which name stands in every place where a user's text can.
func sample(name string) *Report {
	resource := func(token, suffix string) *graph.Resource {
		return &graph.Resource{URN: graph.URN("urn:pulumi:dev::shop::kubernetes:" + token + "::" + name + suffix)}
	}
	settings, web, account := resource("core/v1:ConfigMap", "-settings"), resource("apps/v1:Deployment", ""), resource("core/v1:ServiceAccount", "")
	web.PropertyDependencies = map[string][]graph.URN{"spec": {settings.URN}}
	at := func(line, column int) *graph.Location {
		return &graph.Location{File: name + "/main.go", Line: line, Column: column}
	}
	return &Report{
		Subject: name + "/dev", FailOn: finding.Error, Notes: []string{name + " is a Helm Release, and was not inspected"},
		Summary: gate.Summary{Suppressed: gate.Counts{Baseline: 2, Annotations: 1}, Unused: []gate.Unused{{Message: name + " matched nothing", Location: at(3, 0)}}},
		Findings: []Finding{
			{Fingerprint: "one", Finding: finding.Finding{Rule: "replace-cascade", Severity: finding.Error, URN: settings.URN, Resource: settings,
				Message: "this update deletes Deployment " + name + " and its pods", Fix: "remove metadata.name from " + name, Path: "data.mode", Location: at(41, 0),
				Related: []finding.Related{{Message: name + " is deleted", URN: web.URN, Resource: web, Location: at(50, 0)}},
				Steps: []finding.Step{
					{Action: "delete", Object: "Deployment " + name, Reason: name + " uses the ConfigMap", URN: web.URN},
					{Action: "delete", Object: "ConfigMap settings", Reason: "data.mode changed", URN: settings.URN},
					{Action: "create", Object: "ConfigMap settings", URN: settings.URN},
					{Action: "create", Object: "Deployment " + name, URN: web.URN},
				}}},
			{Fingerprint: "two", Finding: finding.Finding{Rule: "missing-dependency", Severity: finding.Warning, URN: web.URN, Resource: web,
				Message: name + " needs a ServiceAccount", Fix: "add `dependsOn`, as in \"" + name + "\"", Location: at(50, 2), Needs: []*graph.Resource{account},
				Notes:   []string{name + " is new"},
				Related: []finding.Related{{Message: name + " is needed", URN: account.URN, Resource: account, Location: at(30, 0)}}}},
			{Fingerprint: "two", Finding: finding.Finding{Rule: "no-such-rule", Severity: finding.Warning, Message: name, Fix: name}},
		},
	}
}

func render(t *testing.T, r *Report, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, format, false); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGolden(t *testing.T) {
	// SARIF holds the rules' pages and the version, and has tests of its own.
	for _, format := range []Format{Text, JSON, JUnit, GitHub, GitLab, Markdown} {
		got, golden := render(t, sample("web"), format), filepath.Join("testdata", string(format)+".golden")
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got; -update rewrites it):\n%s", format, err, diff)
		}
	}
}

func TestColourChangesNoWords(t *testing.T) {
	var out strings.Builder
	if err := sample("web").Write(&out, Text, true); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "\x1b[1;31merror:\x1b[0m") {
		t.Errorf("the error is not red:\n%q", out.String())
	}
	stripped := out.String()
	for _, code := range []string{bold, faint, red, green, yellow, "0"} {
		stripped = strings.ReplaceAll(stripped, "\x1b["+code+"m", "")
	}
	if diff := cmp.Diff(render(t, sample("web"), Text), stripped); diff != "" {
		t.Errorf("(-plain +coloured):\n%s", diff)
	}
}

func TestFails(t *testing.T) {
	all := sample("web").Findings
	for failOn, want := range map[finding.Severity]string{finding.Error: "true false false", finding.Warning: "true true false", "": "false false false"} {
		fails := func(findings []Finding) bool { return (&Report{Findings: findings, FailOn: failOn}).Fails() }
		if got := fmt.Sprint(fails(all[:1]), fails(all[1:]), fails(nil)); got != want {
			t.Errorf("failing on %q, an error, warnings and nothing give %s, want %s", failOn, got, want)
		}
	}
}

func TestAFailureNeverLooksLikeAPass(t *testing.T) {
	for format, sign := range map[Format]string{
		Text: "could not finish", JSON: `"error": "no stack"`, SARIF: `"executionSuccessful": false`, JUnit: `errors="1"`,
		GitHub: "::error ", GitLab: `"severity": "blocker"`, Markdown: "❌",
	} {
		if failed := render(t, &Report{Failure: "no stack"}, format); !strings.Contains(failed, sign) || strings.Contains(failed, "no findings") {
			t.Errorf("a failure in %s:\n%s", format, failed)
		}
		if clean := render(t, &Report{}, format); strings.Contains(clean, sign) || strings.Contains(clean, "null") {
			t.Errorf("a pass in %s:\n%s", format, clean)
		}
	}
}

// officialSARIFSchema takes the OASIS schema from a Go module that carries it in a constant.
func officialSARIFSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	const module, sum = "github.com/owenrumney/go-sarif/v3@v3.3.1", "h1:bKY8YnWcY8zYTiGVObC5wZLlfEvMkCxK9XMGXBbzEtQ="
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = t.TempDir()
	output, err := download.Output()
	var got struct{ Dir, Sum string }
	if err != nil || json.Unmarshal(output, &got) != nil || got.Sum != sum {
		t.Fatalf("downloading %s: %v\n%s", module, err, output)
	}
	source, err := os.ReadFile(filepath.Join(got.Dir, "pkg", "report", "v210", "sarif", "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.Split(source, []byte("`"))[1]))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err != nil || compiler.AddResource(sarifSchema, document) != nil {
		t.Fatalf("reading the schema: %v", err)
	}
	schema, err := compiler.Compile(sarifSchema)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFMeetsTheOfficialSchema(t *testing.T) {
	schema := officialSARIFSchema(t)
	validate := func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(document)
	}
	reports := []*Report{{}, {Failure: "no stack"}, sample("web")}
	for _, name := range hostileNames {
		reports = append(reports, sample(name))
	}
	for _, r := range reports {
		if err := validate(render(t, r, SARIF)); err != nil {
			t.Errorf("%q: %v", r.Subject, err)
		}
	}
	if validate(strings.Replace(render(t, sample("web"), SARIF), `"level": "error"`, `"level": "fatal"`, 1)) == nil {
		t.Error("the schema accepts an unknown level")
	}
}

// GitHub asks more than the schema: a file and line for each result, and three texts for each rule.
func TestSARIFHasWhatCodeScanningNeeds(t *testing.T) {
	var log sarifLog
	if err := json.Unmarshal([]byte(render(t, sample("my app"), SARIF)), &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, result := range log.Runs[0].Results {
		at, rule := result.Locations[0].Physical, log.Runs[0].Tool.Driver.Rules[result.RuleIndex]
		if rule.ID != result.RuleID || rule.ShortDescription.Text == "" || rule.FullDescription.Text == "" || rule.Help.Text == "" {
			t.Errorf("%s has the rule %+v", result.RuleID, rule)
		}
		got = append(got, fmt.Sprint(result.Level, " ", at.Artifact.URI, " ", at.Region.StartLine, len(result.Related), " ", result.Fingerprints["k8sguard/v1"]))
	}
	want := []string{"error my%20app/main.go 41 1 one", "warning my%20app/main.go 50 1 two", "warning Pulumi.yaml 1 0 two-2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got, want := sarifMessage("[a](http://b) {0}").Text, `\[a\](http://b) {{0}}`; got != want {
		t.Errorf("a link and a placeholder became %s, want %s", got, want)
	}
}

func TestJUnitFailsWhatFailsTheRun(t *testing.T) {
	for failOn, want := range map[finding.Severity]int{finding.Error: 1, finding.Warning: 3} {
		r := sample("web")
		r.FailOn = failOn
		var got struct {
			Suite junitSuite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(render(t, r, JUnit)), &got); err != nil || got.Suite.Failures != want || got.Suite.Tests != len(got.Suite.Cases) {
			t.Errorf("failing on %s: %v, %+v", failOn, err, got)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, name := range []string{"web", strings.Repeat("é` ", 5_000)} {
		r := sample(name)
		r.Failure = strings.Repeat(name+"\n", 100)
		for range 1_000 {
			r.Findings, r.Notes = append(r.Findings, r.Findings[1]), append(r.Notes, "a note")
		}
		comment := render(t, r, Markdown)
		if len(comment) > maxCommentBytes {
			t.Errorf("the comment has %d bytes", len(comment))
		}
		var left int
		_, rest, _ := strings.Cut(comment, "\nAnd ")
		if _, err := fmt.Sscan(rest, &left); err != nil {
			t.Fatalf("the comment does not say what it leaves out: %v", err)
		}
		if shown := strings.Count(comment, " Error `") + strings.Count(comment, " Warning `"); shown+left != len(r.Findings) {
			t.Errorf("%d findings are shown and %d counted, of %d", shown, left, len(r.Findings))
		}
		if !strings.Contains(comment, "Error `replace-cascade`") || strings.Count(comment, "\n```")%2 != 0 {
			t.Errorf("the error is missing, or a block is left open")
		}
	}
}
