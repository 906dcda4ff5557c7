package edges

import (
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	apiextensionsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions/v1"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"example.com/shop/crds/widgets"
	"example.com/shop/kit"
)

type spec struct{ Name string }

func account(ctx *pulumi.Context, s *spec, opts ...pulumi.ResourceOption) (*corev1.ServiceAccount, error) {
	return corev1.NewServiceAccount(ctx, "account", kit.Account(s.Name+"-runner"), opts...)
}

func SameSymbol(ctx *pulumi.Context, s *spec, opts ...pulumi.ResourceOption) {
	account(ctx, s, opts...)
	appsv1.NewDeployment(ctx, "web", kit.As(fmt.Sprintf("%s-runner", s.Name)), opts...) // want missing-dependency "s.Name \+ .-runner"
}

func FromConfig(ctx *pulumi.Context) {
	corev1.NewNamespace(ctx, "ns", &corev1.NamespaceArgs{Metadata: kit.Named(config.New(ctx, "").Require("namespace"))})
	unrelated, _ := corev1.NewServiceAccount(ctx, "unrelated", nil)
	namespace := pulumi.String(config.New(ctx, "").Require("namespace"))
	corev1.NewConfigMap(ctx, "settings", kit.Settings(kit.In(namespace, "settings")), kit.After(unrelated)) // want missing-dependency "Namespace"
}

func StatementOrder(ctx *pulumi.Context, s *spec, opts ...pulumi.ResourceOption) {
	made, _ := account(ctx, s, opts...)
	appsv1.NewDeployment(ctx, "early", kit.As(s.Name+"-runner"), opts...) // want missing-dependency
	opts = append(opts, kit.After(made))
	appsv1.NewDeployment(ctx, "late", kit.As(s.Name+"-runner"), opts...)
}

func RegisteredLater(ctx *pulumi.Context, s *spec) {
	construct := appsv1.NewDeployment
	construct(ctx, "web", kit.As(s.Name+"-runner")) // want missing-dependency
	account(ctx, s)
}

func InLoops(ctx *pulumi.Context, specs []spec) {
	accounts := map[string]pulumi.Resource{}
	for _, s := range specs {
		accounts[s.Name], _ = account(ctx, &s)
	}
	for _, s := range specs {
		appsv1.NewDeployment(ctx, s.Name, kit.As(s.Name+"-runner")) // want missing-dependency
		appsv1.NewDeployment(ctx, s.Name+"-2", kit.As(s.Name+"-runner"), kit.After(accounts[s.Name]))
	}
}

func Ordered(ctx *pulumi.Context, s *spec, wrap func(pulumi.Resource) pulumi.ResourceOption, opts ...pulumi.ResourceOption) {
	made, _ := account(ctx, s, opts...)
	name := s.Name + "-runner"
	first, _ := appsv1.NewDeployment(ctx, "inline", kit.As(name), append(opts, pulumi.DependsOn([]pulumi.Resource{made}))...)
	appsv1.NewDeployment(ctx, "two-hops", kit.As(name), kit.After(first))
	appsv1.NewDeployment(ctx, "child", kit.As(name), pulumi.Parent(made))
	appsv1.NewDeployment(ctx, "composite", kit.As(name), pulumi.Composite(kit.After(made)))
	appsv1.NewDeployment(ctx, "inputs", kit.As(name), pulumi.DependsOnInputs(pulumi.NewResourceArray(made)))
	appsv1.NewDeployment(ctx, "out-of-view", kit.As(name), wrap(made))
	appsv1.NewDeployment(ctx, "output", kit.Running(corev1.PodSpecArgs{ServiceAccountName: made.Metadata.Name()}))
	appsv1.NewDeployment(ctx, "someone-elses", kit.As(s.Name))
}

type registry interface {
	Add(pulumi.Resource)
	Options() []pulumi.ResourceOption
}

func CallerMayHoldTheEdge(ctx *pulumi.Context, s *spec, r registry) {
	made, _ := account(ctx, s)
	r.Add(made)
	appsv1.NewDeployment(ctx, "web", kit.As(s.Name+"-runner"), r.Options()...)
}

func CreatedOnABranch(ctx *pulumi.Context, name string, create bool) {
	var namespace pulumi.StringPtrInput = pulumi.String(name)
	var after []pulumi.Resource
	var made *corev1.Namespace
	if create {
		made, _ = corev1.NewNamespace(ctx, "ns", &corev1.NamespaceArgs{Metadata: kit.Named(name)})
		namespace, after = made.Metadata.Name(), append(after, made)
	} else {
		corev1.NewConfigMap(ctx, "other-branch", kit.Settings(kit.In(pulumi.String(name), "a")))
	}
	corev1.NewConfigMap(ctx, "by-output", kit.Settings(kit.In(namespace, "b")))
	corev1.NewConfigMap(ctx, "by-list", kit.Settings(kit.In(pulumi.String(name), "c")), pulumi.DependsOn(after))
	var opts []pulumi.ResourceOption
	if made != nil {
		opts = append(opts, pulumi.Parent(made))
	}
	corev1.NewConfigMap(ctx, "by-parent", kit.Settings(kit.In(pulumi.String(name), "d")), opts...)
	corev1.NewConfigMap(ctx, "by-nothing", kit.Settings(kit.In(pulumi.String(name), "e"))) // want missing-dependency
}

func issuer() *apiextensions.CustomResourceArgs {
	return &apiextensions.CustomResourceArgs{
		ApiVersion: pulumi.String("cert-manager.io/v1"), Kind: pulumi.String("ClusterIssuer"),
		OtherFields: kubernetes.UntypedArgs{"spec": map[string]any{"selfSigned": map[string]any{}}},
	}
}

func CustomResources(ctx *pulumi.Context) {
	release, _ := helmv3.NewRelease(ctx, "certs", &helmv3.ReleaseArgs{Chart: pulumi.String("cert-manager")})
	apiextensions.NewCustomResource(ctx, "early", issuer()) // want missing-dependency
	apiextensions.NewCustomResource(ctx, "late", issuer(), kit.After(release))

	crd, _ := apiextensionsv1.NewCustomResourceDefinition(ctx, "widgets", &apiextensionsv1.CustomResourceDefinitionArgs{
		Spec: apiextensionsv1.CustomResourceDefinitionSpecArgs{
			Group: pulumi.String("example.com"),
			Names: apiextensionsv1.CustomResourceDefinitionNamesArgs{Kind: pulumi.String("Widget")},
		},
	})
	widgets.NewWidget(ctx, "early", nil) // want missing-dependency "Widget"
	widgets.NewWidget(ctx, "late", nil, kit.After(crd))
}

func DefinedByAnotherStack(ctx *pulumi.Context) {
	apiextensions.NewCustomResource(ctx, "issuer", issuer())
}
