package policypack

import (
	"context"
	"errors"
	"flag"
	"reflect"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"
)

const (
	webURN      = "urn:pulumi:dev::demo::kubernetes:apps/v1:Deployment::web"
	providerURN = "urn:pulumi:dev::demo::pulumi:providers:kubernetes::default"
)

// listener keeps what the SDK's server makes of a request.
type listener struct {
	plugin.Analyzer
	resource plugin.AnalyzerResource
}

func (l *listener) Analyze(_ context.Context, r plugin.AnalyzerResource) (plugin.AnalyzeResponse, error) {
	l.resource = r
	return plugin.AnalyzeResponse{}, nil
}

func anyProperties(t *rapid.T, depth int) resource.PropertyMap {
	properties := resource.PropertyMap{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "spec", "name", "value", "größe"}), 0, 4).Draw(t, "keys") {
		properties[resource.PropertyKey(key)] = anyProperty(t, depth-1)
	}
	return properties
}

func anyProperty(t *rapid.T, depth int) resource.PropertyValue {
	const leaves, kinds = 7, 10
	switch rapid.IntRange(0, map[bool]int{true: kinds, false: leaves}[depth > 0]-1).Draw(t, "kind") {
	case 0:
		return resource.NewNullProperty()
	case 1:
		return resource.NewProperty(rapid.Bool().Draw(t, "bool"))
	case 2:
		return resource.NewProperty(rapid.Float64().Draw(t, "number"))
	case 3:
		return resource.NewProperty(rapid.String().Draw(t, "text"))
	case 4:
		return resource.MakeComputed(resource.NewProperty(""))
	case 5:
		return resource.NewProperty(&asset.Asset{Sig: asset.AssetSig, Hash: "c0ffee", Text: "text"})
	case 6:
		return resource.MakeCustomResourceReference(webURN, "shop/web", "")
	case 7:
		return resource.MakeSecret(anyProperty(t, depth-1))
	case 8:
		items := make([]resource.PropertyValue, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range items {
			items[i] = anyProperty(t, depth-1)
		}
		return resource.NewProperty(items)
	}
	return resource.NewProperty(anyProperties(t, depth))
}

func encoded(t rapid.TB, properties resource.PropertyMap) *structpb.Struct {
	message, err := plugin.MarshalProperties(properties, plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true})
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func onWire(t rapid.TB, message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestWireReadsAResourceAsTheSDKDoes(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		request := &pulumirpc.AnalyzeRequest{
			Urn: webURN, Type: "kubernetes:apps/v1:Deployment", Name: "web", Properties: encoded(t, anyProperties(t, 5)),
			Options: &pulumirpc.AnalyzerResourceOptions{
				Protect: rapid.Bool().Draw(t, "protect"), DeleteBeforeReplace: rapid.Bool().Draw(t, "delete first"),
				IgnoreChanges: []string{"spec.replicas"}, Aliases: []string{webURN + "-old"}, Parent: webURN + "-parent",
			},
		}
		if rapid.Bool().Draw(t, "custom") {
			request.Provider = &pulumirpc.AnalyzerProviderResource{
				Urn: providerURN, Type: "pulumi:providers:kubernetes", Name: "default", Properties: encoded(t, anyProperties(t, 2)),
			}
		}
		var sdk listener
		if _, err := plugin.NewAnalyzerServer(&sdk).Analyze(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		var w wire
		if got := w.resource(onWire(t, request)); w.err != nil || !reflect.DeepEqual(got, sdk.resource) {
			t.Fatalf("got %#v, %v\nwant %#v", got, w.err, sdk.resource)
		}
	})
}

func TestWireKeepsAnExplicitCreateFirst(t *testing.T) {
	request := &pulumirpc.AnalyzeRequest{Options: &pulumirpc.AnalyzerResourceOptions{DeleteBeforeReplaceDefined: true}}
	if got := new(wire).resource(onWire(t, request)).Options.DeleteBeforeReplace; got == nil || *got {
		t.Errorf("got %v", got)
	}
}

func TestWireReadsOnlyTheOutputsThatRulesDo(t *testing.T) {
	secret := resource.MakeSecret(resource.NewProperty(resource.NewPropertyMapFromMap(map[string]any{"loadBalancer": "hidden"})))
	outputs := resource.NewPropertyMapFromMap(map[string]any{
		"kind": "Deployment", "metadata": map[string]any{"name": "web", "managedFields": []any{"many"}},
	})
	want := resource.NewPropertyMapFromMap(map[string]any{"metadata": map[string]any{"name": "web"}})
	outputs["status"], want["status"] = secret, secret
	request := &pulumirpc.AnalyzeStackRequest{Resources: []*pulumirpc.AnalyzerResource{{
		Urn: webURN, Type: "kubernetes:apps/v1:Deployment", Name: "web", Properties: encoded(t, outputs),
		Parent: webURN + "-parent", Dependencies: []string{providerURN},
		PropertyDependencies: map[string]*pulumirpc.AnalyzerPropertyDependencies{"spec": {Urns: []string{providerURN}}},
	}}}
	var w wire
	got := w.stack(onWire(t, request))
	if w.err != nil || !reflect.DeepEqual(got, []plugin.AnalyzerStackResource{{
		AnalyzerResource: plugin.AnalyzerResource{URN: webURN, Type: "kubernetes:apps/v1:Deployment", Name: "web", Properties: want},
		Parent:           webURN + "-parent", Dependencies: []resource.URN{providerURN},
		PropertyDependencies: map[resource.PropertyKey][]resource.URN{"spec": {providerURN}},
	}}) {
		t.Errorf("got %#v, %v", got, w.err)
	}
}

func TestWireRefusesDamage(t *testing.T) {
	properties := resource.PropertyMap{"data": resource.MakeSecret(resource.NewProperty("hunter2")), "replicas": resource.NewProperty(2.0)}
	whole := onWire(t, &pulumirpc.AnalyzeRequest{Properties: encoded(t, properties)})
	for size := 1; size < len(whole); size++ {
		var w wire
		if w.resource(whole[:size]); !errors.Is(w.err, errMalformed) {
			t.Errorf("cut to %d bytes: got %v", size, w.err)
		}
	}
}
