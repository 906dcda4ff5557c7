// Package cli is the k8sguard command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/suggest"
	"github.com/k8sguard/k8sguard/internal/version"
)

const (
	exitClean    = 0
	exitFindings = 1
	exitFailure  = 2
)

// errFindings ends a command with exitFindings. The command has already said why.
var errFindings = errors.New("there are findings")

// Run carries out one command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(stdin, stdout, stderr)
	// Given nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, args...))
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitClean
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		fmt.Fprintf(stderr, "k8sguard: %s\n", report.InertLines(strings.TrimSpace(err.Error())))
		return exitFailure
	}
}

func newRootCommand(stdin io.Reader, stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "k8sguard",
		Short: "Find Kubernetes hazards in Pulumi previews, state and Go source",
		Long: `k8sguard finds Kubernetes hazards in Pulumi previews, state and Go source.

Exit codes: 0 nothing at or above --fail-on, 1 something is, 2 could not do the job.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetVersionTemplate("k8sguard {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(newCheckCommand(), newPreviewCommand(), newLintCommand(), newGraphCommand(), newStacksCommand(), newExplainCommand(), newVersionCommand())
	root.InitDefaultCompletionCmd()
	requireSubcommands(root)
	return root
}

// requireSubcommands makes a missing or misspelt subcommand a failure. Cobra would print help and
// succeed, which a script takes for a pass.
func requireSubcommands(cmd *cobra.Command) {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
		requireSubcommands(sub)
	}
	if cmd.Runnable() {
		return
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return oneOf("command", args[0], names)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), cmd.UsageString())
		return errors.New("name a command")
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s; see `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// withUsage adds the usage line to a complaint about arguments.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
}

// oneOf returns the error for a word that is not among the known ones.
func oneOf(what, word string, known []string) error {
	return fmt.Errorf("unknown %s %q; did you mean %q? The choices are %s", what, word, suggest.Nearest(word, known), strings.Join(known, ", "))
}

// completeWith offers fixed values for a flag.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// This fails only for a flag that does not exist, and then nothing is offered.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// isTerminal reports whether w is a terminal that understands escape sequences.
func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "k8sguard", version.String())
			return err
		},
	}
}
