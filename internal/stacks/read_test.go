//go:build unix

package stacks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/internal/config"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/stacks"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
	"github.com/k8sguard/k8sguard/rules"
)

// scriptedPulumi answers from files in the project's folder, and logs each export. The tests in
// e2e/stacks run the real one.
const scriptedPulumi = `#!/bin/sh
[ -f hang ] && exec sleep 600
[ -f broken ] && { cat broken >&2; exit 255; }
[ "$2" = ls ] && exec cat list
for arg; do case $arg in --stack=*) stack=${arg#--stack=};; esac; done
echo "start ${PWD##*/}/$stack" >> "$LOG"
cat "${stack##*/}.state" || exit
echo end >> "$LOG"
`

func write(path, content string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o755))
}

// project makes a project in the folder of its name, whose stacks have the recorded state of the shop's.
func project(name string, stackNames ...string) {
	write(name+"/Pulumi.yaml", "name: "+name+"\nruntime: {name: yaml}\n")
	var list []string
	for _, stack := range stackNames {
		list = append(list, fmt.Sprintf(`{"name": %q}`, stack))
		state := string(must(os.ReadFile(filepath.Join(shop, name+".json"))))
		stack = filepath.Base(stack)
		write(name+"/"+stack+".state", strings.NewReplacer("pulumi:prod:", "pulumi:"+stack+":", `"uid":"`, `"uid":"`+stack).Replace(state))
	}
	write(name+"/list", "Logged in\n["+strings.Join(list, ",")+"]")
}

var shop = must(filepath.Abs("../../testdata/stacks/shop"))

// workspace moves to an empty folder, and returns a function that reads the log of exports.
func workspace(t *testing.T) func() string {
	bin := t.TempDir()
	write(bin+"/pulumi", scriptedPulumi)
	write(bin+"/log", "")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("LOG", bin+"/log")
	t.Chdir(t.TempDir())
	return func() string { return string(must(os.ReadFile(bin + "/log"))) }
}

func names(set *stacks.Set) string { return strings.Join(stackgraph.Names(set.Stacks()), " ") }

func says(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in: %v", part, got)
		}
	}
}

func TestSearchFindsEachStackOnce(t *testing.T) {
	log := workspace(t)
	project("storage", "dev", "prod")
	project("web", "dev", "acme/prod")
	project("api", "dev")
	write("new/Pulumi.yml", "{name: new, runtime: go, stackConfigDir: settings}")
	write("new/settings/Pulumi.prod.yml", "")
	write("new/settings/Pulumi.prod.deploy.yml", "")
	write("new/list", "[]")
	write("web/Pulumi.prod.yaml", "")
	write("web/node_modules/x/Pulumi.yaml", "broken: [")
	write("template/Pulumi.yaml", "name: ${PROJECT}")
	only := []string{"pr*"}
	set, err := stacks.Read(t.Context(), stacks.Request{Parallel: 1, Places: []stacks.Place{{Path: ".", Only: only}, {Path: "web", Only: only}}})
	if err != nil || names(set) != "new/prod storage/prod web/prod" || !set.Members[0].Undeployed || set.Members[1].Undeployed {
		t.Fatalf("got %s, %v", names(set), err)
	}
	if want := "start storage/prod\nend\nstart web/acme/prod\nend\n"; log() != want {
		t.Errorf("exports:\n%swant one at a time:\n%s", log(), want)
	}
	says(t, set.Notes, "having no stack that was asked for: api", "count as never deployed: new/prod")
}

func TestEveryFailureIsNamed(t *testing.T) {
	workspace(t)
	project("storage", "prod")
	project("web", "prod", "dev", "acme/dev")
	project("api", "prod")
	write("web/prod.state", `{"version": 3, "deployment": {"resources": [`)
	write("api/broken", "error: cannot open postgres://me:hunter2@db/state?password=hunter2")
	write("torn/Pulumi.yaml", "name: [")
	write("odd/Pulumi.yaml", "name: a b")
	write("hostile.json", strings.ReplaceAll(string(must(os.ReadFile("storage/prod.state"))), "::storage::", "::$(x) y::"))
	request := stacks.Request{}
	for _, path := range []string{".", "absent.json", "hostile.json", filepath.Join(shop, "storage-without-claim.json"), t.TempDir()} {
		request.Places = append(request.Places, stacks.Place{Path: path})
	}
	set, err := stacks.Read(t.Context(), request)
	says(t, err, "the stack web/prod in web", "truncated", "the project api in api", "postgres://db/state", "torn/Pulumi.yaml", "odd/Pulumi.yaml",
		"absent.json", "which Pulumi does not allow", "is a preview", "there is no Pulumi project in", "two stacks called web/dev")
	if strings.Contains(fmt.Sprint(err), "hunter2") || names(set) != "storage/prod web/dev" {
		t.Errorf("got %s, %v", names(set), err)
	}
}

func TestAHungCommandTimesOut(t *testing.T) {
	workspace(t)
	project("web", "prod")
	write("web/hang", "")
	_, err := stacks.Read(t.Context(), stacks.Request{Places: []stacks.Place{{Path: "."}}, Timeout: 50 * time.Millisecond})
	says(t, err, "the project web", "it took more than 50ms")
}

func TestNeighboursAreReadOnlyWhenNeeded(t *testing.T) {
	log := workspace(t)
	project("storage", "prod")
	project("web", "dev", "prod")
	check := func(file string, neighbour config.Neighbour) (string, error) {
		c := &config.Config{File: must(filepath.Abs(config.FileName))}
		c.Stacks = config.Stacks{Neighbours: []config.Neighbour{neighbour}, Clusters: map[string][]string{"p": {"*/prod"}, "d": {"*/dev"}}}
		g, _, err := load.Graph(must(load.File(filepath.Join(shop, file), nil)), nil, nil)
		must(0, err)
		var options rules.Options
		neighbours := stacks.AddNeighbours(t.Context(), c, &options)
		var found []string
		for _, f := range rules.Check(g, options) {
			found = append(found, fmt.Sprintf("%s %s", f.Severity, f.Message))
		}
		return strings.Join(found, "\n"), neighbours.Err()
	}
	if found, err := check("storage.json", config.Neighbour{Dir: "."}); found != "" || err != nil || log() != "" {
		t.Errorf("with no removal: %q, %v, exports %q", found, err, log())
	}
	const removal = "storage-without-claim.json"
	found, err := check(removal, config.Neighbour{Dir: "."})
	says(t, found, "error this update deletes PersistentVolumeClaim shop/data while Deployment shop/web of stack web/prod")
	if err != nil || log() != "start web/prod\nend\n" {
		t.Errorf("%v; want neither the stack itself nor another cluster's exported: %q", err, log())
	}
	for _, unreadable := range []config.Neighbour{{Dir: "web", Stack: "prdo"}, {Dir: "absent"}, {Export: "absent.json"}} {
		found, err = check(removal, unreadable)
		says(t, found, "error could not check whether a neighbour uses PersistentVolumeClaim shop/data")
		says(t, err, "not every neighbour was checked")
	}
}
