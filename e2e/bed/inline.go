package bed

import (
	"context"
	"io"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Inline returns the stack as the Automation API sees it, running a Go program in this process. Call
// it again for each new program. Kubernetes resources need pulumi.Version(ProviderVersion), or a call
// of InstallProvider with their SDK's version.
func (s *Stack) Inline(program pulumi.RunFunc) auto.Stack {
	s.t.Helper()
	s.WriteFile("Pulumi.yaml", "name: "+s.Project+"\nruntime: go\n")
	stack, err := auto.SelectStackInlineSource(s.t.Context(), s.Name, s.Project, program, auto.WorkDir(s.Dir), auto.Pulumi(automationCLI{s}))
	check(s.t, err)
	return stack
}

// automationCLI runs the Automation API's commands in the stack's environment. The API's own runner
// would add this process's, with the user's settings in it.
type automationCLI struct{ stack *Stack }

func (automationCLI) Version() semver.Version { return semver.MustParse(PulumiVersion) }

func (a automationCLI) Run(ctx context.Context, dir string, stdin io.Reader, stdouts, stderrs []io.Writer, env []string, args ...string) (string, string, int, error) {
	var stdout, stderr strings.Builder
	cmd := a.stack.command(ctx, a.stack.tools.Pulumi, append([]string{"--non-interactive"}, args...)...)
	cmd.Dir, cmd.Stdin = dir, stdin
	cmd.Env = append(append(cmd.Env, env...), "PULUMI_AUTOMATION_API=true")
	cmd.Stdout = io.MultiWriter(append([]io.Writer{&stdout}, stdouts...)...)
	cmd.Stderr = io.MultiWriter(append([]io.Writer{&stderr}, stderrs...)...)
	err := cmd.Run()
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), err
}
