package races

import (
	"os"
	"sync"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"example.com/shop/kit"
)

func addToken(env *corev1.EnvVarArray, token pulumi.StringOutput) {
	token.ApplyT(func(token string) error {
		*env = append(*env, kit.Var("TOKEN", token)) // want racy-args
		return nil
	})
}

func AppendInApply(ctx *pulumi.Context, token pulumi.StringOutput) {
	env := corev1.EnvVarArray{kit.Var("MODE", "fast")}
	addToken(&env, token)
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func RaceHidesNoOtherHazard(ctx *pulumi.Context, settings map[string]string, token pulumi.StringOutput) {
	var env corev1.EnvVarArray
	for name, value := range settings { // want unstable-order
		env = append(env, kit.Var(name, value))
	}
	token.ApplyT(func(token string) error {
		env = append(env, kit.Var("TOKEN", token)) // want racy-args
		return nil
	})
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func CapturedName(ctx *pulumi.Context, given pulumi.StringInput) {
	var name string
	given.ToStringOutput().ApplyT(func(s string) string {
		name = s // want racy-args
		return s
	})
	corev1.NewServiceAccount(ctx, "account", kit.Account(name+"-runner"))
}

func NestedValues(ctx *pulumi.Context, address pulumi.StringOutput) {
	values := pulumi.Map{"server": pulumi.Map{}}
	address.ApplyT(func(address string) bool {
		values["server"].(pulumi.Map)["host"] = pulumi.String(address) // want racy-args
		values["server"].(pulumi.Map)["tls"] = pulumi.Bool(true)
		return true
	})
	helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{Chart: pulumi.String("db"), Values: values})
}

func CapturedValues(ctx *pulumi.Context, password pulumix.Output[string]) {
	values := pulumi.Map{}
	pulumix.Apply(password, func(password string) bool {
		values["password"] = pulumi.String(password) // want racy-args
		values["again"] = pulumi.String(password)
		return true
	})
	helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{Chart: pulumi.String("db"), Values: values})
}

func Goroutine(ctx *pulumi.Context) {
	args := &corev1.ConfigMapArgs{}
	go func() {
		args.Data = pulumi.StringMap{"host": pulumi.String(os.Getenv("HOST"))} // want racy-args
	}()
	corev1.NewConfigMap(ctx, "settings", args)
}

func AfterTheConstructor(ctx *pulumi.Context) {
	labels := pulumi.StringMap{"app": pulumi.String("web")}
	meta := &metav1.ObjectMetaArgs{Labels: labels}
	corev1.NewService(ctx, "web", &corev1.ServiceArgs{Metadata: meta})
	labels["tier"] = pulumi.String("front") // want racy-args
	meta.Namespace = pulumi.String("shop")  // want racy-args
}

func Awaited(ctx *pulumi.Context, token pulumi.StringOutput) {
	var env corev1.EnvVarArray
	var wg sync.WaitGroup
	wg.Add(1)
	token.ApplyT(func(token string) error {
		defer wg.Done()
		env = append(env, kit.Var("TOKEN", token))
		return nil
	})
	wg.Wait()
	done := make(chan struct{})
	go func() {
		env = append(env, kit.Var("HOST", "db"))
		close(done)
	}()
	<-done
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func CapturedAndReturned(ctx *pulumi.Context, token pulumi.StringOutput) {
	env := []corev1.EnvVar{{Name: "MODE"}}
	all := token.ApplyT(func(token string) []corev1.EnvVar {
		env = append(env, corev1.EnvVar{Name: "TOKEN", Value: &token})
		return env
	}).(corev1.EnvVarArrayOutput)
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(all))
}

func CallbackWritesItsOwnArgument(ctx *pulumi.Context, given pulumi.StringMapInput) {
	corev1.NewService(ctx, "plain", &corev1.ServiceArgs{Metadata: metav1.ObjectMetaArgs{Labels: given}})
	labels := given.ToStringMapOutput().ApplyT(func(labels map[string]string) map[string]string {
		labels["tier"] = "front"
		return labels
	}).(pulumi.StringMapOutput)
	corev1.NewService(ctx, "more", &corev1.ServiceArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}})
}

func ApplyMakesTheElement(ctx *pulumi.Context, token pulumi.StringOutput) {
	env := corev1.EnvVarArray{}
	env = append(env, token.ApplyT(func(token string) corev1.EnvVar {
		return corev1.EnvVar{Name: "TOKEN", Value: &token}
	}).(corev1.EnvVarOutput))
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

type inputs struct {
	Labels map[string]string
	Image  pulumi.StringInput
	Note   string
}

func WritesThatMissTheArgs(ctx *pulumi.Context, in *inputs, opts ...pulumi.ResourceOption) {
	own := map[string]string{"app": "web"}
	meta := metav1.ObjectMetaArgs{Labels: pulumi.ToStringMap(in.Labels), Annotations: pulumi.ToStringMap(own)}
	args := &corev1.ServiceArgs{}
	args.Metadata = meta
	service, _ := corev1.NewService(ctx, "web", args, opts...)
	own["tier"], in.Labels["tier"], in.Note = "front", "front", "made"
	meta.Name = pulumi.String("other")
	args = &corev1.ServiceArgs{Metadata: meta}
	opts = append(opts, kit.After(service))
	corev1.NewService(ctx, "other", args, opts...)
}

func TwoCopiesOfOneMap(ctx *pulumi.Context, in *inputs) {
	corev1.NewService(ctx, "a", &corev1.ServiceArgs{Metadata: metav1.ObjectMetaArgs{Labels: pulumi.ToStringMap(in.Labels)}})
	labels := pulumi.ToStringMap(in.Labels)
	labels["tier"] = pulumi.String("front")
	corev1.NewService(ctx, "b", &corev1.ServiceArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}})
}

func FreshArgsEachPass(ctx *pulumi.Context) {
	for _, name := range []string{"a", "b"} {
		labels := pulumi.StringMap{}
		labels["app"] = pulumi.String(name)
		corev1.NewService(ctx, name, &corev1.ServiceArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}})
	}
}

func migrate(ctx *pulumi.Context, host string) error {
	_, err := batchv1.NewJob(ctx, "migrate-"+host, nil) // want resource-in-apply
	return err
}

func CreatedInApply(ctx *pulumi.Context, host, user pulumi.StringOutput) {
	pulumi.All(host, user).ApplyT(func(all []any) error { return migrate(ctx, all[0].(string)) })
}

func OnlyArgsInApply(ctx *pulumi.Context, host pulumi.StringOutput) {
	data := host.ApplyT(func(host string) map[string]string { return map[string]string{"host": host} }).(pulumi.StringMapOutput)
	corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{Data: data})
}
