// Package manual lets tests follow the documentation to the letter.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

// Read returns a file of the checkout.
func Read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(bed.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Block returns the page's first code block that holds the text.
func Block(t testing.TB, page, holding string) string {
	t.Helper()
	for i, part := range strings.Split(Read(t, page), "```") {
		if _, code, _ := strings.Cut(part, "\n"); i%2 == 1 && strings.Contains(code, holding) {
			return code
		}
	}
	t.Fatalf("%s has no code block with %q", page, holding)
	return ""
}

// Need skips the test if one of the programs is missing. In CI it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			t.Fatalf("CI must install %s", program)
		} else if err != nil {
			t.Skipf("needs %s", program)
		}
	}
}

// Git is the environment in which git commits without the user's settings.
var Git = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"}

// OnPath returns the stack with the directory first on its PATH.
func OnPath(stack *bed.Stack, dir string) *bed.Stack {
	path := dir
	for _, variable := range stack.Environ() {
		if rest, ok := strings.CutPrefix(variable, "PATH="); ok {
			path = dir + string(os.PathListSeparator) + rest
		}
	}
	return stack.WithEnv("PATH=" + path)
}

// Shell runs a script in dir, with the stack's environment, up to its first failure.
func Shell(stack *bed.Stack, dir, script string) bed.Result {
	there := *stack
	there.Dir = dir
	return there.Run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
}
