package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/locate"
	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/declared"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
	"github.com/k8sguard/k8sguard/internal/suggest"
	"github.com/k8sguard/k8sguard/rules"
)

func newStacksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stacks",
		Short: "Order many stacks, and check what lies between them",
		Long: `Read many stacks and derive which needs which: from StackReferences, and from uses of a Kubernetes
object that another stack owns. DIR, by default the current one, is searched for Pulumi projects.`,
	}
	cmd.AddCommand(newStacksOrderCommand(), newStacksCheckCommand())
	return cmd
}

func newStacksCheckCommand() *cobra.Command {
	var input stacksInput
	var destroy []string
	cmd := &cobra.Command{
		Use:   "check [DIR | EXPORT...]",
		Short: "Report undeclared edges, cycles and objects with two owners",
		Long: `Report cross-stack-dependency, and duplicate-object across stacks. With --destroy, also report what
the remaining stacks would lose. "pulumi destroy" takes no policy pack, so run this before it.`,
		Example: `  k8sguard stacks check --stack prod infra
  k8sguard stacks check --destroy storage/prod infra && pulumi -C infra/storage destroy --stack prod`,
	}
	input.addFlags(cmd)
	cmd.Flags().StringSliceVar(&destroy, "destroy", nil, "check the destruction of this `project/stack`; repeat for several")
	return reports(cmd, func(cmd *cobra.Command, args []string, s *session) error {
		if cmd.Flags().Changed("destroy") && len(destroy) == 0 {
			return errors.New("--destroy needs a project/stack")
		}
		if err := s.spare(args...); err != nil {
			return err
		}
		if err := s.open(configDirOf(args)); err != nil {
			return err
		}
		set, g, unread := input.read(cmd, args, s.gate)
		if g == nil {
			return unread
		}
		destroyed, unknown := findStacks(g, destroy)
		s.subject, s.notes = report.Plural(len(g.Stacks), "stack"), set.Notes
		for _, file := range set.Nameless {
			s.notes = append(s.notes, file+" has no resources")
		}
		if len(destroyed) > 0 && len(input.only) > 0 {
			s.notes = append(s.notes, "the stacks that --stack leaves out may use these objects too, and were not checked")
		}
		var dirs []string
		for _, m := range set.Members {
			if s.gate.SawAcross(m.Project, m.Name); m.Source != nil {
				dirs = append(dirs, m.Source.Dir())
			}
		}
		s.locator = locate.New(s.dir, slices.Compact(dirs)...)
		found := rules.CheckStacks(g, destroyed, s.gate.RuleOptions())
		s.findings, s.notes = s.judge(found), append(s.notes, g.Notes()...)
		if unread != nil {
			return unread
		}
		return unknown
	})
}

// findStacks takes project/stack, with or without an organization before it.
func findStacks(g *stackgraph.Graph, ids []string) ([]*stackgraph.Stack, error) {
	var found []*stackgraph.Stack
	for _, id := range ids {
		parts := strings.Split(id, "/")
		s := g.Stack(strings.Join(parts[max(len(parts)-2, 0):], "/"))
		if s == nil {
			return nil, fmt.Errorf("--destroy takes project/stack, and %q is not among the stacks read; did you mean %q?",
				id, suggest.Nearest(id, stackgraph.Names(g.Stacks)))
		}
		if !slices.Contains(found, s) {
			found = append(found, s)
		}
	}
	return found, nil
}

// configDirOf returns where the search for the configuration starts.
func configDirOf(args []string) string {
	if len(args) > 0 {
		if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
			return args[0]
		}
	}
	return "."
}

// stacksInput is the flags of a command that reads many stacks.
type stacksInput struct {
	only    []string
	request stacks.Request
}

func (in *stacksInput) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&in.only, "stack", "s", nil, "read only the stacks of this `name`, which may be a pattern; repeat for several")
	flags.IntVar(&in.request.Parallel, "parallel", stacks.DefaultParallel, "read at most `N` stacks at once")
	flags.DurationVar(&in.request.Timeout, "timeout", stacks.DefaultTimeout, "give up on a pulumi command after this `time`")
}

func (in *stacksInput) validate(cmd *cobra.Command) error {
	switch {
	case in.request.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	case in.request.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	// An unset shell variable must not select every environment.
	case cmd.Flags().Changed("stack") && len(in.only) == 0:
		return errors.New("--stack needs a name")
	}
	for _, pattern := range in.only {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--stack %q is not a valid pattern", pattern)
		}
	}
	return nil
}

// read returns the graph of the stacks that it could read, or nil if there are none, and an error that
// names the others.
func (in *stacksInput) read(cmd *cobra.Command, args []string, settings *gate.Gate) (*stacks.Set, *stackgraph.Graph, error) {
	if err := in.validate(cmd); err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	request := in.request
	for _, arg := range args {
		request.Places = append(request.Places, stacks.Place{Path: arg, Only: in.only})
	}
	progress := &stacksProgress{w: cmd.ErrOrStderr(), terminal: isTerminal(cmd.ErrOrStderr())}
	request.Stdin, request.Progress = cmd.InOrStdin(), progress.show
	ctx := cmd.Context()
	// Only Pulumi's processes need stopping, and a read of stdin could not be.
	if !slices.Contains(args, "-") {
		var release func()
		ctx, release = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer release()
	}
	set, err := stacks.Read(ctx, request)
	progress.clear()
	err = errors.Join(err, declared.Add(set))
	switch {
	case len(set.Members) > 0:
		clusters := settings.Config().Stacks.Clusters
		return set, stackgraph.New(set.Stacks(), stackgraph.Settings{Clusters: clusters, References: settings.RuleOptions().References}), err
	case err != nil:
		return set, nil, err
	case len(in.only) > 0:
		return set, nil, fmt.Errorf("there is no stack called %s in %s", strings.Join(in.only, " or "), strings.Join(args, ", "))
	}
	return set, nil, fmt.Errorf("found no stack in %s", strings.Join(args, ", "))
}

// stacksProgress keeps one line up to date on a terminal. A log gets a line for each run of Pulumi.
type stacksProgress struct {
	w              io.Writer
	terminal, used bool
}

func (p *stacksProgress) show(step stacks.Step) {
	line := report.Inert(fmt.Sprintf("%s %s (%d of %d)", step.Activity, filepath.ToSlash(step.Subject), step.Done, step.Total))
	if p.terminal {
		p.used = true
		fmt.Fprintf(p.w, "\r%s\x1b[K", line)
	} else if step.ByPulumi {
		fmt.Fprintln(p.w, line)
	}
}

func (p *stacksProgress) clear() {
	if p.used {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}
