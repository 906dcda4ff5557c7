package pack

import (
	"regexp"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

const statefulShop = `resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: advice, name: settings}
      data: {MODE: slow}
  db:
    type: kubernetes:apps/v1:StatefulSet
    options: {dependsOn: ["${settings}"]}
    properties:
      metadata: {namespace: advice, name: db}
      spec:
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers: [{name: db, image: db, envFrom: [{configMapRef: {name: settings}}]}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

var advisedCommand = regexp.MustCompile(`run (kubectl .* -n advice)`)

func TestAdvisedCommandsWorkAsPasted(t *testing.T) {
	manual.Need(t, "kubectl", "bash")
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "advice")
	stack := bed.NewStack(t, cluster, "shop", "dev")
	stack = stack.WithEnv("KUBECACHEDIR=" + t.TempDir())
	stack.SetProgram(statefulShop)
	stack.Up("--skip-preview").MustSucceed()
	paste := func(result bed.Result) {
		t.Helper()
		if len(result.Violations) != 1 || !advisedCommand.MatchString(result.Violations[0].Message) {
			t.Fatalf("want one finding with a command, got %+v", result.Violations)
		}
		manual.Shell(stack, stack.Dir, advisedCommand.FindStringSubmatch(result.Violations[0].Message)[1]).MustSucceed()
	}

	t.Log("a larger claim template goes in while the pod runs on")
	larger := strings.Replace(statefulShop, "1Gi", "2Gi", 1)
	stack.SetProgram(larger)
	paste(stack.Preview(withPack(t)...).MustFail())
	stack.Pulumi("refresh", "--yes", "--skip-preview").MustSucceed()
	stack.Up(withPack(t, "--skip-preview")...).MustSucceed()
	if pods := cluster.Pods("advice"); len(pods) != 1 || !pods[0].Running() {
		t.Fatalf("want the first pod alone, and running: %+v", pods)
	}

	t.Log("a restart brings the new settings")
	stack.SetProgram(strings.Replace(larger, "slow", "fast", 1))
	paste(stack.Up(withPack(t, "--skip-preview")...).MustSucceed())
	cluster.AwaitPod(t, "advice", func(p bed.Pod) bool { value, _ := p.Getenv("MODE"); return value == "fast" })
}
