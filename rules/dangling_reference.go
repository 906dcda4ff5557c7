package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/suggest"
)

var danglingReference = &Rule{
	ID: "dangling-reference", InPlans: true, InSource: true, CanBlock: true,
	Summary: "A reference cannot match the object that it evidently means.",
	Why: "Three mistakes leave pods unable to start. The reference uses the Pulumi name of an auto-named object, " +
		"whose real name has a suffix. The object is in another namespace. Or it lacks the key. The first two are " +
		"warnings, since a matching object may exist outside the stack.\n\n" +
		"A missing key is not reported where something else may supply it: a controller, a Patch resource, or a " +
		"writer that `ignoreChanges` makes room for.",
	Fix: "Take an auto-named object's name from its output, put both objects in one namespace, or correct the key.",
	Wrong: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    data: {mode: fast}
# in the Deployment's container:
envFrom:
  - configMapRef: {name: settings}`,
	Right: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    data: {mode: fast}
# in the Deployment's container:
envFrom:
  - configMapRef: {name: "${settings.metadata.name}"}`,
	whole: func(p *pass) {
		d := &danglers{pass: p, byName: map[kube.Type]map[kube.Key][]*kube.Object{}}
		for _, o := range p.new.Objects() {
			references := o.References()
			for i := range references {
				if ref := &references[i]; ref.Known && !ref.Optional && !o.Settings.Renders {
					d.check(kube.Use{By: o, Reference: ref})
				}
			}
		}
		d.reportAll()
	},
}

// danglers groups broken references by the object that they mean and the way in which they miss it.
type danglers struct {
	*pass
	groups map[string]*finding.Finding
	// byName has objects under their name, whatever the namespace, and auto-named ones under their Pulumi name too.
	byName map[kube.Type]map[kube.Key][]*kube.Object
}

func (d *danglers) check(use kube.Use) {
	if targets := d.new.Lookup(use.Target); len(targets) > 0 {
		d.checkKeys(use, targets)
		return
	}
	// An object that this update removes is another rule's, and an excerpt may simply lack it.
	if len(d.old.Lookup(use.Target)) > 0 || d.graph.Excerpt || d.outOfReach(use.By) || use.Role == kube.AsSubject && use.Name.Str() == "default" {
		return
	}
	anywhere := use.Target
	anywhere.Namespace = ""
	for _, meant := range d.index(anywhere.Type)[anywhere] {
		if d.new.MayBeSupplied(use.Target.Name) {
			return
		}
		if !meant.Guard().Excludes(use.By.Guard()) && d.checkName(use, meant) {
			return
		}
	}
}

func (d *danglers) index(t kube.Type) map[kube.Key][]*kube.Object {
	if index, ok := d.byName[t]; ok {
		return index
	}
	index := map[kube.Key][]*kube.Object{}
	for _, o := range d.new.OfType(t) {
		names := []string{o.ObjectName.Identity()}
		if o.HasGeneratedName() && o.Source != nil {
			names = append(names, o.Inputs.Get("__name").Identity())
		} else if o.HasGeneratedName() {
			names = append(names, o.Name())
		}
		for _, name := range names {
			if key := (kube.Key{Cluster: o.Settings.Cluster, Type: o.Kind, Name: name}); o.Owns() && name != "" {
				index[key] = append(index[key], o)
			}
		}
	}
	for _, objects := range index {
		slices.SortFunc(objects, func(a, b *kube.Object) int { return strings.Compare(string(a.URN), string(b.URN)) })
	}
	d.byName[t] = index
	return index
}

func (d *danglers) checkName(use kube.Use, meant *kube.Object) bool {
	sameNamespace := meant.Kind.ClusterScoped() || meant.Namespace.Identity() == use.Target.Namespace
	byPulumiName := meant.ObjectName.Identity() != use.Target.Name
	switch {
	case byPulumiName && sameNamespace:
		d.add(use, meant, "name", finding.Warning,
			"names "+meant.Kind.Kind+" "+use.Name.Display()+`, but "`+meant.Name()+`" is auto-named, so its real name has a suffix`,
			`take the name from the metadata.name output of "`+meant.Name()+`"`)
		return true
	case byPulumiName || sameNamespace || !d.namespacesDiffer(use, meant) || meant.IsReplicated():
		return false
	case meant.Kind == kube.ServiceAccount && use.Name.Str() == "default":
		return false
	}
	// A Helm Release's objects are out of view, and may include this one.
	if slices.ContainsFunc(d.new.OfType(kube.Release), func(r *kube.Object) bool { return r.Namespace.Identity() == use.Target.Namespace }) {
		return false
	}
	d.add(use, meant, "namespace", finding.Warning,
		"looks for "+meant.Kind.Kind+" "+use.Name.Display()+" in the wrong namespace: this stack makes "+meant.String(),
		"put both in one namespace, or create a second "+meant.Kind.Kind+" where it is needed")
	return true
}

// namespacesDiffer asks for proof: in source, two different symbols may hold the same name.
func (d *danglers) namespacesDiffer(use kube.Use, meant *kube.Object) bool {
	if !d.graph.FromSource {
		return meant.Namespace.Is(graph.String)
	}
	stated := func(o *kube.Object) bool { return o.Inputs.Get("metadata", "namespace") != nil || !o.OpenOptions() }
	return meant.Namespace.Is(graph.String) && !strings.HasPrefix(use.Target.Namespace, "\x00") && stated(meant) && stated(use.By)
}

func (d *danglers) checkKeys(use kube.Use, targets []*kube.Object) {
	target := targets[0]
	if len(targets) > 1 || !target.Owns() || !target.Kind.IsConfig() || target.Guard().Excludes(use.By.Guard()) {
		return
	}
	for _, key := range use.Keys {
		if !key.Is(graph.String) || !d.lacks(target, key.Text) || (d.outOfReach(use.By) && d.outOfReach(target)) {
			continue
		}
		// A Job that has run does not run again when its data changes.
		breaks := d.writes(use.By) || (use.By.Kind != kube.Job && d.writes(target))
		if d.graph.FromSource {
			breaks = use.By.Guard().Implies(slices.Concat(target.Guard(), use.Holder.Guard())) && !target.OpenOptions()
		}
		d.add(use, target, "key "+key.Display(), errorIf(breaks && !d.graph.Excerpt),
			"reads the key "+key.Display()+", which "+target.String()+" lacks, so its pods cannot start",
			d.keyAdvice(target, key))
	}
}

func (d *danglers) keyAdvice(target *kube.Object, key *graph.Value) string {
	if step := d.step(target); step != nil && step.Old != nil {
		if had, _ := kube.HasDataKey(step.Old.Inputs, key.Text); had {
			return "put the key back in the " + target.Kind.Kind + ", or remove the reference in the same update"
		}
	}
	return "add the key to the " + target.Kind.Kind + ", correct its spelling" + similarKey(target, key) + ", or mark the reference optional"
}

// similarKey offers one of the object's own keys, unless they are secret.
func similarKey(target *kube.Object, wanted *graph.Value) string {
	var keys []string
	for _, field := range kube.DataFields {
		if data := target.Inputs.Get(field); data != nil && !data.Secret {
			for key := range data.Entries() {
				keys = append(keys, key)
			}
		}
	}
	if nearest := suggest.Nearest(wanted.Text, keys); !wanted.Secret && suggest.Alike(wanted.Text, nearest) {
		return " (the nearest is " + nearest + ")"
	}
	return ""
}

// lacks reports whether the object is certain not to have the key once this update is done.
func (d *danglers) lacks(target *kube.Object, key string) bool {
	if has, known := kube.HasDataKey(target.Inputs, key); has || !known || target.DeclaredEmpty() || target.IsFilledByController() {
		return false
	}
	if slices.ContainsFunc(target.IgnoreChanges, func(path graph.Path) bool { return kube.IsData(path) || path[0].IsWildcard() }) {
		return false
	}
	// A key that is live and was never an input comes from another writer.
	deployed := target.Resource
	if step := d.step(target); step != nil && step.Old != nil {
		deployed = step.Old
	}
	live, liveKnown := kube.HasDataKey(deployed.Outputs, key)
	ours, _ := kube.HasDataKey(deployed.Inputs, key)
	if kept := !d.step(target).Does(graph.Replace) || d.step(target).Doubt != graph.Certain; kept && !ours && live && liveKnown {
		return false
	}
	return !d.new.MayBeSupplied(target.ObjectName.Identity())
}

func (d *danglers) add(use kube.Use, meant *kube.Object, how string, severity finding.Severity, claim, fix string) {
	cause := string(meant.URN) + " " + how
	if d.graph.FromSource {
		cause += " " + string(use.By.URN) + use.Path.String()
	}
	if d.groups == nil {
		d.groups = map[string]*finding.Finding{}
	}
	f := d.groups[cause]
	if f == nil {
		f = &finding.Finding{Cause: cause, Severity: severity, Related: []finding.Related{d.related(meant.Resource, meant.String()+" is the object meant")}}
		d.groups[cause] = f
	}
	if severity == finding.Error {
		f.Severity = severity
	}
	path := shownPath(use.By, use.Path)
	f.Related = append(f.Related, d.related(use.By.Resource, use.By.String()+" has the reference in "+path))
	if f.Resource == nil || use.By.URN < f.Resource.URN {
		f.Resource, f.Path, f.Location = use.By.Resource, path, use.Name.Location()
		if strings.HasPrefix(how, "key ") && len(use.Keys) == 1 {
			f.Location = use.Keys[0].Location()
		}
		f.Message, f.Fix = use.By.String()+" "+claim, d.throughBundle(use.By, fix)
	}
}

func (d *danglers) reportAll() {
	for _, cause := range slices.Sorted(maps.Keys(d.groups)) {
		f := d.groups[cause]
		f.Related = sorted(f.Related)
		d.report(*f)
	}
}
