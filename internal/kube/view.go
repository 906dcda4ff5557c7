package kube

import (
	"cmp"
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// View is a snapshot indexed by Kubernetes identity. It keeps up as the snapshot grows.
type View struct {
	Snapshot *graph.Snapshot

	ambient   graph.Ambient
	custom    []CustomReference
	providers map[graph.URN]*Provider
	clusters  []string
	objects   map[*graph.Resource]*Object

	// indexed counts the resources seen by the first group of indexes, and referring the objects seen by users.
	indexed, referring int
	all                []*Object
	byKey              map[Key][]*Object
	byType             map[Type][]*Object
	definitions        map[Key]*Object
	parents            map[graph.URN]bool
	users              map[Key][]Use
	supplied           map[string]bool
}

// Use is one object's reference to another.
type Use struct {
	By *Object
	*Reference
}

// NewView indexes a snapshot, which may be nil.
func NewView(s *graph.Snapshot, ambient graph.Ambient, custom []CustomReference) *View {
	size := len(s.Resources())
	return &View{
		Snapshot: s, ambient: ambient, custom: custom,
		providers:   map[graph.URN]*Provider{},
		objects:     make(map[*graph.Resource]*Object, size),
		byKey:       make(map[Key][]*Object, size),
		byType:      map[Type][]*Object{},
		definitions: map[Key]*Object{},
		users:       map[Key][]Use{},
		parents:     map[graph.URN]bool{},
	}
}

// Provider returns the settings of the provider with the URN. One out of view has the defaults.
func (v *View) Provider(urn graph.URN) *Provider {
	p, ok := v.providers[urn]
	if !ok {
		p = newProvider(urn, v.Snapshot.Get(urn), v.ambient.Env)
		v.providers[urn] = p
		if !slices.Contains(v.clusters, p.Cluster) {
			v.clusters = append(v.clusters, p.Cluster)
		}
	}
	return p
}

// Object returns the object of one of the snapshot's resources, or nil if it has none.
func (v *View) Object(r *graph.Resource) *Object {
	if r == nil {
		return nil
	}
	o, ok := v.objects[r]
	if !ok {
		o = newObject(v, r)
		v.objects[r] = o
	}
	return o
}

func (v *View) index() {
	resources := v.Snapshot.Resources()
	for _, r := range resources[v.indexed:] {
		v.parents[r.Parent] = true
		o := v.Object(r)
		if o == nil {
			continue
		}
		v.all = append(v.all, o)
		v.byType[o.Kind] = append(v.byType[o.Kind], o)
		if key, ok := o.Key(); ok {
			// A plan's order is chance, and must not show in findings. Source has the author's.
			same := v.byKey[key]
			place := len(same)
			if r.Source == nil {
				place, _ = slices.BinarySearchFunc(same, r.URN, func(o *Object, urn graph.URN) int { return cmp.Compare(o.URN, urn) })
			}
			v.byKey[key] = slices.Insert(same, place, o)
		}
		if defined, ok := o.Defines(); ok && o.Owns() && !o.Condemned {
			v.definitions[Key{Cluster: o.Settings.Cluster, Type: defined}] = o
		}
	}
	v.indexed = len(resources)
}

// Objects returns every object.
func (v *View) Objects() []*Object {
	v.index()
	return v.all
}

// OfType returns the objects of one type.
func (v *View) OfType(t Type) []*Object {
	v.index()
	return v.byType[t]
}

// Lookup returns the resources that own, patch or read the object.
func (v *View) Lookup(key Key) []*Object {
	v.index()
	return v.byKey[key]
}

// Owners returns the resources that own the object, not counting condemned ones.
func (v *View) Owners(key Key) []*Object {
	objects := v.Lookup(key)
	other := func(o *Object) bool { return !o.Owns() || o.Condemned }
	if slices.ContainsFunc(objects, other) {
		return slices.DeleteFunc(slices.Clone(objects), other)
	}
	return objects
}

// Definition returns the CustomResourceDefinition of an object's type, or nil.
func (v *View) Definition(o *Object) *Object {
	v.index()
	return v.definitions[Key{Cluster: o.Settings.Cluster, Type: o.Kind}]
}

// Defines returns the type that a CustomResourceDefinition adds.
func (o *Object) Defines() (Type, bool) {
	if o.Kind != CRD {
		return Type{}, false
	}
	t := Type{o.Inputs.Get("spec", "group").Str(), o.Inputs.Get("spec", "names", "kind").Str()}
	return t, t.Group != "" && t.Kind != ""
}

// Users returns the references to the object.
func (v *View) Users(key Key) []Use {
	objects := v.Objects()
	for _, o := range objects[v.referring:] {
		references := o.References()
		for i := range references {
			if references[i].Known {
				v.users[references[i].Target] = append(v.users[references[i].Target], Use{o, &references[i]})
			}
		}
	}
	v.referring = len(objects)
	return v.users[key]
}

// UsersOf returns the references in this view to an object of any view. A CustomResourceDefinition is
// used by every object of its type.
func (v *View) UsersOf(target *Object) []Use { return v.usersIn(target.Settings.Cluster, target) }

// UsersAnywhere is UsersOf for an object of another stack, whose providers say nothing of this one's
// clusters. The caller decides which of the users share the object's cluster.
func (v *View) UsersAnywhere(target *Object) []Use {
	v.index()
	var uses []Use
	for _, cluster := range v.clusters {
		uses = append(uses, v.usersIn(cluster, target)...)
	}
	return uses
}

func (v *View) usersIn(cluster string, target *Object) []Use {
	if defined, ok := target.Defines(); ok {
		var uses []Use
		for _, o := range v.OfType(defined) {
			if o.Settings.Cluster == cluster && !o.External {
				uses = append(uses, Use{o, &Reference{Path: graph.Keys("kind"), Role: AsDefinition}})
			}
		}
		return uses
	}
	key, ok := target.Key()
	if !ok {
		return nil
	}
	key.Cluster = cluster
	return v.Users(key)
}
