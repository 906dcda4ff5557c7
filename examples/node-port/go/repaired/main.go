// The program chooses the nodePort, and gives it to the Service and to its user.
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

	nodePort := config.RequireInt(ctx, "nodePort")
	api, err := corev1.NewService(ctx, "api", &corev1.ServiceArgs{
		// The id of a ConfigMap that is about to be replaced is unknown in a preview.
		Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"settings": settings.ID()}},
		Spec: corev1.ServiceSpecArgs{
			Type:  pulumi.String("NodePort"),
			Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80), NodePort: pulumi.Int(nodePort)}},
		},
	})
	if err != nil {
		return err
	}

	labels := pulumi.StringMap{"app": pulumi.String("proxy")}
	_, err = appsv1.NewDeployment(ctx, "proxy", &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{
					Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name:  pulumi.String("proxy"),
						Image: pulumi.String("nginx"),
						Env: corev1.EnvVarArray{corev1.EnvVarArgs{
							Name:  pulumi.String("UPSTREAM"),
							Value: pulumi.Sprintf("localhost:%d", nodePort),
						}},
					}},
				},
			},
		},
	}, pulumi.DependsOn([]pulumi.Resource{api}))
	return err
}
