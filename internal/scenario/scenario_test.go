package scenario

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"
)

const sample = `about: Two cases
-- edit.diff --
resources:
  # Loud => error, other-rule warning; pack nothing
- old: !ConfigMap {}
+ web: !Deployment {auto: true, image: web, protect: true, spec: {template: {metadata: {labels: {tier: front}}}}}

  # Quiet => nothing
  bundle: !Bundle {objs: [!Namespace {}]}
`

func mustParse(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := parse("rule", "name", txtar.Parse([]byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestShorthandExpandsEachSideOfADiff(t *testing.T) {
	const bundle = `
  bundle:
    type: kubernetes:yaml/v2:ConfigGroup
    options: {version: 4.24.0}
    properties: {objs: [{apiVersion: v1, kind: Namespace, metadata: {name: bundle}}]}`
	for stage, program := range map[Stage]string{
		Before: `
  old:
    type: kubernetes:core/v1:ConfigMap
    options: {version: 4.24.0}
    properties: {metadata: {name: old, namespace: shop}}`,
		Edit: `
  web:
    type: kubernetes:apps/v1:Deployment
    options: {version: 4.24.0, protect: true}
    properties:
      metadata: {namespace: shop}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web, tier: front}}
          spec: {containers: [{name: app, image: web}]}`,
	} {
		var want, got object
		if err := yaml.Unmarshal([]byte("resources:"+program+bundle), &want); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal([]byte(mustParse(t, sample).Programs[stage]), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", stage, diff)
		}
	}
}

func TestCompare(t *testing.T) {
	at := func(rule, severity, name string) Finding {
		return Finding{Rule: rule, Severity: severity, URN: "urn:pulumi:dev::demo::a:b:C::" + name}
	}
	wanted := []Finding{at("other-rule", "warning", "old"), at("rule", "error", "web")}
	for name, test := range map[string]struct {
		outlet  Outlet
		got     []Finding
		problem string
	}{
		"as wanted":           {Check, wanted, ""},
		"plain follows check": {Plain, wanted, ""},
		"update follows pack": {Update, nil, ""},
		"missing":             {Check, wanted[:1], `"Loud": want other-rule warning, rule error, got other-rule warning`},
		"twice":               {Check, append(wanted[:2:2], wanted[1]), "got other-rule warning, rule error, rule error"},
		"in a bundle's child": {Pack, []Finding{at("rule", "warning", "bundle:shop/x")}, `"Quiet": want nothing, got rule warning`},
		"in no case":          {Pack, []Finding{at("rule", "warning", "stray")}, "belongs to no case"},
	} {
		problems := strings.Join(mustParse(t, sample).Compare(test.outlet, test.got), "\n")
		if (problems == "") != (test.problem == "") || !strings.Contains(problems, test.problem) {
			t.Errorf("%s: want the problem %q, got %q", name, test.problem, problems)
		}
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for _, test := range []struct{ old, mistake, message string }{
		{"about:", "abuot:", "abuot"},
		{"=> nothing", "=> none", "neither an error nor a warning"},
		{"pack nothing", "pakc nothing", "pakc"},
		{"!ConfigMap", "!ConfigMop", "no shorthand for !ConfigMop"},
		{"edit.diff", "edit.txt", "neither edit.yaml nor edit.diff"},
		{"cases\n", "cases\nstops: true\n", "only previewed"},
		{"cases\n", "cases\n-- fix.yaml --\n", "what its harm is"},
	} {
		_, err := parse("rule", "name", txtar.Parse([]byte(strings.Replace(sample, test.old, test.mistake, 1))))
		if err == nil || !strings.Contains(err.Error(), test.message) {
			t.Errorf("%q: want an error with %q, got %v", test.mistake, test.message, err)
		}
	}
}
