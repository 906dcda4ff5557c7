package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
)

const token = "token-of-the-job"

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"user"`
}

// pullRequest stands in for GitHub's API for the comments of pull request 7.
type pullRequest struct {
	url      string
	mu       sync.Mutex
	comments []comment
	readOnly bool
}

func newPullRequest(t *testing.T) *pullRequest {
	p, mux := &pullRequest{}, http.NewServeMux()
	mux.HandleFunc("GET /repos/acme/shop/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		_ = json.NewEncoder(w).Encode(append([]comment{}, p.comments[min((page-1)*size, len(p.comments)):min(page*size, len(p.comments))]...))
	})
	mux.HandleFunc("POST /repos/acme/shop/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		c := comment{ID: len(p.comments)}
		c.User.Login, c.User.Type = "github-actions[bot]", "Bot"
		_ = json.NewDecoder(r.Body).Decode(&c)
		p.comments = append(p.comments, c)
	})
	mux.HandleFunc("PATCH /repos/acme/shop/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&p.comments[id])
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+token || (p.readOnly && r.Method != http.MethodGet) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *pullRequest) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *pullRequest) bodies() (bodies []string) {
	p.change(func() {
		for _, c := range p.comments {
			bodies = append(bodies, c.Body)
		}
	})
	return bodies
}

type step struct {
	ID, If, Run, Uses string
	Dir               string `yaml:"working-directory"`
	Env, With         map[string]string
}

type action struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// job is what one use of the action left behind.
type job struct {
	failed       bool
	log, summary string
	outputs      map[string]string
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// runAction carries out action.yml as GitHub's runner would, as far as the file needs.
func (r *repository) runAction(pull *pullRequest, with map[string]string) job {
	t := r.t
	t.Helper()
	manual.Need(t, "curl", "jq")
	definition := decode[action](t, manual.Read(t, "action.yml"))
	context := map[string]string{"github.token": token, "github.event.pull_request.number": "7", "!cancelled()": "true"}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(found string) string { return context[expression.FindStringSubmatch(found)[1]] })
	}
	for name, input := range definition.Inputs {
		context["inputs."+name] = cmp.Or(with[name], expand(input.Default))
		context[fmt.Sprintf("inputs.%s == '%s'", name, context["inputs."+name])] = "true"
	}
	temp := t.TempDir()
	output, summary := filepath.Join(temp, "output"), filepath.Join(temp, "summary")
	manual.Shell(r.Stack, temp, "touch output summary").MustSucceed()
	result := job{outputs: map[string]string{}}
	for _, s := range definition.Runs.Steps {
		conditions := strings.Split(expression.ReplaceAllString(s.If, "$1"), " && ")
		if s.If != "" && slices.ContainsFunc(conditions, func(c string) bool { return context[c] == "" }) {
			continue
		}
		env := []string{"GITHUB_ACTION_PATH=" + bed.Root(t), "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary, "RUNNER_TEMP=" + temp,
			"GITHUB_API_URL=" + pull.url, "GITHUB_REPOSITORY=acme/shop", "no_proxy=127.0.0.1"}
		for name, value := range s.Env {
			env = append(env, name+"="+expand(value))
		}
		ran := manual.Shell(r.WithEnv(env...), filepath.Join(r.root, expand(s.Dir)), s.Run)
		result.failed, result.log = result.failed || ran.ExitCode != 0, result.log+ran.Output()
		for line := range strings.Lines(read(t, output)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			context["steps."+s.ID+".outputs."+name] = value
		}
	}
	for name, declared := range definition.Outputs {
		result.outputs[name] = expand(declared.Value)
	}
	result.summary = read(t, summary)
	return result
}

func (j job) want(t *testing.T, exitCode string) job {
	t.Helper()
	if j.outputs["exit-code"] != exitCode || j.failed != (exitCode != "0") {
		t.Fatalf("want exit %s, got %v and failed=%t:\n%s", exitCode, j.outputs, j.failed, j.log)
	}
	return j
}
