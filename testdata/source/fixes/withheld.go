package fixes

import (
	"fmt"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

// Nothing here may be fixed without a look.

func WouldRename(ctx *pulumi.Context, team pulumi.StringOutput) {
	corev1.NewServiceAccount(ctx, "runner", &corev1.ServiceAccountArgs{Metadata: metav1.ObjectMetaArgs{
		Name: pulumi.String(fmt.Sprintf("%v-runner", team)), // want output-as-string:error
	}})
}

func WouldReplace(ctx *pulumi.Context, flags map[string]string) {
	text := ""
	for name := range flags { // want unstable-order
		text += name
	}
	corev1.NewConfigMap(ctx, "flags", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"flags": pulumi.String(text)}})
}

func WouldCascade(ctx *pulumi.Context) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.Named("settings")))
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.String(fmt.Sprintf("%v", settings.Metadata.Name())))) // want output-as-string:error
}

func WouldBreakExpansion(ctx *pulumi.Context) {
	var env corev1.EnvVarArray
	for name, value := range map[string]string{"HOST": "db", "ADDRESS": "$(HOST):80"} { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func ChangesItsMap(ctx *pulumi.Context, vars map[string]string) {
	var env corev1.EnvVarArray
	for name, value := range vars { // want unstable-order
		env = append(env, kit.Var(name, value))
		delete(vars, value)
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func MayBeNil(ctx *pulumi.Context, create bool) {
	var account *corev1.ServiceAccount
	if create {
		account, _ = corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
		ctx.Export("account", account.ID())
	}
	appsv1.NewDeployment(ctx, "web", kit.As("runner")) // want missing-dependency
}
