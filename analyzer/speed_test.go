//go:build linux

package analyzer_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/internal/source/cases"
)

var (
	programDir = flag.String("program", "", "also time the Go program in this `directory`")
	patterns   = flag.String("packages", "./...", "the `packages` of -program")
)

// BenchmarkLint times whole runs, the go command's share included, beside an analyzer that does nothing.
// The contenders take turns, so that a busy machine slows them alike.
func BenchmarkLint(b *testing.B) {
	bin := b.TempDir()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "./testdata/nothing", "./testdata/single", "../cmd/k8sguard").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	if *programDir != "" {
		b.Run("program", func(b *testing.B) { race(b, bin, *programDir, strings.Fields(*patterns)) })
	}
	var small time.Duration
	dir := cases.Copy(b, casesDir(b))
	for _, apps := range []int{30, 300} {
		b.Run(fmt.Sprint("apps=", apps), func(b *testing.B) {
			name := fmt.Sprint("apps", apps)
			cases.WriteProgram(b, dir, name, cases.Apps(apps))
			if cpu := race(b, bin, dir, []string{"./" + name}); small == 0 {
				small = cpu
			} else {
				b.ReportMetric(float64(cpu)/float64(small), "lint-growth")
			}
		})
	}
}

type contender struct {
	name      string
	command   []string
	wall, cpu []time.Duration
	// peak is that of the largest process, in KiB.
	peak int64
}

func (c *contender) run(b *testing.B, dir string) {
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir = dir
	start := time.Now()
	// The standard driver exits with 3 if there are findings.
	if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 3 {
		b.Fatalf("%s: %v\n%s", c.name, err, output)
	}
	c.wall, c.cpu = append(c.wall, time.Since(start)), append(c.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	c.peak = max(c.peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// race reports the contenders' figures, and returns the CPU time of k8sguard lint.
func race(b *testing.B, bin, dir string, packages []string) time.Duration {
	nothing := &contender{name: "nothing", command: append([]string{filepath.Join(bin, "nothing"), "-test=false"}, packages...)}
	analyzer := &contender{name: "analyzer", command: append([]string{filepath.Join(bin, "single"), "-test=false"}, packages...)}
	lint := &contender{name: "lint", command: append([]string{filepath.Join(bin, "k8sguard"), "lint", "--fail-on=never"}, packages...)}
	all := []*contender{nothing, analyzer, lint}
	for _, c := range all {
		warmUp := *c
		warmUp.run(b, dir)
	}
	for b.Loop() {
		for _, c := range all {
			c.run(b, dir)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(nothing.cpu).Seconds(), "nothing-cpu-s")
	for _, c := range all {
		if b.ReportMetric(float64(c.peak)/1024, c.name+"-MiB"); c != nothing {
			b.ReportMetric(float64(median(c.cpu))/float64(median(nothing.cpu)), c.name+"-cpu-ratio")
			b.ReportMetric(float64(median(c.wall))/float64(median(nothing.wall)), c.name+"-wall-ratio")
		}
	}
	return median(lint.cpu)
}
