package rules

import (
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite the rules' pages in docs/rules")

const pagesDir = "../docs/rules"

func index() string {
	var b strings.Builder
	b.WriteString(`# Rules

An id means the same in a preview, a file, an editor and a suppression. ` + "`k8sguard explain RULE`" + ` prints a rule's page.

An **error** means that this very update deletes or breaks something that is running, loses data, or cannot
succeed, so an unchanged stack never has one. In source, only what is wrong on every run is an error. A
**warning** means that a trap is set, or that the update will not do what its author thinks. A value that is
unknown, and an object that is out of view, are no evidence.

| Rule | Plans | Go source | Can block | Finds |
|---|---|---|---|---|
`)
	mark := map[bool]string{true: "yes"}
	for _, r := range All() {
		fmt.Fprintf(&b, "| [%s](%[1]s.md) | %s | %s | %s | %s |\n", r.ID, mark[r.InPlans], mark[r.InSource], mark[r.CanBlock], r.Summary)
	}
	return b.String()
}

func TestPagesAreCurrent(t *testing.T) {
	want := map[string]string{"README.md": index()}
	for _, rule := range All() {
		want[rule.ID+".md"] = rule.Page()
	}
	for name, page := range want {
		path := filepath.Join(pagesDir, name)
		if *update {
			if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != page {
			t.Errorf("%s is out of date: run go test ./rules -run Pages -update", path)
		}
	}
	entries, err := os.ReadDir(pagesDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if want[entry.Name()] == "" {
			t.Errorf("%s belongs to no rule", entry.Name())
		}
	}
}

func TestEveryRuleIsWhole(t *testing.T) {
	for _, rule := range All() {
		if found, err := Find(rule.ID); err != nil || found != rule {
			t.Errorf("%s: the id is not unique", rule.ID)
		}
		if rule.Summary == "" || rule.Why == "" || rule.Fix == "" || rule.Wrong == "" || rule.Right == "" || rule.Wrong == rule.Right {
			t.Errorf("%s needs a summary, a reason, a fix, and wrong and right code", rule.ID)
		}
		if _, err := os.Stat(strings.ReplaceAll(rule.ID, "-", "_") + ".go"); err != nil {
			t.Errorf("%s needs a file of its own: %v", rule.ID, err)
		}
		for _, code := range []string{rule.Wrong, rule.Right} {
			if err := parseExample(code, rule.examplesInGo); err != nil {
				t.Errorf("%s: an example does not parse: %v", rule.ID, err)
			}
		}
	}
}

// parseExample takes Go statements, the fields of a Go literal, or YAML.
func parseExample(code string, inGo bool) error {
	if !inGo {
		return yaml.Unmarshal([]byte(code), new(map[string]any))
	}
	if strings.HasSuffix(code, ",") {
		code = "_ = T{" + code + "\n}"
	}
	_, err := parser.ParseFile(token.NewFileSet(), "", "package p\nfunc _() {"+code+"\n}", 0)
	return err
}

func TestFindOffersTheNearest(t *testing.T) {
	if _, err := Find("missing-dep"); err == nil || !strings.Contains(err.Error(), `did you mean "missing-dependency"?`) {
		t.Errorf("got %v", err)
	}
}
