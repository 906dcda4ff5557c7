package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// pass is one run of the rules over one graph.
type pass struct {
	graph      *graph.Graph
	old, new   *kube.View
	neighbours neighbourhood
	rules      []*Rule
	unseal     func(*graph.Step)

	rule     *Rule
	findings []finding.Finding
	byCause  map[string]int

	// The rest is computed on first use.
	order          *graph.Order
	unmet          []need
	unmetKnown     bool
	generatedNames map[string]*kube.Object
	plain          map[*kube.View]*plainUses
}

func newPass(g *graph.Graph, options Options) *pass {
	p := &pass{
		graph:   g,
		old:     kube.NewView(g.Old, g.Ambient, options.References),
		new:     kube.NewView(g.New, g.Ambient, options.References),
		byCause: map[string]int{},
		plain:   map[*kube.View]*plainUses{},
	}
	p.neighbours.read = options.Neighbours
	for _, rule := range all {
		if !options.Off[rule.ID] && ((g.FromSource && rule.InSource) || (!g.FromSource && rule.InPlans)) {
			p.rules = append(p.rules, rule)
		}
	}
	return p
}

// report records a finding on f.Resource, once for each cause. f.Cause need only tell apart the
// rule's findings on that resource, unless it comes from sharedCause.
func (p *pass) report(f finding.Finding) {
	r := f.Resource
	f.Rule, f.URN, f.Severity = p.rule.ID, r.URN, cmp.Or(f.Severity, finding.Warning)
	f.Location = cmp.Or(f.Location, r.Location)
	if o := p.object(r); o != nil {
		f.Kind, f.Namespace = o.Kind.Kind, o.Namespace.Display()
	}
	switch at := f.Location; {
	case p.graph.FromSource && at != nil:
		// A helper that is called twice is still one place to edit.
		f.Cause = fmt.Sprintf("%s %s:%d:%d", f.Rule, at.File, at.Line, at.Column)
		if r.Location != nil && *r.Location != *at {
			f.Related = append(f.Related, p.related(r, p.name(r)+" is created here"))
		}
	case !strings.HasPrefix(f.Cause, sharedPrefix):
		f.Cause = strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Rule, r.URN, f.Cause))
	}
	if i, seen := p.byCause[f.Cause]; seen {
		if p.graph.FromSource {
			merge(&p.findings[i], f)
		} else if kept := &p.findings[i]; kept.Rule == f.Rule && precedes(f, *kept) {
			*kept = f
		}
		return
	}
	p.byCause[f.Cause] = len(p.findings)
	p.findings = append(p.findings, f)
}

// precedes picks between two accounts of one cause, whichever was noticed first.
func precedes(a, b finding.Finding) bool {
	return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.URN, b.URN), cmp.Compare(a.Message, b.Message),
		slices.CompareFunc(a.Related, b.Related, func(a, b finding.Related) int { return cmp.Compare(a.URN, b.URN) })) < 0
}

func merge(into *finding.Finding, f finding.Finding) {
	if f.Severity == finding.Error {
		into.Severity = f.Severity
	}
	for _, related := range f.Related {
		if !slices.ContainsFunc(into.Related, func(r finding.Related) bool { return r.Message == related.Message }) {
			into.Related = append(into.Related, related)
		}
	}
}

const sharedPrefix = "shared "

// sharedCause names a cause that may be noticed from several resources, or by several rules.
func sharedCause(what string, urn graph.URN) string { return sharedPrefix + what + " " + string(urn) }

func (p *pass) take() []finding.Finding {
	findings := p.findings
	p.findings = nil
	clear(p.byCause)
	finding.Sort(findings)
	return findings
}

// viewOf returns the view whose snapshot has r.
func (p *pass) viewOf(r *graph.Resource) *kube.View {
	if p.graph.New.Get(r.URN) == r {
		return p.new
	}
	return p.old
}

// object returns the object of an old or new resource, or nil.
func (p *pass) object(r *graph.Resource) *kube.Object {
	if r == nil {
		return nil
	}
	return p.viewOf(r).Object(r)
}

func (p *pass) step(o *kube.Object) *graph.Step { return p.graph.Step(o.Resource) }

// settle has the step's secrets compared, if that is what leaves it in doubt and it can be done.
func (p *pass) settle(step *graph.Step) {
	if p.unseal != nil && step != nil && slices.ContainsFunc(step.Changes, isSealed) {
		p.unseal(step)
	}
}

func isSealed(c graph.Change) bool { return c.Doubt == graph.Sealed }

// writes reports whether this update is certain to write one of the objects.
func (p *pass) writes(objects ...*kube.Object) bool {
	return slices.ContainsFunc(objects, func(o *kube.Object) bool {
		step := p.step(o)
		if step.Writes() && step.Doubt == graph.Sealed {
			p.settle(step)
		}
		return step.Writes() && step.Doubt == graph.Certain
	})
}

// outOfReach reports whether o is part of a chart or bundle that this update leaves alone.
func (p *pass) outOfReach(o *kube.Object) bool {
	step := p.step(o)
	return (!step.Writes() || step.Doubt == graph.Sealed) && p.new.Bundle(o.Resource) != nil
}

// editable returns the resource whose options the user can set: r's bundle, or r.
func (p *pass) editable(r *graph.Resource) *graph.Resource { return cmp.Or(p.viewOf(r).Bundle(r), r) }

// stopsUpdate reports whether a finding must be made now or come too late. A preview can wait for
// the whole graph, and so name all that a cause affects.
func (p *pass) stopsUpdate() bool { return p.graph.Arriving && p.graph.Applying }

func (p *pass) ordering() *graph.Order {
	if p.order == nil {
		p.order = graph.NewOrder(p.graph.New, p.graph.Excerpt || p.graph.ChangesOnly, kube.LateChildren)
	}
	return p.order
}

func errorIf(blocks bool) finding.Severity {
	if blocks {
		return finding.Error
	}
	return finding.Warning
}

// reportMarks reports each mark of the kind that the linter left on o.
func (p *pass) reportMarks(o *kube.Object, kind graph.MarkKind, describe func(graph.PlacedMark) (finding.Finding, bool)) {
	for _, mark := range o.Marks(kind) {
		if f, ok := describe(mark); ok {
			f.Resource, f.Location, f.Path = o.Resource, mark.Location, mark.Path.Public(o.Inputs).String()
			p.report(f)
		}
	}
}
