package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var unstableOrder = &Rule{
	ID: "unstable-order", InPlans: true, OfUpdates: true, readsOldPods: true, InSource: true, examplesInGo: true,
	Summary: "A list comes out in another order from run to run.",
	Why: "Kubernetes compares lists by position, so the same env variables, volumes or mounts in another order make " +
		"a new ReplicaSet and restart every pod. The usual cause is a list built by iterating a map or a set. A small " +
		"Go map often gives the same order several times running, so comparing two previews proves nothing.\n\n" +
		"In a plan, the rule reports a pod template's list whose entries only moved. In source, it reports map order " +
		"that reaches any list or string of a Kubernetes resource.",
	Fix: "Sort the keys before building the list. Do not sort a list whose order was chosen: `$(VAR)` expands only " +
		"variables that come earlier.",
	Wrong: `
for name, value := range settings {
	env = append(env, corev1.EnvVarArgs{Name: pulumi.String(name), Value: pulumi.String(value)})
}`,
	Right: `
for _, name := range slices.Sorted(maps.Keys(settings)) {
	env = append(env, corev1.EnvVarArgs{Name: pulumi.String(name), Value: pulumi.String(settings[name])})
}`,
	eachObject: func(p *pass, o *kube.Object) {
		p.reportMarks(o, graph.MapOrder, func(mark graph.PlacedMark) (finding.Finding, bool) {
			effect := "so it changes from run to run"
			if o.InTemplate(mark.Path) && o.LongRunning() {
				effect = "so some updates restart its pods for nothing"
			}
			return finding.Finding{
				Message: "map iteration order reaches " + shownPath(o, mark.Path) + " of " + o.String() + ", " + effect,
				Fix:     "iterate over the sorted keys: for _, key := range slices.Sorted(maps.Keys(m))",
			}, true
		})
		reportReordering(p, o)
	},
}

// orderless are the lists of a pod spec whose order means nothing. Of the others, envFrom decides
// precedence and initContainers run in turn.
var orderless = map[string]bool{
	"containers": true, "env": true, "volumes": true, "volumeMounts": true, "volumeDevices": true, "ports": true,
	"tolerations": true, "imagePullSecrets": true, "items": true, "sources": true, "hostAliases": true, "hostnames": true,
	"matchExpressions": true, "values": true, "nodeSelectorTerms": true, "topologySpreadConstraints": true,
	"add": true, "drop": true, "supplementalGroups": true, "sysctls": true, "httpHeaders": true,
}

func reportReordering(p *pass, o *kube.Object) {
	step := p.step(o)
	if step == nil || step.Old == nil || len(step.Changes) == 0 || o.Kind == kube.CronJob {
		return
	}
	var moved []graph.Path
	for _, pod := range o.Pods() {
		findReordered(pod.Path, step.Old.Inputs.At(pod.Path), pod.Spec, &moved)
	}
	if len(moved) == 0 {
		return
	}
	paths := make([]string, len(moved))
	fix := "build the list in a fixed order, for instance from sorted keys"
	for i, path := range moved {
		paths[i] = shownPath(o, path)
		if usesExpansion(o.Inputs.At(path)) {
			fix = "build the list in a fixed order, keeping each variable before those that use it as $(NAME)"
		}
	}
	p.report(finding.Finding{
		Resource: o.Resource, Path: paths[0], Fix: p.throughBundle(o, fix),
		Message: "this update puts the same entries in another order in " + list(paths) + " of " + o.String() + ", which restarts its pods",
	})
}

func findReordered(path graph.Path, old, current *graph.Value, moved *[]graph.Path) {
	for key, value := range current.Entries() {
		if value.Len() > 0 {
			findReordered(path.Key(key), old.Get(key), value, moved)
		}
	}
	if !current.Is(graph.List) || !old.Is(graph.List) {
		return
	}
	if name := path[len(path)-1].Key; isOrderless(name, current) && !current.Holds(graph.Unknown) {
		before, after := fingerprints(old), fingerprints(current)
		if !slices.Equal(before, after) && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after))) &&
			(name != "env" || slices.Equal(expansions(old), expansions(current))) {
			*moved = append(*moved, path)
		}
	}
	for i, item := range current.Items() {
		if counterpart := kube.Named(old, item.Get("name").Identity()); counterpart != nil {
			findReordered(path.Index(i), counterpart, item, moved)
		} else if i < old.Len() {
			findReordered(path.Index(i), old.Fields[i].Value, item, moved)
		}
	}
}

func isOrderless(name string, list *graph.Value) bool {
	if name != "args" {
		return orderless[name]
	}
	// Arguments can move only if each is a different, self-contained flag.
	seen := map[string]bool{}
	for _, arg := range list.Items() {
		flag, _, hasValue := strings.Cut(arg.Str(), "=")
		if !hasValue || !strings.HasPrefix(flag, "-") || seen[flag] {
			return false
		}
		seen[flag] = true
	}
	return true
}

func fingerprints(list *graph.Value) []string {
	var prints []string
	for _, item := range list.Items() {
		prints = append(prints, fingerprint("", item))
	}
	return prints
}

// fingerprint is equal for values that differ only in orderless lists, and in what cannot be read.
func fingerprint(name string, v *graph.Value) string {
	switch {
	case v == nil || v.Opaque():
		return "?"
	case v.Is(graph.List):
		items := fingerprints(v)
		if isOrderless(name, v) {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	text := strconv.Quote(v.Text)
	for key, value := range v.Entries() {
		text += "{" + strconv.Quote(key) + fingerprint(key, value) + "}"
	}
	return text
}

// expansions lists what order decides in an env list: which $(NAME) find an earlier variable, and
// which entry wins a repeated name.
func expansions(env *graph.Value) []string {
	var effects []string
	defined := map[string]string{}
	for _, entry := range env.Items() {
		name := entry.Get("name").Str()
		for _, used := range expandedNames(entry.Get("value")) {
			if from, ok := defined[used]; ok {
				effects = append(effects, name+" "+from)
			}
		}
		defined[name] = fingerprint("", entry)
	}
	for _, winner := range defined {
		effects = append(effects, winner)
	}
	slices.Sort(effects)
	return effects
}

func usesExpansion(env *graph.Value) bool {
	return slices.ContainsFunc(env.Fields, func(f graph.Field) bool { return len(expandedNames(f.Value.Get("value"))) > 0 })
}
