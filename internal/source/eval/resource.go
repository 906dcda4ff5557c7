package eval

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/kube"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// resource is a resource that the evaluated program has registered.
type resource struct {
	serial int
	node   *graph.Resource
	stack  *Stack
	at     site
	guard  guard
	// provider is the Kubernetes provider that it uses and its children inherit, or nil.
	provider *resource
	// optionsFrom are the calls whose options reach it.
	optionsFrom []site
	handles     []handle

	unguardedIn    *frame
	unguardedField string
}

// handle is an assignment of a resource.
type handle struct {
	target site
	// cell is nil for the blank identifier.
	cell *cell
	time int
}

// fixedBefore reports whether the object's name was settled before the time.
func (r *resource) fixedBefore(time int) bool {
	name := r.node.Inputs.Get("metadata", "name")
	return name.Identity() != "" && madeBefore(name.Text, time) &&
		madeBefore(r.node.Inputs.Get("metadata", "namespace").Identity(), time)
}

// resourceOf returns the resource that v certainly is, or nil.
func (e *evaluator) resourceOf(v *value) *resource { return e.resourceWithin(v, maxIndirection) }

func (e *evaluator) resourceWithin(v *value, depth int) *resource {
	switch v = e.narrow(v); {
	case depth == 0:
	case v.kind == kindResource:
		return v.resource
	case v.kind == kindPointer:
		return e.resourceWithin(v.cell.value, depth-1)
	case v.kind == kindSymbol && e.shadows[v.storage()] != nil:
		return e.resourceWithin(e.shadows[v.storage()], depth-1)
	case v.kind == kindObject && v.object.resource != nil:
		return v.object.resource
	case v.kind == kindObject:
		fields, _ := core(v.object.typ).(*types.Struct)
		for i := 0; fields != nil && i < fields.NumFields(); i++ {
			if field := fields.Field(i); field.Embedded() && v.object.fields[field.Name()] != nil {
				if r := e.resourceWithin(v.object.fields[field.Name()].value, depth-1); r != nil {
					return r
				}
			}
		}
	}
	return nil
}

// bind ties a struct of the program's own to the resource that it was registered as.
func (e *evaluator) bind(holder *value, r *resource) {
	if !r.node.Custom {
		e.frame.components = append(e.frame.components, r)
	}
	e.through(holder, func(v *value) *value {
		if v.kind == kindSymbol {
			v = e.shadow(v, kindObject)
		}
		if v.kind == kindObject {
			if v.object.resource = r; r.node.Custom {
				v.object.base = &value{text: holeText(r.serial), origin: &origin{resource: r}, flow: &flow{uses: []*resource{r}}}
			}
		}
		return null
	})
}

// isConstructor reports whether fn has the shape that Pulumi's generators give NewX and GetX.
func isConstructor(fn *types.Func) bool {
	sig := fn.Signature()
	return sig.Recv() == nil && sig.Params().Len() >= 4 && isContext(sig.Params().At(0).Type()) && TakesOptions(sig) &&
		sig.Results().Len() == 2 && IsResource(sig.Results().At(0).Type())
}

// sdkGroups are the API groups that are not their package's name with ".k8s.io" after it.
var sdkGroups = map[string]string{
	"core": "core", "apps": "apps", "autoscaling": "autoscaling", "batch": "batch", "extensions": "extensions",
	"policy": "policy", "yaml": "yaml", "kustomize": "kustomize", "helm": "helm.sh",
	"rbac": "rbac.authorization.k8s.io", "flowcontrol": "flowcontrol.apiserver.k8s.io",
}

// construct evaluates a generated constructor of a Kubernetes resource, or returns nil.
func (e *evaluator) construct(c *invocation, user *program.Package) *value {
	if !isConstructor(c.object) {
		return nil
	}
	t := c.object.Signature().Results().At(0).Type()
	made := program.Named(t)
	if made == nil {
		return nil
	}
	g := registration{call: c, name: c.arg(1), args: c.arg(2), custom: true, external: strings.HasPrefix(c.object.Name(), "Get")}
	pkg, inSDK := sdkPackage(packagePath(made), kubernetesSDK)
	folder, version, _ := strings.Cut(strings.TrimPrefix(pkg, "kubernetes/"), "/")
	var token string
	switch {
	case !inSDK:
		if token = e.module.Token(user.Fset, c.object); !strings.HasPrefix(token, "kubernetes:") && token != kube.ProviderType {
			return nil
		}
	case pkg == "kubernetes" || folder == "providers":
		token = kube.ProviderType
	case folder == "apiextensions" && version == "":
		token = e.customToken(c.arg(len(c.args)-2)) + strings.TrimPrefix(made.Name(), "CustomResource")
	default:
		group := cmp.Or(sdkGroups[folder], folder+".k8s.io")
		token = "kubernetes:" + strings.TrimSuffix(group+"/"+version, "/") + ":" + made.Name()
		g.custom = method(t, "ID") != nil
	}
	g.token = str(token)
	return tuple(&value{kind: kindResource, typ: t, resource: e.register(g)}, null)
}

// customToken gives a type that is not known a group that equals no real one.
func (e *evaluator) customToken(args *value) string {
	apiVersion, kind := e.deref(e.field(args, "ApiVersion", nil)), e.deref(e.field(args, "Kind", nil))
	if apiVersion.kind == kindString && kind.kind == kindString && kind.text != "" && !strings.ContainsAny(apiVersion.text+kind.text, ":$") {
		return "kubernetes:" + apiVersion.text + ":" + kind.text
	}
	unknown := e.decision("type " + e.identity(apiVersion) + " " + e.identity(kind))
	return "kubernetes:unknown" + strconv.Itoa(unknown) + ".invalid/v1:CustomResource"
}

type registration struct {
	call *invocation
	// args is the id for a resource that is only read.
	token, name, args *value
	custom, external  bool
}

// lateChildren are the components whose constructors register their objects in an apply callback.
// ConfigFile and ConfigGroup register theirs before they return.
var lateChildren = []string{"kubernetes:helm.sh/v2:Chart", "kubernetes:helm.sh/v3:Chart", "kubernetes:kustomize:Directory"}

func (e *evaluator) register(g registration) *resource {
	token := "program:index:Component"
	if g.token.kind == kindString && strings.Count(g.token.text, ":") > 0 && !strings.ContainsAny(g.token.text, "$\n") &&
		!strings.Contains(g.token.text, "::") && !strings.HasSuffix(g.token.text, ":") && g.token.text[0] != ':' {
		token = g.token.text
	}
	r := e.newResource(token, g.name, g.call.at)
	node := r.node
	node.Custom, node.External = g.custom, g.external
	node.Source.LateChildren = slices.Contains(lateChildren, token)
	options := e.applyOptions(r, g.call.last())
	w := wirer{e: e, resource: r}
	if g.external {
		node.Inputs = w.read(g.args)
	} else {
		node.Inputs = w.inputs(g.args, options.transformed || e.transformed)
	}
	node.Inputs = node.Inputs.With(w.name(g.name), "__name")
	for f := e.frame; f != nil; f = f.call.frame {
		for _, component := range f.components {
			node.Source.MadeBy = append(node.Source.MadeBy, component.node.URN)
		}
	}
	if e.task != nil && e.task.apply {
		r.mayDependOn(e.task.after)
		if strings.HasPrefix(token, "kubernetes:") && !g.external {
			e.markResource(r, e.newMark(graph.InApply, r.at, ""))
		}
	}
	e.add(r)
	return r
}

func (e *evaluator) newResource(token string, name *value, at site) *resource {
	shown := name.text
	if name.flow != nil && name.flow.secret {
		shown = "[secret]"
	} else if name.kind != kindString {
		shown = "<" + e.spelling(name) + ">"
	}
	// The part of a URN for the parents' types tells apart resources that share a name.
	prefix := ""
	s := e.stack
	if s.names[token+shown]++; s.names[token+shown] > 1 {
		prefix = "program:index:Repeat" + strconv.Itoa(s.names[token+shown]) + "$"
	}
	return &resource{serial: e.tick(), stack: s, at: at, guard: e.guard, node: &graph.Resource{
		URN: graph.URN("urn:pulumi:stack::project::" + prefix + token + "::" + cmp.Or(shown, "unnamed")), Type: token,
		Location: s.locate(at), Source: &graph.ResourceSource{},
	}}
}

func (e *evaluator) add(r *resource) {
	e.resources = append(e.resources, r)
	r.stack.resources[r.node] = r
	r.stack.Graph.New.Add(r.node)
}

func (r *resource) dependOn(other *resource) {
	if other != r && other.stack == r.stack {
		r.node.Dependencies = append(r.node.Dependencies, other.node.URN)
	}
}

func (r *resource) mayDependOn(others []*resource) {
	for _, other := range others {
		if other != r && other.stack == r.stack {
			r.node.Source.PossibleDependencies = append(r.node.Source.PossibleDependencies, other.node.URN)
		}
	}
}

func (e *evaluator) markResource(r *resource, m *mark) {
	source := r.node.Source
	exported := r.stack.export(m, !r.guard.implies(e.guard))
	if !slices.ContainsFunc(source.Marks, func(seen graph.Mark) bool { return seen.Kind == m.kind && *seen.Location == *exported.Location }) {
		source.Marks = append(source.Marks, exported)
	}
}
