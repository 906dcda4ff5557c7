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
	groupCount = flag.Int("groups", 200, "how many groups to run")
	batchSize  = flag.Int("batch", 200, "how many groups go in one stack")
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first batch; each further one has the next")
	recordings = flag.String("recordings", "", "a folder that keeps each batch's recording, so that it is judged again without the engine")
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(recorderEnv); dir != "" {
		if err := serveRecorder(dir); err != nil {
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
	for done, seed := 0, *firstSeed; done < *groupCount; done, seed = done+*batchSize, seed+1 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := recording{t, filepath.Join(folder, fmt.Sprint(seed))}
			if !r.has(batchFile) {
				record(t, generate(seed, min(*batchSize, *groupCount-done)), r.dir)
			}
			judge(t, r, counts)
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
				counts.add(agreement, v.name+": not told "+limit, 1)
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
			untold[s.group()] = "deletedWith or replaceWith"
		case !slices.Equal(old.ReplaceOnChanges, current.ReplaceOnChanges) && untold[s.group()] == "":
			untold[s.group()] = "replaceOnChanges"
		}
	}
	return untold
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
