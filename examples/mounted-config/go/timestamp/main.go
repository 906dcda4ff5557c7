// A harmful cure, in which the pod template holds the time of the run. Every update restarts the pods.
package main

import (
	"time"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	settings, err := corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("settings")},
		Data:     pulumi.StringMap{"mode": pulumi.String(config.Require(ctx, "mode"))},
	})
	if err != nil {
		return err
	}

	labels := pulumi.StringMap{"app": pulumi.String("web")}
	_, err = appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{
					Labels:      labels,
					Annotations: pulumi.StringMap{"deployedAt": pulumi.String(time.Now().UTC().Format(time.RFC3339Nano))},
				},
				Spec: corev1.PodSpecArgs{
					Volumes: corev1.VolumeArray{corev1.VolumeArgs{
						Name:      pulumi.String("settings"),
						ConfigMap: corev1.ConfigMapVolumeSourceArgs{Name: pulumi.String("settings")},
					}},
					Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name:  pulumi.String("web"),
						Image: pulumi.String("nginx"),
						VolumeMounts: corev1.VolumeMountArray{corev1.VolumeMountArgs{
							Name:      pulumi.String("settings"),
							MountPath: pulumi.String("/etc/web"),
						}},
					}},
				},
			},
		},
	}, pulumi.DependsOn([]pulumi.Resource{settings}))
	return err
}
