// Package envduplicate appends an override to a list of defaults.
package envduplicate

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard env-duplicate.
func Program(ctx *pulumi.Context) error {
	defaults := corev1.EnvVarArray{workload.Var("LOG_LEVEL", pulumi.String("info"))}
	return workload.Deploy(ctx, "env-duplicate", append(defaults, workload.Var("LOG_LEVEL", pulumi.String("debug"))))
}
