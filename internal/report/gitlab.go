package report

import (
	"io"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// codeQualityIssue is one entry of GitLab's Code Quality report.
type codeQualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func (r *Report) writeGitLab(w io.Writer) error {
	issues := []codeQualityIssue{}
	add := func(check, severity, fingerprint, description string, at *graph.Location) {
		issue := codeQualityIssue{Description: description, CheckName: check, Fingerprint: fingerprint, Severity: severity}
		issue.Location.Path, issue.Location.Lines.Begin = anchored(at).File, anchored(at).Line
		issues = append(issues, issue)
	}
	for i, fingerprint := range r.fingerprints() {
		f, severity := r.Findings[i], "minor"
		if f.Severity == finding.Error {
			severity = "critical"
		}
		add(f.Rule, severity, fingerprint, f.body(), f.Location)
	}
	// The format has no other way to tell a failed run from a clean one.
	if r.Failure != "" {
		add("k8sguard", "blocker", "k8sguard-could-not-finish", "k8sguard could not finish: "+InertLines(r.Failure), nil)
	}
	return WriteJSON(w, issues)
}
