package diagram

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

func resource(token, name string) *graph.Resource {
	return &graph.Resource{Type: token, URN: graph.URN("urn:pulumi:dev::shop::" + token + "::" + name)}
}

func secret(name string) *graph.Resource { return resource("kubernetes:core/v1:Secret", name) }

func outline(d *Diagram) []string {
	var lines []string
	for _, n := range d.Nodes {
		lines = append(lines, strings.TrimSpace(strings.Join(n.Lines, " "))+" / "+tones[n.Tone].name)
	}
	for _, e := range d.Edges {
		lines = append(lines, fmt.Sprint(e.From, e.To, " ", e.Label))
	}
	return lines
}

func TestOfGraphSaysWhatBecomesOfEachResource(t *testing.T) {
	stack, ambient := resource(stackType, "shop-dev"), resource("pulumi:providers:kubernetes", "default_4_24_0")
	kept, removed, retained, renamed, doubtful := secret("a"), secret("b"), secret("c"), secret("d"), secret("e")
	kept.Parent, kept.Provider, removed.Parent, retained.RetainOnDelete = stack.URN, ambient.URN, kept.URN, true
	formerName, before := secret("former"), secret("e")
	g := &graph.Graph{New: graph.NewSnapshot(stack, ambient, doubtful, renamed, kept), Old: graph.NewSnapshot(removed, retained, formerName, before)}
	g.AddStep(&graph.Step{Op: graph.Delete, Old: removed})
	g.AddStep(&graph.Step{Op: graph.Delete, Old: retained})
	g.AddStep(&graph.Step{Op: graph.Update, Old: formerName, New: renamed})
	g.AddStep(&graph.Step{Op: graph.Replace, Old: before, New: doubtful, DeleteFirst: true, Doubt: graph.UnknownValue})
	needs := finding.Finding{URN: renamed.URN, Needs: []*graph.Resource{kept}}
	d, _ := OfGraph(g, []finding.Finding{needs, needs})
	want := []string{"Secret a / plain", "Secret b deleted / deleted", "Secret c delete, but the old one is retained / changed",
		"Secret d updated / changed", "Secret e perhaps deleted, then created / deleted", "1 0 parent", "3 0 missing"}
	if diff := cmp.Diff(want, outline(d)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOfFindingIsBounded(t *testing.T) {
	f := finding.Finding{URN: secret("root").URN}
	if OfFinding(f) != nil {
		t.Error("drew a single box")
	}
	for i := range 500 {
		f.Steps = append(f.Steps, finding.Step{Action: "delete", URN: secret(fmt.Sprint(i)).URN})
	}
	d := OfFinding(f)
	if text := d.Mermaid(); len(d.Nodes) != 2*(maxDrawn+1) || !strings.Contains(text, "and 491 more") || !strings.Contains(text, "and 490 more") {
		t.Errorf("got %d nodes:\n%s", len(d.Nodes), text)
	}
}

func TestLabelsStayText(t *testing.T) {
	d := &Diagram{Nodes: []Node{{Lines: []string{"\"]\\N <b>##[x]&lt;\n\x1b direction TB", "fa:fa-x $$"}}}}
	for got, want := range map[string]string{
		d.DOT():     `label="\"]\\N <b>&#35;&#35;[x]&amp;lt;\\n\\x1b direction TB\nfa:fa-x $$",`,
		d.Mermaid(): `n0["#34;#93;#92;N #60;b#62;#35;#35;#91;x#93;#38;lt#59;#92;n#92;x1b direction#32;TB<br>fa#58;#8203;fa-x #36;#8203;#36;"]`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}
