package load

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// definitionOutputs leave out a CRD's schema, which can be most of a stack's state.
var definitionOutputs = func() Fields {
	fields := maps.Clone(OutputFields)
	delete(fields, "spec")
	return fields
}()

// OutputsOf returns the outputs that rules read of a resource of the type.
func OutputsOf(resourceType string) Fields {
	if strings.HasSuffix(resourceType, ":CustomResourceDefinition") {
		return definitionOutputs
	}
	return OutputFields
}

// resource reads an apitype.ResourceV3. It returns nil for a null.
func (d *decoder) resource() *graph.Resource {
	if !d.expect('{', "a resource") {
		return nil
	}
	offset := d.json.InputOffset()
	r := &graph.Resource{}
	d.resourceValues = 0
	d.members(func(key string) { d.resourceField(r, key) })
	// The outputs were read whole if they came before the type, as in a file with sorted keys.
	if _, wanted := OutputsOf(r.Type)["spec"]; !wanted && r.Outputs.Get("spec") != nil {
		r.Outputs = r.Outputs.With(nil, "spec")
	}
	if r.URN == "" {
		d.fail(fmt.Errorf("the resource after byte %d of the document has no URN", offset))
	}
	return r
}

func (d *decoder) resourceField(r *graph.Resource, key string) {
	switch key {
	case "urn":
		r.URN = d.urn()
	case "type":
		r.Type = d.text()
	case "id":
		r.ID = d.text()
	case "custom":
		r.Custom = d.flag()
	case "external":
		r.External = d.flag()
	case "inputs":
		r.Inputs = d.properties(nil)
	case "outputs":
		r.Outputs = d.properties(OutputsOf(r.Type))
	case "parent":
		r.Parent = d.urn()
	case "provider":
		// A provider reference is its URN, then :: and its id.
		reference := d.text()
		r.Provider = d.validURN(reference[:max(strings.LastIndex(reference, "::"), 0)])
	case "dependencies":
		r.Dependencies = d.urns()
	case "propertyDependencies":
		d.members(func(property string) {
			if urns := d.urns(); len(urns) > 0 {
				if r.PropertyDependencies == nil {
					r.PropertyDependencies = map[string][]graph.URN{}
				}
				r.PropertyDependencies[property] = urns
			}
		})
	case "aliases":
		r.Aliases = d.urns()
	case "protect":
		r.Protect = d.flag()
	case "retainOnDelete":
		r.RetainOnDelete = d.flag()
	case "deletedWith":
		r.DeletedWith = d.urn()
	case "replaceWith":
		r.ReplaceWith = d.urns()
	case "ignoreChanges":
		r.IgnoreChanges = graph.ParsePaths(d.texts())
	case "replaceOnChanges":
		r.ReplaceOnChanges = graph.ParsePaths(d.texts())
	case "delete":
		r.Condemned = d.flag()
	case "pendingReplacement":
		r.Gone = d.flag()
	case "taint":
		r.Tainted = d.flag()
	case "initErrors":
		r.Unfinished = len(d.texts()) > 0
	case "modified":
		// A time that does not parse is no evidence, like none.
		r.Modified, _ = time.Parse(time.RFC3339Nano, d.text())
	case "sourcePosition":
		r.Positions = append([]string{d.text()}, r.Positions...)
	case "stackTrace":
		d.elements(func() {
			d.members(func(key string) {
				if key == "sourcePosition" {
					r.Positions = append(r.Positions, d.text())
				} else {
					d.skip()
				}
			})
		})
	default:
		d.skip()
	}
}

func (d *decoder) properties(selected Fields) *graph.Value {
	if !d.expect('{', "an object") {
		return nil
	}
	return d.value(selected, 0)
}

func (d *decoder) urn() graph.URN { return d.validURN(d.text()) }

func (d *decoder) validURN(text string) graph.URN {
	if urn := graph.URN(text); text == "" || urn.IsValid() {
		return urn
	}
	d.fail(fmt.Errorf("it has a URN that is not valid before byte %d of the document", d.json.InputOffset()))
	return ""
}

func (d *decoder) urns() (urns []graph.URN) {
	d.elements(func() {
		if urn := d.urn(); urn != "" {
			urns = append(urns, urn)
		}
	})
	return urns
}
