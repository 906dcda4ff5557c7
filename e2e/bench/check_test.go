package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/rules"
)

var against = flag.String("against", "", "another program, with its arguments, to time on a folder of the same objects as bare manifests")

// rounds is how often each side runs. The fastest counts, as the least disturbed.
const rounds = 3

func fastest(n int, work func()) time.Duration {
	best := time.Duration(1<<63 - 1)
	for range n {
		runtime.GC()
		start := time.Now()
		work()
		best = min(best, time.Since(start))
	}
	return best
}

// run returns a program's fastest time and its peak memory, which is 0 where there is no /proc. The
// kernel's own figure at exit would include this process's.
func run(b *testing.B, okExit int, program string, args ...string) (elapsed time.Duration, peak int64) {
	return fastest(rounds, func() {
		cmd := exec.Command(program, args...)
		cmd.Dir = b.TempDir()
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for ticks := time.Tick(10 * time.Millisecond); ; {
			select {
			case err := <-done:
				if code := cmd.ProcessState.ExitCode(); code < 0 || code > okExit {
					b.Fatalf("%s: %v\n%s", program, err, &stderr)
				}
				return
			case <-ticks:
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
				var kilobytes int64
				if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
					_, _ = fmt.Sscan(rest, &kilobytes)
				}
				peak = max(peak, kilobytes<<10)
			}
		}
	}), peak
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// besideDecoding reports check's time over that of encoding/json, and its memory over the file's size.
func besideDecoding(b *testing.B, path string) time.Duration {
	elapsed, peak := run(b, 0, bed.Product(b).CLI, "check", path)
	var size int
	decoding := fastest(rounds, func() {
		text, err := os.ReadFile(path)
		if size = len(text); err == nil {
			err = json.Unmarshal(text, new(any))
		}
		if err != nil {
			b.Fatal(err)
		}
	})
	b.ReportMetric(float64(elapsed), "ns/op")
	b.ReportMetric(float64(size)/1e6, "file-MB")
	b.ReportMetric(ratio(elapsed, decoding), "time/decoding")
	b.ReportMetric(float64(peak)/float64(size), "memory/file")
	return elapsed
}

// rulesAlone returns a function that times one run of the rules on an export.
func rulesAlone(b *testing.B, path string) func() time.Duration {
	document, err := load.File(path, nil)
	if err != nil {
		b.Fatal(err)
	}
	g, _, err := load.Graph(document, nil, nil)
	if err != nil {
		b.Fatal(err)
	}
	return func() time.Duration {
		return fastest(1, func() {
			if findings := rules.Check(g, rules.Options{}); len(findings) > 0 {
				b.Fatalf("the generated stack should be clean: %s", findings[0].Message)
			}
		})
	}
}

// medianRatio times the two in turn. The fastest of each would favour the short one, which more often runs undisturbed.
func medianRatio(long, short func() time.Duration) float64 {
	ratios := make([]float64, 21)
	for i := range ratios {
		ratios[i] = ratio(long(), short())
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func BenchmarkCheck(b *testing.B) {
	state := services(b, 10_000, 1)
	small, large := services(b, 1_000, 1).write(b), state.write(b)
	var manifests string
	if *against != "" {
		manifests = state.writeManifests(b)
	}
	elapsed := besideDecoding(b, large)
	tenth, _ := run(b, 0, bed.Product(b).CLI, "check", small)
	b.ReportMetric(ratio(elapsed, tenth), "time/tenth")
	b.ReportMetric(medianRatio(rulesAlone(b, large), rulesAlone(b, small)), "rules/tenth")
	if command := strings.Fields(*against); len(command) > 0 {
		theirs, _ := run(b, 1, command[0], append(command[1:], manifests)...)
		b.ReportMetric(ratio(elapsed, theirs), "time/against")
	}
}

func BenchmarkWorstShapes(b *testing.B) {
	b.Run("5000 consumers", func(b *testing.B) { besideDecoding(b, fan(b, 5_000).write(b)) })
	b.Run("chain of 10000", func(b *testing.B) { besideDecoding(b, chain(b, 10_000).write(b)) })
	b.Run("dense", func(b *testing.B) { besideDecoding(b, services(b, 5_000, 1_000).write(b)) })
}
