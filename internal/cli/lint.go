package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/packages"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/fix"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

func newLintCommand() *cobra.Command {
	var l linter
	cmd := &cobra.Command{
		Use:   "lint [PACKAGES]",
		Short: "Check the Go source of a Pulumi program",
		Long: `Check Go packages, named as for "go vet"; the default is ./...

It needs the go command and code that compiles, and no stack, cluster or credentials.`,
		Example: `  k8sguard lint
  k8sguard lint --diff ./infra/...
  k8sguard lint --fail-on warning --format sarif=k8sguard.sarif`,
		Args: withUsage(cobra.ArbitraryArgs),
	}
	flags := cmd.Flags()
	flags.BoolVar(&l.fix, "fix", false, "apply the fixes that are safe, and report what is left")
	flags.BoolVar(&l.diff, "diff", false, "print those fixes as a diff and change nothing; the report goes to stderr")
	flags.StringVar(&l.tags, "tags", "", "build `tags`, separated by commas")
	flags.StringVarP(&l.dir, "cwd", "C", ".", "the `directory` in which PACKAGES are named")
	return reports(cmd, func(cmd *cobra.Command, args []string, s *session) error {
		if l.fix && l.diff {
			return errors.New("--fix and --diff exclude each other")
		}
		if l.patterns = args; len(args) == 0 {
			l.patterns = []string{"./..."}
		}
		fixes, err := l.check(cmd.Context(), s)
		switch {
		case l.diff:
			return l.printDiff(cmd, fixes, err)
		case err == nil && l.fix:
			return l.applyFixes(cmd, s, fixes)
		case len(fixes) > 0:
			s.notes = append(s.notes, fmt.Sprintf("--fix cures %d of these; --diff shows how", len(fixes)))
		}
		return err
	})
}

type linter struct {
	fix, diff bool
	tags, dir string
	patterns  []string
}

// errNotCompiled is followed by the compiler's words.
var errNotCompiled = errors.New("the code does not compile")

func (l *linter) list(ctx context.Context) ([]*packages.Package, error) {
	query := program.Query{Dir: l.dir, Patterns: l.patterns}
	if l.tags != "" {
		query.BuildFlags = []string{"-tags=" + l.tags}
	}
	listed, err := program.List(ctx, query)
	switch {
	case err != nil && slices.ContainsFunc(listed, func(p *packages.Package) bool { return len(p.GoFiles) > 0 }):
		return nil, withLog{errNotCompiled, err.Error()}
	case err != nil:
		return nil, withLog{fmt.Errorf("the go command cannot load %s", strings.Join(l.patterns, " ")), strings.TrimSpace(err.Error())}
	}
	if listed = slices.DeleteFunc(listed, func(p *packages.Package) bool { return len(p.GoFiles) == 0 }); len(listed) == 0 {
		return nil, fmt.Errorf("no Go packages match %s", strings.Join(l.patterns, " "))
	}
	return listed, nil
}

// check sets the session's findings, and returns the fixes for those that have one.
func (l *linter) check(ctx context.Context, s *session) ([]*fix.Fix, error) {
	s.findings, s.notes = nil, nil
	listed, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.open(l.configDir(listed)); err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, p := range listed {
		named[p.PkgPath] = true
		s.gate.SawFiles(p.GoFiles...)
	}
	modules := map[string]*program.Module{}
	var fixes []*fix.Fix
	checked := 0
	for _, p := range listed {
		module := program.FindModule(p.Dir)
		if !source.Matters(module, slices.Collect(maps.Keys(p.Imports))) {
			continue
		}
		if modules[module.Dir] == nil {
			module.Learn(listed)
			modules[module.Dir] = module
		}
		module = modules[module.Dir]
		report, err := checkPackage(module, p, s)
		if err != nil {
			return nil, err
		}
		checked++
		for _, f := range report.Findings {
			s.findings = append(s.findings, f.Finding)
			if f.Cure != nil && named[f.Cure.Package.Types.Path()] {
				fixes = append(fixes, f.Cure)
			}
		}
	}
	if checked == 0 {
		s.notes = append(s.notes, "none of these packages uses Pulumi's Kubernetes SDK, so there was nothing to check")
	}
	return fixes, nil
}

func checkPackage(module *program.Module, p *packages.Package, s *session) (source.Report, error) {
	pkg, err := module.Check(program.UnitOf(p))
	if err != nil {
		return source.Report{}, fmt.Errorf("cannot read %s: %w", p.PkgPath, err)
	}
	report, err := source.Check(module, pkg, s.gate)
	here := files.Real(".")
	for _, gap := range report.Gaps {
		s.notes = append(s.notes, fmt.Sprintf("%s:%d: %s", relativeTo(here, gap.Location.File), gap.Location.Line, gap.Message))
	}
	if own := files.FindUpward(files.Real(p.Dir), config.FileName); own != "" && own != s.gate.Config().File {
		note := relativeTo(here, own) + " was not used, because one run reads one configuration; lint its directory alone"
		if !slices.Contains(s.notes, note) {
			s.notes = append(s.notes, note)
		}
	}
	return report, err
}

// configDir is the directory that holds all the packages if a configuration applies there.
func (l *linter) configDir(listed []*packages.Package) string {
	common := listed[0].Dir
	for _, p := range listed {
		for _, inside := files.Inside(common, p.Dir); !inside && common != filepath.Dir(common); _, inside = files.Inside(common, p.Dir) {
			common = filepath.Dir(common)
		}
	}
	if files.FindUpward(common, config.FileName) != "" {
		return common
	}
	return l.dir
}
