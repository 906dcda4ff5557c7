package values

import (
	"crypto/sha256"
	"fmt"
	"log"
	"math/rand"
	"strconv"
	"time"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func stamp() string { return time.Now().UTC().Format(time.RFC3339) } // want volatile-template "time.Now"

func annotated(text string) *appsv1.DeploymentArgs {
	return &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{Template: corev1.PodTemplateSpecArgs{
		Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"at": pulumi.String(text)}},
		Spec:     corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: pulumi.String("app")}}},
	}}}
}

func Clock(ctx *pulumi.Context) { appsv1.NewDeployment(ctx, "web", annotated("built "+stamp())) }

func suffix() string {
	const letters = "abcdef"
	b := make([]byte, 6)
	for i := range b {
		b[i] = letters[rand.Intn(len(letters))] // want volatile-template
	}
	return string(b)
}

func Random(ctx *pulumi.Context) {
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.String(suffix())))
	source := rand.New(rand.NewSource(time.Now().UnixNano())) // want volatile-template
	appsv1.NewDeployment(ctx, "worker", annotated(strconv.Itoa(source.Int())))
}

func Reproducible(ctx *pulumi.Context, seed int64, content []byte) {
	started := time.Now()
	appsv1.NewDeployment(ctx, "seeded", annotated(strconv.Itoa(rand.New(rand.NewSource(seed)).Int())))
	appsv1.NewDeployment(ctx, "hashed", annotated(fmt.Sprintf("%x", sha256.Sum256(content))))
	outside := kit.WithEnv(nil)
	outside.Metadata = metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"at": pulumi.String(started.String())}}
	appsv1.NewDeployment(ctx, "outside-the-template", outside)
	log.Print(time.Since(started))
}
