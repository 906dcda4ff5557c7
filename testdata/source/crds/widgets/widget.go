// Code generated for these cases in the shape that crd2pulumi gives. DO NOT EDIT.

package widgets

import (
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type Widget struct {
	pulumi.CustomResourceState

	Metadata metav1.ObjectMetaOutput `pulumi:"metadata"`
}

type WidgetArgs struct {
	Kind     pulumi.StringPtrInput
	Metadata metav1.ObjectMetaPtrInput
}

func NewWidget(ctx *pulumi.Context, name string, args *WidgetArgs, opts ...pulumi.ResourceOption) (*Widget, error) {
	if args == nil {
		args = &WidgetArgs{}
	}
	args.Kind = pulumi.StringPtr("Widget")
	var resource Widget
	err := ctx.RegisterResource("kubernetes:example.com/v1:Widget", name, pulumi.Map{"kind": args.Kind, "metadata": args.Metadata}, &resource, opts...)
	return &resource, err
}
