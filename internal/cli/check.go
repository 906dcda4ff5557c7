package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/locate"
	"github.com/k8sguard/k8sguard/internal/preview"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/rules"
)

func newCheckCommand() *cobra.Command {
	var input planInput
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a saved preview or a stack export",
		Long: `Check the output of "pulumi preview --json" or "pulumi stack export". - reads stdin.

A plain preview lists only what changes. Give the rest with --state, or make the preview with
--show-sames --show-replacement-steps --show-reads, as "k8sguard preview" does.`,
		Example: `  pulumi stack export | k8sguard check -
  k8sguard check preview.json --state state.json --format sarif=k8sguard.sarif`,
		Args: withUsage(cobra.ExactArgs(1)),
	}
	input.addFlags(cmd)
	return reports(cmd, func(cmd *cobra.Command, args []string, s *session) error {
		if err := s.spare(args[0], input.state); err != nil {
			return err
		}
		file, _, err := input.check(cmd, args[0], s)
		if err != nil {
			return err
		}
		if project, _ := file.Stack(); len(s.findings) > 0 && s.locator.ProjectDir(project) == "" {
			s.notes = append(s.notes, fmt.Sprintf("the project %q was not found here; to point at its files, give its directory with --cwd", project))
		}
		return previewFailure(file)
	})
}

func previewFailure(file *load.Document) error {
	if len(file.Errors) == 0 {
		return nil
	}
	return withLog{errors.New("the preview failed, so only part of the update was checked"), preview.Words(file)}
}

// planInput is the flags of a command that reads a preview or an export.
type planInput struct{ state, dir string }

func (in *planInput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.state, "state", "", "the stack's `EXPORT` from before the preview")
	cmd.Flags().StringVarP(&in.dir, "cwd", "C", "", "the project's `directory`, if it is not found from here or from FILE")
}

func (in *planInput) check(cmd *cobra.Command, path string, s *session) (*load.Document, *graph.Graph, error) {
	if path == "-" && in.state == "-" {
		return nil, nil, errors.New("FILE and --state cannot both be stdin")
	}
	dirs := []string{".", filepath.Dir(path)}
	if in.dir != "" {
		if info, err := os.Stat(in.dir); err != nil || !info.IsDir() {
			return nil, nil, fmt.Errorf("--cwd %s is not a directory", in.dir)
		}
		dirs = []string{in.dir}
	}
	file, err := load.File(path, cmd.InOrStdin())
	if err != nil {
		return nil, nil, err
	}
	var state *load.Document
	if in.state != "" {
		if state, err = load.File(in.state, cmd.InOrStdin()); err != nil {
			return nil, nil, err
		}
	}
	s.locator = locate.New(dirs[0], dirs[1:]...)
	project, _ := file.Stack()
	if err := s.open(cmp.Or(s.locator.ProjectDir(project), dirs[0])); err != nil {
		return nil, nil, err
	}
	g, err := s.checkPlan(cmd, file, state)
	return file, g, err
}

// checkPlan runs the rules on a preview or an export. The session is open, and state may be nil.
func (s *session) checkPlan(cmd *cobra.Command, file, state *load.Document) (*graph.Graph, error) {
	g, notes, err := load.Graph(file, state, s.gate.ProviderEnv(kube.ProviderEnv(os.Getenv)))
	if err != nil {
		return nil, err
	}
	if project, stack := file.Stack(); project != "" {
		s.subject = project + "/" + stack
	}
	s.notes = slices.Concat(s.notes, notes)
	s.gate.SawGraph(g)
	options := s.gate.RuleOptions()
	neighbours := stacks.AddNeighbours(cmd.Context(), s.gate.Config(), &options)
	s.findings = s.judge(rules.Check(g, options))
	s.notes = append(s.notes, neighbours.Notes()...)
	return g, neighbours.Err()
}
