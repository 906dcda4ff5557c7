package kube

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// Intercepts reports whether a webhook of the configuration is certain to be asked about the
// creation of o, and to fail it when it does not answer.
func (v *View) Intercepts(configuration, o *Object) bool {
	// The API server never sends webhook configurations to webhooks.
	if o.Kind.Group == admissionGroup || o.IsHelm() || !o.Owns() || configuration.Settings.Cluster != o.Settings.Cluster {
		return false
	}
	for _, hook := range configuration.Inputs.Get("webhooks").Items() {
		policy := hook.Get("failurePolicy")
		if (policy != nil && policy.Str() != "Fail") || hook.Get("matchConditions") != nil {
			continue
		}
		if matchesRules(hook.Get("rules"), o) && matchesSelector(hook.Get("objectSelector"), o.Inputs.Get("metadata", "labels")) &&
			v.matchesNamespace(hook.Get("namespaceSelector"), o) {
			return true
		}
	}
	return false
}

func lists(list *graph.Value, matches func(string) bool) bool {
	for _, item := range list.Items() {
		if item.Is(graph.String) && (item.Text == "*" || item.Text == "*/*" || matches(item.Text)) {
			return true
		}
	}
	return false
}

func matchesRules(rules *graph.Value, o *Object) bool {
	for _, rule := range rules.Items() {
		scope := rule.Get("scope").Str()
		if (scope == "Cluster" && !o.Kind.ClusterScoped()) || (scope == "Namespaced" && o.Kind.ClusterScoped()) {
			continue
		}
		if lists(rule.Get("operations"), func(op string) bool { return op == "CREATE" }) &&
			lists(rule.Get("apiGroups"), func(group string) bool { return group == o.Kind.Group }) &&
			lists(rule.Get("apiVersions"), func(version string) bool { return version == o.Version }) &&
			lists(rule.Get("resources"), func(plural string) bool { return isPluralOf(plural, o.Kind.Kind) }) {
			return true
		}
	}
	return false
}

const namespaceNameLabel = "kubernetes.io/metadata.name"

func (v *View) matchesNamespace(selector *graph.Value, o *Object) bool {
	if selector == nil || (o.Kind.ClusterScoped() && o.Kind != Namespace) {
		return true
	}
	name := o.Namespace
	if o.Kind == Namespace {
		name = o.ObjectName
	}
	// Of a Namespace out of view only the name is known.
	labels := &graph.Value{Kind: graph.Map, Source: &graph.ValueSource{Open: true}}
	if key, ok := o.keyOf(Namespace, nil, name); ok && len(v.Owners(key)) > 0 {
		labels = v.Owners(key)[0].Inputs.Get("metadata", "labels")
	}
	return matchesSelector(selector, labels.With(name, namespaceNameLabel))
}

func matchesSelector(selector, labels *graph.Value) bool {
	if !selector.Closed() || !hasLabels(labels, selector.Get("matchLabels")) {
		return false
	}
	expressions := selector.Get("matchExpressions")
	for _, expression := range expressions.Items() {
		label := labels.Get(expression.Get("key").Str())
		values := expression.Get("values")
		if (label != nil && !label.Is(graph.String)) || !values.Closed() {
			return false
		}
		listed := label != nil && values != nil &&
			slices.ContainsFunc(values.Fields, func(f graph.Field) bool { return f.Value.Str() == label.Text })
		holds := map[string]bool{"In": listed, "NotIn": !listed, "Exists": label != nil, "DoesNotExist": label == nil}
		if !holds[expression.Get("operator").Str()] {
			return false
		}
	}
	return expressions.Closed()
}
