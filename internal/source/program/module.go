package program

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// Module loads a module's packages on demand. It is safe for concurrent use.
type Module struct {
	// Path and Dir are empty for code outside any module.
	Path, Dir string

	mu        sync.Mutex
	fset      *token.FileSet
	listed    map[string]*packages.Package
	imported  map[string]*types.Package
	helpers   map[string]*Package
	generated map[string]bool
	tokens    map[string]map[string]string
	read      map[string]time.Time
}

// FindModule returns the module that holds the directory, with nothing loaded.
func FindModule(dir string) *Module {
	m := &Module{
		fset: token.NewFileSet(), listed: map[string]*packages.Package{}, imported: map[string]*types.Package{},
		helpers: map[string]*Package{}, generated: map[string]bool{}, tokens: map[string]map[string]string{},
		read: map[string]time.Time{},
	}
	for ; ; dir = filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			m.Path, m.Dir = modfile.ModulePath(content), dir
			return m
		}
		if dir == filepath.Dir(dir) {
			return m
		}
	}
}

// Holds reports whether the import path lies under the module's.
func (m *Module) Holds(path string) bool {
	rest, ok := strings.CutPrefix(path, m.Path)
	return m.Path != "" && ok && (rest == "" || rest[0] == '/')
}

// Stale reports whether a file has changed since it was loaded.
func (m *Module) Stale() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, modified := range m.read {
		if info, err := os.Stat(name); err != nil || !info.ModTime().Equal(modified) {
			return true
		}
	}
	return false
}

// Query says which packages to list.
type Query struct {
	Dir      string
	Patterns []string
	// BuildFlags go to the go command.
	BuildFlags []string
}

// List has the go command compile the packages, and returns them with no syntax or types.
// The error holds the compiler's messages.
func List(ctx context.Context, q Query) ([]*packages.Package, error) {
	listed, err := packages.Load(&packages.Config{
		Context: ctx, Dir: q.Dir, BuildFlags: q.BuildFlags,
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedCompiledGoFiles | packages.NeedImports |
			packages.NeedDeps | packages.NeedExportFile | packages.NeedModule,
	}, q.Patterns...)
	if err != nil {
		return nil, err
	}
	var problems []error
	for p := range packages.Postorder(listed) {
		for _, problem := range p.Errors {
			problems = append(problems, errors.New(strings.TrimSpace(strings.TrimPrefix(problem.Error(), "-: "))))
		}
	}
	return listed, errors.Join(problems...)
}

// Learn tells the module where listed packages and their imports are, which saves it asking.
func (m *Module) Learn(listed []*packages.Package) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.learn(listed)
}

func (m *Module) learn(listed []*packages.Package) {
	for p := range packages.Postorder(listed) {
		m.listed[p.PkgPath] = p
	}
}

// Helper returns one of the module's packages that from uses, or nil if it belongs to another module.
func (m *Module) Helper(path string, from *Package) (*Package, error) {
	if !m.Holds(path) {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if p, ok := m.helpers[path]; ok {
		return p, nil
	}
	if m.listed[path] == nil {
		// One run of the go command serves every helper that the package can reach.
		patterns := []string{path}
		for _, imported := range from.Types.Imports() {
			if m.Holds(imported.Path()) {
				patterns = append(patterns, imported.Path())
			}
		}
		listed, err := List(context.Background(), Query{Dir: m.Dir, Patterns: patterns})
		if err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", path, err)
		}
		m.learn(listed)
	}
	listed := m.listed[path]
	if listed == nil || listed.Module == nil || listed.Module.Path != m.Path {
		return nil, nil
	}
	p, err := m.check(UnitOf(listed))
	if err == nil {
		m.helpers[path] = p
	}
	return p, err
}

// Unit is what it takes to type-check one package.
type Unit struct {
	Path      string
	Files     []string
	GoVersion string
	// Imports is keyed by the path as source spells it.
	Imports map[string]Import
}

// Import is a compiled package.
type Import struct{ Path, ExportFile string }

// UnitOf returns the unit of a listed package.
func UnitOf(p *packages.Package) Unit {
	u := Unit{Path: p.PkgPath, Files: p.CompiledGoFiles, Imports: map[string]Import{}}
	if p.Module != nil && p.Module.GoVersion != "" {
		u.GoVersion = "go" + p.Module.GoVersion
	}
	for spelt, imported := range p.Imports {
		u.Imports[spelt] = Import{imported.PkgPath, imported.ExportFile}
	}
	return u
}

// Check parses and type-checks a package. It is not kept, so that a big module is never in memory whole.
func (m *Module) Check(u Unit) (*Package, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.helpers[u.Path]; p != nil {
		return p, nil
	}
	return m.check(u)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (m *Module) check(u Unit) (*Package, error) {
	files := make([]*ast.File, len(u.Files))
	for i, name := range u.Files {
		if info, err := os.Stat(name); err == nil {
			m.read[name] = info.ModTime()
		}
		var err error
		if files[i], err = parser.ParseFile(m.fset, name, nil, parser.ParseComments|parser.SkipObjectResolution); err != nil {
			return nil, err
		}
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	config := types.Config{
		GoVersion: u.GoVersion,
		Importer:  importerFunc(func(spelt string) (*types.Package, error) { return m.importCompiled(spelt, u.Imports[spelt]) }),
	}
	checked, err := config.Check(u.Path, m.fset, files, info)
	if err != nil {
		return nil, err
	}
	return NewPackage(m.fset, files, checked, info), nil
}

func (m *Module) importCompiled(spelt string, compiled Import) (*types.Package, error) {
	if spelt == "unsafe" {
		return types.Unsafe, nil
	}
	if p := m.imported[compiled.Path]; p != nil && p.Complete() {
		return p, nil
	}
	if compiled.ExportFile == "" {
		return nil, fmt.Errorf("the go command did not compile %s", spelt)
	}
	f, err := os.Open(compiled.ExportFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := gcexportdata.NewReader(bufio.NewReader(f))
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, m.fset, m.imported, compiled.Path)
}
