package gate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

const (
	readme = "README.md"
	uses   = "uses: YOUR-ORG/k8sguard@main"
)

func TestTheReadmeGatesARepositoryWithOldWarnings(t *testing.T) {
	t.Parallel()
	r, pull := newRepository(t, "readme", shop), newPullRequest(t)
	r.Up("--skip-preview").MustSucceed()
	with := decode[[]step](t, manual.Block(t, readme, uses))[0].With
	contains(t, r.runAction(newPullRequest(t), with).want(t, "1").log, "k8sguard: 2 warnings")

	manual.Shell(r.Stack, r.Dir, manual.Block(t, readme, "--update-baseline")).MustSucceed()
	contains(t, r.runAction(pull, with).want(t, "0").log, "no findings (suppressed: 2 by the baseline)")
	if bodies := pull.bodies(); len(bodies) > 0 {
		t.Errorf("a clean pull request got comments: %q", bodies)
	}

	r.edit("resources:\n", "# Every line moves.\nresources:\n")
	r.edit("MODE: slow", "MODE: fast")
	red := r.runAction(pull, with).want(t, "1")
	contains(t, red.log, fmt.Sprintf("::error file=infra/Pulumi.yaml,line=%d,col=3,title=replace-cascade::this update deletes Deployment readme/web", r.line("  settings:")),
		"k8sguard: 1 error (suppressed: 1 by the baseline)")
	steps := []string{"1. **delete** Deployment `readme/web`", "2. **delete** ConfigMap `readme/settings`", "3. **create** ConfigMap", "4. **create** Deployment",
		"```mermaid", "**Fix:** remove `metadata.name` from the ConfigMap"}
	contains(t, strings.Join(pull.bodies(), ""), steps...)
	contains(t, red.summary, steps...)
	contains(t, read(t, filepath.Join(red.outputs["reports"], "k8sguard.sarif")), `"ruleId": "replace-cascade"`)
	if strings.Contains(red.log, "is gone") {
		t.Errorf("the trap that sprang was called gone:\n%s", red.log)
	}

	r.edit("{name: settings, ", "{")
	contains(t, r.runAction(pull, with).want(t, "0").log, "a recorded replace-cascade warning is gone")
	if bodies := pull.bodies(); len(bodies) != 1 || !strings.Contains(bodies[0], "✅ k8sguard: no findings") {
		t.Errorf("the comment did not turn green: %q", bodies)
	}

	cluster := bed.SharedCluster(t)
	mark := cluster.Mark(t)
	r.Up("--skip-preview", "--policy-pack", bed.Product(t).Pack).MustSucceed()
	if deleted := cluster.WritesSince(t, mark, "readme").Deletes().Strings(); !slices.Equal(deleted, []string{"delete configmaps/settings"}) {
		t.Errorf("the fix deleted %v", deleted)
	}
	r.runAction(pull, with).want(t, "0")
}

func TestTheActionReportsFailuresAndSurvivesGitHub(t *testing.T) {
	t.Parallel()
	r, pull := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop")), newPullRequest(t)
	with := map[string]string{"working-directory": "infra", "stack": "absent"}
	contains(t, r.runAction(pull, with).want(t, "2").log, "::error title=k8sguard could not finish::", "no stack named 'absent' found")
	contains(t, strings.Join(pull.bodies(), ""), "❌ k8sguard: could not finish")

	// People's copies of the comment fill the first page.
	pull.change(func() {
		own := pull.comments[0]
		pull.comments = nil
		for id := range 100 {
			pull.comments = append(pull.comments, comment{ID: id, Body: own.Body})
			pull.comments[id].User.Login = "someone"
		}
		own.ID, own.Body = 100, own.Body+"outdated"
		pull.comments = append(pull.comments, own)
	})
	r.runAction(pull, with).want(t, "2")
	if bodies := pull.bodies(); len(bodies) != 101 || bodies[100] != bodies[0] {
		t.Errorf("the action did not find its own comment among %d", len(bodies))
	}

	pull.change(func() { pull.readOnly = true })
	with = map[string]string{"working-directory": "infra", "stack": "dev", "args": "--config 'shop:note=$(false) *'\n--parallel 1"}
	contains(t, r.runAction(pull, with).want(t, "0").log, "::warning title=k8sguard::could not comment", "::warning file=infra/Pulumi.yaml")
	contains(t, read(t, filepath.Join(r.Dir, "Pulumi.dev.yaml")), "shop:note: $(false) *")

	contains(t, r.runAction(pull, map[string]string{"args": "'open"}).want(t, "2").log, "unmatched quote")
	contains(t, r.runAction(pull, map[string]string{"command": "version"}).want(t, "2").log, "must be preview or lint")
}

func TestTheActionBuildsItself(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop"))
	r.Stack = r.WithEnv("PATH=" + pathWithout(t, r.Stack, "k8sguard"))
	with := map[string]string{"working-directory": "infra", "fail-on": "warning", "comment": "false"}
	pull := newPullRequest(t)
	contains(t, r.runAction(pull, with).want(t, "1").log, "k8sguard: 2 warnings")
	if bodies := pull.bodies(); len(bodies) > 0 {
		t.Errorf("commented though told not to: %q", bodies)
	}
}

func pathWithout(t *testing.T, stack *bed.Stack, program string) string {
	path := filepath.SplitList(manual.Shell(stack, t.TempDir(), `printf %s "$PATH"`).MustSucceed().Stdout)
	return strings.Join(slices.DeleteFunc(path, func(dir string) bool {
		found, _ := filepath.Glob(filepath.Join(dir, program))
		return len(found) > 0
	}), string(filepath.ListSeparator))
}

func TestActionlintAcceptsTheActionAndItsDocumentedUse(t *testing.T) {
	t.Parallel()
	manual.Need(t, "actionlint", "shellcheck")
	r := newRepository(t, "", shop)
	text := manual.Read(t, "action.yml")
	r.WriteFile("../k8sguard/action.yml", text)
	documented := strings.Replace(manual.Block(t, "docs/ci.md", uses), uses, "uses: ./k8sguard\n        id: k8sguard", 1)
	r.WriteFile("../.github/workflows/documented.yml", documented+manual.Block(t, "docs/ci.md", "upload-sarif"))

	// actionlint reads a composite action's steps only when they stand in a workflow.
	inputs := map[string]map[string]string{}
	for name := range decode[action](t, text).Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	steps := decode[struct{ Runs struct{ Steps yaml.Node } }](t, text).Runs.Steps
	wrapped, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": &steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.WriteFile("../.github/workflows/steps.yml", string(wrapped))
	manual.Shell(r.Stack, r.root, "actionlint").MustSucceed()
	manual.Shell(r.Stack, bed.Root(t), "shellcheck action/*.sh").MustSucceed()

	r.WriteFile("../.github/workflows/documented.yml", strings.Replace(documented, "fail-on:", "fail_on:", 1))
	contains(t, manual.Shell(r.Stack, r.root, "actionlint").MustFail().Stdout, `input "fail_on" is not defined`)
}

func TestTheGitLabJobWritesItsReports(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "", strings.ReplaceAll(shop, "NAMESPACE", "shop"))
	documented := decode[map[string]struct {
		Script    []string
		Artifacts struct{ Reports map[string]string }
	}](t, manual.Block(t, "docs/ci.md", "codequality"))["k8sguard"]
	if result := manual.Shell(r.Stack, r.root, strings.Join(documented.Script, "\n")); result.ExitCode != 1 {
		t.Fatalf("want exit 1 from %s", result)
	}
	contains(t, read(t, filepath.Join(r.root, documented.Artifacts.Reports["codequality"])), `"path": "infra/Pulumi.yaml"`, fmt.Sprintf(`"begin": %d`, r.line("  web:")))
	contains(t, read(t, filepath.Join(r.root, documented.Artifacts.Reports["junit"])), `failures="2"`)
}
