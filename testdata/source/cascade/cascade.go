package cascade

import (
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

type app struct {
	pulumi.ResourceState
	name     string
	settings *corev1.ConfigMap
}

func (a *app) configure(ctx *pulumi.Context) (err error) {
	a.settings, err = corev1.NewConfigMap(ctx, a.name, kit.Settings(&metav1.ObjectMetaArgs{
		Name: pulumi.String(a.name + "-settings"), // want replace-cascade "will delete Deployment"
	}), pulumi.Parent(a))
	return err
}

func (a *app) run(ctx *pulumi.Context) error {
	_, err := appsv1.NewDeployment(ctx, a.name, kit.Reading(a.settings.Metadata.Name()), pulumi.Parent(a))
	return err
}

func Component(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) error {
	a := &app{name: name}
	if err := ctx.RegisterComponentResource("shop:index:App", name, a, opts...); err != nil {
		return err
	}
	for _, step := range []func(*pulumi.Context) error{a.configure, a.run} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("making %s: %w", name, err)
		}
	}
	return nil
}

func ThroughAnyOutput(ctx *pulumi.Context) {
	secret, _ := corev1.NewSecret(ctx, "keys", &corev1.SecretArgs{
		Metadata:   metav1.ObjectMetaArgs{Name: pulumi.Sprintf("keys-%s", ctx.Stack())}, // want replace-cascade
		StringData: pulumi.StringMap{"key": pulumi.String("k")},
	})
	version := pulumi.All(secret.Metadata.ResourceVersion()).ApplyT(func(all []any) string { return *all[0].(*string) })
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.Sprintf("--keys=%s", version)))
}

func AutoNamed(ctx *pulumi.Context) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(&metav1.ObjectMetaArgs{Labels: pulumi.StringMap{}}))
	appsv1.NewDeployment(ctx, "web", kit.Reading(settings.Metadata.Name()))
}

func LiteralWithEdge(ctx *pulumi.Context) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.Named("settings")))
	appsv1.NewDeployment(ctx, "web", kit.Reading(pulumi.String("settings")), kit.After(settings))
}

func Mutable(ctx *pulumi.Context) {
	provider, _ := kubernetes.NewProvider(ctx, "k8s", &kubernetes.ProviderArgs{EnableConfigMapMutable: pulumi.Bool(true)})
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.Named("settings")), pulumi.Provider(provider))
	appsv1.NewDeployment(ctx, "web", kit.Reading(settings.Metadata.Name()), pulumi.Provider(provider))
}

func OutputOnlyAwaited(ctx *pulumi.Context) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.Named("settings")))
	uid := make(chan string, 1)
	settings.Metadata.Uid().ApplyT(func(s *string) error { uid <- *s; return nil })
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.String(<-uid)))
}

func rewired(ctx *pulumi.Context, images []string, before, after pulumi.StringPtrInput) {
	from := func(name pulumi.StringPtrInput) corev1.EnvFromSourceArray {
		return corev1.EnvFromSourceArray{corev1.EnvFromSourceArgs{ConfigMapRef: corev1.ConfigMapEnvSourceArgs{Name: name}}}
	}
	var containers []corev1.ContainerArgs
	for _, image := range images {
		containers = append(containers, corev1.ContainerArgs{Name: pulumi.String(image), EnvFrom: from(before)})
	}
	for i := range containers {
		containers[i].EnvFrom = from(after)
	}
	var all corev1.ContainerArray
	for _, container := range containers {
		all = append(all, container)
	}
	appsv1.NewDeployment(ctx, "web", kit.Running(corev1.PodSpecArgs{Containers: all}))
}

func WrittenByIndex(ctx *pulumi.Context, images []string) {
	dropped, _ := corev1.NewConfigMap(ctx, "dropped", kit.Settings(&metav1.ObjectMetaArgs{Name: pulumi.String("dropped")}))
	used, _ := corev1.NewConfigMap(ctx, "used", kit.Settings(&metav1.ObjectMetaArgs{Name: pulumi.String("used")})) // want replace-cascade
	rewired(ctx, images, dropped.Metadata.Name(), used.Metadata.Name())
}
