package baseline

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

const urnPrefix = "urn:pulumi:"

// OfPlan identifies a finding in a plan by its cause. The stack's name is left out, because the
// stacks of one project share their code, and so its old warnings.
func OfPlan(f finding.Finding) string {
	cause := string(f.URN) + "\x00" + f.Cause
	if f.URN.IsValid() {
		cause = withoutStack(cause, f.URN)
	}
	return digest(f.Rule, cause)
}

// AcrossStacks identifies a finding between stacks, whose names matter.
func AcrossStacks(f finding.Finding) string { return digest(f.Rule, string(f.URN), f.Cause, "across") }

// Involved identifies the other resources of a finding in a plan. One finding lists all that its
// cause affects, so a new one among them is a new warning.
func Involved(f finding.Finding) []string {
	var ids []string
	add := func(urn graph.URN) {
		if urn.IsValid() && urn != f.URN {
			ids = append(ids, digest(withoutStack(string(urn), urn))[:8])
		}
	}
	for _, r := range f.Related {
		add(r.URN)
	}
	for _, r := range f.Needs {
		add(r.URN)
	}
	// A trap that this update may spring is not the trap that was recorded while it lay still.
	if len(f.Steps) > 0 {
		ids = append(ids, "update")
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func withoutStack(text string, of graph.URN) string {
	return strings.ReplaceAll(text, urnPrefix+string(of.Stack())+"::", urnPrefix+"::")
}

// Sources identifies findings in source. It reads each file once.
type Sources struct{ lines map[string][]string }

// Of identifies a finding by its file, spelt as name, and the text of its line without white space.
// That survives moved lines and gofmt. Equal lines share a fingerprint, so entries are counted.
func (s *Sources) Of(f finding.Finding, name string) string {
	text := f.Message
	if at := f.Location; at != nil && at.Line > 0 {
		if lines := s.read(at.File); at.Line <= len(lines) {
			text = strings.Join(strings.Fields(lines[at.Line-1]), "")
		}
	}
	return digest(f.Rule, name, f.Kind, text)
}

func (s *Sources) read(file string) []string {
	lines, ok := s.lines[file]
	if !ok {
		if content, err := os.ReadFile(file); err == nil {
			lines = strings.Split(string(content), "\n")
		}
		if s.lines == nil {
			s.lines = map[string][]string{}
		}
		s.lines[file] = lines
	}
	return lines
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
