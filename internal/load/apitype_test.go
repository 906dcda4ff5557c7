package load

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// TestDecoderAgreesWithPulumi holds the selective decoder to Pulumi's own types, on each recorded state and preview.
func TestDecoderAgreesWithPulumi(t *testing.T) {
	paths, err := filepath.Glob(recordings + "/*/*/*.json.gz")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, path := range paths {
		if name := filepath.Base(path); name != "state.json.gz" && name != "plain.json.gz" {
			continue
		}
		text := recorded(t, path)
		document := mustRead(t, text)
		var theirs struct {
			display.PreviewDigest
			Deployment apitype.DeploymentV3
		}
		if err := json.Unmarshal([]byte(text), &theirs); err != nil {
			t.Fatal(err)
		}
		var want, got []*graph.Resource
		for _, r := range theirs.Deployment.Resources {
			want = append(want, fromAPIType(&r, false))
		}
		for _, step := range theirs.Steps {
			want = append(want, fromAPIType(step.OldState, true), fromAPIType(step.NewState, true))
		}
		got = append(got, document.Resources.Resources()...)
		for _, step := range document.steps {
			got = append(got, step.old, step.new)
		}
		// cmp is slow on large equal trees, so it only explains a difference.
		if canonical(t, want) != canonical(t, got) || document.unchanged != theirs.ChangeSummary["same"] {
			t.Errorf("%s: %d unchanged, want %d; %s", path, document.unchanged, theirs.ChangeSummary["same"], cmp.Diff(want, got, cmpopts.EquateEmpty()))
		}
	}
}

func fromAPIType(r *apitype.ResourceV3, masked bool) *graph.Resource {
	if r == nil {
		return nil
	}
	converted := &graph.Resource{
		URN: r.URN, Type: string(r.Type), ID: string(r.ID), Custom: r.Custom, External: r.External, Parent: r.Parent,
		Provider:     graph.URN(r.Provider[:max(0, strings.LastIndex(r.Provider, "::"))]),
		Dependencies: r.Dependencies, Aliases: r.Aliases, Protect: r.Protect, RetainOnDelete: r.RetainOnDelete,
		DeletedWith: r.DeletedWith, ReplaceWith: r.ReplaceWith,
		IgnoreChanges: graph.ParsePaths(r.IgnoreChanges), ReplaceOnChanges: graph.ParsePaths(r.ReplaceOnChanges),
		Condemned: r.Delete, Gone: r.PendingReplacement, Tainted: r.Taint, Unfinished: len(r.InitErrors) > 0,
	}
	if r.Inputs != nil {
		converted.Inputs = fromJSON(r.Inputs, nil, masked)
	}
	if r.Outputs != nil {
		converted.Outputs = fromJSON(r.Outputs, OutputsOf(string(r.Type)), masked)
	}
	for property, urns := range r.PropertyDependencies {
		if len(urns) > 0 && converted.PropertyDependencies == nil {
			converted.PropertyDependencies = map[string][]graph.URN{}
		}
		if len(urns) > 0 {
			converted.PropertyDependencies[string(property)] = urns
		}
	}
	if r.Modified != nil {
		converted.Modified = *r.Modified
	}
	if r.SourcePosition != "" {
		converted.Positions = []string{r.SourcePosition}
	}
	for _, frame := range r.StackTrace {
		converted.Positions = append(converted.Positions, frame.SourcePosition)
	}
	return converted
}

func fromJSON(value any, selected Fields, masked bool) *graph.Value {
	switch value := value.(type) {
	case map[string]any:
		if ciphertext, ok := value["ciphertext"].(string); ok && value[sig.Key] == sig.Secret {
			return &graph.Value{Kind: graph.Hidden, Secret: true, Text: ciphertext}
		}
		if hash, ok := value["hash"].(string); ok && value[sig.Key] != nil {
			return Asset(hash)
		}
		var fields []graph.Field
		for key, inner := range value {
			if below, ok := selected[key]; ok || selected == nil {
				fields = append(fields, graph.Field{Key: key, Value: fromJSON(inner, below, masked)})
			}
		}
		return graph.NewMap(fields...)
	case []any:
		list := &graph.Value{Kind: graph.List}
		for _, item := range value {
			list.Fields = append(list.Fields, graph.Field{Value: fromJSON(item, nil, masked)})
		}
		return list
	case string:
		if value == sig.UnknownStringValue {
			return graph.NewUnknown()
		} else if masked && value == Masked {
			return &graph.Value{Kind: graph.Hidden, Secret: true}
		}
		return graph.NewString(value)
	case float64:
		return graph.NewNumber(value)
	case bool:
		return graph.NewBool(value)
	}
	return nil
}

func canonical(t *testing.T, resources []*graph.Resource) string {
	text, err := json.Marshal(resources)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), ":[]", ":null")
}
