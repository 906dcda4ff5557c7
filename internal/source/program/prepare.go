package program

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Prepare readies what the packages import, and sees that those that it does not read compile.
func (m *Module) Prepare(ctx context.Context, packages []*Listed) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var paths []string
	for _, l := range packages {
		if m.found[l.ImportPath] = l; m.Reads(l) || l.ImportPath != "command-line-arguments" {
			paths = append(paths, l.ImportPath)
		}
	}
	if err := m.prepare(ctx, paths, false); err != nil {
		return err
	}
	for _, path := range paths {
		if l := m.found[path]; !m.Reads(l) && m.exports[path] == "" && m.editable(l) {
			if _, err := m.load(l); err != nil {
				return err
			}
		}
	}
	return nil
}

// editable reports whether people write the package, and it can be type-checked from source.
func (m *Module) editable(l *Listed) bool {
	return l != nil && l.Error == nil && (m.Reads(l) || (l.written && m.owns(l)))
}

// prepare compiles, in one go, all that the packages need and that is not to be type-checked.
// With helpers set, packages are readied to be read even if they lead to no Pulumi code.
func (m *Module) prepare(ctx context.Context, paths []string, helpers bool) error {
	if err := m.findBelow(ctx, paths); err != nil {
		return err
	}
	seen, toCompile, reaches := map[string]bool{"unsafe": true, "C": true}, map[string]bool{}, map[string]bool{}
	for queue := slices.Clone(paths); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		switch l := m.found[path]; {
		case seen[path] || m.helpers[path] != nil:
		case m.editable(l) && (helpers || m.reachesPulumi(path, reaches)):
			for _, imported := range l.Imports {
				m.shared[imported] = true
			}
			queue = append(queue, l.Imports...)
		case m.exports[path] == "":
			toCompile[path] = true
		}
		seen[path] = true
	}
	compiled, err := m.Go.compile(ctx, slices.Sorted(maps.Keys(toCompile)))
	for _, l := range compiled {
		m.exports[l.ImportPath] = l.Export
	}
	return err
}

// reachesPulumi reports whether compiling the package would compile any of the module's Pulumi code.
func (m *Module) reachesPulumi(path string, known map[string]bool) bool {
	if m.found[path] == nil {
		return strings.HasPrefix(path, PulumiSDK) || strings.HasPrefix(path, KubernetesSDK)
	}
	if _, ok := known[path]; !ok && m.editable(m.found[path]) {
		known[path] = false // An import cycle ends here, and is reported when it is loaded.
		known[path] = slices.ContainsFunc(m.found[path].Imports, func(imported string) bool { return m.reachesPulumi(imported, known) })
	}
	return known[path]
}

// findBelow finds the packages and those of the module that they import, level by level.
func (m *Module) findBelow(ctx context.Context, level []string) error {
	seen := map[string]bool{}
	for len(level) > 0 {
		level = slices.Compact(slices.Sorted(slices.Values(level)))
		if err := m.find(ctx, level); err != nil {
			return err
		}
		var next []string
		for _, path := range level {
			if l := m.found[path]; !seen[path] && m.editable(l) {
				seen[path], next = true, append(next, l.Imports...)
			}
		}
		level = next
	}
	return nil
}

// find lists those of the module's packages that it does not know yet.
func (m *Module) find(ctx context.Context, paths []string) error {
	listed, err := m.Go.find(ctx, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return m.found[path] != nil || !m.Holds(path) }))
	for _, l := range listed {
		m.found[l.ImportPath] = l
	}
	return err
}
