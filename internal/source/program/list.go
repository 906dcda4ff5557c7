package program

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Go runs the go command.
type Go struct {
	Dir string
	// Flags are build flags.
	Flags []string
}

// Listed is a package as go list describes it.
type Listed struct {
	ImportPath, Dir, Export string
	GoFiles, CgoFiles       []string
	Module                  *struct{ Path, GoVersion string }
	Error                   *struct{ Pos, Err string }

	// Imports are read from the files, by Find.
	Imports []string `json:"-"`
	// written is set if a file is not generated.
	written bool
}

// Files returns the paths of the package's Go files.
func (l *Listed) Files() []string {
	var paths []string
	for _, name := range slices.Concat(l.GoFiles, l.CgoFiles) {
		paths = append(paths, filepath.Join(l.Dir, name))
	}
	return paths
}

func (l *Listed) goVersion() string {
	if l.Module == nil || l.Module.GoVersion == "" {
		return ""
	}
	return "go" + l.Module.GoVersion
}

// CompileError holds the messages of the compiler or the type checker.
type CompileError struct{ Messages []string }

func (e *CompileError) Error() string { return strings.Join(e.Messages, "\n") }

func (g Go) list(ctx context.Context, mode []string, patterns []string) ([]*Listed, error) {
	var listed []*Listed
	// The chunks keep a command line within what Windows allows.
	for chunk := range slices.Chunk(patterns, 250) {
		cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"list", "-e", "-buildvcs=false"}, mode, g.Flags, []string{"--"}, chunk)...)
		var stderr bytes.Buffer
		cmd.Dir, cmd.Stderr = g.Dir, &stderr
		stdout, err := cmd.Output()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, errors.New("the go command is not on PATH, and source cannot be checked without it")
		}
		if err != nil {
			return nil, fmt.Errorf("go list: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
		}
		for decoder := json.NewDecoder(bytes.NewReader(stdout)); decoder.More(); {
			l := &Listed{}
			if err := decoder.Decode(l); err != nil {
				return nil, fmt.Errorf("go list: %w", err)
			}
			listed = append(listed, l)
		}
	}
	return listed, nil
}

func failures(listed []*Listed) []string {
	var messages []string
	for _, l := range listed {
		if l.Error != nil {
			messages = append(messages, strings.TrimSpace(strings.TrimPrefix(l.Error.Pos+": "+l.Error.Err, ": ")))
		}
	}
	return messages
}

// Find returns the packages that match the patterns. It compiles nothing and follows no import.
func (g Go) Find(ctx context.Context, patterns ...string) ([]*Listed, error) {
	listed, err := g.find(ctx, patterns)
	if messages := failures(listed); len(messages) > 0 {
		return nil, errors.New(strings.Join(messages, "\n"))
	}
	return listed, err
}

func (g Go) find(ctx context.Context, patterns []string) ([]*Listed, error) {
	listed, err := g.list(ctx, []string{"-find", "-json=ImportPath,Dir,GoFiles,CgoFiles,Module,Error"}, patterns)
	for _, l := range listed {
		for _, name := range l.Files() {
			// A file that does not parse is reported when its package is checked.
			f, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
			if f == nil {
				continue
			}
			l.written = l.written || !isGenerated(f)
			for _, spec := range f.Imports {
				if path, err := strconv.Unquote(spec.Path.Value); err == nil && !slices.Contains(l.Imports, path) {
					l.Imports = append(l.Imports, path)
				}
			}
		}
	}
	return listed, err
}

// compile returns the packages and all that they import, with their export data.
func (g Go) compile(ctx context.Context, paths []string) ([]*Listed, error) {
	listed, err := g.list(ctx, []string{"-export", "-deps", "-json=ImportPath,Export,Error"}, paths)
	if messages := failures(listed); len(messages) > 0 {
		return nil, &CompileError{messages}
	}
	return listed, err
}
