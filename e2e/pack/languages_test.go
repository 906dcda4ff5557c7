package pack

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

type inlineOptions struct {
	Mode          string `json:"mode"`
	FixedName     bool   `json:"fixedName"`
	PrintedOutput bool   `json:"printedOutput"`
	Pack          string `json:"pack"`
}

// inlineRunner does "preview" or "up" through a language's Automation API.
type inlineRunner func(operation string, options inlineOptions) (output string, ok bool)

// tellTheStory edits the fixed-name ConfigMap without the pack, then with it, then as advised.
func tellTheStory(t *testing.T, namespace string, run inlineRunner) {
	cluster, pack := bed.SharedCluster(t), bed.Product(t).Pack
	cluster.CreateNamespace(t, namespace)
	must := func(succeed bool, operation string, options inlineOptions) string {
		t.Helper()
		output, ok := run(operation, options)
		if ok != succeed {
			t.Fatalf("%s with %+v: succeeded is %t:\n%s", operation, options, ok, output)
		}
		return output
	}
	must(true, "up", inlineOptions{Mode: "one", FixedName: true, Pack: pack})

	mark := cluster.Mark(t)
	must(true, "up", inlineOptions{Mode: "two", FixedName: true})
	if writes := cluster.WritesSince(t, mark, namespace).Strings(); len(writes) == 0 || writes[0] != "delete deployments/web" {
		t.Fatalf("without the pack the Deployment should go first, but the writes were %v", writes)
	}
	must(true, "preview", inlineOptions{Mode: "two", FixedName: true, Pack: pack})

	mark = cluster.Mark(t)
	for _, operation := range []string{"preview", "up"} {
		contains(t, must(false, operation, inlineOptions{Mode: "three", FixedName: true, Pack: pack}),
			"this update deletes Deployment "+namespace+"/web and its pods", "fix: remove metadata.name")
	}
	deletesNothing(t, cluster, mark, namespace)

	must(true, "up", inlineOptions{Mode: "three", Pack: pack})
	cluster.AwaitPod(t, namespace, runningWith("three"))
	for _, write := range cluster.WritesSince(t, mark, namespace).Strings() {
		if write == "delete deployments/web" {
			t.Error("the advised fix deleted the Deployment")
		}
	}
}

func TestGoProgram(t *testing.T) {
	t.Parallel()
	stack := bed.NewStack(t, bed.SharedCluster(t), "shop-go", "dev")
	tellTheStory(t, "go", func(operation string, options inlineOptions) (string, bool) {
		inline := stack.Inline(goShop(options))
		var packs []string
		if options.Pack != "" {
			packs = append(packs, options.Pack)
		}
		var err error
		if operation == "up" {
			_, err = inline.Up(t.Context(), optup.PolicyPacks(packs...))
		} else {
			_, err = inline.Preview(t.Context(), optpreview.PolicyPacks(packs...))
		}
		if err != nil {
			return err.Error(), false
		}
		return "", true
	})
}

func goShop(options inlineOptions) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		version := pulumi.Version(bed.ProviderVersion)
		metadata := metav1.ObjectMetaArgs{Namespace: pulumi.String("go")}
		if options.FixedName {
			metadata.Name = pulumi.String("settings")
		}
		settings, err := corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
			Metadata: metadata, Data: pulumi.StringMap{"MODE": pulumi.String(options.Mode)},
		}, version)
		if err != nil {
			return err
		}
		labels := pulumi.StringMap{"app": pulumi.String("web")}
		_, err = appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{
			Metadata: metav1.ObjectMetaArgs{Namespace: pulumi.String("go"), Name: pulumi.String("web")},
			Spec: appsv1.DeploymentSpecArgs{
				Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
				Template: corev1.PodTemplateSpecArgs{
					Metadata: metav1.ObjectMetaArgs{Labels: labels},
					Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name: pulumi.String("app"), Image: pulumi.String("app"),
						EnvFrom: corev1.EnvFromSourceArray{corev1.EnvFromSourceArgs{
							ConfigMapRef: corev1.ConfigMapEnvSourceArgs{Name: settings.Metadata.Name()},
						}},
					}}},
				},
			},
		}, version)
		return err
	}
}

func TestNodeProgram(t *testing.T) {
	t.Parallel()
	manual.Need(t, "node", "npm")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("node")); err != nil {
		t.Fatal(err)
	}
	install := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
	install.Dir = dir
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm ci: %v\n%s", err, output)
	}
	stack := bed.NewStack(t, bed.SharedCluster(t), "unused", "dev")
	stack.InstallProvider("4.32.0")
	run := func(operation string, options inlineOptions) (string, bool) {
		text, err := json.Marshal(options)
		if err != nil {
			t.Fatal(err)
		}
		result := stack.Run("node", filepath.Join(dir, "program.js"), operation, string(text))
		return result.Output(), result.ExitCode == 0
	}
	tellTheStory(t, "node", run)

	output, ok := run("preview", inlineOptions{Mode: "three", PrintedOutput: true, Pack: bed.Product(t).Pack})
	if ok {
		t.Error("an Output in a template literal should block")
	}
	contains(t, output, "output-as-string", "pulumi.interpolate")
}
