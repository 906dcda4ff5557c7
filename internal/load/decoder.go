package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/k8sguard/k8sguard/internal/graph"
)

// decoder reads only the fields that rules use; most bytes of real state are in others. After its
// first error every method does nothing, so that callers check once.
type decoder struct {
	json *jsontext.Decoder
	err  error
	// masked is set where the text [secret] stands for a secret, as in a preview.
	masked bool

	shared                 map[string]string
	pending                []graph.Field
	slab                   []graph.Value
	values, resourceValues int
}

func newDecoder(r io.Reader) *decoder {
	d := &decoder{shared: map[string]string{}}
	bounded := &boundedReader{Reader: r}
	d.json = jsontext.NewDecoder(bounded, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	bounded.consumed = d.json.InputOffset
	return d
}

func (d *decoder) fail(err error) {
	if d.err == nil && err != nil {
		d.err = describe(err)
	}
}

// describe names the cause of a failure without quoting the file, which may hold secrets.
func describe(err error) error {
	var syntax *jsontext.SyntacticError
	for _, limit := range []error{errFileTooLarge, errValueTooLarge} {
		if errors.Is(err, limit) {
			return limit
		}
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return errors.New("it is truncated: it ends in the middle of the JSON")
	case !errors.As(err, &syntax):
		return err
	case strings.Contains(syntax.Err.Error(), "max depth"):
		return errTooDeep
	}
	return fmt.Errorf("it is not valid JSON at byte %d of the document", syntax.ByteOffset+1)
}

func (d *decoder) raw() []byte {
	if d.err != nil {
		return nil
	}
	raw, err := d.json.ReadValue()
	d.fail(err)
	return raw
}

func (d *decoder) skip() { d.raw() }

// expect reports whether the next value has the kind. It consumes a null, and fails on any other kind.
func (d *decoder) expect(kind jsontext.Kind, what string) bool {
	if d.err != nil {
		return false
	}
	next := d.json.PeekKind()
	if next == kind || (kind == 't' && next == 'f') {
		return true
	}
	offset := d.json.InputOffset()
	if d.skip(); next != 'n' {
		d.fail(fmt.Errorf("it is not as Pulumi writes it: there should be %s after byte %d of the document", what, offset))
	}
	return false
}

func (d *decoder) token() {
	if d.err == nil {
		_, err := d.json.ReadToken()
		d.fail(err)
	}
}

// members calls each with an object's keys. It must consume the key's value.
func (d *decoder) members(each func(key string)) {
	if d.expect('{', "an object") {
		for d.token(); d.err == nil && d.json.PeekKind() != '}'; {
			if key := d.unquote(d.raw()); d.err == nil {
				each(key)
			}
		}
		d.token()
	}
}

// elements calls each for an array's items. It must consume the item.
func (d *decoder) elements(each func()) {
	if d.expect('[', "an array") {
		for d.token(); d.err == nil && d.json.PeekKind() != ']'; {
			if d.values++; d.values > maxValues {
				d.fail(errTooManyValues)
			}
			each()
		}
		d.token()
	}
}

// sharedLength is the longest text that is worth sharing: keys, URNs and stack frames repeat.
const sharedLength = 256

func (d *decoder) unquote(raw []byte) string {
	if len(raw) < 2 {
		return ""
	}
	text := raw[1 : len(raw)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		// The only error left is invalid UTF-8, which is replaced.
		text, _ = jsontext.AppendUnquote(nil, raw)
	}
	if known, ok := d.shared[string(text)]; ok {
		return known
	}
	s := string(text)
	if len(s) <= sharedLength {
		d.shared[s] = s
	}
	return s
}

func (d *decoder) text() string {
	if !d.expect('"', "a string") {
		return ""
	}
	return d.unquote(d.raw())
}

func (d *decoder) texts() (texts []string) {
	d.elements(func() { texts = append(texts, d.text()) })
	return texts
}

func (d *decoder) flag() bool { return d.expect('t', "true or false") && string(d.raw()) == "true" }

func (d *decoder) integer() int {
	if !d.expect('0', "a number") {
		return 0
	}
	n, _ := strconv.Atoi(string(d.raw()))
	return n
}

// Fields selects parts of a value by key. A nil Fields selects all of it.
type Fields map[string]Fields

// OutputFields are the outputs that rules read.
var OutputFields = Fields{
	"metadata":      {"name": nil, "namespace": nil, "uid": nil},
	"status":        {"loadBalancer": nil},
	"spec":          nil,
	"data":          nil,
	"binaryData":    nil,
	"resourceNames": nil,
}

func (d *decoder) node(v graph.Value) *graph.Value {
	if d.values, d.resourceValues = d.values+1, d.resourceValues+1; d.values > maxValues || d.resourceValues > maxResourceValues {
		d.fail(errTooManyValues)
	}
	if len(d.slab) == cap(d.slab) {
		d.slab = make([]graph.Value, 0, 512)
	}
	d.slab = append(d.slab, v)
	return &d.slab[len(d.slab)-1]
}

// value reads a property in Pulumi's serialized form.
func (d *decoder) value(selected Fields, depth int) *graph.Value {
	if depth > maxDepth {
		d.fail(errTooDeep)
	}
	if d.err != nil {
		return nil
	}
	start := len(d.pending)
	collected := func() []graph.Field {
		fields := slices.Clone(d.pending[start:])
		d.pending = d.pending[:start]
		return fields
	}
	switch d.json.PeekKind() {
	case '{':
		special := false
		d.members(func(key string) {
			special = special || key == sig.Key
			if inner, ok := selected[key]; !ok && selected != nil && !isEnvelopeKey(key) {
				d.skip()
			} else if v := d.value(inner, depth+1); v != nil {
				d.pending = append(d.pending, graph.Field{Key: key, Value: v})
			}
		})
		v := d.node(*graph.NewMap(collected()...))
		if special {
			return d.unwrap(v, selected, depth)
		}
		return v
	case '[':
		d.elements(func() {
			item := d.value(nil, depth+1)
			if item == nil {
				d.node(graph.Value{})
			}
			d.pending = append(d.pending, graph.Field{Value: item})
		})
		return d.node(graph.Value{Kind: graph.List, Fields: collected()})
	case '"':
		return d.stringValue(d.unquote(d.raw()))
	case 't', 'f':
		return d.node(*graph.NewBool(string(d.raw()) == "true"))
	case '0':
		// An overflow gives infinity, which compares as well as any number.
		number, _ := strconv.ParseFloat(string(d.raw()), 64)
		return d.node(*graph.NewNumber(number))
	}
	d.skip()
	return nil
}

func isEnvelopeKey(key string) bool {
	return key == sig.Key || key == "ciphertext" || key == "plaintext"
}

func (d *decoder) stringValue(text string) *graph.Value {
	switch {
	case text == sig.UnknownStringValue:
		return d.node(graph.Value{Kind: graph.Unknown})
	case d.masked && text == Masked:
		return d.node(graph.Value{Kind: graph.Hidden, Secret: true})
	}
	return d.node(graph.Value{Kind: graph.String, Text: text})
}

// Masked is what Pulumi prints in place of a secret.
const Masked = "[secret]"

// unwrap turns a map with Pulumi's signature key into the value that it stands for.
func (d *decoder) unwrap(envelope *graph.Value, selected Fields, depth int) *graph.Value {
	switch envelope.Get(sig.Key).Str() {
	case sig.Secret:
		plaintext := envelope.Get("plaintext")
		if plaintext == nil {
			return d.node(graph.Value{Kind: graph.Hidden, Secret: true, Text: envelope.Get("ciphertext").Str()})
		}
		outer := d.json
		d.json = jsontext.NewDecoder(bytes.NewBufferString(plaintext.Text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		v := d.value(selected, depth+1)
		d.json = outer
		return v.MarkSecret()
	case sig.AssetSig, sig.ArchiveSig:
		return Asset(envelope.Get("hash").Str())
	case sig.ResourceReference:
		// This is how the engine hands a reference to a pack.
		if id := envelope.Get("id"); id != nil {
			return id
		}
		return envelope.Get("urn")
	}
	return envelope
}

// Asset returns the value that stands for an asset or archive, which Pulumi compares by hash.
func Asset(hash string) *graph.Value { return graph.NewString("asset " + hash) }
