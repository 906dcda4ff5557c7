package bed

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// A Result is what a command did.
type Result struct {
	Args           []string
	Stdout, Stderr string
	ExitCode       int
	// Violations holds a policy pack's diagnostics, in order, after Preview or Up with --policy-pack.
	Violations []Violation
	// CPU is the time of the command and of the children that it waited for.
	CPU     time.Duration
	Elapsed time.Duration

	t testing.TB
}

// A Violation is one diagnostic of a policy pack.
type Violation struct {
	Policy  string `json:"policyName"`
	Level   string `json:"enforcementLevel"` // mandatory or advisory
	URN     string `json:"resourceUrn"`
	Message string `json:"message"`
}

// Output returns stdout followed by stderr.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// String describes the run for a test's failure message.
func (r Result) String() string {
	return fmt.Sprintf("%s: exit %d\n%s", strings.Join(r.Args, " "), r.ExitCode, r.Output())
}

// MustSucceed ends the test unless the command exited with 0.
func (r Result) MustSucceed() Result {
	r.t.Helper()
	if r.ExitCode != 0 {
		r.t.Fatalf("want success from %s", r)
	}
	return r
}

// MustFail ends the test if the command exited with 0.
func (r Result) MustFail() Result {
	r.t.Helper()
	if r.ExitCode == 0 {
		r.t.Fatalf("want failure from %s", r)
	}
	return r
}

var colorDirective = regexp.MustCompile(`<\{%.*?%\}>`)

func readViolations(eventLog string) ([]Violation, error) {
	file, err := os.Open(eventLog)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil // The command failed before the engine started.
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var violations []Violation
	for decoder := json.NewDecoder(file); decoder.More(); {
		var event struct{ PolicyEvent *Violation }
		if err := decoder.Decode(&event); err != nil {
			return nil, fmt.Errorf("reading the event log: %w", err)
		}
		if v := event.PolicyEvent; v != nil {
			v.Message = strings.TrimSpace(colorDirective.ReplaceAllString(v.Message, ""))
			if v.Level == "warning" {
				v.Level = "advisory" // The event log has an older name for it.
			}
			violations = append(violations, *v)
		}
	}
	return violations, nil
}
