package report

import (
	"encoding/json"
	"encoding/xml"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var hostileNames = []string{
	"a\n::error::forged", "::stop-commands::x", "  ::add-mask::x", "a\r::notice::b", "%0A::error::x", "x,title=y::z",
	"##[error]forged", "###[group]", "##vso[task.complete]",
	"\x1b[2J\x1b]8;;http://example.com\a", "\u009b31m", "\u202egnp.exe", "a\u2028b", "\x00\xff", "\U000e0041",
	"<img src=x onerror=alert(1)>", "<!--", "]]></failure>", "&lt;b&gt;",
	"[click](http://example.com)", "![](http://example.com/x)", "www.example.com", "a@example.com", "@octocat", "#1", "GH-1", ":tada:",
	"**bold** _a_ ~~b~~", "$x$ $$y$$", "# title", "1. item", "2) item", "- item", "> quote", "---", "a | b", "\\", "[^1]", "[x]: y",
	"`", "``", "` `", "`a`b`", "``a`` <b>", "a\n```\n<b>", "` <b> `` <i> `",
	`"]; click n0 "http://example.com"`, `%%{init: {"theme": "dark"}}%%`, "direction TB", "end", "fa:fa-bomb", "#quot;",
}

var (
	runnerCommand = regexp.MustCompile(`(?m)^\s*::|##[a-z]*\[`)
	ownCommand    = regexp.MustCompile(`(?m)^::(error|warning|notice) (file=[^,:\n]+,line=\d+,(col=\d+,)?)?title=[a-z0-9 -]+::`)
	// activeText is what GitHub acts on after it has parsed the Markdown.
	activeText  = regexp.MustCompile(`[@#$<\[]|:\w+:|GH-\d`)
	label       = `"([A-Za-z0-9 /,-]|#\d+;|<br>)*"`
	mermaidLine = regexp.MustCompile(`^(flowchart LR|  (end|direction TB|g\d+ ~~~ g\d+|(subgraph g|n)\d+\[` + label + `\]|n\d+ (-->|---|-\.->)(\|` + label +
		`\|)? n\d+|(classDef|class|linkStyle) [\w ,:#-]+))\n$`)
)

// markdownShape lists the document's elements, but for text and code spans.
func markdownShape(t *testing.T, comment string) string {
	t.Helper()
	source := []byte(comment)
	var shape []string
	document := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser().Parse(text.NewReader(source))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			if activeText.Match(node.Value(source)) {
				t.Errorf("GitHub would act on %q", node.Value(source))
			}
			return ast.WalkContinue, nil
		case *ast.FencedCodeBlock:
			for i := range node.Lines().Len() {
				segment := node.Lines().At(i)
				line := string(segment.Value(source))
				if !mermaidLine.MatchString(line) || (strings.Contains(line, "direction ") && strings.Contains(line, `"`)) {
					t.Errorf("unexpected Mermaid: %q", line)
				}
			}
		}
		if entering {
			shape = append(shape, node.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(shape, " ")
}

// FuzzNamesStayText holds a report with any name to the structure of one with a plain name.
func FuzzNamesStayText(f *testing.F) {
	for _, name := range hostileNames {
		f.Add(name)
	}
	random, pieces := rand.New(rand.NewPCG(1, 1)), strings.Split("`|``| |\n|.|:|,|(|)|<b>|*|@a|#|1|a|\\|[|]|-|'|www", "|")
	for range 100 {
		var name string
		for range 1 + random.IntN(8) {
			name += pieces[random.IntN(len(pieces))]
		}
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if strings.TrimSpace(name) == "" || len(name) > 200 {
			t.Skip()
		}
		hostile, plain := sample(name), sample("web")
		hostile.Failure, plain.Failure = "failed: "+name, "failed: web"
		for _, format := range Formats() {
			got, want := render(t, hostile, Format(format)), render(t, plain, Format(format))
			if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Errorf("%s has a control character:\n%q", format, got)
			}
			if runnerCommand.MatchString(ownCommand.ReplaceAllString(got, "-")) || len(ownCommand.FindAllString(got, -1)) != len(ownCommand.FindAllString(want, -1)) {
				t.Errorf("%s has a command for a CI runner:\n%s", format, got)
			}
			if Format(format) == Markdown {
				if got, want := markdownShape(t, got), markdownShape(t, want); got != want {
					t.Errorf("the Markdown has the elements\n%s, want\n%s", got, want)
				}
			} else if strings.Count(got, "\n") != strings.Count(want, "\n") {
				t.Errorf("%s has other lines:\n%s", format, got)
			}
		}
		var decoded struct{ Findings []struct{ Message string } }
		if err := json.Unmarshal([]byte(render(t, hostile, JSON)), &decoded); err != nil || decoded.Findings[2].Message != string([]rune(name)) {
			t.Errorf("JSON does not keep the name: %v, %q", err, decoded)
		}
		var suites struct {
			Cases []junitCase `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte(render(t, hostile, JUnit)), &suites); err != nil || len(suites.Cases) != len(hostile.Findings)+1 {
			t.Errorf("JUnit has other cases: %v, %+v", err, suites)
		}
	})
}
