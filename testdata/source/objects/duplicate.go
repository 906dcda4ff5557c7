package objects

import (
	"fmt"
	"strconv"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func namespace(ctx *pulumi.Context, owner, name string) {
	corev1.NewNamespace(ctx, owner, &corev1.NamespaceArgs{Metadata: kit.Named(name)}) // want duplicate-object:error
}

func HelperCalledTwice(ctx *pulumi.Context, name string) {
	namespace(ctx, "for-web", name)
	namespace(ctx, "for-db", name)
}

func KnownLoop(ctx *pulumi.Context) {
	for i := 0; i < 2; i++ {
		corev1.NewServiceAccount(ctx, fmt.Sprintf("shard-%d", i), kit.Account(fmt.Sprintf("shard-%d", i)))
		corev1.NewServiceAccount(ctx, fmt.Sprintf("runner-%d", i), kit.Account("runner")) // want duplicate-object:error
	}
}

func UnknownLoop(ctx *pulumi.Context, teams []string) {
	for _, team := range teams {
		corev1.NewServiceAccount(ctx, team, kit.Account(team))
		corev1.NewServiceAccount(ctx, team+"-own", &corev1.ServiceAccountArgs{Metadata: kit.In(pulumi.String(team), "own")})
		corev1.NewServiceAccount(ctx, team+"-runner", kit.Account("runner")) // want duplicate-object
	}
}

func BuiltIn(ctx *pulumi.Context) {
	corev1.NewNamespace(ctx, "system", &corev1.NamespaceArgs{Metadata: kit.Named("kube-system")}) // want duplicate-object "built-in"
}

func Exclusive(ctx *pulumi.Context, small, legacy bool) error {
	if small {
		corev1.NewServiceAccount(ctx, "small", kit.Account("a"))
	} else {
		corev1.NewServiceAccount(ctx, "large", kit.Account("a"))
	}
	if small {
		if legacy {
			_, err := corev1.NewServiceAccount(ctx, "legacy", kit.Account("b"))
			return err
		}
	}
	_, err := corev1.NewServiceAccount(ctx, "current", kit.Account("b"))
	return err
}

func MadeOnce(ctx *pulumi.Context, teams []string) {
	var shared *corev1.ServiceAccount
	for _, team := range teams {
		if shared == nil {
			shared, _ = corev1.NewServiceAccount(ctx, team, kit.Account("shared"))
		}
	}
}

func PatchedAndRead(ctx *pulumi.Context) {
	made, _ := corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	corev1.NewServiceAccountPatch(ctx, "labels", &corev1.ServiceAccountPatchArgs{
		Metadata: metav1.ObjectMetaPatchArgs{Name: pulumi.String("runner")},
	}, kit.After(made))
	corev1.GetServiceAccount(ctx, "read", pulumi.ID("default/runner"), nil, kit.After(made))
}

func EachCluster(ctx *pulumi.Context, contexts []string, east, west *kubernetes.Provider) {
	for _, name := range contexts {
		provider, _ := kubernetes.NewProvider(ctx, name, &kubernetes.ProviderArgs{Context: pulumi.String(name)})
		corev1.NewServiceAccount(ctx, name, kit.Account("a"), pulumi.Provider(provider))
	}
	corev1.NewServiceAccount(ctx, "east", kit.Account("b"), pulumi.Provider(east))
	corev1.NewServiceAccount(ctx, "west", kit.Account("b"), pulumi.Provider(west))
}

func OptionsMayNameTwoClusters(ctx *pulumi.Context, east, west pulumi.ResourceOption, clusters [][]pulumi.ResourceOption) {
	corev1.NewServiceAccount(ctx, "east", kit.Account("a"), east)
	corev1.NewServiceAccount(ctx, "west", kit.Account("a"), west)
	for i, opts := range clusters {
		corev1.NewServiceAccount(ctx, strconv.Itoa(i), kit.Account("b"), opts...)
	}
}

func TwoPrograms(deploy func(pulumi.RunFunc)) {
	for _, stack := range []string{"dev", "prod"} {
		deploy(func(ctx *pulumi.Context) error {
			_, err := corev1.NewServiceAccount(ctx, stack, kit.Account("runner"))
			return err
		})
	}
}
