package stories

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

var goExamples struct {
	once   sync.Once
	binary string
	err    error
}

// goBinary returns one program that runs the Go example whose folder is its argument. Any package that
// uses the Kubernetes SDK takes many seconds to compile and link, so an overlay makes one of them all.
func goBinary(t *testing.T) string {
	t.Helper()
	dir := examplesDir(t)
	goExamples.once.Do(func() { goExamples.binary, goExamples.err = linkExamples(dir) })
	must(t, goExamples.err)
	return goExamples.binary
}

func linkExamples(dir string) (string, error) {
	mains, err := filepath.Glob(filepath.Join(dir, "*", "go", "*", "main.go"))
	if err != nil {
		return "", err
	}
	sources := map[string]string{}
	var cases strings.Builder
	for i, file := range mains {
		suffix := strconv.Itoa(i)
		if sources[filepath.Join(dir, "example"+suffix+".go")], err = withSuffix(file, suffix); err != nil {
			return "", err
		}
		fmt.Fprintf(&cases, "%q: main%s,\n", filepath.Dir(file), suffix)
	}
	sources[filepath.Join(dir, "main.go")] = fmt.Sprintf(
		"package main\nimport \"os\"\nfunc main() { map[string]func(){\n%s}[os.Args[1]]() }\n", &cases)

	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, source := range sources {
		overlay.Replace[file] = filepath.Join(scratch, strconv.Itoa(len(overlay.Replace))+".go")
		if err := os.WriteFile(overlay.Replace[file], []byte(source), 0o644); err != nil {
			return "", err
		}
	}
	overlayFile, binary := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "examples")
	if err := os.WriteFile(overlayFile, asJSON(overlay), 0o644); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-gcflags", "-N -l", "-ldflags", "-s -w", "-overlay", overlayFile, "-o", binary, ".")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the examples: %w\n%s", err, output)
	}
	return binary, nil
}

// withSuffix returns a file's source with a suffix on each name that it declares at the top level. The
// engine is still told the file's own lines.
func withSuffix(file, suffix string) (string, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	declared := map[string]bool{}
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			declared[node.Name.Name] = true
			return false
		case *ast.ValueSpec:
			for _, name := range node.Names {
				declared[name.Name] = true
			}
		}
		return true
	})
	renamed, copied := "//line "+file+":1\n", 0
	for node := range ast.Preorder(syntax) {
		if name, ok := node.(*ast.Ident); ok && name != syntax.Name && declared[name.Name] {
			end := int(name.End() - syntax.FileStart)
			renamed, copied = renamed+string(source[copied:end])+suffix, end
		}
	}
	return renamed + string(source[copied:]), nil
}

// asJSON encodes values made of strings, which cannot fail.
func asJSON[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// goHost stands in for Pulumi's Go language host, which the test bed lacks. Like that one it runs the
// program as a process, so that an example may panic or race.
type goHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	binary, dir string
}

// serveGo returns the address, for the CLI's --client flag, of a host that runs the example in dir.
func serveGo(t *testing.T, dir string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, goHost{binary: goBinary(t), dir: dir})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func (goHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: bed.PulumiVersion}, nil
}

func (goHost) GetRequiredPackages(context.Context, *pulumirpc.GetRequiredPackagesRequest) (*pulumirpc.GetRequiredPackagesResponse, error) {
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (h goHost) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	if len(request.Args) == 0 {
		return nil, errors.New("the engine did not send its address")
	}
	program := exec.CommandContext(ctx, h.binary, h.dir)
	for name, value := range map[string]string{
		pulumi.EnvOrganization: request.Organization, pulumi.EnvProject: request.Project, pulumi.EnvStack: request.Stack,
		pulumi.EnvConfig: string(asJSON(request.Config)), pulumi.EnvConfigSecretKeys: string(asJSON(request.ConfigSecretKeys)),
		pulumi.EnvDryRun: strconv.FormatBool(request.DryRun), pulumi.EnvParallel: fmt.Sprint(request.Parallel),
		pulumi.EnvEngine: request.Args[0], pulumi.EnvMonitor: request.MonitorAddress,
	} {
		program.Env = append(program.Env, name+"="+value)
	}
	if output, err := program.CombinedOutput(); err != nil {
		return &pulumirpc.RunResponse{Error: fmt.Sprintf("%v\n%s", err, bytes.TrimSpace(output))}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}
