// Package stacks tests `k8sguard stacks` and neighbours on real stacks.
package stacks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

func program(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// guard runs k8sguard in the stack's folder, and requires the exit code.
func guard(t *testing.T, s *bed.Stack, exit int, args ...string) bed.Result {
	t.Helper()
	r := s.Run(bed.Product(t).CLI, args...)
	if r.ExitCode != exit {
		t.Fatalf("want exit %d from %s", exit, r)
	}
	return r
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func printsWaves(t *testing.T, r bed.Result, want string) {
	t.Helper()
	if r.Stdout != want {
		t.Fatalf("want the waves\n%sfrom %s", want, r)
	}
}

// documented returns the manual's code block that has the text.
func documented(t *testing.T, language, text string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(bed.Root(t), "docs", "stacks.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("docs/stacks.md has no block with %q", text)
	return ""
}

// In the shop, api is joined to storage by a StackReference, and web only by a claim's name.
func TestThreeStacksComeUpAndDownInTheDerivedOrder(t *testing.T) {
	t.Parallel()
	c := bed.SharedCluster(t)
	c.CreateNamespace(t, "shop")
	storage := bed.NewStack(t, c, "storage", "prod")
	api, web := storage.Sibling("api", "prod"), storage.Sibling("web", "prod")
	all := []*bed.Stack{storage, api, web}
	for _, s := range all {
		s.SetProgram(program(t, s.Project))
	}
	claim := bed.Path("v1", "persistentvolumeclaims", "shop", "data")

	r := guard(t, storage, 0, "stacks", "order", "..")
	printsWaves(t, r, "storage/prod web/prod\napi/prod\n")
	says(t, r.Stderr, "never deployed, so the constant StackReference names in their source are all that is known", "(3 of 3)")

	for _, s := range all {
		s.Up("--skip-preview").MustSucceed()
		record(t, s, "shop/"+s.Project, s.Export())
	}
	up := guard(t, storage, 0, "stacks", "order", "--stack", "prod", "..")
	printsWaves(t, up, "storage/prod\napi/prod web/prod\n")
	says(t, up.Stderr, "having the same name, they are taken to share one")
	says(t, guard(t, storage, 0, "stacks", "check", "..").Stdout,
		"web/Pulumi.yaml:", "the stack web/prod uses PersistentVolumeClaim shop/data of stack storage/prod, with no StackReference to it")

	t.Log("with a neighbour, the update that removes the claim is blocked")
	blocksClaimRemoval(t, c, storage)
	storage.SetProgram(program(t, "storage"))

	t.Log("the manual's loop takes them down, and the same order brings them up")
	script := "PATH='" + filepath.Dir(bed.Product(t).CLI) + "':$PATH; cd ..\n" + documented(t, "sh", "order --destroy")
	storage.Run("sh", "-c", script).MustSucceed()
	if c.Get(t, claim) != nil || len(c.List(t, bed.Path("apps/v1", "deployments", "shop", ""))) > 0 {
		t.Fatal("the loop left objects behind")
	}
	mark := c.Mark(t)
	for id := range strings.FieldsSeq(up.Stdout) {
		all[slices.IndexFunc(all, func(s *bed.Stack) bool { return s.Project+"/prod" == id })].Up("--skip-preview").MustSucceed()
	}
	for _, pod := range c.Pods("shop") {
		if len(pod.Waited) > 0 {
			t.Errorf("a pod of %s had to wait: %v", pod.Workload, pod.Waited)
		}
	}
	if deletes := c.WritesSince(t, mark, "shop").Deletes(); len(deletes) > 0 {
		t.Errorf("coming up deleted %v", deletes)
	}

	t.Log("the wrong order hangs, as the check says beforehand")
	r = guard(t, storage, 1, "stacks", "check", "--destroy", "storage/prod", "..")
	_, shown, _ := strings.Cut(documented(t, "console", "--destroy storage/prod"), "\n")
	says(t, r.Stdout, strings.TrimSuffix(shown, "...\n"), "the destroy will hang on kubernetes.io/pvc-protection, and skipAwait does not help",
		"destroy web/prod first", "destroy api/prod first")
	guard(t, storage, 0, "stacks", "check", "--destroy", "web/prod", "..")
	says(t, storage.Destroy().MustFail().Output(), "timed out", "kubernetes.io/pvc-protection")
	if stuck := c.Get(t, claim); stuck == nil || stuck.Text("metadata", "deletionTimestamp") == "" {
		t.Fatalf("want the claim stuck in deletion, got %v", stuck)
	}
}

func blocksClaimRemoval(t *testing.T, c *bed.Cluster, storage *bed.Stack) {
	pack := []string{"--policy-pack", bed.Product(t).Pack}
	neighbour := func(dir string) {
		storage.WriteFile(".k8sguard.yaml", "version: 1\nstacks:\n  neighbours:\n    - dir: "+dir+"\n")
	}
	blocked := func(r bed.Result, message string) {
		t.Helper()
		if len(r.MustFail().Violations) != 1 || r.Violations[0].Policy != "deleted-while-referenced" || r.Violations[0].Level != "mandatory" {
			t.Fatalf("want one mandatory deleted-while-referenced from %s", r)
		}
		says(t, r.Violations[0].Message, message)
	}
	// An update that deletes nothing does not need its neighbours.
	neighbour("../absent")
	storage.Preview(pack...).MustSucceed()

	withoutClaim, _, _ := strings.Cut(program(t, "storage"), "  data:\n    type:")
	storage.SetProgram(withoutClaim)
	record(t, storage, "shop/storage-without-claim", []byte(storage.Preview(completePreview...).MustSucceed().Stdout))
	blocked(storage.Preview(pack...), "could not check whether a neighbour uses PersistentVolumeClaim shop/data")
	neighbour("../api")
	storage.Preview(pack...).MustSucceed()

	neighbour("..")
	const message = "this update deletes PersistentVolumeClaim shop/data while Deployment shop/web of stack web/prod still uses it"
	says(t, guard(t, storage, 1, "preview").Stdout, message)
	mark := c.Mark(t)
	blocked(storage.Up(pack...), message)
	if deletes := c.WritesSince(t, mark, "shop").Deletes(); len(deletes) > 0 {
		t.Fatalf("the blocked update deleted %v", deletes)
	}
}
