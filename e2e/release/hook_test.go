package release

import (
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

const source = `package infra

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func Web(ctx *pulumi.Context) error {
	_, err := corev1.NewPod(ctx, "web", &corev1.PodArgs{Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{
		corev1.ContainerArgs{Name: pulumi.String("web"), Env: corev1.EnvVarArray{
			corev1.EnvVarArgs{Name: pulumi.String("MODE"), Value: pulumi.String("fast")},
			corev1.EnvVarArgs{Name: pulumi.String("SECOND"), Value: pulumi.String("slow")},
		}}}}})
	return err
}
`

func checkHook(t *testing.T, stack *bed.Stack, url string) {
	project := stack.Sibling("hooked", "dev")
	project.WriteFile(".pre-commit-config.yaml", strings.Replace(manual.Block(t, "docs/ci.md", "repos:"), "https://github.com/YOUR-ORG/k8sguard", url, 1))
	project.WriteFile("go.mod", manual.Read(t, "testdata/source/go.mod"))
	project.WriteFile("go.sum", manual.Read(t, "testdata/source/go.sum"))
	// pre-commit has a GOPATH of its own, into which Go would download every module again.
	modules := strings.TrimSpace(project.Run("go", "env", "GOMODCACHE").MustSucceed().Stdout)
	project = project.WithEnv("PRE_COMMIT_HOME="+t.TempDir(), "GOMODCACHE="+modules)
	manual.Shell(project, project.Dir, "git init -q; pre-commit install").MustSucceed()

	const commit = "git add .; git commit -m web"
	project.WriteFile("web.go", strings.Replace(source, "SECOND", "MODE", 1))
	if result := manual.Shell(project, project.Dir, commit).MustFail(); !strings.Contains(result.Output(), "web.go:12") || !strings.Contains(result.Output(), "(env-duplicate)") {
		t.Fatalf("no finding from %s", result)
	}
	project.WriteFile("web.go", source)
	manual.Shell(project, project.Dir, commit).MustSucceed()
}
