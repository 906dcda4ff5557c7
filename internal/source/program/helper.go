package program

import (
	"context"
	"go/types"
	"maps"
	"slices"
)

// Helper returns one of the module's packages that from uses, or nil if it is out of view.
func (m *Module) Helper(path string, from *Package) (*Package, error) {
	if !m.Holds(path) {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.helpers[path]; p != nil {
		return p, nil
	}
	if p := m.borrowers[path]; p != nil {
		return p, nil
	}
	if l := m.found[path]; l != nil && !m.owns(l) {
		return nil, nil
	}
	reachable := map[string]*types.Package{"unsafe": types.Unsafe}
	addImports(reachable, from.Types)
	// One round of the go command serves every helper that the package can reach.
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(reachable)), func(path string) bool { return !m.Holds(path) })
	paths = append(paths, path)
	if m.found[path] == nil {
		if err := m.find(context.Background(), paths); err != nil || !m.owns(m.found[path]) {
			return nil, err
		}
	}
	// The driver has often read all that the helper imports, and asking the go command would double the run.
	l := m.found[path]
	if !slices.ContainsFunc(l.Imports, func(path string) bool { return reachable[path] == nil || !reachable[path].Complete() }) {
		p, err := m.check(path, l.Files(), l.goVersion(), func(path string) (*types.Package, error) { return reachable[path], nil })
		if err == nil {
			m.borrowers[path] = p
			return p, nil
		}
	}
	if err := m.prepare(context.Background(), paths, true); err != nil {
		return nil, err
	}
	m.shared[path] = true
	return m.load(l)
}

func addImports(all map[string]*types.Package, from *types.Package) {
	for _, imported := range from.Imports() {
		if all[imported.Path()] == nil {
			all[imported.Path()] = imported
			addImports(all, imported)
		}
	}
}

func (m *Module) owns(l *Listed) bool {
	return l != nil && l.Module != nil && l.Module.Path == m.Path && len(l.CgoFiles) == 0
}
