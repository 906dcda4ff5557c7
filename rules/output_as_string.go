package rules

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var outputAsString = &Rule{
	ID: "output-as-string", InPlans: true, InSource: true, CanBlock: true, examplesInGo: true,
	Summary: "An Output was formatted as text.",
	Why: "An Output is a promise of a value. Ordinary string formatting prints the promise: an address in Go, a " +
		"complaint in Node.js, Python and .NET. That text goes to the cluster in place of the value, and the edge to " +
		"the resource behind it is lost.",
	Fix: "Format with `pulumi.Sprintf` in Go, `pulumi.interpolate` in Node.js, `Output.format` in Python and Java, " +
		"or `Output.Format` in .NET.",
	Wrong: `
Value: pulumi.String(fmt.Sprintf("http://%v:8080", service.Metadata.Name().Elem())),`,
	Right: `
Value: pulumi.Sprintf("http://%v:8080", service.Metadata.Name().Elem()),`,
	eachObject: func(p *pass, o *kube.Object) {
		p.reportMarks(o, graph.OutputAsText, func(mark graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Severity: errorIf(!mark.Sometimes),
				Message:  "the Output " + mark.Detail + " is formatted as text, so " + o.String() + " gets its address and not its value",
				Fix:      "use pulumi.Sprintf, or format the value inside ApplyT",
			}, true
		})
		if !p.graph.FromSource && o.Kind != kube.CRD && !o.External {
			reportPrintedOutputs(p, o)
		}
	},
}

// printedOutputs is what each SDK's Output looks like as text, with the call that formats it properly.
var printedOutputs = []struct{ text, cure string }{
	{"Calling [toString] on an [Output<T>] is not supported", "pulumi.interpolate"},
	{"Calling [toJSON] on an [Output<T>] is not supported", "pulumi.jsonStringify"},
	{"Calling __str__ on an Output[T] is not supported", "pulumi.Output.format"},
	{"<pulumi.output.Output object at 0x", "pulumi.Output.format"},
	{"Calling [ToString] on an [Output<T>] is not supported", "Output.Format"},
	{"Pulumi.Output`1[", "Output.Format"},
	{"com.pulumi.core.internal.OutputInternal@", "Output.format"},
	{"(*internal.OutputState=", "pulumi.Sprintf"},
	{"(*pulumi.OutputState=", "pulumi.Sprintf"},
	{"{OutputState:0x", "pulumi.Sprintf"},
	{"{OutputState:(*", "pulumi.Sprintf"},
}

// goOutput is %v of a Go Output: a struct of one aligned 64-bit heap address. Constants in
// configuration, such as {0xdeadbeef}, are shorter.
var goOutput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{0x[1-9a-f][0-9a-f]{8,10}[08]\}`) })

func cureFor(text string) string {
	if strings.Contains(text, "Output") {
		for _, printed := range printedOutputs {
			if strings.Contains(text, printed.text) {
				return printed.cure
			}
		}
	}
	if strings.Contains(text, "{0x") && goOutput().MatchString(text) {
		return "pulumi.Sprintf"
	}
	return ""
}

func reportPrintedOutputs(p *pass, o *kube.Object) {
	var found []graph.Path
	var cure string
	o.Inputs.Walk(func(path graph.Path, v *graph.Value) bool {
		text := v.Str()
		if o.Kind == kube.Secret && text != "" && len(path) > 0 && path[0].Key == "data" {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				text = string(decoded)
			}
		}
		if c := cureFor(text); c != "" {
			found, cure = append(found, slices.Clone(path)), c
		}
		return true
	})
	if len(found) == 0 || p.outOfReach(o) {
		return
	}
	step := p.step(o)
	p.settle(step)
	paths := make([]string, len(found))
	written := step.Does(graph.Create)
	for i, path := range found {
		paths[i] = shownPath(o, path)
		written = written || (step.Writes() && slices.ContainsFunc(step.Changes, func(c graph.Change) bool {
			return c.Doubt == graph.Certain && c.Path.Overlaps(path)
		}))
	}
	p.report(finding.Finding{
		Resource: o.Resource, Path: paths[0], Severity: errorIf(written),
		Message: o.String() + " has the printed form of an Output, not its value, in " + list(paths),
		Fix:     "build the text with " + cure + ", or inside an apply",
	})
}
