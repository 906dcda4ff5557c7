// Package autoscalerconflict sets replicas on an autoscaler's target.
package autoscalerconflict

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	autoscalingv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/autoscaling/v2"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard autoscaler-conflict.
func Program(ctx *pulumi.Context) error {
	spec := workload.Spec("autoscaler-conflict", corev1.ContainerArgs{})
	spec.Replicas = pulumi.Int(2)
	web, err := appsv1.NewDeployment(ctx, "autoscaler-conflict", &appsv1.DeploymentArgs{Spec: spec})
	if err != nil {
		return err
	}
	_, err = autoscalingv2.NewHorizontalPodAutoscaler(ctx, "autoscaler-conflict-scaler", &autoscalingv2.HorizontalPodAutoscalerArgs{
		Spec: autoscalingv2.HorizontalPodAutoscalerSpecArgs{
			MaxReplicas: pulumi.Int(5),
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReferenceArgs{
				ApiVersion: pulumi.String("apps/v1"), Kind: pulumi.String("Deployment"), Name: web.Metadata.Name().Elem(),
			},
		},
	})
	return err
}
