package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/locate"
	"github.com/k8sguard/k8sguard/internal/report"
)

// reporting is the flags that all reporting commands share.
type reporting struct {
	formats                    []string
	failOn, paths              string
	updateBaseline, noBaseline bool
}

// session is one run of a reporting command.
type session struct {
	// subject is what was checked, such as project/stack.
	subject string
	// notes say what could not be seen.
	notes []string
	// findings are the ones to report, as judge returned them.
	findings []finding.Finding
	// locator may be set before open, to look for projects in more places.
	locator *locate.Locator
	// gate is set by open.
	gate *gate.Gate

	flags   *reporting
	outputs []output
	dir     string
}

// withLog is a failure followed by another program's words. They go to stderr only: that program
// may have printed a secret, which a CI log masks and a report or a comment does not.
type withLog struct {
	failure error
	log     string
}

func (e withLog) Error() string { return e.failure.Error() + "\n" + e.log }
func (e withLog) Unwrap() error { return e.failure }

var (
	failOnChoices = []string{string(finding.Error), string(finding.Warning), "never"}
	pathChoices   = []string{"repository", "relative", "absolute"}
)

// reports makes cmd a reporting command. check opens the session and sets its findings. If check
// fails, the exit code is 2 and the reports say so, after any findings that it has set.
func reports(cmd *cobra.Command, check func(cmd *cobra.Command, args []string, s *session) error) *cobra.Command {
	r := &reporting{}
	flags := cmd.Flags()
	flags.StringArrayVar(&r.formats, "format", nil, "report as `FORMAT[=FILE]`: text, json, sarif, junit, github, gitlab or markdown; repeat for several")
	flags.StringVar(&r.failOn, "fail-on", failOnChoices[0], "exit 1 on findings of this `level` or above: error, warning or never")
	flags.StringVar(&r.paths, "paths", pathChoices[0], "`style` of file names: repository (from its root), relative (from here) or absolute")
	flags.BoolVar(&r.updateBaseline, "update-baseline", false, "record this run's warnings, so that only new ones are reported")
	flags.BoolVar(&r.noBaseline, "no-baseline", false, "report the recorded warnings too")
	completeWith(cmd, "format", report.Formats()...)
	completeWith(cmd, "fail-on", failOnChoices...)
	completeWith(cmd, "paths", pathChoices...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := r.begin()
		if err != nil {
			return err
		}
		return s.end(cmd, check(cmd, args, s))
	}
	return cmd
}

func (r *reporting) begin() (*session, error) {
	switch {
	case !slices.Contains(failOnChoices, r.failOn):
		return nil, oneOf("--fail-on level", r.failOn, failOnChoices)
	case !slices.Contains(pathChoices, r.paths):
		return nil, oneOf("--paths style", r.paths, pathChoices)
	case r.updateBaseline && r.noBaseline:
		return nil, errors.New("--update-baseline and --no-baseline exclude each other")
	}
	outputs, err := parseOutputs(r.formats)
	return &session{flags: r, outputs: outputs}, err
}

// open loads the configuration and the baseline that apply in dir.
func (s *session) open(dir string) error {
	g, err := gate.Load(dir)
	if err != nil {
		return err
	}
	if s.flags.updateBaseline {
		g.RecordBaseline()
	} else if s.flags.noBaseline {
		g.SkipBaseline()
	}
	if s.gate, s.dir = g, dir; s.locator == nil {
		s.locator = locate.New(dir)
	}
	return nil
}

// judge locates findings and returns those that are not suppressed, at their configured levels.
func (s *session) judge(found []finding.Finding) []finding.Finding {
	located := make([]finding.Finding, len(found))
	for i, f := range found {
		located[i] = s.locator.Finding(f)
	}
	return s.gate.Apply(located)
}

func (s *session) end(cmd *cobra.Command, failure error) error {
	if failure == nil && s.flags.updateBaseline {
		failure = s.saveBaseline(cmd)
	}
	r := s.report(failure)
	var unwritten error
	for _, o := range s.outputs {
		// A file is always replaced, so that an earlier run's pass does not outlive a failure.
		if o.file != "" || failure == nil || len(r.Findings) > 0 || o.format == report.GitHub {
			unwritten = errors.Join(unwritten, o.write(r, cmd.OutOrStdout()))
		}
	}
	if err := errors.Join(failure, unwritten); err != nil {
		return err
	}
	if r.Fails() {
		return errFindings
	}
	return nil
}

func (s *session) saveBaseline(cmd *cobra.Command) error {
	change, err := s.gate.SaveBaseline()
	if err != nil {
		return fmt.Errorf("writing the baseline: %w", err)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "k8sguard: %s now holds %s (%d added, %d removed); commit it\n",
		report.Inert(relativeTo(files.Real("."), change.File)), report.Plural(change.Total, "warning"), change.Added, change.Removed)
	return nil
}

func (s *session) report(failure error) *report.Report {
	r := &report.Report{Subject: s.subject, Notes: s.notes}
	if s.flags.failOn != "never" {
		r.FailOn = finding.Severity(s.flags.failOn)
	}
	if logged, ok := errors.AsType[withLog](failure); ok {
		r.Failure = logged.failure.Error() + "; its own words are in the log"
	} else if failure != nil {
		r.Failure = failure.Error()
	}
	if s.gate == nil {
		return r
	}
	show := s.pathStyle()
	findings := slices.Clone(s.findings)
	finding.Sort(findings)
	for _, f := range findings {
		fingerprint := s.gate.Fingerprint(f)
		f.Location, f.Related = show(f.Location), slices.Clone(f.Related)
		for i := range f.Related {
			f.Related[i].Location = show(f.Related[i].Location)
		}
		r.Findings = append(r.Findings, report.Finding{Finding: f, Fingerprint: fingerprint})
	}
	if r.Summary = s.gate.Summary(); failure != nil {
		r.Unused = nil
	}
	for i := range r.Unused {
		r.Unused[i].Location = show(r.Unused[i].Location)
	}
	return r
}

// pathStyle returns a function that spells an absolute location as --paths asks.
func (s *session) pathStyle() func(*graph.Location) *graph.Location {
	base := files.Real(".")
	if s.flags.paths == "repository" {
		if _, below := files.Inside(base, files.Real(s.dir)); !below {
			base = files.Real(s.dir)
		}
		base = cmp.Or(locate.Repository(s.dir), base)
	}
	return func(at *graph.Location) *graph.Location {
		if at == nil || !filepath.IsAbs(at.File) || s.flags.paths == "absolute" {
			return at
		}
		return &graph.Location{File: relativeTo(base, files.Real(at.File)), Line: at.Line, Column: at.Column}
	}
}

func relativeTo(base, path string) string {
	relative, _ := files.Inside(base, path)
	return cmp.Or(relative, path)
}
