package differential

import (
	"encoding/base64"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type (
	object = pulumi.Map
	list   = pulumi.Array
	text   = pulumi.String
)

// A kind says how a member becomes a Kubernetes object.
type kind struct {
	token string
	// weight is how often it is drawn, and rootWeight how often as a group's first member.
	weight, rootWeight int
	waits, global      bool
	// paths are inputs worth naming in ignoreChanges and replaceOnChanges.
	paths []string
	body  func(content) object
}

// content is what a member puts into its object. values has its Value, then the outputs that it uses there.
type content struct {
	*member
	values []pulumi.StringInput
	frozen pulumi.StringInput
}

const component, patch, namespace, pod = "Component", "Patch", "Namespace", "Pod"

var (
	dataPaths     = []string{"data", "data.v0", "data.v1"}
	workloadPaths = []string{"spec", "spec.selector", "spec.selector.matchLabels", "spec.template", "spec.template.spec.containers[*].env"}
)

var kinds = map[string]kind{
	"ConfigMap": {token: "kubernetes:core/v1:ConfigMap", weight: 10, rootWeight: 30, paths: dataPaths, body: func(c content) object {
		body := c.sealed(object{"data": c.entries()})
		body["data"].(object)["frozen"] = c.frozen
		return c.optional(body, object{"binaryData": object{"b": text("Yg==")}})
	}},
	"Secret": {token: "kubernetes:core/v1:Secret", weight: 6, rootWeight: 14, paths: append([]string{"type"}, dataPaths...), body: func(c content) object {
		body := c.sealed(object{"type": pulumi.Sprintf("example.com/%s", c.frozen)})
		if c.Variant == 0 {
			body["stringData"] = pulumi.ToSecret(c.entries())
			return body
		}
		encoded := object{}
		for i, value := range c.values {
			encoded[fmt.Sprint("v", i)] = value.ToStringOutput().ApplyT(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })
		}
		body["data"] = pulumi.ToSecret(encoded)
		return body
	}},
	"Deployment": {token: "kubernetes:apps/v1:Deployment", weight: 14, rootWeight: 5, waits: true, paths: workloadPaths, body: func(c content) object {
		return c.workload(object{"replicas": pulumi.Int(0)}, object{"revisionHistoryLimit": pulumi.Int(3)})
	}},
	"StatefulSet": {token: "kubernetes:apps/v1:StatefulSet", weight: 6, rootWeight: 4, waits: true, paths: workloadPaths, body: func(c content) object {
		claim := object{"metadata": object{"name": text("disk")}, "spec": claimSpec(text("standard"), "1Gi")}
		return c.workload(object{"replicas": pulumi.Int(0), "serviceName": text("peers")},
			object{"revisionHistoryLimit": pulumi.Int(3)}, object{"volumeClaimTemplates": list{claim}})
	}},
	"DaemonSet": {token: "kubernetes:apps/v1:DaemonSet", weight: 4, rootWeight: 2, waits: true, paths: workloadPaths, body: func(c content) object {
		return c.workload(object{}, object{"minReadySeconds": pulumi.Int(3)})
	}},
	"Job": {token: "kubernetes:batch/v1:Job", weight: 5, rootWeight: 4, waits: true, paths: []string{"spec", "spec.template", "spec.template.spec"}, body: func(c content) object {
		return object{"spec": c.optional(c.job(), object{"parallelism": pulumi.Int(2)}, object{"backoffLimit": pulumi.Int(2)})}
	}},
	"CronJob": {token: "kubernetes:batch/v1:CronJob", weight: 4, rootWeight: 1, paths: []string{"spec", "spec.jobTemplate"}, body: func(c content) object {
		return object{"spec": c.optional(object{"schedule": text("0 0 * * *"), "jobTemplate": object{"spec": c.job()}}, object{"suspend": pulumi.Bool(true)})}
	}},
	pod: {token: "kubernetes:core/v1:Pod", weight: 4, rootWeight: 3, waits: true, paths: []string{"spec", "spec.containers", "spec.containers[0].env"}, body: func(c content) object {
		spec := object{"containers": list{c.container("main")}, "automountServiceAccountToken": pulumi.Bool(false), "hostname": c.frozen}
		return object{"spec": c.optional(spec, object{"activeDeadlineSeconds": pulumi.Int(86400)}, object{"initContainers": list{c.container("init")}})}
	}},
	"Service": {token: "kubernetes:core/v1:Service", weight: 5, rootWeight: 4, waits: true, paths: []string{"spec", "spec.selector", "spec.clusterIP"}, body: func(c content) object {
		spec := object{"selector": c.entries(), "ports": list{object{"name": c.frozen, "port": pulumi.Int(80)}}}
		return object{"spec": c.optional(spec, object{"clusterIP": text("None")})}
	}},
	"Claim": {token: "kubernetes:core/v1:PersistentVolumeClaim", weight: 3, rootWeight: 4, waits: true, paths: []string{"spec", "spec.storageClassName"}, body: func(c content) object {
		spec := claimSpec(c.frozen, map[bool]string{true: "1Gi", false: "2048Mi"}[c.Variant == 0])
		spec["selector"] = object{"matchLabels": c.entries()}
		return object{"spec": spec}
	}},
	"RoleBinding": {token: "kubernetes:rbac.authorization.k8s.io/v1:RoleBinding", weight: 4, rootWeight: 3, paths: []string{"roleRef", "subjects"}, body: func(c content) object {
		const rbac = text("rbac.authorization.k8s.io")
		return object{
			"roleRef": object{"apiGroup": rbac, "kind": text("Role"), "name": c.frozen},
			"subjects": c.each(func(_ int, value pulumi.StringInput) object {
				return object{"apiGroup": rbac, "kind": text("User"), "name": value}
			}),
		}
	}},
	"StorageClass": {token: "kubernetes:storage.k8s.io/v1:StorageClass", weight: 1, rootWeight: 2, global: true, paths: []string{"parameters", "provisioner"}, body: func(c content) object {
		return c.optional(object{"provisioner": pulumi.Sprintf("example.com/%s", c.frozen), "parameters": c.entries()}, object{"allowVolumeExpansion": pulumi.Bool(true)})
	}},
	namespace: {token: "kubernetes:core/v1:Namespace", rootWeight: 7, global: true, body: func(content) object { return object{} }},
	"Widget": {token: "kubernetes:example.com/v1:Widget", weight: 5, rootWeight: 3, paths: []string{"spec", "spec.selector", "spec.values.v0"}, body: func(c content) object {
		return object{"spec": c.optional(object{"selector": c.frozen, "values": c.entries()}, object{"extra": object{"deep": text("x")}})}
	}},
	patch: {token: "kubernetes:core/v1:ConfigMapPatch", weight: 4, rootWeight: 2, paths: dataPaths, body: func(c content) object {
		return object{"data": c.entries()}
	}},
	component: {token: "example:index:Component"},
}

func (c content) entries() object {
	entries := object{}
	for i, value := range c.values {
		entries[fmt.Sprint("v", i)] = value
	}
	return entries
}

func (c content) each(item func(int, pulumi.StringInput) object) list {
	var items list
	for i, value := range c.values {
		items = append(items, item(i, value))
	}
	return items
}

// optional adds the fields of the member's variant, if the kind has that many.
func (c content) optional(fields object, variants ...object) object {
	if c.Variant > 0 && c.Variant <= len(variants) {
		for key, value := range variants[c.Variant-1] {
			fields[key] = value
		}
	}
	return fields
}

func (c content) sealed(body object) object {
	if c.Immutable {
		body["immutable"] = pulumi.Bool(true)
	}
	return body
}

func (c content) container(name string) object {
	env := c.each(func(i int, value pulumi.StringInput) object {
		return object{"name": text(fmt.Sprint("V", i)), "value": value}
	})
	return object{"name": text(name), "image": text("example.com/app"), "env": env}
}

// template selects no node, so that a DaemonSet has no pods.
func (c content) template(restart string) object {
	return object{
		"metadata": object{"labels": object{"app": c.frozen}},
		"spec":     object{"containers": list{c.container("main")}, "restartPolicy": text(restart), "nodeSelector": object{"pool": text("none")}},
	}
}

func (c content) workload(spec object, variants ...object) object {
	spec["selector"], spec["template"] = object{"matchLabels": object{"app": c.frozen}}, c.template("Always")
	return object{"spec": c.optional(spec, variants...)}
}

func (c content) job() object {
	return object{"suspend": pulumi.Bool(true), "template": c.template("Never")}
}

func claimSpec(class pulumi.StringInput, size string) object {
	return object{"accessModes": list{text("ReadWriteOnce")}, "storageClassName": class, "resources": object{"requests": object{"storage": text(size)}}}
}
