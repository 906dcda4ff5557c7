package program

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/gcexportdata"
)

// The import paths of the SDKs start with these.
const (
	PulumiSDK     = "github.com/pulumi/pulumi/sdk/"
	KubernetesSDK = "github.com/pulumi/pulumi-kubernetes/sdk/"
)

// Module loads a module's packages on demand. It is safe for concurrent use.
//
// Compiling even a small package that imports the Kubernetes SDK takes seconds, and type-checking it
// takes milliseconds. So the module's Pulumi code, which is what people are editing, is never compiled
// for our sake, and all else is read from the build cache.
type Module struct {
	// Path and Dir are empty for code outside any module.
	Path, Dir string
	// Go may be replaced before anything is loaded.
	Go Go

	mu    sync.Mutex
	fset  *token.FileSet
	found map[string]*Listed
	// exports are the files of the compiled packages.
	exports  map[string]string
	imported map[string]*types.Package
	// shared are the packages that others import, and helpers those of them that are loaded.
	shared  map[string]bool
	helpers map[string]*Package
	// borrowers are helpers that were checked against the imports of a driver, so nothing may import them.
	borrowers map[string]*Package
	checking  map[string]bool
	read      map[string]time.Time

	generated map[string]bool
	tokens    map[string]map[string]string
}

// FindModule returns the module that holds the directory, with nothing loaded.
func FindModule(dir string) *Module {
	m := &Module{
		Go: Go{Dir: dir}, fset: token.NewFileSet(), found: map[string]*Listed{}, exports: map[string]string{},
		imported: map[string]*types.Package{}, shared: map[string]bool{}, helpers: map[string]*Package{},
		borrowers: map[string]*Package{}, checking: map[string]bool{}, read: map[string]time.Time{},
		generated: map[string]bool{}, tokens: map[string]map[string]string{},
	}
	for ; ; dir = filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			m.Path, m.Dir, m.Go.Dir = modfile.ModulePath(content), dir, dir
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

// Matters reports whether a package with these imports can register a Kubernetes resource.
func (m *Module) Matters(imports []string) bool {
	has := func(prefix string) bool {
		return slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path, prefix) })
	}
	// A generated SDK for custom resources has /kubernetes/ in its path.
	return has(KubernetesSDK) || (has(PulumiSDK) && slices.ContainsFunc(imports, func(path string) bool {
		return m.Holds(path) || strings.Contains(path, "/kubernetes/")
	}))
}

// Reads reports whether the package is one to check. Prepare sees that the others compile.
func (m *Module) Reads(l *Listed) bool {
	return l.written && len(l.CgoFiles) == 0 && m.Matters(l.Imports)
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

// Load type-checks a package after Prepare. It is kept only if another imports it.
func (m *Module) Load(l *Listed) (*Package, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.load(l)
}

func (m *Module) load(l *Listed) (*Package, error) {
	if p := m.helpers[l.ImportPath]; p != nil {
		return p, nil
	}
	if m.checking[l.ImportPath] {
		return nil, &CompileError{[]string{l.ImportPath + ": import cycle not allowed"}}
	}
	m.checking[l.ImportPath] = true
	defer delete(m.checking, l.ImportPath)
	p, err := m.check(l.ImportPath, l.Files(), l.goVersion(), m.importPackage)
	if err == nil && m.shared[l.ImportPath] {
		m.helpers[l.ImportPath] = p
	}
	return p, err
}

// Check type-checks a package whose imports the caller has had compiled into the files.
func (m *Module) Check(path string, files []string, goVersion string, exports map[string]string) (*Package, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.exports, exports)
	return m.check(path, files, goVersion, m.importPackage)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// maxMessages is where the compiler stops too.
const maxMessages = 10

func (m *Module) check(path string, names []string, goVersion string, importer importerFunc) (*Package, error) {
	var messages []string
	files := make([]*ast.File, len(names))
	for i, name := range names {
		if info, err := os.Stat(name); err == nil {
			m.read[name] = info.ModTime()
		}
		var err error
		files[i], err = parser.ParseFile(m.fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if syntax, ok := errors.AsType[scanner.ErrorList](err); ok {
			messages = append(messages, syntax[0].Error())
		} else if err != nil {
			return nil, err
		}
	}
	if len(messages) > 0 {
		return nil, &CompileError{messages}
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	var importFailure error
	config := types.Config{
		GoVersion: goVersion,
		Error:     func(err error) { messages = append(messages, err.Error()) },
		Importer: importerFunc(func(path string) (*types.Package, error) {
			imported, err := importer(path)
			if importFailure == nil {
				importFailure = err
			}
			return imported, err
		}),
	}
	checked, err := config.Check(path, m.fset, files, info)
	switch {
	case importFailure != nil:
		return nil, importFailure
	case err != nil:
		return nil, &CompileError{messages[:min(len(messages), maxMessages)]}
	}
	return NewPackage(m.fset, files, checked, info), nil
}

func (m *Module) importPackage(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	known := m.imported[path]
	if known != nil && known.Complete() {
		return known, nil
	}
	if m.exports[path] == "" && known != nil {
		// Compiled code has already named some of its types, and they must stay the same ones.
		compiled, err := m.Go.compile(context.Background(), []string{path})
		if err != nil {
			return nil, err
		}
		m.exports[path] = compiled[len(compiled)-1].Export
	}
	if m.exports[path] != "" {
		return m.readExport(path)
	}
	if m.found[path] == nil {
		return nil, fmt.Errorf("the go command did not compile %s", path)
	}
	p, err := m.load(m.found[path])
	if err != nil {
		return nil, err
	}
	m.imported[path] = p.Types
	return p.Types, nil
}

func (m *Module) readExport(path string) (*types.Package, error) {
	f, err := os.Open(m.exports[path])
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	//nolint:staticcheck // The go command gives export data inside archives, which only NewReader opens.
	data, err := gcexportdata.NewReader(bufio.NewReader(f))
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, m.fset, m.imported, path)
}
