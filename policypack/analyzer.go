// Package policypack is k8sguard as a Pulumi policy pack, for programs in any language.
package policypack

import (
	"context"
	"fmt"
	"sync"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/version"
)

const packName = "k8sguard"

// analyzer serves one preview or update. The engine starts a new process for each.
type analyzer struct {
	// lifetime ends when the engine cancels, which stops a running export.
	lifetime context.Context
	cancel   context.CancelFunc
	export   func(context.Context, export.Request) (*load.Document, error)

	mu       sync.Mutex
	settings settings
	// stack is nil under `pulumi policy analyze`, where there is no update.
	stack   *stack
	session *session
}

var _ plugin.Analyzer = (*analyzer)(nil)

// stack is what ConfigureStack says.
type stack struct {
	organization, project, name string
	preview                     bool
	verbatimNames               bool
}

func (s *stack) qualifiedName() string {
	if s.organization == "" {
		return s.name
	}
	return s.organization + "/" + s.project + "/" + s.name
}

func newAnalyzer() *analyzer {
	a := &analyzer{export: export.Run, settings: defaultSettings()}
	a.lifetime, a.cancel = context.WithCancel(context.Background())
	return a
}

func (a *analyzer) Name() tokens.QName { return packName }

func (a *analyzer) GetPluginInfo(context.Context) (plugin.PluginInfo, error) {
	v, err := semver.ParseTolerant(version.String())
	if err != nil {
		return plugin.PluginInfo{}, fmt.Errorf("this build's version %q is not a semantic version: %w", version.String(), err)
	}
	return plugin.PluginInfo{Version: &v}, nil
}

func (a *analyzer) GetAnalyzerInfo(context.Context) (plugin.AnalyzerInfo, error) {
	info := plugin.AnalyzerInfo{
		Name: packName, DisplayName: packName, Version: version.String(), SupportsConfig: true, Provider: "kubernetes",
		Description: "Stops Pulumi from deleting or breaking Kubernetes workloads by accident.",
	}
	for _, rule := range planRules() {
		info.Policies = append(info.Policies, plugin.AnalyzerPolicyInfo{
			Name: rule.ID, Description: rule.Summary, RemediationSteps: rule.Fix,
			EnforcementLevel: apitype.Mandatory, Type: plugin.AnalyzerPolicyTypeStack,
		})
	}
	info.Policies = append(info.Policies, plugin.AnalyzerPolicyInfo{
		Name: settingsPolicy, Description: "Options for the whole pack, and notes on what it could not inspect.",
		EnforcementLevel: apitype.Advisory, Type: plugin.AnalyzerPolicyTypeStack,
		ConfigSchema: &plugin.AnalyzerPolicyConfigSchema{Properties: settingsSchema},
	})
	return info, nil
}

func (a *analyzer) Configure(_ context.Context, config map[string]plugin.AnalyzerPolicyConfig) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings, err = parseSettings(config)
	return err
}

func (a *analyzer) configureStack(s *stack) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stack = s
}

// Analyze reports what must block before the resource is touched.
func (a *analyzer) Analyze(_ context.Context, r plugin.AnalyzerResource) (plugin.AnalyzeResponse, error) {
	return a.inSession(func(s *session) error { return s.analyze(r) })
}

// AnalyzeStack reports the rest, which needs the new edges or the removals.
func (a *analyzer) AnalyzeStack(_ context.Context, resources []plugin.AnalyzerStackResource) (plugin.AnalyzeResponse, error) {
	return a.inSession(func(s *session) error { return s.analyzeStack(resources) })
}

func (a *analyzer) inSession(work func(*session) error) (response plugin.AnalyzeResponse, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer func() {
		// A crash would reach the user as a dropped connection, with no word of whose fault it is.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("k8sguard could not finish its check because of a fault of its own; please report it: %v", fault)
		}
	}()
	if a.session == nil {
		if a.session, err = newSession(a); err != nil {
			return response, err
		}
	}
	err = work(a.session)
	response.Diagnostics, a.session.diagnostics = a.session.diagnostics, nil
	return response, err
}

// Remediate changes nothing: every fix is the author's to make.
func (a *analyzer) Remediate(context.Context, plugin.AnalyzerResource) (plugin.RemediateResponse, error) {
	return plugin.RemediateResponse{}, nil
}

func (a *analyzer) Cancel(context.Context) error { return a.Close() }

func (a *analyzer) Close() error {
	a.cancel()
	return nil
}
