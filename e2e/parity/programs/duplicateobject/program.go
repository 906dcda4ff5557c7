// Package duplicateobject gives two ConfigMaps one name.
package duplicateobject

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Program has the hazard duplicate-object.
func Program(ctx *pulumi.Context) error {
	_, err := corev1.NewConfigMap(ctx, "duplicate-object-first", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("duplicate-object")},
		Data:     pulumi.StringMap{"mode": pulumi.String("fast")},
	})
	if err != nil {
		return err
	}
	_, err = corev1.NewConfigMap(ctx, "duplicate-object-second", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("duplicate-object")},
		Data:     pulumi.StringMap{"mode": pulumi.String("fast")},
	})
	return err
}
