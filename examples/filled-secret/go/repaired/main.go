// A Secret that something else fills is read back from the cluster on every run.
package main

import (
	"encoding/base64"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	token, err := corev1.NewSecret(ctx, "token", &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("token")},
	})
	if err != nil {
		return err
	}

	// Where this stack also deploys what fills the Secret, add that with DependsOn.
	live, err := corev1.GetSecret(ctx, "live-token", token.ID(), nil)
	if err != nil {
		return err
	}
	value := live.Data.ApplyT(func(data map[string]string) (string, error) {
		decoded, err := base64.StdEncoding.DecodeString(data["token"])
		return string(decoded), err
	}).(pulumi.StringOutput)
	labels := pulumi.StringMap{"app": pulumi.String("client")}
	_, err = appsv1.NewDeployment(ctx, "client", &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{
					Containers: corev1.ContainerArray{corev1.ContainerArgs{
						Name:  pulumi.String("client"),
						Image: pulumi.String("nginx"),
						Env: corev1.EnvVarArray{corev1.EnvVarArgs{
							Name:  pulumi.String("TOKEN"),
							Value: value,
						}},
					}},
				},
			},
		},
	})
	return err
}
