package locate

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var projectFiles = []string{"Pulumi.yaml", "Pulumi.yml", "Pulumi.json"}

const (
	maxProjectBytes = 64 << 20
	// maxSearched bounds the search for a project, which may start in a home directory.
	maxSearched = 100_000
)

type project struct {
	file, name, runtime string
	repository          string
	root                *yaml.Node
	// declared holds a YAML program's resources by their Pulumi name, once they are needed.
	declared map[string][]declaration
}

type declaration struct {
	resourceType string
	at           graph.Location
}

// ProjectFile returns the Pulumi.yaml that Pulumi would find from dir, or "".
func ProjectFile(dir string) string { return files.FindUpward(files.Real(dir), projectFiles...) }

func (l *Locator) project(name string) *project {
	p, known := l.byName[name]
	if !known {
		if p = l.findProject(name); p != nil {
			p.repository = cmp.Or(Repository(filepath.Dir(p.file)), filepath.Dir(p.file))
		}
		l.byName[name] = p
	}
	return p
}

func (l *Locator) findProject(name string) *project {
	for _, dir := range l.dirs {
		if p := readProject(ProjectFile(dir)); p != nil && p.name == name {
			return p
		}
	}
	if l.searched == nil {
		l.searched = searchProjects(cmp.Or(Repository(l.dirs[0]), l.dirs[0]))
	}
	// Between two projects of one name, a guess could point at the wrong file and configuration.
	if found := l.searched[name]; len(found) == 1 {
		return found[0]
	}
	return nil
}

func searchProjects(root string) map[string][]*project {
	found := map[string][]*project{}
	entries := 0
	// A directory that cannot be read holds no project that we could use.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > maxSearched:
			return fs.SkipAll
		case err != nil || path == root:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || library.MatchString(entry.Name()+"/")):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(projectFiles, entry.Name()):
			if p := readProject(path); p != nil {
				found[p.name] = append(found[p.name], p)
			}
		}
		return nil
	})
	return found
}

// readProject returns nil for a file that Pulumi could not have run either.
func readProject(file string) *project {
	root := readYAML(file)
	if root == nil {
		return nil
	}
	return &project{file: file, root: root, name: text(root, "name"),
		runtime: cmp.Or(text(root, "runtime"), text(child(root, "runtime"), "name"))}
}

func readYAML(file string) *yaml.Node {
	content, err := files.ReadText(file, maxProjectBytes)
	var document yaml.Node
	if err != nil || yaml.Unmarshal(content, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

// declaration returns the key of a YAML program's resource. What a chart or a manifest bundle
// creates is located at the key of that parent.
func (p *project) declaration(urn graph.URN, r *graph.Resource) *graph.Location {
	if p.declared == nil {
		p.readDeclarations()
	}
	candidates := []graph.URN{urn}
	if r != nil && r.Parent.IsValid() {
		candidates = append(candidates, r.Parent)
	}
	for _, candidate := range candidates {
		for _, d := range p.declared[candidate.Name()] {
			if sameType(d.resourceType, string(candidate.Type())) {
				return &d.at
			}
		}
	}
	return &graph.Location{File: p.file}
}

// sameType allows for the short forms of a YAML program, such as random:RandomPet.
func sameType(written, token string) bool {
	ends := func(t string) string {
		pkg, _, _ := strings.Cut(t, ":")
		return pkg + ":" + t[strings.LastIndexByte(t, ':')+1:]
	}
	return strings.EqualFold(ends(written), ends(token))
}

func (p *project) readDeclarations() {
	p.declared = map[string][]declaration{}
	file, root := p.file, p.root
	// The language host prefers a Main file to the project file.
	for _, name := range []string{"Main.json", "Main.yaml"} {
		main := filepath.Join(filepath.Dir(p.file), text(p.root, "main"), name)
		if _, err := os.Stat(main); err == nil {
			file, root = main, readYAML(main)
			break
		}
	}
	resources := child(root, "resources")
	if resources == nil || resources.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(resources.Content, 2) {
		key, body := pair[0], pair[1]
		name := cmp.Or(strings.ReplaceAll(text(body, "name"), "$$", "$"), key.Value)
		p.declared[name] = append(p.declared[name],
			declaration{text(body, "type"), graph.Location{File: file, Line: key.Line, Column: key.Column}})
	}
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	if mapping != nil && mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

func text(mapping *yaml.Node, key string) string {
	if n := child(mapping, key); n != nil && n.Kind == yaml.ScalarNode {
		return n.Value
	}
	return ""
}
