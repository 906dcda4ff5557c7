// Package envforwardreference expands a variable before it is defined.
package envforwardreference

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard env-forward-reference.
func Program(ctx *pulumi.Context) error {
	return workload.Deploy(ctx, "env-forward-reference", corev1.EnvVarArray{
		workload.Var("URL", pulumi.String("http://$(HOST)")),
		workload.Var("HOST", pulumi.String("db")),
	})
}
