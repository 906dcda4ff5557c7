package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var staleConfig = &Rule{
	ID: "stale-config", InPlans: true, OfUpdates: true, readsOldPods: true,
	Summary: "Data that pods use changes, and the pods are not restarted.",
	Why: "Pods restart only when their template changes. When a ConfigMap or Secret keeps its name, they never see " +
		"new values taken through `env`, `envFrom` or a `subPath` mount, and see those of a plain mount only if the " +
		"program reads its files again. The change then lands at the next unrelated restart.\n\n" +
		"Two usual cures do harm: an output of the fixed-name object in the workload's spec (`replace-cascade`), and a " +
		"timestamp annotation (`volatile-template`). Workloads with a Reloader annotation are not reported, nor " +
		"a mount that a reloader sidecar shares.",
	Fix: "Remove `metadata.name`, and have every user take the name from the output. Where the name must stay, use " +
		"the provider's mutable flag and a checksum of the data in an annotation of the pod template.",
	Wrong: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    metadata: {name: settings}
    data: {mode: fast}
# in the Deployment's pod spec:
volumes:
  - {name: settings, configMap: {name: settings}}`,
	Right: `
settings:
  type: kubernetes:core/v1:ConfigMap
  properties:
    data: {mode: fast}
# in the Deployment's pod spec:
volumes:
  - {name: settings, configMap: {name: "${settings.metadata.name}"}}`,
	eachStep: reportStalePods,
}

func reportStalePods(p *pass, step *graph.Step) {
	is := p.object(step.New)
	if is == nil || !is.Kind.IsConfig() || (step.Op != graph.Update && step.Op != graph.Replace) || !p.keepsName(step) {
		return
	}
	if p.graph.Arriving {
		// Secrets must be compared now: once the object is written, the state holds the new ones.
		if slices.ContainsFunc(p.old.UsersOf(is), func(use kube.Use) bool { return use.By.LongRunning() && !reloads(use.By, is) }) {
			p.settle(step)
		}
		return
	}
	changes := slices.DeleteFunc(slices.Clone(step.Changes), func(c graph.Change) bool {
		return !kube.IsData(c.Path) || c.Doubt != graph.Certain
	})
	if len(changes) == 0 || p.harmOf(step) != harmless {
		return
	}
	f := finding.Finding{Resource: is.Resource, Path: changedPaths(step, changes)[0]}
	var stale []*kube.Object
	anyNever := false
	for _, use := range p.new.UsersOf(is) {
		if !use.By.LongRunning() || p.mayRestart(use.By) || reloads(use.By, is) {
			continue
		}
		if how, never := takes(use, changes); how != "" {
			stale, anyNever = append(stale, use.By), anyNever || never
			f.Related = append(f.Related, p.related(use.By.Resource, use.By.String()+" "+how))
		}
	}
	if len(stale) == 0 {
		return
	}
	f.Related = sorted(f.Related)
	f.Message = "this update changes " + is.String() + " and does not restart " + p.names(resourcesOf(stale))
	if anyNever {
		f.Message += ", whose running pods never see the new values"
	} else {
		f.Message += ", whose pods see the new values only if they reload their files"
	}
	f.Fix = "this once, " + restartAdvice(stale) + ". For good, " + p.configAdvice(is)
	p.report(f)
}

// mayRestart reports whether this update starts a workload's pods anew, or may.
func (p *pass) mayRestart(workload *kube.Object) bool {
	step := p.step(workload)
	if step.Does(graph.Update) {
		return slices.ContainsFunc(step.Changes, func(c graph.Change) bool { return workload.InTemplate(c.Path) })
	}
	return !step.Does(graph.Same)
}

// takes says how a pod takes the changed data, or returns "" if it does not.
func takes(use kube.Use, changes []graph.Change) (how string, never bool) {
	touches := func(uses func(key string) bool) bool {
		return slices.ContainsFunc(changes, func(c graph.Change) bool { return len(c.Path) < 2 || uses(c.Path[1].Key) })
	}
	switch {
	case !touches(use.UsesKey):
		return "", false
	case use.Role == kube.AsEnvVar || use.Role == kube.AsEnvSource:
		return "takes it through env, which is read only when a container starts", true
	case use.Role != kube.AsVolume:
		return "", false
	}
	watched := false
	for _, container := range use.By.Containers() {
		for _, mount := range container.Get("volumeMounts").Items() {
			if mount.Get("name").Identity() != use.Holder.Get("name").Identity() {
				continue
			}
			subPath := mount.Get("subPath")
			if subPath == nil && mount.Get("subPathExpr") == nil {
				how = "mounts it, so the files change under the running program"
				watched = watched || container.IsReloader()
			} else if subPath.Str() == "" || len(use.Keys) > 0 || touches(func(key string) bool { return key == subPath.Text }) {
				return "mounts it with subPath, and such files are never refreshed", true
			}
		}
	}
	if watched {
		return "", false
	}
	return how, false
}

// reloads reports whether Stakater's Reloader is asked to restart the workload for this object.
func reloads(workload, config *kube.Object) bool {
	annotation := func(name string) *graph.Value {
		if own := workload.Annotation(name); own != nil || len(workload.Pods()) == 0 {
			return own
		}
		return workload.Inputs.At(workload.Pods()[0].Template).Get("metadata", "annotations", name)
	}
	prefix := strings.ToLower(config.Kind.Kind) + "."
	listed := strings.FieldsFunc(annotation(prefix+"reloader.stakater.com/reload").Str(), func(r rune) bool { return r == ',' || r == ' ' })
	return annotation("reloader.stakater.com/auto").True() || annotation(prefix+"reloader.stakater.com/auto").True() ||
		(annotation("reloader.stakater.com/search").True() && config.Annotation("reloader.stakater.com/match").True()) ||
		slices.Contains(listed, config.ObjectName.Str())
}
