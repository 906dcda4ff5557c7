// Package locate turns Pulumi's source positions into places in the user's files.
package locate

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// Locator finds projects and their resources. The files that it returns are absolute, unless the
// project is not on this machine: then they are relative to the project, as Pulumi spells them.
type Locator struct {
	dirs     []string
	byName   map[string]*project
	searched map[string][]*project
	exists   map[string]bool
	// frames has the zero Location for a position that is in no file of the project's own.
	frames map[string]graph.Location
}

// New returns a Locator that looks for a project in and above each of the directories, and then in
// the rest of the first one's repository.
func New(dir string, others ...string) *Locator {
	l := &Locator{byName: map[string]*project{}, exists: map[string]bool{}, frames: map[string]graph.Location{}}
	for _, d := range append([]string{dir}, others...) {
		l.dirs = append(l.dirs, files.Real(d))
	}
	return l
}

// Repository returns the root of the repository that holds dir, or "".
func Repository(dir string) string {
	dir = files.Real(dir)
	if git := files.FindUpward(dir, ".git"); git != "" {
		return filepath.Dir(git)
	}
	// A runner without git unpacks an archive of the repository.
	for _, variable := range []string{"GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		if root := os.Getenv(variable); root != "" {
			if _, ok := files.Inside(files.Real(root), dir); ok {
				return files.Real(root)
			}
		}
	}
	return ""
}

// ProjectDir returns the directory of the named project's Pulumi.yaml, or "".
func (l *Locator) ProjectDir(name string) string {
	if p := l.project(name); p != nil {
		return filepath.Dir(p.file)
	}
	return ""
}

// Finding returns f with the locations that it and its related resources lack.
func (l *Locator) Finding(f finding.Finding) finding.Finding {
	if f.Location == nil {
		f.Location = l.Resource(f.URN, f.Resource)
	}
	f.Related = slices.Clone(f.Related)
	for i, r := range f.Related {
		if r.Location == nil {
			f.Related[i].Location = l.Resource(r.URN, r.Resource)
		}
	}
	return f
}

// Resource returns where the program declares a resource or, failing that, its Pulumi.yaml. Either
// the URN or the resource may be missing.
func (l *Locator) Resource(urn graph.URN, r *graph.Resource) *graph.Location {
	var positions []string
	if r != nil {
		if r.Location != nil || r.Source != nil {
			return r.Location
		}
		urn, positions = r.URN, r.Positions
	}
	if !urn.IsValid() {
		return nil
	}
	p := l.project(string(urn.Project()))
	if p == nil {
		return l.outOfView(positions)
	}
	if p.runtime == "yaml" {
		return p.declaration(urn, r)
	}
	for _, position := range positions {
		if at := l.userFrame(p, position); at != nil {
			return at
		}
	}
	return &graph.Location{File: p.file}
}

// library matches the files of installed packages and generated SDKs, in each language.
var library = regexp.MustCompile(`(^|/)(node_modules|site-packages|dist-packages|vendor|\.nuget|\.m2|\.yarn|pkg/mod)/|^sdks/|@v\d+\.\d+\.\d+[^/]*/`)

// frame reads a position such as project:///main.go#10,4, whose file is relative to the project.
func frame(position string) (graph.Location, bool) {
	uri, err := url.Parse(position)
	if err != nil || uri.Scheme != "project" {
		return graph.Location{}, false
	}
	line, column, _ := strings.Cut(uri.Fragment, ",")
	file := path.Clean(strings.TrimLeft(strings.ReplaceAll(uri.Path, `\`, "/"), "/"))
	return graph.Location{File: file, Line: positive(line), Column: positive(column)}, file != "."
}

// ownFrame is frame without those of libraries. It remembers, because resources share most of their stack traces.
func (l *Locator) ownFrame(position string) (graph.Location, bool) {
	at, known := l.frames[position]
	if !known {
		if parsed, ok := frame(position); ok && !library.MatchString(parsed.File) {
			at = parsed
		}
		l.frames[position] = at
	}
	return at, at.File != ""
}

// userFrame accepts only a file that is there, in the project's repository.
func (l *Locator) userFrame(p *project, position string) *graph.Location {
	at, ok := l.ownFrame(position)
	if !ok {
		return nil
	}
	at.File = filepath.Join(filepath.Dir(p.file), at.File)
	if _, inside := files.Inside(p.repository, at.File); !inside || !l.isFile(at.File) {
		return nil
	}
	return &at
}

func (l *Locator) outOfView(positions []string) *graph.Location {
	for _, position := range positions {
		if at, ok := l.ownFrame(position); ok && filepath.IsLocal(at.File) {
			return &at
		}
	}
	return &graph.Location{File: projectFiles[0]}
}

func (l *Locator) isFile(file string) bool {
	is, known := l.exists[file]
	if !known {
		info, err := os.Stat(file)
		is = err == nil && info.Mode().IsRegular()
		l.exists[file] = is
	}
	return is
}

func positive(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}
