// Package replacecascade uses the name output of a fixed-name ConfigMap in a Deployment.
package replacecascade

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard replace-cascade.
func Program(ctx *pulumi.Context) error {
	settings, err := corev1.NewConfigMap(ctx, "replace-cascade-settings", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("replace-cascade")},
		Data:     pulumi.StringMap{"mode": pulumi.String("fast")},
	})
	if err != nil {
		return err
	}
	return workload.Deploy(ctx, "replace-cascade", corev1.EnvVarArray{workload.ModeFrom(settings.Metadata.Name().Elem())})
}
