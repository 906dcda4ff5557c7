package env

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

const level = "LOG_LEVEL"

func base() corev1.EnvVarArray { return corev1.EnvVarArray{kit.Var(level, "info")} }

func Twice(ctx *pulumi.Context) {
	env := append(base(), kit.Var("LOG_LEVEL", "debug")) // want env-duplicate:error "LOG_LEVEL twice"
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func TwiceOnABranch(ctx *pulumi.Context, debug bool) {
	env := base()
	if debug {
		env = append(env, kit.Var(level, "debug")) // want env-duplicate
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func SameSymbol(ctx *pulumi.Context, prefix string) {
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(corev1.EnvVarArray{
		kit.Var(prefix+"_URL", "a"),
		kit.Var(prefix+"_PORT", "b"),
		kit.Var(fmt.Sprintf("%s_URL", prefix), "c"), // want env-duplicate:error
	}))
}

func Exclusive(ctx *pulumi.Context, debug bool, tier string) {
	var env corev1.EnvVarArray
	if debug {
		env = append(env, kit.Var("A", "1"), kit.Var("B", "1"))
	} else {
		env = append(env, kit.Var("A", "2"))
	}
	if !debug {
		env = append(env, kit.Var("B", "2"))
	}
	switch tier {
	case "gold", "silver":
		env = append(env, kit.Var("C", "1"))
	case "tin":
		env = append(env, kit.Var("C", "2"))
	default:
		env = append(env, kit.Var("C", "3"))
	}
	if tier == "gold" {
		env = append(env, kit.Var("D", "1"))
	}
	if tier == "tin" {
		env = append(env, kit.Var("D", "2"))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func chosen(debug bool) corev1.EnvVarArray {
	env := corev1.EnvVarArray{kit.Var("A", "1")}
	if debug {
		return append(env, kit.Var(level, "debug"))
	}
	return append(env, kit.Var(level, "info"))
}

func EarlyReturn(ctx *pulumi.Context, debug bool) {
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(chosen(debug)))
}

func Deduplicated(ctx *pulumi.Context, extra []string) {
	var env corev1.EnvVarArray
	seen := map[string]bool{}
	for _, name := range append(append([]string{"A", "B", "A"}, extra...), extra...) {
		if seen[name] {
			continue
		}
		seen[name] = true
		env = append(env, kit.Var(name, "1"))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func TwoContainers(ctx *pulumi.Context) {
	appsv1.NewDeployment(ctx, "web", kit.Running(corev1.PodSpecArgs{Containers: corev1.ContainerArray{
		corev1.ContainerArgs{Name: pulumi.String("a"), Env: base()},
		corev1.ContainerArgs{Name: pulumi.String("b"), Env: base()},
	}}))
}

func Forward(ctx *pulumi.Context) {
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(corev1.EnvVarArray{
		kit.Var("URL", "http://$(HOST)"), // want env-forward-reference "HOST is defined after"
		kit.Var("SHELL_TEXT", "$$(HOST)"),
		kit.Var("HOST", "db"),
		kit.Var("LATER", "$(HOST)"),
	}))
}

func ForwardOnceSorted(ctx *pulumi.Context) {
	vars := map[string]string{"HOST": "db", "ADDRESS": "$(HOST):80"}
	var env corev1.EnvVarArray
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, kit.Var(name, vars[name])) // want env-forward-reference
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func OrderOutOfView(ctx *pulumi.Context, less func(i, j int) bool) {
	env := corev1.EnvVarArray{kit.Var("URL", "$(HOST)"), kit.Var("HOST", "db")}
	sort.Slice(env, less)
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}
