package stacks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
	"github.com/k8sguard/k8sguard/rules"
)

// Neighbours are the other stacks that a configuration names. They are read once, when a rule first
// asks: only an update that may remove or replace an object pays for them.
type Neighbours struct {
	once  sync.Once
	graph *stackgraph.Graph
	notes []string
	err   error
}

// AddNeighbours gives the options the configuration's neighbours, if it has any.
func AddNeighbours(ctx context.Context, c *config.Config, options *rules.Options) *Neighbours {
	n, references := &Neighbours{}, options.References
	if len(c.Stacks.Neighbours) > 0 {
		options.Neighbours = func(ours *graph.Snapshot) (*stackgraph.Graph, error) {
			n.once.Do(func() { n.read(ctx, c, references, ours) })
			return n.graph, n.err
		}
	}
	return n
}

func (n *Neighbours) read(ctx context.Context, c *config.Config, references []kube.CustomReference, ours *graph.Snapshot) {
	urn := ours.Resources()[0].URN
	self := &stackgraph.Stack{Project: string(urn.Project()), Name: string(urn.Stack()), Snapshot: ours}
	labels := stackgraph.Labels(c.Stacks.Clusters, self.String())
	request := Request{strict: true, skip: func(id string) bool {
		return id == self.String() || stackgraph.Separated(labels, stackgraph.Labels(c.Stacks.Clusters, id))
	}}
	for _, entry := range c.Stacks.Neighbours {
		place := Place{Path: relativeTo(filepath.Dir(c.File), entry.Dir+entry.Export)}
		if entry.Stack != "" {
			place.Only = []string{entry.Stack}
		}
		request.Places = append(request.Places, place)
	}
	set, err := Read(ctx, request)
	n.notes, n.err = set.Notes, err
	n.graph = stackgraph.New(append(set.Stacks(), self), stackgraph.Settings{Clusters: c.Stacks.Clusters, References: references})
}

// Err says, after the rules have run, why a neighbour that was needed could not be read.
func (n *Neighbours) Err() error {
	if n.err == nil {
		return nil
	}
	return fmt.Errorf("not every neighbour was checked: %w", n.err)
}

// Notes say, after the rules have run, what was assumed about the neighbours.
func (n *Neighbours) Notes() []string {
	if n.graph == nil {
		return nil
	}
	return slices.Concat(n.notes, n.graph.ClusterNotes())
}
