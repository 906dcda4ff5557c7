// Package diagram draws resources and steps as Mermaid or DOT. Labels stay text in both.
package diagram

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/k8sguard/k8sguard/internal/finding"
)

// Diagram is a directed graph. Edges hold indexes into Nodes.
type Diagram struct {
	Nodes []Node
	Edges []Edge
}

// Node is a box.
type Node struct {
	Lines []string
	Tone  Tone
	// Group is the title of the frame that holds the node, if any.
	Group string
}

// Tone is a node's colour. Its label says the same in words.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Created
	Changed
	Deleted
)

var tones = [...]struct{ name, fill, stroke string }{
	Plain:   {"plain", "#f6f8fa", "#57606a"},
	Created: {"created", "#dafbe1", "#1a7f37"},
	Changed: {"changed", "#fff8c5", "#9a6700"},
	Deleted: {"deleted", "#ffebe9", "#cf222e"},
}

// Edge is a line between two nodes.
type Edge struct {
	From, To int
	Label    string
	Style    Style
}

// Style says what an edge means.
type Style uint8

// The styles.
const (
	// Declared is an edge that exists.
	Declared Style = iota
	// Missing is an edge that should exist.
	Missing
	// Loose joins two nodes without a direction.
	Loose
)

const (
	maxLineRunes = 120
	inkColour    = "#1f2328"
)

// Add appends a node and returns its index.
func (d *Diagram) Add(n Node) int {
	d.Nodes = append(d.Nodes, n)
	return len(d.Nodes) - 1
}

// Mermaid returns the diagram as a flowchart.
func (d *Diagram) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	var byTone [len(tones)][]string
	var frames []string
	group := ""
	for i, n := range d.Nodes {
		if n.Group != group {
			if group != "" {
				b.WriteString("  end\n")
			}
			if group = n.Group; group != "" {
				fmt.Fprintf(&b, "  subgraph g%d[\"%s\"]\n  direction TB\n", i, mermaidText(group))
				frames = append(frames, fmt.Sprintf("g%d", i))
			}
		}
		fmt.Fprintf(&b, "  n%d[\"%s\"]\n", i, join(n.Lines, mermaidText, "<br>"))
		byTone[n.Tone] = append(byTone[n.Tone], fmt.Sprintf("n%d", i))
	}
	if group != "" {
		b.WriteString("  end\n")
	}
	var missing []string
	for i, e := range d.Edges {
		line := [...]string{Declared: "-->", Missing: "-.->", Loose: "---"}[e.Style]
		if e.Label != "" {
			line += `|"` + mermaidText(shown(e.Label)) + `"|`
		}
		fmt.Fprintf(&b, "  n%d %s n%d\n", e.From, line, e.To)
		if e.Style == Missing {
			missing = append(missing, fmt.Sprint(i))
		}
	}
	// An invisible link sets the frames side by side.
	if len(frames) > 1 {
		fmt.Fprintf(&b, "  %s\n", strings.Join(frames, " ~~~ "))
	}
	if len(missing) > 0 {
		fmt.Fprintf(&b, "  linkStyle %s stroke:%s,stroke-width:2px\n", strings.Join(missing, ","), tones[Deleted].stroke)
	}
	for tone, ids := range byTone {
		if t := tones[tone]; len(ids) > 0 {
			fmt.Fprintf(&b, "  classDef %s fill:%s,stroke:%s,color:%s\n  class %s %[1]s\n", t.name, t.fill, t.stroke, inkColour, strings.Join(ids, ","))
		}
	}
	return b.String()
}

// mermaidText spells as an entity all that Mermaid, or the Markdown, HTML and maths that it reads
// inside labels, could take for syntax.
func mermaidText(s string) string {
	var b strings.Builder
	for i, r := range s {
		alphanumeric := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
		// Mermaid takes any line that holds "direction TB" for a statement, even inside quotes.
		harmless := i > 0 && strings.ContainsRune(" /,-", r) && !strings.HasSuffix(s[:i], "direction")
		if alphanumeric || harmless {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
		// Icons and maths are found after entities are decoded, so a zero-width space must split them.
		if strings.HasPrefix(s[i:], ":fa-") || strings.HasPrefix(s[i:], "$$") {
			b.WriteString("#8203;")
		}
	}
	return b.String()
}

// DOT returns the diagram for Graphviz.
func (d *Diagram) DOT() string {
	var b strings.Builder
	b.WriteString("digraph k8sguard {\n  rankdir=LR\n  node [shape=box, style=filled]\n")
	for i, n := range d.Nodes {
		fmt.Fprintf(&b, "  n%d [label=\"%s\", fillcolor=%q, color=%q]\n", i, join(n.Lines, dotText, `\n`), tones[n.Tone].fill, tones[n.Tone].stroke)
	}
	for _, e := range d.Edges {
		style := [...]string{Declared: "", Missing: fmt.Sprintf(", style=dashed, color=%q", tones[Deleted].stroke), Loose: ", dir=none"}[e.Style]
		fmt.Fprintf(&b, "  n%d -> n%d [label=\"%s\"%s]\n", e.From, e.To, dotText(shown(e.Label)), style)
	}
	b.WriteString("}\n")
	return b.String()
}

// dotText also hides # from CI runners, which obey ##[command] anywhere in a log.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "#", "&#35;").Replace

func join(lines []string, escape func(string) string, separator string) string {
	escaped := make([]string, 0, len(lines))
	for _, line := range lines {
		if line != "" {
			escaped = append(escaped, escape(shown(line)))
		}
	}
	return strings.Join(escaped, separator)
}

func shown(line string) string {
	if line = finding.Printable(line); utf8.RuneCountInString(line) > maxLineRunes {
		return string([]rune(line)[:maxLineRunes]) + "…"
	}
	return line
}
