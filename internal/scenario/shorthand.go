package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ProviderVersion is the version of the test bed's provider. Resources ask for it, as an SDK's do.
const ProviderVersion = "4.24.0"

type object = map[string]any

type kind struct {
	apiVersion    string
	clusterScoped bool
}

var kinds = map[string]kind{
	"ConfigMap": {"v1", false}, "Secret": {"v1", false}, "Service": {"v1", false}, "ServiceAccount": {"v1", false},
	"Pod": {"v1", false}, "PersistentVolumeClaim": {"v1", false}, "PersistentVolume": {"v1", true}, "Namespace": {"v1", true},
	"Deployment": {"apps/v1", false}, "StatefulSet": {"apps/v1", false}, "DaemonSet": {"apps/v1", false},
	"Job": {"batch/v1", false}, "CronJob": {"batch/v1", false},
	"Role": {"rbac.authorization.k8s.io/v1", false}, "RoleBinding": {"rbac.authorization.k8s.io/v1", false},
	"ClusterRole": {"rbac.authorization.k8s.io/v1", true}, "ClusterRoleBinding": {"rbac.authorization.k8s.io/v1", true},
	"Ingress": {"networking.k8s.io/v1", false}, "IngressClass": {"networking.k8s.io/v1", true},
	"HorizontalPodAutoscaler":        {"autoscaling/v2", false},
	"StorageClass":                   {"storage.k8s.io/v1", true},
	"PriorityClass":                  {"scheduling.k8s.io/v1", true},
	"RuntimeClass":                   {"node.k8s.io/v1", true},
	"CustomResourceDefinition":       {"apiextensions.k8s.io/v1", true},
	"ValidatingWebhookConfiguration": {"admissionregistration.k8s.io/v1", true},
	"MutatingWebhookConfiguration":   {"admissionregistration.k8s.io/v1", true},
}

// The resources that are not one Kubernetes object.
var otherTypes = map[string]string{
	"Provider": "pulumi:providers:kubernetes",
	"Bundle":   "kubernetes:yaml/v2:ConfigGroup",
	"Release":  "kubernetes:helm.sh/v3:Release",
	"Chart":    "kubernetes:helm.sh/v4:Chart",
}

var (
	optionKeys    = strings.Fields("aliases customTimeouts deleteBeforeReplace deletedWith dependsOn ignoreChanges parent protect provider replaceOnChanges retainOnDelete version")
	containerKeys = strings.Fields("args command env envFrom image volumeMounts")
	podKeys       = strings.Fields("imagePullSecrets initContainers priorityClassName runtimeClassName serviceAccountName volumes")
)

// expand turns each resource that is written as `name: !Kind {...}` into ordinary Pulumi YAML.
func expand(program string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(program), &document); err != nil || len(document.Content) == 0 {
		return "", err
	}
	top := document.Content[0].Content
	for i := 0; i < len(top); i += 2 {
		if top[i].Value != "resources" {
			continue
		}
		resources := top[i+1].Content
		for j := 0; j < len(resources); j += 2 {
			if err := expandNode(resources[j+1], resources[j].Value, resource); err != nil {
				return "", err
			}
		}
	}
	dropComments(&document)
	text, err := yaml.Marshal(&document)
	return string(text), err
}

func dropComments(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	for _, child := range node.Content {
		dropComments(child)
	}
}

// expandNode rewrites a tagged node with build, after turning the tagged nodes inside it into manifests.
func expandNode(node *yaml.Node, name string, build func(tag, name string, fields object) (object, error)) error {
	for _, child := range node.Content {
		if err := expandNode(child, name, manifest); err != nil {
			return err
		}
	}
	if !strings.HasPrefix(node.Tag, "!") || strings.HasPrefix(node.Tag, "!!") {
		return nil
	}
	tag, fields := node.Tag[1:], object{}
	node.Tag = "!!map"
	if err := node.Decode(&fields); err != nil {
		return err
	}
	expanded, err := build(tag, name, fields)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return node.Encode(expanded)
}

func resource(tag, name string, fields object) (object, error) {
	options := merge(object{"version": ProviderVersion}, take(fields, optionKeys...))
	if token, ok := otherTypes[tag]; ok {
		return object{"type": token, "properties": fields, "options": options}, nil
	}
	properties, err := manifest(tag, name, fields)
	if err != nil {
		return nil, err
	}
	apiVersion := kinds[strings.TrimSuffix(tag, "Patch")].apiVersion
	if apiVersion == "v1" {
		apiVersion = "core/v1"
	}
	take(properties, "apiVersion", "kind")
	return object{"type": "kubernetes:" + apiVersion + ":" + tag, "properties": properties, "options": options}, nil
}

func manifest(tag, name string, fields object) (object, error) {
	kindName, isPatch := strings.CutSuffix(tag, "Patch")
	k, ok := kinds[kindName]
	if !ok {
		return nil, fmt.Errorf("no shorthand for !%s", tag)
	}
	metadata := merge(object{"name": name, "namespace": Namespace}, take(fields, "name", "namespace", "labels", "annotations"))
	if k.clusterScoped {
		delete(metadata, "namespace")
	}
	if take(fields, "auto")["auto"] == true {
		delete(metadata, "name")
	}
	result := object{"apiVersion": k.apiVersion, "kind": kindName, "metadata": metadata}
	if !isPatch {
		if spec := defaultSpec(kindName, name, fields); spec != nil {
			result["spec"] = spec
		}
	}
	return merge(result, fields), nil
}

// defaultSpec returns the least spec that a kind needs, with the fields that belong deep inside it moved there.
func defaultSpec(kind, name string, fields object) object {
	labels := merge(object{"app": name}, take(fields, "app"))
	switch kind {
	case "Pod":
		return podSpec(fields)
	case "Deployment", "DaemonSet", "StatefulSet":
		spec := object{"selector": object{"matchLabels": labels}, "template": template(labels, fields)}
		if kind == "StatefulSet" {
			spec["serviceName"] = name
		}
		return spec
	case "Job", "CronJob":
		spec := object{"template": merge(template(labels, fields), object{"spec": object{"restartPolicy": "Never"}})}
		if kind == "CronJob" {
			return object{"schedule": "@daily", "jobTemplate": object{"spec": spec}}
		}
		return spec
	case "Service":
		return object{"selector": labels, "ports": []any{object{"port": 80}}}
	case "PersistentVolumeClaim":
		return object{"accessModes": []any{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "1Gi"}}}
	case "CustomResourceDefinition":
		return definitionSpec(take(fields, "defines")["defines"])
	}
	return nil
}

func template(labels, fields object) object {
	metadata := object{"labels": maps.Clone(labels)}
	if annotations, ok := take(fields, "podAnnotations")["podAnnotations"]; ok {
		metadata["annotations"] = annotations
	}
	return object{"metadata": metadata, "spec": podSpec(fields)}
}

// podSpec has a container called app, which mounts every volume unless told otherwise, and any sidecars.
func podSpec(fields object) object {
	spec, container := take(fields, podKeys...), object{"name": "app", "image": "app"}
	if volumes, ok := spec["volumes"].([]any); ok {
		var mounts []object
		for _, volume := range volumes {
			if volume, ok := volume.(object); ok {
				mounts = append(mounts, object{"name": volume["name"], "mountPath": fmt.Sprint("/mnt/", volume["name"])})
			}
		}
		container["volumeMounts"] = mounts
	}
	sidecars, _ := take(fields, "sidecars")["sidecars"].([]any)
	spec["containers"] = slices.Concat([]any{merge(container, take(fields, containerKeys...))}, sidecars)
	return spec
}

// definitionSpec defines a kind that accepts any content, in the group shop.example.com.
func definitionSpec(kind any) object {
	schema := object{"type": "object", "x_kubernetes_preserve_unknown_fields": true}
	return object{
		"group": Namespace + ".example.com", "scope": "Namespaced",
		"names":    object{"kind": kind, "plural": strings.ToLower(fmt.Sprint(kind)) + "s"},
		"versions": []any{object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": schema}}},
	}
}

// take moves some keys out of fields.
func take(fields object, keys ...string) object {
	taken := object{}
	for _, key := range keys {
		if value, ok := fields[key]; ok {
			taken[key] = value
			delete(fields, key)
		}
	}
	return taken
}

// merge lays over onto base, as a JSON merge patch does.
func merge(base, over object) object {
	for key, value := range over {
		old, wasObject := base[key].(object)
		switch next, isObject := value.(object); {
		case value == nil:
			delete(base, key)
		case wasObject && isObject:
			merge(old, next)
		default:
			base[key] = value
		}
	}
	return base
}
