package stacks

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/load"
)

var recording = flag.Bool("record", false, "write what the engine prints to testdata/stacks in the checkout")

var completePreview = strings.Fields("--json " + load.CompletePreviewFlags)

// secretValue is in the programs' one Secret.
const secretValue = "hunter2"

// scrubs take out what belongs to this machine or this run, from compact JSON.
var scrubs = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(certificate-authority-data|token): [\w+/=]+`), "$1: REDACTED"},
	{regexp.MustCompile(`(https://127\.0\.0\.1):\d+`), "$1:6443"},
	{regexp.MustCompile(`project:///[^"]*/pkg/mod/`), "project:///../go/pkg/mod/"},
	{regexp.MustCompile(`project:///[^"]*/src/`), "project:///../go/src/"},
	{regexp.MustCompile(`project:///[^"]*/e2e/`), "project:///../e2e/"},
}

func record(t *testing.T, s *bed.Stack, name string, document []byte) {
	t.Helper()
	if !*recording {
		return
	}
	var compact bytes.Buffer
	home, err := os.UserHomeDir()
	if err := errors.Join(err, json.Compact(&compact, document)); err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(compact.String(), s.Dir, ".")
	for _, scrub := range scrubs {
		text = scrub.pattern.ReplaceAllString(text, scrub.with)
	}
	for _, private := range []string{secretValue, home + "/", bed.Root(t) + "/", os.TempDir() + "/"} {
		if i := strings.Index(text, private); i >= 0 {
			t.Fatalf("the recording would contain %s: %s", private, text[max(0, i-100):min(len(text), i+100)])
		}
	}
	path := filepath.Join(bed.Root(t), "testdata", "stacks", name+".json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+"\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
}
