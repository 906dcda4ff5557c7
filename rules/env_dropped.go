package rules

import (
	"slices"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var envDropped = &Rule{
	ID: "env-dropped", InPlans: true, OfUpdates: true, readsOldPods: true, examplesInGo: true,
	Summary: "An env variable goes missing although nobody seems to mean it.",
	Why: "When a variable that reads a Secret or ConfigMap key disappears, while the key stays and nothing else reads " +
		"it, the program has usually lost the entry by accident: it was appended in a callback, or after the " +
		"constructor ran, and makes it on some runs only.\n\n" +
		"The rule also reports a variable that is in a resource's inputs and not on the live object, where a webhook " +
		"or another writer has removed it.",
	Fix: "Build the whole list before the constructor, with outputs as values. If the variable is meant to go, remove its key too.",
	Wrong: `
secret.Metadata.Name().Elem().ApplyT(func(name string) string {
	container.Env = append(env, fromSecret("TOKEN", pulumi.String(name)))
	return name
})`,
	Right: `
container.Env = append(env, fromSecret("TOKEN", secret.Metadata.Name().Elem()))`,
	eachObject: func(p *pass, o *kube.Object) {
		if step := p.step(o); step.Writes() && p.object(step.Old) != nil {
			reportLostVariables(p, p.object(step.Old), o)
		} else if step == nil {
			reportMissingLive(p, o, o.Outputs)
		} else if step.Op == graph.Same {
			reportMissingLive(p, o, step.Old.Outputs)
		}
	},
}

func hasVariable(container *graph.Value, name string) (has, known bool) {
	env := container.Get("env")
	unnamed := env != nil && slices.ContainsFunc(env.Fields, func(f graph.Field) bool { return f.Value.Get("name").Opaque() })
	return kube.Named(env, name) != nil, container != nil && env.Closed() && !unnamed
}

func reportLostVariables(p *pass, was, is *kube.Object) {
	f := finding.Finding{Resource: is.Resource}
	var names []string
	for _, container := range was.Containers() {
		now := container.Counterpart(is.Inputs)
		for _, ref := range was.References() {
			if ref.Role != kube.AsEnvVar || !container.Path.Covers(ref.Path) || len(ref.Keys) == 0 || ref.Keys[0].Str() == "" {
				continue
			}
			name := ref.Holder.Get("name")
			if has, known := hasVariable(now, name.Identity()); has || !known {
				continue
			}
			if source := p.unreadKeyHolder(ref.Target, ref.Keys[0].Text); source != nil {
				names, f.Path = append(names, container.Variable(ref.Path[len(container.Path)+1].Index)), shownPath(was, container.Path.Key("env"))
				f.Related = append(f.Related, p.related(source.Resource,
					source.String()+" still has the key "+ref.Keys[0].Display()+", which nothing reads any more"))
			}
		}
	}
	if len(names) > 0 {
		f.Related = sorted(f.Related)
		f.Message = "this update drops " + list(names) + " from " + is.String() + ", although the data behind " + plural(len(names), "it", "them") + " stays"
		f.Fix = p.throughBundle(is, "build the whole env list before the constructor, not in a callback; if the variable is meant to go, remove its key too")
		p.report(f)
	}
}

// unreadKeyHolder returns the ConfigMap or Secret that keeps the key with no reader left, or nil.
func (p *pass) unreadKeyHolder(target kube.Key, key string) *kube.Object {
	for _, was := range p.old.Owners(target) {
		step := p.step(was)
		if step == nil || p.object(step.New) == nil {
			continue
		}
		is := p.object(step.New)
		has, known := kube.HasDataKey(is.Inputs, key)
		stays := has || (!known && step.Op == graph.Same)
		if stays && !p.graph.Excerpt && !slices.ContainsFunc(p.new.UsersOf(is), func(use kube.Use) bool { return use.UsesKey(key) }) {
			return is
		}
	}
	return nil
}

func reportMissingLive(p *pass, o *kube.Object, live *graph.Value) {
	if live == nil || o.Patch || p.outOfReach(o) {
		return
	}
	for _, container := range o.Containers() {
		counterpart := container.Counterpart(live)
		var names []string
		for i, entry := range container.Get("env").Items() {
			name := entry.Get("name")
			if has, known := hasVariable(counterpart, name.Identity()); known && !has && name.Identity() != "" {
				names = append(names, container.Variable(i))
			}
		}
		if len(names) > 0 && !o.Ignores(container.Path.Key("env")) {
			p.report(finding.Finding{
				Resource: o.Resource, Path: shownPath(o, container.Path.Key("env")), Cause: container.String(),
				Message: "the program sets " + list(names) + " in " + container.String() + " of " + o.String() + ", and the live object lacks " +
					plural(len(names), "it", "them"),
				Fix: "find the webhook or other writer that removes it (" + kubectl("get -o yaml --show-managed-fields", o) +
					"), stop it, and run pulumi up --refresh",
			})
		}
	}
}
