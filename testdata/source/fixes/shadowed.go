package fixes

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func Shadowed(ctx *pulumi.Context, maps map[string]string) {
	var env corev1.EnvVarArray
	for name, value := range maps { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}
