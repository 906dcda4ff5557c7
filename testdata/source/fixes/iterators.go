package fixes

import (
	"maps"
	"slices"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func Iterators(ctx *pulumi.Context, flags map[string]string) {
	args := slices.Collect(maps.Keys(flags)) // want unstable-order
	for value := range maps.Values(flags) {  // want unstable-order
		args = append(args, value)
	}
	appsv1.NewDeployment(ctx, "web", kit.With(corev1.ContainerArgs{Args: pulumi.ToStringArray(args)}))
}
