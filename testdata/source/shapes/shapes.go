// Package shapes holds ways of writing Go that must neither hide a hazard nor stop the evaluator.
package shapes

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"example.com/shop/kit"
)

var twice = corev1.EnvVarArray{
	kit.Var("A", "1"),
	kit.Var("A", "2"), // want env-duplicate:error
}

func countDown(ctx *pulumi.Context, n int) {
	if n > 0 {
		countDown(ctx, n-1)
		countUp(ctx, n)
	}
}

func countUp(ctx *pulumi.Context, n int) { countDown(ctx, n+1) }

type node struct {
	next *node
	all  map[string]any
}

func Endless(ctx *pulumi.Context, n int, events chan string) {
	countDown(ctx, n)
	ring := &node{all: map[string]any{}}
	ring.next, ring.all["self"] = ring, ring.all
	text := "x"
	for range 60 {
		text += text
	}
	apiextensions.NewCustomResource(ctx, text, &apiextensions.CustomResourceArgs{OtherFields: kubernetes.UntypedArgs{"spec": ring}})
outer:
	for {
		select {
		case event, open := <-events:
			switch {
			case !open:
				break outer
			case event == "":
				fallthrough
			default:
				continue outer
			}
		default:
		}
	}
	defer func() { appsv1.NewDeployment(ctx, "web", kit.WithEnv(twice)) }()
}

func Returned() pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		_, err := corev1.NewNamespace(ctx, "default", &corev1.NamespaceArgs{Metadata: kit.Named("default")}) // want duplicate-object
		return err
	}
}

func ValidatedFirst(ctx *pulumi.Context, tier string) error {
	var name string
	switch tier {
	case "gold":
		name = "fast"
	default:
		return errors.New("no such tier")
	}
	corev1.NewServiceAccount(ctx, "runner", kit.Account(name))
	_, err := appsv1.NewDeployment(ctx, "web", kit.As("fast")) // want missing-dependency
	return err
}

var changed = "a"

func init() { changed = os.Getenv("NAME") }

func ChangedOutOfView(ctx *pulumi.Context, raw []byte) {
	settings := struct{ Name string }{"a"}
	json.Unmarshal(raw, &settings)
	corev1.NewServiceAccount(ctx, "literal", kit.Account("a"))
	corev1.NewServiceAccount(ctx, "decoded", kit.Account(settings.Name))
	corev1.NewServiceAccount(ctx, "global", kit.Account(changed))
}

func Transformed(ctx *pulumi.Context, rename pulumi.ResourceTransformation) {
	corev1.NewServiceAccount(ctx, "a", kit.Account("runner"))
	corev1.NewServiceAccount(ctx, "b", kit.Account("runner"), pulumi.Transformations([]pulumi.ResourceTransformation{rename}))
}
