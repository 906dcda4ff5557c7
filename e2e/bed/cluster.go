package bed

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// A Cluster is etcd, kube-apiserver and kube-controller-manager on loopback, with stand-ins for
// what runs on a node.
type Cluster struct {
	// Kubeconfig is the path of the kubeconfig for Pulumi. The audit log records what its user writes.
	Kubeconfig string
	// URL is the API server's address.
	URL string

	dir     string
	api     *client
	kubelet *kubelet
	servers []*server
	cancel  context.CancelFunc
}

// The controllers that rollouts, waits and deletions depend on. CronJobs never fire.
var controllers = []string{
	"deployment", "replicaset", "replicationcontroller", "statefulset", "daemonset", "job",
	"garbagecollector", "namespace", "serviceaccount", "serviceaccount-token", "root-ca-cert-publisher",
	"endpoint", "endpointslice", "persistentvolume-binder", "pvc-protection", "pv-protection",
}

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  users: [pulumi]
  verbs: [create, update, patch, delete, deletecollection]
- level: None
`

// The API server reaches Services only through the stand-in's socket, never over the network.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

const kubeconfig = `apiVersion: v1
kind: Config
current-context: bed
contexts: [{name: bed, context: {cluster: bed, user: bed}}]
clusters: [{name: bed, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: bed, user: {token: %s}}]
`

// StartCluster starts a new, empty cluster. Most tests want SharedCluster.
func StartCluster(tools Tools) (*Cluster, error) {
	var failures []error
	// A second try covers another process taking one of the ports first.
	for range 2 {
		dir, err := os.MkdirTemp("", "k8sguard-cluster-")
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(context.Background())
		c := &Cluster{dir: dir, cancel: cancel, Kubeconfig: filepath.Join(dir, "pulumi.kubeconfig")}
		if err = c.start(ctx, tools); err == nil {
			return c, nil
		}
		c.Stop()
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// Stop ends the cluster's processes and removes its files.
func (c *Cluster) Stop() {
	c.cancel()
	for _, s := range c.servers {
		s.stop()
	}
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) start(ctx context.Context, tools Tools) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcdAddress := fmt.Sprintf("127.0.0.1:%d", ports[0])
	etcdURL, peerURL := "http://"+etcdAddress, fmt.Sprintf("http://127.0.0.1:%d", ports[1])
	c.URL = fmt.Sprintf("https://127.0.0.1:%d", ports[2])
	ca, err := newAuthority()
	if err != nil {
		return err
	}
	if err := c.configure(ctx, ca); err != nil {
		return err
	}
	if err := serveServices(ctx, c.socket(), c.api, ca); err != nil {
		return err
	}

	err = c.run(tools.Etcd, func() error { return accepts(etcdAddress) },
		"--data-dir=etcd", "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	err = c.run(tools.APIServer, c.answers("/readyz"),
		"--etcd-servers="+etcdURL, "--bind-address=127.0.0.1", fmt.Sprintf("--secure-port=%d", ports[2]),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=server.crt", "--tls-private-key-file=key.pem", "--token-auth-file=tokens.csv",
		"--authorization-mode=AlwaysAllow", "--anonymous-auth=false", "--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem",
		"--audit-policy-file=audit-policy.yaml", "--audit-log-path="+auditLog, "--audit-log-maxsize=100000",
		"--egress-selector-config-file=egress.yaml", "--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--profiling=false")
	if err != nil {
		return err
	}
	if c.kubelet, err = startKubelet(ctx, c.api); err != nil {
		return err
	}
	if err := startCloud(ctx, c.api); err != nil {
		return err
	}
	return c.run(tools.ControllerManager, c.answers(Path("v1", "serviceaccounts", "default", "default")),
		"--kubeconfig=system.kubeconfig", "--controllers="+strings.Join(controllers, ","),
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
		"--service-account-private-key-file=key.pem", "--root-ca-file=ca.crt", "--pvclaimbinder-sync-period=3s",
		"--flex-volume-plugin-dir="+filepath.Join(c.dir, "flex"))
}

func (c *Cluster) socket() string { return filepath.Join(c.dir, "net.sock") }

// configure writes the servers' files and makes the client.
func (c *Cluster) configure(ctx context.Context, ca *authority) error {
	serving, err := ca.issue("localhost")
	if err != nil {
		return err
	}
	pulumiToken, systemToken := rand.Text(), rand.Text()
	c.api = newClient(ctx, c.URL, systemToken, ca)
	trust := base64.StdEncoding.EncodeToString(ca.certPEM)
	for name, content := range map[string]string{
		"ca.crt":            string(ca.certPEM),
		"key.pem":           string(ca.keyPEM),
		"server.crt":        string(toPEM("CERTIFICATE", serving.Certificate[0])),
		"tokens.csv":        pulumiToken + ",pulumi,1,system:masters\n" + systemToken + ",system,2,system:masters\n",
		"audit-policy.yaml": auditPolicy,
		"egress.yaml":       fmt.Sprintf(egressConfig, c.socket()),
		"pulumi.kubeconfig": fmt.Sprintf(kubeconfig, c.URL, trust, pulumiToken),
		"system.kubeconfig": fmt.Sprintf(kubeconfig, c.URL, trust, systemToken),
	} {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) run(program string, ready func() error, args ...string) error {
	// A webhook without a caBundle is checked against the system's roots, which this replaces.
	s, err := startServer(c.dir, program, []string{"SSL_CERT_FILE=" + filepath.Join(c.dir, "ca.crt")}, args...)
	if err != nil {
		return err
	}
	c.servers = append(c.servers, s)
	return s.await(ready)
}

func (c *Cluster) answers(path string) func() error {
	return func() error { return c.Do(http.MethodGet, path, nil, nil) }
}

func accepts(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
