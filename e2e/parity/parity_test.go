// Package parity shows that the linter and the policy pack give one Go program the same rule id.
package parity

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/rules"
)

// sdkVersion is the provider that the programs' SDK asks for.
const sdkVersion = "4.32.0"

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

func TestEveryRuleOfBothKindsHasAProgram(t *testing.T) {
	var want []string
	for _, rule := range rules.All() {
		if rule.InPlans && rule.InSource {
			want = append(want, rule.ID)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(programs)); !slices.Equal(got, want) {
		t.Errorf("there are programs for\n%q\nand the rules found in both plans and source are\n%q", got, want)
	}
}

// wantOwnRule requires that each program gave one finding, that of its rule, and that nothing else gave any.
func wantOwnRule(t *testing.T, ids []string, found map[string][]string, result bed.Result) {
	t.Helper()
	for _, id := range ids {
		if !slices.Equal(found[id], []string{id}) {
			t.Errorf("the program for %s gave %q", id, found[id])
		}
	}
	for place, others := range found {
		if !slices.Contains(ids, place) {
			t.Errorf("%s, which is in no program, gave %q", place, others)
		}
	}
	t.Log(result)
}

func TestFromSource(t *testing.T) {
	t.Parallel()
	stack := bed.NewStack(t, nil, "parity", "dev")
	stack.Dir = filepath.Join(bed.Root(t), "e2e", "parity", "programs")
	result := stack.Run(bed.Product(t).CLI, "lint", "--format", "json", "--fail-on", "never", "./...").MustSucceed()
	var report struct {
		Findings []struct {
			Rule     string
			Location struct{ File string }
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v in %s", err, result)
	}
	found := map[string][]string{}
	for _, f := range report.Findings {
		place := f.Location.File
		for id := range programs {
			if path.Base(path.Dir(f.Location.File)) == strings.ReplaceAll(id, "-", "") {
				place = id
			}
		}
		found[place] = append(found[place], f.Rule)
	}
	wantOwnRule(t, slices.Sorted(maps.Keys(programs)), found, result)
}

func TestFromTheEngine(t *testing.T) {
	t.Parallel()
	batches := map[batch][]string{}
	for _, id := range slices.Sorted(maps.Keys(programs)) {
		batches[programs[id].batch] = append(batches[programs[id].batch], id)
	}
	for name, ids := range batches {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			run := runner(t, name, ids)
			result := run()
			// A map may come out in the order that it had before.
			for retries := 3; retries > 0 && slices.Contains(ids, "unstable-order") && byProgram(result, ids)["unstable-order"] == nil; retries-- {
				result = run()
			}
			wantOwnRule(t, ids, byProgram(result, ids), result)
		})
	}
}

// runner makes a batch's stack, and returns what runs it under the pack.
func runner(t *testing.T, name batch, ids []string) func() bed.Result {
	// A cluster would refuse env-duplicate's dry run, and so end the preview for all.
	var cluster *bed.Cluster
	if name == secondRun {
		cluster = bed.SharedCluster(t)
	}
	stack := bed.NewStack(t, cluster, "parity", "dev").WithGo(func(ctx *pulumi.Context) (err error) {
		for _, id := range ids {
			err = errors.Join(err, programs[id].run(ctx))
		}
		return err
	})
	stack.InstallProvider(sdkVersion)
	stack.WriteFile("chart/Chart.yaml", "apiVersion: v2\nname: settings\nversion: 1.0.0\n")
	stack.WriteFile("chart/templates/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: from-chart}\ndata: {mode: fast}\n")
	pack := bed.Product(t).Pack
	if name != secondRun {
		return func() bed.Result { return stack.Preview("--policy-pack", pack) }
	}
	stack.Up("--skip-preview").MustSucceed()
	// An update, because in a preview the Go SDK takes an empty Secret's data for unknown.
	return func() bed.Result { return stack.Up("--skip-preview", "--policy-pack", pack).MustSucceed() }
}

// byProgram returns the rules that the pack reported, by program.
func byProgram(result bed.Result, ids []string) map[string][]string {
	found := map[string][]string{}
	for _, v := range result.Violations {
		place := v.URN
		for _, id := range ids {
			if urn := resource.URN(v.URN); urn.IsValid() && strings.HasPrefix(urn.Name(), id) {
				place = id
			}
		}
		found[place] = append(found[place], v.Policy)
	}
	return found
}
