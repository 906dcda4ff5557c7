package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/diagram"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/suggest"
)

// By default Mermaid refuses to draw more.
const (
	maxMermaidEdges = 500
	maxMermaidBytes = 50_000
)

var graphFormats = []string{"mermaid", "dot"}

type graphCommand struct {
	input         planInput
	format, focus string
	depth         int
}

func newGraphCommand() *cobra.Command {
	var c graphCommand
	cmd := &cobra.Command{
		Use:   "graph FILE",
		Short: "Draw declared edges, missing edges and what is deleted",
		Long: `Draw a saved preview or a stack export. - reads stdin. An arrow leads from a resource to what it
waits for, and a dashed red one is missing. What the update deletes is red.`,
		Example: `  k8sguard graph preview.json --focus Deployment/web
  pulumi stack export | k8sguard graph - --format dot | dot -Tsvg > stack.svg`,
		Args: withUsage(cobra.ExactArgs(1)),
		RunE: c.run,
	}
	c.input.addFlags(cmd)
	cmd.Flags().StringVar(&c.format, "format", graphFormats[0], "`language`: mermaid or dot")
	cmd.Flags().StringVar(&c.focus, "focus", "", "draw only what is near this `resource`: a Pulumi name, KIND/NAME or a URN")
	cmd.Flags().IntVar(&c.depth, "depth", 1, "with --focus, follow this many `edges`")
	completeWith(cmd, "format", graphFormats...)
	return cmd
}

func (c *graphCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case !slices.Contains(graphFormats, c.format):
		return oneOf("format", c.format, graphFormats)
	case c.depth < 0:
		return errors.New("--depth cannot be negative")
	case c.focus == "" && cmd.Flags().Changed("depth"):
		return errors.New("--depth needs --focus")
	}
	// An old warning's edge is missing all the same.
	s := &session{flags: &reporting{noBaseline: true}}
	file, g, err := c.input.check(cmd, args[0], s)
	if err != nil {
		return err
	}
	d, urns := diagram.OfGraph(g, s.findings)
	if c.focus != "" {
		node, err := findFocus(c.focus, urns)
		if err != nil {
			return err
		}
		d = d.Around([]int{node}, c.depth)
	}
	var text string
	if c.format == "dot" {
		text = d.DOT()
	} else if text = d.Mermaid(); len(d.Edges) > maxMermaidEdges || len(text) > maxMermaidBytes {
		s.notes = append(s.notes, "this is more than Mermaid draws by default; use --focus or --format dot")
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), text); err != nil {
		return err
	}
	for _, note := range s.notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", report.Inert(note))
	}
	return previewFailure(file)
}

func findFocus(focus string, urns []graph.URN) (int, error) {
	var matches, known []string
	node := 0
	for i, urn := range urns {
		label := diagram.Label(urn)
		spellings := []string{string(urn), urn.Name(), label[0] + "/" + urn.Name()}
		if known = append(known, spellings[1:]...); slices.Contains(spellings, focus) {
			node, matches = i, append(matches, fmt.Sprintf("  %q or %q", spellings[2], urn))
		}
	}
	switch len(matches) {
	case 1:
		return node, nil
	case 0:
		if nearest := suggest.Nearest(focus, known); nearest != "" {
			return 0, fmt.Errorf("no resource is called %q; did you mean %q?", focus, nearest)
		}
		return 0, fmt.Errorf("no resource is called %q; give its Pulumi name, KIND/NAME or URN", focus)
	}
	return 0, fmt.Errorf("%d resources are called %q; name one:\n%s", len(matches), focus, strings.Join(matches, "\n"))
}
