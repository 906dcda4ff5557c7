package order

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

func KeysSortedFirst(ctx *pulumi.Context, vars map[string]string) {
	names := make([]string, 0, len(vars))
	for name := range vars {
		names = append(names, name)
	}
	sort.Strings(names)
	var env corev1.EnvVarArray
	for _, name := range names {
		env = append(env, kit.Var(name, vars[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		env = append(env, kit.Var(name, defaults[name]))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

type byName []string

func (b byName) Len() int           { return len(b) }
func (b byName) Less(i, j int) bool { return b[i] < b[j] }
func (b byName) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }

func SortedAfterwards(ctx *pulumi.Context, flags map[string]string, arrange func([]string)) {
	for i, cure := range []func([]string){
		func(s []string) { sort.Slice(s, func(i, j int) bool { return s[i] < s[j] }) },
		func(s []string) { slices.SortFunc(s, strings.Compare) },
		func(s []string) { sort.Sort(sort.Reverse(byName(s))) },
		func(s []string) { sort.StringSlice(s).Sort() },
		arrange,
	} {
		var args []string
		for name := range flags {
			args = append(args, name)
		}
		cure(args)
		appsv1.NewDeployment(ctx, fmt.Sprint("web", i), kit.With(corev1.ContainerArgs{Args: pulumi.ToStringArray(args)}))
	}
}

func MapIntoMap(ctx *pulumi.Context, files map[string]string) {
	data := pulumi.StringMap{}
	var names []string
	for name, content := range files {
		data[name] = pulumi.String(content)
		names = append(names, name)
	}
	ctx.Log.Info(strings.Join(names, ", "), nil)
	for _, name := range names {
		data[name+".size"] = pulumi.String(strconv.Itoa(len(names)))
	}
	encoded, _ := json.Marshal(files)
	data["all.json"] = pulumi.String(encoded)
	corev1.NewConfigMap(ctx, "files", &corev1.ConfigMapArgs{Data: data})
}

func OneResourceAnEntry(ctx *pulumi.Context, apps map[string][]string) {
	var made []pulumi.Resource
	for name, flags := range apps {
		args := pulumi.StringArray{}
		for _, flag := range flags {
			args = append(args, pulumi.String(flag))
		}
		app, _ := appsv1.NewDeployment(ctx, name, kit.With(corev1.ContainerArgs{Args: args}))
		made = append(made, app)
	}
	corev1.NewService(ctx, "front", nil, pulumi.DependsOn(made))
}

func AtMostOneEntry(ctx *pulumi.Context, vars map[string]string, name string) {
	var env corev1.EnvVarArray
	for k, v := range map[string]string{name: "1"} {
		env = append(env, kit.Var(k, v))
	}
	for k, v := range vars {
		if k == "PROXY" {
			env = append(env, kit.Var("HTTP_PROXY", v))
		}
	}
	for k, v := range vars {
		if strings.EqualFold(k, "token") {
			env = append(env, kit.Var("TOKEN", v))
			break
		}
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func SliceOfStructs(ctx *pulumi.Context) {
	var env corev1.EnvVarArray
	for _, v := range []struct{ name, value string }{{"B", "1"}, {"A", "$(B)"}} {
		env = append(env, kit.Var(v.name, v.value))
	}
	appsv1.NewDeployment(ctx, "web", kit.WithEnv(env))
}

func Counted(ctx *pulumi.Context, sizes map[string]int) {
	total := 0
	for _, size := range sizes {
		total += size
	}
	appsv1.NewDeployment(ctx, "web", kit.WithArg(pulumi.String(strconv.Itoa(total))))
}
