package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/predict"
)

// refusedCascade finds the engine's refusal to take a protected resource along in a replacement.
func refusedCascade(messages []string) (root, victim graph.URN, found bool) {
	const opening = "unable to replace resource "
	for _, message := range messages {
		if _, rest, ok := strings.Cut(message, opening); ok {
			_, err := fmt.Sscanf(rest, "%q as part of replacing %q", &victim, &root)
			if err == nil && root.IsValid() && victim.IsValid() && root != victim {
				return root, victim, true
			}
		}
	}
	return "", "", false
}

// addRefusedCascade adds the two steps that such a refusal names, since the preview ends without
// printing them. It returns the root's new resource, or nil.
func (a *assembly) addRefusedCascade() *graph.Resource {
	rootURN, victimURN, found := refusedCascade(a.file.Errors)
	if !found || slices.ContainsFunc(a.reported, func(r *predict.Reported) bool {
		return r.New != nil && (r.New.URN == rootURN || r.New.URN == victimURN)
	}) {
		return nil
	}
	replace := func(urn graph.URN) *predict.Reported {
		old := &graph.Resource{URN: urn, Type: string(urn.Type()), Custom: true, Inputs: graph.NewUnknown()}
		if a.state != nil && a.state.Resources.Get(urn) != nil {
			old = a.state.Resources.Get(urn)
		}
		a.setOld(identityOf(old), old)
		r := &predict.Reported{Op: graph.Replace, Old: old, New: new(*old), DeleteFirst: true}
		a.add(r)
		return r
	}
	root, victim := replace(rootURN), replace(victimURN)
	// The message does not say along which edges the cascade goes, only that it arrives.
	victim.Old.Protect = true
	if !slices.Contains(victim.Old.Dependencies, rootURN) {
		victim.Old.ReplaceWith = append(victim.Old.ReplaceWith, rootURN)
	}
	return root.New
}
