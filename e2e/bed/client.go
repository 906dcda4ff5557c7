package bed

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"
)

// Path returns the REST path of an object, or of a collection when name is empty. The namespace is
// empty for cluster-scoped objects, and to list across namespaces.
func Path(apiVersion, plural, namespace, name string) string {
	prefix := "/api/" + apiVersion
	if strings.Contains(apiVersion, "/") {
		prefix = "/apis/" + apiVersion
	}
	if namespace != "" {
		prefix += "/namespaces/" + namespace
	}
	return path.Join(prefix, plural, name)
}

// Do sends one request to the API server, as a user that the audit log leaves out. The body is sent
// as JSON (a merge patch for PATCH) and the answer is decoded into out. Either may be nil.
func (c *Cluster) Do(method, path string, body, out any) error {
	return c.api.do(method, path, body, out)
}

// Get returns the object at path, or nil if there is none.
func (c *Cluster) Get(t testing.TB, path string) Object {
	t.Helper()
	var object Object
	if err := c.api.get(path, &object); !IsNotFound(err) {
		check(t, err)
	}
	return object
}

// List returns the collection at path.
func (c *Cluster) List(t testing.TB, path string) []Object {
	t.Helper()
	var objects list[Object]
	check(t, c.api.get(path, &objects))
	return objects.Items
}

// CreateNamespace makes a namespace that belongs to no stack.
func (c *Cluster) CreateNamespace(t testing.TB, name string) {
	t.Helper()
	check(t, c.Do(http.MethodPost, Path("v1", "namespaces", "", ""), Object{"metadata": Object{"name": name}}, nil))
}

type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string { return e.text }

// IsNotFound reports whether err is the API server's answer for a missing object.
func IsNotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == code
}

type list[T any] struct{ Items []T }

// client speaks plain REST, which spares every test binary the compilation of client-go.
type client struct {
	ctx        context.Context
	url, token string
	http       *http.Client
}

func newClient(ctx context.Context, url, token string, ca *authority) *client {
	roots := x509.NewCertPool()
	roots.AddCert(ca.cert)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	return &client{ctx: ctx, url: url, token: token, http: &http.Client{Transport: transport}}
}

func (c *client) send(ctx context.Context, method, path, accept string, body any) (io.ReadCloser, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", accept)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		return nil, &statusError{response.StatusCode, fmt.Sprintf("%s %s: %s: %s", method, path, response.Status, text)}
	}
	return response.Body, nil
}

func (c *client) do(method, path string, body, out any) error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	answer, err := c.send(ctx, method, path, "application/json", body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	if out == nil {
		_, err = io.Copy(io.Discard, answer)
		return err
	}
	return json.NewDecoder(answer).Decode(out)
}

func (c *client) get(path string, out any) error { return c.do(http.MethodGet, path, nil, out) }

func (c *client) post(path string, body Object) error { return c.do(http.MethodPost, path, body, nil) }

func (c *client) patch(path string, body Object) error {
	return c.do(http.MethodPatch, path, body, nil)
}

// watch reports the metadata of every object of a collection, and then of every change, until the
// cluster stops. After a lost connection it reports every object again.
func (c *client) watch(path string, changed func(meta objectMeta, deleted bool)) {
	const metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	for ; c.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		stream, err := c.send(c.ctx, http.MethodGet, path+"?watch=true", metadataOnly, nil)
		if err != nil {
			continue
		}
		for decoder := json.NewDecoder(stream); ; {
			var event struct {
				Type   string
				Object struct{ Metadata objectMeta }
			}
			if decoder.Decode(&event) != nil || event.Type == "ERROR" {
				break
			}
			changed(event.Object.Metadata, event.Type == "DELETED")
		}
		_ = stream.Close()
	}
}
