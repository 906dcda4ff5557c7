package differential

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/load"
)

// The files of a batch's recording. batchFile is written last, and so marks a whole one.
const (
	stateFile        = "state.json"
	decryptedFile    = "decrypted.json"
	previewFile      = "preview.json"
	shortPreviewFile = "short-preview.json"
	configureFile    = "configure.pb"
	analyzeFile      = "analyze.pb"
	analyzeStackFile = "analyze-stack.pb"
	batchFile        = "batch.json"
)

// A deployment is a batch's first program, deployed to a cluster of its own.
type deployment struct {
	stack            *bed.Stack
	kubeconfigs      [2]string
	state, decrypted []byte
}

func deploy(t *testing.T, b batch) *deployment {
	cluster, kubeconfigs := startCluster(t)
	stack := bed.NewStack(t, cluster, project, stackName)
	stack = stack.WithEnv("KUBECONFIG="+stack.WriteFile("kubeconfig", kubeconfigs[0]), "PULUMI_SKIP_CHECKPOINTS=true",
		"PULUMI_K8S_CLIENT_QPS=5000", "PULUMI_K8S_CLIENT_BURST=5000", "GOGC=400")
	for name, value := range b.Env {
		stack = stack.WithEnv(name + "=" + value)
	}
	if b.Verbatim {
		stack.Pulumi("config", "set", "--path", "pulumi:autonaming.mode", "verbatim").MustSucceed()
	}
	up := stack.WithGo(b.program(before, kubeconfigs)).Up("--skip-preview", "--suppress-progress", "--diff").MustSucceed()
	t.Logf("the deployment took %v, %v of it in the engine and the providers", up.Elapsed, up.CPU)
	stack.Pulumi("stack", "import", "--file", stack.WriteFile(stateFile, string(b.withMishaps(t, stack.Export())))).MustSucceed()
	return &deployment{stack, kubeconfigs, stack.Export(), stack.Export("--show-secrets")}
}

// record previews a batch's second program with the recorder as a pack, and if short is set also with no flags.
func (d *deployment) record(t *testing.T, b batch, dir string, short bool) {
	must(t, os.RemoveAll(dir))
	must(t, os.MkdirAll(dir, 0o755))
	save := func(name string, content []byte) { must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600)) }
	save(stateFile, d.state)
	save(decryptedFile, d.decrypted)

	self, err := os.Executable()
	must(t, err)
	stack := d.stack.For(t).WithEnv(recorderEnv + "=" + dir).WithGo(b.program(after, d.kubeconfigs))
	preview := stack.Preview(append(strings.Fields(load.CompletePreviewFlags), "--json", "--policy-pack", self)...)
	save(previewFile, []byte(preview.Stdout))
	if preview.ExitCode != 0 {
		t.Fatalf("the preview failed: %s%q", preview.Stderr, recording{t, dir}.load(previewFile).Errors)
	}
	t.Logf("the preview took %v, %v of it in the engine and the providers", preview.Elapsed, preview.CPU)
	if short {
		save(shortPreviewFile, []byte(stack.Preview("--json").MustSucceed().Stdout))
	}

	described, err := json.Marshal(b)
	must(t, err)
	save(batchFile, described)
}

// What an interrupted update or `pulumi state taint` leaves in state.
var mishaps = []string{"taint", "pendingReplacement", "initErrors", "delete"}

// withMishaps marks the exported resources that have one. The rest of the export passes through untouched.
func (b *batch) withMishaps(t *testing.T, export []byte) []byte {
	wanted := map[string]string{}
	for _, g := range b.Groups {
		for _, m := range g.Members[before] {
			wanted[`"`+urnOf(g.Members[before], &m)+`"`] = m.Mishap
		}
	}
	type fields = map[string]json.RawMessage
	var document, state fields
	var resources, marked []fields
	must(t, json.Unmarshal(export, &document))
	must(t, json.Unmarshal(document["deployment"], &state))
	must(t, json.Unmarshal(state["resources"], &resources))
	for _, r := range resources {
		marked = append(marked, r)
		switch mishap := wanted[string(r["urn"])]; mishap {
		case "":
		case "initErrors":
			r[mishap] = json.RawMessage(`["it never became ready"]`)
		case "delete":
			condemned := maps.Clone(r)
			condemned[mishap], condemned["id"] = json.RawMessage("true"), json.RawMessage(`"`+condemnedID+`"`)
			marked = append(marked, condemned)
		default:
			r[mishap] = json.RawMessage("true")
		}
	}
	encode := func(v any) json.RawMessage {
		encoded, err := json.Marshal(v)
		must(t, err)
		return encoded
	}
	state["resources"] = encode(marked)
	document["deployment"] = encode(state)
	return encode(document)
}

// condemnedID is the id of every old half of a replacement that still awaits deletion.
const condemnedID = "default/condemned"
