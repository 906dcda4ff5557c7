package kube

import (
	"path"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// chartGroups lists well-known charts with the API groups whose CRDs or controller they bring. An
// entry also covers the groups below it, as istio.io covers networking.istio.io.
var chartGroups = map[string]string{
	"actions-runner-controller":       "actions.summerwind.dev",
	"argo-cd":                         "argoproj.io",
	"argo-events":                     "argoproj.io",
	"argo-rollouts":                   "argoproj.io",
	"argo-workflows":                  "argoproj.io",
	"aws-load-balancer-controller":    "elbv2.k8s.aws",
	"cert-manager":                    "cert-manager.io",
	"cilium":                          "cilium.io",
	"cloudnative-pg":                  "postgresql.cnpg.io",
	"crossplane":                      "crossplane.io",
	"datadog":                         "datadoghq.com",
	"datadog-operator":                "datadoghq.com",
	"eck-operator":                    "k8s.elastic.co",
	"external-secrets":                "external-secrets.io",
	"flux2":                           "toolkit.fluxcd.io",
	"gatekeeper":                      "gatekeeper.sh",
	"gateway-helm":                    "gateway.envoyproxy.io gateway.networking.k8s.io",
	"gha-runner-scale-set-controller": "actions.github.com",
	"grafana-operator":                "grafana.integreatly.org",
	"istiod":                          "istio.io",
	"karpenter":                       "karpenter.sh karpenter.k8s.aws",
	"keda":                            "keda.sh",
	"kube-arangodb":                   "arangodb.com",
	"kube-prometheus-stack":           "monitoring.coreos.com",
	"kyverno":                         "kyverno.io",
	"linkerd-crds":                    "linkerd.io",
	"longhorn":                        "longhorn.io",
	"metallb":                         "metallb.io",
	"opentelemetry-operator":          "opentelemetry.io",
	"postgres-operator":               "acid.zalan.do",
	"prometheus-operator":             "monitoring.coreos.com",
	"prometheus-operator-crds":        "monitoring.coreos.com",
	"rabbitmq-cluster-operator":       "rabbitmq.com",
	"rook-ceph":                       "ceph.rook.io",
	"sealed-secrets":                  "bitnami.com",
	"secrets-store-csi-driver":        "secrets-store.csi.x-k8s.io",
	"strimzi-kafka-operator":          "strimzi.io",
	"tailscale-operator":              "tailscale.com",
	"tigera-operator":                 "operator.tigera.io projectcalico.org",
	"traefik":                         "traefik.io traefik.containo.us",
	"trust-manager":                   "trust.cert-manager.io",
	"velero":                          "velero.io",
	"vertical-pod-autoscaler":         "autoscaling.k8s.io",
	"victoria-metrics-operator":       "operator.victoriametrics.com",
	"vpa":                             "autoscaling.k8s.io",
}

// argoKinds tells apart the charts that share the group argoproj.io.
var argoKinds = map[string]string{
	"argo-cd":        "Application ApplicationSet AppProject",
	"argo-events":    "EventBus EventSource Sensor",
	"argo-rollouts":  "AnalysisRun AnalysisTemplate ClusterAnalysisTemplate Experiment Rollout",
	"argo-workflows": "ClusterWorkflowTemplate CronWorkflow Workflow WorkflowTemplate",
}

func chartServes(chart string, t Type) bool {
	if kinds, shared := argoKinds[chart]; shared && !slices.Contains(strings.Fields(kinds), t.Kind) {
		return false
	}
	for group := range strings.FieldsSeq(chartGroups[chart]) {
		if t.Group == group || strings.HasSuffix(t.Group, "."+group) {
			return true
		}
	}
	return false
}

// Serves reports whether a Helm Release, or in source any chart or manifest file, installs a custom
// type. A Release's own list of objects decides where it has one; otherwise a well-known name does.
func Serves(r *graph.Resource, t Type) bool {
	for kind, names := range ReleaseObjects(r).Entries() {
		if !strings.HasPrefix(kind, CRD.Kind+".") {
			continue
		}
		for _, name := range names.Items() {
			if plural, group, _ := strings.Cut(path.Base(name.Str()), "."); group == t.Group && isPluralOf(plural, t.Kind) {
				return true
			}
		}
		return false
	}
	// Helm leaves the CRDs in a chart's crds folder off that list, so their absence proves nothing.
	if chart := literalText(r.Inputs.Get("chart")); chart != "" {
		name, _, _ := strings.Cut(path.Base(chart), ":")
		return chartServes(name, t)
	}
	for part := range strings.SplitSeq(literalText(r.Inputs.Get("file")), "/") {
		if chartServes(strings.TrimSuffix(part, path.Ext(part)), t) {
			return true
		}
	}
	return false
}

// literalText is a string, or in source the parts of one that are known, as in a URL with a version in it.
func literalText(v *graph.Value) string {
	if v.Is(graph.Symbol) {
		return v.Text
	}
	return v.Str()
}

// ReleaseObjects returns a Release's objects by kind, which is known once it is deployed.
func ReleaseObjects(r *graph.Resource) *graph.Value {
	if names := r.Outputs.Get("resourceNames"); names.Is(graph.Map) {
		return names
	}
	return r.Inputs.Get("resourceNames")
}

// isPluralOf reports whether a resource name such as networkpolicies belongs to the kind.
func isPluralOf(plural, kind string) bool {
	kind = strings.ToLower(kind)
	return plural == kind || plural == kind+"s" || plural == kind+"es" || plural == strings.TrimSuffix(kind, "y")+"ies"
}
