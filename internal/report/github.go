package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

func (r *Report) writeGitHub(w io.Writer) {
	for _, f := range r.Findings {
		writeCommand(w, string(f.Severity), new(anchored(f.Location)), f.Rule, f.body())
	}
	if r.Failure != "" {
		writeCommand(w, "error", nil, "k8sguard could not finish", r.Failure)
	}
	for _, note := range r.Notes {
		writeCommand(w, "notice", nil, "k8sguard", Inert(note))
	}
	for _, u := range r.Unused {
		writeCommand(w, "notice", u.Location, "k8sguard", Inert(u.Message))
	}
	fmt.Fprintln(w, r.summaryLine())
}

func writeCommand(w io.Writer, level string, at *graph.Location, title, message string) {
	fmt.Fprintf(w, "::%s ", level)
	if at != nil {
		fmt.Fprintf(w, "file=%s,line=%d,", escapeProperty(Inert(at.File)), max(at.Line, 1))
		if at.Column > 0 {
			fmt.Fprintf(w, "col=%d,", at.Column)
		}
	}
	fmt.Fprintf(w, "title=%s::%s\n", escapeProperty(title), escapeData(InertLines(message)))
}
