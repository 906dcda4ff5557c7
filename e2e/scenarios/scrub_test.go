package scenarios

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

// secretValue is in every secret of the scenarios.
const secretValue = "hunter2"

var (
	credential = regexp.MustCompile(`(certificate-authority-data|token): [\w+/=]+`)
	serverPort = regexp.MustCompile(`(https://(?:127\.0\.0\.1|localhost)):\d+`)
	// A source position leads into the language host's own code, wherever that was built.
	modulePosition = regexp.MustCompile(`project:///[^"]*/pkg/mod/`)
	otherPosition  = regexp.MustCompile(`project:///[^"]*/(e2e/)`)
)

// scrub makes the engine's JSON compact, and takes out what belongs to this machine or this run.
func (at *site) scrub(data []byte) []byte {
	at.t.Helper()
	var document any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	at.must(decoder.Decode(&document))
	dropStackTraces(document)
	var compact strings.Builder
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	at.must(encoder.Encode(document))

	text := strings.NewReplacer(at.namespace, scenario.Namespace, at.stack.Dir, ".", at.stack.Home, ".pulumi").Replace(compact.String())
	text = credential.ReplaceAllString(text, "$1: REDACTED")
	text = serverPort.ReplaceAllString(text, "$1:6443")
	text = modulePosition.ReplaceAllString(text, "project:///../go/pkg/mod/")
	text = otherPosition.ReplaceAllString(text, "project:///$1")

	home, err := os.UserHomeDir()
	at.must(err)
	for _, private := range []string{secretValue, home + "/", bed.Root(at.t) + "/", filepath.Dir(at.stack.Home)} {
		if i := strings.Index(text, private); i >= 0 && *record {
			at.t.Fatalf("the recording would contain %s: %s", private, text[max(0, i-200):min(len(text), i+100)])
		}
	}
	return []byte(text)
}

func dropStackTraces(node any) {
	switch node := node.(type) {
	case map[string]any:
		delete(node, "stackTrace")
		for _, child := range node {
			dropStackTraces(child)
		}
	case []any:
		for _, child := range node {
			dropStackTraces(child)
		}
	}
}

// diagnosticsOf returns the messages of a preview's JSON, which is otherwise too long to read.
func diagnosticsOf(preview string) string {
	var digest struct {
		Diagnostics []struct{ URN, Message string }
	}
	if json.Unmarshal([]byte(preview), &digest) != nil {
		return preview
	}
	var text strings.Builder
	for _, d := range digest.Diagnostics {
		fmt.Fprintln(&text, d.URN, strings.TrimSpace(d.Message))
	}
	return text.String()
}
