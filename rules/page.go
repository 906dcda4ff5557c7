package rules

import (
	"fmt"
	"strings"
)

const pageWidth = 100

func (r *Rule) scope() string {
	where := "previews and state"
	if r.InSource && r.InPlans {
		where += ", and in Go source"
	} else if r.InSource {
		where = "Go source"
	}
	if r.CanBlock {
		return "Found in " + where + ". An error when the update at hand does the harm, otherwise a warning."
	}
	return "Found in " + where + ". A warning."
}

// Page returns the rule's page in the manual, as Markdown.
func (r *Rule) Page() string {
	language := "yaml"
	if r.examplesInGo {
		language = "go"
	}
	code := func(text string) string { return "```" + language + "\n" + strings.TrimSpace(text) + "\n```" }
	return fmt.Sprintf("# %s\n\n%s\n\n%s\n\n%s\n\n## Wrong\n\n%s\n\n## Right\n\n%s\n\n%s\n",
		r.ID, wrap(r.Summary), wrap(r.scope()), wrap(r.Why), code(r.Wrong), wrap(r.Fix), code(r.Right))
}

// Explanation returns the same for a terminal.
func (r *Rule) Explanation() string {
	code := func(text string) string { return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") }
	return fmt.Sprintf("%s\n\n%s\n\n%s\n\nWrong:\n\n%s\n\n%s\n\nRight:\n\n%s\n",
		wrap(r.ID+": "+r.Summary), wrap(r.scope()), wrap(r.Why), code(r.Wrong), wrap("Fix: "+r.Fix), code(r.Right))
}

// wrap fills paragraphs, which blank lines separate.
func wrap(text string) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		var lines []string
		for word := range strings.FieldsSeq(paragraph) {
			if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= pageWidth {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
		paragraphs[i] = strings.Join(lines, "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}
