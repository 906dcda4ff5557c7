package eval

import (
	"go/types"
	"slices"
	"strings"
)

// opaque is a call of code that is out of view. It may change what it is given, keep or hand back
// any resource in it, and call any function in it.
func (e *evaluator) opaque(c *invocation) *value {
	var held *flow
	for _, v := range c.operands() {
		held = held.join(e.gather(v).doubted())
	}
	for _, v := range c.args {
		held = held.join(e.callBack(v, c, held))
	}
	if c.object == nil || !onlyReads(c.object) {
		for _, v := range c.operands() {
			e.forget(v, held)
		}
	}
	return c.results(e.fresh(held), func(int, types.Type) *value { return e.fresh(held) })
}

// callBack runs a function that code out of view was given, and returns what that code then holds.
func (e *evaluator) callBack(v *value, c *invocation, held *flow) *flow {
	if v.kind != kindFunction || v.function.signature() == nil {
		return nil
	}
	sig := v.function.signature()
	var result *value
	run := func() { result = e.callValue(v, c.at, e.unknownArguments(sig, held)...) }
	if sig.Params().Len() == 1 && isContext(sig.Params().At(0).Type()) && !slices.ContainsFunc(c.args, holdsContext) {
		e.inNewStack(run)
	} else {
		e.under(e.maybe(), run)
	}
	return e.gather(result).doubted()
}

func holdsContext(v *value) bool { return isContext(v.typ) }

func (e *evaluator) unknownArguments(sig *types.Signature, held *flow) []*value {
	args := make([]*value, sig.Params().Len())
	for i := range args {
		args[i] = e.typed(e.fresh(held), sig.Params().At(i).Type(), nil)
	}
	return args
}

var readingVerbs = []string{"Marshal", "Print", "Fprint", "Debug", "Info", "Warn", "Error", "Log", "Wrap", "Validate"}

// onlyReads reports whether a function that is out of view can be trusted to leave its arguments alone.
func onlyReads(fn *types.Func) bool {
	if strings.HasPrefix(packagePath(fn), pulumiSDK) {
		return !strings.Contains(fn.Name(), "Object") && !strings.HasPrefix(fn.Name(), "Invoke")
	}
	return isConstructor(fn) || slices.ContainsFunc(readingVerbs, func(verb string) bool { return strings.HasPrefix(fn.Name(), verb) })
}
