package vet

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/fix"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// diagnostic and the types below it have the shape of go vet -json.
type diagnostic struct {
	Category string       `json:"category,omitempty"`
	Posn     string       `json:"posn"`
	End      string       `json:"end,omitempty"`
	Message  string       `json:"message"`
	Fixes    []suggestion `json:"suggested_fixes,omitempty"`
	Related  []diagnostic `json:"related,omitempty"`
}

type suggestion struct {
	Message string `json:"message"`
	Edits   []edit `json:"edits"`
}

type edit struct {
	Filename string `json:"filename"`
	Start    int    `json:"start"`
	End      int    `json:"end"`
	New      string `json:"new"`
}

func diagnostics(pkg *program.Package, report source.Report) []diagnostic {
	var all []diagnostic
	for _, f := range report.Findings {
		from, to := source.Span(f.Node)
		d := diagnostic{Category: f.Rule, Posn: pkg.Fset.Position(from).String(), End: pkg.Fset.Position(to).String(), Message: f.Line()}
		for _, related := range f.Related {
			if at := related.Location; at != nil {
				d.Related = append(d.Related, diagnostic{
					Posn: fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column), Message: finding.Printable(related.Message),
				})
			}
		}
		if f.Cure != nil && f.Cure.Package == pkg {
			s := suggestion{Message: f.Cure.Message}
			name, spans := f.Cure.Spans()
			for _, span := range spans {
				s.Edits = append(s.Edits, edit{name, span.Start, span.End, span.Text})
			}
			d.Fixes = []suggestion{s}
		}
		all = append(all, d)
	}
	for _, gap := range report.Gaps {
		all = append(all, diagnostic{Posn: pkg.Fset.Position(gap.Node.Pos()).String(), Message: "note: " + gap.Message})
	}
	return all
}

func writeJSON(w io.Writer, id string, pkg *program.Package, report source.Report) error {
	tree := map[string]map[string][]diagnostic{}
	if all := diagnostics(pkg, report); len(all) > 0 {
		tree[id] = map[string][]diagnostic{"k8sguard": all}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(tree)
}

// writePlain serves go commands before 1.26, which do not ask for JSON.
func writePlain(w io.Writer, pkg *program.Package, report source.Report) error {
	all := diagnostics(pkg, report)
	for _, d := range all {
		fmt.Fprintf(w, "%s: %s\n", d.Posn, d.Message)
	}
	if len(all) > 0 {
		return errFindings
	}
	return nil
}

// applyFixes edits only the unit's own files, since the go command fixes packages side by side.
func (u *unit) applyFixes(pkg *program.Package, report source.Report, asDiff bool, stdout io.Writer) error {
	var fixes []*fix.Fix
	for _, f := range report.Findings {
		if f.Cure != nil && f.Cure.Package == pkg {
			fixes = append(fixes, f.Cure)
		}
	}
	changes, err := fix.Apply(fixes)
	if err != nil {
		return err
	}
	if !asDiff && u.FixArchive != "" {
		return writeArchive(u.FixArchive, changes)
	}
	for _, c := range changes {
		if asDiff {
			_, err = stdout.Write(c.Diff(c.File))
		} else {
			err = files.WriteAtomically(c.File, c.After)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeArchive(path string, changes []fix.Change) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, c := range changes {
		w, err := archive.Create(c.File)
		if err == nil {
			_, err = w.Write(c.After)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
