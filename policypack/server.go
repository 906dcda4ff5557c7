package policypack

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/k8sguard/k8sguard/internal/kube"
)

// server is the SDK's analyzer server, with the stack's description, which that one throws away.
type server struct {
	pulumirpc.AnalyzerServer
	analyzer *analyzer
}

func (s *server) ConfigureStack(
	_ context.Context, request *pulumirpc.AnalyzerStackConfigureRequest,
) (*pulumirpc.AnalyzerStackConfigureResponse, error) {
	s.analyzer.configureStack(&stack{
		organization: request.GetOrganization(), project: request.GetProject(), name: request.GetStack(),
		preview: request.GetDryRun(), verbatimNames: kube.VerbatimNames(request.GetConfig()),
	})
	return &pulumirpc.AnalyzerStackConfigureResponse{}, nil
}

// register serves the analyzer. The three calls that carry resources bypass the SDK's decoding.
func register(registrar grpc.ServiceRegistrar, a *analyzer) {
	service := pulumirpc.Analyzer_ServiceDesc
	service.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		switch method.MethodName {
		case "Analyze":
			service.Methods[i].Handler = handler((*wire).resource, a.Analyze)
		case "AnalyzeStack":
			service.Methods[i].Handler = handler((*wire).stack, a.AnalyzeStack)
		case "Remediate":
			service.Methods[i].Handler = func(any, context.Context, func(any) error, grpc.UnaryServerInterceptor) (any, error) {
				return &pulumirpc.RemediateResponse{}, nil
			}
		}
	}
	registrar.RegisterService(&service, &server{plugin.NewAnalyzerServer(a), a})
}

func handler[T any](read func(*wire, []byte) T, analyze func(context.Context, T) (plugin.AnalyzeResponse, error)) grpc.MethodHandler {
	return func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		// A message with no fields keeps all that it is given as unknown ones.
		var request emptypb.Empty
		if err := decode(&request); err != nil {
			return nil, err
		}
		var w wire
		told := read(&w, request.ProtoReflect().GetUnknown())
		if w.err != nil {
			return nil, w.err
		}
		response, err := analyze(ctx, told)
		return encodeResponse(response), err
	}
}

func encodeResponse(response plugin.AnalyzeResponse) *pulumirpc.AnalyzeResponse {
	encoded := &pulumirpc.AnalyzeResponse{}
	for _, d := range response.Diagnostics {
		level := pulumirpc.EnforcementLevel_ADVISORY
		if d.EnforcementLevel == apitype.Mandatory {
			level = pulumirpc.EnforcementLevel_MANDATORY
		}
		encoded.Diagnostics = append(encoded.Diagnostics, &pulumirpc.AnalyzeDiagnostic{
			PolicyName: d.PolicyName, PolicyPackName: d.PolicyPackName, PolicyPackVersion: d.PolicyPackVersion,
			Message: d.Message, EnforcementLevel: level, Urn: string(d.URN),
		})
	}
	return encoded
}
