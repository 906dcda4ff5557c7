// Package client calls a library that reports hazards of its own.
package client

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
	"example.com/shop/packages/library"
)

func Team(site library.Site) {
	library.Worker(site, "billing") // want missing-dependency
	library.OrderedWorker(site)
}

// One option cures both of the call's Deployments, so there is one finding.
func Guests(site library.Site) {
	corev1.NewServiceAccount(site.Context(), "guest", kit.Account("guest"))
	library.Guest(site) // want missing-dependency "through the options of this call"
}

// The library's own finding knows nothing of this ConfigMap, so it cannot stand for this one.
func Readers(site library.Site) {
	corev1.NewConfigMap(site.Context(), "settings", kit.Settings(kit.Named("settings")))
	library.Reader(site) // want missing-dependency "ConfigMap settings"
}

func Elsewhere(site library.Site) {
	provider, _ := kubernetes.NewProvider(site.Context(), "edge", &kubernetes.ProviderArgs{Context: pulumi.String("edge")})
	library.Guest(site, pulumi.Provider(provider))
	library.Guest(site) // want default-provider "through the options of this call"
}
