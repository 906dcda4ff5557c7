package kube

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// PodSpec is a pod's specification somewhere in an object's inputs.
type PodSpec struct {
	// Template is the part of the inputs whose change restarts the pods.
	Template graph.Path
	Path     graph.Path
	Spec     *graph.Value
}

// Container is a container of any kind in a pod spec.
type Container struct {
	Path graph.Path
	*graph.Value
}

var (
	specTemplate = graph.Keys("spec", "template")
	podTemplates = map[Type]graph.Path{
		Deployment: specTemplate, StatefulSet: specTemplate, DaemonSet: specTemplate, ReplicaSet: specTemplate,
		ReplicationController: specTemplate, Job: specTemplate,
		CronJob:             graph.Keys("spec", "jobTemplate", "spec", "template"),
		{"", "PodTemplate"}: graph.Keys("template"),
	}
	containerLists = []string{"initContainers", "containers", "ephemeralContainers"}
)

// Pods returns the object's pod specs. In a custom resource they are found by their shape.
func (o *Object) Pods() []PodSpec {
	if !o.podsRead {
		o.pods, o.podsRead = o.findPods(), true
	}
	return o.pods
}

func (o *Object) findPods() []PodSpec {
	if o.External {
		return nil
	}
	if template, ok := podTemplates[o.Kind]; ok {
		path := template.Key("spec")
		return []PodSpec{{template, path, o.Inputs.At(path)}}
	}
	if o.Kind == Pod {
		return []PodSpec{{graph.Keys("spec"), graph.Keys("spec"), o.Inputs.Get("spec")}}
	}
	if !o.Kind.IsCustom() {
		return nil
	}
	var pods []PodSpec
	o.Inputs.Walk(func(path graph.Path, v *graph.Value) bool {
		if len(path) == 0 || !looksLikePodSpec(v) {
			return true
		}
		own := slices.Clone(path)
		template := own
		if last := len(own) - 1; last > 0 && own[last].Key == "spec" {
			template = own[:last]
		}
		pods = append(pods, PodSpec{template, own, v})
		return false
	})
	return pods
}

// looksLikePodSpec asks for an image, which tells a pod from a policy's pattern or patch for one.
func looksLikePodSpec(v *graph.Value) bool {
	if !v.Is(graph.Map) {
		return false
	}
	for _, container := range v.Get("containers").Items() {
		if container.Is(graph.Map) && container.Get("image") != nil {
			return true
		}
	}
	return false
}

// Containers returns the pod's init, main and ephemeral containers.
func (p PodSpec) Containers() []Container {
	var containers []Container
	for _, list := range containerLists {
		for i, container := range p.Spec.Get(list).Items() {
			containers = append(containers, Container{p.Path.Key(list).Index(i), container})
		}
	}
	return containers
}

// Containers returns the containers of all the object's pod specs.
func (o *Object) Containers() []Container {
	var containers []Container
	for _, pod := range o.Pods() {
		containers = append(containers, pod.Containers()...)
	}
	return containers
}

// HidesContainers reports whether the object's containers cannot be read. The provider makes a whole
// list secret for one secret value in it, such as an env variable's.
func (o *Object) HidesContainers() bool {
	return slices.ContainsFunc(o.Pods(), func(pod PodSpec) bool {
		return slices.ContainsFunc(containerLists, func(list string) bool { return pod.Spec.Get(list).Is(graph.Hidden) })
	})
}

// String names the container for a message.
func (c Container) String() string {
	if name := c.Get("name"); name.Identity() != "" && !name.Secret {
		return "container " + name.Display()
	}
	return c.Path[len(c.Path)-2:].String()
}

// Variable names the container's i-th env entry for a message: by its place, if its name is secret.
func (c Container) Variable(i int) string {
	path := graph.Keys("env").Index(i)
	if name := c.At(path).Get("name"); name.Identity() != "" && !name.Secret {
		return name.Display()
	}
	return "the variable of " + path.String()
}

// Counterpart finds the container of the same name and list in another state of the object.
func (c Container) Counterpart(properties *graph.Value) *graph.Value {
	return Named(properties.At(c.Path[:len(c.Path)-1]), c.Get("name").Identity())
}

// Named returns the item of a list that has the name, or nil.
func Named(list *graph.Value, name string) *graph.Value {
	for _, item := range list.Items() {
		if name != "" && item.Get("name").Identity() == name {
			return item
		}
	}
	return nil
}

// LongRunning reports whether the object keeps pods running, unlike a Job, which is meant to end.
func (o *Object) LongRunning() bool {
	switch o.Kind {
	case Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController:
		return true
	case Pod:
		policy := o.Inputs.Get("spec", "restartPolicy").Str()
		return policy != "Never" && policy != "OnFailure"
	}
	return o.Kind.IsCustom() && len(o.Pods()) > 0
}

// InTemplate reports whether a change at the path touches one of the object's pod templates.
func (o *Object) InTemplate(path graph.Path) bool {
	return slices.ContainsFunc(o.Pods(), func(p PodSpec) bool { return p.Template.Overlaps(path) })
}

// Selects reports whether a Service sends traffic to a workload's pods.
func (o *Object) Selects(workload *Object) bool {
	selector := o.Inputs.Get("spec", "selector")
	if selector.Len() == 0 || len(workload.Pods()) == 0 || workload.Kind.IsCustom() ||
		o.Settings.Cluster != workload.Settings.Cluster || o.Namespace.Identity() != workload.Namespace.Identity() {
		return false
	}
	labels := workload.Inputs.At(workload.Pods()[0].Template).Get("metadata", "labels")
	if workload.Kind == Pod {
		labels = workload.Inputs.Get("metadata", "labels")
	}
	return hasLabels(labels, selector)
}

func hasLabels(labels, wanted *graph.Value) bool {
	for key, value := range wanted.Entries() {
		if value.Identity() == "" || labels.Get(key).Identity() != value.Identity() {
			return false
		}
	}
	return wanted.Closed()
}
