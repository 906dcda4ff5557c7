package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// name is how messages refer to an old or new resource.
func (p *pass) name(r *graph.Resource) string {
	kind := kube.BundleName(r)
	if o := p.object(r); o != nil && kind == "" {
		return o.String()
	}
	if r.IsProvider() {
		kind = "provider"
	}
	return cmp.Or(kind, r.Type) + ` "` + r.Name() + `"`
}

// names lists resources in a sentence, in an order that does not depend on the program's.
func (p *pass) names(resources []*graph.Resource) string {
	names := make([]string, len(resources))
	for i, r := range resources {
		names[i] = p.name(r)
	}
	return list(names)
}

// inProgram lists resources as their author finds them: by kind and Pulumi name.
func (p *pass) inProgram(resources ...*graph.Resource) string {
	names := make([]string, len(resources))
	for i, r := range resources {
		names[i] = r.Type[strings.LastIndex(r.Type, ":")+1:] + ` "` + r.Name() + `"`
	}
	return list(names)
}

// listedInSentence bounds a list inside a sentence. Related has the whole.
const listedInSentence = 3

// list joins words as "a, b and c", sorted and without repeats.
func list(words []string) string {
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	if len(words) > listedInSentence+1 {
		words = append(words[:listedInSentence], fmt.Sprintf("%d more", len(words)-listedInSentence))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func (p *pass) related(r *graph.Resource, message string) finding.Related {
	return finding.Related{Message: message, URN: r.URN, Location: r.Location, Resource: r}
}

// relatedAll relates each resource, as its name followed by the remark.
func (p *pass) relatedAll(resources []*graph.Resource, remark string) []finding.Related {
	related := make([]finding.Related, len(resources))
	for i, r := range resources {
		related[i] = p.related(r, p.name(r)+" "+remark)
	}
	return sorted(related)
}

func sorted(related []finding.Related) []finding.Related {
	slices.SortFunc(related, func(a, b finding.Related) int {
		return cmp.Or(cmp.Compare(a.URN, b.URN), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(related, func(a, b finding.Related) bool { return a.URN == b.URN && a.Message == b.Message })
}

func (p *pass) action(op graph.Op, r *graph.Resource, reason string) finding.Step {
	return finding.Step{Action: op.String(), Object: p.name(r), Reason: reason, URN: r.URN}
}

// shownPath is a path in o's inputs as a message may show it.
func shownPath(o *kube.Object, path graph.Path) string { return path.Public(o.Inputs).String() }

// changedPaths lists the properties that the changes touch.
func changedPaths(step *graph.Step, changes []graph.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path.Public(step.Old.Inputs, step.New.Inputs).String()
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// doesOrMay starts a sentence about this update with a verb, such as "delete".
func doesOrMay(doubt graph.Doubt, verb string) string {
	if doubt == graph.Certain {
		return "this update " + verb + "s"
	}
	return "this update may " + verb
}

func resourcesOf(objects []*kube.Object) []*graph.Resource {
	resources := make([]*graph.Resource, len(objects))
	for i, o := range objects {
		resources[i] = o.Resource
	}
	return resources
}

// throughBundle adds to a fix how it is made where the user does not write the object.
func (p *pass) throughBundle(o *kube.Object, fix string) string {
	if bundle := p.viewOf(o.Resource).Bundle(o.Resource); bundle != nil {
		return fix + ", through the values or manifests of " + p.name(bundle) + " or a transform on it"
	}
	return fix
}

func mutableFlag(o *kube.Object) string { return "enable" + o.Kind.Kind + "Mutable" }

// configAdvice says how to make edits to a ConfigMap or Secret roll its pods over.
func (p *pass) configAdvice(o *kube.Object) string {
	keepName := "put a checksum of the data in an annotation of the pod template"
	if o.DataForcesReplacement() {
		keepName = "set " + mutableFlag(o) + " on the provider and " + keepName
	}
	switch {
	case o.NamedVerbatim() || p.graph.Ambient.VerbatimNames:
		return "names are verbatim in this stack, so " + keepName
	case o.Patch || p.new.Bundle(o.Resource) != nil:
		return p.throughBundle(o, keepName)
	}
	advice := "remove metadata.name from the " + o.Kind.Kind + ", so that the new one is created first and the pods roll over"
	var literal []*graph.Resource
	for _, use := range p.new.UsersOf(o) {
		if !p.takesOutput(use.By, use.Path, o.Resource) {
			literal = append(literal, use.By.Resource)
		}
	}
	if len(literal) > 0 {
		advice += "; in the same update, make " + p.names(literal) + " take the name from its metadata.name output"
	} else {
		advice += "; every user must then take the name from its metadata.name output"
	}
	if o.Inputs.Get("immutable").True() {
		return advice + ", those outside this stack too"
	}
	return advice + ". If the name must stay, as for users outside this stack, " + keepName
}

// takesOutput reports whether the input that holds the path uses an output of the source. While
// resources are arriving, only the old edges are known.
func (p *pass) takesOutput(user *kube.Object, path graph.Path, source *graph.Resource) bool {
	if userStep, sourceStep := p.step(user), p.graph.Step(source); p.graph.Arriving && userStep.Old != nil && sourceStep.Old != nil {
		return userStep.Old.Uses(path[0].Key, sourceStep.Old.URN)
	}
	return user.Uses(path[0].Key, source.URN)
}
