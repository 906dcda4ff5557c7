package comments

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func OnALine(ctx *pulumi.Context) {
	corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	appsv1.NewDeployment(ctx, "a", kit.As("runner")) //k8sguard:ignore missing-dependency pods retry until it exists
	appsv1.NewDeployment(ctx, "b", kit.As("runner")) // want missing-dependency
}

func OnAStatement(ctx *pulumi.Context) {
	corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	//k8sguard:ignore missing-dependency,env-duplicate both are on purpose
	// Other comments may come between.
	if !ctx.DryRun() {
		appsv1.NewDeployment(ctx, "a", kit.As("runner"))
		appsv1.NewDeployment(ctx, "b", kit.WithEnv(corev1.EnvVarArray{kit.Var("A", "1"), kit.Var("A", "2")}))
	}
	appsv1.NewDeployment(ctx, "c", kit.As("runner")) // want missing-dependency
}

// OnAFunction is excused as a whole, from one rule.
//
//k8sguard:ignore missing-dependency pods retry until it exists
func OnAFunction(ctx *pulumi.Context) {
	corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	appsv1.NewDeployment(ctx, "a", kit.As("runner"))
	corev1.NewServiceAccount(ctx, "again", kit.Account("runner")) // want duplicate-object:error
}

func Faulty(ctx *pulumi.Context) {
	corev1.NewServiceAccount(ctx, "runner", kit.Account("runner"))
	//k8sguard:ignore missing-dependency // want ignore-comment "no reason"
	appsv1.NewDeployment(ctx, "a", kit.As("runner")) // want missing-dependency
	//k8sguard:ignore missing-dependancy a slip // want ignore-comment "missing-dependency"
	//k8sguard:ignore stale-config not a rule of source // want ignore-comment "plans only"
	//k8sguard:disable env-duplicate no such verb // want ignore-comment "no directive"
	//k8sguard:ignore env-duplicate it was cured long ago // want ignore-comment "matches nothing"
	appsv1.NewDeployment(ctx, "b", kit.WithEnv(nil))
}
