package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/diagram"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

var orderFormats = []string{"text", "json", "mermaid"}

type orderCommand struct {
	input            stacksInput
	format           string
	destroy, reasons bool
}

func newStacksOrderCommand() *cobra.Command {
	var c orderCommand
	cmd := &cobra.Command{
		Use:   "order [DIR | EXPORT...]",
		Short: "Print the waves in which to deploy or destroy the stacks",
		Long: `Print one wave to a line, as project/stack with spaces between. The stacks of a wave may run in
parallel. A cycle gives exit 1, and a stack that cannot be read exit 2; neither prints an order.`,
		Example: `  k8sguard stacks order --stack prod infra
  k8sguard stacks order --destroy --format json state/*.json`,
		RunE: c.run,
	}
	c.input.addFlags(cmd)
	cmd.Flags().StringVar(&c.format, "format", orderFormats[0], "`format`: text, json or mermaid")
	cmd.Flags().BoolVar(&c.destroy, "destroy", false, "print the order in which to destroy, which is the reverse")
	cmd.Flags().BoolVar(&c.reasons, "reasons", false, "also print the reason for each edge, to stderr")
	completeWith(cmd, "format", orderFormats...)
	return cmd
}

// order is what the command has worked out. With cycles there are no waves.
type order struct {
	set    *stacks.Set
	graph  *stackgraph.Graph
	waves  [][]*stackgraph.Stack
	cycles []stackgraph.Cycle
	notes  []string
}

func (c *orderCommand) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains(orderFormats, c.format) {
		return oneOf("format", c.format, orderFormats)
	}
	settings, err := gate.Load(configDirOf(args))
	if err != nil {
		return err
	}
	set, g, err := c.input.read(cmd, args, settings)
	if err != nil {
		return err
	}
	if len(set.Nameless) > 0 {
		return fmt.Errorf("an export with no resources does not say of which stack it is: %s; leave it out, or give its project's directory",
			strings.Join(set.Nameless, ", "))
	}
	o := order{set, g, g.Waves(), g.Cycles(), slices.Concat(set.Notes, g.Notes())}
	if c.destroy {
		slices.Reverse(o.waves)
	}
	stdout := cmd.OutOrStdout()
	switch c.format {
	case "json":
		err = o.writeJSON(stdout)
	case "mermaid":
		_, err = io.WriteString(stdout, o.mermaid())
	default:
		_, err = io.WriteString(stdout, o.text())
	}
	o.explain(cmd.ErrOrStderr(), c.reasons)
	if err == nil && len(o.cycles) > 0 {
		return errFindings
	}
	return err
}

func (o *order) text() string {
	var b strings.Builder
	for _, wave := range o.waves {
		b.WriteString(strings.Join(stackgraph.Names(wave), " ") + "\n")
	}
	return b.String()
}

func (o *order) edges() []*stackgraph.Edge {
	var edges []*stackgraph.Edge
	for _, s := range o.graph.Stacks {
		edges = append(edges, s.Needs...)
	}
	return edges
}

func (o *order) explain(w io.Writer, reasons bool) {
	describe := func(indent string, edges []*stackgraph.Edge) {
		for _, e := range edges {
			fmt.Fprintf(w, "%s%s needs %s: %s\n", indent, e.From, e.To, report.Inert(e.Summary()))
		}
	}
	if reasons {
		describe("", o.edges())
	}
	for _, note := range o.notes {
		fmt.Fprintln(w, "note:", report.Inert(note))
	}
	for _, cycle := range o.cycles {
		fmt.Fprintln(w, "k8sguard: there is no order, because these stacks form a cycle:", cycle)
		describe("  ", cycle.Edges)
	}
}

// The fields of these three are promised to users.
type (
	orderJSON struct {
		Version int                  `json:"version"`
		Waves   [][]string           `json:"waves"`
		Edges   []edgeJSON           `json:"edges"`
		Stacks  map[string]stackJSON `json:"stacks"`
		Cycles  [][]string           `json:"cycles"`
		Notes   []string             `json:"notes"`
	}
	edgeJSON struct {
		From    string              `json:"from"`
		To      string              `json:"to"`
		Reasons []stackgraph.Reason `json:"reasons"`
	}
	stackJSON struct {
		Dir      string `json:"dir,omitempty"`
		Stack    string `json:"stack"`
		Deployed bool   `json:"deployed"`
	}
)

func (o *order) writeJSON(w io.Writer) error {
	document := orderJSON{1, [][]string{}, []edgeJSON{}, map[string]stackJSON{}, [][]string{}, append([]string{}, o.notes...)}
	for _, wave := range o.waves {
		document.Waves = append(document.Waves, stackgraph.Names(wave))
	}
	for _, e := range o.edges() {
		document.Edges = append(document.Edges, edgeJSON{e.From.String(), e.To.String(), e.Reasons()})
	}
	for _, m := range o.set.Members {
		entry := stackJSON{Stack: m.Qualified, Deployed: !m.Undeployed}
		if m.Source != nil {
			entry.Dir = filepath.ToSlash(m.Source.Dir())
		}
		document.Stacks[m.String()] = entry
	}
	for _, cycle := range o.cycles {
		document.Cycles = append(document.Cycles, stackgraph.Names(cycle.Stacks))
	}
	if isTerminal(w) {
		return report.WriteJSON(w, document)
	}
	// A GitHub Actions output is one line.
	var indented, compact bytes.Buffer
	if err := report.WriteJSON(&indented, document); err != nil {
		return err
	}
	if err := json.Compact(&compact, indented.Bytes()); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, compact.String())
	return err
}

func (o *order) mermaid() string {
	var d diagram.Diagram
	nodes := map[*stackgraph.Stack]int{}
	for i, wave := range o.waves {
		for _, s := range wave {
			nodes[s] = d.Add(diagram.Node{Lines: []string{s.String()}, Group: fmt.Sprintf("wave %d", i+1)})
		}
	}
	for _, cycle := range o.cycles {
		for _, s := range cycle.Stacks {
			nodes[s] = d.Add(diagram.Node{Lines: []string{s.String()}, Group: "cycle " + cycle.String(), Tone: diagram.Deleted})
		}
	}
	for _, s := range o.graph.Stacks {
		if _, placed := nodes[s]; !placed {
			nodes[s] = d.Add(diagram.Node{Lines: []string{s.String()}})
		}
	}
	for _, s := range o.graph.Stacks {
		declared := s.Declared()
		for _, e := range s.Needs {
			edge := diagram.Edge{From: nodes[s], To: nodes[e.To], Label: e.Summary()}
			if !declared[e.To] {
				edge.Style = diagram.Missing
			}
			d.Edges = append(d.Edges, edge)
		}
	}
	if len(d.Edges) > maxMermaidEdges {
		o.notes = append(o.notes, "this is more than Mermaid draws by default; use --stack")
	}
	return d.Mermaid()
}
