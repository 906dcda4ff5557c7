// Package danglingreference reads a key that its ConfigMap spells differently.
package danglingreference

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard dangling-reference.
func Program(ctx *pulumi.Context) error {
	settings, err := corev1.NewConfigMap(ctx, "dangling-reference-settings", &corev1.ConfigMapArgs{
		Data: pulumi.StringMap{"Mode": pulumi.String("fast")},
	})
	if err != nil {
		return err
	}
	return workload.Deploy(ctx, "dangling-reference", corev1.EnvVarArray{workload.ModeFrom(settings.Metadata.Name().Elem())})
}
