package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var envDuplicate = &Rule{
	ID: "env-duplicate", InPlans: true, InSource: true, CanBlock: true,
	Summary: "One container has an env variable twice.",
	Why: "Server-side apply keys `env` by name, and refuses to write an object that repeats one. The usual cause is " +
		"an override appended to a list of defaults. With client-side apply, and in some custom resources, the write " +
		"succeeds and the last entry wins, until a later edit removes both; there the rule warns.",
	Fix: "Keep one entry for each name: merge the overrides into the defaults before building the list.",
	Wrong: `
env:
  - {name: LOG_LEVEL, value: info}
  - {name: LOG_LEVEL, value: debug}`,
	Right: `
env:
  - {name: LOG_LEVEL, value: debug}`,
	eachObject: func(p *pass, o *kube.Object) {
		for _, container := range o.Containers() {
			reportRepeatedNames(p, o, container)
		}
	},
}

func reportRepeatedNames(p *pass, o *kube.Object, container kube.Container) {
	env := container.Get("env")
	if env.Len() < 2 {
		return
	}
	earlier := make(map[string][]*graph.Value, env.Len())
	f := finding.Finding{Resource: o.Resource, Cause: container.String()}
	var repeated []string
	always := false
	for i, entry := range env.Items() {
		name := entry.Get("name")
		if name.Identity() == "" {
			continue
		}
		// Two entries on unrelated branches may never meet.
		own := slices.Concat(o.Guard(), entry.Guard())
		for _, other := range earlier[name.Identity()] {
			theirs := slices.Concat(o.Guard(), other.Guard())
			if !own.Implies(theirs) && !theirs.Implies(own) {
				continue
			}
			if len(repeated) == 0 {
				f.Path, f.Location = shownPath(o, container.Path.Key("env").Index(i)), entry.Location()
			}
			if at := other.Location(); at != nil {
				f.Related = append(f.Related, finding.Related{Message: name.Display() + " is first set here", Location: at})
			}
			repeated = append(repeated, container.Variable(i))
			always = always || (o.Guard().Implies(own) && o.Guard().Implies(theirs))
			break
		}
		earlier[name.Identity()] = append(earlier[name.Identity()], entry)
	}
	if len(repeated) == 0 || p.outOfReach(o) {
		return
	}
	refused := o.Settings.ServerSideApply && !o.Settings.Renders && !o.Kind.IsCustom()
	f.Severity = errorIf(refused && always && (p.graph.FromSource || p.writes(o)))
	f.Message = container.String() + " of " + o.String() + " sets " + list(repeated) + " twice"
	if refused {
		f.Message += ", and server-side apply refuses to write that"
	} else {
		f.Message += ", and only the last value counts"
	}
	f.Fix = p.throughBundle(o, "keep one entry for "+list(repeated))
	p.report(f)
}
