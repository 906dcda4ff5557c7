package pack

import (
	"runtime"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestEnforcement(t *testing.T) {
	t.Parallel()
	program := shop{namespace: "levels", kind: "ConfigMap", mode: "slow"}
	cluster, stack := deploy(t, program)
	program.mode = "fast"
	stack.SetProgram(program.program())
	configured := func(t *testing.T, config string) bed.Result {
		return stack.For(t).Preview(withPack(t, "--policy-pack-config", stack.WriteFile("policy.json", config))...)
	}

	t.Run("the preview shows the steps, the fix and the ways through", func(t *testing.T) {
		contains(t, stack.For(t).Preview(withPack(t)...).MustFail().Output(),
			"this update deletes Deployment levels/web and its pods",
			"1. delete Deployment levels/web      its spec uses an output of the ConfigMap",
			"2. delete ConfigMap levels/settings  data.MODE changed, and a fixed name is replaced delete-first",
			"3. create ConfigMap levels/settings", "4. create Deployment levels/web",
			"fix: remove metadata.name from the ConfigMap", "pulumi refresh", "K8SGUARD_ALLOW=replace-cascade")
	})
	t.Run("the engine's own flags come before its address", func(t *testing.T) {
		saidOnce(t, stack.For(t).Preview(withPack(t, "-v=3", "--logflow", "--logtostderr")...).MustFail(), "replace-cascade", "mandatory")
	})
	t.Run("--replace gets a warning that names the command that sees it", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("needs Linux's /proc")
		}
		result := stack.For(t).Preview(withPack(t, "--replace", stack.URN("kubernetes:apps/v1:Deployment", "web"))...)
		saidOnce(t, result, "settings", "advisory", "k8sguard preview")
	})
	t.Run("advisory never blocks", func(t *testing.T) {
		saidOnce(t, configured(t, `{"replace-cascade": "advisory"}`).MustSucceed(), "replace-cascade", "advisory", "deletes Deployment")
	})
	t.Run("a rule's own level wins over all", func(t *testing.T) {
		saidOnce(t, configured(t, `{"all": "advisory", "replace-cascade": "mandatory"}`).MustFail(), "replace-cascade", "mandatory")
	})
	t.Run("disabled is silent", func(t *testing.T) {
		if violations := configured(t, `{"replace-cascade": "disabled"}`).MustSucceed().Violations; len(violations) > 0 {
			t.Errorf("got %+v", violations)
		}
	})
	t.Run("misspelt names are errors", func(t *testing.T) {
		contains(t, configured(t, `{"replace-casade": "advisory"}`).MustFail().Output(), `did you mean "replace-cascade"?`)
		contains(t, configured(t, `{"settings": {"unreadablestate": "warn"}}`).MustFail().Output(), `did you mean "unreadableState"?`)
		contains(t, configured(t, `{"settings": {"unreadableState": "maybe"}}`).MustFail().Output(), "unreadableState", "block")
		contains(t, stack.For(t).WithEnv("K8SGUARD_ALLOW=cascade").Preview(withPack(t)...).MustFail().Output(), `did you mean "replace-cascade"?`)
	})
	t.Run("policy analyze shows the trap and never blocks", func(t *testing.T) {
		contains(t, stack.For(t).Pulumi(withPack(t, "policy", "analyze")...).MustSucceed().Output(),
			"an edit to the data of ConfigMap levels/settings will delete Deployment levels/web")
	})
	t.Run("allowing another rule stops the update before its first delete", func(t *testing.T) {
		mark := cluster.Mark(t)
		saidOnce(t, stack.For(t).WithEnv("K8SGUARD_ALLOW=env-duplicate").Up(withPack(t, "--skip-preview")...).MustFail(), "replace-cascade", "mandatory")
		deletesNothing(t, cluster, mark, "levels")
	})
	t.Run("allowing the rule lets it through", func(t *testing.T) {
		result := stack.For(t).WithEnv("K8SGUARD_ALLOW=env-duplicate,replace-cascade").Up(withPack(t, "--skip-preview")...).MustSucceed()
		saidOnce(t, result, "replace-cascade", "advisory", "let through by K8SGUARD_ALLOW")
		cluster.AwaitPod(t, "levels", runningWith("fast"))
	})
}

func runningWith(mode string) func(bed.Pod) bool {
	return func(pod bed.Pod) bool {
		value, _ := pod.Getenv("MODE")
		return pod.Running() && value == mode
	}
}

func TestWhatIsGoneMayComeBack(t *testing.T) {
	t.Parallel()
	program := shop{namespace: "gone", kind: "ConfigMap", mode: "slow"}
	cluster, stack := deploy(t, program)

	// The cascade deletes the Deployment, and the API server then refuses the new one.
	program.mode, program.env = "fast", "{name: A, value: a}, {name: A, value: b}"
	stack.SetProgram(program.program())
	result := stack.WithEnv("K8SGUARD_ALLOW=replace-cascade").Up(withPack(t, "--skip-preview")...).MustFail()
	saidOnce(t, result, "env-duplicate", "advisory", "has been deleted already")
	if cluster.Get(t, bed.Path("apps/v1", "deployments", "gone", "web")) != nil {
		t.Fatal("the Deployment should be gone")
	}

	program.mode, program.env = "faster", ""
	stack.SetProgram(program.program())
	stack.Up(withPack(t)...).MustSucceed()
	cluster.AwaitPod(t, "gone", runningWith("faster"))
}

func TestReleaseIsNamedAsUninspected(t *testing.T) {
	t.Parallel()
	stack := bed.NewStack(t, bed.SharedCluster(t), "release", "dev")
	stack.WriteFile("chart/Chart.yaml", "apiVersion: v2\nname: tiny\nversion: 1.0.0\n")
	stack.WriteFile("chart/templates/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: tiny}\n")
	stack.SetProgram("resources:\n  tiny:\n    type: kubernetes:helm.sh/v3:Release\n    properties: {chart: ./chart}\n")
	saidOnce(t, stack.Preview(withPack(t)...).MustSucceed(), "settings", "advisory", `not inspected: the objects inside Helm Release "tiny"`)
}
