package finding

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shownLines bounds each list in text. JSON has them whole.
const shownLines = 20

// Details returns the lines that follow the message: steps or related resources, notes, and the fix.
// They are safe to print on a terminal.
func (f Finding) Details() []string {
	var lines []string
	if len(f.Steps) > 0 {
		lines = stepLines(f.Steps)
	} else {
		for _, r := range f.Related[:min(len(f.Related), shownLines)] {
			line := r.Message
			if r.Location != nil && r.Location.Line > 0 {
				line += fmt.Sprintf(" (%s:%d)", r.Location.File, r.Location.Line)
			}
			lines = append(lines, "- "+Printable(line))
		}
		if more := len(f.Related) - shownLines; more > 0 {
			lines = append(lines, fmt.Sprintf("- and %d more", more))
		}
	}
	for _, note := range f.Notes {
		lines = append(lines, "note: "+Printable(note))
	}
	return append(lines, fixLines(Printable(f.Fix))...)
}

// fixLines gives each sentence a line. A further one starts with a capital, so no CI runner takes it for a command.
func fixLines(fix string) []string {
	var lines []string
	label, start := "fix: ", 0
	for i := 2; i < len(fix); i++ {
		if fix[i-2:i] == ". " && fix[i] >= 'A' && fix[i] <= 'Z' {
			lines, label, start = append(lines, label+fix[start:i-1]), "     ", i
		}
	}
	return append(lines, label+fix[start:])
}

func stepLines(steps []Step) []string {
	shown := steps[:min(len(steps), shownLines)]
	heads := make([]string, len(shown))
	width := 0
	for i, s := range shown {
		heads[i] = fmt.Sprintf("%d. %s %s", i+1, s.Action, Printable(s.Object))
		if s.Reason != "" {
			width = max(width, utf8.RuneCountInString(heads[i]))
		}
	}
	for i, s := range shown {
		if s.Reason != "" {
			heads[i] = fmt.Sprintf("%-*s  %s", width, heads[i], Printable(s.Reason))
		}
	}
	if more := len(steps) - len(shown); more > 0 {
		heads = append(heads, fmt.Sprintf("and %d more steps", more))
	}
	return heads
}

// Printable escapes line breaks, terminal controls and direction overrides, so that a user's text
// stays on its line and means nothing to a terminal.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unprintable) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unprintable(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) }
