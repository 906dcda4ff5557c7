package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

// check sets the session's findings, and returns the fixes for those that have one.
func (l *linter) check(ctx context.Context, s *session) ([]*fix.Fix, error) {
	fixes, err := l.checkPackages(ctx, s)
	if broken, ok := errors.AsType[*program.CompileError](err); ok {
		here := files.Real(".") + string(filepath.Separator)
		return nil, withLog{errNotCompiled, strings.ReplaceAll(broken.Error(), here, "")}
	}
	return fixes, err
}

var errNotCompiled = errors.New("the code does not compile")

func (l *linter) checkPackages(ctx context.Context, s *session) ([]*fix.Fix, error) {
	s.findings, s.notes = nil, nil
	goCommand := program.Go{Dir: l.dir}
	if l.tags != "" {
		goCommand.Flags = []string{"-tags=" + l.tags}
	}
	if info, err := os.Stat(l.dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("--cwd %s is not a directory", l.dir)
	}
	listed, err := goCommand.Find(ctx, l.patterns...)
	if err != nil && program.FindModule(files.Real(l.dir)).Dir == "" {
		return nil, fmt.Errorf("%w\nlint reads Go source, and there is no go.mod in or above this directory: "+
			"name the module's with -C, or run `k8sguard preview` for a program in another language", err)
	} else if err != nil {
		return nil, err
	}
	if listed = slices.DeleteFunc(listed, func(p *program.Listed) bool { return len(p.Files()) == 0 }); len(listed) == 0 {
		return nil, fmt.Errorf("no Go packages match %s", strings.Join(l.patterns, " "))
	}
	if err := s.open(l.configDir(listed)); err != nil {
		return nil, err
	}
	named := map[string]bool{}
	modules, members := map[string]*program.Module{}, map[string][]*program.Listed{}
	for _, p := range listed {
		named[p.ImportPath] = true
		s.gate.SawFiles(p.Files()...)
		module := program.FindModule(p.Dir)
		module.Go = goCommand
		modules[module.Dir], members[module.Dir] = module, append(members[module.Dir], p)
	}
	found, err := checkModules(ctx, modules, members, s)
	var fixes []*fix.Fix
	for _, f := range source.Fold(found) {
		s.findings = append(s.findings, f.Finding)
		if err == nil && f.Cure != nil && named[f.Cure.Package.Types.Path()] {
			fixes = append(fixes, f.Cure)
		}
	}
	return fixes, err
}

// checkModules returns the findings so far even if a package fails.
func checkModules(ctx context.Context, modules map[string]*program.Module, members map[string][]*program.Listed, s *session) ([]source.Finding, error) {
	var found []source.Finding
	checked := 0
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		module := modules[dir]
		if err := module.Prepare(ctx, members[dir]); err != nil {
			return found, err
		}
		for _, p := range members[dir] {
			if len(p.CgoFiles) > 0 && module.Matters(p.Imports) {
				s.notes = append(s.notes, p.ImportPath+" was not checked, because it uses cgo; go vet -vettool can check it")
			}
			if !module.Reads(p) {
				continue
			}
			report, err := checkPackage(module, p, s)
			if err != nil {
				return found, err
			}
			checked++
			found = append(found, report.Findings...)
		}
	}
	if checked == 0 {
		s.notes = append(s.notes, "none of these packages uses Pulumi's Kubernetes SDK, so there was nothing to check")
	}
	return found, nil
}

func checkPackage(module *program.Module, p *program.Listed, s *session) (source.Report, error) {
	pkg, err := module.Load(p)
	if err != nil {
		return source.Report{}, err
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
func (l *linter) configDir(listed []*program.Listed) string {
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
