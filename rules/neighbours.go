package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// neighbourhood is this stack's old state among its neighbours, read on first use.
type neighbourhood struct {
	read   func(ours *graph.Snapshot) (*stackgraph.Graph, error)
	stacks *stackgraph.Graph
	// err is set if some neighbours are missing from stacks.
	err error
}

// neighbourUse is another stack's reference to one of our objects.
type neighbourUse struct {
	link   *stackgraph.Link
	breaks bool
	// assumed is set if the two stacks are taken to share a cluster only for having one name.
	assumed bool
}

func (n neighbourUse) String() string { return linkUser(n.link) }

func (n neighbourUse) related() finding.Related {
	related := linkRelated(n.link)
	if n.assumed {
		related.Message += "; stacks of one name are taken to share a cluster unless " + stackgraph.SettingAdvice
	}
	return related
}

func stacksOf(uses []neighbourUse) string {
	stacks := make([]string, len(uses))
	for i, use := range uses {
		stacks[i] = use.link.From.String()
	}
	return list(stacks)
}

// usableAcrossStacks is unset for the kinds that updates often replace and that nothing refers to.
func usableAcrossStacks(o *kube.Object) bool {
	return !slices.Contains([]kube.Type{kube.Job, kube.CronJob, kube.Pod}, o.Kind)
}

// neighbourUsers returns what other stacks lose with one of our old objects.
func (p *pass) neighbourUsers(was *kube.Object) []neighbourUse {
	n := &p.neighbours
	if n.read == nil || !deletedOnDestroy(was) || !usableAcrossStacks(was) {
		return nil
	}
	if n.stacks == nil {
		n.stacks, n.err = n.read(p.graph.Old)
	}
	ours := n.stacks.Stack(string(was.URN.Project()) + "/" + string(was.URN.Stack()))
	if ours == nil {
		return nil
	}
	links := n.stacks.LinksTo(was.Resource)
	if was.HasGeneratedName() {
		target := &stackgraph.Target{Stack: ours, Owner: was, Kind: was.Kind}
		for _, s := range n.stacks.Stacks {
			for _, use := range p.plainUsers(s.View)[was] {
				if s != ours && n.stacks.Shares(s, use.By, ours, was) {
					links = append(links, &stackgraph.Link{From: s, Use: use, Manner: stackgraph.Uses, Target: target})
				}
			}
		}
	}
	var uses []neighbourUse
	for _, link := range links {
		if matters, breaks := linkLoss(link); matters {
			uses = append(uses, neighbourUse{link, breaks, n.stacks.Assumed(link.From, ours)})
		}
	}
	return uses
}

// neighboursLosing returns the users in other stacks of an object that the step removes or replaces.
// They cannot follow a replacement, so one under the same name counts too. Where there may be users
// out of view, it reports that.
func (p *pass) neighboursLosing(step *graph.Step) []neighbourUse {
	was := p.object(step.Old)
	if was == nil || !deletedOnDestroy(was) || !usableAcrossStacks(was) {
		return nil
	}
	if step.Doubt == graph.Sealed && p.neighbours.err != nil {
		p.settle(step)
	}
	if step.Doubt == graph.Sealed || (step.Op != graph.Replace && !p.nameEnds(step)) {
		return nil
	}
	uses := p.neighbourUsers(was)
	if err := p.neighbours.err; err != nil && !slices.ContainsFunc(uses, func(n neighbourUse) bool { return n.breaks }) {
		p.report(finding.Finding{
			Resource: step.Old, Cause: "neighbours", Severity: errorIf(step.Doubt == graph.Certain),
			Message: "could not check whether a neighbour uses " + was.String() + ", and " + doesOrMay(step.Doubt, "delete") + " it",
			Notes:   []string{err.Error()},
			Fix:     "make the neighbour readable, or take it out of stacks.neighbours in .k8sguard.yaml",
		})
	} else if len(uses) == 0 && p.neighbours.stacks != nil {
		p.reportDoubtfulUsers(step, was)
	}
	return uses
}

// reportDoubtfulUsers warns where a removal passes only because the stacks' names differ.
func (p *pass) reportDoubtfulUsers(step *graph.Step, was *kube.Object) {
	f := finding.Finding{Resource: step.Old, Cause: "neighbours"}
	var stacks []string
	for _, link := range p.neighbours.stacks.DoubtfulLinksTo(was.Resource) {
		if _, breaks := linkLoss(link); breaks {
			stacks, f.Related = append(stacks, link.From.String()), append(f.Related, linkRelated(link))
		}
	}
	if len(stacks) > 0 {
		f.Related = sorted(f.Related)
		f.Message = doesOrMay(step.Doubt, "delete") + " " + was.String() + ", whose name is used in " + list(stacks) +
			"; the state does not say whether that is the same cluster"
		f.Fix = "say which stacks share a cluster with stacks.clusters in .k8sguard.yaml, or with clusterIdentifier on their providers"
		p.report(f)
	}
}
