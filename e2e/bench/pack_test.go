package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"google.golang.org/grpc"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

// BenchmarkPack gives the pack's CPU time, and its export's, as shares of a real preview's.
func BenchmarkPack(b *testing.B) {
	const resources = 1_000
	for name, deployed := range map[string]bool{"first preview": false, "unchanged preview": true} {
		b.Run(name, func(b *testing.B) {
			state := services(b, resources, 1)
			stack := bed.NewStack(b, bed.SharedCluster(b), "bench", "dev")
			stack.SetProgram(program(resources / groupSize))
			want := fmt.Sprint(resources+1, " to create")
			if deployed {
				stack.Pulumi("stack", "import", "--file", state.write(b)).MustSucceed()
				want = fmt.Sprint(resources+1, " unchanged")
			} else {
				// The template's own objects are live, and a dry run must not meet them.
				stack.SetProgram(strings.ReplaceAll(program(resources/groupSize), "app0", "new0"))
			}
			pack, times := startPack(b, stack)
			preview := stack.Preview("--policy-pack", pack).MustSucceed()
			if !strings.Contains(preview.Output(), want) || len(preview.Violations) > 0 {
				b.Fatalf("want %s and no findings: %s", want, preview)
			}
			own, export := times()
			b.ReportMetric(float64(preview.CPU), "ns/op")
			b.ReportMetric(100*ratio(own, preview.CPU), "pack-%")
			b.ReportMetric(100*ratio(export, preview.CPU), "export-%")
		})
	}
}

// startPack starts the pack outside the engine, so that neither one's CPU time counts as the other's.
// The engine gets a script that only announces the pack's port.
func startPack(b *testing.B, stack *bed.Stack) (script string, times func() (own, children time.Duration)) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		b.Skip("needs Linux's /proc")
	}
	stop := make(chan bool)
	b.Cleanup(func() { close(stop) })
	alive, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: func(*grpc.Server) error { return nil }})
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command(bed.Product(b).Pack, fmt.Sprint("127.0.0.1:", alive.Port))
	cmd.Dir, cmd.Env = stack.Dir, stack.Environ()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var port int
	if _, err := fmt.Fscan(stdout, &port); err != nil {
		b.Fatal(err)
	}
	script = stack.WriteFile("pack.sh", fmt.Sprintf("#!/bin/sh\necho %d\nexec sleep 3600\n", port))
	if err := os.Chmod(script, 0o755); err != nil {
		b.Fatal(err)
	}
	return script, func() (own, children time.Duration) {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
		if err != nil {
			b.Fatal(err)
		}
		// After the name come eleven fields, and then user and system time, its own and its children's.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		var ticks [4]time.Duration
		if _, err := fmt.Sscan(strings.Join(fields[11:15], " "), &ticks[0], &ticks[1], &ticks[2], &ticks[3]); err != nil {
			b.Fatal(err)
		}
		const tick = 10 * time.Millisecond
		return (ticks[0] + ticks[1]) * tick, (ticks[2] + ticks[3]) * tick
	}
}
