package stacks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// listing is a project as one of the places found it.
type listing struct {
	*Project
	place   int
	members []*Member
}

// find returns each stack to read, once however many places lead to it.
func (r *reader) find(ctx context.Context) []*Member {
	var members []*Member
	var listings []*listing
	for i, place := range r.Places {
		if place.Path == "-" || !isDir(place.Path) {
			members = append(members, &Member{Stack: &stackgraph.Stack{}, Export: place.Path, place: place})
			continue
		}
		projects, err := findProjects(place.Path)
		r.fail(err)
		for _, p := range projects {
			listings = append(listings, &listing{Project: p, place: i})
		}
	}
	failures := r.each(ctx, len(listings), func(ctx context.Context, i int) (Step, error) {
		l := listings[i]
		return Step{Activity: "listed", Subject: l.Name, ByPulumi: true}, l.list(ctx, r.Places[l.place])
	})
	answered := map[int]bool{}
	var without, unknown []string
	for i, l := range listings {
		r.fail(failures[i])
		if failures[i] == nil && len(l.members) == 0 {
			without = append(without, l.Name)
		}
		answered[l.place] = answered[l.place] || failures[i] != nil
		for _, m := range l.members {
			answered[l.place] = answered[l.place] || m.inBackend
			if r.skip(m.String()) {
				continue
			}
			if members = append(members, m); !m.inBackend {
				unknown = append(unknown, m.String())
			}
		}
	}
	for i, place := range r.Places {
		if found, searched := answered[i]; r.strict && searched && !found {
			r.fail(fmt.Errorf("the backend has no %s for the projects in %s", strings.TrimSpace("stack "+strings.Join(place.Only, " or ")), place.Path))
		}
	}
	r.note("left out, having no stack that was asked for: ", without)
	r.note("these have a settings file but are not in their project's backend, so they count as never deployed: ", unknown)

	seen := map[[2]string]bool{}
	return slices.DeleteFunc(members, func(m *Member) bool {
		key := [2]string{files.Real(m.Export), ""}
		if m.Source != nil {
			key = [2]string{files.Real(m.Source.File), m.Qualified}
		}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func (r *reader) note(text string, names []string) {
	if len(names) > 0 {
		r.set.Notes = append(r.set.Notes, text+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
	}
}

func (l *listing) list(ctx context.Context, place Place) error {
	listed, err := export.List(ctx, l.Dir())
	configured, unreadable := l.configuredStacks()
	if err := cmp.Or(err, unreadable); err != nil {
		return fmt.Errorf("cannot list the stacks of the project %s in %s: %w", l.Name, l.Dir(), err)
	}
	inBackend := map[string]bool{}
	for i, qualified := range slices.Concat(listed, configured) {
		name, isListed := path.Base(qualified), i < len(listed)
		if !validName.MatchString(name) {
			return fmt.Errorf("the project %s has a stack called %q, which Pulumi does not allow", l.Name, qualified)
		}
		if place.wants(qualified) && (isListed || !inBackend[name]) {
			stack := &stackgraph.Stack{Project: l.Name, Name: name}
			l.members = append(l.members, &Member{Stack: stack, Source: l.Project, Qualified: qualified, inBackend: isListed})
		}
		inBackend[name] = inBackend[name] || isListed
	}
	return nil
}
