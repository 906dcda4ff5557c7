// Package library keeps its context behind a getter, and has a hazard that needs no caller.
package library

import (
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

type Site interface{ Context() *pulumi.Context }

func slug(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func Worker(site Site, team string) {
	corev1.NewServiceAccount(site.Context(), "worker", kit.Account(slug(team)))
	appsv1.NewDeployment(site.Context(), "worker", kit.As(slug(team))) // want missing-dependency "ServiceAccount <slug\(team\)>"
}

func OrderedWorker(site Site) {
	account, _ := corev1.NewServiceAccount(site.Context(), "ordered", kit.Account("ordered"))
	appsv1.NewDeployment(site.Context(), "ordered", kit.As("ordered"), kit.After(account))
}

// Reader lacks one edge by itself, and another in a program that makes its settings.
func Reader(site Site, opts ...pulumi.ResourceOption) {
	corev1.NewServiceAccount(site.Context(), "reader", kit.Account("reader"))
	appsv1.NewDeployment(site.Context(), "reader", kit.Running(corev1.PodSpecArgs{ // want missing-dependency
		ServiceAccountName: pulumi.String("reader"),
		Volumes:            corev1.VolumeArray{corev1.VolumeArgs{ConfigMap: corev1.ConfigMapVolumeSourceArgs{Name: pulumi.String("settings")}}},
	}), opts...)
}

func Guest(site Site, opts ...pulumi.ResourceOption) {
	appsv1.NewDeployment(site.Context(), "guest", kit.As("guest"), opts...)
	appsv1.NewDeployment(site.Context(), "visitor", kit.As("guest"), opts...)
}
