package stacks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/files"
)

// Project is a Pulumi project on disk.
type Project struct {
	Name, Runtime string
	// File is its Pulumi.yaml.
	File string
	// Main is its program's folder or file.
	Main string

	configDir string
}

// Dir returns the folder in which Pulumi is run.
func (p *Project) Dir() string { return filepath.Dir(p.File) }

// MaxProjectBytes bounds a project file, which may hold a whole YAML program.
const MaxProjectBytes = 64 << 20

// projectFiles are in the order in which Pulumi tries them.
var projectFiles = []string{"Pulumi.json", "Pulumi.yaml", "Pulumi.yml"}

// ProjectFile returns the project file in dir, or "".
func ProjectFile(dir string) string {
	for _, name := range projectFiles {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Unsearched reports whether a folder is hidden, or holds libraries or fixtures.
func Unsearched(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages", "testdata"}, name)
}

// findProjects searches root. The error names each project and folder that could not be read.
func findProjects(root string) ([]*Project, error) {
	var projects []*Project
	var failures []error
	// With the separator, a root that is a symbolic link is followed.
	root = filepath.Clean(root) + string(filepath.Separator)
	walkErr := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("cannot search for projects: %w", err))
		case !entry.IsDir():
		case path != root && Unsearched(entry.Name()):
			return fs.SkipDir
		case ProjectFile(path) != "":
			if p, err := readProject(ProjectFile(path)); err != nil {
				failures = append(failures, err)
			} else if p != nil {
				projects = append(projects, p)
			}
		}
		return nil
	})
	if err := errors.Join(append(failures, walkErr)...); err != nil || len(projects) > 0 {
		return projects, err
	}
	return nil, fmt.Errorf("there is no Pulumi project in %s or below it", filepath.Clean(root))
}

// validName is what Pulumi allows for a project or a stack. Such a name is safe in a shell loop.
var validName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

// readProject returns nil for a template of `pulumi new`.
func readProject(file string) (*Project, error) {
	text, err := files.ReadText(file, MaxProjectBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read a project: %w", err)
	}
	var content struct {
		Name, Main     string
		Runtime        yaml.Node
		StackConfigDir string `yaml:"stackConfigDir"`
	}
	switch err := yaml.Unmarshal(text, &content); {
	case errors.As(err, new(*yaml.TypeError)):
		// Such an error quotes the file.
		return nil, fmt.Errorf("cannot read the project %s: it is YAML, but not a Pulumi project", file)
	case err != nil:
		return nil, fmt.Errorf("cannot read the project %s: %w", file, err)
	case content.Name == "${PROJECT}":
		return nil, nil
	case !validName.MatchString(content.Name):
		return nil, fmt.Errorf("cannot read the project %s: it has no valid name", file)
	}
	runtime := struct{ Name string }{content.Runtime.Value}
	if content.Runtime.Kind == yaml.MappingNode && content.Runtime.Decode(&runtime) != nil {
		return nil, fmt.Errorf("cannot read the project %s: its runtime has no valid name", file)
	}
	dir := filepath.Dir(file)
	return &Project{
		Name: content.Name, Runtime: runtime.Name, File: file,
		Main: relativeTo(dir, content.Main), configDir: relativeTo(dir, content.StackConfigDir),
	}, nil
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// configuredStacks returns the stacks that have a settings file, whether or not the backend has them.
func (p *Project) configuredStacks() ([]string, error) {
	entries, err := os.ReadDir(p.configDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		rest, isPulumi := strings.CutPrefix(entry.Name(), "Pulumi.")
		name, isSettings := strings.CutSuffix(rest, filepath.Ext(p.File))
		// Pulumi.prod.deploy.yaml holds the settings of Pulumi Deployments.
		if isPulumi && isSettings && validName.MatchString(name) && !strings.HasSuffix(name, ".deploy") {
			names = append(names, name)
		}
	}
	return names, err
}
