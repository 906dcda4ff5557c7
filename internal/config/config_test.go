package config

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/rules"
)

var update = flag.Bool("update", false, "rewrite the schema's list of rules")

const schemaFile = "../../schema/k8sguard.schema.json"

const everyKey = `version: 1
rules:
  missing-dependency: error
  unstable-order: off
ignore:
  - &legacy
    rule: replace-cascade
    namespace: legacy-*
    reason: goes away in spring
  - <<: *legacy
    urn: "*::web"
    kind: Deployment
    path: old/**
    property: spec.template
    in: plans
references:
  - {group: example.com, kind: Cache, property: "spec.users[*].secretName", target: {kind: Secret}, optional: true}
provider:
  enableConfigMapMutable: true
  enableServerSideApply: false
stacks:
  neighbours: [{dir: ../web, stack: prod}, {export: jobs.json}]
  clusters: {production: ["*/prod"]}
`

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func littleEndian(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestReadsEveryKeyHoweverTheFileWasSaved(t *testing.T) {
	want := &Config{
		Version: 1,
		Rules:   map[RuleID]Level{"missing-dependency": Error, "unstable-order": Off},
		Ignore: []Ignore{
			{Rule: "replace-cascade", Namespace: "legacy-*", Reason: "goes away in spring", Line: 6},
			{Rule: "replace-cascade", Namespace: "legacy-*", Reason: "goes away in spring", Line: 10,
				URN: "*::web", Kind: "Deployment", Path: "old/**", Property: "spec.template", In: Plans},
		},
		References: []Reference{{Group: "example.com", Kind: "Cache", Property: "spec.users[*].secretName", Target: Target{Kind: "Secret"}, Optional: true}},
		Provider:   Provider{EnableConfigMapMutable: new(true), EnableServerSideApply: new(false)},
		Stacks:     Stacks{Neighbours: []Neighbour{{Dir: "../web", Stack: "prod"}, {Export: "jobs.json"}}, Clusters: map[string][]string{"production": {"*/prod"}}},
	}
	for name, content := range map[string]string{
		"plain":                 everyKey,
		"CRLF":                  strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"byte order mark":       "\uFEFF" + everyKey,
		"UTF-16":                littleEndian("\uFEFF" + everyKey),
		"UTF-16 without a mark": littleEndian(everyKey),
		"empty last document":   everyKey + "---\n",
	} {
		got, err := Read(write(t, filepath.Join(t.TempDir(), FileName), content))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got.File = ""
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	wantEnv := map[string]string{"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE": "true", "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY": "false"}
	if diff := cmp.Diff(wantEnv, want.Provider.Env()); diff != "" {
		t.Errorf("Env (-want +got):\n%s", diff)
	}
}

// mistakes are well-formed YAML that both the reader and the schema refuse.
var mistakes = []struct{ text, want string }{
	{"rules: {}", ":1: the format version is missing"},
	{"# nothing yet", ":1: the format version is missing"},
	{"- version: 1", ":1: the file must be a mapping"},
	{"version: '1'", ":1: version must be the number 1"},
	{"version: 2\nnovelty: true", ":1: this k8sguard reads version 1 of the file, not 2"},
	{"version: 1\n\nignores: []", `:3: unknown key "ignores" in the file; did you mean "ignore"?`},
	{"version: 1\nignore:\n- rule: env-duplicate\n  reasons: x", `:4: unknown key "reasons" in an entry of ignore; did you mean "reason"?`},
	{"version: 1\nignore:\n- rule: env-duplicate", ":3: this ignore needs a reason"},
	{"version: 1\nignore:\n- {rule: env-duplicate, reason: ' '}", ":3: reason has no value"},
	{"version: 1\nignore:\n- {reason: all, in: plans}", ":3: this ignore would match everything"},
	{"version: 1\nignore:\n- rule: env-duplicate\n  namespace:\n  reason: x", ":4: namespace has no value"},
	{"version: 1\nignore:\n- rule: [env-duplicate]\n  reason: x", ":3: rule must be a single value"},
	{"version: 1\nignore:\n- rule: env-duplicates\n  reason: x", `:3: there is no rule "env-duplicates"; did you mean "env-duplicate"?`},
	{"version: 1\nignore:\n- {kind: Job, in: lint, reason: x}", `:3: in cannot be "lint"; use one of plans, source`},
	{"version: 1\nignore:\n-\n- {kind: Job, reason: x}", ":3: an entry of ignore is empty"},
	{"version: 1\nignore:\n  rule: env-duplicate", ":3: ignore must be a list"},
	{"version: 1\nrules:\n  replace-cascad: off", "replace-cascade"},
	{"version: 1\nrules:\n  replace-cascade: false", `:3: "replace-cascade" cannot be "false"; use one of off, warning, error`},
	{"version: 1\nstacks:\n  neighbours:\n  - {dir: a, export: b}", ":4: a neighbour is either a dir"},
	{"version: 1\nstacks:\n  neighbours:\n  - {export: b, stack: dev}", ":4: a neighbour is either a dir"},
	{"version: 1\nstacks:\n  neighbors: []", `:3: unknown key "neighbors" in stacks; did you mean "neighbours"?`},
	{"version: 1\nstacks:\n  clusters:\n    eu:\n    - a/b\n    - prod", `:6: "prod" is not a pattern of project/stack`},
	{"version: 1\nrules: [replace-cascade]", ":2: rules must be a mapping"},
	{"version: 1\nprovider:\n  enableSecretMutable: yes", ":3: enableSecretMutable must be true or false"},
	{"version: 1\nreferences:\n- {group: a.io, kind: A, property: spec.x}", ":3: a reference needs group, kind, property and target.kind"},
	{"version: 1\nreferences:\n- {group: a.io/v1, kind: A, property: spec.x, target: {kind: Secret}}", `:3: write the group "a.io/v1" without its version`},
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for _, test := range append([]struct{ text, want string }{
		{"version: 1\nrules:\n\tenv-duplicate: off", "line 3 has a tab"},
		{"version:\u00a01\nrules: {}", "line 1 has a tab or a no-break space"},
		{"version: 1\nignore:\n- urn: *::web", "put a pattern that begins with * in quotes"},
		{"version: 1\nrules: {}\nrules: {}", `:3: not valid YAML: mapping key "rules" already defined`},
		{"version: 1\n---\nrules: {}", ":2: a second YAML document"},
		{"version: 1\nignore:\n- {property: 'spec[', reason: x}", `:3: property: "spec[" is not a property path`},
		{"version: 1\nprovider: &p\n  <<: *p", "not valid YAML"},
	}, mistakes...) {
		path := write(t, filepath.Join(t.TempDir(), FileName), test.text)
		if _, err := Read(path); err == nil || !strings.HasPrefix(err.Error(), path+":") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q gave %v, want %q", test.text, err, test.want)
		}
	}
}

func TestFindTakesTheNearestFile(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, FileName), "version: 1\nrules: {env-duplicate: error}")
	write(t, filepath.Join(root, "own", FileName), "version: 1\nrules: {env-duplicate: off}")
	write(t, filepath.Join(root, "misspelt", misspeltName), "version: 1")
	for dir, want := range map[string]Level{".": Error, "a/b": Error, "own/c": Off} {
		if c, err := Find(filepath.Join(root, dir)); err != nil || c.Rules["env-duplicate"] != want {
			t.Errorf("from %s: got %+v, %v, want the level %s", dir, c, err, want)
		}
	}
	if _, err := Find(filepath.Join(root, "misspelt")); err == nil || !strings.Contains(err.Error(), "rename it to "+FileName) {
		t.Errorf("a .yml file gave %v", err)
	}
}

func validate(t *testing.T, text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(document)
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	if err := validate(t, everyKey); err != nil {
		t.Error(err)
	}
	for _, mistake := range mistakes {
		if validate(t, mistake.text) == nil {
			t.Errorf("the schema accepts %q", mistake.text)
		}
	}
}

type schemaNode struct {
	Properties, Definitions map[string]schemaNode
	Items                   *schemaNode
	Enum                    []string
}

func TestSchemaHasEveryKeyAndRule(t *testing.T) {
	text, err := os.ReadFile(schemaFile)
	var root schemaNode
	if err == nil {
		err = json.Unmarshal(text, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	var compare func(as reflect.Type, node schemaNode)
	compare = func(as reflect.Type, node schemaNode) {
		switch as.Kind() {
		case reflect.Slice:
			compare(as.Elem(), *node.Items)
		case reflect.Struct:
			fields := fieldsByKey(as)
			if diff := cmp.Diff(slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(node.Properties))); diff != "" {
				t.Fatalf("keys of %s (-code +schema):\n%s", as, diff)
			}
			for key, field := range fields {
				compare(field, node.Properties[key])
			}
		}
	}
	compare(reflect.TypeFor[Config](), root)

	var ids []string
	for _, rule := range rules.All() {
		ids = append(ids, rule.ID)
	}
	slices.Sort(ids)
	if *update {
		listed := regexp.MustCompile(`(?s)("rule": \{[^}]*"enum": \[).*?(\s*\])`)
		lines := "${1}\n        \"" + strings.Join(ids, "\",\n        \"") + "\"${2}"
		if err := os.WriteFile(schemaFile, listed.ReplaceAll(text, []byte(lines)), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(ids, root.Definitions["rule"].Enum); diff != "" {
		t.Errorf("rules (-code +schema); run go test ./internal/config -update:\n%s", diff)
	}
}

func TestDocumentedExamplesAreValid(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := 0
	for _, block := range strings.Split(string(page), "```yaml\n")[1:] {
		if text, _, _ := strings.Cut(block, "```"); strings.Contains(text, "version: 1") {
			examples++
			if _, problems := parse([]byte(text)); len(problems) > 0 || validate(t, text) != nil {
				t.Errorf("%v, %v in:\n%s", problems, validate(t, text), text)
			}
		}
	}
	if examples == 0 {
		t.Error("the page has no example")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	for _, mistake := range mistakes {
		f.Add(mistake.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, problems := parse([]byte(text))
		if len(problems) > 0 {
			return
		}
		for _, ignore := range c.Ignore {
			if ignore.Reason == "" || ignore.Line < 1 {
				t.Errorf("accepted %+v", ignore)
			}
		}
		if c.Version != Version {
			t.Errorf("accepted version %d", c.Version)
		}
	})
}
