package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// Options tune a check.
type Options struct {
	// Off holds the ids of rules that do not run.
	Off map[string]bool
	// References are those of the user's own custom resources.
	References []kube.CustomReference
	// Neighbours, if set, returns the previous state among the stacks whose resources count as its users.
	// It is called only when a verdict needs them. With an error, the graph has those that could be read.
	Neighbours func(ours *graph.Snapshot) (*stackgraph.Graph, error)
}

// Check runs the rules on a complete graph and returns the findings, sorted.
func Check(g *graph.Graph, options Options) []finding.Finding {
	p := newPass(g, options)
	for _, step := range g.Steps() {
		p.checkStep(step)
	}
	// All rules see an object in turn, while its values are still in the processor's cache.
	for _, o := range p.new.Objects() {
		o.References()
		p.checkObject(o)
	}
	for _, p.rule = range p.rules {
		if p.rule.whole != nil {
			p.rule.whole(p)
		}
	}
	return p.take()
}

// NeedsSecrets reports whether a rule must compare containers that encryption hides in the previous
// state. Other secrets are asked for one by one, as Early finds that they matter.
func NeedsSecrets(old *graph.Snapshot, options Options) bool {
	return slices.ContainsFunc(all, func(rule *Rule) bool { return rule.readsOldPods && !options.Off[rule.ID] }) &&
		slices.ContainsFunc(kube.NewView(old, graph.Ambient{}, nil).Objects(), (*kube.Object).HidesContainers)
}

// Early judges resources one by one, while a graph is still arriving.
type Early struct{ pass *pass }

// NewEarly prepares to judge g's steps. unseal is called when a verdict needs the secrets of a step's
// old resource, and should decide the step again with them.
func NewEarly(g *graph.Graph, options Options, unseal func(*graph.Step)) *Early {
	p := newPass(g, options)
	p.unseal = unseal
	return &Early{p}
}

// Check returns what can be said of a resource that has just been added. Only its errors are final.
func (e *Early) Check(r *graph.Resource) []finding.Finding {
	p := e.pass
	if step := p.graph.Step(r); step != nil {
		p.checkStep(step)
	}
	if o := p.new.Object(r); o != nil {
		p.checkObject(o)
	}
	return p.take()
}

func (p *pass) checkStep(step *graph.Step) {
	for _, p.rule = range p.rules {
		if p.rule.eachStep != nil {
			p.rule.eachStep(p, step)
		}
	}
}

func (p *pass) checkObject(o *kube.Object) {
	for _, p.rule = range p.rules {
		if p.rule.eachObject != nil && (p.rule.CanBlock || !p.graph.Arriving) {
			p.rule.eachObject(p, o)
		}
	}
}
