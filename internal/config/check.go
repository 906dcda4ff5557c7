package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/suggest"
	"github.com/k8sguard/k8sguard/rules"
)

const maxProblems = 20

type problem struct {
	line    int
	message string
}

var yamlError = regexp.MustCompile(`line (\d+): (.*)`)

// lookAlikes are the causes of broken YAML that cannot be seen in an editor.
var lookAlikes = regexp.MustCompile(`(?m)^ *\t|[:-]\x{a0}|^ *\x{a0}`)

func yamlProblem(err error, text []byte) problem {
	p := problem{1, strings.TrimPrefix(err.Error(), "yaml: ")}
	if match := yamlError.FindStringSubmatch(p.message); match != nil {
		p.line, _ = strconv.Atoi(match[1])
		p.message = match[2]
	}
	if strings.Contains(p.message, "alphabetic or numeric") || strings.Contains(p.message, "unknown anchor") {
		p.message += "; put a pattern that begins with * in quotes"
	}
	if at := lookAlikes.FindIndex(text); at != nil {
		p.message += fmt.Sprintf("; line %d has a tab or a no-break space where YAML needs a plain space", 1+bytes.Count(text[:at[0]], []byte("\n")))
	}
	p.message = "not valid YAML: " + p.message
	return p
}

// checker holds the YAML tree to the Go types, so that every complaint has its line and speaks of
// the file's own keys.
type checker struct {
	problems []problem
	// seen stops aliases from multiplying the work.
	seen map[visit]bool
}

type visit struct {
	node *yaml.Node
	as   reflect.Type
}

func (c *checker) complain(at *yaml.Node, format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, problem{at.Line, fmt.Sprintf(format, args...)})
	}
}

func (c *checker) version(root *yaml.Node) {
	switch version := child(root, "version"); {
	case root.Kind != yaml.MappingNode:
		c.complain(root, "the file must be a mapping that begins with `version: %d`", Version)
	case version == nil:
		c.complain(root, "the format version is missing; add `version: %d`", Version)
	case version.ShortTag() != "!!int":
		c.complain(version, "version must be the number %d", Version)
	case version.Value != strconv.Itoa(Version):
		c.complain(version, "this k8sguard reads version %d of the file, not %s; a later version needs a later k8sguard", Version, version.Value)
	}
}

func (c *checker) node(n *yaml.Node, as reflect.Type, name string) {
	n = resolved(n)
	if c.seen[visit{n, as}] {
		return
	}
	if c.seen == nil {
		c.seen = map[visit]bool{}
	}
	c.seen[visit{n, as}] = true

	switch as.Kind() {
	case reflect.Pointer:
		c.node(n, as.Elem(), name)
	case reflect.Struct, reflect.Map:
		if n.Kind == yaml.MappingNode {
			c.mapping(n, as, name)
		} else if !isNull(n) {
			c.complain(n, "%s must be a mapping of keys to values", name)
		}
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode && !isNull(n) {
			c.complain(n, "%s must be a list", name)
			return
		}
		for _, item := range n.Content {
			if isNull(resolved(item)) {
				c.complain(item, "an entry of %s is empty", name)
			} else {
				c.node(item, as.Elem(), "an entry of "+name)
			}
		}
	case reflect.Bool:
		if n.ShortTag() != "!!bool" {
			c.complain(n, "%s must be true or false", name)
		}
	case reflect.String:
		c.text(n, as, name)
	}
}

func (c *checker) mapping(n *yaml.Node, as reflect.Type, name string) {
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := resolved(pair[0]), pair[1]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, merged := range value.Content {
				c.node(merged, as, name)
			}
		case key.ShortTag() == "!!merge":
			c.node(value, as, name)
		case as.Kind() == reflect.Map:
			c.node(key, as.Key(), "a key of "+name)
			c.node(value, as.Elem(), strconv.Quote(key.Value))
		default:
			fields := fieldsByKey(as)
			if field, known := fields[key.Value]; known {
				c.node(value, field, key.Value)
			} else {
				c.complain(key, "unknown key %q in %s; %s", key.Value, name, offer(key.Value, slices.Sorted(maps.Keys(fields))))
			}
		}
	}
}

var choices = map[reflect.Type][]string{
	reflect.TypeFor[Level](): {string(Off), string(Warning), string(Error)},
	reflect.TypeFor[Input](): {string(Plans), string(Source)},
}

func (c *checker) text(n *yaml.Node, as reflect.Type, name string) {
	switch {
	case n.Kind != yaml.ScalarNode:
		c.complain(n, "%s must be a single value", name)
	// An empty pattern would widen an ignore. Only the core API group has no name.
	case (isNull(n) || strings.TrimSpace(n.Value) == "") && name != "group":
		c.complain(n, "%s has no value", name)
	case as == reflect.TypeFor[RuleID]():
		if _, err := rules.Find(n.Value); err != nil {
			c.complain(n, "%v", err)
		}
	case as == reflect.TypeFor[PropertyPath]():
		if _, err := graph.ParsePath(n.Value); err != nil {
			c.complain(n, "%s: %v", name, err)
		}
	case choices[as] != nil && !slices.Contains(choices[as], n.Value):
		c.complain(n, "%s cannot be %q; use one of %s", name, n.Value, strings.Join(choices[as], ", "))
	}
}

// entries checks what the keys of one entry must hold together, and gives each ignore its line.
func (c *checker) entries(root *yaml.Node, config *Config) {
	for i := range config.Ignore {
		ignore, at := &config.Ignore[i], item(root, "ignore", i)
		if (*ignore == Ignore{In: ignore.In, Reason: ignore.Reason}) {
			c.complain(at, "this ignore would match everything; give it a rule, urn, kind, namespace, path or property")
		}
		if ignore.Reason == "" {
			c.complain(at, "this ignore needs a reason")
		}
		ignore.Line = at.Line
	}
	c.stacks(cmp.Or(child(root, "stacks"), root), config.Stacks)
	for i, r := range config.References {
		if r.Group == "" || r.Kind == "" || r.Property == "" || r.Target.Kind == "" {
			c.complain(item(root, "references", i), "a reference needs group, kind, property and target.kind")
		}
		for _, group := range []string{r.Group, r.Target.Group} {
			if strings.Contains(group, "/") {
				c.complain(item(root, "references", i), "write the group %q without its version", group)
			}
		}
	}
}

func (c *checker) stacks(section *yaml.Node, stacks Stacks) {
	for i, n := range stacks.Neighbours {
		if (n.Dir == "") == (n.Export == "") || (n.Stack != "" && n.Dir == "") {
			c.complain(item(section, "neighbours", i), "a neighbour is either a dir, with or without a stack, or an export")
		}
	}
	for _, label := range slices.Sorted(maps.Keys(stacks.Clusters)) {
		for i, pattern := range stacks.Clusters[label] {
			if _, err := path.Match(pattern, ""); err != nil || strings.Count(pattern, "/") != 1 {
				c.complain(item(cmp.Or(child(section, "clusters"), section), label, i), "%q is not a pattern of project/stack, such as */prod", pattern)
			}
		}
	}
}

func offer(word string, known []string) string {
	return fmt.Sprintf("did you mean %q? The keys are %s", suggest.Nearest(word, known), strings.Join(known, ", "))
}

func fieldsByKey(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("yaml"); key != "-" {
			fields[key] = field.Type
		}
	}
	return fields
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return resolved(mapping.Content[i+1])
		}
	}
	return nil
}

// item returns an entry of the list under key, or the mapping itself if a merge supplied the list.
func item(mapping *yaml.Node, key string, i int) *yaml.Node {
	if list := child(mapping, key); list != nil && i < len(list.Content) {
		return list.Content[i]
	}
	return mapping
}
