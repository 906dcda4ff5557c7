package gate

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// AnnotationPrefix, followed by a rule's id, is the annotation that ignores the rule on a resource.
const AnnotationPrefix = "k8sguard/ignore-"

type annotation struct {
	urn  graph.URN
	rule string
}

// annotated reports whether the finding's resource ignores its rule, or tries to without a reason.
func (g *Gate) annotated(f finding.Finding) (ignored, unexplained bool) {
	if f.Resource == nil {
		return false, false
	}
	for key, reason := range f.Resource.Inputs.Get("metadata", "annotations").Entries() {
		if key == AnnotationPrefix+f.Rule {
			g.usedAnnotations[annotation{f.Resource.URN, f.Rule}] = true
			return isReason(reason), !isReason(reason)
		}
	}
	return false, false
}

func isReason(v *graph.Value) bool {
	if v.Opaque() || v.Is(graph.Symbol) {
		return true
	}
	// People write "true" or "false" by habit, and neither says why.
	text := strings.ToLower(strings.TrimSpace(v.Str()))
	return text != "" && text != "true" && text != "false"
}

type ignore struct {
	config.Ignore
	urn, kind, namespace, file *regexp.Regexp
	property                   graph.Path
	// dir is what Path is relative to.
	dir  string
	used bool
}

func compileIgnore(entry config.Ignore, dir string) (*ignore, error) {
	i := &ignore{Ignore: entry, dir: dir,
		urn: wildcard(entry.URN), kind: wildcard(entry.Kind), namespace: wildcard(entry.Namespace), file: fileGlob(entry.Path)}
	if entry.Property == "" {
		return i, nil
	}
	var err error
	i.property, err = graph.ParsePath(string(entry.Property))
	return i, err
}

// wildcard compiles a pattern in which * matches any text. It returns nil for no pattern.
func wildcard(pattern string) *regexp.Regexp {
	if pattern == "" {
		return nil
	}
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(quote(pattern), `\*`, `.*`) + `$`)
}

// fileGlob compiles a pattern in which * stays within a name and ** does not. A directory matches
// all that it holds.
func fileGlob(pattern string) *regexp.Regexp {
	if pattern == "" {
		return nil
	}
	if pattern = cleanGlob(pattern); pattern == "" {
		pattern = "**"
	}
	expression := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`).Replace(quote(pattern))
	return regexp.MustCompile(`(?s)^` + expression + `(/.*)?$`)
}

func cleanGlob(pattern string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(pattern, `\`, "/")), "/")
}

func quote(pattern string) string { return regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")) }

// ignored marks every entry that matches, so that none of two overlapping ones is called unused.
func (g *Gate) ignored(f finding.Finding) bool {
	ignored := false
	for _, i := range g.ignores {
		if i.matchesResource(f, g.fromSource(f)) && (i.file == nil || i.matchesFile(g.locator.Finding(f).Location)) {
			i.used, ignored = true, true
		}
	}
	return ignored
}

func (i *ignore) matchesResource(f finding.Finding, fromSource bool) bool {
	matches := func(pattern *regexp.Regexp, text string) bool {
		return pattern == nil || (text != "" && pattern.MatchString(text))
	}
	if !i.appliesTo(fromSource) || (i.Rule != "" && string(i.Rule) != f.Rule) ||
		!matches(i.urn, string(f.URN)) || !matches(i.kind, f.Kind) || !matches(i.namespace, f.Namespace) {
		return false
	}
	if i.property == nil {
		return true
	}
	property, err := graph.ParsePath(f.Path)
	return err == nil && i.property.Covers(property)
}

func (i *ignore) appliesTo(source bool) bool {
	if source {
		// Source has no stack, and so no real URNs.
		return i.In != config.Plans && i.URN == ""
	}
	return i.In != config.Source
}

func (i *ignore) matchesFile(at *graph.Location) bool {
	if at == nil || !filepath.IsAbs(at.File) {
		return false
	}
	relative, inside := files.Inside(i.dir, files.Real(at.File))
	return inside && i.file.MatchString(relative)
}
