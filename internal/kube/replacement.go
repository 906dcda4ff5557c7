package kube

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// under turns space-separated fields into paths below a dotted prefix.
func under(prefix, fields string) []graph.Path {
	var paths []graph.Path
	for field := range strings.FieldsSeq(fields) {
		paths = append(paths, graph.Keys(strings.Split(prefix+field, ".")...))
	}
	return paths
}

const fixedContainerFields = `args command env image imagePullPolicy lifecycle livenessProbe ports readinessProbe
	resources securityContext stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices
	volumeMounts workingDir`

var (
	identityFields = under("metadata.", "name namespace")
	releaseFields  = under("", "name namespace")
	dataPaths      = under("", strings.Join(DataFields, " "))

	// replacingFields are the fields, beyond name and namespace, whose change the provider turns into a replacement.
	replacingFields = map[Type][]graph.Path{
		Deployment:  under("spec.", "selector"),
		DaemonSet:   under("spec.", "selector"),
		StatefulSet: under("spec.", "selector serviceName podManagementPolicy revisionHistoryLimit volumeClaimTemplates"),
		Job:         under("spec.", "selector template completions parallelism"),
		Service:     under("spec.", "clusterIP"),
		Secret:      under("", "type"),
		Claim:       under("spec.", "accessModes selector storageClassName volumeName"),
		Volume: under("spec.", `awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker
			gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte rbd
			scaleIO storageos vsphereVolume`),
		Pod: slices.Concat(
			under("spec.", `affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks hostAliases
				hostIPC hostNetwork hostPID hostname imagePullSecrets nodeName nodeSelector overhead preemptionPolicy
				priority priorityClassName readinessGates restartPolicy runtimeClassName schedulerName securityContext
				serviceAccount serviceAccountName shareProcessNamespace subdomain terminationGracePeriodSeconds volumes`),
			under("spec.containers.*.", fixedContainerFields),
			under("spec.initContainers.*.", fixedContainerFields)),
		RoleBinding:           under("", "roleRef"),
		ClusterRoleBinding:    under("", "roleRef"),
		StorageClass:          under("", "parameters provisioner"),
		{"", "ResourceQuota"}: under("spec.", "scopes"),
	}
)

// DataForcesReplacement reports whether the object is a ConfigMap or Secret that an edit to its data replaces.
func (o *Object) DataForcesReplacement() bool {
	mutable := o.Settings.ConfigMapMutable
	if o.Kind == Secret {
		mutable = o.Settings.SecretMutable
	}
	return o.Kind.IsConfig() && o.Owns() && (!mutable || o.Inputs.Get("immutable").True())
}

// IsData reports whether the path lies in the data of a ConfigMap or Secret.
func IsData(path graph.Path) bool { return len(path) > 0 && slices.Contains(DataFields, path[0].Key) }

// ReplacingFields returns the patterns of the inputs whose change replaces the object.
func (o *Object) ReplacingFields() []graph.Path {
	switch {
	case o.IsHelm():
		return releaseFields
	case o.Patch:
		return identityFields
	case o.DataForcesReplacement():
		return slices.Concat(identityFields, replacingFields[o.Kind], dataPaths)
	case o.Kind == Type{"policy", "PodDisruptionBudget"} && o.Version == "v1beta1":
		return slices.Concat(identityFields, under("", "spec"))
	}
	return slices.Concat(identityFields, replacingFields[o.Kind])
}

// Itemized returns a change as the provider's diff lists it. An unknown value where a map was counts as
// a change to each of that map's keys, which is what ignoreChanges and replaceOnChanges are held against.
func Itemized(c graph.Change) []graph.Change {
	if !c.New.Is(graph.Unknown) || !c.Old.Is(graph.Map) || (c.Old.Len() == 0 && !c.Old.Closed()) {
		return []graph.Change{c}
	}
	items := make([]graph.Change, 0, c.Old.Len())
	for key, old := range c.Old.Entries() {
		items = append(items, graph.Change{Path: c.Path.Key(key), Old: old, New: c.New, Doubt: c.Doubt})
	}
	return items
}

// Forces reports whether the change touches one of the fields. A change above a field counts if it
// brings the field with it, or if it is an unreadable value that stands where the field was.
func Forces(fields []graph.Path, c graph.Change) bool {
	return slices.ContainsFunc(fields, func(field graph.Path) bool {
		if !field.Overlaps(c.Path) {
			return false
		}
		if len(field) <= len(c.Path) || (c.Old.Opaque() && c.New.Opaque()) {
			return true
		}
		// The provider's match runs off the end of a list that is dropped, and counts that as a hit.
		if c.New == nil && field[len(c.Path)].IsWildcard() {
			return true
		}
		holder := c.New
		if holder.Opaque() || (holder == nil && len(c.Path) == 1 && c.Path[0].Key == "metadata") {
			holder = c.Old
		}
		found := false
		holder.Select(field[len(c.Path):], func(graph.Path, *graph.Value) { found = true })
		return found
	})
}

// Stored returns one top-level input as state holds it after an update. It differs from the program's in
// source, and in a preview with unknown values.
func (o *Object) Stored(property string) *graph.Value {
	given := o.Inputs.Get(property)
	switch {
	case o.Kind == Secret && property == "stringData":
		// The provider folds it into data, while the edges stay under the old key.
		return nil
	case property == "metadata" && o.AutoNamed && given.Get("name") == nil && given.Get("generateName") == nil:
		return given.With(graph.NewUnknown(), "name")
	}
	return given
}

var quantityFields = setOf("limits requests capacity hard overhead sizeLimit divisor")

// MayBeRespelling reports whether the provider might remove the change by normalising the object, which
// it cannot do while any input is unknown. It folds stringData, respells quantities and drops zero values.
func (o *Object) MayBeRespelling(c graph.Change) bool {
	switch {
	case o.Kind.IsCustom() || o.IsHelm():
		return false
	case o.Kind == Secret && IsData(c.Path):
		return o.Inputs.Get("stringData") != nil
	case c.Old == nil:
		return c.New.Len() == 0 && slices.Contains([]string{"", "false", "0"}, c.New.Text)
	}
	return c.New != nil && slices.ContainsFunc(c.Path, func(s graph.Segment) bool { return quantityFields[s.Key] })
}

// DeletesFirst reports whether replacing old by o deletes before it creates, absent any option. The
// provider asks for that when the program fixes a name and the name stays.
func (o *Object) DeletesFirst(old *Object) bool {
	same := func(a, b *graph.Value) bool {
		return a.Identity() == b.Identity() || a.Is(graph.Hidden) || b.Is(graph.Hidden)
	}
	return (!o.AutoNamed || o.MistakenForFixed()) && !o.IsHelm() && !o.ObjectName.Is(graph.Unknown) &&
		same(o.ObjectName, old.ObjectName) && same(o.Namespace, old.Namespace)
}

// MistakenForFixed reports whether a preview takes a generated name for a fixed one, which the update
// will not. One unknown annotation keeps the provider from reading any, pulumi.com/autonamed included.
func (o *Object) MistakenForFixed() bool {
	return o.HasGeneratedName() && o.Inputs.Get("metadata", "annotations").Holds(graph.Unknown)
}

// HoldsState reports whether deleting the object loses data or other objects.
func (o *Object) HoldsState() bool {
	switch o.Kind {
	case Namespace, CRD, Claim, Volume:
		return true
	}
	return o.Kind == StatefulSet && o.Inputs.Get("spec", "volumeClaimTemplates").Len() > 0
}
