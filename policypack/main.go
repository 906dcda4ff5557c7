package policypack

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"google.golang.org/grpc"

	"github.com/k8sguard/k8sguard/internal/version"
)

const usage = `This is a Pulumi policy pack, which Pulumi starts by itself:

    pulumi preview --policy-pack "$(which pulumi-analyzer-k8sguard)"
`

// Main serves the pack as the engine's plugin, and exits when the engine is gone.
func Main() {
	// The engine calls one resource at a time, so idle threads and early collections only cost CPU.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	if slices.Equal(args, []string{"--version"}) || slices.Equal(args, []string{"version"}) {
		fmt.Fprintln(stdout, packName, version.String())
		return 0
	}
	engine := engineAddress(args)
	if engine == "" {
		fmt.Fprint(stderr, usage)
		return 2
	}
	if err := serve(engine, stdout); err != nil {
		fmt.Fprintln(stderr, packName+":", err)
		return 2
	}
	return 0
}

// engineAddress is the last host:port. With -v or tracing, the engine's own flags come before it.
func engineAddress(args []string) string {
	for _, arg := range slices.Backward(args) {
		if _, _, err := net.SplitHostPort(arg); err == nil {
			return arg
		}
	}
	return ""
}

// engineCheckInterval is how soon a pack notices an engine that was killed.
const engineCheckInterval = time.Minute

const window = 4 << 20

func serve(engine string, stdout io.Writer) error {
	a := newAnalyzer()
	defer a.cancel()
	engineGone := make(chan bool)
	if err := rpcutil.Healthcheck(context.Background(), engine, engineCheckInterval, func() { close(engineGone) }); err != nil {
		return fmt.Errorf("cannot watch the engine: %w", err)
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{
		Cancel: engineGone,
		// Fixed windows spare the ping with which gRPC otherwise sizes them, once for each of thousands of calls.
		Options: []grpc.ServerOption{grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.NumStreamWorkers(1)},
		Init: func(s *grpc.Server) error {
			register(s, a)
			return nil
		},
	})
	if err != nil {
		return fmt.Errorf("cannot listen on loopback: %w", err)
	}
	fmt.Fprintln(stdout, handle.Port)
	return <-handle.Done
}
