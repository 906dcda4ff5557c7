package main

import (
	v1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	core "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
	"example.com/shop/packages/shared"
)

var vars = map[string]string{"A": "1", "B": "2"}

func main() {
	sdk.Run(func(ctx *sdk.Context) error {
		v1.NewDeployment(ctx, "unsorted", kit.WithEnv(shared.Env(vars))) // want unstable-order "in packages/shared/shared.go"
		v1.NewDeployment(ctx, "sorted", kit.With(core.ContainerArgs{Args: sdk.ToStringArray(shared.Keys(vars))}))
		v1.NewDeployment(ctx, "excused", kit.With(core.ContainerArgs{Args: shared.Flags(vars)}))

		settings, err := shared.Settings(ctx, "settings") // want replace-cascade
		if err != nil {
			return err
		}
		v1.NewDeployment(ctx, "reader", kit.Reading(settings.Metadata.Name()))

		container := core.ContainerArgs{}
		shared.Inject(&container, sdk.String("token").ToStringOutput()) // want racy-args
		v1.NewDeployment(ctx, "injected", kit.With(container))

		first, _ := core.NewServiceAccount(ctx, "first", kit.Account("first"))
		core.NewServiceAccount(ctx, "second", kit.Account("second"))
		var ordered, unordered shared.Workload = shared.Web{Account: "first"}, &shared.Web{Account: "second"}
		ordered.Deploy(ctx, kit.After(first))
		return unordered.Deploy(ctx) // want missing-dependency "through the options of this call"
	})
}
