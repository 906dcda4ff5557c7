// Package scenario reads the files under testdata/plans: Pulumi programs, edits to them, and what
// each edit must make k8sguard say. The test bed runs them on a real cluster and records the previews,
// and this package's own test replays the recordings. docs/test-bed.md describes the format.
package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"
)

// Namespace is where programs put their objects. Cluster-scoped names contain it too, and the test
// bed rewrites it everywhere so that scenarios can share a cluster.
const Namespace = "shop"

// A Stage is one of a scenario's programs.
type Stage string

const (
	// Before is deployed first. A scenario about a first deployment has none.
	Before Stage = "before"
	// Later is deployed after Before, where one update cannot reach the state that is needed.
	Later Stage = "later"
	// Interrupted is deployed after Before, and must fail.
	Interrupted Stage = "interrupted"
	// Edit is the program that is judged.
	Edit Stage = "edit"
	// Fix is the advised alternative to Edit.
	Fix Stage = "fix"
)

// A Scenario is one file. With a Fix it is a hazard, which is run for real. Without, it is only previewed.
type Scenario struct {
	Rule, Name string
	Header
	// Programs holds Pulumi YAML, with the shorthand expanded.
	Programs map[Stage]string
	// Files holds what else the project's folder needs, such as a chart.
	Files map[string]string
	Cases []Case
}

// Header is the text before a scenario's first file.
type Header struct {
	About string
	// Want, if set, makes the whole program one case.
	Want string
	// At is the Pulumi name of the resource on which k8sguard check puts the findings.
	At string
	// Says lists text that the pack prints in a preview.
	Says []string
	// Go names a Go program of the test bed, for what YAML cannot express.
	Go string
	// Flags are added to each preview and update of the edit. %URN% stands for a URN's stack and project.
	Flags []string
	// Drift lists changes made behind Pulumi's back after Before.
	Drift []Patch
	// PreviewFails is part of the error with which the engine itself refuses to preview the edit.
	PreviewFails string `yaml:"previewFails"`

	// Stops says that the pack ends `up --skip-preview` before the harm.
	Stops bool
	// Harm is what the edit does without the pack, and Fixed is what the fix does.
	Harm, Fixed Outcome
	// NeverSettles says that each run of the edit changes the stack again.
	NeverSettles bool `yaml:"neverSettles"`
	// Unseen says why the harm that matters cannot be shown on the test bed.
	Unseen string
}

// A Patch is a JSON merge patch, written as YAML, for the object at a REST path.
type Patch struct {
	Path  string
	Merge map[string]any
}

// An Outcome is what an update does to the cluster. Names and values may contain the wildcard *.
type Outcome struct {
	// Fails is part of the update's error. Without it the update must succeed.
	Fails string
	// Writes appear in the audit log in this order, and Never do not appear.
	Writes, Never []string
	// Gone lists REST paths at which there ends up being no object.
	Gone []string
	// Fields lists values that objects end up with.
	Fields []Field
	// Restart names a workload whose pods are deleted after the update, as a drained node's would be.
	Restart string
	Pods    []PodState
}

// A Field is the value at a dotted path in the object at a REST path.
type Field struct{ Path, Field, Is string }

// A PodState must hold for some pod of a workload.
type PodState struct {
	Of string
	// Is can be running, deleted or waiting. A waiting pod has not started.
	Is string
	// Waited is a reason for which the pod had to wait.
	Waited string
	// Env has variables of the pod. The value <unset> means that it lacks one.
	Env map[string]string
}

// ID returns rule/name.
func (s *Scenario) ID() string { return s.Rule + "/" + s.Name }

// Has reports whether the scenario has a program for a stage.
func (s *Scenario) Has(stage Stage) bool {
	_, ok := s.Programs[stage]
	return ok
}

// LoadAll reads every scenario of the checkout at root.
func LoadAll(root string) ([]*Scenario, error) {
	paths, err := filepath.Glob(filepath.Join(root, "testdata", "plans", "*", "*.txtar"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no scenarios under %s", root)
	}
	var all []*Scenario
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			return nil, err
		}
		s, err := parse(filepath.Base(filepath.Dir(path)), strings.TrimSuffix(filepath.Base(path), ".txtar"), archive)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, s)
	}
	return all, nil
}

func parse(rule, name string, archive *txtar.Archive) (*Scenario, error) {
	s := &Scenario{Rule: rule, Name: name, Programs: map[Stage]string{}, Files: map[string]string{}}
	decoder := yaml.NewDecoder(bytes.NewReader(archive.Comment))
	decoder.KnownFields(true)
	if err := decoder.Decode(&s.Header); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	var caseText string
	for _, file := range archive.Files {
		text := string(file.Data)
		switch file.Name {
		case "before.yaml", "later.yaml", "interrupted.yaml", "fix.yaml":
			s.Programs[Stage(strings.TrimSuffix(file.Name, ".yaml"))] = text
		case "edit.yaml":
			s.Programs[Edit], caseText = text, text
		case "edit.diff":
			s.Programs[Before], s.Programs[Edit], caseText = side(text, '-', '+'), side(text, '+', '-'), text
		default:
			s.Files[file.Name] = text
		}
	}
	var err error
	if s.Cases, err = s.parseCases(caseText); err != nil {
		return nil, err
	}
	for stage, text := range s.Programs {
		if s.Programs[stage], err = expand(text); err != nil {
			return nil, fmt.Errorf("%s: %w", stage, err)
		}
	}
	return s, s.validate()
}

// side returns one side of a diff in which a line's mark takes the place of its first space.
func side(diff string, keep, drop byte) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		switch line[0] {
		case drop:
			line = "\n"
		case keep:
			line = " " + line[1:]
		}
		text.WriteString(line)
	}
	return text.String()
}

func (s *Scenario) validate() error {
	switch {
	case s.About == "":
		return errors.New("the header lacks about")
	case !s.Has(Edit):
		return errors.New("there is neither edit.yaml nor edit.diff")
	case len(s.Cases) == 0:
		return errors.New("nothing is wanted")
	case s.Has(Fix) && (s.At == "" || s.Harm.isEmpty() || s.Fixed.isEmpty()):
		return errors.New("a hazard must say where it is reported, what its harm is, and what the fix does")
	case !s.Has(Fix) && (s.Stops || !s.Harm.isEmpty() || !s.Fixed.isEmpty()):
		return errors.New("without fix.yaml a scenario is only previewed, so its outcomes would not be checked")
	}
	return nil
}

func (o Outcome) isEmpty() bool {
	return o.Fails == "" && len(o.Writes)+len(o.Never)+len(o.Gone)+len(o.Fields)+len(o.Pods) == 0
}
