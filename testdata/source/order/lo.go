package order

import (
	"sort"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/samber/lo"

	"example.com/shop/kit"
)

func WithNoRange(ctx *pulumi.Context, vars map[string]string) {
	env := lo.MapToSlice(vars, func(name, value string) corev1.EnvVarInput { return kit.Var(name, value) }) // want unstable-order
	appsv1.NewDeployment(ctx, "env", kit.WithEnv(corev1.EnvVarArray(env)))

	lines := lo.Map(lo.Entries(vars), func(e lo.Entry[string, string], _ int) string { return e.Key + " " + e.Value }) // want unstable-order
	appsv1.NewDeployment(ctx, "text", kit.WithArg(pulumi.String(strings.Join(lines, "\n"))))

	names := lo.Filter(lo.Keys(vars), func(name string, _ int) bool { return name != "" }) // want unstable-order
	appsv1.NewDeployment(ctx, "names", kit.With(corev1.ContainerArgs{Args: pulumi.ToStringArray(names)}))
}

func SortedWithNoRange(ctx *pulumi.Context, vars, secrets map[string]string) {
	names := lo.Keys(lo.OmitByKeys(vars, lo.Keys(secrets)))
	sort.Strings(names)
	env := lo.Map(names, func(name string, _ int) corev1.EnvVarInput { return kit.Var(name, vars[name]) })
	appsv1.NewDeployment(ctx, "env", kit.WithEnv(corev1.EnvVarArray(env)))
}
