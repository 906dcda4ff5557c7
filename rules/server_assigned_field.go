package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var serverAssignedField = &Rule{
	ID: "server-assigned-field", InPlans: true, InSource: true, examplesInGo: true,
	Summary: "A value that the cluster assigns is read where it may be absent or stale.",
	Why: "A Service's `nodePort` and `clusterIP`, and any `status` or `uid`, are absent rather than unknown in a " +
		"preview that cannot ask the cluster for them. Code that dereferences them panics, and code that formats them " +
		"hands `<nil>`, `undefined` or `None` to the next resource, which is then planned for an update or a " +
		"replacement.\n\nLikewise, a Secret that is declared empty for a controller to fill has, as its output, the " +
		"data that it had when Pulumi last wrote it.",
	Fix: "Set the field in the Service's inputs, or use the Service's DNS name. Guard any read of such a field. Read " +
		"a Secret that something else fills with `Get`, after whatever fills it.",
	Wrong: `
port := service.Spec.ApplyT(func(spec corev1.ServiceSpec) int { return *spec.Ports[0].NodePort })`,
	Right: `
const nodePort = 30080 // also given as NodePort in the Service's args
port := pulumi.Int(nodePort)`,
	eachObject: func(p *pass, o *kube.Object) {
		p.reportMarks(o, graph.UnguardedRead, func(mark graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Message: mark.Detail + " of " + o.String() + " is assigned by the cluster and can be absent in a preview, where this read panics or gives zero",
				Fix:     "check that it is there before you read it, or set the field in the args",
			}, true
		})
		p.reportMarks(o, graph.DataRead, func(graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Message: o.String() + " is declared empty for something else to fill, so its data output is empty or stale",
				Fix:     "read it back with corev1.GetSecret, depending on whatever fills it",
			}, o.DeclaredEmpty() && o.Owns() && !providerAwaitsData(o)
		})
		if !p.graph.FromSource && !p.outOfReach(o) {
			reportLostValues(p, o)
		}
	},
}

// providerAwaitsData reports whether the provider itself waits until the Secret is filled.
func providerAwaitsData(o *kube.Object) bool {
	return o.Annotation("pulumi.com/waitFor") != nil
}

func reportLostValues(p *pass, o *kube.Object) {
	var paths []string
	var sources []*graph.Resource
	if step := p.step(o); step != nil {
		for _, c := range step.Changes {
			if c.VanishedFrom != nil {
				paths, sources = append(paths, shownPath(o, c.Path)), append(sources, c.VanishedFrom)
			}
		}
	}
	for property, value := range o.Inputs.Entries() {
		assigners := p.assigners(o, property)
		if len(paths) > 0 || len(assigners) == 0 {
			continue
		}
		value.Walk(func(path graph.Path, v *graph.Value) bool {
			if !v.Secret && spellsAbsence(v.Str()) && (len(path) == 0 || !strings.HasPrefix(path[len(path)-1].Key, "clusterIP")) {
				paths, sources = append(paths, shownPath(o, slices.Concat(graph.Keys(property), path))), assigners
			}
			return true
		})
	}
	if len(paths) == 0 {
		return
	}
	fix := "set the nodePort, clusterIP or other field that it reads in the inputs of " + p.names(sources) + ", or use its DNS name"
	if p.object(sources[0]).Kind == kube.Secret {
		fix = "read " + p.names(sources) + " back with get, depending on whatever fills it"
	}
	var notes []string
	if step := p.step(o); step.Writes() && step.Doubt == graph.UnknownValue {
		notes = append(notes, "the preview's diff is probably false: the update will have the value, unless the cluster no longer assigns it")
	}
	p.report(finding.Finding{
		Resource: o.Resource, Path: paths[0], Fix: fix, Notes: notes, Related: p.relatedAll(sources, "gets the value from the cluster"),
		Message: o.String() + " gets no value in " + list(paths) + ": it comes from a field that the cluster assigns to " + p.names(sources) +
			", which is absent in this run",
	})
}

// assigners returns the objects with cluster-assigned values whose outputs the property uses.
func (p *pass) assigners(o *kube.Object, property string) []*graph.Resource {
	var found []*graph.Resource
	for _, urn := range o.PropertyDependencies[property] {
		source := p.new.Object(p.graph.New.Get(urn))
		if source != nil && (source.Kind == kube.Service || source.Kind == kube.Ingress || (source.Kind == kube.Secret && source.Owns() && source.DeclaredEmpty())) {
			found = append(found, source.Resource)
		}
	}
	return found
}

// spellsAbsence reports whether a value, or a part of an address, is what a language prints for nothing.
// None is also a word of Kubernetes, as in dnsPolicy, so alone it is no evidence.
func spellsAbsence(text string) bool {
	if strings.Contains(text, "<nil>") || text == "undefined" {
		return true
	}
	if !strings.Contains(text, ":") || strings.ContainsAny(text, " \n") {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(":/@", r) }),
		func(part string) bool { return slices.Contains(kube.AbsentSpellings, part) })
}
