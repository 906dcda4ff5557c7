package stackgraph

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// Target is something that one stack supplies: an object, or a custom kind.
type Target struct {
	Stack *Stack
	// Owner is the object itself, the kind's definition, or the Helm Release that installs either.
	Owner *kube.Object
	Kind  kube.Type
	// Outlives is set on what a Helm Release installs and does not, or may not, uninstall.
	Outlives bool

	// name is set on what a Helm Release installs.
	name string
	site *site
}

// String names the target for a message.
func (t *Target) String() string {
	if t.name == "" {
		return t.Owner.String()
	}
	return t.name + " of " + t.Owner.String()
}

// Manner is how an object depends on a target.
type Manner string

// The manners, as verbs.
const (
	Uses    Manner = "uses"
	Patches Manner = "patches"
	Reads   Manner = "reads"
	Owns    Manner = "also owns"
)

// Link is one object's dependence on what another stack supplies.
type Link struct {
	From *Stack
	kube.Use
	Manner Manner
	Target *Target
}

func (l *Link) String() string {
	if l.Manner == Reads {
		return `"` + l.By.Name() + `" reads ` + l.Target.String()
	}
	return l.By.String() + " " + string(l.Manner) + " " + l.Target.String()
}

// LinksTo returns other stacks' links to what a resource owns or installs. Other owners count too.
func (g *Graph) LinksTo(r *graph.Resource) []*Link {
	// The two halves of a replacement share a URN.
	links := slices.DeleteFunc(slices.Clone(g.linksTo[r.URN]), func(l *Link) bool { return l.Target.Owner.ID != r.ID })
	owners := g.ownersWith[r.URN]
	if i := slices.IndexFunc(owners, func(t *Target) bool { return t.Owner.URN == r.URN && t.Owner.ID == r.ID }); i >= 0 {
		for _, other := range owners {
			if other.Stack != owners[i].Stack {
				links = append(links, &Link{other.Stack, kube.Use{By: other.Owner, Reference: ownName}, Owns, owners[i]})
			}
		}
	}
	return links
}

// DoubtfulLinksTo returns the uses that would be links to a resource if their stacks shared its cluster,
// where nothing tells whether they do and no other stack supplies the object.
func (g *Graph) DoubtfulLinksTo(r *graph.Resource) []*Link { return g.doubtful[r.URN] }

var (
	ownName = &kube.Reference{Path: graph.Keys("metadata", "name"), Role: kube.AsSetting}
	ownKind = &kube.Reference{Path: graph.Keys("kind"), Role: kube.AsDefinition}
)

// linker indexes what all stacks supply, by keys that have no cluster.
type linker struct {
	*Graph
	objects map[kube.Key][]*Target
	// keys has those of objects, in the order of the stacks.
	keys        []kube.Key
	definitions map[kube.Type][]*Target
	releases    []*Target
	// The last two count only where nothing in the first two does.
	servedBy          map[kube.Type][]*Target
	createdNamespaces map[kube.Key][]*Target
}

func (g *Graph) linkObjects() {
	size := 0
	for _, s := range g.Stacks {
		size += len(s.View.Objects())
	}
	l := &linker{
		Graph: g, objects: make(map[kube.Key][]*Target, size), definitions: map[kube.Type][]*Target{},
		servedBy: map[kube.Type][]*Target{}, createdNamespaces: map[kube.Key][]*Target{},
	}
	for _, step := range []func(*site, *kube.Object){l.supply, l.link} {
		for _, s := range g.Stacks {
			for _, o := range s.View.Objects() {
				if !o.Settings.Renders {
					step(g.clusters.siteOf(s, o), o)
				}
			}
		}
	}
	for _, key := range l.keys {
		if targets := l.objects[key]; len(targets) > 1 {
			l.findDuplicates(targets)
		}
	}
}

// clusterScoped reports whether a live custom resource turned out to have no namespace.
func clusterScoped(o *kube.Object) bool {
	live := o.Outputs.Get("metadata")
	return o.Kind.IsCustom() && live.Get("name").Is(graph.String) && live.Get("namespace") == nil
}

func keyOf(o *kube.Object) (kube.Key, bool) {
	key, known := o.Key()
	if key.Cluster = ""; clusterScoped(o) {
		key.Namespace = ""
	}
	return key, known
}

func (l *linker) add(key kube.Key, t *Target) {
	known := l.objects[key]
	if known == nil {
		l.keys = append(l.keys, key)
	}
	l.objects[key] = append(known, t)
}

func (l *linker) supply(at *site, o *kube.Object) {
	if !o.Owns() {
		return
	}
	t := &Target{Stack: at.stack, Owner: o, Kind: o.Kind, site: at}
	if key, known := keyOf(o); known {
		l.add(key, t)
	}
	if defined, ok := o.Defines(); ok {
		l.definitions[defined] = append(l.definitions[defined], t)
	}
	if o.Kind == kube.Release {
		l.releases = append(l.releases, t)
		l.supplyInstalled(t)
	}
}

// supplyInstalled adds a Release's objects, which it lists under keys such as Deployment.apps/apps/v1.
func (l *linker) supplyInstalled(release *Target) {
	o := release.Owner
	installed := func(key kube.Key, secret bool) *Target {
		t := *release
		t.Kind, t.name = key.Type, key.Kind+" "+strings.TrimPrefix(key.Namespace+"/"+key.Name, "/")
		if secret || o.Namespace.Secret {
			t.name = "a " + key.Kind
		}
		return &t
	}
	for listed, names := range kube.ReleaseObjects(o.Resource).Entries() {
		groupKind, _, _ := strings.Cut(listed, "/")
		kind, group, _ := strings.Cut(groupKind, ".")
		for _, name := range names.Items() {
			key := kube.Key{Type: kube.Type{Group: group, Kind: kind}, Namespace: o.Namespace.Str(), Name: name.Str()}
			if namespace, rest, stated := strings.Cut(key.Name, "/"); stated {
				key.Namespace, key.Name = namespace, rest
			}
			if key.ClusterScoped() {
				key.Namespace = ""
			}
			if key.Name != "" {
				l.add(key, installed(key, name.Secret))
			}
		}
	}
	if key := (kube.Key{Type: kube.Namespace, Name: o.Namespace.Str()}); o.Inputs.Get("createNamespace").True() {
		t := installed(key, false)
		t.Outlives = true
		l.createdNamespaces[key] = append(l.createdNamespaces[key], t)
	}
}

func (l *linker) serving(kind kube.Type) []*Target {
	targets, known := l.servedBy[kind]
	if known {
		return targets
	}
	for _, release := range l.releases {
		if kube.Serves(release.Owner.Resource, kind) {
			t := *release
			t.Kind, t.name, t.Outlives = kube.CRD, "the kind "+kind.Kind, true
			// Helm deletes only the definitions that it lists.
			for listed := range kube.ReleaseObjects(release.Owner.Resource).Entries() {
				t.Outlives = t.Outlives && !strings.HasPrefix(listed, kube.CRD.Kind+".")
			}
			targets = append(targets, &t)
		}
	}
	l.servedBy[kind] = targets
	return targets
}

func (l *linker) link(at *site, o *kube.Object) {
	if o.Condemned {
		return
	}
	references := o.References()
	for i := range references {
		ref := &references[i]
		// A binding may name a subject that does not exist yet, so it orders nothing.
		if !ref.Known || ref.Optional || ref.Role == kube.AsSubject || (ref.Role == kube.AsNamespace && clusterScoped(o)) {
			continue
		}
		key := ref.Target
		key.Cluster = ""
		var otherwise []*Target
		if ref.Role == kube.AsNamespace {
			otherwise = l.createdNamespaces[key]
		} else if key.IsCustom() {
			otherwise = l.objects[kube.Key{Type: key.Type, Name: key.Name}]
		}
		l.connect(at, kube.Use{By: o, Reference: ref}, Uses, l.objects[key], otherwise)
	}
	if key, known := keyOf(o); known && o.Patch {
		l.connect(at, kube.Use{By: o, Reference: ownName}, Patches, l.objects[key])
	} else if known && o.External {
		l.connect(at, kube.Use{By: o, Reference: ownName}, Reads, l.objects[key])
	}
	if o.Kind.IsCustom() && !o.External {
		l.connect(at, kube.Use{By: o, Reference: ownKind}, Uses, l.definitions[o.Kind], l.serving(o.Kind))
	}
}

// connect links a use to the first of the choices that has targets on its cluster, unless its own
// stack supplies one of them.
func (l *linker) connect(at *site, use kube.Use, manner Manner, choices ...[]*Target) {
	for _, targets := range choices {
		var reached []*Target
		for _, t := range targets {
			if t.Owner.IsBuiltInNamespace() || (t.Stack == at.stack && l.clusters.compare(at, t.site).shares()) {
				return
			}
			if l.clusters.compare(at, t.site).shares() {
				reached = append(reached, t)
			}
		}
		for _, t := range reached {
			link := &Link{at.stack, use, manner, t}
			e := l.edge(at.stack, t.Stack)
			e.Links, l.linksTo[t.Owner.URN] = append(e.Links, link), append(l.linksTo[t.Owner.URN], link)
			l.clusters.rely(at, t.site)
		}
		if len(reached) > 0 {
			return
		}
	}
	for _, targets := range choices {
		for _, t := range targets {
			if l.clusters.compare(at, t.site) == assumedApart && t.Stack.Project != at.stack.Project {
				l.clusters.parted[[2]*Stack{at.stack, t.Stack}] = true
				l.doubtful[t.Owner.URN] = append(l.doubtful[t.Owner.URN], &Link{at.stack, use, manner, t})
			}
		}
	}
}

// findDuplicates groups the owners of one name by cluster.
func (l *linker) findDuplicates(targets []*Target) {
	var groups [][]*Target
	for _, t := range targets {
		if t.name != "" || t.Owner.Condemned || t.Owner.Gone {
			continue
		}
		i := slices.IndexFunc(groups, func(group []*Target) bool { return l.clusters.compare(t.site, group[0].site).shares() })
		if i < 0 {
			groups = append(groups, []*Target{t})
		} else {
			groups[i] = append(groups[i], t)
		}
	}
	for _, group := range groups {
		if group[0].Stack == group[len(group)-1].Stack {
			continue
		}
		l.Duplicates = append(l.Duplicates, group)
		for _, t := range group {
			l.ownersWith[t.Owner.URN] = group
			if t.Stack != group[0].Stack {
				l.clusters.rely(t.site, group[0].site)
			}
		}
	}
}
