package bed

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const nodeName = "bed"

// A Pod is what the kubelet's stand-in knows of a pod, now or when it was deleted.
type Pod struct {
	Namespace, Name string
	// Workload is the name of the pod's Deployment or other owner, or its own if it has none.
	Workload string
	Labels   map[string]string
	// Waiting says why the pod cannot start, in the kubelet's words. It is empty once it has.
	Waiting string
	// Waited is the last value of Waiting that was not empty.
	Waited string
	// Env holds each container's variables as they were when it started.
	Env map[string]map[string]string
	// Args holds each container's command and arguments, with $(VAR) expanded.
	Args map[string][]string
	// Started and Deleted are zero until that happens.
	Started, Deleted time.Time

	uid string
}

// Running reports whether the pod has started and has not been deleted.
func (p Pod) Running() bool { return !p.Started.IsZero() && p.Deleted.IsZero() }

// Getenv returns a variable from the first container, by name, that has it.
func (p Pod) Getenv(name string) (value string, ok bool) {
	for _, container := range slices.Sorted(maps.Keys(p.Env)) {
		if value, ok = p.Env[container][name]; ok {
			break
		}
	}
	return value, ok
}

// Pods returns every pod that the namespace has ever had, oldest first.
func (c *Cluster) Pods(namespace string) []Pod {
	c.kubelet.mu.Lock()
	defer c.kubelet.mu.Unlock()
	var pods []Pod
	for _, p := range c.kubelet.history[namespace] {
		pods = append(pods, *p)
	}
	return pods
}

// AwaitPod waits until the namespace has had a pod that matches, and returns it.
func (c *Cluster) AwaitPod(t testing.TB, namespace string, matches func(Pod) bool) (found Pod) {
	t.Helper()
	Eventually(t, func() error {
		pods := c.Pods(namespace)
		i := slices.IndexFunc(pods, matches)
		if i < 0 {
			return fmt.Errorf("no such pod among %+v", pods)
		}
		found = pods[i]
		return nil
	})
	return found
}

// kubelet stands in for the scheduler and the kubelet of a cluster's one node. It runs nothing.
type kubelet struct {
	api *client

	mu      sync.Mutex
	history map[string][]*Pod // by namespace
	started int
}

func startKubelet(ctx context.Context, api *client) (*kubelet, error) {
	capacity := Object{"cpu": "1k", "memory": "1Ti", "pods": "100k"}
	err := api.post(Path("v1", "nodes", "", ""), Object{
		"metadata": Object{"name": nodeName, "labels": Object{
			"kubernetes.io/hostname": nodeName, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		}},
		"status": Object{"capacity": capacity, "conditions": []Object{{"type": "Ready", "status": "True"}}},
	})
	if err != nil {
		return nil, err
	}
	k := &kubelet{api: api, history: map[string][]*Pod{}}
	pods := control(ctx, api, "v1", "pods", k.sync)
	// A pod that was never bound, or is deleted by force, goes without the kubelet's help.
	go api.watch(Path("v1", "pods", "", ""), func(meta objectMeta, deleted bool) {
		if deleted {
			k.record(meta, markDeleted)
		}
	})
	for _, plural := range []string{"configmaps", "secrets", "persistentvolumeclaims"} {
		go api.watch(Path("v1", plural, "", ""), func(meta objectMeta, _ bool) {
			for _, key := range k.notStarted(meta.Namespace) {
				pods.add(key)
			}
		})
	}
	return k, nil
}

func markDeleted(p *Pod) {
	if p.Deleted.IsZero() {
		p.Deleted = time.Now()
	}
}

func waitFor(reason, message string) func(*Pod) {
	return func(p *Pod) {
		p.Waiting = reason + ": " + message
		p.Waited = p.Waiting
	}
}

func (k *kubelet) notStarted(namespace string) []objectKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	var keys []objectKey
	for _, p := range k.history[namespace] {
		if p.Started.IsZero() && p.Deleted.IsZero() {
			keys = append(keys, objectKey{namespace, p.Name})
		}
	}
	return keys
}

// record edits a pod's entry in the history, adding it first if it is new.
func (k *kubelet) record(meta objectMeta, edit func(*Pod)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	pods := k.history[meta.Namespace]
	i := slices.IndexFunc(pods, func(p *Pod) bool { return p.uid == meta.UID })
	if i < 0 {
		i = len(pods)
		pods = append(pods, &Pod{Namespace: meta.Namespace, Name: meta.Name, Workload: workloadOf(meta), Labels: meta.Labels, uid: meta.UID})
		k.history[meta.Namespace] = pods
	}
	edit(pods[i])
}

func workloadOf(pod objectMeta) string {
	if len(pod.OwnerReferences) == 0 {
		return pod.Name
	}
	return strings.TrimSuffix(pod.OwnerReferences[0].Name, "-"+pod.Labels["pod-template-hash"])
}

func (k *kubelet) sync(path string, p pod) error {
	if p.Metadata.DeletionTimestamp != "" {
		k.record(p.Metadata, markDeleted)
		return k.api.do(http.MethodDelete, path, Object{"gracePeriodSeconds": 0, "preconditions": Object{"uid": p.Metadata.UID}}, nil)
	}
	if p.Status.Phase != "Pending" {
		return nil
	}
	// Recorded before its needs are read, so that no change to them can slip by unnoticed.
	k.record(p.Metadata, func(*Pod) {})
	if p.Spec.NodeName == "" {
		return k.schedule(path, p)
	}
	started, wait, err := prepare(k.api, p)
	if err != nil {
		return err
	}
	if wait != nil {
		k.record(p.Metadata, waitFor(wait.reason, wait.message))
		state := Object{"waiting": Object{"reason": wait.reason, "message": wait.message}}
		return k.setStatus(path, p, Object{"conditions": conditions(false), "containerStatuses": statuses(p, state, false)})
	}
	var address string
	k.record(p.Metadata, func(entry *Pod) {
		entry.Waiting, entry.Env, entry.Args, entry.Started = "", started.env, started.args, time.Now()
		k.started++
		// From the range set aside for benchmarks. Nothing ever dials it.
		address = fmt.Sprintf("198.18.%d.%d", k.started/250%250, k.started%250+1)
	})
	return k.run(path, p, address)
}

// schedule binds the pod to the node once its claims are bound.
func (k *kubelet) schedule(path string, p pod) error {
	obstacle, err := claimObstacle(k.api, p)
	if err != nil {
		return err
	}
	if obstacle == "" {
		return k.api.post(path+"/binding", Object{
			"metadata": Object{"name": p.Metadata.Name},
			"target":   Object{"kind": "Node", "name": nodeName},
		})
	}
	k.record(p.Metadata, waitFor("Unschedulable", obstacle))
	return k.setStatus(path, p, Object{"conditions": []Object{
		{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": obstacle},
	}})
}

// run reports the pod as Ready or, if it is not meant to keep running, as complete.
func (k *kubelet) run(path string, p pod, address string) error {
	now := time.Now().UTC().Format(time.RFC3339)
	phase, ready, state := "Running", true, Object{"running": Object{"startedAt": now}}
	if p.Spec.RestartPolicy != "Always" {
		phase, ready = "Succeeded", false
		state = Object{"terminated": Object{"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}}
	}
	readiness := conditions(ready)
	for _, condition := range readiness {
		condition["lastTransitionTime"] = now
	}
	return k.setStatus(path, p, Object{
		"phase": phase, "startTime": now, "podIP": address, "podIPs": []Object{{"ip": address}},
		"conditions": readiness, "containerStatuses": statuses(p, state, ready),
	})
}

func (k *kubelet) setStatus(path string, p pod, status Object) error {
	// The uid keeps a StatefulSet's next pod of the same name from getting this one's status.
	return k.api.patch(path+"/status", Object{"metadata": Object{"uid": p.Metadata.UID}, "status": status})
}

func conditions(ready bool) []Object {
	status := "False"
	if ready {
		status = "True"
	}
	return []Object{
		{"type": "PodScheduled", "status": "True"}, {"type": "Initialized", "status": "True"},
		{"type": "ContainersReady", "status": status}, {"type": "Ready", "status": status},
	}
}

func statuses(p pod, state Object, ready bool) []Object {
	var all []Object
	for _, c := range p.Spec.Containers {
		all = append(all, Object{"name": c.Name, "image": c.Image, "ready": ready, "started": ready, "state": state})
	}
	return all
}
