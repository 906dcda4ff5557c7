package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/rules"
)

// Summary says what a run suppressed, and which suppressions it could have matched and did not.
type Summary struct {
	Suppressed Counts
	Unused     []Unused
}

// Unused is a suppression that matched nothing.
type Unused struct {
	Message  string          `json:"message"`
	Location *graph.Location `json:"location,omitempty"`
}

// view is what the run has looked at in full. Nothing outside it can be called unused.
type view struct {
	files  map[string]bool
	stacks []stack
	across bool
	// update is set if the run judged a change, not just a state.
	update    bool
	resources []*graph.Resource
}

type stack struct{ project, name string }

// SawGraph says that the run checks all of one stack. Part of a stack counts for nothing.
func (g *Gate) SawGraph(whole *graph.Graph) {
	g.mu.Lock()
	defer g.mu.Unlock()
	resources := whole.New.Resources()
	if whole.Excerpt || whole.Arriving || whole.Blind || len(resources) == 0 {
		return
	}
	urn := resources[0].URN
	g.view.stacks = append(g.view.stacks, stack{string(urn.Project()), string(urn.Stack())})
	g.view.update = g.view.update || whole.Old != nil
	g.view.resources = append(g.view.resources, resources...)
}

// SawFiles says, before Apply, that the run's findings come from source, and from which files.
func (g *Gate) SawFiles(paths ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.view.files == nil {
		g.view.files = map[string]bool{}
	}
	for _, path := range paths {
		g.view.files[files.Real(path)] = true
	}
}

// SawAcross says, before Apply, that the run's findings lie between stacks, and names one of them.
func (g *Gate) SawAcross(project, name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.view.across = true
	g.view.stacks = append(g.view.stacks, stack{project, name})
}

// Summary describes the run so far.
func (g *Gate) Summary() Summary {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := Summary{Suppressed: g.counts, Unused: g.unusedAnnotations()}
	for _, i := range g.ignores {
		if !i.used && g.couldMatch(i) {
			s.Unused = append(s.Unused, Unused{i.unusedMessage(g.view.files != nil), &graph.Location{File: g.config.File, Line: i.Line}})
		}
	}
	for _, w := range g.old.all {
		if g.stale(w) {
			message := fmt.Sprintf("a recorded %s warning is gone, and --update-baseline drops it: %s", w.Rule, w.Message)
			s.Unused = append(s.Unused, Unused{message, &graph.Location{File: g.old.file}})
		}
	}
	return s
}

// ofStacks are the rules that `stacks check` always runs.
var ofStacks = []string{crossStackRule, "duplicate-object"}

const crossStackRule = "cross-stack-dependency"

// ran reports whether the rule was in play. So is one that does not exist, which can never match.
func (g *Gate) ran(id string) bool {
	rule, err := rules.Find(id)
	switch {
	case g.config.Rules[config.RuleID(id)] == config.Off:
		return false
	case g.view.across:
		return slices.Contains(ofStacks, id)
	case err != nil:
		return true
	case g.view.files != nil:
		return rule.InSource
	}
	return rule.InPlans && id != crossStackRule && (g.view.update || !rule.OfUpdates)
}

func (g *Gate) stale(w *oldWarning) bool {
	switch {
	case w.matched || g.old.sprung[w.Rule] || !g.ran(w.Rule):
		return false
	case w.File != "":
		path := filepath.Join(filepath.Dir(g.old.file), w.File)
		return g.view.files[path] || (g.view.files != nil && !exists(path))
	}
	return slices.ContainsFunc(w.Stacks, func(name string) bool { return g.judgesStack(w, name) })
}

func (g *Gate) judgesStack(w *oldWarning, name string) bool {
	return w.Across == g.view.across && slices.Contains(g.view.stacks, stack{w.Project, name})
}

func (g *Gate) couldMatch(i *ignore) bool {
	source := g.view.files != nil
	if !i.appliesTo(source) || !g.ran(string(i.Rule)) || (g.view.across && i.Rule != crossStackRule) {
		return false
	}
	// The part of the pattern before its first wildcard says where it could match.
	fixed, _, _ := strings.Cut(cleanGlob(i.Path), "*")
	if strings.Contains(i.Path, "*") {
		fixed = fixed[:strings.LastIndexByte(fixed, '/')+1]
	}
	fixed = filepath.Join(i.dir, fixed)
	if source {
		for file := range g.view.files {
			if i.file == nil || i.matchesFile(&graph.Location{File: file}) {
				return true
			}
		}
		return !exists(fixed)
	}
	return slices.ContainsFunc(g.view.stacks, func(s stack) bool {
		return i.admits(s) && (i.file == nil || !exists(fixed) || overlap(fixed, g.locator.ProjectDir(s.project)))
	})
}

// admits reports whether the URN pattern leaves room for the stack.
func (i *ignore) admits(s stack) bool {
	rest, spelt := strings.CutPrefix(i.URN, "urn:pulumi:")
	for n, part := range strings.Split(rest, "::") {
		if spelt && n < 2 && part != "" && !wildcard(part).MatchString([]string{s.name, s.project}[n]) {
			return false
		}
	}
	return true
}

func (i *ignore) unusedMessage(source bool) string {
	message := "this ignore matched nothing"
	if i.Rule != "" {
		message = fmt.Sprintf("this ignore of %s matched nothing", i.Rule)
	}
	if rule, err := rules.Find(string(i.Rule)); i.In != "" || i.URN != "" || (err == nil && rule.InPlans != rule.InSource) {
		return message
	}
	other := config.Source
	if source {
		other = config.Plans
	}
	return fmt.Sprintf("%s; remove it, or add `in: %s` if it is meant for that", message, other)
}

func (g *Gate) unusedAnnotations() []Unused {
	var unused []Unused
	for _, r := range g.view.resources {
		annotations := r.Inputs.Get("metadata", "annotations")
		for key := range annotations.Entries() {
			id, ours := strings.CutPrefix(key, AnnotationPrefix)
			if !ours || annotations.Secret || g.usedAnnotations[annotation{r.URN, id}] || !g.ran(id) {
				continue
			}
			message := fmt.Sprintf("the annotation %s on %q matched nothing", key, r.Name())
			if _, err := rules.Find(id); err != nil {
				message += ": " + err.Error()
			}
			unused = append(unused, Unused{message, g.locator.Resource(r.URN, r)})
		}
	}
	slices.SortStableFunc(unused, func(a, b Unused) int { return strings.Compare(a.Message, b.Message) })
	return unused
}

func overlap(a, b string) bool {
	_, aHoldsB := files.Inside(a, b)
	_, bHoldsA := files.Inside(b, a)
	return aHoldsB || bHoldsA
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
