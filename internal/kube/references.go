package kube

import (
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Role says what an object uses another for.
type Role uint8

// The roles up to AsPodSetting are those without which a pod does not start.
const (
	AsEnvVar Role = iota
	AsEnvSource
	AsVolume
	AsPodSetting
	AsPullSecret
	AsNamespace
	AsDefinition
	AsRole
	AsSubject
	AsBackend
	AsWebhookBackend
	AsClass
	AsBoundVolume
	AsScaleTarget
	// AsSetting is any other use, those that users declare included.
	AsSetting
)

// StartsPods reports whether a pod cannot start while a reference in this role is unmet.
func (r Role) StartsPods() bool { return r <= AsPodSetting }

// Reference is one place where an object names another.
type Reference struct {
	// Path leads to Name in the inputs.
	Path graph.Path
	Name *graph.Value
	// Target identifies the object if Known is set. Its type is always there.
	Target Key
	Known  bool
	Role   Role
	// Keys are the data keys that are used. None means all that there are.
	Keys     []*graph.Value
	Optional bool
	// Holder is the env entry, volume or other item that the reference is part of.
	Holder *graph.Value
}

// CustomReference declares that a field of a custom resource names an object in the same namespace.
type CustomReference struct {
	Group, Kind             string
	Path                    graph.Path
	TargetGroup, TargetKind string
	Optional                bool
}

// site is a place in some parent value where a name may stand.
type site struct {
	// holder leads to the maps that have the name; name is its key in them.
	holder graph.Path
	name   string
	target Type
	role   Role
}

func at(pattern string, target Type, role Role) site {
	keys := strings.Split(pattern, ".")
	return site{graph.Keys(keys[:len(keys)-1]...), keys[len(keys)-1], target, role}
}

var containerSites = map[string][]site{
	"env": {
		at("valueFrom.configMapKeyRef.name", ConfigMap, AsEnvVar),
		at("valueFrom.secretKeyRef.name", Secret, AsEnvVar),
	},
	"envFrom": {
		at("configMapRef.name", ConfigMap, AsEnvSource),
		at("secretRef.name", Secret, AsEnvSource),
	},
}

var volumeSites = []site{
	at("configMap.name", ConfigMap, AsVolume),
	at("secret.secretName", Secret, AsVolume),
	at("persistentVolumeClaim.claimName", Claim, AsVolume),
	at("projected.sources.*.configMap.name", ConfigMap, AsVolume),
	at("projected.sources.*.secret.name", Secret, AsVolume),
	at("ephemeral.volumeClaimTemplate.spec.storageClassName", StorageClass, AsPodSetting),
	at("csi.nodePublishSecretRef.name", Secret, AsPodSetting),
	at("csi.volumeAttributes.secretProviderClass", Type{"secrets-store.csi.x-k8s.io", "SecretProviderClass"}, AsPodSetting),
	at("azureFile.secretName", Secret, AsPodSetting),
	at("cephfs.secretRef.name", Secret, AsPodSetting),
	at("cinder.secretRef.name", Secret, AsPodSetting),
	at("flexVolume.secretRef.name", Secret, AsPodSetting),
	at("iscsi.secretRef.name", Secret, AsPodSetting),
	at("rbd.secretRef.name", Secret, AsPodSetting),
}

var podSites = []site{
	at("serviceAccountName", ServiceAccount, AsPodSetting),
	at("serviceAccount", ServiceAccount, AsPodSetting),
	at("priorityClassName", PriorityClass, AsPodSetting),
	at("runtimeClassName", RuntimeClass, AsPodSetting),
	at("imagePullSecrets.*.name", Secret, AsPullSecret),
	at("resourceClaims.*.resourceClaimName", Type{"resource.k8s.io", "ResourceClaim"}, AsPodSetting),
	at("resourceClaims.*.resourceClaimTemplateName", Type{"resource.k8s.io", "ResourceClaimTemplate"}, AsPodSetting),
}

var webhookSites = []site{at("webhooks.*.clientConfig.service.name", Service, AsWebhookBackend)}

var objectSites = map[Type][]site{
	Ingress: {
		at("spec.defaultBackend.service.name", Service, AsBackend),
		at("spec.rules.*.http.paths.*.backend.service.name", Service, AsBackend),
		at("spec.tls.*.secretName", Secret, AsSetting),
		at("spec.ingressClassName", IngressClass, AsSetting),
	},
	Claim: {
		at("spec.storageClassName", StorageClass, AsClass),
		at("spec.volumeName", Volume, AsBoundVolume),
	},
	StatefulSet:    {at("spec.volumeClaimTemplates.*.spec.storageClassName", StorageClass, AsClass)},
	ServiceAccount: {at("imagePullSecrets.*.name", Secret, AsPullSecret)},
	Secret: {
		{graph.Keys("metadata", "annotations"), "kubernetes.io/service-account.name", ServiceAccount, AsSetting},
	},
	ValidatingWebhooks: webhookSites,
	MutatingWebhooks:   webhookSites,
}

// References returns every place where the object names another. One that is only read has none.
func (o *Object) References() []Reference {
	if !o.refsRead && !o.External {
		o.refsRead = true
		o.findNamespace()
		o.findAt(nil, o.Inputs, objectSites[o.Kind])
		for _, pod := range o.Pods() {
			o.findInPod(pod)
		}
		o.findTyped()
		o.findDeclared()
	}
	return o.references
}

func (o *Object) refer(ref Reference, target Type, namespace *graph.Value) {
	if ref.Name == nil {
		return
	}
	if namespace == nil {
		namespace = o.Namespace
	}
	ref.Target, ref.Known = o.keyOf(target, namespace, ref.Name)
	o.references = append(o.references, ref)
}

func (o *Object) findNamespace() {
	path := graph.Keys("metadata", "namespace")
	if o.IsHelm() {
		path = graph.Keys("namespace")
		if creates := o.Inputs.Get("createNamespace"); creates != nil && creates.Text != "false" {
			return
		}
	}
	if definition := o.view.Definition(o); definition != nil && definition.Inputs.Get("spec", "scope").Str() == "Cluster" {
		return
	}
	if !builtInNamespaces[o.Namespace.Str()] {
		o.refer(Reference{Path: path, Name: o.Namespace, Role: AsNamespace}, Namespace, nil)
	}
}

func (o *Object) findInPod(pod PodSpec) {
	o.findAt(pod.Path, pod.Spec, podSites)
	for _, container := range pod.Containers() {
		for _, list := range []string{"env", "envFrom"} {
			o.findInList(container.Path, container.Value, list, containerSites[list])
		}
	}
	o.findInList(pod.Path, pod.Spec, "volumes", volumeSites)
}

func (o *Object) findInList(path graph.Path, parent *graph.Value, list string, sites []site) {
	for i, item := range parent.Get(list).Items() {
		// Most items are plain values, and are not worth a path.
		for _, s := range sites {
			if item.At(s.holder[:1]) != nil {
				o.findAt(path.Key(list).Index(i), item, sites)
				break
			}
		}
	}
}

func (o *Object) findAt(base graph.Path, parent *graph.Value, sites []site) {
	for _, s := range sites {
		parent.Select(s.holder, func(path graph.Path, holder *graph.Value) {
			name := holder.Get(s.name)
			if name == nil || (name.Opaque() && len(s.holder) == 0 && !holder.Closed()) {
				return
			}
			optional := holder.Get("optional")
			ref := Reference{
				Path: append(base.Key(), path...).Key(s.name), Name: name, Role: s.role, Holder: parent,
				Optional: optional != nil && optional.Text != "false",
			}
			if key := holder.Get("key"); key != nil {
				ref.Keys = append(ref.Keys, key)
			}
			for _, item := range holder.Get("items").Items() {
				ref.Keys = append(ref.Keys, item.Get("key"))
			}
			var namespace *graph.Value
			if s.role == AsWebhookBackend {
				namespace = holder.Get("namespace")
			}
			o.refer(ref, s.target, namespace)
		})
	}
}

// findTyped finds the references that state their target's kind beside its name.
func (o *Object) findTyped() {
	typed := func(path graph.Path, role Role, group, fallbackKind string) {
		holder := o.Inputs.At(path)
		kind := holder.Get("kind").Str()
		if holder.Get("kind") == nil {
			kind = fallbackKind
		}
		if kind != "" {
			ref := Reference{Path: path.Key("name"), Name: holder.Get("name"), Role: role, Holder: holder}
			o.refer(ref, Type{group, kind}, holder.Get("namespace"))
		}
	}
	switch o.Kind {
	case RoleBinding, ClusterRoleBinding:
		typed(graph.Keys("roleRef"), AsRole, rbacGroup, "")
		for i, subject := range o.Inputs.Get("subjects").Items() {
			if subject.Get("kind").Str() == ServiceAccount.Kind {
				typed(graph.Keys("subjects").Index(i), AsSubject, "", "")
			}
		}
	case Autoscaler, ScaledObject:
		group := "apps"
		if apiVersion := o.Inputs.Get("spec", "scaleTargetRef", "apiVersion").Str(); apiVersion != "" {
			group, _ = splitAPIVersion(apiVersion)
		}
		typed(graph.Keys("spec", "scaleTargetRef"), AsScaleTarget, group, Deployment.Kind)
	case Claim:
		typed(graph.Keys("spec", "dataSource"), AsClass, o.Inputs.Get("spec", "dataSource", "apiGroup").Str(), "")
	}
}

func (o *Object) findDeclared() {
	for _, declared := range o.view.custom {
		if o.Kind != (Type{declared.Group, declared.Kind}) {
			continue
		}
		o.Inputs.Select(declared.Path, func(path graph.Path, name *graph.Value) {
			ref := Reference{Path: path, Name: name, Role: AsSetting, Optional: declared.Optional}
			o.refer(ref, Type{declared.TargetGroup, declared.TargetKind}, nil)
		})
	}
}

// UsesKey reports whether the reference reads the data key, or may.
func (r *Reference) UsesKey(key string) bool {
	for _, used := range r.Keys {
		if !used.Is(graph.String) || used.Text == key {
			return true
		}
	}
	return len(r.Keys) == 0
}
