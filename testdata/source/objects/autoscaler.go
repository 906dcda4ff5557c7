package objects

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	autoscalingv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/autoscaling/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"example.com/shop/kit"
)

func scale(ctx *pulumi.Context, name string, target *appsv1.Deployment) {
	autoscalingv2.NewHorizontalPodAutoscaler(ctx, name, &autoscalingv2.HorizontalPodAutoscalerArgs{
		Spec: autoscalingv2.HorizontalPodAutoscalerSpecArgs{
			MaxReplicas: pulumi.Int(5),
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReferenceArgs{
				ApiVersion: pulumi.String("apps/v1"), Kind: pulumi.String("Deployment"), Name: target.Metadata.Name().Elem(),
			},
		},
	})
}

func Replicas(ctx *pulumi.Context) {
	fixed, _ := appsv1.NewDeployment(ctx, "fixed", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{ // want autoscaler-conflict
		Replicas: pulumi.Int(2),
	}})
	scale(ctx, "fixed", fixed)

	configured, _ := appsv1.NewDeployment(ctx, "configured", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{ // want autoscaler-conflict
		Replicas: pulumi.Int(config.RequireInt(ctx, "replicas")),
	}})
	scale(ctx, "configured", configured)

	ignored, _ := appsv1.NewDeployment(ctx, "ignored", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{Replicas: pulumi.Int(2)}},
		pulumi.IgnoreChanges([]string{"spec.replicas"}))
	scale(ctx, "ignored", ignored)

	unset, _ := appsv1.NewDeployment(ctx, "unset", kit.WithEnv(nil))
	scale(ctx, "unset", unset)
}

func OneOrTheOther(ctx *pulumi.Context, scaled bool) {
	spec := appsv1.DeploymentSpecArgs{}
	if !scaled {
		spec.Replicas = pulumi.Int(2)
	}
	web, _ := appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{Spec: spec})
	if scaled {
		scale(ctx, "web", web)
	}
}
