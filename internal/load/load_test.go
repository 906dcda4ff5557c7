package load

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/rules"
)

const recordings = "../../testdata/recorded"

func recorded(t testing.TB, path string) string {
	t.Helper()
	zipped, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// cascade returns a file of the main story, indented as Pulumi writes it.
func cascade(t testing.TB, name string) string {
	var indented bytes.Buffer
	text := recorded(t, filepath.Join(recordings, "replace-cascade/config-map", name+".json.gz"))
	if err := json.Indent(&indented, []byte(strings.TrimSpace(text)), "", "    "); err != nil {
		t.Fatal(err)
	}
	return indented.String()
}

func zip(text string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return zipped.String()
}

func mustRead(t testing.TB, text string) *Document {
	t.Helper()
	document, err := Read(iotest.HalfReader(strings.NewReader(text)))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func verdicts(t testing.TB, file, state *Document) []string {
	t.Helper()
	g, _, err := Graph(file, state, nil)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range rules.Check(g, rules.Options{}) {
		lines = append(lines, fmt.Sprint(f.Severity, " ", f.Rule, ": ", f.Message))
	}
	return lines
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	in := func(e encoding.Encoding) func(string) string {
		return func(text string) string {
			encoded, err := e.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n") + "\r\n")
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	const warning = "\x1b[33mwarning:\x1b[0m A new version of Pulumi is available. {see} the \"notes\"\n"
	variants := map[string]func(string) string{
		"PowerShell redirect":   in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 big-endian":     in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16 with no mark":   in(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-16BE with no mark": in(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"UTF-32":                in(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"byte order mark":       in(unicode.UTF8BOM),
		"CRLF":                  in(unicode.UTF8),
		"gzip":                  zip,
		"gzip of UTF-16":        func(s string) string { return zip(in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))(s)) },
		"indented":              func(s string) string { return "\n  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"warnings around":       func(s string) string { return warning + "{not json}\n" + s + "\n" + warning },
		"warning on the end":    func(s string) string { return s + warning },
		"JSON logs around":      func(s string) string { return "{\"level\":\"warn\"}\n" + s + "\n{\"level\":\"info\"}\n" },
	}
	for name, want := range map[string]string{
		"complete": "error replace-cascade: this update deletes Deployment shop/web and its pods",
		"state":    "warning replace-cascade: an edit to the data of ConfigMap shop/settings will delete Deployment shop/web and its pods",
	} {
		for variant, change := range variants {
			t.Run(name+"/"+variant, func(t *testing.T) {
				if diff := cmp.Diff([]string{want}, verdicts(t, mustRead(t, change(cascade(t, name))), nil)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestStateForms(t *testing.T) {
	var export struct{ Deployment json.RawMessage }
	if err := json.Unmarshal([]byte(cascade(t, "state")), &export); err != nil {
		t.Fatal(err)
	}
	want := verdicts(t, mustRead(t, cascade(t, "state")), nil)
	for _, form := range []string{
		`{"version": 4, "features": ["taint"], "deployment": %s}`,
		`{"version": 3, "checkpoint": {"stack": "organization/demo/dev", "latest": %s}}`,
	} {
		if diff := cmp.Diff(want, verdicts(t, mustRead(t, zip(fmt.Sprintf(form, export.Deployment))), nil)); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
	for _, undeployed := range []string{
		`{"version": 3, "deployment": {"manifest": {}}}`, `{"version": 3, "deployment": null}`, `{"version": 3, "checkpoint": {"stack": "dev"}}`,
	} {
		if document := mustRead(t, undeployed); document.IsPreview || document.Resources == nil || len(document.Resources.Resources()) > 0 {
			t.Errorf("%s: got %+v", undeployed, document)
		}
	}
}

func stateWith(resources string) string {
	return `{"version": 3, "deployment": {"resources": [` + resources + `]}}`
}

const someURN = `"urn:pulumi:dev::demo::kubernetes:core/v1:Secret::s"`

func TestRefusals(t *testing.T) {
	preview := cascade(t, "complete")
	for _, c := range []struct{ name, text, want string }{
		{"empty", "", "it is empty"},
		{"blank", "\xef\xbb\xbf \r\n\n", "it is empty"},
		{"truncated", preview[:len(preview)/2], "truncated"},
		{"truncated gzip", zip(preview)[:300], "truncated"},
		{"head cut off", preview[len(preview)/2:], "not"},
		{"a warning in the middle", strings.Replace(preview, "\n", "\nwarning: hunter2\n", 1), "not valid JSON at byte"},
		{"Pulumi's error", "error: no stack selected\n", "error: no stack selected"},
		{"text", "PASSWORD=hunter2\n", "not JSON; make a preview with `pulumi preview --json"},
		{"array", `[{"name": "dev"}]`, "a JSON array"},
		{"empty object", `{}`, "not a Pulumi preview"},
		{"package.json", `{"name": "x", "version": "1.0.0", "config": {"a": 1}}`, "not a Pulumi preview"},
		{"another tool's steps", `{"steps": [{"name": "build"}]}`, "not a Pulumi preview"},
		{"another tool's deployment", `{"version": 3, "deployment": {"replicas": 2}}`, "not a Pulumi preview"},
		{"event log", `{"sequence":0,"timestamp":1,"preludeEvent":{}}` + "\n" + `{"sequence":1,"timestamp":1}`, "event log"},
		{"saved plan", `{"manifest": {}, "resourcePlans": {}}`, "saved Pulumi plan"},
		{"manifest", `{"apiVersion": "v1", "kind": "List"}`, "Kubernetes manifest"},
		{"our report", `{"version": 1, "findings": []}`, "k8sguard report"},
		{"two previews", preview + "\n" + preview, "more than one"},
		{"newer schema", `{"version": 5, "deployment": {}}`, "schema version is 5"},
		{"bad URN", stateWith(`{"urn": "hunter2"}`), "URN that is not valid"},
		{"no URN", stateWith(`{"type": "x"}`), "has no URN"},
		{"repeated URN", stateWith(`{"urn": ` + someURN + `}, {"urn": ` + someURN + `}`), "twice"},
		{"wrong kind", stateWith(`{"urn": ` + someURN + `, "dependencies": "hunter2"}`), "should be an array"},
		{"step with no state", `{"steps": [{"op": "update", "urn": ` + someURN + `}]}`, "lacks the resource's state"},
		{"new operation", `{"steps": [{"op": "teleport", "urn": ` + someURN + `}]}`, `"teleport"`},
		{"deep inputs", stateWith(`{"urn": ` + someURN + `, "inputs": {"a": ` + strings.Repeat("[", 600)), "nested deeper"},
		{"deep elsewhere", `{"a": ` + strings.Repeat("[", 20000), "nested deeper"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Read(strings.NewReader(c.text))
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("want an error with %q and no content, got %v", c.want, err)
			}
		})
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefusedEarly(t *testing.T) {
	const inputs = `{"version": 3, "deployment": {"resources": [{"inputs": {"a": `
	for _, c := range []struct{ name, head, repeated, want string }{
		{"string", inputs + `"`, "x", "one value in it is larger"},
		{"numbers", inputs + `[`, "0,", "more values"},
		{"nulls", inputs + `[`, "null,", "more values"},
		{"skipped field", `{"other": [`, "0,", "one value in it is larger"},
		{"spaces", `{"other": `, " ", "one value in it is larger"},
		{"text", "", "noise\n", "not JSON"},
		{"objects", "", "{\"a\": 1}\n", "not a Pulumi preview"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tail := &endless{text: c.repeated}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := Read(io.MultiReader(strings.NewReader(c.head), tail))
			runtime.ReadMemStats(&after)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("want an error with %q, got %v", c.want, err)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; tail.read > 3*maxValueBytes || allocated > 10*maxValueBytes {
				t.Errorf("read %d bytes and allocated %d before refusing", tail.read, allocated)
			}
		})
	}
}

func TestFileErrorsNameThePath(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge.json")
	if err := os.WriteFile(huge, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(huge, maxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		huge: "larger than the limit of 1 GiB", dir: "is a directory", filepath.Join(dir, "absent"): "no such file", "-": "standard input: it is empty",
	} {
		if _, err := File(path, strings.NewReader("")); err == nil || !strings.Contains(err.Error(), want) || (path != "-" && !strings.Contains(err.Error(), path)) {
			t.Errorf("%s: want %q, got %v", path, want, err)
		}
	}
}

func TestSecretsAreFlagged(t *testing.T) {
	const signature = `"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"`
	inputs := mustRead(t, stateWith(`{"urn": `+someURN+`, "inputs": {
		"open": "[secret]", "sealed": {`+signature+`, "ciphertext": "v1:x"}, "shown": {`+signature+`, "plaintext": "{\"k\": [\"v\"]}"}}}`,
	)).Resources.Resources()[0].Inputs
	want := graph.NewMap(
		graph.Field{Key: "open", Value: graph.NewString("[secret]")},
		graph.Field{Key: "sealed", Value: &graph.Value{Kind: graph.Hidden, Secret: true, Text: "v1:x"}},
		graph.Field{Key: "shown", Value: graph.NewMap(graph.Field{Key: "k", Value: graph.NewList(graph.NewString("v"))}).MarkSecret()},
	)
	if diff := cmp.Diff(want, inputs); diff != "" {
		t.Error(diff)
	}
}

func TestStateMustFitTheFile(t *testing.T) {
	for state, want := range map[string]string{
		cascade(t, "plain"): "this is a preview",
		strings.ReplaceAll(cascade(t, "state"), "urn:pulumi:dev::", "urn:pulumi:prod::"): `"demo/prod"`,
	} {
		if _, _, err := Graph(mustRead(t, cascade(t, "plain")), mustRead(t, state), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestNotesSayWhatWasNotSeen(t *testing.T) {
	const dir = recordings + "/stale-config/env/"
	for _, c := range []struct{ file, state, want string }{
		{"complete", "", ""},
		{"plain", "", "pass --state"},
		{"plain", "state", "edits to options alone"},
		{"state", "", "an export shows traps"},
		{"state", "state", "inferred"},
	} {
		var state *Document
		if c.state != "" {
			state = mustRead(t, recorded(t, dir+c.state+".json.gz"))
		}
		_, notes, err := Graph(mustRead(t, recorded(t, dir+c.file+".json.gz")), state, nil)
		if text := strings.Join(notes, "\n"); err != nil || !strings.Contains(text, c.want) || (c.want != "") != strings.Contains(text, CompletePreviewFlags) {
			t.Errorf("%s with state %q: want %q, got %q, %v", c.file, c.state, c.want, notes, err)
		}
	}
}

func TestFailedPreviews(t *testing.T) {
	for diagnostic, want := range map[string][]string{
		`{"severity": "error", "message": "error: preview failed\n"}`:                    {"error: preview failed"},
		`{"severity": "info#err", "message": "\u001b[31mError\u001b[0m: not found\n\n"}`: {"Error: not found"},
		`{"severity": "info#err", "message": "Error: the program only logs this\n"}`:     nil,
	} {
		if diff := cmp.Diff(want, mustRead(t, `{"diagnostics": [`+diagnostic+`], "changeSummary": {}}`).Errors); diff != "" {
			t.Error(diff)
		}
	}
}

// FuzzCheck holds that no file makes the reader or the rules panic, and that every finding is whole.
func FuzzCheck(f *testing.F) {
	for _, name := range []string{"complete", "plain", "state"} {
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(cascade(f, name))); err != nil {
			f.Fatal(err)
		}
		f.Add(compact.String())
	}
	f.Add(zip(stateWith("")))
	f.Fuzz(func(t *testing.T, text string) { checkWhole(t, text, text) })
}

func checkWhole(t *testing.T, text, stateText string) {
	for _, withState := range []bool{false, true} {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		var state *Document
		if withState {
			state, _ = Read(strings.NewReader(stateText))
		}
		g, _, err := Graph(file, state, nil)
		if err != nil {
			continue
		}
		for _, f := range rules.Check(g, rules.Options{}) {
			if f.Message == "" || f.Fix == "" || f.URN == "" {
				t.Errorf("incomplete finding %+v", f)
			}
		}
	}
}
