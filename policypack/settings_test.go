package policypack

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/load"
)

func TestBadConfigurationNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		policy, option string
		value          any
		want           string
	}{
		{"setings", "unreadableState", "warn", `did you mean "settings"?`},
		{"settings", "exportTimeout", 5.0, `did you mean "exportTimeoutSeconds"?`},
		{"settings", "exportTimeoutSeconds", 0.0, "from 1 to 3600"},
		{"settings", "unreadableState", true, `must be "block" or "warn"`},
		{"replace-cascade", "unreadableState", "warn", `under the policy "settings"`},
		{"replace-cascade", "enforcement", "advisory", `did you mean "enforcementLevel"?`},
	} {
		_, err := parseSettings(map[string]plugin.AnalyzerPolicyConfig{c.policy: {Properties: map[string]any{c.option: c.value}}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s.%s: want %q, got %v", c.policy, c.option, c.want, err)
		}
	}
}

func TestRunByHand(t *testing.T) {
	var stdout, stderr bytes.Buffer
	if code := run(nil, &stdout, &stderr); code != 2 || !strings.Contains(stderr.String(), "--policy-pack") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
	if code := run([]string{"--version"}, &stdout, &stderr); code != 0 || !strings.HasPrefix(stdout.String(), "k8sguard ") {
		t.Errorf("exit %d: %s", code, &stdout)
	}
}

func previewing(t *testing.T, state func(context.Context) (*load.Document, error)) *analyzer {
	t.Chdir(t.TempDir())
	a := newAnalyzer()
	a.export = func(ctx context.Context, _ export.Request) (*load.Document, error) { return state(ctx) }
	a.configureStack(&stack{name: "dev", preview: true})
	return a
}

func podWithRepeatedName(name string) plugin.AnalyzerResource {
	const provider = "urn:pulumi:dev::demo::pulumi:providers:kubernetes::default"
	entry := map[string]any{"name": name, "value": "x"}
	return plugin.AnalyzerResource{
		URN: "urn:pulumi:dev::demo::kubernetes:core/v1:Pod::web", Type: "kubernetes:core/v1:Pod",
		Provider: &plugin.AnalyzerProviderResource{URN: provider},
		Properties: resource.NewPropertyMapFromMap(map[string]any{
			"spec": map[string]any{"containers": []any{map[string]any{"name": "app", "env": []any{entry, entry}}}},
		}),
	}
}

func TestUsersTextStaysText(t *testing.T) {
	a := previewing(t, func(context.Context) (*load.Document, error) {
		return &load.Document{Resources: graph.NewSnapshot()}, nil
	})
	response, err := a.Analyze(t.Context(), podWithRepeatedName("<{%fg 1%}>\x1b[2J\n::error::##[group]"))
	if err != nil || len(response.Diagnostics) != 1 || response.Diagnostics[0].EnforcementLevel != apitype.Mandatory {
		t.Fatalf("got %+v, %v", response, err)
	}
	for _, command := range []string{"<{%", "\x1b", "\n::", "##["} {
		if message := response.Diagnostics[0].Message; strings.Contains(message, command) {
			t.Errorf("%q got through: %q", command, message)
		}
	}
}

func TestSlowExportIsGivenUp(t *testing.T) {
	a := previewing(t, func(ctx context.Context) (*load.Document, error) {
		<-ctx.Done()
		return nil, context.Cause(ctx)
	})
	a.settings.exportTimeout = 0
	response, err := a.Analyze(t.Context(), podWithRepeatedName("A"))
	if err != nil || len(response.Diagnostics) != 1 || !strings.Contains(response.Diagnostics[0].Message, "exportTimeoutSeconds") {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestDisabledPackReadsNoState(t *testing.T) {
	a := previewing(t, func(context.Context) (*load.Document, error) { return nil, errors.New("the state was read") })
	if err := a.Configure(t.Context(), map[string]plugin.AnalyzerPolicyConfig{"all": {EnforcementLevel: apitype.Disabled}}); err != nil {
		t.Fatal(err)
	}
	if response, err := a.Analyze(t.Context(), podWithRepeatedName("A")); err != nil || len(response.Diagnostics) > 0 {
		t.Errorf("got %+v, %v", response, err)
	}
}
