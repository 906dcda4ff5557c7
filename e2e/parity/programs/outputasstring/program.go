// Package outputasstring formats an Output with package fmt.
package outputasstring

import (
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard output-as-string.
func Program(ctx *pulumi.Context) error {
	settings, err := corev1.NewConfigMap(ctx, "output-as-string-settings", &corev1.ConfigMapArgs{
		Data: pulumi.StringMap{"mode": pulumi.String("fast")},
	})
	if err != nil {
		return err
	}
	path := fmt.Sprintf("/etc/%v", settings.Metadata.Name().Elem())
	return workload.Deploy(ctx, "output-as-string", corev1.EnvVarArray{workload.Var("SETTINGS", pulumi.String(path))})
}
