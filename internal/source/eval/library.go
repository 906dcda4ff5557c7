package eval

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/graph"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// libraryName is a package's path less what differs between its versions and homes.
func libraryName(obj types.Object) string {
	path := packagePath(obj)
	if strings.ContainsAny(path, "0123456789") {
		path = majorVersion.ReplaceAllString(path, "")
	}
	switch {
	case path == "github.com/samber/lo":
		return "lo"
	case strings.HasSuffix(path, "/uuid"), strings.HasSuffix(path, "/go.uuid"):
		return "uuid"
	}
	return strings.TrimPrefix(path, "golang.org/x/exp/")
}

// libraryFunction evaluates a call into the standard library or a common helper library.
// It returns nil for one that it does not know.
func (e *evaluator) libraryFunction(c *invocation) *value {
	name, library := c.object.Name(), libraryName(c.object)
	if name == "Wait" && c.receiver != nil {
		e.wait()
		return e.fresh(nil)
	}
	if written := e.writer(c); written != nil {
		return written
	}
	switch library {
	case "fmt":
		return e.fmtFunction(c)
	case "errors", "github.com/pkg/errors":
		result := e.fresh(nil)
		result.failure = name == "New" || name == "Errorf"
		if strings.HasPrefix(name, "Wrap") || strings.HasPrefix(name, "With") {
			return c.arg(0)
		}
		return result
	case "sort", "slices", "maps", "lo":
		return e.collectionFunction(library+"."+name, c)
	case "sync", "golang.org/x/sync/errgroup":
		if name == "Go" {
			e.spawn(false, nil, func() { e.callValue(c.arg(0), c.at) })
			return null
		}
	case "time", "math/rand", "rand", "crypto/rand", "uuid":
		return e.changingFunction(library, c)
	case "strings":
		return e.stringsFunction(c)
	case "strconv":
		if name == "Itoa" {
			return e.concat(c.arg(0))
		}
		return e.pure(c)
	case "os":
		if name == "Getenv" || name == "LookupEnv" || name == "ReadFile" {
			return e.pure(c)
		}
	case "cmp", "path", "path/filepath", "bytes", "unicode", "net/url", "net", "regexp", "encoding/hex", "encoding/base64",
		"encoding/base32", "math", "math/big", "crypto/md5", "crypto/sha1", "crypto/sha256", "crypto/sha512", "hash/crc32", "hash/fnv":
		if strings.HasPrefix(name, "New") {
			return e.fresh(e.gather(tuple(c.args...)))
		}
		return e.pure(c)
	case "io":
		if name == "ReadFull" {
			e.fill(c.arg(1), c.arg(0).flow)
			return e.pure(c)
		}
	case "k8s.io/utils/ptr", "k8s.io/utils/pointer":
		if len(c.args) == 1 {
			return pointerTo(e.newCell(c.arg(0), site{}))
		}
	}
	if strings.HasPrefix(name, "Marshal") {
		return e.unique(c, nil)
	}
	return nil
}

// pure is a call whose results depend on nothing but its arguments, and keep their order.
func (e *evaluator) pure(c *invocation) *value {
	var operands []*value
	for _, v := range c.operands() {
		if v.kind == kindList && e.exact(v) {
			for _, it := range e.present(v) {
				operands = append(operands, it.cell.value)
			}
		} else {
			operands = append(operands, v)
		}
	}
	carried, key := e.gather(tuple(c.operands()...)), program.Key(c.object)
	result := func(i int, t types.Type) *value {
		v := e.derived(key, append(operands, number(i))...)
		if v.flow = carried; isError(t) {
			v.flow = nil
		} else if basic, ok := core(t).(*types.Basic); ok && basic.Info()&types.IsString == 0 && !strings.Contains(key, "hash/") {
			v.flow = carried.without(graph.MapOrder)
		}
		return v
	}
	if c.object.Signature().Results().Len() == 0 {
		return null
	}
	return c.results(result(0, c.object.Signature().Results().At(0).Type()), result)
}

// unique is a call that passes on what its arguments carry, but need not give one result twice.
func (e *evaluator) unique(c *invocation, more *flow) *value {
	v := e.fresh(e.gather(tuple(c.operands()...)).join(more))
	return c.results(v, func(int, types.Type) *value { return e.fresh(nil) })
}

func (e *evaluator) volatile(at site, source string) *flow {
	return marked(e.newMark(graph.Volatile, at, source))
}

// changingFunction knows the clock and random sources. A generator is as volatile as its seed.
func (e *evaluator) changingFunction(library string, c *invocation) *value {
	name := c.object.Name()
	changes := false
	switch {
	case name == "Year":
		return e.fresh(nil)
	case c.receiver != nil:
	case library == "time":
		changes = name == "Now" || name == "Since" || name == "Until"
	case library == "uuid":
		changes = strings.HasPrefix(name, "New") && !slices.Contains([]string{"NewMD5", "NewSHA1", "NewHash", "NewV3", "NewV5"}, name)
	default:
		changes = !strings.HasPrefix(name, "New") && name != "Seed"
	}
	var source *flow
	if changes {
		source = e.volatile(c.at, c.object.Pkg().Name()+"."+name+"()")
	}
	if name == "Read" {
		e.fill(c.arg(0), source.join(e.gather(tuple(c.operands()...))))
	}
	return e.unique(c, source)
}

// fill overwrites a buffer with bytes that carry the flow.
func (e *evaluator) fill(buffer *value, carried *flow) {
	if buffer.kind == kindList {
		buffer.list.items, buffer.list.born = []item{{cell: e.newCell(e.fresh(carried), site{}), rest: true}}, e.tick()
	}
}

func (e *evaluator) stringsFunction(c *invocation) *value {
	first, name := c.arg(0), c.object.Name()
	if name == "Join" && first.kind == kindList && e.exact(first) && e.orderOf(first) == nil &&
		!slices.ContainsFunc(first.list.items, func(it item) bool { return it.moved }) {
		var parts []*value
		for _, it := range e.present(first) {
			parts = append(parts, c.arg(1), e.load(it.cell))
		}
		return e.concat(parts[min(1, len(parts)):]...).with(first.flow)
	}
	if c.receiver != nil || slices.ContainsFunc(c.args, func(v *value) bool { return v.kind != kindString }) {
		return e.pure(c)
	}
	var folded *value
	switch a, b := first.text, c.arg(1).text; name {
	case "ToUpper":
		folded = str(strings.ToUpper(a))
	case "ToLower":
		folded = str(strings.ToLower(a))
	case "TrimSpace":
		folded = str(strings.TrimSpace(a))
	case "TrimPrefix":
		folded = str(strings.TrimPrefix(a, b))
	case "TrimSuffix":
		folded = str(strings.TrimSuffix(a, b))
	case "HasPrefix":
		folded = boolean(strings.HasPrefix(a, b))
	case "HasSuffix":
		folded = boolean(strings.HasSuffix(a, b))
	case "Contains":
		folded = boolean(strings.Contains(a, b))
	case "ReplaceAll":
		if len(a)*len(c.arg(2).text) < maxText {
			folded = str(strings.ReplaceAll(a, b, c.arg(2).text))
		}
	}
	if folded == nil {
		return e.pure(c)
	}
	return folded.with(e.gather(tuple(c.args...)))
}

// writer models builders, buffers and hashes as a string that grows.
func (e *evaluator) writer(c *invocation) *value {
	const content = "written text"
	name, library := c.object.Name(), packagePath(c.object)
	onWriter := c.receiver != nil && (library == "hash" || library == "io" ||
		slices.Contains([]string{"strings.Builder", "bytes.Buffer"}, library+"."+program.Receiver(c.object)))
	writer, text := c.receiver, c.arg(0)
	switch {
	case library == "fmt" && strings.HasPrefix(name, "Fprint"):
		writer, text = c.arg(0), e.printed(c, name == "Fprintf", 1)
	case library == "io" && name == "WriteString" && c.receiver == nil:
		writer, text = c.arg(0), c.arg(1)
	case !onWriter:
		return nil
	case name == "String" || name == "Bytes" || strings.HasPrefix(name, "Sum"):
		return e.derived(name, e.field(writer, content, types.Typ[types.String]))
	case name == "Len" || name == "Grow":
		return e.fresh(nil)
	case !strings.HasPrefix(name, "Write"):
		return nil
	}
	e.through(writer, func(w *value) *value {
		written := e.fieldCell(w, content, types.Typ[types.String])
		e.store(written, e.concat(e.load(written), text), site{}, c.at)
		return null
	})
	return c.results(e.fresh(nil), func(int, types.Type) *value { return null })
}
