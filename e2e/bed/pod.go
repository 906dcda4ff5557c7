package bed

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// pod has the fields of a Pod that decide whether it can start, and with what.
type pod struct {
	Metadata objectMeta
	Spec     struct {
		NodeName, RestartPolicy, ServiceAccountName string
		InitContainers, Containers                  []container
		Volumes                                     []volume
	}
	Status struct{ Phase string }
}

type container struct {
	Name, Image   string
	Command, Args []string
	VolumeMounts  []volumeMount
	EnvFrom       []struct {
		Prefix                  string
		ConfigMapRef, SecretRef *reference
	}
	Env []struct {
		Name, Value string
		ValueFrom   struct {
			ConfigMapKeyRef, SecretKeyRef *reference
			FieldRef                      *struct{ FieldPath string }
		}
	}
}

type volumeMount struct{ Name string }

type volume struct {
	Name                  string
	ConfigMap, Secret     *reference
	Projected             struct{ Sources []volume }
	CSI                   struct{ NodePublishSecretRef *reference }
	PersistentVolumeClaim struct{ ClaimName string }
}

// A reference is any of the ways in which a pod names a ConfigMap or a Secret.
type reference struct {
	Name, SecretName, Key string
	Items                 []struct{ Key string }
	Optional              bool
}

type waiting struct{ reason, message string }

// A launch gathers what a pod's containers start with. It keeps the first obstacle and the first error.
type launch struct {
	api  *client
	pod  pod
	env  map[string]map[string]string
	args map[string][]string
	wait *waiting
	err  error
}

// prepare does what the kubelet does before it starts containers: it mounts, then resolves variables.
func prepare(api *client, p pod) (*launch, *waiting, error) {
	l := &launch{api: api, pod: p, env: map[string]map[string]string{}, args: map[string][]string{}}
	containers := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
	for _, v := range p.Spec.Volumes {
		if slices.ContainsFunc(containers, func(c container) bool { return slices.Contains(c.VolumeMounts, volumeMount{v.Name}) }) {
			l.mount(v)
		}
	}
	for _, c := range containers {
		l.env[c.Name] = l.environment(c)
		for _, arg := range slices.Concat(c.Command, c.Args) {
			l.args[c.Name] = append(l.args[c.Name], expand(arg, l.env[c.Name]))
		}
	}
	return l, l.wait, l.err
}

const (
	mountFailed = "ContainerCreating"
	envFailed   = "CreateContainerConfigError"
)

func (l *launch) mount(v volume) {
	l.read(mountFailed, "ConfigMap", v.ConfigMap)
	l.read(mountFailed, "Secret", v.Secret)
	l.read(mountFailed, "Secret", v.CSI.NodePublishSecretRef)
	for _, source := range v.Projected.Sources {
		l.mount(source)
	}
}

func (l *launch) environment(c container) map[string]string {
	env := map[string]string{}
	for _, from := range c.EnvFrom {
		for _, data := range []map[string]string{l.read(envFailed, "ConfigMap", from.ConfigMapRef), l.read(envFailed, "Secret", from.SecretRef)} {
			for key, value := range data {
				env[from.Prefix+key] = value
			}
		}
	}
	for _, v := range c.Env {
		kind, ref := "ConfigMap", v.ValueFrom.ConfigMapKeyRef
		if ref == nil {
			kind, ref = "Secret", v.ValueFrom.SecretKeyRef
		}
		switch {
		case ref != nil:
			if value, ok := l.read(envFailed, kind, ref)[ref.Key]; ok {
				env[v.Name] = value
			}
		case v.ValueFrom.FieldRef != nil:
			env[v.Name] = map[string]string{
				"metadata.name": l.pod.Metadata.Name, "metadata.namespace": l.pod.Metadata.Namespace,
				"metadata.uid": l.pod.Metadata.UID, "spec.nodeName": l.pod.Spec.NodeName,
				"spec.serviceAccountName": l.pod.Spec.ServiceAccountName,
			}[v.ValueFrom.FieldRef.FieldPath]
		default:
			env[v.Name] = expand(v.Value, env)
		}
	}
	return env
}

// read returns the data of the object that ref names, and makes the pod wait if something required is missing.
func (l *launch) read(reason, kind string, ref *reference) map[string]string {
	if ref == nil || l.wait != nil || l.err != nil {
		return nil
	}
	name, namespace := ref.Name+ref.SecretName, l.pod.Metadata.Namespace
	var object struct{ Data, BinaryData map[string]string }
	err := l.api.get(Path("v1", strings.ToLower(kind)+"s", namespace, name), &object)
	if err != nil && !IsNotFound(err) {
		l.err = err
		return nil
	}
	if kind == "Secret" {
		for key, encoded := range object.Data {
			// The API server has validated the encoding.
			value, _ := base64.StdEncoding.DecodeString(encoded)
			object.Data[key] = string(value)
		}
	}
	if ref.Optional {
		return object.Data
	}
	if err != nil {
		l.wait = &waiting{reason, fmt.Sprintf("%s %q not found", strings.ToLower(kind), name)}
		return nil
	}
	keys := []string{ref.Key}
	for _, item := range ref.Items {
		keys = append(keys, item.Key)
	}
	for _, key := range keys {
		_, asText := object.Data[key]
		_, asBytes := object.BinaryData[key]
		mountable := asBytes && reason == mountFailed
		if key != "" && !asText && !mountable {
			l.wait = &waiting{reason, fmt.Sprintf("couldn't find key %s in %s %s/%s", key, kind, namespace, name)}
			return nil
		}
	}
	return object.Data
}

// expand replaces $(NAME) as Kubernetes does: $$ is one $, and an undefined name stays as it is written.
func expand(text string, env map[string]string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexByte(after, ')')
		if !strings.HasPrefix(after, "(") || end < 0 {
			out.WriteByte('$')
			text = strings.TrimPrefix(after, "$")
			continue
		}
		value, defined := env[after[1:end]]
		if !defined {
			value = "$" + after[:end+1]
		}
		out.WriteString(value)
		text = after[end+1:]
	}
}
