package bed_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

func create(t *testing.T, cluster *bed.Cluster, path string, object bed.Object) {
	t.Helper()
	// A Pod is refused until its namespace has a default ServiceAccount.
	bed.Eventually(t, func() error { return cluster.Do(http.MethodPost, path, object, nil) })
}

func remove(t *testing.T, cluster *bed.Cluster, path string) {
	t.Helper()
	if err := cluster.Do(http.MethodDelete, path, nil, nil); err != nil {
		t.Fatal(err)
	}
}

func named(name string) bed.Object { return bed.Object{"name": name} }

func TestPulumiWaitsForEveryKindOfWorkload(t *testing.T) {
	t.Parallel()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "rollout")
	program, err := os.ReadFile("testdata/workloads.yaml")
	if err != nil {
		t.Fatal(err)
	}
	stack := bed.NewStack(t, cluster, "rollout", "dev")
	releases := func() map[string]string {
		running := map[string]string{}
		for _, pod := range cluster.Pods("rollout") {
			if pod.Running() {
				running[pod.Workload], _ = pod.Getenv("RELEASE")
			}
		}
		return running
	}
	for _, release := range []string{"one", "two"} {
		stack.SetProgram(strings.ReplaceAll(string(program), "%RELEASE%", release))
		result := stack.Up("--skip-preview").MustSucceed()
		t.Logf("up: %v of CPU in %v", result.CPU, result.Elapsed)
		want := map[string]string{"web": release, "agent": release, "db": release, "migrate": ""}
		if diff := cmp.Diff(want, releases()); diff != "" {
			t.Errorf("running pods (-want +got):\n%s", diff)
		}
	}

	mark := cluster.Mark(t)
	result := stack.Preview().MustSucceed()
	t.Logf("preview: %v of CPU in %v", result.CPU, result.Elapsed)
	if writes := cluster.WritesSince(t, mark, "rollout"); len(writes) > 0 {
		t.Errorf("a preview wrote %v", writes)
	}
	stack.Destroy().MustSucceed()
	deleted := cluster.WritesSince(t, mark, "rollout").Deletes().Strings()
	slices.Sort(deleted)
	want := []string{"delete daemonsets/agent", "delete deployments/web", "delete jobs/migrate", "delete services/web", "delete statefulsets/db"}
	if diff := cmp.Diff(want, deleted); diff != "" {
		t.Errorf("deletes (-want +got):\n%s", diff)
	}
}

func TestPodWaitsForWhatItNeeds(t *testing.T) {
	t.Parallel()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "needs")
	create(t, cluster, bed.Path("v1", "pods", "needs", ""), bed.Object{"metadata": named("app"), "spec": bed.Object{
		"containers": []bed.Object{{
			"name": "app", "image": "app",
			"envFrom": []bed.Object{{"prefix": "CFG_", "configMapRef": named("settings")}},
			"env": []bed.Object{
				{"name": "TOKEN", "valueFrom": bed.Object{"secretKeyRef": bed.Object{"name": "auth", "key": "token"}}},
				{"name": "SPARE", "valueFrom": bed.Object{"secretKeyRef": bed.Object{"name": "none", "key": "k", "optional": true}}},
				{"name": "TEXT", "value": "$(CFG_MODE) $(TOKEN) $(LATER) $$(TOKEN) $5 $(open"},
				{"name": "LATER", "value": "x"},
			},
		}},
	}})
	waitsFor := func(reason string) {
		t.Helper()
		cluster.AwaitPod(t, "needs", func(p bed.Pod) bool { return p.Waiting == "CreateContainerConfigError: "+reason })
	}
	waitsFor(`configmap "settings" not found`)
	create(t, cluster, bed.Path("v1", "configmaps", "needs", ""), bed.Object{"metadata": named("settings"), "data": bed.Object{"MODE": "fast"}})
	waitsFor(`secret "auth" not found`)
	create(t, cluster, bed.Path("v1", "secrets", "needs", ""), bed.Object{"metadata": named("auth")})
	waitsFor("couldn't find key token in Secret needs/auth")
	if err := cluster.Do(http.MethodPatch, bed.Path("v1", "secrets", "needs", "auth"), bed.Object{"stringData": bed.Object{"token": "t"}}, nil); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"CFG_MODE": "fast", "TOKEN": "t", "LATER": "x", "TEXT": "fast t $(LATER) $(TOKEN) $5 $(open"}
	if diff := cmp.Diff(want, cluster.AwaitPod(t, "needs", bed.Pod.Running).Env["app"]); diff != "" {
		t.Errorf("env (-want +got):\n%s", diff)
	}
}

func TestClaimOutlivesItsDeletionWhileAPodUsesIt(t *testing.T) {
	t.Parallel()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "claims")
	create(t, cluster, bed.Path("storage.k8s.io/v1", "storageclasses", "", ""), bed.Object{
		"metadata": named("lazy"), "provisioner": bed.Provisioner, "volumeBindingMode": "WaitForFirstConsumer",
	})
	create(t, cluster, bed.Path("v1", "persistentvolumeclaims", "claims", ""), bed.Object{"metadata": named("data"), "spec": bed.Object{
		"storageClassName": "lazy", "accessModes": []string{"ReadWriteOnce"}, "resources": bed.Object{"requests": bed.Object{"storage": "1Gi"}},
	}})
	create(t, cluster, bed.Path("v1", "pods", "claims", ""), bed.Object{"metadata": named("db"), "spec": bed.Object{
		"containers": []bed.Object{{"name": "db", "image": "db"}},
		"volumes":    []bed.Object{{"name": "data", "persistentVolumeClaim": bed.Object{"claimName": "data"}}},
	}})
	cluster.AwaitPod(t, "claims", bed.Pod.Running)

	claim := bed.Path("v1", "persistentvolumeclaims", "claims", "data")
	remove(t, cluster, claim)
	held := cluster.Get(t, claim)
	if got := held.Text("metadata", "finalizers", "0"); got != "kubernetes.io/pvc-protection" {
		t.Fatalf("the claim in use is held by %q", got)
	}
	remove(t, cluster, bed.Path("v1", "pods", "claims", "db"))
	bed.Eventually(t, func() error {
		if volume := cluster.Get(t, bed.Path("v1", "persistentvolumes", "", held.Text("spec", "volumeName"))); volume != nil {
			return fmt.Errorf("the volume is still there: %v", volume)
		}
		return nil
	})
}

func TestWebhookAnswersOnlyOnceItHasAPod(t *testing.T) {
	t.Parallel()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "hooked")
	labels := bed.Object{"app": "hook"}
	create(t, cluster, bed.Path("v1", "services", "hooked", ""), bed.Object{"metadata": named("hook"), "spec": bed.Object{
		"selector": labels, "ports": []bed.Object{{"port": 443}},
	}})
	create(t, cluster, bed.Path("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", "", ""), bed.Object{
		"metadata": named("hooked"), "webhooks": []bed.Object{{
			"name": "hook.k8sguard.test", "sideEffects": "None", "admissionReviewVersions": []string{"v1"},
			"clientConfig":   bed.Object{"service": bed.Object{"namespace": "hooked", "name": "hook"}},
			"objectSelector": bed.Object{"matchLabels": labels},
			"rules":          []bed.Object{{"apiGroups": []string{""}, "apiVersions": []string{"v1"}, "operations": []string{"CREATE"}, "resources": []string{"configmaps"}}},
		}},
	})
	admit := func() error {
		object := bed.Object{"metadata": bed.Object{"name": "checked", "labels": labels}}
		return cluster.Do(http.MethodPost, bed.Path("v1", "configmaps", "hooked", "")+"?dryRun=All", object, nil)
	}
	bed.Eventually(t, func() error {
		if err := admit(); !strings.Contains(fmt.Sprint(err), "connection refused") {
			return fmt.Errorf("want the webhook's refusal, got %q", fmt.Sprint(err))
		}
		return nil
	})
	create(t, cluster, bed.Path("v1", "pods", "hooked", ""), bed.Object{
		"metadata": bed.Object{"name": "hook", "labels": labels},
		"spec":     bed.Object{"containers": []bed.Object{{"name": "hook", "image": "hook"}}},
	})
	bed.Eventually(t, admit)
}

func TestInlineProgram(t *testing.T) {
	t.Parallel()
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "inline")
	mark := cluster.Mark(t)
	stack := bed.NewStack(t, cluster, "inline", "dev").Inline(func(ctx *pulumi.Context) error {
		var configMap pulumi.CustomResourceState
		inputs := pulumi.Map{
			"apiVersion": pulumi.String("v1"), "kind": pulumi.String("ConfigMap"),
			"metadata": pulumi.ToStringMap(map[string]string{"name": "settings", "namespace": "inline"}),
		}
		return ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "settings", inputs, &configMap, pulumi.Version(bed.ProviderVersion))
	})
	if _, err := stack.Up(t.Context()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"create configmaps/settings"}, cluster.WritesSince(t, mark, "inline").Strings()); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}
}
