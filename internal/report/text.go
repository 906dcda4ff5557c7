package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
)

// palette says whether text is coloured.
type palette bool

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
)

func (p palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (r *Report) writeText(w io.Writer, p palette) {
	for _, f := range r.Findings {
		tone := yellow
		if f.Severity == finding.Error {
			tone = red
		}
		fmt.Fprintf(w, "%s%s %s %s\n", p.paint(bold, Inert(prefix(f.Location))), p.paint(tone, string(f.Severity)+":"),
			Inert(f.Message), p.paint(faint, "("+f.Rule+")"))
		for _, line := range f.Details() {
			line = Inert(line)
			if fix, ok := strings.CutPrefix(line, "fix:"); ok {
				line = p.paint(green, "fix:") + fix
			}
			fmt.Fprintf(w, "  %s\n", line)
		}
		fmt.Fprintln(w)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "%s %s\n", p.paint(bold, "note:"), Inert(note))
	}
	for _, u := range r.Unused {
		fmt.Fprintf(w, "%s%s %s\n", Inert(prefix(u.Location)), p.paint(bold, "note:"), Inert(u.Message))
	}
	fmt.Fprintln(w, r.summaryLine())
}

func (r *Report) summaryLine() string {
	line := "k8sguard: " + r.verdict()
	if suppressed := r.suppressed(); suppressed != "" {
		line += " (" + suppressed + ")"
	}
	return line
}

// Inert returns text for one line of a terminal or a CI log, in which neither finds a command.
// GitHub obeys a line that begins with ::, and it and other runners obey ##[ or ##name[ anywhere.
func Inert(text string) string {
	text = finding.Printable(text)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", `\::`, 1)
	}
	return splitHashes(text, `\#`)
}

// InertLines is Inert for text of many lines, which keeps its line breaks and indentation.
func InertLines(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = Inert(line)
	}
	return strings.Join(lines, "\n")
}

// splitHashes respells each # that follows another.
func splitHashes(text, spelling string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if i > 0 && text[i-1:i+1] == "##" {
			b.WriteString(spelling)
		} else {
			b.WriteByte(text[i])
		}
	}
	return b.String()
}
