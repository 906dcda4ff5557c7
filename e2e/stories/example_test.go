package stories

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

// sdkVersion is the provider that the examples' SDK asks for.
const sdkVersion = "4.32.0"

// scratch holds what the tests build.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "k8sguard-stories-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := bed.Main(m)
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func examplesDir(t *testing.T) string { return filepath.Join(bed.Root(t), "examples") }

// An example is one project under examples, run in its own folder with a stack and a namespace of its own.
type example struct {
	*testing.T
	story, language string
	cluster         *bed.Cluster
	stack           *bed.Stack
	namespace       string
	// configFile keeps the stack's settings out of the checkout.
	configFile string
	client     []string
	session    strings.Builder
}

// tell runs a variant of a story once for each language that it is written in.
func tell(t *testing.T, story, variant string, test func(*example)) {
	t.Helper()
	projects, err := filepath.Glob(filepath.Join(examplesDir(t), story, "*", variant))
	if len(projects) == 0 {
		t.Fatalf("no example %s/*/%s: %v", story, variant, err)
	}
	for _, project := range projects {
		language := filepath.Base(filepath.Dir(project))
		t.Run(variant+"-"+language, func(t *testing.T) {
			t.Parallel()
			e := &example{T: t, story: story, language: language, cluster: bed.SharedCluster(t), namespace: story + "-" + language + "-" + variant}
			e.cluster.CreateNamespace(t, e.namespace)
			e.stack = bed.NewStack(t, e.cluster, story, "dev")
			e.stack.InstallProvider(sdkVersion)
			e.configFile = filepath.Join(e.stack.Dir, "Pulumi.dev.yaml")
			e.enter(variant)
			e.configure("kubernetes:namespace", e.namespace)
			test(e)
		})
	}
}

func (e *example) isGo() bool { return e.language == "go" }

// enter makes a variant of the story the stack's program.
func (e *example) enter(variant string) {
	e.stack.Dir = filepath.Join(examplesDir(e.T), e.story, e.language, variant)
	if e.isGo() {
		e.client = []string{"--client", serveGo(e.T, e.stack.Dir)}
	}
}

func (e *example) flags(flags ...string) []string {
	return slices.Concat(e.client, []string{"--config-file", e.configFile}, flags)
}

func (e *example) configure(args ...string) {
	e.Helper()
	e.stack.Pulumi(append([]string{"config", "set", "--config-file", e.configFile}, args...)...).MustSucceed()
}

// edit changes the stack's configuration, as a step of the story.
func (e *example) edit(args ...string) {
	e.Helper()
	e.configure(args...)
	e.record(command("pulumi config set", args), "")
}

// deploy brings the stack to where the story starts.
func (e *example) deploy() {
	e.Helper()
	e.stack.Up(e.flags("--skip-preview")...).MustSucceed()
}

// update runs pulumi up, and returns what the API server saw, with generated suffixes as *.
func (e *example) update(flags ...string) (bed.Result, []string) {
	e.Helper()
	mark := e.cluster.Mark(e)
	result := e.stack.Up(e.flags(append(flags, "--skip-preview")...)...)
	writes := lastOfEach(e.cluster.WritesSince(e, mark, e.namespace).Strings())
	e.record(command("pulumi up --skip-preview", flags), policies(result))
	e.observe("exit code %d; the API server saw:", result.ExitCode)
	for i, write := range writes {
		e.observe("  %s", write)
		writes[i] = generatedSuffix.ReplaceAllString(write, "-*")
	}
	if len(writes) == 0 {
		e.observe("  no writes")
	}
	return result, writes
}

// lastOfEach keeps the last request of an update that the provider makes with several.
func lastOfEach(requests []string) (writes []string) {
	for i, request := range requests {
		if i+1 == len(requests) || strings.TrimPrefix(requests[i+1], "refused ") != request {
			writes = append(writes, request)
		}
	}
	return writes
}

// up runs an update without the pack, which must succeed and make exactly these writes.
func (e *example) up(writes ...string) {
	e.Helper()
	result, got := e.update()
	result.MustSucceed()
	e.want("writes", got, writes)
}

// upClean is up for a repaired twin: check finds nothing, nor does the pack in the preview or the update.
func (e *example) upClean(flags []string, writes ...string) {
	e.Helper()
	pack := []string{"--policy-pack", bed.Product(e).Pack}
	preview := e.stack.Preview(e.flags(slices.Concat(completePreview, pack, flags)...)...).MustSucceed()
	e.want("pack's findings in the preview", violations(preview), nil)
	e.want("check's findings", e.checkPreview(preview, flags), nil)
	result, got := e.update(append(pack, flags...)...)
	e.want("pack's findings in the update", violations(result.MustSucceed()), nil)
	e.want("writes", got, writes)
}

// pack previews with the policy pack, and returns its findings as "error RULE" or "warning RULE".
func (e *example) pack(flags ...string) []string {
	e.Helper()
	flags = append([]string{"--policy-pack", bed.Product(e).Pack}, flags...)
	result := e.stack.Preview(e.flags(flags...)...)
	found := violations(result)
	if (result.ExitCode != 0) != hasError(found) {
		e.Fatalf("the exit code does not go with the findings %q: %s", found, result)
	}
	e.record(command("pulumi preview", flags), policies(result))
	return found
}

func violations(result bed.Result) (found []string) {
	for _, v := range result.Violations {
		found = append(found, map[string]string{"mandatory": "error", "advisory": "warning"}[v.Level]+" "+v.Policy)
	}
	slices.Sort(found)
	return found
}

func hasError(found []string) bool {
	return slices.ContainsFunc(found, func(f string) bool { return strings.HasPrefix(f, "error ") })
}

var completePreview = []string{"--json", "--show-sames", "--show-replacement-steps", "--show-reads"}

func (e *example) preview(flags ...string) bed.Result {
	e.Helper()
	return e.stack.Preview(e.flags(slices.Concat(completePreview, flags)...)...)
}

// check previews, and returns what k8sguard check finds.
func (e *example) check(flags ...string) []string {
	e.Helper()
	return e.checkPreview(e.preview(flags...).MustSucceed(), flags)
}

func (e *example) checkPreview(preview bed.Result, flags []string) []string {
	e.Helper()
	file := filepath.Join(e.TempDir(), "preview.json")
	must(e.T, os.WriteFile(file, []byte(preview.Stdout), 0o644))
	return e.k8sguard(command("pulumi preview $COMPLETE", flags)+" | k8sguard check -", "check", file)
}

// lint holds a Go example to the given findings.
func (e *example) lint(want ...string) {
	e.Helper()
	if e.isGo() {
		e.want("lint's findings", e.k8sguard("k8sguard lint", "lint"), want)
	}
}

func (e *example) k8sguard(shown string, args ...string) (found []string) {
	e.Helper()
	file := filepath.Join(e.TempDir(), "report.json")
	result := e.stack.Run(bed.Product(e).CLI, append(args, "--paths", "relative", "--format", "text", "--format", "json="+file)...)
	var report struct {
		Findings []struct{ Rule, Severity string }
	}
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, &report) != nil {
		e.Fatalf("no report from %s", result)
	}
	for _, f := range report.Findings {
		found = append(found, f.Severity+" "+f.Rule)
	}
	if result.ExitCode != map[bool]int{true: 1}[hasError(found)] {
		e.Fatalf("the exit code does not go with the findings %q: %s", found, result)
	}
	e.record(shown, result.Output())
	slices.Sort(found)
	return found
}

// reported holds both the pack and check to one finding.
func (e *example) reported(finding string, flags ...string) {
	e.Helper()
	e.want("pack's findings", e.pack(flags...), []string{finding})
	e.want("check's findings", e.check(flags...), []string{finding})
}

func (e *example) unreported() {
	e.Helper()
	e.want("pack's findings", e.pack(), nil)
	e.want("check's findings", e.check(), nil)
}

func (e *example) want(what string, got, want []string) {
	e.Helper()
	if !slices.Equal(got, want) {
		e.Errorf("%s: got %q, want %q, after\n%s", what, got, want, &e.session)
	}
}

// pod waits until a workload has exactly one running pod, and returns it.
func (e *example) pod(workload string) (pod bed.Pod) {
	e.Helper()
	bed.Eventually(e, func() error {
		running := slices.DeleteFunc(e.cluster.Pods(e.namespace), func(p bed.Pod) bool {
			return !p.Running() || generatedSuffix.ReplaceAllString(p.Workload, "") != workload
		})
		if len(running) != 1 {
			return fmt.Errorf("want one running pod of %s, have %+v", workload, running)
		}
		pod = running[0]
		return nil
	})
	return pod
}

const unset = "(unset)"

// getenv returns a variable of a workload's running pod.
func (e *example) getenv(workload, name string) string {
	e.Helper()
	if value, ok := e.pod(workload).Getenv(name); ok {
		return value
	}
	return unset
}

func (e *example) wantEnv(workload, name, want string) {
	e.Helper()
	got := e.getenv(workload, name)
	e.want(name, []string{got}, []string{want})
	e.observe("the pod of %s has %s=%s", workload, name, got)
}
