package differential

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

const otherNamespace = "other"

// startCluster starts a control plane for one batch, and returns two kubeconfigs that reach it at two addresses.
func startCluster(t *testing.T) (*bed.Cluster, [2]string) {
	cluster, err := bed.StartCluster(bed.SharedTools(t))
	must(t, err)
	t.Cleanup(cluster.Stop)
	cluster.CreateNamespace(t, otherNamespace)
	schema := bed.Object{"openAPIV3Schema": bed.Object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
	must(t, cluster.Do(http.MethodPost, bed.Path("apiextensions.k8s.io/v1", "customresourcedefinitions", "", ""), bed.Object{
		"metadata": bed.Object{"name": "widgets.example.com"},
		"spec": bed.Object{
			"group": "example.com", "scope": "Namespaced", "names": bed.Object{"kind": "Widget", "plural": "widgets"},
			"versions": []bed.Object{{"name": "v1", "served": true, "storage": true, "schema": schema}},
		},
	}, nil))
	for _, path := range []string{"/apis/example.com/v1/widgets", bed.Path("v1", "serviceaccounts", otherNamespace, "default")} {
		bed.Eventually(t, func() error { return cluster.Do(http.MethodGet, path, nil, nil) })
	}

	var kubeconfigs [2]string
	proxy := newProxy(t, cluster)
	for i := range kubeconfigs {
		server := httptest.NewServer(proxy)
		t.Cleanup(server.Close)
		kubeconfigs[i] = fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: c\n"+
			"contexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]\n", server.URL)
	}
	return cluster, kubeconfigs
}

func newProxy(t *testing.T, cluster *bed.Cluster) http.Handler {
	var config struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	content, err := os.ReadFile(cluster.Kubeconfig)
	must(t, err)
	must(t, yaml.Unmarshal(content, &config))
	authority, err := base64.StdEncoding.DecodeString(config.Clusters[0].Cluster["certificate-authority-data"])
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	target, err := url.Parse(cluster.URL)
	must(t, err)
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Set("Authorization", "Bearer "+config.Users[0].User["token"])
		},
		Transport:      &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true},
		ModifyResponse: softenDryRun,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
}

// softenDryRun turns a refused dry run into Forbidden, on which the provider previews the object by
// itself. One edit that Kubernetes rejects would else end the preview of all groups. The step was
// chosen before the dry run, so it is not affected.
func softenDryRun(response *http.Response) error {
	if response.StatusCode < http.StatusBadRequest || !response.Request.URL.Query().Has("dryRun") {
		return nil
	}
	refusal := response.Body
	response.StatusCode, response.ContentLength = http.StatusForbidden, -1
	response.Header = http.Header{"Content-Type": {"application/json"}}
	response.Body = io.NopCloser(strings.NewReader(`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403}`))
	return refusal.Close()
}
