// Package missingdependency names a ConfigMap by a literal, and does not wait for it.
package missingdependency

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard missing-dependency.
func Program(ctx *pulumi.Context) error {
	_, err := corev1.NewConfigMap(ctx, "missing-dependency-settings", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("missing-dependency")},
		Data:     pulumi.StringMap{"mode": pulumi.String("fast")},
	})
	if err != nil {
		return err
	}
	return workload.Deploy(ctx, "missing-dependency", corev1.EnvVarArray{workload.ModeFrom(pulumi.String("missing-dependency"))})
}
