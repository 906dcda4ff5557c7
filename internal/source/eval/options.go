package eval

import (
	"go/types"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// options reads one resource's options.
type options struct {
	e           *evaluator
	r           *resource
	parents     []*resource
	providers   []*resource
	transformed bool
}

func (e *evaluator) applyOptions(r *resource, given *value) *options {
	o := &options{e: e, r: r}
	if given.kind == kindList {
		r.optionsFrom = given.list.passedTo
	}
	o.elements(given, o.apply)
	node := r.node
	for _, parent := range o.parents {
		// The last Parent wins, but on other branches it may be an earlier one.
		node.Parent, r.provider = parent.node.URN, parent.provider
		node.Source.OpenOptions = node.Source.OpenOptions || parent.node.Source.OpenOptions
		if !strings.Contains(node.Source.UnseenOptions, parent.node.Source.UnseenOptions) {
			node.Source.UnseenOptions += parent.node.Source.UnseenOptions
		}
		if len(o.parents) > 1 && parent.node.Custom {
			r.mayDependOn([]*resource{parent})
		}
	}
	if n := len(o.providers); n > 0 {
		r.provider = o.providers[n-1]
		r.mayDependOn(o.providers[:n-1])
	}
	if r.provider != nil && strings.HasPrefix(node.Type, "kubernetes:") {
		node.Provider = r.provider.node.URN
	}
	node.Source.OpenOptions = node.Source.OpenOptions || o.transformed || e.transformed
	return o
}

// elements calls do for all that a list, a map or a single value can hold, each on its branches.
func (o *options) elements(v *value, do func(*value)) {
	e := o.e
	o.r.mayDependOn(v.flow.resources())
	e.visit(v, func(v *value) {
		switch v.kind {
		case kindNil:
		case kindList:
			for _, it := range e.present(v) {
				e.under(it.guard, func() { e.visit(e.load(it.cell), do) })
			}
		case kindDict:
			for _, en := range v.dict.entries {
				e.visit(e.load(en.cell), do)
			}
		default:
			do(v)
		}
	})
}

// unknown takes something that is out of view for an edge to all that it could hold.
func (o *options) unknown(v *value) { o.r.mayDependOn(o.e.gather(v).resources()) }

// unseen takes something that is out of view for any option at all.
func (o *options) unseen(v *value) {
	source := o.r.node.Source
	if id := o.e.identity(v); !strings.Contains(source.UnseenOptions, id) {
		source.UnseenOptions += id
	}
	source.OpenOptions = true
	o.unknown(v)
}

func (o *options) apply(option *value) {
	e, node := o.e, o.r.node
	if option.kind != kindOption {
		if option.kind != kindNil {
			o.unseen(option)
		}
		return
	}
	if len(option.parts) == 0 {
		return
	}
	switch arg := option.parts[0]; option.text {
	case "Composite":
		o.elements(arg, o.apply)
	case "DependsOn", "DependsOnInputs":
		o.elements(arg, o.dependOn)
	case "Parent":
		e.visit(arg, o.parent)
	case "Provider", "Providers", "ProviderMap":
		o.elements(arg, o.provider)
	case "IgnoreChanges":
		o.elements(arg, func(v *value) {
			if path, err := graph.ParsePath(v.text); v.kind == kindString && err == nil {
				node.IgnoreChanges = append(node.IgnoreChanges, path)
			} else if v.kind != kindString {
				node.Source.OpenOptions = true
			}
		})
	case "DeleteBeforeReplace":
		if arg.kind == kindBool {
			node.DeleteBeforeReplace = new(arg.text == "true")
		}
	case "Protect":
		node.Protect = arg.text == "true"
	case "RetainOnDelete":
		node.RetainOnDelete = arg.text == "true"
	case "Transformations", "Transforms":
		o.transformed = true
	}
}

func (o *options) dependOn(v *value) {
	switch target := o.e.resourceOf(v); {
	case target == nil:
		o.unknown(v)
	case o.r.guard.plus(target.guard...).implies(o.e.guard):
		o.r.dependOn(target)
	default:
		o.r.mayDependOn([]*resource{target})
	}
}

func (o *options) parent(v *value) {
	if parent := o.e.resourceOf(v); parent != nil && parent.stack == o.r.stack {
		if o.r.guard.implies(o.e.guard) {
			o.parents = nil
		}
		o.parents = append(o.parents, parent)
	} else if v.kind != kindNil {
		o.unseen(v)
	}
}

func (o *options) provider(v *value) {
	e := o.e
	p := e.resourceOf(v)
	if p == nil {
		o.unknown(v)
		named := program.Named(v.typ)
		ofKubernetes := named != nil && strings.HasPrefix(packagePath(named), kubernetesSDK)
		switch {
		case v.kind != kindSymbol || (named != nil && !ofKubernetes && !types.IsInterface(v.typ)):
			return
		case !ofKubernetes && !strings.HasPrefix(o.r.node.Type, "kubernetes:"):
			o.unseen(v)
			return
		}
		p = e.providerOutOfView(v, o.r.at)
	}
	if p.node.Type == kube.ProviderType && !slices.Contains(o.providers, p) {
		o.providers = append(o.providers, p)
	}
}

// providerOutOfView stands for a provider that was made elsewhere, so that its resources share a cluster.
func (e *evaluator) providerOutOfView(v *value, at site) *resource {
	p := e.stack.providers[v.text]
	if p == nil {
		p = e.newResource(kube.ProviderType, v, at)
		p.guard, p.node.Custom = nil, true
		p.node.Inputs = graph.NewMap(graph.Field{Key: "kubeconfig", Value: graph.NewUnknown()})
		e.stack.providers[v.text] = p
		e.add(p)
	}
	return p
}
