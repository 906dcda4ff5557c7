package rules

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
)

var volatileTemplate = &Rule{
	ID: "volatile-template", InPlans: true, OfUpdates: true, readsOldPods: true, InSource: true, examplesInGo: true,
	Summary: "The clock or a random value reaches a pod template.",
	Why: "A timestamp or random value is different on every run, so every update restarts the pods, and no preview " +
		"is ever empty. In a plan the rule needs the time to be the template's only change, and to move from near " +
		"the resource's last update to a later one.",
	Fix: "Use a value that changes only when the pods should restart, such as a checksum of their configuration.",
	Wrong: `
Annotations: pulumi.StringMap{
	"deployedAt": pulumi.String(time.Now().Format(time.RFC3339)),
},`,
	Right: `
Annotations: pulumi.StringMap{
	"checksum/settings": pulumi.String(fmt.Sprintf("%x", sha256.Sum256(settings))),
},`,
	eachObject: func(p *pass, o *kube.Object) {
		if !o.LongRunning() {
			return
		}
		const fix = "use a value that changes only when the pods should restart, such as a checksum of their configuration"
		p.reportMarks(o, graph.Volatile, func(mark graph.PlacedMark) (finding.Finding, bool) {
			return finding.Finding{
				Message: mark.Detail + " reaches the pod template of " + o.String() + ", so every update restarts its pods", Fix: fix,
			}, o.InTemplate(mark.Path)
		})
		if ticks := clockChanges(o, p.step(o)); len(ticks) > 0 {
			paths := changedPaths(p.step(o), ticks)
			p.report(finding.Finding{
				Resource: o.Resource, Path: paths[0], Fix: p.throughBundle(o, fix),
				Message: "this update restarts the pods of " + o.String() + " only because " + list(paths) +
					" holds the time of the run, and so will every update",
			})
		}
	},
}

// clockChanges returns the template's changes if they are all the clock moving on.
func clockChanges(o *kube.Object, step *graph.Step) []graph.Change {
	if step == nil || step.Old == nil {
		return nil
	}
	var ticks []graph.Change
	for _, c := range step.Changes {
		if !o.InTemplate(c.Path) || c.Doubt == graph.Sealed {
			continue
		}
		if c.Old == nil || c.New == nil || !isTick(c.Old.Text, c.New.Text, step.Old.Modified) {
			return nil
		}
		ticks = append(ticks, c)
	}
	return ticks
}

// timePattern finds dates with a time of day as ISO 8601, HTTP and JavaScript spell them, and runs of
// digits that may be Unix times. It takes in any zone and Go's monotonic reading.
var timePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d{4}-?\d\d-?\d\d[T _-]?\d\d[:-]?\d\d[:-]?\d\d\b|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\d{8}T\d{6}|` +
		`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d|\w{3} \w{3} \d\d \d{4} \d\d:\d\d:\d\d|\d{10,19})(?:\.\d+)?(?: [+-]\d{4} \w+ m=[+\d.]+)?`)
})

func isTick(old, current string, modified time.Time) bool {
	pattern := timePattern()
	before, after := pattern.FindStringSubmatch(old), pattern.FindStringSubmatch(current)
	if before == nil || after == nil || pattern.ReplaceAllString(old, "") != pattern.ReplaceAllString(current, "") {
		return false
	}
	then, tolerance := readTime(before[1])
	now, _ := readTime(after[1])
	later := now.After(then) || (now.Equal(then) && after[0] > before[0])
	return !then.IsZero() && later && modified.Sub(then).Abs() <= tolerance
}

const (
	// updateLength is how long before a resource is written the program may have read the clock.
	updateLength = time.Hour
	// widestZone covers a local time that is read as UTC.
	widestZone = 14 * time.Hour
)

func readTime(text string) (t time.Time, tolerance time.Duration) {
	bare := strings.NewReplacer("-", "", ":", "", "T", "", " ", "", "_", "").Replace(text)
	if t, err := time.Parse("20060102150405", bare); err == nil {
		return t, updateLength + widestZone
	}
	for _, layout := range []string{"Mon, 02 Jan 2006 15:04:05", "Mon Jan 02 2006 15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, updateLength + widestZone
		}
	}
	// Seconds come first whatever the unit, and have ten digits for centuries yet.
	seconds, err := strconv.ParseInt(text[:10], 10, 64)
	if err != nil {
		return time.Time{}, 0
	}
	return time.Unix(seconds, 0), updateLength
}
