package rules

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// need is one object's need for another resource of the same stack to come first.
type need struct {
	by     *kube.Object
	target *graph.Resource
	// why completes "by ...", given the target. It is empty where by names the target in path.
	why  string
	path graph.Path
	// yields is set on a need that gives way when it would close a cycle with the others.
	yields bool
	// hollow is the component whose edge, or would-be edge, leaves the target out.
	hollow *graph.Resource
}

// edge is the dependsOn that would meet the need. Users cannot reach inside a bundle.
func (p *pass) edge(n need) graph.Edge {
	return graph.Edge{Later: p.editable(n.by.Resource), Earlier: p.editable(n.target)}
}

// unmetNeeds returns the needs that nothing orders and for which an edge can safely be added.
func (p *pass) unmetNeeds() []need {
	if p.unmetKnown {
		return p.unmet
	}
	p.unmetKnown = true
	finder := newNeedFinder(p)
	for _, o := range p.new.Objects() {
		if o.External || o.Settings.Renders {
			continue
		}
		finder.each(o, func(n need) {
			if p.isUnordered(n) {
				n.hollow = p.hollowEdge(n)
				p.unmet = append(p.unmet, n)
			}
		})
	}
	if len(p.unmet) > 0 {
		p.unmet = p.withoutCycles(p.unmet)
	}
	return p.unmet
}

func (p *pass) isUnordered(n need) bool {
	by := n.by.Resource
	if by == n.target || by.Guard().Excludes(n.target.Guard()) || p.new.SameBundle(by, n.target) {
		return false
	}
	// An edge straight to the target, the common case, needs no index.
	if n.target.Custom && (slices.Contains(by.Dependencies, n.target.URN) || by.Parent == n.target.URN) {
		return false
	}
	if !n.target.Custom && kube.LateChildren(n.target) {
		// Only an edge to the children will do, which source shows as a possible one.
		return by.Source == nil || !p.waitsForChildren(by, n.target)
	}
	return !p.ordering().MayFollow(by, n.target)
}

// waitsForChildren reports whether r, or a resource that it follows, waits on a chart's Ready output.
func (p *pass) waitsForChildren(r, chart *graph.Resource) bool {
	return slices.ContainsFunc(p.graph.New.Resources(), func(waiter *graph.Resource) bool {
		return waiter.Source != nil && slices.Contains(waiter.Source.PossibleDependencies, chart.URN) &&
			(waiter == r || p.ordering().Follows(r, waiter) || p.graph.New.Contains(waiter, r))
	})
}

// withoutCycles drops the needs whose edge would close a cycle, or make Pulumi wait for ever.
func (p *pass) withoutCycles(needs []need) []need {
	var firm, yielding []graph.Edge
	for _, o := range p.new.Objects() {
		for _, awaited := range p.new.Awaits(o) {
			// A wait by name is among the needs already, or met.
			if awaited.Reference == nil {
				firm = append(firm, graph.Edge{Later: o.Resource, Earlier: awaited.Object.Resource})
			}
		}
	}
	for _, n := range needs {
		if n.yields {
			yielding = append(yielding, p.edge(n))
		} else {
			firm = append(firm, p.edge(n))
		}
	}
	cyclic := map[bool]func(graph.Edge) bool{false: p.ordering().Cyclic(firm), true: p.ordering().Cyclic(append(yielding, firm...))}
	return slices.DeleteFunc(needs, func(n need) bool { return cyclic[n.yields](p.edge(n)) })
}

// hollowEdge returns the component that seems to stand for the target and does not.
func (p *pass) hollowEdge(n need) *graph.Resource {
	// Go and Node.js record no trace of an edge to such a bundle, so a plan cannot tell it from none.
	if bundle := p.new.Bundle(n.target); bundle != nil && kube.IsOldStyleBundle(bundle) {
		return bundle
	}
	for _, r := range append([]*graph.Resource{n.by.Resource}, slices.Collect(p.graph.New.Ancestors(n.by.Resource))...) {
		if kube.IsOldStyleBundle(n.target) && r.Parent == n.target.URN {
			return n.target
		}
		for _, urn := range r.Dependencies {
			component := p.graph.New.Get(urn)
			if component == nil || component.Custom {
				continue
			}
			if component == n.target || p.graph.New.Contains(component, n.target) ||
				(n.target.Source != nil && slices.Contains(n.target.Source.MadeBy, urn)) {
				return component
			}
		}
	}
	return nil
}

// needGroup is all that one editable resource lacks.
type needGroup struct {
	finding.Finding
	first need
}

// groupNeeds starts a finding for each resource whose options the user should edit.
func (p *pass) groupNeeds(wanted func(need) bool) []*needGroup {
	var groups []*needGroup
	byResource := map[*graph.Resource]*needGroup{}
	needs := slices.DeleteFunc(slices.Clone(p.unmetNeeds()), func(n need) bool { return !wanted(n) })
	slices.SortStableFunc(needs, func(a, b need) int {
		return cmp.Or(cmp.Compare(a.by.URN, b.by.URN), cmp.Compare(a.target.URN, b.target.URN))
	})
	for _, n := range needs {
		edge := p.edge(n)
		group := byResource[edge.Later]
		if group == nil {
			group = &needGroup{finding.Finding{Resource: edge.Later}, n}
			if edge.Later == n.by.Resource {
				group.Path = shownPath(n.by, n.path)
			}
			byResource[edge.Later], groups = group, append(groups, group)
		}
		if !slices.Contains(group.Needs, edge.Earlier) {
			group.Needs = append(group.Needs, edge.Earlier)
			group.Cause += " " + string(edge.Earlier.URN)
		}
		why := cmp.Or(n.why, "names it in "+shownPath(n.by, n.path))
		group.Related = append(group.Related, p.related(n.target, p.name(n.target)+": "+n.by.String()+" "+why))
	}
	for _, group := range groups {
		group.Related = sorted(group.Related)
	}
	return groups
}

// needFinder lists what objects need, with the few resources that serve many looked up once.
type needFinder struct {
	*pass
	webhooks   []*kube.Object
	installers []*graph.Resource
	servedBy   map[kube.Type][]*graph.Resource
}

func newNeedFinder(p *pass) *needFinder {
	f := &needFinder{pass: p, servedBy: map[kube.Type][]*graph.Resource{}}
	f.webhooks = slices.Concat(p.new.OfType(kube.ValidatingWebhooks), p.new.OfType(kube.MutatingWebhooks))
	for _, r := range p.graph.New.Resources() {
		// In source a bundle's objects are out of view, as a Release's always are.
		if o := p.new.Object(r); (o != nil && o.Kind == kube.Release && !r.External) || (r.Source != nil && kube.BundleName(r) != "") {
			f.installers = append(f.installers, r)
		}
	}
	return f
}

func (f *needFinder) each(o *kube.Object, visit func(need)) {
	for _, ref := range o.References() {
		if !ref.Known || ref.Optional {
			continue
		}
		for _, target := range f.new.Owners(ref.Target) {
			if target.IsBuiltInNamespace() {
				continue
			}
			visit(need{by: o, target: target.Resource, path: ref.Path})
			if ref.Role == kube.AsWebhookBackend {
				for _, backend := range f.new.Backends(target) {
					visit(need{by: o, target: backend.Resource, path: ref.Path, why: "sends requests to its pods"})
				}
			}
		}
	}
	if key, known := o.Key(); known && o.Patch {
		for _, target := range f.new.Owners(key) {
			visit(need{by: o, target: target.Resource, path: graph.Keys("metadata", "name"), why: "patches it"})
		}
	}
	if o.Kind.IsCustom() {
		for _, installer := range f.installersOf(o) {
			visit(need{by: o, target: installer, path: graph.Keys("kind"), why: "is of a kind that it installs"})
		}
	}
	for _, configuration := range f.webhooks {
		// What comes before the configuration, such as the webhook's own pods, is not asked.
		if configuration.Owns() && f.new.Intercepts(configuration, o) && !f.ordering().Follows(configuration.Resource, o.Resource) {
			visit(need{by: o, target: configuration.Resource, why: "must pass its admission webhook", yields: true})
		}
	}
}

func (f *needFinder) installersOf(o *kube.Object) []*graph.Resource {
	if definition := f.new.Definition(o); definition != nil {
		return []*graph.Resource{definition.Resource}
	}
	serving, ok := f.servedBy[o.Kind]
	if !ok {
		serving = slices.DeleteFunc(slices.Clone(f.installers), func(r *graph.Resource) bool {
			// A preview has a Release's list of objects only in its old state.
			step := f.graph.Step(r)
			return !kube.Serves(r, o.Kind) && (step == nil || step.Old == nil || !kube.Serves(step.Old, o.Kind))
		})
		f.servedBy[o.Kind] = serving
	}
	serving = slices.DeleteFunc(slices.Clone(serving), func(r *graph.Resource) bool {
		return f.new.Provider(r.Provider).Cluster != o.Settings.Cluster
	})
	// Of several charts that may install the kind, an edge to any one is taken as the right one.
	if len(serving) > 1 && slices.ContainsFunc(serving, func(r *graph.Resource) bool { return f.ordering().MayFollow(o.Resource, r) }) {
		return nil
	}
	return serving
}
