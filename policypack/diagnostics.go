package policypack

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/report"
	"github.com/k8sguard/k8sguard/internal/version"
)

// say turns the findings that have not been said yet into diagnostics.
func (s *session) say(findings []finding.Finding) {
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return s.said[f.Cause] })
	for i, f := range findings {
		s.said[f.Cause] = true
		if f.Unchecked {
			findings[i] = s.unchecked(f)
		}
	}
	if len(findings) == 0 {
		return
	}
	for _, f := range s.gate.Apply(findings) {
		level, note := s.enforce(f)
		if note != "" {
			f.Notes = append(slices.Clip(f.Notes), note)
		}
		lines := append([]string{f.Message}, f.Details()...)
		for i, line := range lines {
			lines[i] = report.Inert(line)
		}
		if level == apitype.Mandatory {
			lines = append(lines, s.waysThrough(f)...)
		}
		s.emit(f.Rule, level, f.URN, strings.Join(lines, "\n  "))
	}
}

// unchecked is the one case where not knowing blocks: a trap that only the state could clear.
func (s *session) unchecked(f finding.Finding) finding.Finding {
	cure := "make `pulumi stack export --stack " + s.stack.qualifiedName() + "` work here with no prompt"
	if !s.run.Graph.Blind {
		cure = "make `pulumi stack export --show-secrets` work here with no prompt, for instance by setting PULUMI_CONFIG_PASSPHRASE"
	}
	if !s.settings.warnUnreadable {
		f.Severity = finding.Error
		cure += `; to make this a warning, configure {"` + settingsPolicy + `": {"` + unreadableStateOption + `": "warn"}}`
	}
	f.Notes = append(f.Notes, "to let k8sguard check, "+cure)
	f.FromState = false
	return f
}

// enforce decides whether a finding blocks, and says why not where that is not plain.
func (s *session) enforce(f finding.Finding) (level apitype.EnforcementLevel, note string) {
	g := s.run.Graph
	switch {
	case f.Severity != finding.Error || s.settings.level(f.Rule) != apitype.Mandatory:
		return apitype.Advisory, ""
	case s.allowed[f.Rule]:
		return apitype.Advisory, "let through by " + allowVariable
	case s.alreadyGone(g.Step(f.Resource)):
		return apitype.Advisory, "not blocked, because the resource has been deleted already and this step creates it again"
	case g.Applying && !g.Arriving:
		return apitype.Mandatory, "this could be seen only once the update had been applied; a preview shows it beforehand"
	}
	return apitype.Mandatory, ""
}

// alreadyGone reports whether blocking the step would leave its resource deleted.
func (s *session) alreadyGone(step *graph.Step) bool {
	return step != nil && step.Old != nil && step.New != nil && (step.Old.Gone || (s.run.Graph.Applying && step.Root != nil))
}

func (s *session) waysThrough(f finding.Finding) []string {
	var lines []string
	if f.FromState {
		lines = append(lines, "if the cluster was changed by hand, the state is behind it: run `pulumi refresh` first")
	}
	return append(lines, "to go ahead this once: "+allowVariable+"="+f.Rule+" pulumi up ...")
}

// warn speaks of the pack itself. It never blocks.
func (s *session) warn(message string) {
	s.emit(settingsPolicy, apitype.Advisory, "", report.Inert(message))
}

func (s *session) emit(policy string, level apitype.EnforcementLevel, urn graph.URN, message string) {
	s.diagnostics = append(s.diagnostics, plugin.AnalyzeDiagnostic{
		PolicyName: policy, PolicyPackName: packName, PolicyPackVersion: version.String(), EnforcementLevel: level, URN: urn,
		// Pulumi reads <{% as the start of a colour directive.
		Message: strings.ReplaceAll(message, "<{%", `<\{%`),
	})
}
