package values

import (
	"fmt"
	"log"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func url(host pulumi.StringInput) pulumi.String {
	return pulumi.String(fmt.Sprintf("http://%v", host)) // want output-as-string:error
}

func Printed(ctx *pulumi.Context) {
	db, _ := corev1.NewService(ctx, "db", nil)
	appsv1.NewDeployment(ctx, "web", kit.WithArg(url(db.Metadata.Name().Elem())))
	appsv1.NewDeployment(ctx, "worker", kit.WithArg(pulumi.String("--db="+fmt.Sprint(db.ID())))) // want output-as-string:error
}

func PrintedSometimes(ctx *pulumi.Context, found pulumi.StringOutput, local bool) {
	var host pulumi.StringInput = found
	if local {
		host = pulumi.String("localhost")
	}
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.String(fmt.Sprintf("%v:80", host)))) // want output-as-string
}

func text(in pulumi.StringInput) pulumi.StringInput {
	switch in := in.(type) {
	case pulumi.StringOutput:
		return pulumi.Sprintf("<%s>", in)
	default:
		return pulumi.String(fmt.Sprintf("<%v>", in))
	}
}

func NotPrinted(ctx *pulumi.Context, host pulumi.StringOutput, unknown pulumi.StringInput) {
	var plain pulumi.StringInput = pulumi.String("db")
	log.Printf("host is %v", host)
	appsv1.NewDeployment(ctx, "web", kit.With(corev1.ContainerArgs{Args: pulumi.StringArray{
		pulumi.Sprintf("http://%s", host),
		pulumi.String(fmt.Sprintf("%s %s", plain, unknown)),
		host.ApplyT(func(host string) string { return fmt.Sprintf("%s:80", host) }).(pulumi.StringOutput),
		pulumi.All(host, plain).ApplyT(func(all []any) string { return fmt.Sprintf("%v %v", all[0], all[1]) }).(pulumi.StringOutput),
		text(host),
	}}))
}
