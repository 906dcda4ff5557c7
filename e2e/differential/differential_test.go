// Package differential holds predicted steps to the real engine's, over generated programs and edits.
// docs/prediction.md has the method.
package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var (
	groupCount = flag.Int("groups", 200, "how many edited groups to run, rounded up to whole batches")
	batchSize  = flag.Int("batch", 200, "how many groups go in one stack")
	rounds     = flag.Int("rounds", 1, "how many times each deployed stack is edited, each time afresh")
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first stack; each further one has the next")
	recordings = flag.String("recordings", "", "a folder that keeps each batch's recording, so that it is judged again without the engine")
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(recorderEnv); dir != "" {
		if err := serveRecorder(dir, os.Args[len(os.Args)-1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(bed.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPredictionsAgreeWithTheEngine(t *testing.T) {
	folder := *recordings
	if folder == "" {
		folder = t.TempDir()
	}
	counts := tally{}
	for done, seed := 0, *firstSeed; done < *groupCount; done, seed = done+*batchSize**rounds, seed+1 {
		t.Run(fmt.Sprint("seed ", seed), func(seeded *testing.T) {
			var deployed *deployment
			for round := 0; round < *rounds && done+round**batchSize < *groupCount; round++ {
				b, dir := generate(seed, round, *batchSize), filepath.Join(folder, fmt.Sprintf("%d.%d", seed, round))
				recorded := recording{seeded, dir}.has(batchFile)
				if !recorded && deployed == nil {
					deployed = deploy(seeded, b)
				}
				seeded.Run(fmt.Sprint("round ", round), func(t *testing.T) {
					if !recorded {
						// A preview with no flags costs as much again, so only some batches have one.
						deployed.record(t, b, dir, round == 0 && seed%3 == 1)
					}
					judge(t, recording{t, dir}, counts)
				})
			}
		})
	}
	t.Log(counts)
	for _, name := range counts.missing() {
		t.Errorf("agreement says too little: no group had a case of %q", name)
	}
}

func judge(t *testing.T, r recording, counts tally) {
	var b batch
	must(t, json.Unmarshal(r.read(batchFile), &b))
	e := readTruth(t, r.read(previewFile), r.read(stateFile))
	counts.observe(&b, e)

	p := r.replay(b.Env, r.load(decryptedFile).Resources)
	// untold has the groups whose edits changed an option that no pack is told.
	untold := e.untold()
	check := func(v view, excused map[int]string) {
		differences := e.differences(v)
		counts.add(agreement, v.name+": groups", len(b.Groups))
		for _, index := range slices.Sorted(maps.Keys(differences)) {
			if limit := excused[index]; limit != "" {
				counts.add(agreement, v.name+": limit, "+limit, 1)
				continue
			}
			counts.add(agreement, v.name+": wrong", 1)
			slices.Sort(differences[index])
			t.Errorf("%s, group %d:\n%s\n%s", v.name, index, strings.Join(differences[index], "\n"), b.describe(index))
		}
	}
	// This view has no excuse, so an excused group is wrong for want of those options alone.
	check(view{name: "predictor told every option", plan: r.informed(p, e)}, nil)
	check(view{name: "pack in Analyze", plan: p.arriving, early: true}, untold)
	check(view{name: "pack in AnalyzeStack", plan: planOf(p.run.Graph)}, untold)
	check(view{name: "pack that cannot decrypt", plan: r.replay(b.Env, nil).arriving, early: true, sealed: true}, b.withSecretMoves(untold))
	check(view{name: "complete preview and state", plan: r.reading(previewFile, stateFile, b.Env)}, nil)
	check(view{name: "complete preview alone", plan: r.reading(previewFile, "", b.Env), stateless: true}, nil)
	if r.has(shortPreviewFile) {
		check(view{name: "short preview and state", plan: r.reading(shortPreviewFile, stateFile, b.Env), short: true}, nil)
	}
}

// untold names, for each group that has one, the edited options that a pack knows only from the previous state.
func (e *truth) untold() map[int]string {
	renamed := map[graph.URN]graph.URN{}
	for s, step := range e.registered {
		renamed[s.urn] = step.URN
	}
	same := func(old, current graph.URN) bool { return old == current || (current != "" && renamed[old] == current) }
	untold := map[int]string{}
	for s, step := range e.registered {
		switch old, current := e.old[s], step.NewState; {
		case old == nil:
		case !same(old.DeletedWith, current.DeletedWith) || !slices.EqualFunc(old.ReplaceWith, current.ReplaceWith, same):
			untold[s.group()] = "deletedWith or replaceWith edited"
		case !slices.Equal(old.ReplaceOnChanges, current.ReplaceOnChanges) && untold[s.group()] == "":
			untold[s.group()] = "replaceOnChanges edited"
		}
	}
	return untold
}

// withSecretMoves adds the groups in which a member moves to or from a provider whose kubeconfig is secret.
func (b *batch) withSecretMoves(excused map[int]string) map[int]string {
	excused = maps.Clone(excused)
	for _, p := range b.Providers[before] {
		for index, g := range b.Groups {
			for _, m := range g.Members[after] {
				if was := find(g.Members[before], m.Key); p.Secret && was != nil && (was.Provider == p.Role) != (m.Provider == p.Role) {
					excused[index] = "secret kubeconfig"
				}
			}
		}
	}
	return excused
}

// describe prints a group for a failure's message: the members before, then those that are edited or new.
func (b *batch) describe(index int) string {
	if index == shared {
		return fmt.Sprintf("providers: %+v", b.Providers)
	}
	g := b.Groups[index]
	var lines, order []string
	for version, sign := range []string{"- ", "+ "} {
		for _, m := range g.Members[version] {
			encoded, _ := json.Marshal(m)
			if line := strings.ReplaceAll(string(encoded), `"`, ""); !slices.Contains(lines, "- "+line) {
				lines = append(lines, sign+line)
			}
			if version == after {
				order = append(order, m.Name)
			}
		}
	}
	return fmt.Sprintf("%s\nedits %q, then registered as %s", strings.Join(lines, "\n"), g.Edits, order)
}
