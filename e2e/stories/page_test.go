package stories

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

var update = flag.Bool("update", false, "rewrite the output in docs/stories.md")

func command(name string, args []string) string {
	return strings.Join(append([]string{name}, args...), " ")
}

// record adds a command and its output to the session.
func (e *example) record(command, output string) {
	if e.session.Len() > 0 && !strings.HasPrefix(lastLine(e.session.String()), "$") {
		e.session.WriteString("\n")
	}
	fmt.Fprintf(&e.session, "$ %s\n", command)
	if output = strings.TrimSpace(output); output != "" {
		e.session.WriteString(output + "\n")
	}
}

func lastLine(text string) string {
	text = strings.TrimSuffix(text, "\n")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// observe adds to the session what the test saw in the cluster, or did to it.
func (e *example) observe(format string, args ...any) {
	fmt.Fprintf(&e.session, "# "+format+"\n", args...)
}

var policiesSection = regexp.MustCompile(`(?m)^Policies:\n(?:(?: .*)?\n)*`)

// policies returns the part of Pulumi's output that is about policy packs.
func policies(result bed.Result) string { return policiesSection.FindString(result.Stdout) }

var (
	generatedSuffix = regexp.MustCompile(`-[0-9a-f]{8}\b`)
	packHeading     = regexp.MustCompile(`k8sguard@v\S+( \(local: .*\))?`)
	trailingSpace   = regexp.MustCompile(`(?m) +$`)
)

// normalised returns the session without what differs between runs and machines.
func (e *example) normalised() string {
	text := packHeading.ReplaceAllString(e.session.String(), "k8sguard")
	text = strings.NewReplacer(
		bed.Product(e).Pack, `"$PACK"`, e.namespace, "shop",
		strings.TrimPrefix(e.stack.Dir, bed.Root(e)+"/")+"/", "",
	).Replace(text)
	suffixes := map[string]string{}
	text = generatedSuffix.ReplaceAllStringFunc(text, func(suffix string) string {
		if suffixes[suffix] == "" {
			suffixes[suffix] = "-" + strings.Repeat(string(rune('a'+len(suffixes))), 8)
		}
		return suffixes[suffix]
	})
	return trailingSpace.ReplaceAllString(text, "")
}

var pageLock sync.Mutex

// publish ends a session. That of the given language is held to the block in docs/stories.md that follows
// <!-- STORY NAME -->.
func (e *example) publish(language, name string) {
	e.Helper()
	defer e.session.Reset()
	if e.language != language || e.Failed() {
		e.Logf("%s:\n%s", name, e.normalised())
		return
	}
	pageLock.Lock()
	defer pageLock.Unlock()
	file := filepath.Join(bed.Root(e), "docs", "stories.md")
	page, err := os.ReadFile(file)
	must(e.T, err)
	opening := fmt.Sprintf("<!-- %s %s -->\n```console\n", e.story, name)
	before, rest, found := strings.Cut(string(page), opening)
	shown, after, closed := strings.Cut(rest, "```\n")
	if !found || !closed {
		e.Fatalf("docs/stories.md has no block that starts with\n%s", opening)
	}
	if *update {
		must(e.T, os.WriteFile(file, []byte(before+opening+e.normalised()+"```\n"+after), 0o644))
	} else if diff := cmp.Diff(shown, e.normalised()); diff != "" {
		e.Errorf("docs/stories.md is out of date at %q; run go test ./stories -update in e2e (-page +run):\n%s", e.story+" "+name, diff)
	}
}
