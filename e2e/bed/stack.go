package bed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Passphrase encrypts the secrets of every stack on the test bed.
const Passphrase = "test-bed"

// A Stack is a Pulumi stack with a project folder, a Pulumi home and a file backend of its own, all
// removed when the test ends.
type Stack struct {
	Project, Name string
	// Dir is the project's folder, where commands run.
	Dir string
	// Home is PULUMI_HOME.
	Home string

	t     testing.TB
	tools Tools
	env   []string
	host  string // the address of a Go program in this process, if WithGo gave one
}

// NewStack makes an empty stack with a YAML project. With a nil cluster it has no kubeconfig, and
// can only be previewed.
func NewStack(t testing.TB, cluster *Cluster, project, name string) *Stack {
	t.Helper()
	tools, base := SharedTools(t), t.TempDir()
	s := &Stack{Home: filepath.Join(base, "home"), t: t, tools: tools}
	backend, temp := filepath.Join(base, "backend"), filepath.Join(base, "tmp")
	check(t, errors.Join(os.Mkdir(backend, 0o755), os.Mkdir(temp, 0o755)))
	s.link("language-yaml-v"+YAMLHostVersion, tools.YAMLHost)
	s.InstallProvider(ProviderVersion)

	kubeconfig := os.DevNull
	if cluster != nil {
		kubeconfig = cluster.Kubeconfig
	}
	s.env = append(slices.DeleteFunc(os.Environ(), isUserSetting),
		"PATH="+filepath.Dir(tools.Pulumi)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"TMPDIR="+temp, "KUBECONFIG="+kubeconfig, "PULUMI_HOME="+s.Home, "PULUMI_BACKEND_URL=file://"+backend,
		"HELM_CONFIG_HOME="+temp, "HELM_CACHE_HOME="+temp, "HELM_DATA_HOME="+temp,
		"PULUMI_CONFIG_PASSPHRASE="+Passphrase, "PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_IGNORE_AMBIENT_PLUGINS=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true", "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
		"PULUMI_DEBUG_COMMANDS=true", // for --event-log
		"NO_COLOR=1")
	return s.Sibling(project, name)
}

// isUserSetting picks out the variables that would tie a test to the user's accounts and clusters.
func isUserSetting(variable string) bool {
	return slices.ContainsFunc([]string{"PULUMI_", "KUBE", "HELM_", "K8SGUARD_"}, func(prefix string) bool {
		return strings.HasPrefix(variable, prefix)
	})
}

// Sibling makes another stack in the same backend, so that one can have a StackReference to the other.
// Its folder is beside this one's, and is named after the project.
func (s *Stack) Sibling(project, name string) *Stack {
	s.t.Helper()
	sibling := *s
	sibling.Project, sibling.Name = project, name
	sibling.Dir = filepath.Join(filepath.Dir(s.Home), "projects", project)
	if !exists(filepath.Join(sibling.Dir, "Pulumi.yaml")) {
		sibling.SetProgram("")
	}
	sibling.env = append(slices.Clone(s.env), "PULUMI_STACK="+name)
	sibling.Pulumi("stack", "init", name).MustSucceed()
	return &sibling
}

// InstallProvider makes the one provider binary answer to another version too, as an SDK that asks
// for its own version needs. It still behaves as ProviderVersion does.
func (s *Stack) InstallProvider(version string) {
	s.t.Helper()
	s.link("resource-kubernetes-v"+version, s.tools.Provider, filepath.Join(filepath.Dir(s.tools.Provider), "schema.json"))
}

func (s *Stack) link(plugin string, files ...string) {
	s.t.Helper()
	dir := filepath.Join(s.Home, "plugins", plugin)
	check(s.t, os.MkdirAll(dir, 0o755))
	for _, file := range files {
		if err := os.Symlink(file, filepath.Join(dir, filepath.Base(file))); !errors.Is(err, os.ErrExist) {
			check(s.t, err)
		}
	}
}

// FullName returns the name by which a StackReference knows the stack.
func (s *Stack) FullName() string { return "organization/" + s.Project + "/" + s.Name }

// URN returns the URN of a resource that has no parent.
func (s *Stack) URN(typeToken, name string) string {
	return fmt.Sprintf("urn:pulumi:%s::%s::%s::%s", s.Name, s.Project, typeToken, name)
}

// SetProgram writes Pulumi.yaml. A program that lacks them gets its name and runtime lines added.
func (s *Stack) SetProgram(yaml string) {
	s.t.Helper()
	if !strings.Contains("\n"+yaml, "\nruntime:") {
		yaml = "name: " + s.Project + "\nruntime: yaml\n" + yaml
	}
	s.WriteFile("Pulumi.yaml", yaml)
}

// WriteFile writes a file under the project's folder and returns its absolute path.
func (s *Stack) WriteFile(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	check(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(s.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Environ returns the whole environment of the stack's commands.
func (s *Stack) Environ() []string { return slices.Clone(s.env) }

// WithEnv returns the same stack with more variables: NAME=value sets one, and a bare NAME unsets it.
func (s *Stack) WithEnv(variables ...string) *Stack {
	changed := *s
	changed.env = s.Environ()
	for _, variable := range variables {
		name, _, set := strings.Cut(variable, "=")
		changed.env = slices.DeleteFunc(changed.env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if set {
			changed.env = append(changed.env, variable)
		}
	}
	return &changed
}

// For returns the same stack, reporting its failures to a subtest.
func (s *Stack) For(t testing.TB) *Stack {
	changed := *s
	changed.t = t
	return &changed
}

// Preview runs pulumi preview.
func (s *Stack) Preview(flags ...string) Result {
	s.t.Helper()
	return s.operate([]string{"preview"}, flags)
}

// Up runs pulumi up --yes. It previews first unless given --skip-preview.
func (s *Stack) Up(flags ...string) Result {
	s.t.Helper()
	return s.operate([]string{"up", "--yes"}, flags)
}

// Destroy runs pulumi destroy --yes --skip-preview.
func (s *Stack) Destroy(flags ...string) Result {
	s.t.Helper()
	return s.operate([]string{"destroy", "--yes", "--skip-preview"}, flags)
}

// Export returns the output of pulumi stack export.
func (s *Stack) Export(flags ...string) []byte {
	s.t.Helper()
	return []byte(s.Pulumi(append([]string{"stack", "export"}, flags...)...).MustSucceed().Stdout)
}

// operate runs the engine, and reads a pack's diagnostics from its event log.
func (s *Stack) operate(command, flags []string) Result {
	s.t.Helper()
	if s.host != "" {
		command = append(command, "--client", s.host)
	}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--policy-pack") }) || slices.Contains(flags, "--event-log") {
		return s.Pulumi(slices.Concat(command, flags)...)
	}
	log := filepath.Join(s.t.TempDir(), "events.json")
	result := s.Pulumi(slices.Concat(command, []string{"--event-log", log}, flags)...)
	var err error
	if result.Violations, err = readViolations(log); err != nil {
		s.t.Fatalf("%v\n%s", err, result)
	}
	return result
}

// Pulumi runs any pulumi command on the stack.
func (s *Stack) Pulumi(args ...string) Result {
	s.t.Helper()
	return s.Run(s.tools.Pulumi, append([]string{"--non-interactive"}, args...)...)
}

// Run runs a program, such as k8sguard, in the stack's folder and environment. An exit code other
// than 0 does not fail the test.
func (s *Stack) Run(program string, args ...string) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(s.t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return Result{
		Args: cmd.Args, Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode(),
		CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), Elapsed: time.Since(start), t: s.t,
	}
}

func (s *Stack) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = s.Dir, s.Environ(), dieWithParent(), 10*time.Second
	return cmd
}
