package baseline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = `{
  "version": 1,
  "warnings": [
    {"rule":"missing-dependency","project":"shop","stacks":["dev","prod"],"message":"web <needs> db","fingerprint":"b"},
    {"rule":"unstable-order","file":"main.go","message":"env is in map order","fingerprint":"a"}
  ]
}
`

func TestWriteSortsEntriesOntoALineEach(t *testing.T) {
	entries, err := parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	if err := Write(path, []Entry{entries[1], entries[0]}); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(path)
	if diff := cmp.Diff(sample, string(written)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if err := Write(path, nil); err != nil {
		t.Fatal(err)
	}
	if entries, err := Read(path); err != nil || len(entries) != 0 {
		t.Errorf("an empty baseline reads as %v, %v", entries, err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "empty or cut short",
		sample[:60]:                           "empty or cut short",
		`{"name": "shop"}`:                    "not a k8sguard baseline",
		`{"version": 1, "findings": []}`:      "not a k8sguard baseline",
		`{"version": 2, "warnings": {}}`:      "reads version 1 of the baseline, not 2",
		"[]":                                  "line 1: the baseline cannot be a JSON array",
		sample + sample:                       "line 7: text follows",
		strings.Replace(sample, "},", "}", 1): "line 5: invalid character",
		strings.Replace(sample, `"file"`, `"flie"`, 1):                 `unknown field "flie"`,
		strings.Replace(sample, `,"fingerprint":"a"`, "", 1):           "warning 2 lacks its rule or fingerprint",
		strings.Replace(sample, "\n    {", "\n<<<<<<< HEAD\n    {", 1): "line 4: unresolved merge conflict",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{"version":1,"warnings":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := parse([]byte(text))
		if err != nil {
			return
		}
		path := filepath.Join(t.TempDir(), FileName)
		if err := Write(path, entries); err != nil {
			t.Fatal(err)
		}
		if again, err := Read(path); err != nil || len(again) != len(entries) {
			t.Errorf("%d entries came back as %d, %v", len(entries), len(again), err)
		}
	})
}
