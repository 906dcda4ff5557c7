// Package baseline reads and writes the file that records a repository's old warnings.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/files"
)

const (
	// FileName is the name under which the baseline is found.
	FileName = ".k8sguard-baseline.json"
	// Version is the format that this build reads and writes.
	Version = 1

	maxBytes = 64 << 20
)

// Entry is one recorded warning. It hides a warning with its rule and fingerprint that involves no
// further resource.
type Entry struct {
	Rule string `json:"rule"`
	// Project and Stacks say where a warning from a plan was seen.
	Project string   `json:"project,omitempty"`
	Stacks  []string `json:"stacks,omitempty"`
	// File says where a warning from source was seen, relative to the baseline.
	File string `json:"file,omitempty"`
	// Across is set on a warning that only `k8sguard stacks check` can see.
	Across bool `json:"acrossStacks,omitempty"`
	// Message is for people, and stays as it was first recorded.
	Message     string `json:"message"`
	Fingerprint string `json:"fingerprint"`
	// Involves identifies the other resources of a warning from a plan.
	Involves []string `json:"involves,omitempty"`
}

type document struct {
	Version  int     `json:"version"`
	Warnings []Entry `json:"warnings"`
}

// Read returns the file's entries.
func Read(path string) ([]Entry, error) {
	text, err := files.ReadText(path, maxBytes)
	if err != nil {
		return nil, err
	}
	entries, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return entries, nil
}

func parse(text []byte) ([]Entry, error) {
	const cure = "restore it from version control, or delete it and run again with --update-baseline"
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if at := bytes.Index(text, []byte("\n<<<<<<< ")); at >= 0 {
		return nil, fmt.Errorf("line %d: unresolved merge conflict; keep the entries of both sides", line(int64(at+1)))
	}
	var d document
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&d)
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the baseline is empty or cut short; " + cure)
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("line %d: %w; %s", line(syntax.Offset), err, cure)
	case d.Version > Version:
		return nil, fmt.Errorf("this k8sguard reads version %d of the baseline, not %d; upgrade k8sguard", Version, d.Version)
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("line %d: %s cannot be a JSON %s; %s", line(mistyped.Offset), cmp.Or(mistyped.Field, "the baseline"), mistyped.Value, cure)
	case d.Version != Version || d.Warnings == nil:
		return nil, errors.New(`not a k8sguard baseline, which has "version" and "warnings"; ` + cure)
	case err != nil:
		return nil, fmt.Errorf("%s; %s", strings.TrimPrefix(err.Error(), "json: "), cure)
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return nil, fmt.Errorf("line %d: text follows the baseline; %s", line(decoder.InputOffset()), cure)
	}
	for i, e := range d.Warnings {
		if e.Rule == "" || e.Fingerprint == "" {
			return nil, fmt.Errorf("warning %d lacks its rule or fingerprint; %s", i+1, cure)
		}
	}
	return d.Warnings, nil
}

// Write replaces the file atomically. Entries are sorted and take a line each, so that a new or a
// fixed warning is one line of a diff.
func Write(path string, entries []Entry) error {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	fmt.Fprintf(&b, "{\n  \"version\": %d,\n  \"warnings\": [", Version)
	for i, e := range entries {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString("\n    ")
		if err := encoder.Encode(e); err != nil {
			return err
		}
		b.Truncate(b.Len() - len("\n"))
	}
	b.WriteString("\n  ]\n}\n")
	return files.WriteAtomically(path, b.Bytes())
}
