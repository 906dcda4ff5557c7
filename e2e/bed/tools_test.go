package bed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestToolIsBuiltOncePerSource(t *testing.T) {
	module, cache := t.TempDir(), t.TempDir()
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(module, name), []byte(text), 0o644)) }
	write("go.mod", "module example.com/hello\n")
	hello := tool{name: "hello", pkg: "."}
	var builds atomic.Int32
	count := func(news string) {
		if news == "building" {
			builds.Add(1)
		}
	}

	for i, word := range []string{"one", "two"} {
		write("main.go", `package main; func main() { print("`+word+`") }`)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				program, err := hello.ensure(module, cache, count)
				if err != nil {
					t.Error(err)
				} else if got, err := exec.Command(program).CombinedOutput(); string(got) != word {
					t.Errorf("want %q from the program, got %q and %v", word, got, err)
				}
			})
		}
		callers.Wait()
		if got := int(builds.Load()); got != i+1 {
			t.Errorf("%d builds of %d versions", got, i+1)
		}
	}

	write("main.go", "package main; func main() { broken() }")
	for range 2 {
		if _, err := hello.ensure(module, cache, count); err == nil || !strings.Contains(err.Error(), "undefined: broken") {
			t.Errorf("want the compiler's error, got %v", err)
		}
	}
}

func TestStampsAreThePinnedVersions(t *testing.T) {
	for _, pin := range []struct{ module, requirement string }{
		{"pulumi", "github.com/pulumi/pulumi/pkg/v3 v" + PulumiVersion},
		{"provider", "github.com/pulumi/pulumi-kubernetes/sdk/v4 v" + ProviderVersion},
		{"provider", "github.com/pulumi/pulumi-yaml v" + YAMLHostVersion},
		{"cluster", "k8s.io/kubernetes v" + KubernetesVersion},
	} {
		text, err := os.ReadFile(filepath.Join(Root(t), "e2e", "tools", pin.module, "go.mod"))
		check(t, err)
		if !strings.Contains(string(text), pin.requirement) {
			t.Errorf("e2e/tools/%s/go.mod lacks %s", pin.module, pin.requirement)
		}
	}
}
