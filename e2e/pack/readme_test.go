package pack

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
	"github.com/k8sguard/k8sguard/internal/load"
)

var record = flag.Bool("record", false, "rewrite examples/recorded/preview.json")

// hostPosition is the part of a source position that says where the language host was built.
var hostPosition = regexp.MustCompile(`project:///[^"]*/(pkg/mod/|src/runtime/)`)

// TestReadmeExample holds the README's first output to the recording, and the recording to the real engine.
func TestReadmeExample(t *testing.T) {
	t.Parallel()
	const recording = "examples/recorded/preview.json"
	cluster := bed.SharedCluster(t)
	cluster.CreateNamespace(t, "shop")
	stack := bed.NewStack(t, cluster, "shop", "dev")
	program := manual.Read(t, "examples/recorded/Pulumi.yaml")
	stack.WriteFile("Pulumi.yaml", strings.Replace(program, "{mode: fast}", "{mode: slow}", 1))
	stack.Up("--skip-preview").MustSucceed()
	stack.WriteFile("Pulumi.yaml", program)
	preview := stack.Preview(append(strings.Fields(load.CompletePreviewFlags), "--json")...).MustSucceed().Stdout
	if *record {
		scrubbed := hostPosition.ReplaceAllString(preview, "project:///../go/$1")
		if err := os.WriteFile(filepath.Join(bed.Root(t), recording), []byte(scrubbed), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	want := manual.Block(t, "README.md", "(replace-cascade)")
	check := exec.Command(bed.Product(t).CLI, "check", recording)
	check.Dir = bed.Root(t)
	got, _ := check.Output()
	if string(got) != want || check.ProcessState.ExitCode() != 1 {
		t.Errorf("exit %d, and the README should show:\n%s", check.ProcessState.ExitCode(), got)
	}
	fresh := stack.Run(bed.Product(t).CLI, "check", stack.WriteFile("preview.json", preview)).Stdout
	if fresh != strings.ReplaceAll(want, "examples/recorded/", "") {
		t.Errorf("a fresh preview gives:\n%s", fresh)
	}
}
