package policypack

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/live"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/rules"
)

// session is the pack's knowledge of one run, from the first resource on.
type session struct {
	*analyzer
	gate    *gate.Gate
	options rules.Options
	allowed map[string]bool
	// idle is set if every rule is off.
	idle bool

	run   *live.Run
	early *rules.Early
	// decrypted is the state with its secrets, once a verdict has needed them.
	decrypted *graph.Snapshot
	// stateErr is why the state could not be read or decrypted.
	stateErr error

	said        map[string]bool
	diagnostics []plugin.AnalyzeDiagnostic
}

// newSession reads the state. The engine is waiting on its first resource, so it has written nothing yet.
func newSession(a *analyzer) (*session, error) {
	s := &session{analyzer: a, said: map[string]bool{}}
	var err error
	if s.allowed, err = parseAllowed(os.Getenv(allowVariable)); err != nil {
		return nil, err
	}
	if s.gate, err = gate.Load("."); err != nil {
		return nil, err
	}
	s.options, s.idle = s.gate.RuleOptions(), true
	off := map[string]bool{}
	for _, rule := range planRules() {
		off[rule.ID] = s.options.Off[rule.ID] || a.settings.level(rule.ID) == apitype.Disabled
		s.idle = s.idle && off[rule.ID]
	}
	s.options.Off = off
	stacks.AddNeighbours(s.lifetime, s.gate.Config(), &s.options)

	ambient := graph.Ambient{Env: s.gate.ProviderEnv(kube.ProviderEnv(os.Getenv))}
	if a.stack == nil || s.idle {
		s.run = live.NewRun(nil, ambient, false)
		return s, nil
	}
	if askedToReplace() {
		s.warn(replaceNote)
	}
	ambient.VerbatimNames = a.stack.verbatimNames
	old := s.readState(false)
	if rules.NeedsSecrets(old, s.options) {
		s.decrypted = s.readState(true)
		old = cmp.Or(s.decrypted, old)
	}
	s.run = live.NewRun(old, ambient, !a.stack.preview)
	s.run.Graph.Blind = old == nil
	if old != nil {
		s.early = rules.NewEarly(s.run.Graph, s.options, s.unseal)
	}
	return s, nil
}

func (s *session) readState(decrypt bool) *graph.Snapshot {
	ctx, cancel := context.WithTimeoutCause(s.lifetime, s.settings.exportTimeout,
		fmt.Errorf("it took longer than %s (%s.%s)", s.settings.exportTimeout, settingsPolicy, exportTimeoutOption))
	defer cancel()
	// The export's work is serial, and more threads only add to its CPU time.
	state, err := s.export(ctx, export.Request{Stack: s.stack.qualifiedName(), ShowSecrets: decrypt, Env: []string{"GOMAXPROCS=1"}})
	if err == nil {
		return state.Resources
	}
	s.stateErr = err
	if decrypt {
		s.warn("could not decrypt the previous state, so changes to secret values were not checked: " + err.Error())
	} else {
		s.warn("could not read the previous state, so what this update deletes or replaces was not checked: " + err.Error())
	}
	return nil
}

// unseal decrypts the state at most once, whether or not that works.
func (s *session) unseal(step *graph.Step) {
	if s.decrypted == nil && s.stateErr == nil {
		s.decrypted = s.readState(true)
	}
	if s.decrypted != nil {
		s.run.Unseal(step, s.decrypted)
	}
}

func (s *session) analyze(told plugin.AnalyzerResource) error {
	if s.idle {
		return nil
	}
	r, err := s.run.Add(told)
	if err != nil || s.early == nil {
		return err
	}
	if step := s.run.Graph.Step(r); s.decrypted != nil && step.Doubt == graph.Sealed {
		s.unseal(step)
	}
	s.say(slices.DeleteFunc(s.early.Check(r), func(f finding.Finding) bool { return f.Severity != finding.Error && !f.Unchecked }))
	return nil
}

func (s *session) analyzeStack(resources []plugin.AnalyzerStackResource) error {
	if s.idle {
		return nil
	}
	if err := s.run.Finish(resources); err != nil {
		return err
	}
	s.say(rules.Check(s.run.Graph, s.options))
	if note := kube.Uninspected(s.run.Graph, s.stack != nil && s.stack.preview); note != "" && s.settings.level(settingsPolicy) != apitype.Disabled {
		s.warn(note)
	}
	return nil
}
