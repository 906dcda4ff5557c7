package edges

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func OldChart(ctx *pulumi.Context) {
	chart, _ := helmv3.NewChart(ctx, "certs", helmv3.ChartArgs{Chart: pulumi.String("cert-manager")})
	apiextensions.NewCustomResource(ctx, "hollow", issuer(), kit.After(chart)) // want hollow-dependency
	apiextensions.NewCustomResource(ctx, "ready", issuer(), pulumi.DependsOnInputs(chart.Ready))
}

func NewChart(ctx *pulumi.Context) {
	chart, _ := helmv4.NewChart(ctx, "certs", &helmv4.ChartArgs{Chart: pulumi.String("cert-manager")})
	apiextensions.NewCustomResource(ctx, "issuer", issuer(), kit.After(chart))
}

func Manifests(ctx *pulumi.Context, version string) {
	file, _ := yaml.NewConfigFile(ctx, "certs", &yaml.ConfigFileArgs{File: "https://example.com/" + version + "/cert-manager.yaml"})
	namespace := file.GetResource("v1/Namespace", "cert-manager", "")
	apiextensions.NewCustomResource(ctx, "child", issuer(), pulumi.Parent(file), kit.After(namespace)) // want hollow-dependency
	apiextensions.NewCustomResource(ctx, "whole", issuer(), kit.After(file))
	apiextensions.NewCustomResource(ctx, "member", issuer(), kit.After(file.GetResource("apps/v1/Deployment", "webhook", "cert-manager")))
}

func ManifestsInApply(ctx *pulumi.Context, path pulumi.StringOutput) {
	path.ApplyT(func(path string) error {
		_, err := yaml.NewConfigFile(ctx, "late", &yaml.ConfigFileArgs{File: path}) // want resource-in-apply
		return err
	})
}

type identity struct{ pulumi.ResourceState }

func newIdentity(ctx *pulumi.Context, name string, adopt bool) *identity {
	self := &identity{}
	ctx.RegisterComponentResource("shop:index:Identity", name, self)
	var opts []pulumi.ResourceOption
	if adopt {
		opts = append(opts, pulumi.Parent(self))
	}
	corev1.NewServiceAccount(ctx, name, kit.Account(name), opts...)
	return self
}

func Wrappers(ctx *pulumi.Context) {
	appsv1.NewDeployment(ctx, "hollow", kit.As("orphan"), kit.After(newIdentity(ctx, "orphan", false))) // want hollow-dependency
	appsv1.NewDeployment(ctx, "whole", kit.As("child"), kit.After(newIdentity(ctx, "child", true)))
}
