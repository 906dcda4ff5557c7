// Package volatiletemplate puts the time of the run in a pod template.
package volatiletemplate

import (
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard volatile-template.
func Program(ctx *pulumi.Context) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return workload.Deploy(ctx, "volatile-template", corev1.EnvVarArray{workload.Var("DEPLOYED", pulumi.String(now))})
}
