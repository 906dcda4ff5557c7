package gate

import (
	"path/filepath"
	"runtime"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestAGoProgramIsLocatedAtItsConstructorCall(t *testing.T) {
	t.Parallel()
	variable := corev1.EnvVarArgs{Name: pulumi.String("MODE"), Value: pulumi.String("fast")}
	pod := &corev1.PodArgs{Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{
		corev1.ContainerArgs{Name: pulumi.String("web"), Env: corev1.EnvVarArray{variable, variable}}}}}
	_, file, line, _ := runtime.Caller(0)
	program := func(ctx *pulumi.Context) error {
		_, err := corev1.NewPod(ctx, "web", pod, pulumi.Version(bed.ProviderVersion))
		return err
	}
	// The program is this file, so its repository must hold the checkout, the project and the SDK alike.
	stack := bed.NewStack(t, nil, "shop", "dev").WithGo(program).WithEnv("GITHUB_WORKSPACE=/")
	preview := stack.WriteFile("preview.json", stack.Preview("--json").MustSucceed().Stdout)
	result := stack.Run(bed.Product(t).CLI, "check", preview, "--format", "json").MustFail()
	if at := findings(t, result)[0].Location; filepath.Join("/", at.File) != file || at.Line != line+2 {
		t.Errorf("want %s:%d from %s", file, line+2, result)
	}
}
