// Package declared reads the StackReferences of a stack that was never deployed from its Go or YAML
// source. It only parses: nothing is compiled, downloaded or run.
package declared

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// reference is a StackReference in source.
type reference struct {
	// name is the resource's, and target the stack's. Each is empty if it is not a constant.
	name, target string
	at           graph.Location
}

// environment is what a program can ask Pulumi about itself.
type environment struct{ project, stack string }

// anyOrganization stands for the stack's own, which plays no part in finding a referenced stack.
const anyOrganization = "organization"

var readers = map[string]func(*stacks.Project, environment) ([]reference, error){"go": fromGo, "yaml": fromYAML}

// Add gives each of the set's undeployed stacks the StackReferences in its source, and adds notes that
// say how little is known. The error names each stack whose source could not be read.
func Add(set *stacks.Set) error {
	var read, unread, unfollowed []string
	var failures []error
	for _, m := range set.Members {
		if !m.Undeployed {
			continue
		}
		reader := readers[m.Source.Runtime]
		if reader == nil {
			unread = append(unread, m.String())
			continue
		}
		references, err := reader(m.Source, environment{m.Project, m.Name})
		if err != nil {
			failures = append(failures, fmt.Errorf("cannot read the source of %s, which was never deployed: %w", m, err))
			continue
		}
		read, m.Snapshot = append(read, m.String()), graph.NewSnapshot()
		for _, ref := range references {
			if ref.target == "" {
				unfollowed = append(unfollowed, fmt.Sprintf("%s (%s:%d)", m, filepath.ToSlash(ref.at.File), ref.at.Line))
			} else {
				m.Snapshot.Add(ref.resource(m.Stack))
			}
		}
	}
	note := func(text string, names []string) {
		if len(names) > 0 {
			set.Notes = append(set.Notes, text+strings.Join(names, ", "))
		}
	}
	note("never deployed, so the constant StackReference names in their source are all that is known: ", read)
	note("never deployed, and not in Go or YAML, so nothing is known of what they need: ", unread)
	note("a StackReference whose name is not a constant gives no edge: ", unfollowed)
	return errors.Join(failures...)
}

func (r reference) resource(s *stackgraph.Stack) *graph.Resource {
	if r.name == "" {
		r.name = r.target
	}
	r.at.File = files.Real(r.at.File)
	return &graph.Resource{
		URN:  graph.URN(fmt.Sprintf("urn:pulumi:%s::%s::%s::%s", s.Name, s.Project, stackgraph.ReferenceType, r.name)),
		Type: stackgraph.ReferenceType, ID: r.target, Custom: true, External: true, Location: &r.at,
	}
}
