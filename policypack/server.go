package policypack

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/load"
)

// server is the SDK's analyzer server, with what that one throws away put back.
type server struct {
	pulumirpc.AnalyzerServer
	analyzer *analyzer
}

func newServer(a *analyzer) *server { return &server{plugin.NewAnalyzerServer(a), a} }

func (s *server) ConfigureStack(
	_ context.Context, request *pulumirpc.AnalyzerStackConfigureRequest,
) (*pulumirpc.AnalyzerStackConfigureResponse, error) {
	s.analyzer.configureStack(&stack{
		organization: request.GetOrganization(), project: request.GetProject(), name: request.GetStack(),
		preview: request.GetDryRun(), verbatimNames: kube.VerbatimNames(request.GetConfig()),
	})
	return &pulumirpc.AnalyzerStackConfigureResponse{}, nil
}

// createFirstKey marks the context of a resource that has deleteBeforeReplace: false. That overrides the
// provider, and the SDK's server turns it into unset.
type createFirstKey struct{}

func (s *server) Analyze(ctx context.Context, request *pulumirpc.AnalyzeRequest) (*pulumirpc.AnalyzeResponse, error) {
	if options := request.GetOptions(); options.GetDeleteBeforeReplaceDefined() && !options.GetDeleteBeforeReplace() {
		ctx = context.WithValue(ctx, createFirstKey{}, true)
	}
	return s.AnalyzerServer.Analyze(ctx, request)
}

// AnalyzeStack drops what no rule reads before the SDK converts it.
func (s *server) AnalyzeStack(ctx context.Context, request *pulumirpc.AnalyzeStackRequest) (*pulumirpc.AnalyzeResponse, error) {
	for _, r := range request.GetResources() {
		prune(r.GetProperties(), load.OutputsOf(r.GetType()))
		r.Provider = nil
	}
	return s.AnalyzerServer.AnalyzeStack(ctx, request)
}

func prune(properties *structpb.Struct, selected load.Fields) {
	fields := properties.GetFields()
	if selected == nil || fields[sig.Key] != nil {
		return
	}
	for key, value := range fields {
		if inner, ok := selected[key]; ok {
			prune(value.GetStructValue(), inner)
		} else {
			delete(fields, key)
		}
	}
}

// Remediate is called for every resource, and need not look at any.
func (s *server) Remediate(context.Context, *pulumirpc.AnalyzeRequest) (*pulumirpc.RemediateResponse, error) {
	return &pulumirpc.RemediateResponse{}, nil
}
