package gate

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/k8sguard/k8sguard/internal/baseline"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/finding"
)

// oldWarnings is the baseline, and what this run has matched in it.
type oldWarnings struct {
	file          string
	all           []*oldWarning
	byFingerprint map[string][]*oldWarning
	sources       baseline.Sources
	recording     bool
	// sprung holds the rules that report what this update does, in place of the trap that was set.
	sprung map[string]bool
}

type oldWarning struct {
	baseline.Entry
	matched, added bool
}

func (o *oldWarnings) read() error {
	entries, err := baseline.Read(o.file)
	for _, e := range entries {
		o.add(&oldWarning{Entry: e})
	}
	return err
}

func (o *oldWarnings) add(w *oldWarning) {
	if o.byFingerprint == nil {
		o.byFingerprint = map[string][]*oldWarning{}
	}
	o.all = append(o.all, w)
	o.byFingerprint[w.Fingerprint] = append(o.byFingerprint[w.Fingerprint], w)
}

func (g *Gate) recorded(f finding.Finding) bool {
	o := &g.old
	if len(o.all) == 0 && !o.recording {
		return false
	}
	seen := g.entry(f)
	if len(f.Steps) > 0 {
		if o.sprung == nil {
			o.sprung = map[string]bool{}
		}
		o.sprung[f.Rule] = true
	}
	recordable := f.Severity == finding.Warning && !f.Unchecked
	for _, w := range o.byFingerprint[seen.Fingerprint] {
		// In source, one entry stands for one of several equal lines.
		if w.Rule != f.Rule || (w.matched && seen.File != "") {
			continue
		}
		w.matched = true
		if o.recording && recordable {
			if len(w.Stacks) == 1 && g.judgesStack(w, w.Stacks[0]) {
				w.Involves = nil
			}
			w.Stacks, w.Involves = union(w.Stacks, seen.Stacks), union(w.Involves, seen.Involves)
		}
		return recordable && !slices.ContainsFunc(seen.Involves, func(id string) bool { return !slices.Contains(w.Involves, id) })
	}
	if o.recording && recordable {
		o.add(&oldWarning{Entry: seen, matched: true, added: true})
		return true
	}
	return false
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (g *Gate) entry(f finding.Finding) baseline.Entry {
	e := baseline.Entry{Rule: f.Rule, Message: f.Message}
	if g.fromSource(f) {
		e.File = "."
		if f.Location != nil {
			relative, _ := files.Inside(filepath.Dir(g.old.file), files.Real(f.Location.File))
			e.File = cmp.Or(relative, filepath.Base(f.Location.File))
		}
		e.Fingerprint = g.old.sources.Of(f, e.File)
		return e
	}
	if f.URN.IsValid() {
		e.Project, e.Stacks = string(f.URN.Project()), []string{string(f.URN.Stack())}
	}
	e.Involves = baseline.Involved(f)
	if e.Across = g.view.across; e.Across {
		e.Fingerprint = baseline.AcrossStacks(f)
	} else {
		e.Fingerprint = baseline.OfPlan(f)
	}
	return e
}

// Fingerprint identifies a finding across runs, whatever lines move and names are generated.
func (g *Gate) Fingerprint(f finding.Finding) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.entry(f).Fingerprint
}

// SkipBaseline makes Apply keep the warnings that the baseline records.
func (g *Gate) SkipBaseline() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.old = oldWarnings{file: g.old.file}
}

// RecordBaseline makes Apply hide every warning and keep it for SaveBaseline.
func (g *Gate) RecordBaseline() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.old.recording = true
}

// BaselineChange says what SaveBaseline did.
type BaselineChange struct {
	File                  string
	Added, Removed, Total int
}

// SaveBaseline writes this run's warnings, drops the entries that it would have matched were they
// still true, and keeps those of other projects, stacks and files.
func (g *Gate) SaveBaseline() (BaselineChange, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change := BaselineChange{File: g.old.file}
	var kept []*oldWarning
	var entries []baseline.Entry
	for _, w := range g.old.all {
		if g.stale(w) {
			w.Stacks = slices.DeleteFunc(w.Stacks, func(stack string) bool { return g.judgesStack(w, stack) })
			if len(w.Stacks) == 0 {
				change.Removed++
				continue
			}
		}
		if w.added {
			change.Added++
		}
		kept, entries = append(kept, w), append(entries, w.Entry)
	}
	g.old.all, change.Total = kept, len(kept)
	return change, baseline.Write(g.old.file, entries)
}
