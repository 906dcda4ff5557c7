package bed

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const auditLog = "audit.log"

// A Mark is a place in the audit log.
type Mark int64

// A Write is one change that Pulumi asked of the API server. Dry runs are not writes.
type Write struct {
	Verb      string // create, update or delete; an apply is whichever it turned out to be
	Resource  string // the plural, such as deployments
	Namespace string // empty for cluster-scoped objects; a Namespace is in itself
	Name      string
	Code      int    // the HTTP status
	Refusal   string // the server's message, if it refused
	Time      time.Time
}

// Refused reports whether the server turned the write down.
func (w Write) Refused() bool { return w.Code >= http.StatusBadRequest }

// String gives "delete deployments/web", with "refused " in front if it was.
func (w Write) String() string {
	text := w.Verb + " " + path.Join(w.Resource, w.Name)
	if w.Refused() {
		return "refused " + text
	}
	return text
}

// Writes is a list of writes in the order in which they arrived.
type Writes []Write

// Strings returns each write's String.
func (ws Writes) Strings() []string {
	var texts []string
	for _, w := range ws {
		texts = append(texts, w.String())
	}
	return texts
}

// Deletes returns the deletions that the server accepted.
func (ws Writes) Deletes() Writes {
	return slices.DeleteFunc(slices.Clone(ws), func(w Write) bool { return w.Verb != "delete" || w.Refused() })
}

// Mark returns the audit log's present end.
func (c *Cluster) Mark(t testing.TB) Mark {
	t.Helper()
	info, err := os.Stat(filepath.Join(c.dir, auditLog))
	if errors.Is(err, os.ErrNotExist) {
		return 0
	}
	check(t, err)
	return Mark(info.Size())
}

// WritesSince returns what Pulumi wrote after the mark in the given namespaces, or everywhere if none
// is given. The namespace "" selects cluster-scoped objects.
func (c *Cluster) WritesSince(t testing.TB, mark Mark, namespaces ...string) Writes {
	t.Helper()
	file, err := os.Open(filepath.Join(c.dir, auditLog))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	check(t, err)
	defer func() { _ = file.Close() }()
	// Another test's line may be half written at either end. Reading from one byte before the mark,
	// the first piece is either empty or the rest of such a line.
	data, err := io.ReadAll(io.NewSectionReader(file, max(0, int64(mark)-1), 1<<40))
	check(t, err)
	if mark > 0 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var writes Writes
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var event auditEvent
		check(t, json.Unmarshal(line, &event))
		if w, ok := event.write(); ok && (len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace)) {
			writes = append(writes, w)
		}
	}
	slices.SortStableFunc(writes, func(a, b Write) int { return a.Time.Compare(b.Time) })
	return writes
}

type auditEvent struct {
	Verb, RequestURI string
	ObjectRef        struct{ Resource, Namespace, Name string }
	ResponseStatus   struct {
		Code    int
		Message string
	}
	RequestReceivedTimestamp time.Time
}

func (e auditEvent) write() (w Write, real bool) {
	w = Write{
		Verb: e.Verb, Resource: e.ObjectRef.Resource, Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name,
		Code: e.ResponseStatus.Code, Time: e.RequestReceivedTimestamp,
	}
	switch {
	case w.Code == http.StatusCreated:
		w.Verb = "create"
	case w.Verb == "patch":
		w.Verb = "update"
	case w.Verb == "deletecollection":
		w.Verb = "delete"
	}
	if w.Resource == "namespaces" {
		w.Namespace = w.Name
	}
	if w.Refused() {
		w.Refusal = e.ResponseStatus.Message
	}
	return w, !strings.Contains(e.RequestURI, "dryRun=")
}
