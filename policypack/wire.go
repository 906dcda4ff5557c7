package policypack

import (
	"cmp"
	"errors"
	"iter"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8sguard/k8sguard/internal/load"
)

// wire reads resources from the engine's messages. The SDK's server builds every property twice and
// copies it once more for each level above it, and most of them no rule reads.
type wire struct{ err error }

// Field numbers. AnalyzeRequest, AnalyzerResource and AnalyzerProviderResource share theirs.
const (
	stackResources = 1

	resourceProperties = 2
	resourceProvider   = 6

	entryKey   = 1
	entryValue = 2

	valueNumber = 2
	valueString = 3
	valueBool   = 4
	valueStruct = 5
	valueList   = 6
)

var errMalformed = errors.New("the engine sent a message that is not valid protobuf")

// fields yields each field's number, and its content without tag or length.
func (w *wire) fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 {
			number, kind, tag := protowire.ConsumeTag(message)
			size := protowire.ConsumeFieldValue(number, kind, message[max(tag, 0):])
			if tag < 0 || size < 0 {
				w.err = errMalformed
				return
			}
			content := message[tag : tag+size]
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			if message = message[tag+size:]; !yield(number, content) {
				return
			}
		}
	}
}

func (w *wire) unmarshal(message []byte, into proto.Message) {
	if proto.Unmarshal(message, into) != nil {
		w.err = errMalformed
	}
}

// split decodes a resource but for its properties and its provider, which it returns as they came.
func (w *wire) split(message []byte) (head *pulumirpc.AnalyzerResource, properties, provider []byte) {
	var rest []byte
	for number, content := range w.fields(message) {
		switch number {
		case resourceProperties:
			properties = content
		case resourceProvider:
			provider = content
		default:
			// Every field that is known today has a length.
			rest = protowire.AppendBytes(protowire.AppendTag(rest, number, protowire.BytesType), content)
		}
	}
	head = &pulumirpc.AnalyzerResource{}
	w.unmarshal(rest, head)
	return head, properties, provider
}

func identified(head *pulumirpc.AnalyzerResource) plugin.AnalyzerResource {
	return plugin.AnalyzerResource{URN: resource.URN(head.GetUrn()), Type: tokens.Type(head.GetType()), Name: head.GetName()}
}

// resource reads an AnalyzeRequest, with the options that bear on a step.
func (w *wire) resource(request []byte) plugin.AnalyzerResource {
	head, inputs, provider := w.split(request)
	r, options := identified(head), head.GetOptions()
	r.Properties = w.properties(inputs, nil)
	r.Options = plugin.AnalyzerResourceOptions{
		Protect: options.GetProtect(), IgnoreChanges: options.GetIgnoreChanges(),
		AliasURNs: urns(options.GetAliases()), Parent: resource.URN(options.GetParent()),
	}
	// An explicit false overrides the provider. The SDK's server turns it into unset.
	if options.GetDeleteBeforeReplaceDefined() || options.GetDeleteBeforeReplace() {
		r.Options.DeleteBeforeReplace = new(options.GetDeleteBeforeReplace())
	}
	if provider != nil {
		p := w.resource(provider)
		r.Provider = &plugin.AnalyzerProviderResource{URN: p.URN, Type: p.Type, Name: p.Name, Properties: p.Properties}
	}
	return r
}

// stack reads what an AnalyzeStackRequest adds: edges, and the outputs that rules read.
func (w *wire) stack(request []byte) []plugin.AnalyzerStackResource {
	var resources []plugin.AnalyzerStackResource
	for number, message := range w.fields(request) {
		if number != stackResources {
			continue
		}
		head, outputs, _ := w.split(message)
		r := plugin.AnalyzerStackResource{
			AnalyzerResource: identified(head), Parent: resource.URN(head.GetParent()), Dependencies: urns(head.GetDependencies()),
			PropertyDependencies: map[resource.PropertyKey][]resource.URN{},
		}
		r.Properties = w.properties(outputs, load.OutputsOf(head.GetType()))
		for property, dependencies := range head.GetPropertyDependencies() {
			r.PropertyDependencies[resource.PropertyKey(property)] = urns(dependencies.GetUrns())
		}
		resources = append(resources, r)
	}
	return resources
}

func urns(texts []string) []resource.URN {
	var converted []resource.URN
	for _, text := range texts {
		converted = append(converted, resource.URN(text))
	}
	return converted
}

// properties reads the selected entries of a Struct, and its signature if it has one.
func (w *wire) properties(message []byte, selected load.Fields) resource.PropertyMap {
	properties := resource.PropertyMap{}
	for _, entry := range w.fields(message) {
		var key, value []byte
		for number, content := range w.fields(entry) {
			switch number {
			case entryKey:
				key = content
			case entryValue:
				value = content
			}
		}
		if inner, ok := selected[string(key)]; ok || selected == nil || string(key) == sig.Key {
			properties[resource.PropertyKey(key)] = w.value(value, inner)
		}
	}
	return properties
}

func (w *wire) value(message []byte, selected load.Fields) resource.PropertyValue {
	for number, content := range w.fields(message) {
		switch number {
		case valueNumber:
			bits, _ := protowire.ConsumeFixed64(content)
			return resource.NewProperty(math.Float64frombits(bits))
		case valueString:
			if sig.IsUnknown(string(content)) {
				return w.special(message)
			}
			return resource.NewProperty(string(content))
		case valueBool:
			flag, _ := protowire.ConsumeVarint(content)
			return resource.NewProperty(flag != 0)
		case valueStruct:
			properties := w.properties(content, selected)
			if _, signed := properties[sig.Key]; signed {
				return w.special(message)
			}
			return resource.NewProperty(properties)
		case valueList:
			items := []resource.PropertyValue{}
			for _, item := range w.fields(content) {
				items = append(items, w.value(item, nil))
			}
			return resource.NewProperty(items)
		}
	}
	return resource.NewNullProperty()
}

// special leaves secrets, unknowns, assets and references to the SDK.
func (w *wire) special(message []byte) resource.PropertyValue {
	var encoded structpb.Value
	if w.unmarshal(message, &encoded); w.err != nil {
		return resource.NewNullProperty()
	}
	value, err := plugin.UnmarshalPropertyValue("", &encoded, plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true})
	w.err = err
	return *cmp.Or(value, &resource.PropertyValue{})
}
