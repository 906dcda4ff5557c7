package rules

import (
	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

var resourceInApply = &Rule{
	ID: "resource-in-apply", InSource: true, examplesInGo: true,
	Summary: "A Kubernetes resource is created inside an apply callback.",
	Why: "A callback does not run in a preview while its input is unknown. The preview then omits the resource, or " +
		"shows it as deleted, and a policy pack is not told of it until the update is under way. The resource also " +
		"gets no edge to the outputs that it was built from.",
	Fix: "Create the resource outside the callback, and pass it the Output.",
	Wrong: `
db.Host.ApplyT(func(host string) (*corev1.ConfigMap, error) {
	return corev1.NewConfigMap(ctx, "db", &corev1.ConfigMapArgs{
		Data: pulumi.StringMap{"host": pulumi.String(host)},
	})
})`,
	Right: `
corev1.NewConfigMap(ctx, "db", &corev1.ConfigMapArgs{
	Data: pulumi.StringMap{"host": db.Host},
})`,
	// Manifest files count too, and they are not objects.
	whole: func(p *pass) {
		for _, r := range p.graph.New.Resources() {
			for _, mark := range r.Marks(graph.InApply) {
				p.report(finding.Finding{
					Resource: r, Location: mark.Location,
					Message: p.name(r) + " is created inside an apply callback, where previews and policy packs may not see it",
					Fix:     "create it outside the callback, and pass it the Output",
				})
			}
		}
	},
}
