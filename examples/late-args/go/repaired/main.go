// The args are complete before the constructor gets them. They hold the Secret's name as an Output, so Pulumi
// waits for it.
package main

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	login, err := corev1.NewSecret(ctx, "login", &corev1.SecretArgs{
		StringData: pulumi.StringMap{"password": config.RequireSecret(ctx, "password")},
	})
	if err != nil {
		return err
	}

	databaseArgs := deployment("database", &corev1.ContainerArgs{Name: pulumi.String("database"), Image: pulumi.String("redis")})
	database, err := appsv1.NewDeployment(ctx, "database", databaseArgs)
	if err != nil {
		return err
	}

	container := &corev1.ContainerArgs{Name: pulumi.String("web"), Image: pulumi.String("nginx")}
	container.Env = corev1.EnvVarArray{passwordFrom(login.Metadata.Name().Elem())}
	_, err = appsv1.NewDeployment(ctx, "web", deployment("web", container), pulumi.DependsOn([]pulumi.Resource{database}))
	return err
}

func passwordFrom(secret pulumi.StringInput) corev1.EnvVarArgs {
	return corev1.EnvVarArgs{
		Name: pulumi.String("PASSWORD"),
		ValueFrom: corev1.EnvVarSourceArgs{
			SecretKeyRef: corev1.SecretKeySelectorArgs{Name: secret, Key: pulumi.String("password")},
		},
	}
}

func deployment(app string, container *corev1.ContainerArgs) *appsv1.DeploymentArgs {
	labels := pulumi.StringMap{"app": pulumi.String(app)}
	return &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			MinReadySeconds: pulumi.Int(2),
			Selector:        metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec:     corev1.PodSpecArgs{Containers: corev1.ContainerArray{container}},
			},
		},
	}
}
