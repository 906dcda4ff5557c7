// Package analyzer provides k8sguard's rules for Go source as a go/analysis Analyzer.
//
// It uses no facts, which would make a driver load the Pulumi SDKs from source. It reads the helpers
// of the package's own module itself, with the go command.
package analyzer

import (
	"go/token"
	"path/filepath"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// Analyzer reports Kubernetes hazards in Pulumi programs. A diagnostic's category is its rule's id.
// It obeys the .k8sguard.yaml and the baseline in or above the package's directory.
var Analyzer = &analysis.Analyzer{
	Name: "k8sguard",
	Doc: `report Kubernetes hazards in Pulumi programs

It finds replacements that take workloads down, env lists in map order, races on args,
missing dependencies and more. "k8sguard explain" lists the rules.`,
	Run: run,
}

func run(pass *analysis.Pass) (any, error) {
	pkg := program.NewPackage(pass.Fset, pass.Files, pass.Pkg, pass.TypesInfo)
	if len(pkg.Files) == 0 {
		return nil, nil
	}
	dir := filepath.Dir(pass.Fset.Position(pkg.Files[0].Package).Filename)
	var imports []string
	for _, imported := range pass.Pkg.Imports() {
		imports = append(imports, imported.Path())
	}
	module := program.FindModule(dir)
	if !module.Matters(imports) {
		return nil, nil
	}
	g, err := gate.Load(dir)
	if err != nil {
		return nil, err
	}
	g.SawFiles()
	report, err := source.Check(shared(module), pkg, g)
	if err != nil {
		return nil, err
	}
	for _, f := range report.Findings {
		pass.Report(diagnostic(f, pkg))
	}
	for _, gap := range report.Gaps {
		pass.Report(analysis.Diagnostic{Pos: gap.Node.Pos(), Message: "note: " + gap.Message})
	}
	return nil, nil
}

var (
	modulesMu sync.Mutex
	modules   = map[string]*program.Module{}
)

// shared lets the passes of one process load each helper once.
func shared(module *program.Module) *program.Module {
	modulesMu.Lock()
	defer modulesMu.Unlock()
	if known := modules[module.Dir]; known != nil && !known.Stale() {
		return known
	}
	modules[module.Dir] = module
	return module
}

func diagnostic(f source.Finding, pkg *program.Package) analysis.Diagnostic {
	d := analysis.Diagnostic{Category: f.Rule, Message: f.Line()}
	d.Pos, d.End = source.Span(f.Node)
	for _, related := range f.Related {
		if pos := find(pkg, related.Location); pos.IsValid() {
			d.Related = append(d.Related, analysis.RelatedInformation{Pos: pos, Message: finding.Printable(related.Message)})
		}
	}
	// An analyzer may edit only the package that it was given.
	if f.Cure != nil && f.Cure.Package == pkg {
		suggested := analysis.SuggestedFix{Message: f.Cure.Message}
		for _, edit := range f.Cure.Edits {
			suggested.TextEdits = append(suggested.TextEdits, analysis.TextEdit{Pos: edit.Pos, End: edit.End, NewText: []byte(edit.Text)})
		}
		d.SuggestedFixes = []analysis.SuggestedFix{suggested}
	}
	return d
}

func find(pkg *program.Package, at *graph.Location) token.Pos {
	for _, f := range pkg.Files {
		if file := pkg.Fset.File(f.Package); at != nil && file.Name() == at.File && at.Line <= file.LineCount() {
			return file.LineStart(at.Line) + token.Pos(max(at.Column-1, 0))
		}
	}
	return token.NoPos
}
