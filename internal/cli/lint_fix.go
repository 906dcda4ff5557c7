package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/source/fix"
)

// printDiff keeps stdout for the diff, so that it can be piped to patch -p0.
func (l *linter) printDiff(cmd *cobra.Command, fixes []*fix.Fix, failure error) error {
	stdout := cmd.OutOrStdout()
	if cmd.SetOut(cmd.ErrOrStderr()); failure != nil {
		return failure
	}
	changes, err := fix.Apply(fixes)
	for _, c := range changes {
		if _, err := stdout.Write(c.Diff(filepath.ToSlash(relativeTo(files.Real("."), files.Real(c.File))))); err != nil {
			return err
		}
	}
	return err
}

// maxFixRounds is enough for the fixes that overlap on one call to take turns.
const maxFixRounds = 4

// applyFixes checks again after each round, which also proves that the code still compiles.
func (l *linter) applyFixes(cmd *cobra.Command, s *session, fixes []*fix.Fix) error {
	for round := 0; round < maxFixRounds && len(fixes) > 0; round++ {
		changes, err := fix.Apply(fixes)
		if err != nil {
			return err
		}
		for i, c := range changes {
			if err := files.WriteAtomically(c.File, c.After); err != nil {
				return errors.Join(err, undo(changes[:i]))
			}
		}
		if fixes, err = l.check(cmd.Context(), s); errors.Is(err, errNotCompiled) {
			return errors.Join(errors.New("the fixes were undone because they broke the build, which is a fault in k8sguard"), undo(changes), err)
		} else if err != nil {
			return err
		}
		for _, c := range changes {
			fmt.Fprintf(cmd.ErrOrStderr(), "k8sguard: fixed %s in %s\n",
				report.Plural(c.Fixes, "finding"), report.Inert(relativeTo(files.Real("."), files.Real(c.File))))
		}
	}
	return nil
}

func undo(changes []fix.Change) error {
	var failures error
	for _, c := range changes {
		failures = errors.Join(failures, files.WriteAtomically(c.File, c.Before))
	}
	return failures
}
