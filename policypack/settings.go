package policypack

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/suggest"
	"github.com/k8sguard/k8sguard/rules"
)

const (
	// settingsPolicy holds the pack-wide options, and is the policy under which the pack speaks of itself.
	settingsPolicy = "settings"
	// allowVariable lists rules that do not block in this run.
	allowVariable = "K8SGUARD_ALLOW"

	unreadableStateOption = "unreadableState"
	exportTimeoutOption   = "exportTimeoutSeconds"
	defaultExportTimeout  = 120 * time.Second
	maxExportSeconds      = 3600
)

var settingsSchema = map[string]plugin.JSONSchema{
	unreadableStateOption: {
		"type": "string", "enum": []any{"block", "warn"}, "default": "block",
		"description": "What a trap does when the state that could clear it cannot be read or decrypted.",
	},
	exportTimeoutOption: {
		"type": "number", "minimum": 1, "maximum": maxExportSeconds, "default": defaultExportTimeout.Seconds(),
		"description": "How long to wait for `pulumi stack export`.",
	},
}

// settings are what --policy-pack-config says.
type settings struct {
	levels         map[string]apitype.EnforcementLevel
	warnUnreadable bool
	exportTimeout  time.Duration
}

func defaultSettings() settings {
	return settings{levels: map[string]apitype.EnforcementLevel{}, exportTimeout: defaultExportTimeout}
}

func planRules() []*rules.Rule {
	return slices.DeleteFunc(rules.All(), func(rule *rules.Rule) bool { return !rule.InPlans })
}

// parseSettings refuses what it does not know: the engine passes misspelt names through in silence.
func parseSettings(config map[string]plugin.AnalyzerPolicyConfig) (settings, error) {
	s := defaultSettings()
	known := []string{"all", settingsPolicy}
	for _, rule := range rules.All() {
		known = append(known, rule.ID)
	}
	for _, policy := range slices.Sorted(maps.Keys(config)) {
		if !slices.Contains(known, policy) {
			return s, fmt.Errorf("the policy pack's configuration names %q, which is not a policy; did you mean %q?",
				policy, suggest.Nearest(policy, known))
		}
		s.levels[policy] = config[policy].EnforcementLevel
		for _, option := range slices.Sorted(maps.Keys(config[policy].Properties)) {
			if err := s.set(policy, option, config[policy].Properties[option]); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

func (s *settings) set(policy, option string, value any) error {
	options := append(slices.Sorted(maps.Keys(settingsSchema)), "enforcementLevel")
	nearest := suggest.Nearest(option, options)
	switch seconds, isNumber := value.(float64); {
	case policy != settingsPolicy && nearest != "enforcementLevel":
		return fmt.Errorf("the policy %q has no option %q; did you mean %q, under the policy %q?", policy, option, nearest, settingsPolicy)
	case policy != settingsPolicy || option != nearest:
		return fmt.Errorf("the policy %q has no option %q; did you mean %q?", policy, option, nearest)
	case option == unreadableStateOption && (value == "block" || value == "warn"):
		s.warnUnreadable = value == "warn"
	case option == unreadableStateOption:
		return fmt.Errorf(`%s.%s must be "block" or "warn"`, policy, option)
	case isNumber && seconds >= 1 && seconds <= maxExportSeconds:
		s.exportTimeout = time.Duration(seconds * float64(time.Second))
	default:
		return fmt.Errorf("%s.%s must be a number from 1 to %d", policy, option, maxExportSeconds)
	}
	return nil
}

// level is the ceiling for a policy's diagnostics.
func (s *settings) level(policy string) apitype.EnforcementLevel {
	for _, name := range []string{policy, "all"} {
		if level := s.levels[name]; level == apitype.Advisory || level == apitype.Disabled {
			return level
		} else if level != "" {
			break
		}
	}
	return apitype.Mandatory
}

func parseAllowed(text string) (map[string]bool, error) {
	allowed := map[string]bool{}
	for id := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		if _, err := rules.Find(id); err != nil {
			return nil, fmt.Errorf("%s: %w", allowVariable, err)
		}
		allowed[id] = true
	}
	return allowed, nil
}
