package live

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/load"
)

// converter turns the SDK's values into the graph's.
type converter struct {
	// masked is set where the text [secret] may stand for a secret that the CLI could not decrypt.
	masked bool
}

func (c converter) resource(r plugin.AnalyzerResource) *graph.Resource {
	converted := &graph.Resource{
		URN: r.URN, Type: string(r.Type), Inputs: c.properties(r.Properties, nil),
		Parent: r.Options.Parent, Aliases: r.Options.AliasURNs, Protect: r.Options.Protect,
		DeleteBeforeReplace: r.Options.DeleteBeforeReplace, IgnoreChanges: graph.ParsePaths(r.Options.IgnoreChanges),
	}
	for _, alias := range r.Options.Aliases {
		converted.Aliases = append(converted.Aliases, alias.GetURN())
	}
	if r.Provider != nil {
		converted.Provider = r.Provider.URN
	}
	// A pack is not told which resources are components, but only the others have a provider.
	converted.Custom = r.Provider != nil || converted.IsProvider()
	return converted
}

func (c converter) properties(properties resource.PropertyMap, selected load.Fields) *graph.Value {
	fields := make([]graph.Field, 0, len(properties))
	for key, value := range properties {
		if inner, ok := selected[string(key)]; ok || selected == nil {
			fields = append(fields, graph.Field{Key: string(key), Value: c.value(value, inner)})
		}
	}
	return graph.NewMap(fields...)
}

func (c converter) value(v resource.PropertyValue, selected load.Fields) *graph.Value {
	switch {
	case v.IsString() && c.masked && v.StringValue() == load.Masked:
		return &graph.Value{Kind: graph.Hidden, Secret: true}
	case v.IsString():
		return graph.NewString(v.StringValue())
	case v.IsObject():
		return c.properties(v.ObjectValue(), selected)
	case v.IsArray():
		items := make([]*graph.Value, len(v.ArrayValue()))
		for i, item := range v.ArrayValue() {
			items[i] = c.value(item, nil)
		}
		return graph.NewList(items...)
	case v.IsNumber():
		return graph.NewNumber(v.NumberValue())
	case v.IsBool():
		return graph.NewBool(v.BoolValue())
	case v.IsNull():
		return nil
	case v.IsSecret():
		return c.value(v.SecretValue().Element, selected).MarkSecret()
	case v.IsAsset():
		return load.Asset(v.AssetValue().Hash)
	case v.IsArchive():
		return load.Asset(v.ArchiveValue().Hash)
	}
	return graph.NewUnknown()
}
