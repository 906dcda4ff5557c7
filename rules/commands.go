package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

// quoted makes text one word for a shell.
func quoted(text graph.URN) string { return "'" + strings.ReplaceAll(string(text), "'", `'\''`) + "'" }

// kubectl spells a command on objects of one namespace, ready to paste.
func kubectl(verb string, objects ...*kube.Object) string {
	var targets []string
	for _, o := range objects {
		kind := o.Kind.Kind
		if o.Kind.IsCustom() {
			kind += "." + o.Kind.Group
		}
		targets = append(targets, pasteable(graph.NewString(strings.ToLower(kind)), "KIND")+"/"+pasteable(o.ObjectName, "NAME"))
	}
	slices.Sort(targets)
	command := "kubectl " + verb + " " + strings.Join(slices.Compact(targets), " ")
	if namespace := objects[0].Namespace; namespace != nil {
		command += " -n " + pasteable(namespace, "NAMESPACE")
	}
	return command
}

// pasteable returns a name, or the placeholder if it is unknown or secret, or a shell or kubectl could misread it.
func pasteable(name *graph.Value, placeholder string) string {
	text := name.Str()
	if text == "" || name.Secret || text[0] == '-' || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		return placeholder
	}
	return text
}

// restartAdvice says how to restart workloads that share a namespace.
func restartAdvice(workloads []*kube.Object) string {
	if slices.ContainsFunc(workloads, func(o *kube.Object) bool { return !o.RollsOut() }) {
		return "restart the pods after the update"
	}
	if len(workloads) > listedInSentence+1 {
		return "run kubectl rollout restart on each after the update"
	}
	return "run " + kubectl("rollout restart", workloads...) + " after the update"
}
