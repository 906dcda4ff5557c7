package differential

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

type registered struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput `pulumi:"metadata"`
}

// program returns one of the batch's two programs. Groups run side by side. Within one, each resource
// waits for the last to finish, so that a seed always gives the same steps and a cascade's are contiguous.
func (b *batch) program(version int, kubeconfigs [2]string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		providers := map[string]pulumi.ProviderResource{}
		for _, p := range b.Providers[version] {
			state := &pulumi.ProviderResourceState{}
			if err := errors.Join(p.register(ctx, kubeconfigs, state), finished(ctx, state)); err != nil {
				return err
			}
			providers[p.Role] = state
		}
		failures := make([]error, len(b.Groups))
		var running sync.WaitGroup
		for i, g := range b.Groups {
			running.Go(func() {
				r := registrar{ctx, providers, map[int]pulumi.Resource{}}
				for _, m := range g.Members[version] {
					if failures[i] = r.register(&m); failures[i] != nil {
						return
					}
				}
			})
		}
		running.Wait()
		return errors.Join(failures...)
	}
}

func finished(ctx *pulumi.Context, r pulumi.Resource) error {
	_, err := internals.UnsafeAwaitOutput(ctx.Context(), r.URN())
	return err
}

func (p provider) register(ctx *pulumi.Context, kubeconfigs [2]string, state pulumi.Resource) error {
	inputs := object{"kubeconfig": text(kubeconfigs[p.Address])}
	if p.Secret {
		inputs["kubeconfig"] = pulumi.ToSecret(inputs["kubeconfig"])
	}
	for name, setting := range p.Settings {
		inputs[name] = text(setting)
	}
	options := []pulumi.ResourceOption{pulumi.Version(bed.ProviderVersion)}
	if p.Alias != "" {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{Name: text(p.Alias)}}))
	}
	if p.DeleteBeforeReplace {
		options = append(options, pulumi.DeleteBeforeReplace(true))
	}
	return ctx.RegisterResource("pulumi:providers:kubernetes", p.Name, inputs, state, options...)
}

// A registrar registers the members of one group.
type registrar struct {
	ctx       *pulumi.Context
	providers map[string]pulumi.ProviderResource
	done      map[int]pulumi.Resource
}

func (r registrar) register(m *member) error {
	var err error
	if token := kinds[m.Kind].token; m.Kind == component {
		r.done[m.Key] = &pulumi.ResourceState{}
		err = r.ctx.RegisterComponentResource(token, m.Name, r.done[m.Key])
	} else {
		r.done[m.Key] = &registered{}
		err = r.ctx.RegisterResource(token, m.Name, r.inputs(m), r.done[m.Key], r.options(m)...)
	}
	if err != nil {
		return err
	}
	return finished(r.ctx, r.done[m.Key])
}

func (r registrar) inputs(m *member) object {
	k := kinds[m.Kind]
	c := content{member: m, values: []pulumi.StringInput{text(m.Value)}, frozen: text(m.Frozen)}
	if m.Secret {
		c.values[0] = pulumi.ToSecret(c.values[0]).(pulumi.StringOutput)
	}
	metadata, annotations := object{}, object{}
	for field, value := range map[string]string{"name": m.ObjectName, "namespace": m.Namespace} {
		if value != "" {
			metadata[field] = text(value)
		}
	}
	if m.Label != "" {
		metadata["labels"] = object{"tier": text(m.Label)}
	}
	if k.waits {
		annotations["pulumi.com/skipAwait"] = text("true")
	}
	for i, u := range m.Uses {
		switch output := r.output(u); u.Into {
		case inBody:
			c.values = append(c.values, digest(output))
		case inFrozen:
			c.frozen = pulumi.Sprintf("%s%s", m.Frozen, digest(output))
		case inAnnotation:
			annotations[fmt.Sprint("use", i)] = output
		case inName:
			// The provider refuses a Patch whose name is unknown.
			if awaited, _ := internals.UnsafeAwaitOutput(r.ctx.Context(), output); m.Kind == patch && !awaited.Known {
				continue
			}
			metadata["name"] = pulumi.Sprintf("g%d-%d-%s", groupOf(m.Name), m.Key, digest(output))
		case inNamespace:
			metadata["namespace"] = output
		}
	}
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	if k.global {
		delete(metadata, "namespace")
	}
	inputs := k.body(c)
	if len(metadata) > 0 {
		inputs["metadata"] = metadata
	}
	token := strings.Split(k.token, ":")
	inputs["apiVersion"], inputs["kind"] = text(strings.TrimPrefix(token[1], "core/")), text(strings.TrimSuffix(token[2], "Patch"))
	return inputs
}

func (r registrar) output(u use) pulumi.StringOutput {
	source := r.done[u.Of].(*registered)
	if u.Output == "id" {
		return source.ID().ToStringOutput()
	}
	return source.Metadata.ApplyT(func(metadata map[string]any) string { return fmt.Sprint(metadata[u.Output]) }).(pulumi.StringOutput)
}

// digest turns any output into text that is valid in a name or a label.
func digest(output pulumi.StringOutput) pulumi.StringOutput {
	return output.ApplyT(func(s string) string {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(s))
		return fmt.Sprintf("h%x", hash.Sum32())
	}).(pulumi.StringOutput)
}

func (r registrar) options(m *member) []pulumi.ResourceOption {
	options := []pulumi.ResourceOption{
		pulumi.Version(bed.ProviderVersion), pulumi.IgnoreChanges(m.IgnoreChanges), pulumi.ReplaceOnChanges(m.ReplaceOnChanges),
	}
	add := func(wanted bool, option func() pulumi.ResourceOption) {
		if wanted {
			options = append(options, option())
		}
	}
	add(m.Provider != "", func() pulumi.ResourceOption { return pulumi.Provider(r.providers[m.Provider]) })
	add(m.Parent != 0, func() pulumi.ResourceOption { return pulumi.Parent(r.done[m.Parent]) })
	add(m.DeletedWith != 0, func() pulumi.ResourceOption { return pulumi.DeletedWith(r.done[m.DeletedWith]) })
	add(m.ReplaceWith != 0, func() pulumi.ResourceOption { return pulumi.ReplaceWith([]pulumi.Resource{r.done[m.ReplaceWith]}) })
	add(m.Alias != "", func() pulumi.ResourceOption { return pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(m.Alias)}}) })
	add(m.RetainOnDelete, func() pulumi.ResourceOption { return pulumi.RetainOnDelete(true) })
	add(m.DeleteBeforeReplace != nil, func() pulumi.ResourceOption { return pulumi.DeleteBeforeReplace(*m.DeleteBeforeReplace) })
	for _, key := range m.DependsOn {
		options = append(options, pulumi.DependsOn([]pulumi.Resource{r.done[key]}))
	}
	return options
}
