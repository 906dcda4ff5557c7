package eval

import (
	"go/types"
	"strings"

	"github.com/k8sguard/k8sguard/internal/source/program"
)

const (
	pulumiSDK     = program.PulumiSDK
	kubernetesSDK = program.KubernetesSDK
)

// sdkPackage returns the part of an import path after "<sdk>vN/go/".
func sdkPackage(path, sdk string) (string, bool) {
	rest, ok := strings.CutPrefix(path, sdk)
	if !ok {
		return "", false
	}
	_, rest, ok = strings.Cut(rest, "/go/")
	return rest, ok
}

func packagePath(obj types.Object) string {
	if obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

func isPulumiType(t types.Type, name string) bool {
	named := program.Named(t)
	return named != nil && named.Name() == name && strings.HasPrefix(packagePath(named), pulumiSDK)
}

func isContext(t types.Type) bool { return isPulumiType(t, "Context") }

// TakesOptions reports whether a function's last parameter is ...pulumi.ResourceOption.
func TakesOptions(sig *types.Signature) bool {
	if !sig.Variadic() {
		return false
	}
	last, ok := sig.Params().At(sig.Params().Len() - 1).Type().(*types.Slice)
	return ok && isPulumiType(last.Elem(), "ResourceOption")
}

func method(t types.Type, name string) *types.Func {
	if t == nil {
		return nil
	}
	var from *types.Package
	if named := program.Named(t); named != nil {
		from = named.Pkg()
	}
	obj, _, _ := types.LookupFieldOrMethod(t, true, from, name)
	fn, _ := obj.(*types.Func)
	return fn
}

// IsOutput reports whether every value of the type is a pulumi.Output.
func IsOutput(t types.Type) bool {
	apply := method(t, "ApplyT")
	return apply != nil && strings.HasPrefix(packagePath(apply), pulumiSDK)
}

// IsResource reports whether values of the type are Pulumi resources.
func IsResource(t types.Type) bool {
	urn := method(t, "URN")
	return urn != nil && strings.HasPrefix(packagePath(urn), pulumiSDK)
}

func (e *evaluator) isOutput(t types.Type) bool {
	if program.Named(t) == nil {
		return false
	}
	is, ok := e.outputTypes[t]
	if !ok {
		is = IsOutput(t)
		e.outputTypes[t] = is
	}
	return is
}

// core is the underlying type, and for a type parameter that of its constraint's first term.
func core(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	if _, generic := types.Unalias(t).(*types.TypeParam); !generic {
		return t.Underlying()
	}
	for embedded := range t.Underlying().(*types.Interface).EmbeddedTypes() {
		if terms, ok := embedded.(*types.Union); ok {
			return terms.Term(0).Type().Underlying()
		}
		return embedded.Underlying()
	}
	return t.Underlying()
}

func pointee(t types.Type) types.Type {
	if pointer, ok := core(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func isString(t types.Type) bool {
	basic, ok := core(t).(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// holdsString reports whether the type is a string, or a pointer, Input or Output of one.
func holdsString(t types.Type) bool {
	if isString(pointee(t)) {
		return true
	}
	return method(t, "ToStringPtrOutput") != nil || method(t, "ToStringOutput") != nil
}

func isError(t types.Type) bool { return t != nil && types.Identical(t, errorType) }

var errorType = types.Universe.Lookup("error").Type()
