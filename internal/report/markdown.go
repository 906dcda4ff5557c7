package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/k8sguard/k8sguard/internal/diagram"
	"github.com/k8sguard/k8sguard/internal/finding"
)

const (
	// maxCommentBytes is under GitHub's 65,536 characters, with room for a marker and a link.
	maxCommentBytes = 64_000
	// listBytes is kept for naming the findings that do not fit in full.
	listBytes = 8_000
	// Each of these bounds one part, so that no single text can crowd out the rest.
	maxProseBytes   = 1_500
	maxFailureBytes = 6_000
	maxRemarksBytes = 6_000
	maxListed       = 20
)

func (r *Report) writeMarkdown(w io.Writer) {
	head, tail := r.markdownHead(), r.markdownRemarks()
	room := maxCommentBytes - len(head) - len(tail) - len("\nAnd 1000000000 more, which the other report formats list.\n")
	fmt.Fprint(w, head)
	rest := r.Findings
	for ; len(rest) > 0; rest = rest[1:] {
		section := rest[0].markdown()
		if len(section) > room-listBytes {
			break
		}
		room -= len(section)
		fmt.Fprint(w, section)
	}
	if len(rest) > 0 {
		lines := make([]string, min(len(rest), listBytes))
		for i := range lines {
			lines[i] = rest[i].markdownTitle() + ": " + prose(rest[i].Message)
		}
		const title = "\n### Further findings\n\n"
		list, left := bullets(lines, room-len(title))
		fmt.Fprint(w, title, list)
		if left += len(rest) - len(lines); left > 0 {
			fmt.Fprintf(w, "\nAnd %d more, which the other report formats list.\n", left)
		}
	}
	fmt.Fprint(w, tail)
}

func (r *Report) markdownHead() string {
	mark := "✅"
	if errors, warnings := r.count(); r.Failure != "" || r.Fails() {
		mark = "❌"
	} else if errors+warnings > 0 {
		mark = "⚠️"
	}
	head := fmt.Sprintf("## %s k8sguard: %s", mark, r.verdict())
	if r.Subject != "" {
		head += " in " + code(r.Subject)
	}
	if r.Failure == "" {
		return head + "\n"
	}
	// An indented block has no fence that the text could close.
	failure := "    " + strings.ReplaceAll(InertLines(r.Failure), "\n", "\n    ")
	return head + "\n\n" + clip(failure, maxFailureBytes) + "\n"
}

func (r *Report) markdownRemarks() string {
	var lines []string
	if suppressed := r.suppressed(); suppressed != "" {
		lines = append(lines, "**Findings** "+suppressed)
	}
	for _, note := range r.Notes {
		lines = append(lines, "**Note:** "+prose(note))
	}
	for _, u := range r.Unused {
		lines = append(lines, "**Unused:** "+prose(prefix(u.Location)+u.Message))
	}
	if lines == nil {
		return ""
	}
	list, left := bullets(lines, maxRemarksBytes)
	if left > 0 {
		list += fmt.Sprintf("- and %d more\n", left)
	}
	return "\n---\n\n" + list
}

func bullets(lines []string, room int) (list string, left int) {
	var b strings.Builder
	for i, line := range lines {
		if b.Len()+len(line)+len("- \n") > room {
			return b.String(), len(lines) - i
		}
		b.WriteString("- " + line + "\n")
	}
	return b.String(), 0
}

func (f Finding) markdownTitle() string {
	title := "Warning "
	if f.Severity == finding.Error {
		title = "Error "
	}
	title += code(f.Rule)
	if f.Location != nil {
		title += " at " + code(place(f.Location))
	}
	return title
}

func (f Finding) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n### %s\n\n%s\n\n", f.markdownTitle(), prose(f.Message))
	var items []string
	for i, s := range f.Steps[:min(len(f.Steps), maxListed)] {
		item := fmt.Sprintf("%d. **%s** %s", i+1, prose(s.Action), prose(s.Object))
		if s.Reason != "" {
			item += ": " + prose(s.Reason)
		}
		items = append(items, item)
	}
	total := len(f.Steps)
	if total == 0 {
		total = len(f.Related)
		for _, related := range f.Related[:min(total, maxListed)] {
			item := "- " + prose(related.Message)
			if related.Location != nil {
				item += " (" + code(place(related.Location)) + ")"
			}
			items = append(items, item)
		}
	}
	if total > len(items) {
		items = append(items, fmt.Sprintf("\nand %d more", total-len(items)))
	}
	if len(items) > 0 {
		b.WriteString(strings.Join(items, "\n") + "\n\n")
	}
	if d := diagram.OfFinding(f.Finding); d != nil {
		b.WriteString("```mermaid\n" + d.Mermaid() + "```\n\n")
	}
	for _, note := range f.Notes {
		b.WriteString("**Note:** " + prose(note) + "\n\n")
	}
	b.WriteString("**Fix:** " + prose(f.Fix) + "\n")
	return b.String()
}

var (
	token = regexp.MustCompile("`[^`]+`[,.;:)]*|[^ ]+")
	// plainWord cannot be markup, a link, a mention, an emoji or the number of an issue or commit.
	plainWord = regexp.MustCompile(`^\(?([A-Za-z]+([-'][A-Za-z]+)*|[0-9]{1,6})\)?[,.;:]?$`)
	listStart = regexp.MustCompile(`^[0-9]+[.)]`)
)

// prose returns text as Markdown that means nothing but itself. Backslashes would not do: GitHub
// finds mentions and links after it has removed them. So all but plain words go into code spans.
func prose(text string) string {
	var parts, pending []string
	flush := func(punctuation string) {
		if len(pending) > 0 {
			parts, pending = append(parts, span(strings.Join(pending, " "))+punctuation), nil
		}
	}
	for i, word := range token.FindAllString(clip(Inert(text), maxProseBytes), -1) {
		if plainWord.MatchString(word) && (i > 0 || !listStart.MatchString(word)) {
			flush("")
			parts = append(parts, word)
			continue
		}
		core := word
		if len(word) > 1 && strings.ContainsRune(",.;:", rune(word[len(word)-1])) {
			core = word[:len(word)-1]
		}
		punctuation := word[len(core):]
		if inner := strings.Trim(core, "`"); len(inner) == len(core)-2 && strings.HasPrefix(core, "`") && strings.HasSuffix(core, "`") && inner != "" {
			core = inner
		}
		if pending = append(pending, core); punctuation != "" {
			flush(punctuation)
		}
	}
	flush("")
	return strings.Join(parts, " ")
}

func code(text string) string { return span(clip(Inert(text), maxProseBytes)) }

// span quotes text with more backticks than any run in it.
func span(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
