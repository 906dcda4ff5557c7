// Package load reads the files that Pulumi writes, previews and stack exports, into the graph.
package load

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/graph"
)

// CompletePreviewFlags make `pulumi preview --json` print every resource and step.
const CompletePreviewFlags = "--show-sames --show-replacement-steps --show-reads"

// Document is a preview or a stack's state.
type Document struct {
	IsPreview bool
	// Resources are those of a state.
	Resources *graph.Snapshot
	// Errors are the error diagnostics of a preview that failed, in Pulumi's words.
	Errors []string
	// Stderr is what the program printed there, such as a compiler's errors or a stack trace.
	Stderr []string

	steps  []previewStep
	config map[string]string
	// unchanged is how many resources the preview counted as the same.
	unchanged int
}

// Stack returns the project and stack that the document is of, or "" if it has no resources.
func (d *Document) Stack() (project, stack string) {
	var urn graph.URN
	if resources := d.Resources.Resources(); len(resources) > 0 {
		urn = resources[0].URN
	} else if len(d.steps) > 0 {
		urn = d.steps[0].urn
	} else {
		return "", ""
	}
	return string(urn.Project()), string(urn.Stack())
}

// File reads a document from a path, or from stdin if the path is "-". Errors name the path.
func File(path string, stdin io.Reader) (*Document, error) {
	name, read := finding.Printable(path), func() (*Document, error) { return readFile(path) }
	if path == "-" {
		name, read = "standard input", func() (*Document, error) { return Read(stdin) }
	}
	document, err := read()
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		err = pathError.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return document, nil
}

func readFile(path string) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, errFileTooLarge
	}
	return Read(file)
}

// Read reads one document, which may be compressed, in UTF-16, or have a command's warnings around it.
func Read(r io.Reader) (*Document, error) {
	text, err := decodedText(r)
	if err != nil {
		return nil, err
	}
	var around noise
	var document *Document
	var foreign error
	// A few JSON log lines may stand around the document, but not a whole file of them.
	const maxForeignObjects = 100
	for range maxForeignObjects {
		found, err := around.skipToObject(text)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		d := newDecoder(text)
		top := d.top()
		switch {
		case d.err != nil:
			return nil, d.err
		case top.knownOther() != "":
			return nil, wrongFile(top.knownOther())
		case top.recognised() && document != nil:
			return nil, errors.New("it holds more than one preview or export; give each a file of its own")
		case top.recognised():
			if document, err = top.document(); err != nil {
				return nil, err
			}
		default:
			foreign = wrongFile("JSON, but not a Pulumi preview or stack export")
		}
		around.first = '{'
		text = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(d.json.UnreadBuffer()), text), bufferSize)
	}
	if document == nil {
		return nil, cmp.Or(foreign, around.refusal())
	}
	return document, nil
}

func wrongFile(what string) error {
	return fmt.Errorf("it is %s; make a preview with `pulumi preview --json %s`, or an export with `pulumi stack export`", what, CompletePreviewFlags)
}

// topLevel is what a JSON object's own keys say.
type topLevel struct {
	Document
	keys      map[string]bool
	version   int
	resources []*graph.Resource
}

func (d *decoder) top() *topLevel {
	t := &topLevel{keys: map[string]bool{}}
	d.members(func(key string) {
		// Other programs' files use these keys too, with other kinds of value.
		t.keys[key] = true
		switch kind := d.json.PeekKind(); {
		case key == "version" && kind == '0':
			t.version = d.integer()
		case key == "deployment" && kind == '{':
			t.resources = d.deployment()
		case key == "checkpoint" && kind == '{':
			d.members(func(key string) {
				if key == "latest" {
					t.resources = d.deployment()
				} else {
					d.skip()
				}
			})
		case key == "steps" && kind == '[':
			d.masked = true
			d.elements(func() { t.steps = append(t.steps, d.step()) })
		case key == "config" && kind == '{':
			t.config = d.config()
		case key == "changeSummary" && kind == '{':
			t.unchanged = d.unchangedCount()
		case key == "diagnostics" && kind == '[':
			t.Errors, t.Stderr = d.diagnostics()
		default:
			t.keys[key] = key != "version" && key != "steps" && (kind == 'n' || (key != "deployment" && key != "checkpoint"))
			d.skip()
		}
	})
	return t
}

func (d *decoder) deployment() (resources []*graph.Resource) {
	hasManifest, hasOther := false, false
	d.members(func(key string) {
		hasManifest, hasOther = hasManifest || key == "manifest" || key == "resources", true
		if key != "resources" {
			d.skip()
			return
		}
		d.elements(func() {
			if r := d.resource(); r != nil {
				resources = append(resources, r)
			}
		})
	})
	if hasOther && !hasManifest {
		d.fail(wrongFile("JSON, but not a Pulumi preview or stack export"))
	}
	return resources
}

func (t *topLevel) isState() bool {
	return t.keys["version"] && (t.keys["deployment"] || t.keys["checkpoint"])
}

func (t *topLevel) recognised() bool {
	return t.isState() || len(t.steps) > 0 || t.keys["changeSummary"] || (t.keys["diagnostics"] && len(t.Errors) > 0)
}

func (t *topLevel) knownOther() string {
	switch {
	case t.recognised():
		return ""
	case t.keys["sequence"] && t.keys["timestamp"]:
		return "a Pulumi event log (from --event-log or `pulumi up --json`), which has no dependencies"
	case t.keys["resourcePlans"]:
		return "a saved Pulumi plan (from --save-plan), which has neither the whole inputs nor the old state"
	case t.keys["apiVersion"] && t.keys["kind"]:
		return "a Kubernetes manifest"
	case t.keys["version"] && t.keys["findings"]:
		return "a k8sguard report or baseline"
	}
	return ""
}

func (t *topLevel) document() (*Document, error) {
	if !t.isState() {
		t.IsPreview = true
		return &t.Document, nil
	}
	if t.version != 3 && t.version != 4 {
		return nil, fmt.Errorf("its schema version is %d, and k8sguard reads 3 and 4; export it again with a supported Pulumi CLI", t.version)
	}
	snapshot := graph.NewSnapshot()
	for _, r := range t.resources {
		if !r.Condemned && snapshot.Get(r.URN) != nil {
			return nil, fmt.Errorf("it lists %s twice; `pulumi state repair` may mend the stack", finding.Printable(string(r.URN)))
		}
		snapshot.Add(r)
	}
	return &Document{Resources: snapshot}, nil
}

// config keeps the settings that govern the provider and naming, and none of the program's own.
func (d *decoder) config() map[string]string {
	config := map[string]string{}
	d.members(func(key string) {
		if (strings.HasPrefix(key, "kubernetes:") || strings.HasPrefix(key, "pulumi:")) && d.json.PeekKind() == '"' {
			config[key] = d.text()
		} else {
			d.skip()
		}
	})
	return config
}
