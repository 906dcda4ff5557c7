// Package report writes findings in each format. Whatever a user named stays text in all of them.
package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// Report is the result of one run. Its files are spelt as they are to be shown.
type Report struct {
	// Subject is what was checked, such as project/stack.
	Subject  string
	Findings []Finding
	// Notes say what could not be seen.
	Notes []string
	gate.Summary
	// Failure says why the run could not finish, so that no format mistakes it for a pass.
	Failure string
	// FailOn is the least severity that fails the run. Empty means never.
	FailOn finding.Severity
}

// Finding is a finding with its identity across runs.
type Finding struct {
	finding.Finding
	Fingerprint string `json:"-"`
}

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	JUnit    Format = "junit"
	GitHub   Format = "github"
	GitLab   Format = "gitlab"
	Markdown Format = "markdown"
)

// Formats returns the names of all formats.
func Formats() []string {
	return []string{string(Text), string(JSON), string(SARIF), string(JUnit), string(GitHub), string(GitLab), string(Markdown)}
}

// Write writes the report. Only text has colour.
func (r *Report) Write(to io.Writer, format Format, colour bool) error {
	w := bufio.NewWriter(to)
	var err error
	switch format {
	case Text:
		r.writeText(w, palette(colour))
	case JSON:
		err = r.writeJSON(w)
	case SARIF:
		err = r.writeSARIF(w)
	case JUnit:
		err = r.writeJUnit(w)
	case GitHub:
		r.writeGitHub(w)
	case GitLab:
		err = r.writeGitLab(w)
	case Markdown:
		r.writeMarkdown(w)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return err
	}
	return w.Flush()
}

// Fails reports whether a finding is at or above FailOn.
func (r *Report) Fails() bool {
	errors, warnings := r.count()
	return (r.FailOn != "" && errors > 0) || (r.FailOn == finding.Warning && warnings > 0)
}

func (r *Report) count() (errors, warnings int) {
	for _, f := range r.Findings {
		if f.Severity == finding.Error {
			errors++
		}
	}
	return errors, len(r.Findings) - errors
}

// verdict is the report in a few words.
func (r *Report) verdict() string {
	var parts []string
	errors, warnings := r.count()
	if errors > 0 {
		parts = append(parts, Plural(errors, "error"))
	}
	if warnings > 0 {
		parts = append(parts, Plural(warnings, "warning"))
	}
	switch found := strings.Join(parts, ", "); {
	case r.Failure != "" && found != "":
		return "could not finish, after " + found
	case r.Failure != "":
		return "could not finish"
	case found != "":
		return found
	}
	return "no findings"
}

// suppressed says what was hidden and by what, or returns "".
func (r *Report) suppressed() string {
	var parts []string
	for _, by := range []struct {
		count int
		means string
	}{
		{r.Suppressed.Baseline, "the baseline"}, {r.Suppressed.Configuration, "the configuration"},
		{r.Suppressed.Annotations, "annotations"}, {r.Suppressed.Comments, "comments"},
	} {
		if by.count > 0 {
			parts = append(parts, fmt.Sprintf("%d by %s", by.count, by.means))
		}
	}
	if parts == nil {
		return ""
	}
	return "suppressed: " + strings.Join(parts, ", ")
}

// remarks returns all that a report says besides its findings, for formats with one place for it.
func (r *Report) remarks() []string {
	remarks := append([]string{}, r.Notes...)
	for _, u := range r.Unused {
		remarks = append(remarks, prefix(u.Location)+u.Message)
	}
	if suppressed := r.suppressed(); suppressed != "" {
		remarks = append(remarks, suppressed)
	}
	return remarks
}

// fingerprints numbers the repeats of a fingerprint, because code hosts merge equal ones.
func (r *Report) fingerprints() []string {
	seen := map[string]int{}
	unique := make([]string, len(r.Findings))
	for i, f := range r.Findings {
		seen[f.Fingerprint]++
		if unique[i] = f.Fingerprint; seen[f.Fingerprint] > 1 {
			unique[i] = fmt.Sprintf("%s-%d", f.Fingerprint, seen[f.Fingerprint])
		}
	}
	return unique
}

// Plural returns the count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func place(at *graph.Location) string {
	switch {
	case at == nil:
		return ""
	case at.Line == 0:
		return at.File
	case at.Column == 0:
		return fmt.Sprintf("%s:%d", at.File, at.Line)
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

func prefix(at *graph.Location) string {
	if at == nil {
		return ""
	}
	return place(at) + ": "
}

// anchored returns a file and a line for the formats that drop a finding without them.
func anchored(at *graph.Location) graph.Location {
	if at == nil {
		return graph.Location{File: "Pulumi.yaml", Line: 1}
	}
	return graph.Location{File: at.File, Line: max(at.Line, 1), Column: at.Column}
}

// body returns the message and its details, a line each.
func (f Finding) body() string {
	return strings.Join(append([]string{finding.Printable(f.Message)}, f.Details()...), "\n")
}
