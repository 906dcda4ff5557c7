package pack

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

// watched puts a pulumi on the pack's PATH that logs each export, and runs the real one with a prefix.
// exports returns "plain" or "decrypted" for each since it was last called.
func watched(t *testing.T, stack *bed.Stack, prefix string) (_ *bed.Stack, exports func() []string) {
	t.Helper()
	dir := t.TempDir()
	log, real := filepath.Join(dir, "log"), bed.SharedTools(t).Pulumi
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--show-secrets*) echo decrypted;; *) echo plain;; esac >> '%s'\nexec %s '%s' \"$@\"\n", log, prefix, real)
	if err := os.WriteFile(filepath.Join(dir, "pulumi"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{dir, filepath.Dir(real), os.Getenv("PATH")}, string(os.PathListSeparator))
	return stack.For(t).WithEnv("PATH=" + path), func() []string {
		text, _ := os.ReadFile(log)
		_ = os.Remove(log)
		return strings.Fields(string(text))
	}
}

func wantExports(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("exports (-want +got):\n%s", diff)
	}
}

func TestSecretState(t *testing.T) {
	t.Parallel()
	const before, after = "planted-secret-one", "planted-secret-two"
	program := shop{namespace: "sealed", kind: "Secret", mode: before}
	cluster, stack := deploy(t, program)
	noSecretIn := func(t *testing.T, result bed.Result) {
		t.Helper()
		for _, secret := range []string{before, after} {
			if text := result.Output(); strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret))) {
				t.Errorf("a secret is in the output:\n%s", text)
			}
		}
	}

	t.Run("an unchanged Secret is decrypted once and passes", func(t *testing.T) {
		stack, exports := watched(t, stack, "")
		saidOnce(t, stack.Preview(withPack(t)...).MustSucceed(), "replace-cascade", "advisory", "an edit to the data of Secret")
		wantExports(t, exports(), "plain", "decrypted")
	})
	t.Run("with no passphrase the trap blocks and says why", func(t *testing.T) {
		stack, exports := watched(t, stack, "env -u PULUMI_CONFIG_PASSPHRASE")
		result := stack.Preview(withPack(t)...).MustFail()
		saidOnce(t, result, "settings", "advisory", "could not decrypt the previous state", "passphrase")
		saidOnce(t, result, "replace-cascade", "mandatory", "could not check", "PULUMI_CONFIG_PASSPHRASE", "unreadableState")
		wantExports(t, exports(), "plain", "decrypted")

		config := stack.WriteFile("policy.json", `{"settings": {"unreadableState": "warn"}}`)
		saidOnce(t, stack.Preview(withPack(t, "--policy-pack-config", config)...).MustSucceed(), "replace-cascade", "advisory", "could not check")
	})
	t.Run("with no state the trap blocks and says why", func(t *testing.T) {
		stack, exports := watched(t, stack, "env PULUMI_BACKEND_URL=file://"+t.TempDir())
		result := stack.Preview(withPack(t)...).MustFail()
		saidOnce(t, result, "settings", "advisory", "could not read the previous state", "no stack named")
		saidOnce(t, result, "replace-cascade", "mandatory", "could not check", "pulumi stack export")
		wantExports(t, exports(), "plain")
	})
	t.Run("a changed Secret stops the update", func(t *testing.T) {
		program.mode = after
		stack.For(t).SetProgram(program.program())
		mark := cluster.Mark(t)
		result := stack.For(t).Up(withPack(t, "--skip-preview")...).MustFail()
		saidOnce(t, result, "replace-cascade", "mandatory", "this update deletes Deployment sealed/web")
		noSecretIn(t, result)
		deletesNothing(t, cluster, mark, "sealed")
	})
	t.Run("the safe shape needs neither secrets nor state", func(t *testing.T) {
		program.autoNamed = true
		stack.For(t).SetProgram(program.program())
		noSecretIn(t, stack.For(t).Up(withPack(t, "--skip-preview")...).MustSucceed())

		seeing, exports := watched(t, stack, "")
		if violations := seeing.Preview(withPack(t)...).MustSucceed().Violations; len(violations) > 0 {
			t.Errorf("got %+v", violations)
		}
		wantExports(t, exports(), "plain")
		blind, _ := watched(t, stack, "env PULUMI_BACKEND_URL=file://"+t.TempDir())
		saidOnce(t, blind.Preview(withPack(t)...).MustSucceed(), "settings", "advisory", "could not read the previous state")
	})
}

// One secret value makes the provider hide the whole list of containers, names included.
func TestSecretInContainers(t *testing.T) {
	t.Parallel()
	const secret = "planted-secret-three"
	token := `{name: TOKEN, value: {"fn::secret": ` + secret + `}}`
	program := shop{namespace: "hidden", kind: "ConfigMap", mode: "slow", autoNamed: true, env: token + ", {name: A, value: a}"}
	_, stack := deploy(t, program)
	program.env = "{name: A, value: a}, " + token
	stack.SetProgram(program.program())
	stack, exports := watched(t, stack, "")
	result := stack.Preview(withPack(t)...).MustSucceed()
	saidOnce(t, result, "unstable-order", "advisory", "spec.template.spec.containers")
	wantExports(t, exports(), "plain", "decrypted")
	if strings.Contains(result.Output(), secret) {
		t.Errorf("the secret is in the output:\n%s", result)
	}
}
