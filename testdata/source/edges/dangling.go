package edges

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func PulumiNameOfAutoNamed(ctx *pulumi.Context, name string) {
	corev1.NewConfigMap(ctx, name, kit.Settings(nil))
	appsv1.NewDeployment(ctx, name, kit.Reading(pulumi.String(name))) // want dangling-reference "auto-named"
}

func WrongNamespace(ctx *pulumi.Context, elsewhere string) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.In(pulumi.String("shop"), "settings")))
	web := kit.Reading(pulumi.String("settings")) // want dangling-reference "wrong namespace"
	web.Metadata = kit.In(pulumi.String("front"), "web")
	appsv1.NewDeployment(ctx, "web", web, kit.After(settings))

	unproven := kit.Reading(pulumi.String("settings"))
	unproven.Metadata = kit.In(pulumi.String(elsewhere), "worker")
	appsv1.NewDeployment(ctx, "worker", unproven, kit.After(settings))
}

func fromKey(settings *corev1.ConfigMap, key string) corev1.EnvVarArray {
	return corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String("MODE"), ValueFrom: corev1.EnvVarSourceArgs{
		ConfigMapKeyRef: corev1.ConfigMapKeySelectorArgs{Name: settings.Metadata.Name(), Key: pulumi.String(key)},
	}}}
}

func Keys(ctx *pulumi.Context, more map[string]string) {
	settings, _ := corev1.NewConfigMap(ctx, "settings", kit.Settings(nil))
	appsv1.NewDeployment(ctx, "right", kit.WithEnv(fromKey(settings, "mode")))
	appsv1.NewDeployment(ctx, "wrong", kit.WithEnv(corev1.EnvVarArray{corev1.EnvVarArgs{
		Name: pulumi.String("MODE"),
		ValueFrom: corev1.EnvVarSourceArgs{ConfigMapKeyRef: corev1.ConfigMapKeySelectorArgs{
			Name: settings.Metadata.Name(),
			Key:  pulumi.String("mood"), // want dangling-reference:error "mood"
		}},
	}}))

	data := pulumi.StringMap{"mode": pulumi.String("fast")}
	for key, value := range more {
		data[key] = pulumi.String(value)
	}
	open, _ := corev1.NewConfigMap(ctx, "open", &corev1.ConfigMapArgs{Data: data})
	appsv1.NewDeployment(ctx, "unknown", kit.WithEnv(fromKey(open, "mood")))
}
