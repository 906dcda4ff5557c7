package rules

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var duplicateObject = &Rule{
	ID: "duplicate-object", InPlans: true, InSource: true, CanBlock: true,
	Summary: "Two resources own one object, or one claims a built-in Namespace.",
	Why: "Two resources with the same cluster, kind, namespace and name write to one live object. Where they differ " +
		"the second write fails with a conflict, and from provider 4.29 the second creation fails in any case. Where " +
		"both succeed, removing either one deletes the object that the other still needs. A resource that claims " +
		"`default` or `kube-system` tries to delete it on destroy. The rule also applies across stacks.",
	Fix: "Keep one owner. Use a Patch resource to add fields, and `get` to read. If both are deployed, drop one with " +
		"`pulumi state delete` as you remove it from the program, so that the object stays.",
	Wrong: `
shop:
  type: kubernetes:core/v1:Namespace
  properties:
    metadata: {name: shop}
shopLabels:
  type: kubernetes:core/v1:Namespace
  properties:
    metadata: {name: shop, labels: {team: web}}`,
	Right: `
shop:
  type: kubernetes:core/v1:Namespace
  properties:
    metadata: {name: shop}
shopLabels:
  type: kubernetes:core/v1:NamespacePatch
  properties:
    metadata: {name: "${shop.metadata.name}", labels: {team: web}}`,
	eachObject: reportSecondOwner,
	eachStep:   reportSharedDeletion,
}

func reportSecondOwner(p *pass, o *kube.Object) {
	key, known := o.Key()
	if !known || !o.Owns() || o.IsHelm() || o.Settings.Renders {
		return
	}
	owners := p.new.Owners(key)
	if len(owners) == 1 {
		if o.IsBuiltInNamespace() && !o.RetainOnDelete && !p.outOfReach(o) {
			p.reportBuiltIn(o)
		}
		return
	}
	if p.graph.FromSource {
		// Only an earlier owner that is there whenever this one is, or the reverse, is evidence.
		owners = slices.DeleteFunc(slices.Clone(owners[:slices.Index(owners, o)]), func(other *kube.Object) bool {
			return (!o.Guard().Implies(other.Guard()) && !other.Guard().Implies(o.Guard())) ||
				(o.Provider == "" && o.Source.UnseenOptions != other.Source.UnseenOptions)
		})
		if owners = append(owners, o); len(owners) == 1 {
			return
		}
	} else {
		if (o != owners[0] && !p.graph.Arriving) || !slices.ContainsFunc(owners, func(o *kube.Object) bool { return !p.outOfReach(o) }) {
			return
		}
		// The established owner comes first, and the one to remove last.
		owners = slices.SortedFunc(slices.Values(owners), func(a, b *kube.Object) int {
			switch isNew := p.step(a).Does(graph.Create); {
			case isNew == p.step(b).Does(graph.Create):
				return cmp.Compare(a.URN, b.URN)
			case isNew:
				return 1
			}
			return -1
		})
	}
	p.reportOwners(owners)
}

func (p *pass) reportOwners(owners []*kube.Object) {
	first, last := owners[0], owners[len(owners)-1]
	names := make([]string, len(owners))
	f := finding.Finding{Resource: last.Resource, Path: "metadata.name", Cause: sharedCause("ownership", first.URN)}
	fails, clash := false, false
	for i, o := range owners {
		names[i] = `"` + o.Name() + `"`
		if o != last {
			f.Related = append(f.Related, p.related(o.Resource, names[i]+" owns it too"))
		}
		clash = clash || conflicts(first, o)
		fails = fails || (p.step(o).Does(graph.Create) && !o.Settings.Upserts)
	}
	fails = fails || (clash && p.writes(owners...))
	f.Severity = errorIf(fails || (p.graph.FromSource && first.Guard().Implies(last.Guard()) && last.Guard().Implies(first.Guard())))
	f.Message = "the resources " + list(names) + " own the same " + last.String()
	if fails {
		f.Message += ", so the second write fails"
	} else {
		f.Message += ": removing either deletes it"
	}
	f.Fix = "keep one, and use a " + last.Kind.Kind + "Patch to add fields, or give them different names"
	if !p.graph.FromSource && !p.step(last).Does(graph.Create) {
		f.Fix += "; so that the object stays, run pulumi state delete " + quoted(last.URN) + " as you remove it"
	}
	p.report(f)
}

func (p *pass) reportBuiltIn(o *kube.Object) {
	fix := "remove the resource and write the name as a literal, or use a NamespacePatch to add labels"
	if !p.graph.FromSource && !p.step(o).Does(graph.Create) {
		fix += "; so that the Namespace stays, run pulumi state delete " + quoted(o.URN) + " as you remove it"
	}
	p.report(finding.Finding{
		Resource: o.Resource, Path: "metadata.name", Fix: fix,
		Severity: errorIf(p.step(o).Does(graph.Create) && !o.Settings.Upserts),
		Message:  `the resource "` + o.Name() + `" claims the built-in ` + o.String() + ", which exists already and which a destroy will try to delete",
	})
}

// reportSharedDeletion finds the removal of one of two owners, which deletes the other's object.
func reportSharedDeletion(p *pass, step *graph.Step) {
	was := p.object(step.Old)
	if !p.deletes(step) || was == nil || !was.Owns() || was.IsHelm() || was.Gone || was.RetainOnDelete || was.Settings.Renders {
		return
	}
	key, _ := was.Key()
	for _, o := range p.new.Owners(key) {
		if s := p.step(o); s.Does(graph.Same) || s.Does(graph.Update) {
			p.report(finding.Finding{
				Resource: was.Resource, Severity: finding.Error, FromState: true,
				Message: `this update deletes ` + was.String() + ` with the resource "` + was.Name() + `", although "` + o.Name() + `" owns it too`,
				Related: []finding.Related{p.related(o.Resource, `"`+o.Name()+`" stays in the state without its object`)},
				Fix:     "run pulumi state delete " + quoted(was.URN) + " first, so that the object stays",
			})
		}
	}
}
