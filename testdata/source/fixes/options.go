package fixes

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	autoscalingv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/autoscaling/v2"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func Named(ctx *pulumi.Context, opts ...pulumi.ResourceOption) error {
	account, err := corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	if err != nil {
		return err
	}
	ctx.Export("account", account.ID())
	appsv1.NewDeployment(ctx, "plain", kit.As("runner"))           // want missing-dependency
	appsv1.NewDeployment(ctx, "spread", kit.As("runner"), opts...) // want missing-dependency
	_, err = appsv1.NewDeployment(                                 // want missing-dependency
		ctx,
		"tall",
		kit.As("runner"),
	)
	return err
}

func Dropped(ctx *pulumi.Context, more bool) error {
	_, err := corev1.NewServiceAccount(ctx, "first", kit.Account("first"))
	if err != nil {
		return err
	}
	_, err = corev1.NewServiceAccount(ctx, "second", kit.Account("second"))
	if err != nil {
		return err
	}
	if _, err := corev1.NewServiceAccount(ctx, "third", kit.Account("third")); err != nil {
		return err
	}
	appsv1.NewDeployment(ctx, "a", kit.As("first"))  // want missing-dependency
	appsv1.NewDeployment(ctx, "b", kit.As("second")) // want missing-dependency
	appsv1.NewDeployment(ctx, "c", kit.As("third"))  // want missing-dependency
	if more {
		if _, err = corev1.NewServiceAccount(ctx, "fourth", kit.Account("fourth")); err != nil {
			return err
		}
		if _, err := corev1.NewServiceAccount(ctx, "fifth", kit.Account("fifth")); err != nil {
			return err
		}
		appsv1.NewDeployment(ctx, "d", kit.As("fourth")) // want missing-dependency
		appsv1.NewDeployment(ctx, "e", kit.As("fifth"))  // want missing-dependency
	}
	return err
}

func run(ctx *pulumi.Context, account string, opts ...pulumi.ResourceOption) {
	appsv1.NewDeployment(ctx, "web", kit.As(account), opts...) // want missing-dependency
}

func ThroughAHelper(ctx *pulumi.Context) {
	_, _ = corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	run(ctx, "runner")
}

func Chart(ctx *pulumi.Context) {
	chart, _ := helmv3.NewChart(ctx, "db", helmv3.ChartArgs{Chart: pulumi.String("db")})
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(nil), kit.After(chart)) // want hollow-dependency
}

func TwoOnOneCall(ctx *pulumi.Context) {
	opts := []pulumi.ResourceOption{pulumi.Protect(true)}
	_, _ = corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	web, _ := appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{ // want missing-dependency // want autoscaler-conflict
		Replicas: pulumi.Int(2),
		Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{ServiceAccountName: pulumi.String("runner")}},
	}}, opts...)
	autoscalingv2.NewHorizontalPodAutoscaler(ctx, "web", &autoscalingv2.HorizontalPodAutoscalerArgs{
		Spec: autoscalingv2.HorizontalPodAutoscalerSpecArgs{ScaleTargetRef: autoscalingv2.CrossVersionObjectReferenceArgs{
			ApiVersion: pulumi.String("apps/v1"), Kind: pulumi.String("Deployment"), Name: web.Metadata.Name().Elem(),
		}},
	})
}
