package scenario

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// The files of a recording.
const (
	// StateFile is the stack's export before the edit.
	StateFile = "state.json"
	// CompleteFile is the edit's preview with --show-sames, --show-replacement-steps and --show-reads.
	CompleteFile = "complete.json"
	// PlainFile is the edit's preview with none of them.
	PlainFile = "plain.json"
	// FixFile is the fix's complete preview.
	FixFile = "fix.json"

	digestFile = "programs.sha256"
)

// A Recording holds what the real engine printed for a scenario, by file name.
type Recording map[string][]byte

func (s *Scenario) recordingDir(root string) string {
	return filepath.Join(root, "testdata", "recorded", s.Rule, s.Name)
}

// digest covers all that decides what the engine prints, and no expectation.
func (s *Scenario) digest() []byte {
	return fmt.Appendf(nil, "%x\n", sha256.Sum256(fmt.Appendln(nil, s.Programs, s.Files, s.Go, s.Flags, s.Drift)))
}

// SaveRecording replaces the scenario's recording in the checkout at root.
func (s *Scenario) SaveRecording(root string, recording Recording) error {
	dir := s.recordingDir(root)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for name, data := range recording {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(data)
		if err := errors.Join(err, writer.Close(), os.WriteFile(filepath.Join(dir, name+".gz"), packed.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, digestFile), s.digest(), 0o644)
}

// LoadRecording reads the scenario's recording, and fails if it was made from other programs.
func (s *Scenario) LoadRecording(root string) (Recording, error) {
	dir := s.recordingDir(root)
	if digest, err := os.ReadFile(filepath.Join(dir, digestFile)); err != nil || !bytes.Equal(digest, s.digest()) {
		return nil, fmt.Errorf("the recording is missing or out of date: in e2e, run go test ./scenarios -record -run '/%s$'", s.ID())
	}
	names := []string{StateFile, CompleteFile, PlainFile}
	if s.Has(Fix) {
		names = append(names, FixFile)
	}
	recording := Recording{}
	for _, name := range names {
		packed, err := os.ReadFile(filepath.Join(dir, name+".gz"))
		if err != nil {
			return nil, err
		}
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			recording[name], err = io.ReadAll(reader)
		}
		if err != nil {
			return nil, fmt.Errorf("%s of %s: %w", name, s.ID(), err)
		}
	}
	return recording, nil
}

// A Command runs k8sguard with some arguments.
type Command func(args ...string) (exitCode int, stdout, stderr string)

// Replay writes a recording into dir and runs k8sguard check on each of its files. It describes
// whatever is not as the scenario wants.
func (s *Scenario) Replay(recording Recording, dir string, k8sguard Command) []string {
	var problems []string
	for name, data := range recording {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return []string{err.Error()}
		}
	}
	check := func(file string, flags ...string) []Finding {
		code, stdout, stderr := k8sguard(append([]string{"check", filepath.Join(dir, file), "--format", "json"}, flags...)...)
		var report struct{ Findings []Finding }
		err := json.Unmarshal([]byte(stdout), &report)
		want := 0
		switch {
		case s.PreviewFails != "" && (file == CompleteFile || file == PlainFile):
			want = 2 // Part of an update is never a pass, and may give no report at all.
		case err != nil:
			problems = append(problems, fmt.Sprintf("check %s gave no report: %v", file, err))
		case HasError(report.Findings):
			want = 1
		}
		if code != want {
			problems = append(problems, fmt.Sprintf("check %s: want exit %d, got %d: %s", file, want, code, stderr))
		}
		return report.Findings
	}
	complete, plain, export := check(CompleteFile), check(PlainFile, "--state", filepath.Join(dir, StateFile)), check(StateFile)
	problems = slices.Concat(problems, s.Compare(Check, complete), s.Compare(Plain, plain), s.Compare(Export, export))
	if HasError(export) {
		problems = append(problems, "an export, which changes nothing, has an error:"+Describe(export...))
	}
	if s.Has(Fix) {
		if findings := check(FixFile); len(findings) > 0 {
			problems = append(problems, "the fix is not clean:"+Describe(findings...))
		}
	}
	return problems
}
