package report

import (
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/version"
	"github.com/k8sguard/k8sguard/rules"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// GitHub refuses a file with more locations in one result.
	maxSARIFLocations = 1000
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        finding.Severity  `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Related      []sarifLocation   `json:"relatedLocations,omitempty"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifLogicalLocation `json:"logicalLocations,omitempty"`
		Message *sarifText             `json:"message,omitempty"`
	}
	sarifLogicalLocation struct {
		Name graph.URN `json:"fullyQualifiedName"`
		Kind string    `json:"kind"`
	}
)

func (r *Report) writeSARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{r.sarifInvocation()}}
	driver := &run.Tool.Driver
	*driver = sarifDriver{Name: "k8sguard", Version: version.String(), Rules: []sarifRule{}}
	indexes := map[string]int{}
	for i, fingerprint := range r.fingerprints() {
		f := r.Findings[i]
		if _, listed := indexes[f.Rule]; !listed {
			indexes[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, describeRule(f.Rule))
		}
		result := sarifResult{RuleID: f.Rule, RuleIndex: indexes[f.Rule], Level: f.Severity, Message: sarifMessage(f.body()),
			Locations: []sarifLocation{newSARIFLocation(f.Location, f.URN)}, Fingerprints: map[string]string{"k8sguard/v1": fingerprint}}
		for _, related := range f.Related {
			if related.Location != nil && len(result.Related) < maxSARIFLocations-1 {
				at := newSARIFLocation(related.Location, related.URN)
				at.ID, at.Message = len(result.Related)+1, new(sarifMessage(finding.Printable(related.Message)))
				result.Related = append(result.Related, at)
			}
		}
		run.Results = append(run.Results, result)
	}
	return WriteJSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func (r *Report) sarifInvocation() sarifInvocation {
	invocation := sarifInvocation{Successful: r.Failure == ""}
	if r.Failure != "" {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(InertLines(r.Failure))})
	}
	for _, remark := range r.remarks() {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifMessage(finding.Printable(remark))})
	}
	return invocation
}

func describeRule(id string) sarifRule {
	rule, err := rules.Find(id)
	if err != nil {
		// The linter also reports on its own comments, under an id that is no rule.
		name := sarifText{Text: id}
		return sarifRule{id, name, name, name}
	}
	summary := sarifText{Text: rule.Summary}
	return sarifRule{id, summary, summary, sarifText{rule.Explanation(), rule.Page()}}
}

var placeholder = regexp.MustCompile(`\{\d+\}`)

// sarifMessage escapes what SARIF reads in plain text: [a link](target) and the placeholder {0}.
// Other brackets and braces are left alone, because not every viewer undoes the escapes.
func sarifMessage(text string) sarifText {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	if placeholder.MatchString(text) {
		text = strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
	}
	return sarifText{Text: text}
}

func newSARIFLocation(location *graph.Location, urn graph.URN) sarifLocation {
	at := anchored(location)
	uri := url.URL{Path: filepath.ToSlash(at.File)}
	if filepath.IsAbs(at.File) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	var l sarifLocation
	l.Physical.Artifact.URI = uri.String()
	l.Physical.Region.StartLine, l.Physical.Region.StartColumn = at.Line, at.Column
	if urn != "" {
		l.Logical = []sarifLogicalLocation{{urn, "resource"}}
	}
	return l
}
