package scenarios

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	extensionsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions/v1"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

// sdkVersion is the provider that the SDK asks for where it takes no pulumi.Version, as inside a Chart.
const sdkVersion = "4.32.0"

// goPrograms has the mistakes that a YAML program cannot make, by the name in a scenario's header.
var goPrograms = map[string]func(goRun) error{
	"formattedOutput":     formattedOutput,
	"reads":               reads,
	"customResources":     customResources,
	"nodePortInPreview":   nodePortInPreview,
	"nodePort":            nodePort,
	"dependsOnChart":      dependsOnChart,
	"dependsOnComponents": dependsOnComponents,
}

// A goRun is one run of a Go program.
type goRun struct {
	ctx            *pulumi.Context
	stage          scenario.Stage
	namespace, dir string
}

func formattedOutput(r goRun) error {
	db, err := r.service("db", "ClusterIP")
	if err != nil {
		return err
	}
	name := db.Metadata.Name().Elem()
	var url pulumi.StringInput = pulumi.String(fmt.Sprintf("http://%v", name))
	if r.stage == scenario.Fix {
		url = pulumi.Sprintf("http://%v", name)
	}
	_, err = r.deployment("web", withEnv("URL", url), 0, pulumi.DependsOn([]pulumi.Resource{db}))
	return err
}

func nodePort(r goRun) error {
	serviceType := "ClusterIP"
	if r.stage == scenario.Before {
		serviceType = "NodePort"
	}
	db, err := r.service("db", serviceType)
	if err != nil {
		return err
	}
	text := nodePortText(db)
	if r.stage == scenario.Fix {
		text = pulumi.Sprintf("%d", db.Spec.Ports().Index(pulumi.Int(0)).Port())
	}
	_, err = r.deployment("web", withEnv("PORT", text), 0)
	return err
}

func nodePortInPreview(r goRun) error {
	metadata := r.metadata("db")
	if r.stage == scenario.Edit {
		other, err := r.service("other", "ClusterIP")
		if err != nil {
			return err
		}
		metadata.Annotations = pulumi.StringMap{"unknown": other.ID()}
	}
	db, err := r.serviceWith(metadata, "db", "NodePort")
	if err != nil {
		return err
	}
	_, err = r.deployment("web", withEnv("PORT", nodePortText(db)), 0)
	return err
}

func nodePortText(service *corev1.Service) pulumi.StringOutput {
	return service.Spec.Ports().Index(pulumi.Int(0)).NodePort().ApplyT(func(number *int) string {
		if number == nil {
			return fmt.Sprint(number)
		}
		return fmt.Sprint(*number)
	}).(pulumi.StringOutput)
}

func reads(r goRun) error {
	db, err := r.service("db", "ClusterIP")
	if err != nil || r.stage == scenario.Before {
		return err
	}
	_, serviceErr := corev1.GetService(r.ctx, "db-again", db.ID(), nil, pulumi.Version(bed.ProviderVersion))
	_, namespaceErr := corev1.GetNamespace(r.ctx, "default", pulumi.ID("default"), nil, pulumi.Version(bed.ProviderVersion))
	return errors.Join(serviceErr, namespaceErr)
}

func customResources(r goRun) error {
	group, version := r.namespace+".example.com", pulumi.Version(bed.ProviderVersion)
	define := func(kind string) (pulumi.Resource, error) {
		plural := strings.ToLower(kind) + "s"
		return extensionsv1.NewCustomResourceDefinition(r.ctx, plural, &extensionsv1.CustomResourceDefinitionArgs{
			Metadata: metav1.ObjectMetaArgs{Name: pulumi.String(plural + "." + group)},
			Spec: extensionsv1.CustomResourceDefinitionSpecArgs{
				Group: pulumi.String(group), Scope: pulumi.String("Namespaced"),
				Names: extensionsv1.CustomResourceDefinitionNamesArgs{Kind: pulumi.String(kind), Plural: pulumi.String(plural)},
				Versions: extensionsv1.CustomResourceDefinitionVersionArray{extensionsv1.CustomResourceDefinitionVersionArgs{
					Name: pulumi.String("v1"), Served: pulumi.Bool(true), Storage: pulumi.Bool(true),
					Schema: extensionsv1.CustomResourceValidationArgs{OpenAPIV3Schema: extensionsv1.JSONSchemaPropsArgs{Type: pulumi.String("object")}},
				}},
			},
		}, version)
	}
	use := func(apiGroup, kind string, after ...pulumi.Resource) error {
		name := strings.ToLower(kind)
		_, err := apiextensions.NewCustomResource(r.ctx, name, &apiextensions.CustomResourceArgs{
			ApiVersion: pulumi.String(apiGroup + "/v1"), Kind: pulumi.String(kind), Metadata: r.metadata(name),
		}, version, pulumi.DependsOn(after))
		return err
	}
	_, widgetsErr := define("Widget")
	gadgets, gadgetsErr := define("Gadget")
	release, releaseErr := helmv3.NewRelease(r.ctx, "cert-manager", &helmv3.ReleaseArgs{
		Chart: pulumi.String(filepath.Join(r.dir, "cert-manager")), Namespace: pulumi.String(r.namespace),
	}, version)
	if err := errors.Join(widgetsErr, gadgetsErr, releaseErr); err != nil {
		return err
	}
	return errors.Join(
		use(group, "Widget"), use(group, "Gadget", gadgets), use("elsewhere.example.com", "Sprocket"),
		use("cert-manager.io", "Issuer"), use("cert-manager.io", "Certificate", release),
	)
}

func dependsOnChart(r goRun) error {
	// The chart's values come from something slow, so its objects are late in every run.
	database, err := r.deployment("database", corev1.ContainerArgs{}, 5)
	if err != nil {
		return err
	}
	chart, err := helmv3.NewChart(r.ctx, "chart", helmv3.ChartArgs{
		Path:   pulumi.String(filepath.Join(r.dir, "chart")),
		Values: pulumi.Map{"database": database.Metadata.Name()},
	})
	if err != nil {
		return err
	}
	after := pulumi.DependsOn([]pulumi.Resource{chart})
	if r.stage == scenario.Fix {
		after = pulumi.DependsOnInputs(chart.Ready)
	}
	_, err = r.deployment("web", withEnvFrom("settings"), 0, after)
	return err
}

func dependsOnComponents(r goRun) error {
	chart := func(name string, options ...pulumi.ResourceOption) (pulumi.Resource, error) {
		return helmv3.NewChart(r.ctx, name, helmv3.ChartArgs{Path: pulumi.String(filepath.Join(r.dir, "chart"))}, options...)
	}
	var wrapper, direct pulumi.ResourceState
	if err := errors.Join(
		r.ctx.RegisterComponentResource("demo:index:Wrapper", "wrapped", &wrapper),
		r.ctx.RegisterComponentResource("demo:index:Settings", "direct", &direct),
	); err != nil {
		return err
	}
	manifest := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: group, namespace: %s}\n", r.namespace)
	group, groupErr := yaml.NewConfigGroup(r.ctx, "group", &yaml.ConfigGroupArgs{YAML: []string{manifest}})
	_, directErr := corev1.NewConfigMap(r.ctx, "direct", &corev1.ConfigMapArgs{Metadata: r.metadata("direct")}, pulumi.Parent(&direct))
	unneeded, unneededErr := chart("unneeded")
	_, wrappedErr := chart("wrapped", pulumi.Parent(&wrapper))
	if err := errors.Join(groupErr, directErr, unneededErr, wrappedErr); err != nil {
		return err
	}
	web := func(name string, container corev1.ContainerArgs, after pulumi.Resource) error {
		_, err := r.deployment(name, container, 0, pulumi.DependsOn([]pulumi.Resource{after}))
		return err
	}
	return errors.Join(
		web("wrapped-web", withEnvFrom("wrapped"), &wrapper),
		web("group-web", withEnvFrom("group"), group),
		web("direct-web", withEnvFrom("direct"), &direct),
		web("unneeded-web", corev1.ContainerArgs{}, unneeded),
	)
}

func withEnv(name string, value pulumi.StringInput) corev1.ContainerArgs {
	return corev1.ContainerArgs{Env: corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String(name), Value: value}}}
}

func withEnvFrom(configMap string) corev1.ContainerArgs {
	source := corev1.EnvFromSourceArgs{ConfigMapRef: corev1.ConfigMapEnvSourceArgs{Name: pulumi.String(configMap)}}
	return corev1.ContainerArgs{EnvFrom: corev1.EnvFromSourceArray{source}}
}

func (r goRun) metadata(name string) metav1.ObjectMetaArgs {
	return metav1.ObjectMetaArgs{Name: pulumi.String(name), Namespace: pulumi.String(r.namespace)}
}

func (r goRun) service(name, serviceType string) (*corev1.Service, error) {
	return r.serviceWith(r.metadata(name), name, serviceType)
}

func (r goRun) serviceWith(metadata metav1.ObjectMetaArgs, name, serviceType string) (*corev1.Service, error) {
	return corev1.NewService(r.ctx, name, &corev1.ServiceArgs{
		Metadata: metadata,
		Spec: corev1.ServiceSpecArgs{
			Type:  pulumi.String(serviceType),
			Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}},
		},
	}, pulumi.Version(bed.ProviderVersion))
}

func (r goRun) deployment(name string, container corev1.ContainerArgs, minReadySeconds int, options ...pulumi.ResourceOption) (*appsv1.Deployment, error) {
	labels := pulumi.StringMap{"app": pulumi.String(name)}
	container.Name, container.Image = pulumi.String("app"), pulumi.String("app")
	return appsv1.NewDeployment(r.ctx, name, &appsv1.DeploymentArgs{
		Metadata: r.metadata(name),
		Spec: appsv1.DeploymentSpecArgs{
			MinReadySeconds: pulumi.Int(minReadySeconds),
			Selector:        metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec:     corev1.PodSpecArgs{Containers: corev1.ContainerArray{container}},
			},
		},
	}, append(options, pulumi.Version(bed.ProviderVersion))...)
}
