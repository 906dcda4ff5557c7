package load

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/predict"
)

const stackType = "pulumi:pulumi:Stack"

// identity tells an old resource from all others, its condemned predecessors included.
type identity struct {
	urn graph.URN
	id  string
}

func identityOf(r *graph.Resource) identity { return identity{r.URN, r.ID} }

// assembly turns a preview's steps, and the state before them if there is one, into a graph.
type assembly struct {
	graph       *graph.Graph
	file, state *Document

	// olds are the previous resources in order. One that a refresh found missing is nil in byIdentity.
	olds       []identity
	byIdentity map[identity]*graph.Resource
	stepped    map[*graph.Resource]*predict.Reported
	reported   []*predict.Reported
	// staleState is set if the preview saw a resource that the state lacks.
	staleState bool
}

func newAssembly(g *graph.Graph, file, state *Document) *assembly {
	a := &assembly{
		graph: g, file: file, state: state,
		byIdentity: map[identity]*graph.Resource{}, stepped: map[*graph.Resource]*predict.Reported{},
	}
	if state != nil {
		for _, r := range state.Resources.Resources() {
			a.setOld(identityOf(r), r)
		}
	}
	return a
}

func (a *assembly) setOld(id identity, r *graph.Resource) {
	if _, known := a.byIdentity[id]; !known {
		a.olds = append(a.olds, id)
	}
	a.byIdentity[id] = r
}

func (a *assembly) build() []string {
	steps := a.applyRefresh(a.file.steps)
	a.readSteps(steps)
	shown := 0
	for _, s := range steps {
		if s.op == "same" {
			shown++
		}
	}
	changesOnly := shown < a.file.unchanged
	failed := len(a.file.Errors) > 0
	a.graph.Excerpt = (changesOnly || failed) && a.state == nil
	a.graph.ChangesOnly = changesOnly || failed

	refused := a.addRefusedCascade()

	a.graph.Old = graph.NewSnapshot()
	for _, id := range a.olds {
		if r := a.byIdentity[id]; r != nil {
			a.graph.Old.Add(r)
		}
	}
	a.addDefaultProviders()
	planner := predict.NewPlanner(a.graph)
	if !failed {
		a.addUnlistedVictims(planner)
	}
	var reported []predict.Reported
	for _, r := range slices.Concat(a.unlisted(), a.reported) {
		if r.New != nil {
			a.graph.New.Add(r.New)
		}
		reported = append(reported, *r)
	}
	planner.Adopt(reported)
	if step := a.graph.Step(refused); step != nil {
		step.Trigger, step.Doubt, step.Changes = graph.ByUnseen, graph.Certain, nil
	}
	return a.notes(changesOnly, failed)
}

// applyRefresh takes the steps of --refresh, which come before the stack's own, as news of the old state.
func (a *assembly) applyRefresh(steps []previewStep) []previewStep {
	start := max(0, slices.IndexFunc(steps, func(s previewStep) bool { return s.new != nil && s.new.Type == stackType && s.op != "refresh" }))
	var rest []previewStep
	for i, s := range steps {
		switch {
		case i < start && s.op == "delete":
			a.setOld(identityOf(s.old), nil)
		case i < start && s.op == "update":
			a.setOld(identityOf(s.old), s.new)
		case s.op != "refresh" && s.op != "diff":
			rest = append(rest, s)
		}
	}
	return rest
}

func (a *assembly) readSteps(steps []previewStep) {
	deletedByPreview := map[identity]bool{}
	showsReplacements := false
	for _, s := range steps {
		showsReplacements = showsReplacements || s.op == "create-replacement"
		if s.op == "delete-replaced" {
			deletedByPreview[identityOf(s.old)] = true
		}
	}
	registered := map[graph.URN]bool{}
	for _, s := range steps {
		op, continues := continuingOps[s.op]
		if !continues || registered[s.new.URN] {
			continue
		}
		registered[s.new.URN] = true
		s.new.Condemned, s.new.Gone = false, false
		r := &predict.Reported{Op: op, New: s.new, Diffed: s.diffed, Changed: s.changed, Forcing: s.forcing, Reasons: s.reasons}
		if s.old != nil && !strings.HasSuffix(s.op, "-replacement") {
			// The preview's own steps set these two flags, and so show the order of a replacement.
			r.DeleteFirst = op == graph.Replace && !s.old.Condemned
			s.old.Gone = s.old.Gone && showsReplacements && !deletedByPreview[identityOf(s.old)]
			s.old.Condemned = false
			r.Old = a.previous(s.old)
			if op == graph.Same && s.new.Outputs == nil {
				s.new.Outputs = s.old.Outputs
			}
		}
		a.add(r)
	}
	for _, s := range steps {
		if previewOps[s.op].old && !previewOps[s.op].new && a.stepped[a.byIdentity[identityOf(s.old)]] == nil {
			s.old.Condemned = s.old.Condemned || registered[s.old.URN]
			r := &predict.Reported{Op: graph.Delete, DeleteFirst: s.op == "delete-replaced" && !s.old.Condemned}
			s.old.Gone = s.old.Gone && !r.DeleteFirst
			r.Old = a.previous(s.old)
			a.add(r)
		}
	}
}

// continuingOps are the operations that put a resource into the new state.
var continuingOps = map[string]graph.Op{
	"same": graph.Same, "create": graph.Create, "update": graph.Update, "replace": graph.Replace,
	"import": graph.Import, "import-replacement": graph.Import, "read": graph.Read, "read-replacement": graph.Read,
}

// previous files a step's old state. It is newer than the export's after a refresh, but only the export
// knows for certain what an earlier update left deleted.
func (a *assembly) previous(old *graph.Resource) *graph.Resource {
	if exported := a.byIdentity[identityOf(old)]; exported != nil {
		old.Gone = exported.Gone
	} else if a.state != nil && !old.External {
		a.staleState = true
	}
	a.setOld(identityOf(old), old)
	return old
}

func (a *assembly) add(r *predict.Reported) {
	a.reported = append(a.reported, r)
	if r.Old != nil {
		a.stepped[r.Old] = r
	}
}

// addDefaultProviders makes up the default Kubernetes providers, which no preview lists, from the stack's config.
func (a *assembly) addDefaultProviders() {
	var settings []graph.Field
	for key, text := range a.file.config {
		if name, ok := strings.CutPrefix(key, "kubernetes:"); ok {
			value := graph.NewString(text)
			if text == Masked {
				value = &graph.Value{Kind: graph.Hidden, Secret: true}
			}
			settings = append(settings, graph.Field{Key: strings.TrimPrefix(name, "config:"), Value: value})
		}
	}
	inputs := graph.NewMap(settings...)
	listed := map[graph.URN]bool{}
	for _, r := range a.reported {
		if r.New != nil {
			listed[r.New.URN] = true
		}
	}
	var providers []*predict.Reported
	for _, r := range a.reported {
		for _, user := range []*graph.Resource{r.Old, r.New} {
			if user == nil || !graph.IsDefaultProvider(user.Provider) || user.Provider.Type() != kube.ProviderType || listed[user.Provider] {
				continue
			}
			listed[user.Provider] = true
			provider := graph.Resource{URN: user.Provider, Type: kube.ProviderType, Custom: true, Inputs: inputs}
			old := a.graph.Old.Get(provider.URN)
			if old == nil {
				old = new(provider)
				a.graph.Old.Add(old)
			}
			if a.stepped[old] == nil {
				a.stepped[old] = &predict.Reported{Op: graph.Same, Old: old, New: &provider}
				providers = append(providers, a.stepped[old])
			}
		}
	}
	a.reported = append(providers, a.reported...)
}

// addUnlistedVictims finds the dependents that a cascade deletes and the program no longer has. Without
// --show-replacement-steps they have no step, like resources that stay the same.
func (a *assembly) addUnlistedVictims(planner *predict.Planner) {
	covered := map[*graph.Resource]bool{}
	spared := func(r *graph.Resource) bool { return covered[r] || (a.stepped[r] != nil && !a.stepped[r].DeleteFirst) }
	for _, root := range a.reported {
		if root.Op != graph.Replace || !root.DeleteFirst || root.Old == nil || covered[root.Old] {
			continue
		}
		for _, victim := range planner.Victims(root.Old, spared) {
			covered[victim.Resource] = true
			if a.stepped[victim.Resource] == nil {
				a.add(&predict.Reported{Op: graph.Delete, Old: victim.Resource, DeleteFirst: true})
			}
		}
	}
}

// unlisted returns a step for each old resource that the preview passes over: it stays the same.
func (a *assembly) unlisted() []*predict.Reported {
	registered := map[graph.URN]bool{}
	for _, r := range a.reported {
		if r.New != nil {
			registered[r.New.URN] = true
		}
	}
	var same []*predict.Reported
	for _, old := range a.graph.Old.Resources() {
		switch {
		case a.stepped[old] != nil || old.Condemned || registered[old.URN]:
		case old.Gone:
			// One that is gone and still wanted has a step, so the program has dropped this one.
			same = append(same, &predict.Reported{Op: graph.Delete, Old: old})
		default:
			same = append(same, &predict.Reported{Op: graph.Same, Old: old, New: new(*old)})
		}
	}
	return same
}

func (a *assembly) notes(changesOnly, failed bool) []string {
	var notes []string
	switch {
	case failed:
		notes = append(notes, "the preview failed, so the resources that it did not reach were not checked")
	case changesOnly && a.state == nil:
		notes = append(notes, "this preview lists only changed resources, so the rest were not checked: add "+
			CompletePreviewFlags+" to pulumi preview, or pass --state with the output of `pulumi stack export`")
	case changesOnly:
		notes = append(notes, "this preview lists only changed resources, so edits to options alone, such as dependsOn and aliases, "+
			"were not seen: add "+CompletePreviewFlags+" to pulumi preview")
	}
	if a.staleState {
		notes = append(notes, "the state lacks resources that the preview found deployed: export it again, just before the preview")
	}
	return notes
}
