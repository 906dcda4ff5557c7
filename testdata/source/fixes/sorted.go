package fixes

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

type settings struct{ vars *map[string]string }

func load() map[string]string { return map[string]string{"A": "1", "B": "2"} }

func Sorted(ctx *pulumi.Context, vars map[string]string, s settings) {
	var env corev1.EnvVarArray
	for name, value := range vars { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	for _, value := range *s.vars { // want unstable-order
		env = append(env, kit.Var(value, "1"))
	}
	for name, value := range load() { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}
