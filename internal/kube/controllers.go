package kube

import (
	"regexp"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

var (
	replicatorMarkers = []string{"reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/", "kubed.appscode.com/"}
	fillerMarkers     = append([]string{
		"kubernetes.io/service-account.name", "cert-manager.io/", "secret-generator.v1.mittwald.de/", "sealedsecrets.bitnami.com/",
		"service.beta.openshift.io/inject-cabundle", "config.openshift.io/inject-trusted-cabundle", "trust.cert-manager.io/",
	}, replicatorMarkers...)
)

// IsReplicated reports whether the object asks a controller to copy it to other namespaces.
func (o *Object) IsReplicated() bool { return o.hasMarker(replicatorMarkers) }

// IsFilledByController reports whether the object asks a controller to add data to it.
func (o *Object) IsFilledByController() bool { return o.hasMarker(fillerMarkers) }

func (o *Object) hasMarker(prefixes []string) bool {
	for _, field := range []string{"annotations", "labels"} {
		markers := o.Inputs.Get("metadata", field)
		for name := range markers.Entries() {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				return true
			}
		}
		if !markers.Closed() {
			return true
		}
	}
	return false
}

// IsReloader reports whether the container is, by its name or image, a sidecar that watches mounted
// files and tells the main program to read them again.
func (c Container) IsReloader() bool {
	runsOnce := c.Path[len(c.Path)-2].Key == "initContainers" && c.Get("restartPolicy").Str() != "Always"
	return !runsOnce && (reloaderName.MatchString(c.Get("name").Str()) || reloaderName.MatchString(c.Get("image").Str()))
}

var reloaderName = regexp.MustCompile(`\breload(er)?\b[^/]*$`)

// notNames are the fields of a custom resource whose values name nothing that its controller makes.
var notNames = []string{"__name", "namespace", "labels", "annotations", "matchLabels", "selector", "podSelector"}

// MayBeSupplied reports whether something in the cluster may make or fill an object of that name: a
// custom resource mentions it, or a role lets someone write to it. The snapshot must be complete.
func (v *View) MayBeSupplied(name string) bool {
	if v.supplied != nil {
		return v.supplied[name]
	}
	v.supplied = map[string]bool{}
	for _, o := range v.Objects() {
		if o.Kind.IsCustom() && len(o.Pods()) == 0 {
			o.Inputs.Walk(func(path graph.Path, value *graph.Value) bool {
				if len(path) > 0 && slices.Contains(notNames, path[len(path)-1].Key) {
					return false
				}
				v.supplied[value.Identity()] = true
				return true
			})
		}
		if o.Kind.Group != rbacGroup {
			continue
		}
		for _, rule := range o.Inputs.Get("rules").Items() {
			if lists(rule.Get("verbs"), func(verb string) bool { return verb == "update" || verb == "patch" }) {
				for _, writable := range rule.Get("resourceNames").Items() {
					v.supplied[writable.Identity()] = true
				}
			}
		}
	}
	return v.supplied[name]
}
