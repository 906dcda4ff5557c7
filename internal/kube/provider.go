package kube

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/blang/semver"
	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// ProviderType is the type of a Kubernetes provider resource.
const ProviderType = "pulumi:providers:kubernetes"

// The variables that the provider reads for a setting that its inputs lack.
const (
	envConfigMapMutable = "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE"
	envSecretMutable    = "PULUMI_K8S_ENABLE_SECRET_MUTABLE"
	envServerSideApply  = "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY"
	envUpsert           = "PULUMI_K8S_UPSERT_EXISTING_OBJECTS"
)

// ProviderEnv picks out the variables that change what the provider does.
func ProviderEnv(getenv func(string) string) map[string]string {
	env := map[string]string{}
	for _, name := range []string{envConfigMapMutable, envSecretMutable, envServerSideApply, envUpsert} {
		if value := getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}

// VerbatimNames reports whether a stack's pulumi:autonaming leaves Kubernetes names with no suffix.
func VerbatimNames(config map[string]string) bool {
	type naming struct{ Mode, Pattern string }
	var autonaming struct {
		naming
		Providers map[string]naming
	}
	if json.Unmarshal([]byte(config["pulumi:autonaming"]), &autonaming) != nil {
		return false
	}
	chosen := autonaming.naming
	if own := autonaming.Providers["kubernetes"]; own != (naming{}) {
		chosen = own
	}
	if chosen.Pattern == "" {
		return chosen.Mode == "verbatim"
	}
	for _, random := range []string{"${hex(", "${alphanum(", "${string(", "${num(", "${uuid}"} {
		if strings.Contains(chosen.Pattern, random) {
			return false
		}
	}
	return true
}

// Provider is a Kubernetes provider's settings.
type Provider struct {
	// Default is set on a provider that Pulumi made by itself.
	Default bool
	// Version is nil where it is not known, which counts as the newest.
	Version *semver.Version
	// Cluster is equal for providers that are known to reach the same cluster. It is never shown.
	Cluster string
	// Configured is set if the provider is told where to go, rather than following kubectl.
	Configured bool
	// Namespace is where an object goes that states none.
	Namespace *graph.Value

	ConfigMapMutable, SecretMutable bool
	ServerSideApply                 bool
	// Upserts is set if creating an object that exists applies over it rather than failing.
	Upserts bool
	// Renders is set if the provider writes files and talks to no cluster.
	Renders bool
}

// Before reports whether the provider is known to be older than major.minor.
func (p *Provider) Before(major, minor uint64) bool {
	return p.Version != nil && (p.Version.Major < major || (p.Version.Major == major && p.Version.Minor < minor))
}

var clusterSettings = []string{"kubeconfig", "context", "cluster"}

// newProvider reads the settings of r, which is nil for a provider out of view.
func newProvider(urn graph.URN, r *graph.Resource, env map[string]string) *Provider {
	p := &Provider{Default: urn == "" || graph.IsDefaultProvider(urn), Namespace: defaultNamespace}
	var inputs *graph.Value
	if r != nil {
		inputs = r.Inputs
	} else if !p.Default {
		inputs = graph.NewUnknown()
	}
	p.Cluster = clusterOf(urn, inputs)
	p.Configured = p.Cluster != ""
	if r != nil && r.Source != nil && !inputs.Closed() {
		// In source a setting is unset unless it is seen.
		inputs = &graph.Value{Kind: graph.Map, Fields: inputs.Fields}
	}
	version := inputs.Get("version").Str()
	if version == "" && graph.IsDefaultProvider(urn) {
		parts := strings.Split(urn.Name(), "_")
		version = strings.Join(parts[1:min(len(parts), 4)], ".")
	}
	if parsed, err := semver.ParseTolerant(version); err == nil {
		p.Version = &parsed
	}
	flag := func(name, variable string, unset bool) bool {
		if given := inputs.Get(name); given != nil {
			// A flag that cannot be read counts as on, because off is what raises alarms.
			return given.True() || (!given.Is(graph.String) && !given.Is(graph.Bool))
		}
		if given, ok := env[variable]; ok {
			return given == "true"
		}
		return unset
	}
	p.ConfigMapMutable = flag("enableConfigMapMutable", envConfigMapMutable, false)
	p.SecretMutable = flag("enableSecretMutable", envSecretMutable, false) && !p.Before(4, 18)
	p.ServerSideApply = flag("enableServerSideApply", envServerSideApply, !p.Before(4, 0))
	p.Upserts = p.ServerSideApply && (p.Before(4, 29) || flag("upsertExistingObjects", envUpsert, false))
	p.Renders = inputs.Get("renderYamlToDirectory").Str() != ""
	if namespace := inputs.Get("namespace"); namespace != nil && (namespace.Opaque() || namespace.Text != "") {
		p.Namespace = namespace
	}
	return p
}

// clusterOf must give the same answer for encrypted and plain settings, since state has the first
// and a pack is told the second. So a secret setting counts as unreadable in both.
func clusterOf(urn graph.URN, inputs *graph.Value) string {
	var parts []string
	for _, name := range append([]string{"clusterIdentifier", "renderYamlToDirectory"}, clusterSettings...) {
		setting := inputs.Get(name)
		switch {
		case setting == nil || (setting.Is(graph.String) && setting.Text == ""):
			continue
		case setting.Identity() == "" || setting.Secret:
			if graph.IsDefaultProvider(urn) {
				return "default provider"
			}
			return string(urn)
		case name == "clusterIdentifier":
			return name + "=" + setting.Identity()
		case name == "kubeconfig":
			if server, ok := activeCluster(inputs)["server"].(string); ok {
				return "server=" + server
			}
		}
		parts = append(parts, name+"="+setting.Identity())
	}
	return strings.Join(parts, "\x00")
}

// activeCluster returns the kubeconfig's entry for the cluster in use, or nil. The provider compares
// such entries whole, so their fields are left open.
func activeCluster(inputs *graph.Value) map[string]any {
	var config struct {
		Current  string `yaml:"current-context"`
		Clusters []struct {
			Name    string
			Cluster map[string]any
		}
		Contexts []struct {
			Name    string
			Context struct{ Cluster string }
		}
	}
	if yaml.Unmarshal([]byte(inputs.Get("kubeconfig").Str()), &config) != nil {
		return nil
	}
	if context := inputs.Get("context").Str(); context != "" {
		config.Current = context
	}
	for _, context := range config.Contexts {
		if context.Name != config.Current {
			continue
		}
		wanted := context.Context.Cluster
		if cluster := inputs.Get("cluster").Str(); cluster != "" {
			wanted = cluster
		}
		for _, cluster := range config.Clusters {
			if cluster.Name == wanted {
				return cluster.Cluster
			}
		}
	}
	return nil
}

// Server returns the address of the API server in a provider's inline kubeconfig, or "".
func Server(providerInputs *graph.Value) string {
	server, _ := activeCluster(providerInputs)["server"].(string)
	return server
}

// ProviderChanges compares two providers' inputs, and marks the changes that replace all that they manage.
func ProviderChanges(old, current *graph.Value) []graph.Change {
	changes := graph.Diff(old, current)
	wasPinned, isPinned := old.Get("clusterIdentifier") != nil, current.Get("clusterIdentifier") != nil
	pinChanged := false
	for i, c := range changes {
		if len(c.Path) > 0 && c.Path[0].Key == "clusterIdentifier" {
			changes[i].Forces = wasPinned && isPinned
			pinChanged = pinChanged || c.Doubt == graph.Certain
		}
	}
	if isPinned && !pinChanged {
		return changes
	}
	for i, c := range changes {
		if len(c.Path) == 0 {
			continue
		}
		switch c.Path[0].Key {
		case "renderYamlToDirectory":
			changes[i].Forces = true
		case "kubeconfig", "context", "cluster":
			changes[i].Forces, changes[i].Doubt = movesCluster(old, current, c)
		}
	}
	return changes
}

func movesCluster(old, current *graph.Value, c graph.Change) (bool, graph.Doubt) {
	was, is := old.Get("kubeconfig"), current.Get("kubeconfig")
	switch {
	case c.Doubt == graph.UnknownValue:
		return true, c.Doubt
	case was == nil || is == nil:
		// The provider replaces only if it finds an active cluster in both kubeconfigs.
		return false, c.Doubt
	case was.Opaque() || is.Opaque():
		return true, graph.Sealed
	}
	before, after := activeCluster(old), activeCluster(current)
	return before != nil && after != nil && !reflect.DeepEqual(before, after), c.Doubt
}
