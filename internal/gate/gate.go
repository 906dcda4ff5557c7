// Package gate decides which findings count. It applies the configuration, annotations and the
// baseline, in the same way for the pack and for every command.
package gate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/k8sguard/k8sguard/internal/baseline"
	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/locate"
	"github.com/k8sguard/k8sguard/rules"
)

// Gate holds one run's suppressions and what they have matched. It is safe for concurrent use.
type Gate struct {
	config     *config.Config
	dir        string
	references []kube.CustomReference

	mu              sync.Mutex
	locator         *locate.Locator
	ignores         []*ignore
	usedAnnotations map[annotation]bool
	old             oldWarnings
	view            view
	counts          Counts
}

// Counts says how many findings each kind of suppression hid.
type Counts struct {
	Configuration int `json:"configuration"`
	Annotations   int `json:"annotations"`
	Comments      int `json:"comments"`
	Baseline      int `json:"baseline"`
}

// Load finds the configuration and the baseline in dir or above it. Both are optional.
func Load(dir string) (*Gate, error) {
	dir = files.Real(dir)
	c, err := config.Find(dir)
	if err != nil {
		return nil, err
	}
	g := &Gate{config: c, dir: dir, locator: locate.New(dir), usedAnnotations: map[annotation]bool{}}
	for _, r := range c.References {
		path, err := graph.ParsePath(string(r.Property))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.File, err)
		}
		g.references = append(g.references, kube.CustomReference{Group: r.Group, Kind: r.Kind, Path: path,
			TargetGroup: r.Target.Group, TargetKind: r.Target.Kind, Optional: r.Optional})
	}
	for _, entry := range c.Ignore {
		compiled, err := compileIgnore(entry, g.configDir())
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", c.File, entry.Line, err)
		}
		g.ignores = append(g.ignores, compiled)
	}
	if g.old.file = files.FindUpward(dir, baseline.FileName); g.old.file == "" {
		g.old.file = filepath.Join(g.configDir(), baseline.FileName)
		return g, nil
	}
	return g, g.old.read()
}

func (g *Gate) configDir() string {
	if g.config.File == "" {
		return g.dir
	}
	return filepath.Dir(g.config.File)
}

// Config returns the configuration, which is the zero one if there is no file.
func (g *Gate) Config() *config.Config { return g.config }

// RuleOptions returns the rules that are off and the references of custom resources.
func (g *Gate) RuleOptions() rules.Options {
	off := map[string]bool{}
	for id, level := range g.config.Rules {
		if level == config.Off {
			off[string(id)] = true
		}
	}
	return rules.Options{Off: off, References: slices.Clone(g.references)}
}

// ProviderEnv returns the configured provider flags, for graph.Ambient.Env. The variables in
// actual, which may be nil, win over them.
func (g *Gate) ProviderEnv(actual map[string]string) map[string]string {
	env := g.config.Provider.Env()
	for name, value := range actual {
		env[name] = cmp.Or(value, env[name])
	}
	return env
}

// Apply returns the findings that are not suppressed, in their order and at their configured
// levels. Locations, where findings have them, are absolute. A run may call it many times.
func (g *Gate) Apply(findings []finding.Finding) (kept []finding.Finding) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, f := range findings {
		level := g.config.Rules[config.RuleID(f.Rule)]
		if level == config.Off {
			continue
		}
		annotated, unexplained := g.annotated(f)
		switch ignored := g.ignored(f); {
		case annotated:
			g.counts.Annotations++
		case ignored:
			g.counts.Configuration++
		// The rule's own severity decides, so a raised warning can be recorded and a lowered error cannot.
		case g.recorded(f):
			g.counts.Baseline++
		default:
			if unexplained {
				f.Notes = append(slices.Clip(f.Notes), "the annotation "+AnnotationPrefix+f.Rule+" counts only with a reason as its value")
			}
			f.Severity = cmp.Or(finding.Severity(level), f.Severity)
			kept = append(kept, f)
		}
	}
	return kept
}

// CountComments adds findings that a comment in source suppressed.
func (g *Gate) CountComments(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.counts.Comments += n
}

func (g *Gate) fromSource(f finding.Finding) bool {
	return g.view.files != nil || (f.Resource != nil && f.Resource.Source != nil)
}
