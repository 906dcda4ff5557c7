package values

import (
	"errors"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func service(ctx *pulumi.Context, port corev1.ServicePortArgs) *corev1.Service {
	made, _ := corev1.NewService(ctx, "front", &corev1.ServiceArgs{Spec: corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{port}}})
	return made
}

func Unguarded(ctx *pulumi.Context) {
	front := service(ctx, corev1.ServicePortArgs{Port: pulumi.Int(80)})
	ctx.Export("port", front.Spec.ApplyT(func(spec corev1.ServiceSpec) int {
		return *spec.Ports[0].NodePort // want server-assigned-field "nodePort"
	}))
	ctx.Export("ip", front.Spec.ClusterIP().ApplyT(func(ip *string) string {
		return *ip // want server-assigned-field "clusterIP"
	}))
	ctx.Export("address", front.Status.ApplyT(func(status *corev1.ServiceStatus) string {
		return *status.LoadBalancer.Ingress[0].Ip // want server-assigned-field "status"
	}))
}

func IntoAnotherResource(ctx *pulumi.Context) {
	front := service(ctx, corev1.ServicePortArgs{Port: pulumi.Int(80)})
	port := front.Spec.Ports().Index(pulumi.Int(0)).NodePort().Elem() // want server-assigned-field "nodePort"
	corev1.NewConfigMap(ctx, "address", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"port": pulumi.Sprintf("%d", port)}})
}

func Guarded(ctx *pulumi.Context) {
	front := service(ctx, corev1.ServicePortArgs{Port: pulumi.Int(80)})
	ctx.Export("port", front.Spec.ApplyT(func(spec corev1.ServiceSpec) (int, error) {
		if port := spec.Ports[0].NodePort; port != nil {
			return *port, nil
		}
		return 0, errors.New("no port yet")
	}))
	ctx.Export("ip", front.Spec.ClusterIP().Elem())
	ctx.Export("name", front.Metadata.ApplyT(func(meta metav1.ObjectMeta) string { return *meta.Name }))
	ctx.Export("address", front.Status.ApplyT(func(status *corev1.ServiceStatus) string {
		if status == nil || len(status.LoadBalancer.Ingress) == 0 || status.LoadBalancer.Ingress[0].Ip == nil {
			return ""
		}
		return *status.LoadBalancer.Ingress[0].Ip
	}))
}

func Chosen(ctx *pulumi.Context) {
	front := service(ctx, corev1.ServicePortArgs{Port: pulumi.Int(80), NodePort: pulumi.Int(30080)})
	ctx.Export("port", front.Spec.ApplyT(func(spec corev1.ServiceSpec) int { return *spec.Ports[0].NodePort }))
}

func FilledByOthers(ctx *pulumi.Context) {
	empty, _ := corev1.NewSecret(ctx, "token", &corev1.SecretArgs{Metadata: kit.Named("token")})
	ctx.Export("token", empty.Data.MapIndex(pulumi.String("token"))) // want server-assigned-field "declared empty"
	read, _ := corev1.GetSecret(ctx, "token-read", empty.ID(), nil)
	ctx.Export("read", read.Data)
	full, _ := corev1.NewSecret(ctx, "password", &corev1.SecretArgs{StringData: pulumi.StringMap{"p": pulumi.String("x")}})
	ctx.Export("password", full.Data)
}
