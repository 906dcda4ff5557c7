package kube

import "github.com/k8sguard/k8sguard/internal/graph"

// SkipsAwait reports whether the object tells Pulumi not to wait for it to be ready.
func (o *Object) SkipsAwait() bool {
	skip := o.Annotation("pulumi.com/skipAwait")
	return skip.True() || skip.Str() == "ready" || o.Settings.Renders
}

// Unwatched says why Pulumi goes on before a workload's old pods are gone, or returns "" if it waits.
func (o *Object) Unwatched() string {
	switch {
	case o.Kind.IsCustom():
		return "Pulumi does not wait for the pods of a custom resource"
	case o.SkipsAwait():
		return "it has skipAwait"
	case o.updatesOnDelete():
		return "its update strategy is OnDelete"
	case o.Inputs.Get("spec", "paused").True():
		return "it is paused"
	case o.Kind == ReplicaSet || o.Kind == ReplicationController:
		return "a " + o.Kind.Kind + " does not restart its pods"
	}
	return ""
}

// RollsOut reports whether the object replaces its pods when its template changes, as kubectl rollout restart needs.
func (o *Object) RollsOut() bool {
	return (o.Kind == Deployment || o.Kind == StatefulSet || o.Kind == DaemonSet) && !o.updatesOnDelete() && !o.Inputs.Get("spec", "paused").True()
}

func (o *Object) updatesOnDelete() bool {
	return o.Inputs.Get("spec", "updateStrategy", "type").Str() == "OnDelete"
}

func (o *Object) awaitsPods() bool {
	switch o.Kind {
	case Deployment, StatefulSet, DaemonSet, Job, Pod, ReplicationController:
		spec := o.Inputs.Get("spec")
		idle := spec.Get("paused").True() || spec.Get("suspend").True() ||
			(spec.Get("replicas") != nil && (spec.Get("replicas").Opaque() || spec.Get("replicas").Text == "0"))
		return !idle
	}
	return false
}

// Awaited is an object without which Pulumi's wait for another does not end.
type Awaited struct {
	Object *Object
	// Reference is nil where the need is not by name.
	Reference *Reference
	// Why completes "it is not ready until ...".
	Why string
}

// Awaits returns the objects in view that must exist before Pulumi finds o ready.
func (v *View) Awaits(o *Object) []Awaited {
	awaitsPods := o.awaitsPods()
	mayWait := awaitsPods || o.Kind == Claim || o.Kind == Ingress || (o.Kind == Service && o.Settings.Before(4, 17))
	if !mayWait || !o.Owns() || o.SkipsAwait() || o.Annotation("pulumi.com/waitFor") != nil {
		return nil
	}
	var awaited []Awaited
	lateBinding := v.bindsOnFirstUse(o)
	references := o.References()
	for i := range references {
		ref := &references[i]
		var why string
		switch {
		case !ref.Known || ref.Optional:
		case awaitsPods && (ref.Role.StartsPods() || ref.Role == AsClass):
			why = "its pods can start"
		case o.Kind == Claim && !lateBinding && (ref.Role == AsClass || ref.Role == AsBoundVolume):
			why = "it is bound"
		case o.Kind == Ingress && ref.Role == AsBackend:
			why = "its backends have endpoints"
		}
		if why != "" {
			for _, target := range v.Owners(ref.Target) {
				awaited = append(awaited, Awaited{target, ref, why})
			}
		}
	}
	switch {
	case o.Kind == Service && o.Inputs.Get("spec", "clusterIP").Str() != "None":
		for _, workload := range v.Backends(o) {
			awaited = append(awaited, Awaited{workload, nil, "it has pods, on providers before 4.17"})
		}
	case lateBinding && o.Settings.Before(4, 16):
		for _, use := range v.UsersOf(o) {
			if use.Role == AsVolume {
				awaited = append(awaited, Awaited{use.By, nil, "a pod uses it, on providers before 4.16"})
			}
		}
	}
	return awaited
}

func (v *View) bindsOnFirstUse(claim *Object) bool {
	if claim.Kind != Claim {
		return false
	}
	for _, ref := range claim.References() {
		if ref.Known && ref.Target.Type == StorageClass {
			for _, class := range v.Lookup(ref.Target) {
				return class.Inputs.Get("volumeBindingMode").Str() == "WaitForFirstConsumer"
			}
		}
	}
	return false
}

// Backends returns the workloads whose pods a Service selects.
func (v *View) Backends(service *Object) []*Object {
	var backends []*Object
	for _, t := range []Type{Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Pod} {
		for _, workload := range v.OfType(t) {
			if workload.Owns() && service.Selects(workload) {
				backends = append(backends, workload)
			}
		}
	}
	return backends
}

var assignedFields = under("", `metadata.uid spec.clusterIP spec.clusterIPs.* spec.ports.*.nodePort
	spec.healthCheckNodePort status.loadBalancer.ingress.*.ip status.loadBalancer.ingress.*.hostname`)

// AssignedValues returns what the cluster put into the object's outputs that its inputs did not ask for.
func (o *Object) AssignedValues() []string {
	var values []string
	for _, field := range assignedFields {
		o.Outputs.Select(field, func(path graph.Path, v *graph.Value) {
			if !v.Opaque() && v.Text != "" && o.Inputs.At(path) == nil {
				values = append(values, v.Text)
			}
		})
	}
	return values
}

// AbsentSpellings are what Go, JavaScript and Python print for a value that is not there.
var AbsentSpellings = []string{"%!s(<nil>)", "%!d(<nil>)", "<nil>", "undefined", "None"}
