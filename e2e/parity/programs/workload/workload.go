// Package workload has what the programs share. The linter must see through it.
package workload

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Spec returns the spec of a Deployment with one container.
func Spec(app string, container corev1.ContainerArgs) *appsv1.DeploymentSpecArgs {
	labels := pulumi.StringMap{"app": pulumi.String(app)}
	container.Name, container.Image = pulumi.String("app"), pulumi.String("nginx")
	return &appsv1.DeploymentSpecArgs{
		Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
		Template: corev1.PodTemplateSpecArgs{
			Metadata: metav1.ObjectMetaArgs{Labels: labels},
			Spec:     corev1.PodSpecArgs{Containers: corev1.ContainerArray{container}},
		},
	}
}

// Deploy makes a Deployment with the given variables.
func Deploy(ctx *pulumi.Context, name string, env corev1.EnvVarArray, options ...pulumi.ResourceOption) error {
	_, err := appsv1.NewDeployment(ctx, name, &appsv1.DeploymentArgs{Spec: Spec(name, corev1.ContainerArgs{Env: env})}, options...)
	return err
}

// Var returns a variable with a plain value.
func Var(name string, value pulumi.StringInput) corev1.EnvVarArgs {
	return corev1.EnvVarArgs{Name: pulumi.String(name), Value: value}
}

// ModeFrom returns a variable that reads the key "mode" of a ConfigMap.
func ModeFrom(configMap pulumi.StringInput) corev1.EnvVarArgs {
	return corev1.EnvVarArgs{
		Name: pulumi.String("MODE"),
		ValueFrom: corev1.EnvVarSourceArgs{
			ConfigMapKeyRef: corev1.ConfigMapKeySelectorArgs{Name: configMap, Key: pulumi.String("mode")},
		},
	}
}
