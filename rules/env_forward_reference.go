package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var envForwardReference = &Rule{
	ID: "env-forward-reference", InPlans: true, InSource: true,
	Summary: "`$(VAR)` names a variable that is defined later in the list.",
	Why: "The kubelet expands `$(VAR)` from `envFrom` and from earlier `env` entries only. A reference to a later " +
		"entry raises no error: the container gets the text `$(VAR)`. Sorting an env list by name often causes this. " +
		"`$$(VAR)` is an escape, and is not reported; nor is a name that `envFrom` may supply.",
	Fix: "Move the variable above the entries that use it.",
	Wrong: `
env:
  - {name: DATABASE_URL, value: "postgres://$(HOST)/shop"}
  - {name: HOST, value: db}`,
	Right: `
env:
  - {name: HOST, value: db}
  - {name: DATABASE_URL, value: "postgres://$(HOST)/shop"}`,
	eachObject: func(p *pass, o *kube.Object) {
		for _, container := range o.Containers() {
			reportForwardReferences(p, o, container)
		}
	},
}

// expandedNames returns each NAME that the kubelet would expand as $(NAME).
func expandedNames(value *graph.Value) []string {
	// A symbol's text keeps its literal parts.
	if !value.Is(graph.String) && !value.Is(graph.Symbol) {
		return nil
	}
	var names []string
	for text := value.Text; ; {
		_, rest, found := strings.Cut(text, "$")
		if !found || rest == "" {
			return names
		}
		text = rest[1:]
		if name, after, closed := strings.Cut(text, ")"); closed && rest[0] == '(' {
			names, text = append(names, name), after
		}
	}
}

func reportForwardReferences(p *pass, o *kube.Object, container kube.Container) {
	env := container.Get("env")
	for i, entry := range env.Items() {
		for _, used := range expandedNames(entry.Get("value")) {
			mayDefine := func(f graph.Field) bool { return f.Value.Get("name").Str() == "" || f.Value.Get("name").Text == used }
			later := slices.IndexFunc(env.Fields[i+1:], func(f graph.Field) bool {
				return f.Value.Get("name").Str() == used && !f.Value.Guard().Excludes(entry.Guard())
			})
			if later < 0 || !env.Closed() || slices.ContainsFunc(env.Fields[:i], mayDefine) || p.sourcesMaySupply(o, container, used) || p.outOfReach(o) {
				continue
			}
			name, defined, text := container.Variable(i), container.Variable(i+1+later), "$("+used+")"
			if entry.Get("value").Secret || defined != used {
				text = "$(...)"
			}
			f := finding.Finding{
				Resource: o.Resource, Location: entry.Location(), Cause: container.String() + " " + name + " " + defined,
				Path: shownPath(o, container.Path.Key("env").Index(i).Key("value")),
				Message: name + " in " + container.String() + " of " + o.String() + " keeps the text " + text + ", because " +
					defined + " is defined after it",
				Fix: p.throughBundle(o, "move "+defined+" above "+name),
			}
			if at := env.Fields[i+1+later].Value.Location(); at != nil {
				f.Related = []finding.Related{{Message: defined + " is defined here", Location: at}}
			}
			p.report(f)
		}
	}
}

// sourcesMaySupply reports whether the container's envFrom could define the variable.
func (p *pass) sourcesMaySupply(o *kube.Object, container kube.Container, name string) bool {
	sources := container.Path.Key("envFrom")
	for _, ref := range o.References() {
		if !sources.Covers(ref.Path) {
			continue
		}
		prefix := ref.Holder.Get("prefix")
		key, prefixed := strings.CutPrefix(name, prefix.Str())
		if !prefixed {
			continue
		}
		targets := p.new.Lookup(ref.Target)
		if len(targets) == 0 || (prefix != nil && !prefix.Is(graph.String)) || slices.ContainsFunc(targets, func(target *kube.Object) bool {
			has, known := kube.HasDataKey(target.Inputs, key)
			return has || !known || !target.Owns() || target.DeclaredEmpty()
		}) {
			return true
		}
	}
	return !container.Get("envFrom").Closed() || container.Get("envFrom").Holds(graph.Unknown)
}
