// Package lookalike has the SDK's names and none of its types.
package lookalike

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type DeploymentArgs struct{ Env []string }

func NewDeployment(*pulumi.Context, string, *DeploymentArgs, ...pulumi.ResourceOption) (*corev1.Pod, error) {
	return nil, nil
}

func Program(ctx *pulumi.Context, vars map[string]string) {
	args := &DeploymentArgs{}
	for name := range vars {
		args.Env = append(args.Env, name)
	}
	NewDeployment(ctx, "web", args)
}
