// Package config reads .k8sguard.yaml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/files"
)

const (
	// FileName is the name under which the configuration is found.
	FileName = ".k8sguard.yaml"
	// Version is the format that this build reads.
	Version = 1

	misspeltName = ".k8sguard.yml"
	maxBytes     = 4 << 20
)

// Config is the content of .k8sguard.yaml. The zero Config stands for no file.
type Config struct {
	Version    int              `yaml:"version"`
	Rules      map[RuleID]Level `yaml:"rules"`
	Ignore     []Ignore         `yaml:"ignore"`
	References []Reference      `yaml:"references"`
	Provider   Provider         `yaml:"provider"`
	Stacks     Stacks           `yaml:"stacks"`

	// File is the absolute path of the file.
	File string `yaml:"-"`
}

// RuleID is the id of a rule that exists.
type RuleID string

// Level replaces the severity of a rule's findings.
type Level string

// The levels.
const (
	Off     Level = "off"
	Warning Level = "warning"
	Error   Level = "error"
)

// Input is what a run reads.
type Input string

// The inputs. Plans include state.
const (
	Plans  Input = "plans"
	Source Input = "source"
)

// Ignore suppresses the findings that match all of its fields.
type Ignore struct {
	Rule      RuleID       `yaml:"rule"`
	URN       string       `yaml:"urn"`
	Kind      string       `yaml:"kind"`
	Namespace string       `yaml:"namespace"`
	Path      string       `yaml:"path"`
	Property  PropertyPath `yaml:"property"`
	In        Input        `yaml:"in"`
	Reason    string       `yaml:"reason"`

	Line int `yaml:"-"`
}

// PropertyPath is a path that graph.ParsePath accepts.
type PropertyPath string

// Reference declares that a field of a custom resource names another object.
type Reference struct {
	Group    string       `yaml:"group"`
	Kind     string       `yaml:"kind"`
	Property PropertyPath `yaml:"property"`
	Target   Target       `yaml:"target"`
	Optional bool         `yaml:"optional"`
}

// Target is the kind of object that a Reference names. The core group is empty.
type Target struct {
	Group string `yaml:"group"`
	Kind  string `yaml:"kind"`
}

// Stacks describes the other stacks. Its paths are relative to the file.
type Stacks struct {
	Neighbours []Neighbour `yaml:"neighbours"`
	// Clusters maps a label to the path.Match patterns, as project/stack, of the stacks that share it.
	Clusters map[string][]string `yaml:"clusters"`
}

// Neighbour names stacks whose resources count as users of this one's objects: those under Dir, of
// the name Stack if that is set, or the one saved in Export.
type Neighbour struct {
	Dir    string `yaml:"dir"`
	Stack  string `yaml:"stack"`
	Export string `yaml:"export"`
}

// Provider holds the Kubernetes provider's flags that are set where k8sguard cannot see them.
type Provider struct {
	EnableConfigMapMutable *bool `yaml:"enableConfigMapMutable"`
	EnableSecretMutable    *bool `yaml:"enableSecretMutable"`
	EnableServerSideApply  *bool `yaml:"enableServerSideApply"`
	UpsertExistingObjects  *bool `yaml:"upsertExistingObjects"`
}

// Env returns the flags that are set, as the variables that the provider reads.
func (p Provider) Env() map[string]string {
	env := map[string]string{}
	for name, flag := range map[string]*bool{
		"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE": p.EnableConfigMapMutable,
		"PULUMI_K8S_ENABLE_SECRET_MUTABLE":    p.EnableSecretMutable,
		"PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY": p.EnableServerSideApply,
		"PULUMI_K8S_UPSERT_EXISTING_OBJECTS":  p.UpsertExistingObjects,
	} {
		if flag != nil {
			env[name] = strconv.FormatBool(*flag)
		}
	}
	return env
}

// Find reads the nearest configuration in dir or above it. Without one it returns the zero Config.
func Find(dir string) (*Config, error) {
	path := files.FindUpward(files.Real(dir), FileName, misspeltName)
	switch {
	case path == "":
		return &Config{}, nil
	case filepath.Base(path) == misspeltName:
		return nil, fmt.Errorf("%s: rename it to %s", path, FileName)
	}
	return Read(path)
}

// Read reads one file. Its errors begin with the path and the line.
func Read(path string) (*Config, error) {
	text, err := files.ReadText(path, maxBytes)
	if err != nil {
		return nil, err
	}
	c, problems := parse(text)
	if len(problems) > 0 {
		lines := make([]string, len(problems))
		for i, p := range problems {
			lines[i] = fmt.Sprintf("%s:%d: %s", path, p.line, p.message)
		}
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	c.File = filepath.Join(files.Real(filepath.Dir(path)), filepath.Base(path))
	return c, nil
}

func parse(text []byte) (*Config, []problem) {
	root, failure := onlyDocument(text)
	if failure != nil {
		return nil, []problem{*failure}
	}
	var check checker
	// A later format may have keys that this build does not know, so the version comes first.
	if check.version(root); len(check.problems) == 0 {
		check.node(root, reflect.TypeFor[Config](), "the file")
	}
	if len(check.problems) > 0 {
		return nil, check.problems
	}
	c := &Config{}
	if err := root.Decode(c); err != nil {
		return nil, []problem{yamlProblem(err, text)}
	}
	check.entries(root, c)
	return c, check.problems
}

func onlyDocument(text []byte) (*yaml.Node, *problem) {
	root := &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	found := false
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, new(yamlProblem(err, text))
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case found:
			return nil, &problem{document.Line, "a second YAML document begins here; the file holds one"}
		default:
			root, found = document.Content[0], true
		}
	}
}
