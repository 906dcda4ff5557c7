// Package kube knows what Kubernetes and its Pulumi provider do: which object a resource owns, what
// it refers to, which edits replace it, and what Pulumi waits for.
package kube

import (
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Type is an API group and kind. The core group is "".
type Type struct{ Group, Kind string }

// The types that rules and tables name.
var (
	ConfigMap             = Type{"", "ConfigMap"}
	Secret                = Type{"", "Secret"}
	Namespace             = Type{"", "Namespace"}
	Service               = Type{"", "Service"}
	ServiceAccount        = Type{"", "ServiceAccount"}
	Claim                 = Type{"", "PersistentVolumeClaim"}
	Volume                = Type{"", "PersistentVolume"}
	Pod                   = Type{"", "Pod"}
	ReplicationController = Type{"", "ReplicationController"}
	Deployment            = Type{"apps", "Deployment"}
	StatefulSet           = Type{"apps", "StatefulSet"}
	DaemonSet             = Type{"apps", "DaemonSet"}
	ReplicaSet            = Type{"apps", "ReplicaSet"}
	Job                   = Type{"batch", "Job"}
	CronJob               = Type{"batch", "CronJob"}
	Ingress               = Type{"networking.k8s.io", "Ingress"}
	IngressClass          = Type{"networking.k8s.io", "IngressClass"}
	StorageClass          = Type{"storage.k8s.io", "StorageClass"}
	PriorityClass         = Type{"scheduling.k8s.io", "PriorityClass"}
	RuntimeClass          = Type{"node.k8s.io", "RuntimeClass"}
	RoleBinding           = Type{rbacGroup, "RoleBinding"}
	ClusterRoleBinding    = Type{rbacGroup, "ClusterRoleBinding"}
	Autoscaler            = Type{"autoscaling", "HorizontalPodAutoscaler"}
	ScaledObject          = Type{"keda.sh", "ScaledObject"}
	CRD                   = Type{"apiextensions.k8s.io", "CustomResourceDefinition"}
	ValidatingWebhooks    = Type{admissionGroup, "ValidatingWebhookConfiguration"}
	MutatingWebhooks      = Type{admissionGroup, "MutatingWebhookConfiguration"}
	Release               = Type{"helm.sh", "Release"}
	Chart                 = Type{"helm.sh", "Chart"}
)

const (
	rbacGroup      = "rbac.authorization.k8s.io"
	admissionGroup = "admissionregistration.k8s.io"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var builtInGroups = setOf(`admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io apps
	auditregistration.k8s.io authentication.k8s.io authorization.k8s.io autoscaling batch certificates.k8s.io
	coordination.k8s.io discovery.k8s.io events.k8s.io extensions flowcontrol.apiserver.k8s.io helm.sh
	internal.apiserver.k8s.io networking.k8s.io node.k8s.io policy rbac.authorization.k8s.io resource.k8s.io
	scheduling.k8s.io settings.k8s.io storage.k8s.io storagemigration.k8s.io`)

var clusterScopedKinds = setOf(`APIService CSIDriver CSINode CertificateSigningRequest ClusterRole
	ClusterRoleBinding ClusterTrustBundle CustomResourceDefinition DeviceClass FlowSchema IPAddress IngressClass
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node
	PersistentVolume PodSecurityPolicy PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass
	ServiceCIDR StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
	ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

var builtInNamespaces = setOf("default kube-system kube-public kube-node-lease")

// IsCustom reports whether a CustomResourceDefinition must supply the type.
func (t Type) IsCustom() bool { return t.Group != "" && !builtInGroups[t.Group] }

// IsConfig reports whether the type is ConfigMap or Secret.
func (t Type) IsConfig() bool { return t == ConfigMap || t == Secret }

// ClusterScoped reports whether objects of the type are known to have no namespace.
func (t Type) ClusterScoped() bool { return !t.IsCustom() && clusterScopedKinds[t.Kind] }

// Key identifies a live object. Namespace and Name are value identities, which may be secret.
type Key struct {
	Cluster string
	Type
	Namespace, Name string
}

// Object is a resource seen as the Kubernetes object that it owns, patches or reads.
type Object struct {
	*graph.Resource
	Kind    Type
	Version string
	// Patch is set on a resource that edits fields of an object that it does not own.
	Patch bool
	// AutoNamed is set if the program gives no name, so that Pulumi or Kubernetes makes one.
	AutoNamed bool
	// ObjectName is opaque or absent where it is not known. Namespace is absent for cluster scope.
	ObjectName, Namespace *graph.Value
	Settings              *Provider

	view       *View
	pods       []PodSpec
	references []Reference
	podsRead   bool
	refsRead   bool
}

// parseToken splits a token such as kubernetes:apps/v1:Deployment.
func parseToken(token string) (t Type, version string, ok bool) {
	rest, isKubernetes := strings.CutPrefix(token, "kubernetes:")
	apiVersion, kind, hasKind := strings.Cut(rest, ":")
	if !isKubernetes || !hasKind {
		return Type{}, "", false
	}
	group, version := splitAPIVersion(apiVersion)
	return Type{group, kind}, version, true
}

func splitAPIVersion(apiVersion string) (group, version string) {
	group, version, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		return "", apiVersion
	}
	if group == "core" {
		group = ""
	}
	return group, version
}

var defaultNamespace = graph.NewString("default")

func newObject(v *View, r *graph.Resource) *Object {
	kind, version, ok := parseToken(r.Type)
	// A plan shows a Chart's children instead. In source there is only the Chart.
	if !ok || (!r.Custom && (kind != Chart || r.Source == nil)) || r.Inputs.Get("items").Is(graph.List) {
		return nil
	}
	o := &Object{Resource: r, Kind: kind, Version: version, Settings: v.Provider(r.Provider), view: v}
	if base, ok := strings.CutSuffix(kind.Kind, "Patch"); ok && r.Inputs.Get("kind").Str() != kind.Kind {
		o.Kind.Kind, o.Patch = base, true
	}
	identity := func(field string) *graph.Value {
		if o.IsHelm() {
			return r.Inputs.Get(field)
		}
		given := r.Inputs.Get("metadata", field)
		if live := r.Outputs.Get("metadata", field); given == nil && live.Is(graph.String) {
			return live
		}
		return given
	}
	o.ObjectName = identity("name")
	o.AutoNamed = !r.External && !o.Patch && !o.IsHelm() &&
		(r.Inputs.Get("metadata", "name") == nil || o.Annotation("pulumi.com/autonamed").True())
	if o.ObjectName == nil && o.AutoNamed && r.Source != nil {
		o.ObjectName = graph.GeneratedName(r.URN)
	}
	if !o.Kind.ClusterScoped() {
		o.Namespace = identity("namespace")
		if o.Namespace == nil || (o.Namespace.Is(graph.String) && o.Namespace.Text == "") {
			o.Namespace = o.Settings.Namespace
		}
	}
	return o
}

// Key returns the object's identity, if its name and namespace are known.
func (o *Object) Key() (Key, bool) { return o.keyOf(o.Kind, o.Namespace, o.ObjectName) }

func (o *Object) keyOf(t Type, namespace, name *graph.Value) (Key, bool) {
	key := Key{Cluster: o.Settings.Cluster, Type: t, Name: name.Identity()}
	if t.ClusterScoped() {
		return key, key.Name != ""
	}
	key.Namespace = namespace.Identity()
	return key, key.Name != "" && key.Namespace != ""
}

// Owns reports whether deleting the resource deletes the object.
func (o *Object) Owns() bool { return !o.Patch && !o.External }

// IsHelm reports whether the object stands for a chart's objects, which are out of view.
func (o *Object) IsHelm() bool { return o.Kind == Release || o.Kind == Chart }

// IsBuiltInNamespace reports whether the object is a Namespace that every cluster starts with.
func (o *Object) IsBuiltInNamespace() bool {
	return o.Kind == Namespace && builtInNamespaces[o.ObjectName.Str()]
}

// NamedVerbatim reports whether Pulumi names the object with no suffix, so that the name never changes.
func (o *Object) NamedVerbatim() bool {
	return o.AutoNamed && (o.view.ambient.VerbatimNames || o.ObjectName.Str() == o.Name())
}

// HasGeneratedName reports whether a replacement gets a new name.
func (o *Object) HasGeneratedName() bool { return o.AutoNamed && !o.NamedVerbatim() }

// Annotation returns one of the object's annotations.
func (o *Object) Annotation(name string) *graph.Value {
	return o.Inputs.Get("metadata", "annotations", name)
}

// String names the object for a message, as in "Deployment shop/web".
func (o *Object) String() string {
	kind := o.Kind.Kind
	if o.IsHelm() {
		kind = "Helm " + kind
	} else if o.Patch {
		kind += "Patch"
	}
	name := o.ObjectName
	if name.Identity() == "" || name.Secret || (o.AutoNamed && o.Source != nil) {
		return kind + ` "` + o.Name() + `"`
	}
	// In source an unstated namespace is whatever the kubeconfig says.
	if o.Namespace.Identity() == "" || o.Namespace.Secret || (o.Namespace == defaultNamespace && (o.Source != nil || o.Kind.IsCustom())) {
		return kind + " " + name.Display()
	}
	return kind + " " + o.Namespace.Display() + "/" + name.Display()
}

// DataFields are the inputs that hold the keys of a ConfigMap or Secret.
var DataFields = []string{"data", "binaryData", "stringData"}

// HasDataKey reports whether a ConfigMap or Secret has the key, and whether that can be told.
func HasDataKey(properties *graph.Value, key string) (has, known bool) {
	known = true
	for _, field := range DataFields {
		data := properties.Get(field)
		for present := range data.Entries() {
			if present == key {
				return true, true
			}
		}
		known = known && data.Closed()
	}
	return false, known
}

// DeclaredEmpty reports whether a ConfigMap or Secret is given no data, so that something else fills it.
func (o *Object) DeclaredEmpty() bool {
	for _, field := range DataFields {
		if data := o.Inputs.Get(field); data.Len() > 0 || !data.Closed() {
			return false
		}
	}
	return true
}
