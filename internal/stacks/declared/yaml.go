package declared

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

type yamlProgram struct {
	environment
	variables *yaml.Node
	// values remembers each variable, which also ends a loop of them.
	values map[string]string
}

func fromYAML(project *stacks.Project, env environment) ([]reference, error) {
	file, root, err := readProgram(project)
	if err != nil {
		return nil, err
	}
	p := &yamlProgram{env, child(root, "variables"), map[string]string{}}
	var references []reference
	add := func(name, target string, at *yaml.Node) {
		references = append(references, reference{name, target, graph.Location{File: file, Line: at.Line, Column: at.Column}})
	}
	for _, pair := range pairs(child(root, "resources")) {
		key, body := pair[0], pair[1]
		if p.text(child(body, "type")) != stackgraph.ReferenceType {
			continue
		}
		target := key.Value
		if properties := child(body, "properties"); child(properties, "name") != nil {
			target = p.text(child(properties, "name"))
		} else if properties != nil && properties.Kind == yaml.ScalarNode && properties.Value != "" {
			target = ""
		}
		add(key.Value, target, key)
	}
	var findCalls func(*yaml.Node)
	findCalls = func(n *yaml.Node) {
		for _, pair := range pairs(n) {
			if strings.EqualFold(pair[0].Value, "fn::stackReference") && len(pair[1].Content) > 0 {
				add("", p.text(pair[1].Content[0]), pair[0])
			}
		}
		for _, inner := range n.Content {
			findCalls(inner)
		}
	}
	findCalls(root)
	return references, nil
}

// readProgram prefers a Main file to the project file, as the language host does.
func readProgram(project *stacks.Project) (string, *yaml.Node, error) {
	for _, file := range []string{filepath.Join(project.Main, "Main.json"), filepath.Join(project.Main, "Main.yaml"), stacks.ProjectFile(project.Main)} {
		text, err := files.ReadText(file, stacks.MaxProjectBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(text, &document); err != nil {
			return "", nil, fmt.Errorf("%s: %w", file, err)
		}
		if len(document.Content) == 0 {
			return file, &document, nil
		}
		return file, document.Content[0], nil
	}
	return "", nil, fmt.Errorf("%s has no Main.yaml", project.Main)
}

func pairs(mapping *yaml.Node) [][]*yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	return slices.Collect(slices.Chunk(mapping.Content, 2))
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for _, pair := range pairs(mapping) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

var interpolation = regexp.MustCompile(`\$\{[^}]*\}`)

// maxNameBytes is far above any stack's name. It ends constants that double at each step.
const maxNameBytes = 1 << 10

// text returns a constant string, or "".
func (p *yamlProgram) text(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode {
		return ""
	}
	constant := true
	text := interpolation.ReplaceAllStringFunc(n.Value, func(expression string) string {
		value := p.value(expression[2 : len(expression)-1])
		constant = constant && value != ""
		return value
	})
	if !constant || len(text) > maxNameBytes {
		return ""
	}
	return text
}

func (p *yamlProgram) value(name string) string {
	switch name {
	case "pulumi.stack":
		return p.stack
	case "pulumi.project":
		return p.project
	case "pulumi.organization":
		return anyOrganization
	}
	if _, seen := p.values[name]; !seen {
		p.values[name] = ""
		p.values[name] = p.text(child(p.variables, name))
	}
	return p.values[name]
}
