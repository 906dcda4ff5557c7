package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const project, stackName = "differential", "dev"

// A batch is one stack: providers, and groups of resources that share nothing else.
type batch struct {
	Seed uint64
	// Env and Verbatim govern providers from outside, before and after the edit alike.
	Env      map[string]string
	Verbatim bool
	// Providers are the explicit ones, before and after the edit.
	Providers [2][]provider
	Groups    []group
}

// The two programs of a batch.
const before, after = 0, 1

type provider struct {
	Role, Name string
	// Address picks one of the cluster's two addresses, which the provider takes for two clusters.
	Address             int
	Settings            map[string]string `json:",omitempty"`
	Secret              bool              `json:",omitempty"`
	Alias               string            `json:",omitempty"`
	DeleteBeforeReplace bool              `json:",omitempty"`
}

// A group is a few related resources, in the order of their registration, before and after its edits.
type group struct {
	Members [2][]member
	Edits   []string
}

// A member is one resource. Edges name it by its Key, which no edit changes, and lead to lower keys.
type member struct {
	Key        int
	Name, Kind string
	// ObjectName is empty for an auto-named object, and Namespace for the provider's own.
	ObjectName string `json:",omitempty"`
	Namespace  string `json:",omitempty"`
	Provider   string `json:",omitempty"`

	// Value goes into a field that most kinds update in place, Frozen into one that most are replaced for.
	Value, Frozen string
	Label         string `json:",omitempty"`
	// Variant adds one of the kind's optional fields.
	Variant   int  `json:",omitempty"`
	Immutable bool `json:",omitempty"`
	Secret    bool `json:",omitempty"`

	Uses        []use `json:",omitempty"`
	DependsOn   []int `json:",omitempty"`
	Parent      int   `json:",omitempty"`
	DeletedWith int   `json:",omitempty"`
	ReplaceWith int   `json:",omitempty"`

	Alias               string   `json:",omitempty"`
	DeleteBeforeReplace *bool    `json:",omitempty"`
	RetainOnDelete      bool     `json:",omitempty"`
	IgnoreChanges       []string `json:",omitempty"`
	ReplaceOnChanges    []string `json:",omitempty"`

	// Mishap is what an interrupted update or a state command has left on the resource in state.
	Mishap string `json:",omitempty"`
}

// A use puts an output of another member into a place among the inputs.
type use struct {
	Of           int
	Output, Into string
}

// The places for an output.
const (
	inBody       = "body"
	inFrozen     = "frozen"
	inAnnotation = "annotation"
	inName       = "name"
	inNamespace  = "namespace"
)

func find(members []member, key int) *member {
	if i := slices.IndexFunc(members, func(m member) bool { return m.Key == key }); i >= 0 {
		return &members[i]
	}
	return nil
}

// needs lists the members that must be registered before m.
func (m *member) needs() []int {
	keys := append([]int{m.Parent, m.DeletedWith, m.ReplaceWith}, m.DependsOn...)
	for _, u := range m.Uses {
		keys = append(keys, u.Of)
	}
	return slices.DeleteFunc(keys, func(key int) bool { return key == 0 })
}

func urnOf(members []member, m *member) string {
	chain := kinds[m.Kind].token
	for parent := find(members, m.Parent); parent != nil; parent = find(members, parent.Parent) {
		chain = kinds[parent.Kind].token + "$" + chain
	}
	return fmt.Sprintf("urn:pulumi:%s::%s::%s::%s", stackName, project, chain, m.Name)
}

// shared stands for the resources that belong to no group: the stack and its providers.
const shared = -1

// groupOf reads a group's index from a Pulumi name such as g12-3.
func groupOf(name string) int {
	prefix, _, _ := strings.Cut(name, "-")
	if index, err := strconv.Atoi(strings.TrimPrefix(prefix, "g")); err == nil {
		return index
	}
	return shared
}
