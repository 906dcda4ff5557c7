package rules

import (
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// linkLoss is lossOf for a user in another stack, which no update of the owner's writes.
func linkLoss(link *stackgraph.Link) (matters, breaks bool) {
	kind := link.Target.Kind
	switch {
	case link.By.Gone:
		return false, false
	case link.Target.Outlives:
		// The kind may stay, but its controller goes.
		return kind == kube.CRD, false
	case link.Manner == stackgraph.Reads || link.Manner == stackgraph.Patches:
		return true, false
	case link.Manner == stackgraph.Uses && link.By.Kind == kube.Job && !link.By.SkipsAwait() && kind != kube.Namespace && kind != kube.Claim:
		// The Job is over. Its pod still holds a claim until it is deleted.
		return false, false
	}
	return lossOf(link.Use)
}

func linkUser(link *stackgraph.Link) string {
	user := link.By.String()
	// These two are the same object as the target, and would have the same name.
	if link.Manner == stackgraph.Owns || link.Manner == stackgraph.Reads {
		user = `the resource "` + link.By.Name() + `"`
	}
	return user + " of stack " + link.From.String()
}

func linkRelated(link *stackgraph.Link) finding.Related {
	how := " " + string(link.Manner) + " it"
	switch {
	case link.Role == kube.AsDefinition:
		how = " is of that kind"
	case link.Manner == stackgraph.Uses:
		how = " names it in " + shownPath(link.By, link.Path)
	}
	return relatedTo(link.By.Resource, linkUser(link)+how)
}

func deletedOnDestroy(o *kube.Object) bool {
	return o.Owns() && !o.Gone && !o.RetainOnDelete && !o.Settings.Renders && !o.IsBuiltInNamespace()
}

func (a *across) reportDestroy(destroyed []*stackgraph.Stack) {
	remains := func(s *stackgraph.Stack) bool { return !s.Undeployed && !slices.Contains(destroyed, s) }
	var waves []string
	for _, wave := range a.DestroyedBefore(destroyed) {
		if wave = slices.DeleteFunc(wave, func(s *stackgraph.Stack) bool { return !remains(s) }); len(wave) > 0 {
			waves = append(waves, strings.Join(stackgraph.Names(wave), " and "))
		}
	}
	for _, s := range destroyed {
		first := len(a.findings)
		broken := map[*stackgraph.Stack]bool{}
		for _, o := range s.View.Objects() {
			if deletedOnDestroy(o) {
				a.reportLostObject(s, o, remains, broken)
			}
		}
		a.reportLostOutputs(s, func(user *stackgraph.Stack) bool { return remains(user) && !broken[user] })
		for i := first; i < len(a.findings) && len(waves) > 1; i++ {
			a.findings[i].Notes = append(a.findings[i].Notes, "with all that needs them in turn, destroy "+strings.Join(waves, ", then ")+", then "+s.String())
		}
	}
}

// reportLostObject marks in broken the stacks for which it gives an error.
func (a *across) reportLostObject(s *stackgraph.Stack, o *kube.Object, remains func(*stackgraph.Stack) bool, broken map[*stackgraph.Stack]bool) {
	f := finding.Finding{Resource: o.Resource, Severity: finding.Warning}
	var targets, users, stacks, owners []string
	holdsClaim, mayHoldClaim := false, false
	for _, link := range a.LinksTo(o.Resource) {
		matters, breaks := linkLoss(link)
		if !matters || !remains(link.From) {
			continue
		}
		if breaks {
			f.Severity, broken[link.From] = finding.Error, true
		}
		targets, users = append(targets, link.Target.String()), append(users, linkUser(link))
		f.Related = append(f.Related, linkRelated(link))
		if link.Manner == stackgraph.Owns {
			owners = append(owners, link.From.String())
		} else {
			stacks = append(stacks, link.From.String())
		}
		if link.Target.Kind == kube.Claim && link.Role == kube.AsVolume {
			replicas := link.By.Inputs.Get("spec", "replicas")
			mayHoldClaim, holdsClaim = true, holdsClaim || (link.By.LongRunning() && replicas.Display() != "0")
		}
	}
	if len(users) == 0 {
		return
	}
	f.Related = sorted(f.Related)
	f.Message = "destroying " + s.String() + " deletes " + list(targets)
	if o.Kind == kube.Namespace || o.Kind == kube.CRD {
		f.Message += ", and with it " + list(users)
	} else {
		f.Message += " while " + list(users) + " still " + plural(distinct(users), "uses", "use") + " " + plural(distinct(targets), "it", "them")
	}
	const hang = "the destroy will hang on kubernetes.io/pvc-protection, and skipAwait does not help"
	switch {
	// Helm does not wait for what it deletes.
	case o.IsHelm():
	case holdsClaim:
		f.Message += ": " + hang
	case mayHoldClaim:
		f.Message += ": if one of those pods exists, even a finished one, " + hang
	}
	if o.Protect {
		f.Notes = append(f.Notes, o.String()+" is protected, so Pulumi refuses the destroy")
	}
	if len(owners) > 0 {
		f.Fix = "leave the object to " + list(owners) + ": run pulumi state delete " + quoted(o.URN) + " in " + s.String() + " first"
	} else {
		f.Fix = "destroy " + list(stacks) + " first, or update " + plural(distinct(stacks), "it", "them") +
			" so that nothing there uses the object; to keep it, set retainOnDelete on it in an update of its own first"
	}
	a.report(deletedWhileReferenced, s, f, string(o.URN))
}

func distinct(words []string) int { return len(slices.Compact(slices.Sorted(slices.Values(words)))) }

// reportLostOutputs reports the stacks that have a StackReference to s.
func (a *across) reportLostOutputs(s *stackgraph.Stack, counts func(*stackgraph.Stack) bool) {
	if s.Undeployed {
		return
	}
	f := finding.Finding{Resource: s.Snapshot.Resources()[0], Severity: finding.Error}
	var stacks []string
	for _, user := range a.Stacks {
		for _, e := range user.Needs {
			if e.To != s || !counts(user) {
				continue
			}
			for _, r := range e.References {
				stacks = append(stacks, user.String())
				f.Related = append(f.Related, relatedTo(r, `StackReference "`+r.Name()+`" of stack `+user.String()+" reads them"))
			}
		}
	}
	if n := distinct(stacks); n > 0 {
		f.Message = "destroying " + s.String() + " deletes its outputs while " + list(stacks) + " still " + plural(n, "reads", "read") + " them"
		f.Fix = "destroy " + list(stacks) + " first, or remove the StackReference there"
		a.report(deletedWhileReferenced, s, f, "outputs", s.String())
	}
}
