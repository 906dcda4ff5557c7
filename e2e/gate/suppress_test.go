package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

func TestThePackAndTheCommandsShareTheirSuppressions(t *testing.T) {
	t.Parallel()
	// Never deployed, the auto-named Deployment has another suffix in every preview.
	r := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop"))
	r.edit("metadata: {name: web, namespace: shop}\n      spec:", "metadata: {namespace: shop}\n      spec:")
	pack := func(flags ...string) string {
		var levels []string
		for _, v := range r.Preview(append([]string{"--policy-pack", bed.Product(t).Pack}, flags...)...).Violations {
			levels = append(levels, v.Policy+" "+v.Level)
		}
		slices.Sort(levels)
		return strings.Join(levels, ", ")
	}
	both := func(exitCode int, summary, violations string) {
		t.Helper()
		contains(t, r.k8sguard(exitCode, "preview").Stdout, "k8sguard: "+summary+"\n")
		if got := pack(); got != violations {
			t.Errorf("the pack reports %q, want %q", got, violations)
		}
	}
	const raised = "version: 1\nrules: {missing-dependency: error}\n"
	r.WriteFile("../.k8sguard.yaml", raised+"ignore: [{path: infra, kind: ConfigMap, reason: it may restart}]")
	both(1, "1 error (suppressed: 1 by the configuration)", "missing-dependency mandatory")
	ceiling := r.WriteFile("policies.json", `{"all": "advisory"}`)
	if got := pack("--policy-pack-config", ceiling); got != "missing-dependency advisory" {
		t.Errorf("under an advisory ceiling the pack reports %q", got)
	}

	r.WriteFile("../.k8sguard.yaml", raised)
	r.edit("{name: settings, ", "{name: settings, annotations: {k8sguard/ignore-replace-cascade: it may restart}, ")
	r.k8sguard(0, "preview", "--update-baseline")
	both(0, "no findings (suppressed: 1 by the baseline, 1 by annotations)", "")

	r.WriteFile("../.k8sguard.yaml", raised+"ignores: []")
	contains(t, r.Preview("--policy-pack", bed.Product(t).Pack).MustFail().Output(), `.k8sguard.yaml:3: unknown key "ignores"`)
}

func TestADeclaredReferenceIsFollowed(t *testing.T) {
	t.Parallel()
	stack := bed.NewStack(t, nil, "shop", "dev").WithGo(func(ctx *pulumi.Context) error {
		for token, inputs := range map[string]pulumi.Map{
			"kubernetes:core/v1:Secret":          {"apiVersion": pulumi.String("v1"), "kind": pulumi.String("Secret")},
			"kubernetes:example.com/v1:Database": {"apiVersion": pulumi.String("example.com/v1"), "kind": pulumi.String("Database"), "spec": pulumi.Map{"users": pulumi.Array{pulumi.Map{"passwordSecret": pulumi.String("db")}}}},
		} {
			inputs["metadata"] = pulumi.StringMap{"name": pulumi.String("db"), "namespace": pulumi.String("shop")}
			if err := ctx.RegisterResource(token, "db", inputs, &pulumi.CustomResourceState{}, pulumi.Version(bed.ProviderVersion)); err != nil {
				return err
			}
		}
		return nil
	})
	preview := stack.WriteFile("preview.json", stack.Preview("--json").MustSucceed().Stdout)
	contains(t, stack.Run(bed.Product(t).CLI, "check", preview).Stdout, "no findings")
	stack.WriteFile(".k8sguard.yaml", manual.Block(t, "docs/configuration.md", "references:"))
	contains(t, stack.Run(bed.Product(t).CLI, "check", preview).Stdout, "Database shop/db needs Secret shop/db", "(missing-dependency)")
}
