package fixes

import (
	"fmt"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func Sprintf(ctx *pulumi.Context, host pulumi.StringOutput) {
	db, _ := corev1.NewService(ctx, "db", nil)
	appsv1.NewDeployment(ctx, "web", kit.With(corev1.ContainerArgs{
		Image: pulumi.String(fmt.Sprintf("%v/web", host)),                                    // want output-as-string:error
		Args:  pulumi.StringArray{pulumi.String(fmt.Sprintf("--db=%v", db.Metadata.Name()))}, // want output-as-string:error
	}))
}
