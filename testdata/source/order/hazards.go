package order

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"example.com/shop/kit"
)

func envOf(vars map[string]string) corev1.EnvVarArray {
	var env corev1.EnvVarArray
	for name, value := range vars { // want unstable-order "containers\[0\].env of Deployment"
		env = append(env, kit.Var(name, value))
	}
	return env
}

func BehindHelper(ctx *pulumi.Context, vars map[string]string) {
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(envOf(vars)))
	appsv1.NewDeployment(ctx, "worker", kit.WithEnv(envOf(vars)))
}

func LiteralMap(ctx *pulumi.Context) {
	env := []corev1.EnvVarInput{}
	for name, value := range map[string]string{"A": "1", "B": "2"} { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(corev1.EnvVarArray(env)))
}

var defaults = map[string]string{"A": "1", "B": "2"}

func CalledOnTheSpot(ctx *pulumi.Context) {
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(func() (env corev1.EnvVarArray) {
		for name := range defaults { // want unstable-order
			env = append(env, kit.Var(name, defaults[name]))
		}
		return
	}()))
}

func InsideApply(ctx *pulumi.Context, files pulumi.StringMapOutput) {
	mounts := files.ApplyTWithContext(ctx.Context(), func(_ context.Context, files map[string]string) []corev1.VolumeMount {
		mounts := make([]corev1.VolumeMount, 0, len(files))
		for path := range files { // want unstable-order "volumeMounts"
			mounts = append(mounts, corev1.VolumeMount{Name: "files", MountPath: path})
		}
		return mounts
	}).(corev1.VolumeMountArrayOutput)
	appsv1.NewDeployment(ctx, "web", kit.With(corev1.ContainerArgs{VolumeMounts: mounts}))
}

func KeysNeverSorted(ctx *pulumi.Context, vars map[string]string) {
	var names []string
	for name := range vars { // want unstable-order
		names = append(names, name)
	}
	var env corev1.EnvVarArray
	for i := 0; i < len(names); i++ {
		env = append(env, kit.Var(names[i], vars[names[i]]))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func FilledByIndex(ctx *pulumi.Context, vars map[string]string) {
	env, i := make(corev1.EnvVarArray, len(vars)), 0
	for name, value := range vars { // want unstable-order
		env[i] = kit.Var(name, value)
		i++
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func Iterators(ctx *pulumi.Context, flags map[string]string) {
	names := slices.Collect(maps.Keys(flags)) // want unstable-order
	appsv1.NewDeployment(ctx, "keys", kit.With(corev1.ContainerArgs{Args: pulumi.ToStringArray(names)}))

	var args pulumi.StringArray
	for name, value := range maps.All(flags) { // want unstable-order
		args = append(args, pulumi.String(name+"="+value))
	}
	appsv1.NewDeployment(ctx, "all", kit.With(corev1.ContainerArgs{Args: args}))
}

func pairs(m map[string]string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for k, v := range m { // want unstable-order
			if !yield(k, v) {
				return
			}
		}
	}
}

func OwnIterator(ctx *pulumi.Context, vars map[string]string) {
	var env corev1.EnvVarArray
	for name, value := range pairs(vars) {
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func Strings(ctx *pulumi.Context, flags map[string]string) {
	var parts []string
	for name := range flags { // want unstable-order
		parts = append(parts, name)
	}
	appsv1.NewDeployment(ctx, "joined", kit.WithArg(pulumi.String(strings.Join(parts, ","))))

	line := ""
	for name := range flags { // want unstable-order
		line += name + " "
	}
	appsv1.NewDeployment(ctx, "added", kit.WithArg(pulumi.String(line)))

	var file strings.Builder
	for name, value := range flags { // want unstable-order "data.file of ConfigMap"
		fmt.Fprintf(&file, "%s=%s\n", name, value)
	}
	corev1.NewConfigMap(ctx, "built", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"file": pulumi.String(file.String())}})

	sum := sha256.New()
	for _, value := range flags { // want unstable-order
		sum.Write([]byte(value))
	}
	appsv1.NewDeployment(ctx, "hashed", kit.WithArg(pulumi.String(hex.EncodeToString(sum.Sum(nil)))))
}

func HelmValues(ctx *pulumi.Context, vars map[string]string) {
	env := pulumi.Array{}
	for name, value := range vars { // want unstable-order "values.env"
		env = append(env, pulumi.Map{"name": pulumi.String(name), "value": pulumi.String(value)})
	}
	helmv3.NewRelease(ctx, "runner", &helmv3.ReleaseArgs{Chart: pulumi.String("runner"), Values: pulumi.Map{"env": env}})
}

type builder struct{ env *corev1.EnvVarArray }

func (b *builder) add(name, value string) *builder {
	*b.env = append(*b.env, kit.Var(name, value))
	return b
}

func (b *builder) addAll(vars *map[string]string) *builder {
	for name, value := range *vars { // want unstable-order
		b.add(name, value)
	}
	return b
}

func Builder(ctx *pulumi.Context) {
	var vars map[string]string
	config.New(ctx, "").RequireObject("vars", &vars)
	b := &builder{env: &corev1.EnvVarArray{}}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(b.add("FIRST", "1").addAll(&vars).env))
}

func SortedCopyOnly(ctx *pulumi.Context, flags map[string]string) {
	names := slices.Collect(maps.Keys(flags)) // want unstable-order
	shown := slices.Clone(names)
	sort.Strings(shown)
	appsv1.NewDeployment(ctx, "web", kit.With(corev1.ContainerArgs{Args: pulumi.ToStringArray(names)}))
}

func mapped[M ~map[K]V, K comparable, V, R any](m M, f func(K, V) R) []R {
	var results []R
	for k, v := range m { // want unstable-order
		results = append(results, f(k, v))
	}
	return results
}

func Generic(ctx *pulumi.Context, vars map[string]string) {
	env := mapped(vars, func(name, value string) corev1.EnvVarInput { return kit.Var(name, value) })
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(corev1.EnvVarArray(env)))
}
