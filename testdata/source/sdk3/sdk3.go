// Package sdk3 uses version 3 of the Kubernetes SDK.
package sdk3

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v3/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v3/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func Program(ctx *pulumi.Context, vars map[string]string) {
	account, _ := corev1.NewServiceAccount(ctx, "runner", &corev1.ServiceAccountArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("runner")},
	})
	var env corev1.EnvVarArray
	for name := range vars { // want unstable-order
		env = append(env, corev1.EnvVarArgs{Name: pulumi.String(name)})
	}
	corev1.NewPod(ctx, "early", &corev1.PodArgs{Spec: corev1.PodSpecArgs{ // want missing-dependency
		ServiceAccountName: pulumi.String("runner"),
		Containers:         corev1.ContainerArray{corev1.ContainerArgs{Env: env}},
	}})
	corev1.NewPod(ctx, "late", &corev1.PodArgs{Spec: corev1.PodSpecArgs{ServiceAccountName: account.Metadata.Name()}})
}
