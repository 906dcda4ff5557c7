// A launcher hands a ConfigMap's generated name to the workers that it starts. An edit of mode makes a new
// ConfigMap and deletes the one that those workers name.
package main

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	settings, err := corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
		Data: pulumi.StringMap{"mode": pulumi.String(config.Require(ctx, "mode"))},
	})
	if err != nil {
		return err
	}

	labels := pulumi.StringMap{"app": pulumi.String("launcher")}
	_, err = appsv1.NewDeployment(ctx, "launcher", &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(config.RequireInt(ctx, "replicas")),
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{
					Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name:  pulumi.String("launcher"),
						Image: pulumi.String("nginx"),
						Env: corev1.EnvVarArray{corev1.EnvVarArgs{
							Name:  pulumi.String("WORKER_CONFIG"),
							Value: settings.Metadata.Name(),
						}},
					}},
				},
			},
		},
	})
	return err
}
