// Package kit builds args, so that the cases stay short. It registers nothing.
package kit

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Named is metadata with a fixed name.
func Named(name string) *metav1.ObjectMetaArgs {
	return &metav1.ObjectMetaArgs{Name: pulumi.String(name)}
}

// In is metadata with a fixed name and a namespace.
func In(namespace pulumi.StringPtrInput, name string) *metav1.ObjectMetaArgs {
	meta := Named(name)
	meta.Namespace = namespace
	return meta
}

// Running is an auto-named Deployment of the pod.
func Running(pod corev1.PodSpecArgs) *appsv1.DeploymentArgs {
	return &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{
		Selector: metav1.LabelSelectorArgs{},
		Template: corev1.PodTemplateSpecArgs{Spec: pod},
	}}
}

// With is a Deployment of one container.
func With(container corev1.ContainerArgs) *appsv1.DeploymentArgs {
	container.Name = pulumi.String("app")
	return Running(corev1.PodSpecArgs{Containers: corev1.ContainerArray{container}})
}

// WithEnv is a Deployment of one container with the variables.
func WithEnv(env corev1.EnvVarArrayInput) *appsv1.DeploymentArgs {
	return With(corev1.ContainerArgs{Env: env})
}

// WithArg is a Deployment of one container with the argument.
func WithArg(arg pulumi.StringInput) *appsv1.DeploymentArgs {
	return With(corev1.ContainerArgs{Args: pulumi.StringArray{arg}})
}

// Reading is a Deployment that takes its variables from a ConfigMap.
func Reading(configMap pulumi.StringPtrInput) *appsv1.DeploymentArgs {
	return With(corev1.ContainerArgs{EnvFrom: corev1.EnvFromSourceArray{
		corev1.EnvFromSourceArgs{ConfigMapRef: corev1.ConfigMapEnvSourceArgs{Name: configMap}},
	}})
}

// As is a Deployment that runs as a service account.
func As(account string) *appsv1.DeploymentArgs {
	return Running(corev1.PodSpecArgs{ServiceAccountName: pulumi.String(account)})
}

// Account is a ServiceAccount with a fixed name.
func Account(name string) *corev1.ServiceAccountArgs {
	return &corev1.ServiceAccountArgs{Metadata: Named(name)}
}

// Settings is a ConfigMap with one key, "mode".
func Settings(meta metav1.ObjectMetaPtrInput) *corev1.ConfigMapArgs {
	return &corev1.ConfigMapArgs{Metadata: meta, Data: pulumi.StringMap{"mode": pulumi.String("fast")}}
}

// Var is a plain variable.
func Var(name, value string) corev1.EnvVarArgs {
	return corev1.EnvVarArgs{Name: pulumi.String(name), Value: pulumi.String(value)}
}

// After is an edge to the resources.
func After(resources ...pulumi.Resource) pulumi.ResourceOption {
	return pulumi.DependsOn(resources)
}
