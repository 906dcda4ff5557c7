package eval

import (
	"go/types"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// outputMethod evaluates the methods that Pulumi's generators give every Input and Output type.
func (e *evaluator) outputMethod(c *invocation) *value {
	if c.receiver == nil {
		return nil
	}
	name, sig := strings.TrimSuffix(c.object.Name(), "WithContext"), c.object.Signature()
	if sig.Results().Len() != 1 || !e.isOutput(sig.Results().At(0).Type()) {
		return nil
	}
	if strings.HasPrefix(name, "To") && strings.HasSuffix(name, "Output") {
		return e.toOutput(c.receiver)
	}
	if r := e.resourceOf(c.receiver); r != nil && (name == "ID" || name == "URN") {
		return e.resourceOutput(r, name)
	}
	if !e.isOutput(sig.Recv().Type()) && name != "ApplyT" {
		if name == "ID" || name == "URN" {
			return e.derived(name, c.receiver).with(e.gather(c.receiver).doubted()).asOutput()
		}
		return nil
	}
	receiver := e.deref(c.receiver).asOutput()
	switch {
	case name == "ApplyT" || name == "Apply":
		return e.apply(c.last(), c, receiver)
	case name == "Elem" && receiver.origin != nil && assignedField(receiver.origin) != "":
		// Elem gives zero for nil, which does harm only where it becomes another resource's input.
		m := e.newMark(graph.UnguardedRead, c.at, assignedField(receiver.origin))
		if m.origin = receiver.origin; m.detail == "status" {
			return receiver
		}
		return receiver.with(marked(m))
	case name == "Elem" || name == "Untyped" || (strings.HasPrefix(name, "As") && strings.HasSuffix(name, "Output")):
		return e.deref(receiver)
	case name == "Index":
		e.noteUnguarded(receiver, c.at)
		return e.index(receiver, c.arg(0)).with(c.arg(0).flow)
	case name == "MapIndex":
		return e.lookup(receiver, c.arg(0), nil).first().with(c.arg(0).flow).partOf(receiver)
	case len(c.args) == 0:
		return e.field(receiver, name, nil).partOf(receiver)
	}
	return nil
}

// apply runs a callback on what the inputs resolve to.
func (e *evaluator) apply(callback *value, c *invocation, inputs ...*value) *value {
	var edges *flow
	var args []*value
	if callback.kind == kindFunction {
		if sig := callback.function.signature(); sig != nil && sig.Params().Len() == len(inputs)+1 {
			args = append(args, e.fresh(nil))
		}
	}
	for _, input := range inputs {
		plain, more := e.resolve(input)
		args, edges = append(args, plain), edges.join(more)
	}
	var result *value
	e.spawn(true, edges.resources(), func() {
		plain, more := e.resolve(e.callValue(callback, c.at, args...).first())
		result = plain.with(edges.join(more)).asOutput()
	})
	return result
}

// pulumiFunction evaluates a call into the Pulumi SDK, or returns nil.
func (e *evaluator) pulumiFunction(c *invocation) *value {
	pkg, ok := sdkPackage(packagePath(c.object), pulumiSDK)
	if !ok {
		return nil
	}
	name := strings.TrimSuffix(c.object.Name(), "WithContext")
	switch receiver := program.Receiver(c.object); {
	case pkg == "pulumi/config":
		return e.configFunction(c)
	case name == "UnsafeAwaitOutput":
		e.wait()
	case receiver == "Context":
		return e.contextMethod(c)
	case receiver != "":
	case pkg == "pulumix":
		return e.pulumixFunction(name, c)
	case pkg == "pulumi":
		return e.pulumiHelper(name, c)
	}
	return nil
}

func (e *evaluator) pulumiHelper(name string, c *invocation) *value {
	results := c.object.Signature().Results()
	switch {
	case name == "Sprintf":
		operands, edges := e.resolve(e.asList(c.last()))
		if !e.exact(operands) {
			return e.derived(name, c.arg(0), operands).with(e.gather(operands)).with(edges).asOutput()
		}
		var values []*value
		for _, it := range operands.list.items {
			values = append(values, e.load(it.cell))
		}
		return e.format(c.arg(0), values).with(edges).asOutput()
	case name == "All" || name == "ToOutput" || name == "Any" || name == "Unsecret":
		return e.toOutput(c.last())
	case name == "ToSecret":
		return e.toOutput(c.last()).with(&flow{secret: true})
	case strings.HasPrefix(name, "JSONMarshal"):
		return e.unique(c, nil).asOutput()
	case results.Len() != 1:
	case method(results.At(0).Type(), "applyResourceOption") != nil:
		return &value{kind: kindOption, text: name, parts: c.args}
	case len(c.args) != 1:
	case name == "NewResourceOutput" || name == "NewResourceArrayOutput":
		return e.toOutput(c.last())
	case name == "NewResourceInput" || name == "NewResourceArray":
		return c.last()
	case strings.HasSuffix(name, "Ptr") || strings.HasSuffix(name, "Ref"):
		return c.arg(0)
	case strings.HasSuffix(name, "PtrFromPtr"):
		return e.deref(c.arg(0))
	case strings.HasPrefix(name, "To"):
		// ToStringMap and its kin make a copy.
		switch t := results.At(0).Type(); core(t).(type) {
		case *types.Map:
			return e.copyEntries(e.newDict(t), c.arg(0), c)
		case *types.Slice:
			return e.join(e.newList(t, nil), c.arg(0))
		}
		return e.toOutput(c.arg(0))
	}
	return nil
}

func (e *evaluator) pulumixFunction(name string, c *invocation) *value {
	args := c.args
	if strings.Contains(name, "Context") {
		args = args[min(1, len(args)):]
	}
	switch {
	case strings.HasPrefix(name, "Apply") && len(args) > 1:
		return e.apply(c.last(), c, args[:len(args)-1]...)
	case len(args) == 1 && c.object.Signature().Results().Len() > 0:
		return c.results(e.toOutput(args[0]), func(int, types.Type) *value { return null })
	}
	return nil
}

// configFunction gives one symbol for one key, however it is asked for.
func (e *evaluator) configFunction(c *invocation) *value {
	name := c.object.Name()
	if strings.Contains(name, "Object") {
		return nil
	}
	var key []*value
	for _, v := range c.operands() {
		if !holdsContext(v) {
			key = append(key, v)
		}
	}
	v := e.derived("config", key...)
	if strings.Contains(name, "Secret") {
		v = v.with(&flow{secret: true})
	}
	return c.results(v, func(int, types.Type) *value { return e.derived("config error", key...) })
}

func (e *evaluator) contextMethod(c *invocation) *value {
	switch name := c.object.Name(); name {
	case "RegisterComponentResource":
		e.bind(c.arg(2), e.register(registration{call: c, token: c.arg(0), name: c.arg(1), args: null}))
	case "RegisterComponentResourceV2", "RegisterRemoteComponentResource":
		e.bind(c.arg(3), e.register(registration{call: c, token: c.arg(0), name: c.arg(1), args: null}))
	case "RegisterResource":
		e.bind(c.arg(3), e.register(registration{call: c, token: c.arg(0), name: c.arg(1), args: c.arg(2), custom: true}))
	case "RegisterStackTransformation", "RegisterStackTransform", "RegisterResourceTransform":
		e.transformed = true
	case "Export", "RegisterResourceOutputs":
	case "Stack", "Project", "Organization", "DryRun":
		return e.derived(name)
	default:
		return nil
	}
	return null
}

// bundleMember evaluates GetResource of an old-style bundle. An edge to one of its plain objects, such
// as its Namespace, is none to its definitions. For any other object it may be.
func (e *evaluator) bundleMember(c *invocation) *value {
	if c.object.Name() != "GetResource" || !strings.HasPrefix(packagePath(c.object), kubernetesSDK) {
		return nil
	}
	member := e.derived("member", c.operands()...)
	if kind := c.arg(0); kind.kind == kindString && strings.HasPrefix(kind.text, "v1/") && kind.text != "v1/Service" {
		return member
	}
	return member.with(e.gather(c.receiver).doubted())
}

// resourceOutput is a field of a resource.
func (e *evaluator) resourceOutput(r *resource, name string) *value {
	v := e.outputAt(r, "."+name, holeText(r.serial))
	if !r.node.Custom {
		// A chart's Ready and Resources lead to its objects, and which of them is out of view.
		return v.with(&flow{may: []*resource{r}})
	}
	return v.with(&flow{uses: []*resource{r}}).asOutput()
}

// outputAt returns the output at a path of Go's field names. Its holder has the identity.
func (e *evaluator) outputAt(r *resource, path, holder string) *value {
	v := &value{text: e.hole(holder + path), origin: &origin{r, path}}
	var given *graph.Value
	switch path {
	case ".Metadata.Name":
		if given = r.node.Inputs.Get("metadata", "name"); given == nil {
			given = graph.GeneratedName(r.node.URN)
			e.generatedNames[e.hole(given.Text)] = r
		}
	case ".Metadata.Namespace":
		given = r.node.Inputs.Get("metadata", "namespace")
		v.unset = given == nil
	case ".Namespace", ".Status.Namespace":
		given = r.node.Inputs.Get("namespace")
	}
	switch {
	case given.Is(graph.String):
		v = str(given.Text)
	case given.Is(graph.Symbol):
		// An identity with no hole is the generated name of some resource.
		if v.text = given.Text; !strings.Contains(v.text, holeStart) {
			v.text = e.hole(given.Text)
		}
	default:
		return v
	}
	if given.Secret {
		v.flow = &flow{secret: true}
	}
	return v
}

// noteChecked records that the program has asked whether an output is nil or empty.
func (e *evaluator) noteChecked(v *value) {
	if v.origin != nil {
		e.checked[*v.origin] = true
	}
}

// assignedField names the field if the output is one that the cluster fills in.
func assignedField(o *origin) string {
	node := o.resource.node
	spec := node.Inputs.Get("spec")
	switch service := node.Type == "kubernetes:core/v1:Service"; {
	case node.External || strings.HasPrefix(node.Type, "kubernetes:helm.sh/"):
	case strings.HasPrefix(o.path, ".Status"):
		return "status"
	case service && strings.HasPrefix(o.path, ".Spec.ClusterIP") && spec.Get("clusterIP") == nil:
		return "clusterIP"
	case service && o.path == ".Spec.Ports.NodePort" && spec.Get("ports").Closed():
		for _, port := range spec.Get("ports").Items() {
			if port.Get("nodePort") == nil {
				return "nodePort"
			}
		}
	}
	return ""
}

// noteUnguarded sees a dereference or index of what the cluster may not have filled in.
func (e *evaluator) noteUnguarded(v *value, at site) {
	if v.origin == nil || e.checked[*v.origin] {
		return
	}
	// One chain of indexes and dereferences is one mistake.
	if r, field := v.origin.resource, assignedField(v.origin); field != "" && (r.unguardedIn != at.frame || r.unguardedField != field) {
		r.unguardedIn, r.unguardedField = at.frame, field
		e.markResource(r, e.newMark(graph.UnguardedRead, at, field))
	}
}

func (e *evaluator) noteDataRead(v *value, at site) {
	if r := e.resourceOf(v); r != nil && r.node.Type == "kubernetes:core/v1:Secret" && !r.node.External {
		e.markResource(r, e.newMark(graph.DataRead, at, "data"))
	}
}
