package differential

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/live"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/predict"
)

type recording struct {
	t   *testing.T
	dir string
}

func (r recording) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

func (r recording) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	must(r.t, err)
	return content
}

func (r recording) load(name string) *load.Document {
	document, err := load.Read(bytes.NewReader(r.read(name)))
	must(r.t, err)
	return document
}

// reading is what `k8sguard check` makes of a preview. state is the export's file, or "".
func (r recording) reading(preview, state string, env map[string]string) plan {
	var exported *load.Document
	if state != "" {
		exported = r.load(state)
	}
	g, _, err := load.Graph(r.load(preview), exported, env)
	must(r.t, err)
	return planOf(g)
}

// pack drives the pack's own graph from behind the SDK's server, which converts the recorded requests.
type pack struct {
	plugin.Analyzer
	run *live.Run
	// decrypted is nil for a pack that cannot decrypt.
	decrypted   *graph.Snapshot
	createFirst bool

	// arriving has each step as it stood when its resource arrived, which is when a pack can still block it.
	arriving plan
	told     []graph.Resource
}

func (p *pack) Analyze(_ context.Context, told plugin.AnalyzerResource) (plugin.AnalyzeResponse, error) {
	if p.createFirst {
		told.Options.DeleteBeforeReplace = new(false)
	}
	r, err := p.run.Add(told)
	if err != nil {
		return plugin.AnalyzeResponse{}, err
	}
	step := p.run.Graph.Step(r)
	if slices.ContainsFunc(step.Changes, func(c graph.Change) bool { return c.Doubt == graph.Sealed }) {
		p.run.Unseal(step, p.decrypted)
	}
	p.arriving.add(step)
	p.told = append(p.told, *r)
	return plugin.AnalyzeResponse{}, nil
}

func (p *pack) AnalyzeStack(_ context.Context, told []plugin.AnalyzerStackResource) (plugin.AnalyzeResponse, error) {
	return plugin.AnalyzeResponse{}, p.run.Finish(told)
}

func (r recording) replay(env map[string]string, decrypted *graph.Snapshot) *pack {
	requests := func(name string) *bufio.Reader { return bufio.NewReader(bytes.NewReader(r.read(name))) }
	unlimited := protodelim.UnmarshalOptions{MaxSize: -1}
	var configure pulumirpc.AnalyzerStackConfigureRequest
	must(r.t, unlimited.UnmarshalFrom(requests(configureFile), &configure))
	ambient := graph.Ambient{Env: env, VerbatimNames: kube.VerbatimNames(configure.GetConfig())}
	p := &pack{run: live.NewRun(r.load(stateFile).Resources, ambient, !configure.GetDryRun()), decrypted: decrypted}
	server := plugin.NewAnalyzerServer(p)
	for recorded := requests(analyzeFile); ; {
		var request pulumirpc.AnalyzeRequest
		err := unlimited.UnmarshalFrom(recorded, &request)
		if errors.Is(err, io.EOF) {
			break
		}
		must(r.t, err)
		p.createFirst = request.GetOptions().GetDeleteBeforeReplaceDefined() && !request.GetOptions().GetDeleteBeforeReplace()
		_, err = server.Analyze(r.t.Context(), &request)
		must(r.t, err)
	}
	var stack pulumirpc.AnalyzeStackRequest
	must(r.t, unlimited.UnmarshalFrom(requests(analyzeStackFile), &stack))
	_, err := server.AnalyzeStack(r.t.Context(), &stack)
	must(r.t, err)
	return p
}

// informed predicts again from what the pack was told, plus the three options that no pack is told.
// Where that agrees and the pack does not, those options are the cause.
func (r recording) informed(p *pack, e *truth) plan {
	states := map[graph.URN]*engineState{}
	for _, step := range e.registered {
		states[step.URN] = step.NewState
	}
	g := &graph.Graph{Old: r.load(decryptedFile).Resources, New: graph.NewSnapshot(), Ambient: p.run.Graph.Ambient}
	planner := predict.NewPlanner(g)
	for _, told := range p.told {
		if state := states[told.URN]; state != nil {
			told.DeletedWith, told.ReplaceWith, told.ReplaceOnChanges = state.DeletedWith, state.ReplaceWith, graph.ParsePaths(state.ReplaceOnChanges)
		}
		planner.Add(&told)
	}
	planner.Finish()
	return planOf(g)
}
