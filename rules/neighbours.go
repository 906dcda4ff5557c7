package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// neighbourUse is another stack's reference to one of ours.
type neighbourUse struct {
	kube.Use
	stack  string
	breaks bool
}

func (n neighbourUse) String() string { return n.By.String() + " of stack " + n.stack }

func (n neighbourUse) related() finding.Related {
	return finding.Related{Message: n.String() + " names it in " + shownPath(n.By, n.Path), URN: n.By.URN}
}

func stacksOf(uses []neighbourUse) string {
	stacks := make([]string, len(uses))
	for i, use := range uses {
		stacks[i] = use.stack
	}
	return list(stacks)
}

// neighbourUsers returns what other stacks lose with one of our old objects.
func (p *pass) neighbourUsers(was *kube.Object) []neighbourUse {
	if !was.Owns() || was.Gone || was.RetainOnDelete || was.IsBuiltInNamespace() {
		return nil
	}
	var uses []neighbourUse
	for _, n := range p.neighbours {
		for _, use := range n.view.UsersAnywhere(was) {
			if matters, breaks := lossOf(use); matters && n.SharesCluster(use.By.Resource, was.Resource, p.graph.Old) {
				uses = append(uses, neighbourUse{use, n.Stack, breaks})
			}
		}
	}
	return uses
}

// neighboursLosing returns the users in other stacks of an object that the step removes or replaces.
// They cannot follow a replacement, so one under the same name counts too.
func (p *pass) neighboursLosing(step *graph.Step) []neighbourUse {
	was := p.object(step.Old)
	if was == nil || step.Doubt == graph.Sealed || (step.Op != graph.Replace && !p.nameEnds(step)) {
		return nil
	}
	return p.neighbourUsers(was)
}
