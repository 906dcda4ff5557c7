package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

const recording = "testdata/recorded/replace-cascade/config-map"

func unzip(t *testing.T, name string) []byte {
	t.Helper()
	file, err := os.Open(filepath.Join(recording, name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// TestCheckoutIsAPack does what Pulumi's Go language host does with `runtime: go`, which is to build the
// folder, and then drives the result with the engine's own analyzer client.
func TestCheckoutIsAPack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	project, err := workspace.LoadPolicyPack("PulumiPolicy.yaml")
	if err != nil || project.Runtime.Name() != "go" {
		t.Fatalf("PulumiPolicy.yaml: %+v, %v", project, err)
	}
	dir := t.TempDir()
	binary := filepath.Join(dir, "pack")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--stack=organization/demo/dev*) cat '%s/state.json';; *) exit 1;; esac\n", dir)
	for name, content := range map[string][]byte{"pulumi": []byte(script), "state.json": unzip(t, "state.json.gz")} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("PULUMI_HOME", t.TempDir())

	sink := diag.DefaultSink(io.Discard, os.Stderr, diag.FormatOptions{Color: "never"})
	host := &plugin.MockHost{ServerAddrF: func() string { return "127.0.0.1:0" }}
	ctx, err := plugin.NewContextWithHost(t.Context(), sink, sink, host, dir, dir, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	pack, err := plugin.NewPolicyAnalyzer(host, ctx, "k8sguard", binary,
		&plugin.PolicyAnalyzerOptions{Organization: "organization", Project: "demo", Stack: "dev", DryRun: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pack.Close() }()
	if info, err := pack.GetAnalyzerInfo(t.Context()); err != nil || info.Name != "k8sguard" || !info.SupportsConfig {
		t.Fatalf("info: %+v, %v", info, err)
	}

	var blocking []string
	for _, r := range registered(t) {
		response, err := pack.Analyze(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range response.Diagnostics {
			if d.EnforcementLevel == apitype.Mandatory {
				blocking = append(blocking, r.Name+" "+d.PolicyName+": "+d.Message)
			}
		}
	}
	const want = "settings replace-cascade: this update deletes Deployment shop/web and its pods"
	if len(blocking) != 1 || !strings.HasPrefix(blocking[0], want) {
		t.Errorf("want one diagnostic that begins %q, got %q", want, blocking)
	}
}

// registered returns the recorded preview's resources as Analyze is told them.
func registered(t *testing.T) []plugin.AnalyzerResource {
	var digest display.PreviewDigest
	if err := json.Unmarshal(unzip(t, "plain.json.gz"), &digest); err != nil {
		t.Fatal(err)
	}
	var resources []plugin.AnalyzerResource
	for _, step := range digest.Steps {
		state := step.NewState
		r := plugin.AnalyzerResource{
			URN: state.URN, Type: state.Type, Name: state.URN.Name(),
			Properties: resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(state.Inputs)),
		}
		if end := strings.LastIndex(state.Provider, "::"); end > 0 {
			provider := resource.URN(state.Provider[:end])
			r.Provider = &plugin.AnalyzerProviderResource{URN: provider, Type: provider.Type(), Name: provider.Name()}
		}
		resources = append(resources, r)
	}
	return resources
}
