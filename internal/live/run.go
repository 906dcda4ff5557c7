// Package live builds the graph from what the engine tells a policy pack during one preview or update.
package live

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/predict"
)

// Run is a graph in the making.
type Run struct {
	Graph *graph.Graph

	// planner is nil if there is no previous state to plan from.
	planner *predict.Planner
	convert converter
}

// NewRun starts a graph. old is nil if the previous state is not known, and empty on a first deployment.
func NewRun(old *graph.Snapshot, ambient graph.Ambient, applying bool) *Run {
	run := &Run{
		Graph: &graph.Graph{
			Old: old, New: graph.NewSnapshot(), Ambient: ambient, Arriving: true, Applying: applying, Predicted: true,
		},
		convert: converter{masked: old == nil},
	}
	if old != nil {
		run.planner = predict.NewPlanner(run.Graph)
	}
	return run
}

// Add takes a resource from Analyze, and predicts its step.
func (run *Run) Add(told plugin.AnalyzerResource) (*graph.Resource, error) {
	if !told.URN.IsValid() || (told.Provider != nil && !told.Provider.URN.IsValid()) {
		return nil, fmt.Errorf("the engine sent the resource %q with a URN that is not valid", told.URN)
	}
	if known := run.Graph.New.Get(told.URN); known != nil {
		return known, nil
	}
	// A provider that this update leaves alone is not announced by itself.
	if p := told.Provider; p != nil && run.Graph.New.Get(p.URN) == nil {
		run.add(run.convert.resource(plugin.AnalyzerResource{URN: p.URN, Type: p.URN.Type(), Properties: p.Properties}))
	}
	r := run.convert.resource(told)
	if kube.BundleName(r) != "" {
		r.Custom = false
	}
	run.add(r)
	return r, nil
}

func (run *Run) add(r *graph.Resource) {
	if run.planner == nil {
		run.Graph.New.Add(r)
	} else if old := run.planner.Add(r).Old; old != nil {
		// A pack is not told these, so it knows them one update late.
		r.Positions, r.RetainOnDelete = old.Positions, old.RetainOnDelete
	}
}

// Unseal decides a step again with the old secrets from a decrypted export. That export was taken later
// than the first, so it counts only for a resource that has not been written since.
func (run *Run) Unseal(step *graph.Step, decrypted *graph.Snapshot) {
	if step.Old == nil || step.New == nil {
		return
	}
	if plain := decrypted.Get(step.Old.URN); plain != nil && plain.ID == step.Old.ID && plain.Modified.Equal(step.Old.Modified) {
		step.Old.Inputs, step.Old.Outputs = plain.Inputs, plain.Outputs
		run.planner.Decide(step)
	}
}

// Finish takes the resources from AnalyzeStack, which bring edges, outputs and final names, and adds the deletions.
func (run *Run) Finish(stack []plugin.AnalyzerStackResource) error {
	g := run.Graph
	named := map[graph.URN]bool{}
	for _, told := range stack {
		r := g.New.Get(told.URN)
		if r == nil {
			if !told.URN.IsValid() {
				return fmt.Errorf("the engine sent the resource %q with a URN that is not valid", told.URN)
			}
			if r = run.keep(g.Old.Get(told.URN)); r == nil {
				continue
			}
		}
		r.Outputs = run.convert.properties(told.Properties, load.OutputsOf(r.Type))
		r.Parent, r.Dependencies = told.Parent, told.Dependencies
		r.PropertyDependencies = make(map[string][]graph.URN, len(told.PropertyDependencies))
		for property, urns := range told.PropertyDependencies {
			r.PropertyDependencies[string(property)] = urns
		}
		for _, urn := range told.Dependencies {
			named[urn] = true
		}
		settleName(r, g.Step(r))
	}
	// Resources that are only read reach neither call. One that was managed and is read now shows as a
	// dependency that never arrived.
	for _, old := range g.Old.Resources() {
		if old.External || named[old.URN] {
			if read := run.keep(old); read != nil {
				read.External = true
			}
		}
	}
	if run.planner != nil {
		run.planner.Finish()
	}
	g.Arriving = false
	return nil
}

// keep carries an old resource over unchanged, unless it has a step already.
func (run *Run) keep(old *graph.Resource) *graph.Resource {
	g := run.Graph
	if old == nil || old.Condemned || g.Step(old) != nil || g.New.Get(old.URN) != nil {
		return nil
	}
	kept := new(*old)
	g.New.Add(kept)
	g.AddStep(&graph.Step{Op: graph.Same, Old: old, New: kept})
	return kept
}

// settleName gives an auto-named resource its final name. Analyze showed the old one, so a new name
// proves a replacement, even one that secrets or --replace hid, and the old name disproves one.
func settleName(r *graph.Resource, step *graph.Step) {
	given := r.Inputs.Get("metadata", "name")
	if !r.Inputs.Get("metadata", "annotations", "pulumi.com/autonamed").True() || given.Str() == "" || given.Str() == r.Name() {
		return
	}
	final := r.Outputs.Get("metadata", "name")
	switch {
	case final.Str() == "":
		if step.Does(graph.Replace) && step.Doubt != graph.Sealed {
			r.Inputs = r.Inputs.With(graph.NewUnknown(), "metadata", "name")
		}
		return
	case step == nil || step.Old == nil:
	case final.Text != step.Old.Inputs.Get("metadata", "name").Str():
		if step.Op != graph.Replace {
			step.Op, step.Trigger, step.Doubt = graph.Replace, graph.ByRequest, graph.Certain
		} else if step.Doubt == graph.Sealed {
			step.Doubt = graph.Certain
		}
	case step.Op == graph.Replace && step.Doubt == graph.Sealed && len(step.Victims) == 0:
		step.Op, step.DeleteFirst = graph.Update, false
	}
	r.Inputs = r.Inputs.With(final, "metadata", "name")
}
