package rules

import (
	"testing"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

func TestRestartAdvice(t *testing.T) {
	object := func(kind kube.Type, name *graph.Value) *kube.Object {
		return &kube.Object{Resource: &graph.Resource{}, Kind: kind, ObjectName: name, Namespace: graph.NewString("shop")}
	}
	web, db := object(kube.Deployment, graph.NewString("web")), object(kube.StatefulSet, graph.NewString("db.eu-1"))
	manual := object(kube.StatefulSet, graph.NewString("vault"))
	manual.Inputs = graph.NewMap().With(graph.NewString("OnDelete"), "spec", "updateStrategy", "type")
	const unnamed = "run kubectl rollout restart deployment/NAME -n shop after the update"
	for name, c := range map[string]struct {
		workloads []*kube.Object
		want      string
	}{
		"sorted, once each": {[]*kube.Object{db, web, web}, "run kubectl rollout restart deployment/web statefulset/db.eu-1 -n shop after the update"},
		"too many to list":  {[]*kube.Object{db, web, web, web, web}, "run kubectl rollout restart on each after the update"},
		"has no rollout":    {[]*kube.Object{web, object(kube.Pod, graph.NewString("one"))}, "restart the pods after the update"},
		"updates OnDelete":  {[]*kube.Object{manual}, "restart the pods after the update"},
		"secret name":       {[]*kube.Object{object(kube.Deployment, graph.NewString("hunter2").MarkSecret())}, unnamed},
		"unknown name":      {[]*kube.Object{object(kube.Deployment, graph.NewUnknown())}, unnamed},
		"shell syntax":      {[]*kube.Object{object(kube.Deployment, graph.NewString("a;b"))}, unnamed},
		"like a flag":       {[]*kube.Object{object(kube.Deployment, graph.NewString("--all"))}, unnamed},
	} {
		if got := restartAdvice(c.workloads); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
