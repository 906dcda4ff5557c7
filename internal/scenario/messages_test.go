package scenario_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/k8sguard/k8sguard/internal/cli"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

var update = flag.Bool("update", false, "rewrite docs/coverage.md and testdata/messages")

func holdFileTo(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v: run go test ./internal/scenario -update", err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("%s has drifted: run go test ./internal/scenario -update, and read the change\n%s", path, diff)
	}
}

// A scenario states levels. This holds the words, so that a change of advice is read before it ships.
func TestMessages(t *testing.T) {
	byRule := map[string]string{}
	for _, s := range loadAll(t) {
		recording, err := s.LoadRecording(root)
		if err != nil {
			t.Fatal(err)
		}
		var stdout, stderr strings.Builder
		cli.Run(t.Context(), []string{"check", "-"}, bytes.NewReader(recording[scenario.CompleteFile]), &stdout, &stderr)
		byRule[s.Rule] += fmt.Sprintf("== %s\n%s", s.Name, &stdout)
	}
	for rule, messages := range byRule {
		holdFileTo(t, filepath.Join(root, "testdata", "messages", rule+".txt"), messages)
	}
}
