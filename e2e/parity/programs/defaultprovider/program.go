// Package defaultprovider passes its provider to one resource and forgets the other.
package defaultprovider

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard default-provider.
func Program(ctx *pulumi.Context) error {
	cluster, err := kubernetes.NewProvider(ctx, "default-provider-cluster", &kubernetes.ProviderArgs{Context: pulumi.String("production")})
	if err != nil {
		return err
	}
	if err := workload.Deploy(ctx, "default-provider-placed", nil, pulumi.Provider(cluster)); err != nil {
		return err
	}
	return workload.Deploy(ctx, "default-provider-forgotten", nil)
}
