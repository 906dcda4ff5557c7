package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

// A site is one deployment of a scenario, in a stack and a namespace of its own.
type site struct {
	t        *testing.T
	scenario *scenario.Scenario
	cluster  *bed.Cluster
	stack    *bed.Stack
	// namespace takes the place of scenario.Namespace.
	namespace string
	// changed says that an update has written something since deploy.
	changed bool
	// deployed is the program of the last update, if that succeeded.
	deployed scenario.Stage
}

var siteCount atomic.Int32

// deploy brings a new site to the state that the scenario's edit starts from. It lives as long as owner.
func deploy(owner, t *testing.T, s *scenario.Scenario) *site {
	at := &site{scenario: s, cluster: bed.SharedCluster(t), namespace: fmt.Sprintf("%s%04d", scenario.Namespace, siteCount.Add(1))}
	at.stack = bed.NewStack(owner, at.cluster, "demo", "dev")
	at.reportingTo(t)
	at.cluster.CreateNamespace(t, at.namespace)
	for name, text := range s.Files {
		at.stack.WriteFile(name, at.localize(text))
	}
	at.writeKubeconfigs()
	for _, stage := range []scenario.Stage{scenario.Before, scenario.Later} {
		if s.Has(stage) {
			at.program(stage).Up("--skip-preview").MustSucceed()
			at.deployed = stage
		}
	}
	if s.Has(scenario.Interrupted) {
		at.program(scenario.Interrupted).Up("--skip-preview").MustFail()
		at.deployed = ""
	}
	for _, patch := range s.Drift {
		merge, err := json.Marshal(patch.Merge)
		at.must(err)
		at.must(at.cluster.Do(http.MethodPatch, at.localize(patch.Path), json.RawMessage(at.localize(string(merge))), nil))
	}
	return at
}

func (at *site) reportingTo(t *testing.T) *site {
	at.t, at.stack = t, at.stack.For(t)
	return at
}

func (at *site) must(err error) {
	at.t.Helper()
	if err != nil {
		at.t.Fatal(err)
	}
}

// writeKubeconfigs gives programs three kubeconfigs for the one cluster.
func (at *site) writeKubeconfigs() {
	config, err := os.ReadFile(at.cluster.Kubeconfig)
	at.must(err)
	at.stack.WriteFile("kubeconfig", string(config))
	at.stack.WriteFile("kubeconfig-new-address", strings.ReplaceAll(string(config), "127.0.0.1", "localhost"))
	at.stack.WriteFile("kubeconfig-new-user", strings.NewReplacer("user: bed", "user: other", "name: bed, user", "name: other, user").Replace(string(config)))
}

// localize fills in a scenario's placeholders.
func (at *site) localize(text string) string {
	now := time.Now().UTC()
	return strings.NewReplacer(
		scenario.Namespace, at.namespace,
		"%URN%", "urn:pulumi:dev::demo::",
		"%NOW%", now.Format(time.RFC3339Nano),
		"%MILLIS%", strconv.FormatInt(now.UnixMilli(), 10),
	).Replace(text)
}

func (at *site) flags() []string {
	var flags []string
	for _, flag := range at.scenario.Flags {
		flags = append(flags, at.localize(flag))
	}
	return flags
}

// program returns the stack, set to run one of the scenario's programs.
func (at *site) program(stage scenario.Stage) *bed.Stack {
	if name := at.scenario.Go; name != "" {
		program, ok := goPrograms[name]
		if !ok {
			at.t.Fatalf("there is no Go program called %s", name)
		}
		at.stack.InstallProvider(sdkVersion)
		return at.stack.WithGo(func(ctx *pulumi.Context) error {
			return program(goRun{ctx: ctx, stage: stage, namespace: at.namespace, dir: at.stack.Dir})
		})
	}
	at.stack.SetProgram(at.localize(at.scenario.Programs[stage]))
	return at.stack
}

// An update is a run of pulumi up, and what the API server saw of it.
type update struct {
	bed.Result
	writes bed.Writes
}

// update runs pulumi up --skip-preview.
func (at *site) update(stage scenario.Stage, flags ...string) update {
	return at.observe(stage, append(flags, "--skip-preview")...)
}

// observe runs pulumi up.
func (at *site) observe(stage scenario.Stage, flags ...string) update {
	mark := at.cluster.Mark(at.t)
	u := update{Result: at.program(stage).Up(flags...)}
	for _, w := range at.cluster.WritesSince(at.t, mark) {
		if strings.Contains(w.Namespace+" "+w.Resource+" "+w.Name, at.namespace) {
			w.Name = strings.ReplaceAll(w.Name, at.namespace, scenario.Namespace)
			u.writes = append(u.writes, w)
		}
	}
	at.changed, at.deployed = len(u.writes) > 0 || u.ExitCode == 0, ""
	if u.ExitCode == 0 {
		at.deployed = stage
	}
	return u
}
