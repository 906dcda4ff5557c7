package differential

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// recorderEnv makes the test binary a policy pack that writes what it is told into the named folder.
const recorderEnv = "K8SGUARD_DIFFERENTIAL_RECORDING"

type recorder struct {
	pulumirpc.UnimplementedAnalyzerServer
	dir string
	mu  sync.Mutex
}

func serveRecorder(dir, engine string) error {
	engineGone := make(chan bool)
	if err := rpcutil.Healthcheck(context.Background(), engine, time.Minute, func() { close(engineGone) }); err != nil {
		return err
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: engineGone, Init: func(s *grpc.Server) error {
		pulumirpc.RegisterAnalyzerServer(s, &recorder{dir: dir})
		return nil
	}})
	if err != nil {
		return err
	}
	fmt.Println(handle.Port)
	return <-handle.Done
}

func (r *recorder) append(name string, request proto.Message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := os.OpenFile(filepath.Join(r.dir, name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if _, err := protodelim.MarshalTo(file, request); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

func (*recorder) GetAnalyzerInfo(context.Context, *emptypb.Empty) (*pulumirpc.AnalyzerInfo, error) {
	return &pulumirpc.AnalyzerInfo{Name: "recorder", Version: "1.0.0"}, nil
}

func (*recorder) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (r *recorder) ConfigureStack(_ context.Context, request *pulumirpc.AnalyzerStackConfigureRequest) (*pulumirpc.AnalyzerStackConfigureResponse, error) {
	return &pulumirpc.AnalyzerStackConfigureResponse{}, r.append(configureFile, request)
}

func (r *recorder) Analyze(_ context.Context, request *pulumirpc.AnalyzeRequest) (*pulumirpc.AnalyzeResponse, error) {
	return &pulumirpc.AnalyzeResponse{}, r.append(analyzeFile, request)
}

func (r *recorder) AnalyzeStack(_ context.Context, request *pulumirpc.AnalyzeStackRequest) (*pulumirpc.AnalyzeResponse, error) {
	return &pulumirpc.AnalyzeResponse{}, r.append(analyzeStackFile, request)
}
