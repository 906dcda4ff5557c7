//go:build unix

package stacks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
	"github.com/k8sguard/k8sguard/rules"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded returns the JSON of a recorded stack's resource of the type.
func recorded(stack, token string) string {
	var export struct {
		Deployment struct{ Resources []json.RawMessage }
	}
	must(0, json.Unmarshal(must(os.ReadFile("../../testdata/stacks/shop/"+stack+".json")), &export))
	for _, r := range export.Deployment.Resources {
		if strings.Contains(string(r), `"type":"`+token+`"`) {
			return string(r)
		}
	}
	panic("no recorded " + token)
}

// writeExports multiplies a recorded claim and Deployment. A stack's Deployments use its own claims,
// except that every tenth uses one of the stack whose number is half its own.
func writeExports(dir string, count, resources int) []string {
	claim := recorded("storage", "kubernetes:core/v1:PersistentVolumeClaim")
	deployment := recorded("web", "kubernetes:apps/v1:Deployment")
	var paths []string
	for s := range count {
		var all []string
		for i := range resources / 2 {
			own := fmt.Sprintf("s%d-%d", s, i)
			used := own
			if i%10 == 0 {
				used = fmt.Sprintf("s%d-%d", s/2, i)
			}
			project := fmt.Sprintf("::p%d::", s)
			all = append(all,
				strings.NewReplacer("::storage::", project, `::data"`, "::"+own+`"`, `"data"`, `"`+own+`"`, `"uid":"`, `"uid":"`+own).Replace(claim),
				strings.NewReplacer("::web::", project, `web"`, own+`"`, `"claimName":"data"`, `"claimName":"`+used+`"`, `"uid":"`, `"uid":"`+own).Replace(deployment))
		}
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%d.json", s)))
		must(0, os.WriteFile(paths[s], []byte(`{"version":3,"deployment":{"resources":[`+strings.Join(all, ",")+`]}}`), 0o644))
	}
	return paths
}

// orderAndCheck does the work of `stacks order` and of `stacks check --destroy`, one file at a time.
func orderAndCheck(tb testing.TB, paths []string) {
	request := stacks.Request{Parallel: 1}
	for _, path := range paths {
		request.Places = append(request.Places, stacks.Place{Path: path})
	}
	g := stackgraph.New(must(stacks.Read(tb.Context(), request)).Stacks(), stackgraph.Settings{})
	undeclared := 0
	for _, f := range rules.CheckStacks(g, g.Stacks[:1], rules.Options{}) {
		if f.Rule == "cross-stack-dependency" {
			undeclared++
		}
	}
	if len(g.Waves()) < 3 || undeclared != len(paths)-1 || len(g.Duplicates) > 0 {
		tb.Fatalf("%d waves, %d undeclared edges and %d duplicates among %d stacks", len(g.Waves()), undeclared, len(g.Duplicates), len(paths))
	}
}

func TestTheBenchmarksExportsFormATree(t *testing.T) {
	orderAndCheck(t, writeExports(t.TempDir(), 8, 20))
}

// cpuTime counts the collector's threads too, and not what else the machine is doing.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkExports compares the whole job with encoding/json's decoding of the same files into `any`,
// each of which it drops at once. A steady ratio shows that the job is linear.
func BenchmarkExports(b *testing.B) {
	paths := writeExports(b.TempDir(), 200, 500)
	for _, count := range []int{50, 100, 200} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var plain, ours time.Duration
			timed := func(total *time.Duration, work func()) {
				runtime.GC()
				start := cpuTime()
				work()
				*total += cpuTime() - start
			}
			for b.Loop() {
				timed(&plain, func() {
					for _, path := range paths[:count] {
						must(0, json.Unmarshal(must(os.ReadFile(path)), new(any)))
					}
				})
				timed(&ours, func() { orderAndCheck(b, paths[:count]) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()*1000/float64(b.N*count), "cpu-ms/export")
			b.ReportMetric(ours.Seconds()/plain.Seconds(), "x-plain-json")
		})
	}
}
