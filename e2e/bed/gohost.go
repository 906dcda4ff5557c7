package bed

import (
	"context"
	"errors"
	"net"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// WithGo returns the same stack with a Go program that runs in this process. Unlike Inline it is
// driven by Preview and Up, so any flag can be given, --json included.
func (s *Stack) WithGo(program pulumi.RunFunc) *Stack {
	s.t.Helper()
	s.WriteFile("Pulumi.yaml", "name: "+s.Project+"\nruntime: go\n")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, goHost{program: program})
	go func() { _ = server.Serve(listener) }()
	s.t.Cleanup(server.Stop)
	changed := *s
	changed.host = listener.Addr().String()
	return &changed
}

// goHost is the part of a language host that the CLI's --client flag needs.
type goHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	program pulumi.RunFunc
}

func (goHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: PulumiVersion}, nil
}

func (goHost) GetRequiredPackages(context.Context, *pulumirpc.GetRequiredPackagesRequest) (*pulumirpc.GetRequiredPackagesResponse, error) {
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (h goHost) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	if len(request.Args) == 0 {
		return nil, errors.New("the engine did not send its address")
	}
	run, err := pulumi.NewContext(ctx, pulumi.RunInfo{
		Organization: request.Organization, Project: request.Project, Stack: request.Stack,
		Config: request.Config, ConfigSecretKeys: request.ConfigSecretKeys,
		DryRun: request.DryRun, Parallel: request.Parallel,
		EngineAddr: request.Args[0], MonitorAddr: request.MonitorAddress,
	})
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.RunResponse{}
	if err := errors.Join(pulumi.RunWithContext(run, h.program), run.Close()); err != nil {
		response.Error = err.Error()
	}
	return response, nil
}
