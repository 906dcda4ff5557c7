package bed

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"time"
)

// serveServices stands in for the cluster's network, which the API server reaches through a proxy on
// a Unix socket. A Service with a Ready pod answers as an admission webhook that allows everything,
// and any other refuses the connection.
func serveServices(ctx context.Context, socket string, api *client, ca *authority) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	config := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		return ca.issue(hello.ServerName)
	}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				// The API server reports a broken call as the webhook's failure.
				_ = tunnel(conn, api, config)
				_ = conn.Close()
			}()
		}
	}()
	return nil
}

// tunnel answers one CONNECT, and one admission review inside it.
func tunnel(conn net.Conn, api *client, config *tls.Config) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	connect, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return err
	}
	if ready, err := hasReadyPod(api, connect.URL.Hostname()); err != nil || !ready {
		_, err = io.WriteString(conn, "HTTP/1.1 503 connection refused\r\n\r\n")
		return err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return err
	}
	secure := tls.Server(conn, config)
	defer func() { _ = secure.Close() }()
	request, err := http.ReadRequest(bufio.NewReader(secure))
	if err != nil {
		return err
	}
	var review struct {
		APIVersion, Kind string
		Request          struct{ UID string }
	}
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		return err
	}
	if _, err := io.WriteString(secure, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n"); err != nil {
		return err
	}
	return json.NewEncoder(secure).Encode(Object{
		"apiVersion": review.APIVersion, "kind": review.Kind,
		"response": Object{"uid": review.Request.UID, "allowed": true},
	})
}

func hasReadyPod(api *client, clusterIP string) (bool, error) {
	var services list[struct {
		Metadata objectMeta
		Spec     struct{ Selector map[string]string }
	}]
	if err := api.get(Path("v1", "services", "", "")+"?fieldSelector=spec.clusterIP%3D"+clusterIP, &services); err != nil || len(services.Items) == 0 {
		return false, err
	}
	service := services.Items[0]
	var pods list[pod]
	err := api.get(Path("v1", "pods", service.Metadata.Namespace, ""), &pods)
	return slices.ContainsFunc(pods.Items, func(p pod) bool {
		for key, value := range service.Spec.Selector {
			if p.Metadata.Labels[key] != value {
				return false
			}
		}
		return len(service.Spec.Selector) > 0 && p.Status.Phase == "Running" && p.Metadata.DeletionTimestamp == ""
	}), err
}
