// Package unstableorder builds an env list by ranging over a map.
package unstableorder

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard unstable-order.
func Program(ctx *pulumi.Context) error {
	// Go hashes a map of more than eight entries with a new seed each time, so two runs hardly ever agree.
	settings := map[string]string{
		"ALPHA": "a", "BRAVO": "b", "CHARLIE": "c", "DELTA": "d",
		"ECHO": "e", "FOXTROT": "f", "GOLF": "g", "HOTEL": "h",
		"INDIA": "i", "JULIETT": "j", "KILO": "k", "LIMA": "l",
		"MIKE": "m", "NOVEMBER": "n", "OSCAR": "o", "PAPA": "p",
	}
	var env corev1.EnvVarArray
	for name, value := range settings {
		env = append(env, workload.Var(name, pulumi.String(value)))
	}
	return workload.Deploy(ctx, "unstable-order", env)
}
