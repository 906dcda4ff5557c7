package load

import (
	"errors"
	"fmt"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/predict"
)

// Graph builds the graph of a preview or an export. state is the export from before it, or nil. The
// notes say what could not be seen. The graph takes over the documents' resources.
func Graph(file, state *Document, env map[string]string) (*graph.Graph, []string, error) {
	if state != nil {
		if state.IsPreview {
			return nil, nil, errors.New("--state needs the output of `pulumi stack export`, and this is a preview")
		}
		project, stack := file.Stack()
		if stateProject, stateStack := state.Stack(); stack != "" && stateStack != "" && (project != stateProject || stack != stateStack) {
			return nil, nil, fmt.Errorf("the file is of the stack %q and the state is of %q", project+"/"+stack, stateProject+"/"+stateStack)
		}
	}
	g := &graph.Graph{New: graph.NewSnapshot(), Ambient: graph.Ambient{Env: env, VerbatimNames: kube.VerbatimNames(file.config)}}
	var notes []string
	if file.IsPreview {
		notes = newAssembly(g, file, state).build()
	} else {
		notes = fromExport(g, file, state)
	}
	if note := kube.Uninspected(g, file.IsPreview); note != "" {
		notes = append(notes, note)
	}
	return g, notes, nil
}

func fromExport(g *graph.Graph, file, state *Document) []string {
	add := g.New.Add
	var planner *predict.Planner
	if state != nil {
		g.Old = state.Resources
		planner = predict.NewPlanner(g)
		add = func(r *graph.Resource) { planner.Add(r) }
	}
	for _, r := range file.Resources.Resources() {
		if !r.Condemned {
			add(r)
		}
	}
	if planner == nil {
		return []string{"an export shows traps, not what an update will do: for that, check the output of `pulumi preview --json " + CompletePreviewFlags + "`"}
	}
	planner.Finish()
	return []string{"the steps between two exports are inferred, with no word of deleteBeforeReplace, --replace or changes inside encrypted " +
		"secrets: the engine's own are in `pulumi preview --json " + CompletePreviewFlags + "`"}
}
