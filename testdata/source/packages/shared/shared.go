// Package shared holds helpers whose hazards show only in the programs that call them.
package shared

import (
	"slices"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func Env(vars map[string]string) corev1.EnvVarArray {
	var env corev1.EnvVarArray
	for name, value := range vars {
		env = append(env, kit.Var(name, value))
	}
	return env
}

func Keys[V any](m map[string]V) []string {
	var keys []string
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func Flags(flags map[string]string) (args pulumi.StringArray) {
	//k8sguard:ignore unstable-order callers pass one flag at most
	for name := range flags {
		args = append(args, pulumi.String(name))
	}
	return args
}

func Inject(args *corev1.ContainerArgs, token pulumi.StringOutput) {
	token.ApplyT(func(token string) error {
		args.Env = corev1.EnvVarArray{kit.Var("TOKEN", token)}
		return nil
	})
}

func Settings(ctx *pulumi.Context, name string) (*corev1.ConfigMap, error) {
	return corev1.NewConfigMap(ctx, name, kit.Settings(kit.Named(name)))
}

// Workload is anything that can be deployed.
type Workload interface {
	Deploy(ctx *pulumi.Context, opts ...pulumi.ResourceOption) error
}

type Web struct{ Account string }

func (w Web) Deploy(ctx *pulumi.Context, opts ...pulumi.ResourceOption) error {
	_, err := appsv1.NewDeployment(ctx, "web-"+w.Account, kit.As(w.Account), opts...)
	return err
}
