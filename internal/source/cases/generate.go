package cases

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const header = `package main

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func main() { pulumi.Run(program) }

// hazard has one finding.
func hazard(ctx *pulumi.Context, vars map[string]string) {
	var env corev1.EnvVarArray
	for name, value := range vars {
		env = append(env, kit.Var(name, value))
	}
	appsv1.NewDeployment(ctx, "hazard", kit.WithEnv(env))
}

`

// WriteProgram adds a main package to a copy of the cases. The declarations include program, a pulumi.RunFunc.
func WriteProgram(t testing.TB, module, name, declarations string) {
	t.Helper()
	dir := filepath.Join(module, name)
	err := os.Mkdir(dir, 0o755)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "main.go"), []byte(header+declarations), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

const app = `func app%[1]d(ctx *pulumi.Context, after pulumi.Resource, debug bool, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	name := ctx.Stack() + "-%[1]d"
	if after != nil {
		opts = append(opts, kit.After(after))
	}
	account, err := corev1.NewServiceAccount(ctx, name, kit.Account(name), opts...)
	if err != nil {
		return nil, err
	}
	settings, err := corev1.NewConfigMap(ctx, name, kit.Settings(nil), opts...)
	if err != nil {
		return nil, err
	}
	env := corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String("SETTINGS"), Value: pulumi.Sprintf("%%s", settings.Metadata.Name().Elem())}}
	for _, variable := range []string{"A", "B", "C"} {
		env = append(env, kit.Var(variable, name))
	}
	if debug {
		env = append(env, kit.Var("DEBUG", "1"))
	}
	return appsv1.NewDeployment(ctx, name, kit.Running(corev1.PodSpecArgs{
		ServiceAccountName: pulumi.String(name),
		Containers:         corev1.ContainerArray{corev1.ContainerArgs{Name: pulumi.String("app"), Env: env}},
	}), append(opts, kit.After(account))...)
}

`

// Apps returns a program of one chain of apps, each of three resources, and one hazard at its end.
func Apps(n int) string {
	var apps, calls strings.Builder
	for i := range n {
		fmt.Fprintf(&apps, app, i)
		fmt.Fprintf(&calls, "\tif last, err = app%d(ctx, last, ctx.DryRun()); err != nil {\n\t\treturn err\n\t}\n", i)
	}
	return apps.String() + "func program(ctx *pulumi.Context) (err error) {\n\tvar last pulumi.Resource\n" + calls.String() +
		"\thazard(ctx, map[string]string{\"A\": \"1\", \"B\": \"2\"})\n\treturn nil\n}\n"
}
