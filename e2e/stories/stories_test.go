// Package stories runs the projects under examples on the real engine, and holds docs/stories.md to what they print.
package stories

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

const (
	createSettings = "create configmaps/settings-*"
	deleteSettings = "delete configmaps/settings-*"
)

func TestOldConfig(t *testing.T) {
	t.Parallel()
	const updateLauncher = "update deployments/launcher-*"
	target := func(e *example) []string {
		return []string{"--target", e.stack.URN("kubernetes:core/v1:ConfigMap", "settings")}
	}
	tell(t, "old-config", "hazard", func(e *example) {
		e.deploy()
		old := e.getenv("launcher", "WORKER_CONFIG")
		e.edit("mode", "fast")
		e.reported("warning deleted-while-referenced")
		e.lint()
		e.up(createSettings, updateLauncher, deleteSettings)
		e.wantWorker("queued", old, false)
		e.publish("go", "edit")

		e.edit("mode", "turbo")
		e.edit("replicas", "--", "-1")
		result, writes := e.update()
		result.MustFail()
		e.want("writes", writes, []string{createSettings, "refused " + updateLauncher})
		e.wantWorker("meanwhile", e.getenv("launcher", "WORKER_CONFIG"), true)
		e.edit("replicas", "1")
		e.unreported()
		e.up(updateLauncher, deleteSettings)
		e.wantWorker("retried", e.getenv("launcher", "WORKER_CONFIG"), true)
		e.publish("go", "retried")

		e.edit("mode", "eco")
		e.reported("error deleted-while-referenced", target(e)...)
		result, writes = e.update(target(e)...)
		result.MustSucceed()
		e.want("writes", writes, []string{createSettings, deleteSettings})
		e.wantWorker("next", e.getenv("launcher", "WORKER_CONFIG"), false)
		e.publish("go", "targeted")
	})
	tell(t, "old-config", "repaired", func(e *example) {
		e.deploy()
		old := e.getenv("launcher", "WORKER_CONFIG")
		e.lint()
		e.edit("mode", "fast")
		e.upClean(nil, createSettings, updateLauncher)
		e.wantWorker("queued", old, true)
		e.edit("mode", "eco")
		e.upClean(target(e), createSettings)
		e.wantWorker("next", e.getenv("launcher", "WORKER_CONFIG"), true)
		e.publish("go", "repaired")
	})
}

// wantWorker plays the launcher, since the test bed's pods run no code: it makes a pod that takes its
// variables from the ConfigMap.
func (e *example) wantWorker(name, configMap string, starts bool) {
	e.Helper()
	must(e.T, e.cluster.Do(http.MethodPost, bed.Path("v1", "pods", e.namespace, ""), bed.Object{
		"metadata": bed.Object{"name": name},
		"spec": bed.Object{"containers": []bed.Object{{
			"name": "worker", "image": "nginx", "envFrom": []bed.Object{{"configMapRef": bed.Object{"name": configMap}}},
		}}},
	}, nil))
	pod := e.cluster.AwaitPod(e, e.namespace, func(p bed.Pod) bool { return p.Name == name && (p.Running() || p.Waiting != "") })
	if pod.Running() != starts {
		e.Errorf("the worker %s should start: %v; it is %+v", name, starts, pod)
	}
	if pod.Running() {
		e.observe("a worker that is given %s starts", configMap)
	} else {
		e.observe("a worker that is given %s cannot start: %s", configMap, pod.Waiting)
	}
}

func TestLateArgs(t *testing.T) {
	t.Parallel()
	tell(t, "late-args", "hazard", func(e *example) {
		// The callback wins on a first run, because the database takes seconds to come up.
		e.configure("--secret", "password", "first")
		e.deploy()
		e.wantEnv("web", "PASSWORD", "first")
		e.lint("warning racy-args")
		e.edit("--secret", "password", "second")
		e.onSomeRun(func(int) bool { return slices.Equal(e.pack(), []string{"warning env-dropped"}) })
		var preview bed.Result
		e.onSomeRun(func(int) bool {
			preview = e.preview().MustSucceed()
			return !strings.Contains(e.plannedInputs(preview), "PASSWORD")
		})
		// The file hides the keys of the new Secret, so check cannot tell that this one stays.
		e.want("check's findings", e.checkPreview(preview, nil), nil)
		e.onSomeRun(func(attempt int) bool {
			if attempt > 0 {
				e.configure("--secret", "password", fmt.Sprint("attempt ", attempt))
			}
			// The writes are left out of the session, because they race too.
			e.stack.Up(e.flags("--skip-preview")...).MustSucceed()
			e.record("pulumi up --skip-preview", "")
			return e.getenv("web", "PASSWORD") == unset
		})
		e.wantEnv("web", "PASSWORD", unset)
		e.publish("go", "edit")
	})
	tell(t, "late-args", "repaired", func(e *example) {
		e.configure("--secret", "password", "first")
		e.deploy()
		e.lint()
		e.edit("--secret", "password", "second")
		e.upClean(nil, "create secrets/login-*", "update deployments/web-*", "delete secrets/login-*")
		e.wantEnv("web", "PASSWORD", "second")
		e.publish("go", "repaired")
	})
}

// plannedInputs returns the new inputs of every resource in a preview, as JSON.
func (e *example) plannedInputs(preview bed.Result) string {
	e.Helper()
	var plan struct {
		Steps []struct {
			NewState struct{ Inputs json.RawMessage }
		}
	}
	must(e.T, json.Unmarshal([]byte(preview.Stdout), &plan))
	return string(asJSON(plan))
}

// onSomeRun repeats a run until a race goes the wrong way, and keeps only that run in the session.
func (e *example) onSomeRun(lost func(attempt int) bool) {
	e.Helper()
	const attempts = 30
	before := e.session.String()
	for attempt := range attempts {
		e.session.Reset()
		e.session.WriteString(before)
		if lost(attempt) {
			e.Logf("the race was lost on run %d", attempt+1)
			return
		}
	}
	e.Fatalf("not seen in %d runs; the last one:\n%s", attempts, &e.session)
}

var panicLine = regexp.MustCompile(`panic: .*`)

func TestNodePort(t *testing.T) {
	t.Parallel()
	writes := []string{createSettings, "update services/api-*", deleteSettings}
	tell(t, "node-port", "hazard", func(e *example) {
		e.deploy()
		e.lint("warning server-assigned-field")
		e.edit("mode", "fast")
		if e.isGo() {
			crash := panicLine.FindString(e.stack.Preview(e.flags()...).MustFail().Output())
			e.want("panic", []string{crash}, []string{"panic: runtime error: invalid memory address or nil pointer dereference"})
			e.record("pulumi preview", crash)
			e.publish("go", "panic")
			return
		}
		diff := e.stack.Preview(e.flags("--diff")...).MustSucceed().Stdout
		change := regexp.MustCompile(`"localhost:\d+" => .*`).FindString(diff)
		if !strings.Contains(change, "<nil>") {
			e.Errorf("the preview still has the nodePort:\n%s", diff)
		}
		e.record("pulumi preview --diff", regexp.MustCompile(`\d+`).ReplaceAllString(change, "3xxxx"))
		e.reported("warning server-assigned-field")
		e.up(writes...)
		e.publish("yaml", "edit")
	})
	tell(t, "node-port", "repaired", func(e *example) {
		// Both languages share a cluster. It assigns ports this low only when the rest are taken.
		port := map[string]string{"go": "30080", "yaml": "30081"}[e.language]
		e.configure("nodePort", port)
		e.deploy()
		e.lint()
		e.edit("mode", "fast")
		e.upClean(nil, writes...)
		e.wantEnv("proxy", "UPSTREAM", "localhost:"+port)
		e.publish("go", "repaired")
	})
}

func TestFilledSecret(t *testing.T) {
	t.Parallel()
	fill := func(e *example) {
		data := bed.Object{"data": bed.Object{"token": base64.StdEncoding.EncodeToString([]byte("issued"))}}
		must(e.T, e.cluster.Do(http.MethodPatch, bed.Path("v1", "secrets", e.namespace, "token"), data, nil))
		e.observe("something else sets the Secret's key token to: issued")
	}
	tell(t, "filled-secret", "hazard", func(e *example) {
		e.deploy()
		fill(e)
		e.lint("warning server-assigned-field")
		// The value is unknown in Go's preview and empty in YAML's, and neither is evidence.
		if e.isGo() {
			e.unreported()
		} else {
			// YAML needs a placeholder to read, and data under a fixed name sets another trap.
			e.reported("warning replace-cascade")
		}
		e.up()
		e.wantEnv("client", "TOKEN", "")
		e.publish("go", "stale")
	})
	tell(t, "filled-secret", "repaired", func(e *example) {
		e.deploy()
		fill(e)
		e.lint()
		if e.isGo() {
			e.upClean(nil, "update deployments/client-*")
		} else {
			e.upClean(nil)
			// This twin leaves the reading to the kubelet, so it is the next pod that has the value.
			old := e.pod("client")
			must(e.T, e.cluster.Do(http.MethodDelete, bed.Path("v1", "pods", e.namespace, old.Name), nil, nil))
			e.cluster.AwaitPod(e, e.namespace, func(p bed.Pod) bool { return p.Name != old.Name && p.Running() })
		}
		e.wantEnv("client", "TOKEN", "issued")
		e.publish("go", "repaired")
	})
}

func TestMountedConfig(t *testing.T) {
	t.Parallel()
	const updateWeb = "update deployments/web-*"
	tell(t, "mounted-config", "hazard", func(e *example) {
		e.deploy()
		before := e.pod("web")
		e.edit("mode", "fast")
		e.reported("warning stale-config")
		e.lint()
		e.up("delete configmaps/settings", "create configmaps/settings")
		e.wantRestart(before, false)
		e.publish("go", "edit")
	})
	tell(t, "mounted-config", "name-output", func(e *example) {
		e.deploy()
		before := e.pod("web")
		e.lint("warning replace-cascade")
		e.edit("mode", "fast")
		e.reported("error replace-cascade")
		e.up("delete deployments/web-*", "delete configmaps/settings", "create configmaps/settings", "create deployments/web-*")
		e.wantOutage(before, true)
		e.publish("go", "name-output")
	})
	tell(t, "mounted-config", "timestamp", func(e *example) {
		tick := func() {
			if !e.isGo() {
				e.configure("now", time.Now().UTC().Format(time.RFC3339Nano))
			}
		}
		tick()
		e.deploy()
		before := e.pod("web")
		tick()
		e.lint("warning volatile-template")
		e.reported("warning volatile-template")
		e.up(updateWeb)
		e.wantRestart(before, true)
		e.publish("go", "timestamp")
	})
	tell(t, "mounted-config", "repaired", func(e *example) {
		e.deploy()
		before := e.pod("web")
		e.lint()
		e.edit("mode", "fast")
		e.upClean(nil, createSettings, updateWeb, deleteSettings)
		e.wantOutage(before, false)
		e.up()
		e.publish("go", "repaired")
	})
}

func (e *example) wantRestart(before bed.Pod, want bool) {
	e.Helper()
	restarted := e.pod("web").Name != before.Name
	if restarted != want {
		e.Errorf("the pod of web was replaced: %v, want %v", restarted, want)
	}
	e.observe("the pod of web %s", map[bool]string{true: "is a new one", false: "is the same one"}[restarted])
}

// wantOutage compares when a pod was deleted with when its successor started.
func (e *example) wantOutage(before bed.Pod, want bool) {
	e.Helper()
	old := e.cluster.AwaitPod(e, e.namespace, func(p bed.Pod) bool { return p.Name == before.Name && !p.Deleted.IsZero() })
	outage := old.Deleted.Before(e.pod("web").Started)
	if outage != want {
		e.Errorf("for a while no pod of web ran: %v, want %v", outage, want)
	}
	e.observe("the old pod of web was deleted %s the new one started", map[bool]string{true: "before", false: "after"}[outage])
}

func TestTidiedName(t *testing.T) {
	t.Parallel()
	tidy := func(e *example, variant string) bed.Pod {
		e.enter("before")
		e.deploy()
		e.enter(variant)
		e.lint()
		return e.pod("web")
	}
	tell(t, "tidied-name", "hazard", func(e *example) {
		before := tidy(e, "hazard")
		e.reported("error create-then-delete")
		e.up("update deployments/web", "delete deployments/web")
		e.cluster.AwaitPod(e, e.namespace, func(p bed.Pod) bool { return p.Name == before.Name && !p.Deleted.IsZero() })
		if e.cluster.Get(e, bed.Path("apps/v1", "deployments", e.namespace, "web")) != nil {
			e.Error("the Deployment is still there")
		}
		if !strings.Contains(string(e.stack.Export()), e.stack.URN("kubernetes:apps/v1:Deployment", "web")+`"`) {
			e.Error("the state does not list the Deployment")
		}
		e.observe("the Deployment and its pod are gone, and the state still lists it")
		e.publish("go", "edit")
	})
	tell(t, "tidied-name", "repaired", func(e *example) {
		before := tidy(e, "repaired")
		e.upClean(nil)
		e.wantRestart(before, false)
		e.publish("go", "repaired")
	})
}
