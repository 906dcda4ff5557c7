package kube

import "github.com/k8sguard/k8sguard/internal/graph"

type bundleKind struct {
	name string
	// oldStyle bundles are components of the SDK, not of the provider, and dependsOn may not wait for them.
	oldStyle bool
}

var bundleKinds = map[string]bundleKind{
	"kubernetes:helm.sh/v4:Chart":       {"Helm Chart", false},
	"kubernetes:yaml/v2:ConfigFile":     {"ConfigFile", false},
	"kubernetes:yaml/v2:ConfigGroup":    {"ConfigGroup", false},
	"kubernetes:kustomize/v2:Directory": {"kustomize Directory", false},
	"kubernetes:helm.sh/v3:Chart":       {"Helm v3 Chart", true},
	"kubernetes:helm.sh/v2:Chart":       {"Helm v2 Chart", true},
	"kubernetes:yaml:ConfigFile":        {"old-style ConfigFile", true},
	"kubernetes:yaml:ConfigGroup":       {"old-style ConfigGroup", true},
	"kubernetes:kustomize:Directory":    {"old-style kustomize Directory", true},
}

// BundleName returns what messages call a chart or manifest bundle, or "" for another resource.
func BundleName(r *graph.Resource) string { return bundleKinds[r.Type].name }

// IsOldStyleBundle reports whether r is a Helm v3 Chart or one of its YAML and kustomize kin.
func IsOldStyleBundle(r *graph.Resource) bool { return bundleKinds[r.Type].oldStyle }

// LateChildren reports whether an edge to the component leaves out its children. Where an SDK does
// wait for an old-style bundle's children, a plan has edges to each of them.
func LateChildren(r *graph.Resource) bool {
	if r.Source != nil {
		return r.Source.LateChildren
	}
	return IsOldStyleBundle(r)
}

// Bundle returns the outermost chart or manifest bundle that made r, or nil. In source such
// children are out of view, so one that is in view was written by the user.
func (v *View) Bundle(r *graph.Resource) *graph.Resource {
	var bundle *graph.Resource
	if r.Source != nil {
		return nil
	}
	for parent := range v.Snapshot.Ancestors(r) {
		if BundleName(parent) == "" {
			break
		}
		bundle = parent
	}
	return bundle
}

// SameBundle reports whether one chart or manifest bundle made both resources.
func (v *View) SameBundle(a, b *graph.Resource) bool {
	bundle := v.Bundle(a)
	return bundle != nil && bundle == v.Bundle(b)
}

// Unlisted reports whether a bundle has no objects in the snapshot. In a preview that is what becomes of
// one with an unknown input, and the engine then shows all its old objects as deleted.
func (v *View) Unlisted(bundle *graph.Resource) bool {
	v.index()
	return BundleName(bundle) != "" && !v.parents[bundle.URN]
}

// IsBundleURN reports whether the URN is that of a chart or manifest bundle.
func IsBundleURN(urn graph.URN) bool {
	return urn.IsValid() && bundleKinds[string(urn.Type())].name != ""
}
