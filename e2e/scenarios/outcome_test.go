package scenarios

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/internal/scenario"
)

// expect fails the test unless the update had the outcome, waiting for the cluster to settle into it.
func (at *site) expect(outcome scenario.Outcome, u update) {
	at.t.Helper()
	if problems := runMismatches(outcome, u); len(problems) > 0 {
		at.t.Fatalf("%s\nit wrote %q\n%s", strings.Join(problems, "\n"), u.writes.Strings(), u.Result)
	}
	if outcome.Restart != "" {
		at.restart(outcome.Restart)
	}
	bed.Eventually(at.t, func() error {
		if problems := at.mismatches(outcome, u); len(problems) > 0 {
			return fmt.Errorf("%s\npods: %+v", strings.Join(problems, "\n"), at.cluster.Pods(at.namespace))
		}
		return nil
	})
}

func (at *site) restart(workload string) {
	for _, pod := range at.cluster.Pods(at.namespace) {
		if pod.Running() && matches(workload, pod.Workload) {
			if err := at.cluster.Do(http.MethodDelete, bed.Path("v1", "pods", at.namespace, pod.Name), nil, nil); !bed.IsNotFound(err) {
				at.must(err)
			}
			at.cluster.AwaitPod(at.t, at.namespace, func(p bed.Pod) bool { return p.Name == pod.Name && !p.Deleted.IsZero() })
		}
	}
}

// runMismatches compares what is settled once the update has ended.
func runMismatches(outcome scenario.Outcome, u update) []string {
	var problems []string
	if (u.ExitCode != 0) != (outcome.Fails != "") || !strings.Contains(u.Output(), outcome.Fails) {
		problems = append(problems, fmt.Sprintf("the update should fail only with %q", outcome.Fails))
	}
	if !containsInOrder(u.writes.Strings(), outcome.Writes) {
		problems = append(problems, fmt.Sprintf("the update should write %q, in that order", outcome.Writes))
	}
	for _, pattern := range outcome.Never {
		if containsInOrder(u.writes.Strings(), []string{pattern}) {
			problems = append(problems, fmt.Sprintf("the update should never write %q", pattern))
		}
	}
	return problems
}

// mismatches describes how the update, and the cluster as it is now, differ from the outcome.
func (at *site) mismatches(outcome scenario.Outcome, u update) []string {
	problems := runMismatches(outcome, u)
	for _, path := range outcome.Gone {
		if at.cluster.Get(at.t, at.localize(path)) != nil {
			problems = append(problems, path+" should be gone")
		}
	}
	for _, want := range outcome.Fields {
		if got := at.cluster.Get(at.t, at.localize(want.Path)).Text(strings.Split(want.Field, ".")...); !matches(want.Is, got) {
			problems = append(problems, fmt.Sprintf("%s of %s should be %q, not %q", want.Field, want.Path, want.Is, got))
		}
	}
	pods := at.cluster.Pods(at.namespace)
	for _, want := range outcome.Pods {
		if !slices.ContainsFunc(pods, func(pod bed.Pod) bool { return at.isInState(pod, want) }) {
			problems = append(problems, fmt.Sprintf("there should be a pod like %+v", want))
		}
	}
	return problems
}

func (at *site) isInState(pod bed.Pod, want scenario.PodState) bool {
	states := map[string]bool{
		"running": pod.Running(),
		"deleted": !pod.Started.IsZero() && !pod.Deleted.IsZero(),
		"waiting": pod.Waiting != "" && pod.Deleted.IsZero(),
	}
	for name, pattern := range want.Env {
		value, ok := pod.Getenv(name)
		if !ok {
			value = "<unset>"
		}
		if !matches(at.localize(pattern), value) {
			return false
		}
	}
	return matches(want.Of, pod.Workload) && states[want.Is] && matches("*"+at.localize(want.Waited)+"*", pod.Waited)
}

func containsInOrder(texts, patterns []string) bool {
	for _, text := range texts {
		if len(patterns) > 0 && matches(patterns[0], text) {
			patterns = patterns[1:]
		}
	}
	return len(patterns) == 0
}

// matches reports whether text is pattern, in which * stands for anything.
func matches(pattern, text string) bool {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}
