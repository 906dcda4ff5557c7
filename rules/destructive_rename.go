package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// storageRole is what stays the same when a chart gives a claim or StatefulSet another name.
type storageRole struct {
	kind                            kube.Type
	cluster, app, component, claims string
}

func storageRoleOf(o *kube.Object) (storageRole, bool) {
	if o == nil || !o.Owns() || !o.HoldsState() || o.Settings.Renders || (o.Kind != kube.Claim && o.Kind != kube.StatefulSet) {
		return storageRole{}, false
	}
	label := func(name string) string {
		labels := o.Inputs.Get("metadata", "labels")
		return cmp.Or(labels.Get("app.kubernetes.io/"+name).Str(), labels.Get(name).Str())
	}
	var claims []string
	for _, template := range o.Inputs.Get("spec", "volumeClaimTemplates").Items() {
		claims = append(claims, template.Get("metadata", "name").Str())
	}
	app := cmp.Or(label("name"), label("app"))
	return storageRole{o.Kind, o.Settings.Cluster, app, label("component"), strings.Join(claims, " ")}, app != ""
}

// reportRenamedState is destructive-replace inside bundles. There an object's name is part of its
// URN, so the engine shows no replacement.
func reportRenamedState(p *pass) {
	created := map[storageRole][]*kube.Object{}
	for _, step := range p.graph.Steps() {
		if step.Op != graph.Create {
			continue
		}
		is := p.object(step.New)
		if role, ok := storageRoleOf(is); ok && p.new.Bundle(is.Resource) != nil {
			created[role] = append(created[role], is)
		}
	}
	if len(created) == 0 {
		return
	}
	renames := map[*graph.Resource][]rename{}
	for _, was := range slices.Concat(p.old.OfType(kube.Claim), p.old.OfType(kube.StatefulSet)) {
		role, ok := storageRoleOf(was)
		step := p.step(was)
		if !ok || len(created[role]) == 0 || p.old.Bundle(was.Resource) == nil || !p.deletes(step) || p.movesWithNamespace(step) {
			continue
		}
		// Charts often mark a claim to be kept. That saves the data, and the pods still start without it.
		if key, _ := was.Key(); !p.nameEnds(step) && (!was.RetainOnDelete || len(p.new.Lookup(key)) > 0) {
			continue
		}
		// A bundle that stays can only have renamed its own object.
		own := p.survivingBundle(was)
		successors := slices.DeleteFunc(slices.Clone(created[role]), func(is *kube.Object) bool { return own != nil && p.new.Bundle(is.Resource) != own })
		if len(successors) > 0 {
			is := slices.MinFunc(successors, func(a, b *kube.Object) int { return cmp.Compare(a.URN, b.URN) })
			bundle := p.new.Bundle(is.Resource)
			renames[bundle] = append(renames[bundle], rename{was, is})
		}
	}
	for bundle, pairs := range renames {
		p.reportRenames(bundle, pairs)
	}
}

type rename struct{ was, is *kube.Object }

func (p *pass) reportRenames(bundle *graph.Resource, pairs []rename) {
	slices.SortFunc(pairs, func(a, b rename) int { return cmp.Compare(a.was.URN, b.was.URN) })
	// Another bundle may be a second install that is meant to start empty.
	sameBundle := slices.ContainsFunc(pairs, func(r rename) bool { return p.survivingBundle(r.was) == bundle })
	f := finding.Finding{Resource: bundle, Severity: errorIf(sameBundle), FromState: true}
	for i, r := range pairs {
		loss := r.was.String() + " by " + r.is.String() + ": " + p.lossDetail(r.was, p.step(r.was))
		if i == 0 {
			f.Message = "this update replaces " + loss
		} else if i <= listedInSentence {
			f.Notes = append(f.Notes, "it also replaces "+loss)
		}
		fate := " is deleted"
		if r.was.RetainOnDelete {
			fate = " leaves the stack"
		}
		f.Related = append(f.Related, p.related(r.was.Resource, r.was.String()+fate))
	}
	f.Fix = "keep the old names and namespace, through the release name, values or manifests of " + p.name(bundle) +
		"; to move on purpose, add a second install, move over, and remove the old one in a later update"
	p.report(f)
}
