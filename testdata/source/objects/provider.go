package objects

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

type team struct{ pulumi.ResourceState }

func Stray(ctx *pulumi.Context, kubeconfig pulumi.StringOutput, opts ...pulumi.ResourceOption) {
	provider, _ := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: kubeconfig})
	direct, _ := corev1.NewServiceAccount(ctx, "direct", nil, pulumi.Provider(provider))
	corev1.NewServiceAccount(ctx, "by-parent", nil, pulumi.Parent(direct))
	component := &team{}
	ctx.RegisterComponentResource("shop:index:Team", "team", component, pulumi.Providers(provider))
	corev1.NewServiceAccount(ctx, "by-component", nil, pulumi.Parent(component))
	corev1.NewServiceAccount(ctx, "by-caller", nil, opts...)
	corev1.NewServiceAccount(ctx, "stray", nil, kit.After(direct)) // want default-provider
}

func NoProviderAtAll(ctx *pulumi.Context) { corev1.NewServiceAccount(ctx, "runner", nil) }

func SecondClusterOnRequest(ctx *pulumi.Context, remote string) {
	corev1.NewServiceAccount(ctx, "here", nil)
	if remote != "" {
		provider, _ := kubernetes.NewProvider(ctx, "remote", &kubernetes.ProviderArgs{Kubeconfig: pulumi.String(remote)})
		corev1.NewServiceAccount(ctx, "there", nil, pulumi.Provider(provider))
		corev1.NewServiceAccount(ctx, "forgotten", nil) // want default-provider
	}
}

func OneProviderOrAnother(ctx *pulumi.Context, kubeconfig string) {
	if kubeconfig == "" {
		kubernetes.NewProvider(ctx, "cluster", nil)
	} else {
		kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: pulumi.String(kubeconfig)})
	}
	corev1.NewServiceAccount(ctx, "stray", nil) // want default-provider
}
