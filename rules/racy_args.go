package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var racyArgs = &Rule{
	ID: "racy-args", InSource: true, examplesInGo: true,
	Summary: "A resource's args are written while Pulumi may be reading them.",
	Why: "A constructor returns at once and reads its args later, on another goroutine. An apply callback also runs " +
		"on its own goroutine, and in a preview perhaps never. So a write from a callback that nobody waits for, or " +
		"after the constructor has the args, arrives on some runs and is lost on others.",
	Fix: "Finish the args before the constructor. Return the value from the callback, and put the resulting Output in the args.",
	Wrong: `
db.Host.ApplyT(func(host string) string {
	env = append(env, corev1.EnvVarArgs{Name: pulumi.String("HOST"), Value: pulumi.String(host)})
	return host
})`,
	Right: `
env = append(env, corev1.EnvVarArgs{Name: pulumi.String("HOST"), Value: db.Host})`,
	eachObject: func(p *pass, o *kube.Object) {
		p.reportMarks(o, graph.UnawaitedWrite, func(mark graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Message: mark.Detail + " is written in a callback or goroutine that nobody waits for, so " + o.String() + " misses it on some runs",
				Fix:     "return the value from the callback, and put the resulting Output in the args",
			}, true
		})
		p.reportMarks(o, graph.LateWrite, func(mark graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Message: mark.Detail + " is written after the constructor of " + o.String() + " took it, so the write arrives on some runs only",
				Fix:     "move the write above the constructor, or write to a copy",
			}, true
		})
	},
}
