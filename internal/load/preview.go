package load

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// previewStep is a display.PreviewStep.
type previewStep struct {
	op       string
	urn      graph.URN
	old, new *graph.Resource

	diffed           bool
	changed, forcing []graph.Path
	reasons          []string
}

// previewOps says which of a step's two states each operation must have.
var previewOps = map[string]struct{ old, new bool }{
	"same": {true, true}, "update": {true, true}, "replace": {true, true},
	"create": {false, true}, "create-replacement": {false, true},
	"import": {false, true}, "import-replacement": {false, true},
	"read": {false, true}, "read-replacement": {false, true},
	"delete": {true, false}, "delete-replaced": {true, false}, "remove-pending-replace": {true, false},
	"discard": {true, false}, "discard-replaced": {true, false},
	"refresh": {}, "diff": {},
}

func (d *decoder) step() previewStep {
	var s previewStep
	if d.json.PeekKind() != '{' {
		d.skip()
		d.fail(wrongFile("JSON, but not a Pulumi preview or stack export"))
	}
	d.members(func(key string) {
		switch key {
		case "op":
			s.op = d.text()
		case "urn":
			s.urn = d.urn()
		case "oldState":
			s.old = d.resource()
		case "newState":
			s.new = d.resource()
		case "replaceReasons":
			s.reasons = d.texts()
		case "detailedDiff":
			d.members(func(property string) { d.propertyDiff(&s, property) })
		default:
			d.skip()
		}
	})
	needs, known := previewOps[s.op]
	switch {
	case s.op == "" || s.urn == "":
		d.fail(wrongFile("JSON, but not a Pulumi preview or stack export"))
	case !known:
		d.fail(fmt.Errorf("it has a step with the operation %.40q, which this version of k8sguard does not know", s.op))
	case (needs.old && s.old == nil) || (needs.new && s.new == nil):
		d.fail(fmt.Errorf("its %s step for %q lacks the resource's state", s.op, s.urn))
	}
	return s
}

func (d *decoder) propertyDiff(s *previewStep, property string) {
	path, err := graph.ParsePath(property)
	d.members(func(key string) {
		if key != "kind" || err != nil {
			d.skip()
			return
		}
		s.diffed, s.changed = true, append(s.changed, path)
		if strings.HasSuffix(d.text(), "-replace") {
			s.forcing = append(s.forcing, path)
		}
	})
}

func (d *decoder) unchangedCount() (count int) {
	d.members(func(op string) {
		if op == "same" {
			count = d.integer()
		} else {
			d.skip()
		}
	})
	return count
}

// yamlError opens the YAML host's report of a broken program, which it prints and does not log as an error.
const yamlError = "\x1b[31mError\x1b[0m: "

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

func (d *decoder) diagnostics() (errors, stderr []string) {
	d.elements(func() {
		diagnostic := d.value(Fields{"message": nil, "severity": nil}, 0)
		d.resourceValues = 0
		message := diagnostic.Get("message").Str()
		plain := strings.TrimRight(colourCodes().ReplaceAllString(message, ""), " \r\n")
		severity := diagnostic.Get("severity").Str()
		if severity == "info#err" {
			stderr = append(stderr, plain)
		}
		if severity == "error" || (severity == "info#err" && strings.HasPrefix(message, yamlError)) {
			errors = append(errors, plain)
		}
	})
	return errors, stderr
}
