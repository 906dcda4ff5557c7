// Package hollowdependency waits for a Helm v3 Chart with DependsOn.
package hollowdependency

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard hollow-dependency.
func Program(ctx *pulumi.Context) error {
	// Whether the chart has its objects when the edge is read is a race. A late value settles it.
	late, resolve, _ := ctx.NewOutput()
	chart, err := helmv3.NewChart(ctx, "hollow-dependency-chart", helmv3.ChartArgs{
		Path:   pulumi.String("chart"),
		Values: pulumi.Map{"late": late},
	})
	if err != nil {
		return err
	}
	container := corev1.ContainerArgs{Env: corev1.EnvVarArray{workload.ModeFrom(pulumi.String("from-chart"))}}
	web, err := appsv1.NewDeployment(ctx, "hollow-dependency", &appsv1.DeploymentArgs{
		Spec: workload.Spec("hollow-dependency", container),
	}, pulumi.DependsOn([]pulumi.Resource{chart}))
	if err != nil {
		return err
	}
	web.URN().ApplyT(func(urn pulumi.URN) pulumi.URN {
		resolve("value")
		return urn
	})
	return nil
}
