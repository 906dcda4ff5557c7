package load

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/k8sguard/k8sguard/internal/finding"
)

// The limits are far above real stacks, whose resources take about 10 KB each.
const (
	maxFileBytes = 1 << 30
	// maxValueBytes bounds a string, or a part of the file that is skipped whole.
	maxValueBytes = 32 << 20
	// maxNoiseBytes bounds the text around the JSON.
	maxNoiseBytes     = 8 << 20
	maxDepth          = 500
	maxResourceValues = 1 << 20
	maxValues         = 25 << 20
)

var (
	errFileTooLarge  = fmt.Errorf("it is larger than the limit of %d GiB", maxFileBytes>>30)
	errValueTooLarge = fmt.Errorf("one value in it is larger than the limit of %d MiB", maxValueBytes>>20)
	errTooDeep       = fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
	errTooManyValues = fmt.Errorf("it has more values than the limits of %d in a resource and %d in all", maxResourceValues, maxValues)
)

const bufferSize = 64 << 10

// decodedText undoes compression and any encoding other than plain UTF-8.
func decodedText(r io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(r, bufferSize)
	if head, _ := text.Peek(2); bytes.Equal(head, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, fmt.Errorf("it is a damaged gzip file: %w", err)
		}
		text = bufio.NewReaderSize(unzipped, bufferSize)
	}
	peeked, _ := text.Peek(4)
	var decoded io.Reader
	switch head := string(peeked); {
	case head == "\xff\xfe\x00\x00" || head == "\x00\x00\xfe\xff":
		decoded = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(text)
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff") || (len(head) == 4 && head[0] != 0 && head[1] == 0 && head[3] == 0):
		decoded = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(text)
	case len(head) == 4 && head[0] == 0 && head[1] != 0 && head[2] == 0:
		decoded = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(text)
	default:
		return text, nil
	}
	return bufio.NewReaderSize(decoded, bufferSize), nil
}

// noise is the text around a JSON document, such as the warnings of a command run with 2>&1.
type noise struct {
	bytes int
	// first is the first character of the text, if there is any.
	first byte
	// complaint is Pulumi's first error. No other line is ever quoted, as it could hold a secret.
	complaint string
}

// skipToObject reads up to a line that opens a JSON object, and reports whether there is one.
func (n *noise) skipToObject(text *bufio.Reader) (bool, error) {
	for atLineStart := true; n.bytes <= maxNoiseBytes; {
		head, _ := text.Peek(256)
		opening := bytes.TrimPrefix(head, []byte("\xef\xbb\xbf"))
		if n.first == 0 {
			opening = bytes.TrimLeft(opening, " \t")
		}
		if rest, isBrace := bytes.CutPrefix(opening, []byte("{")); isBrace && atLineStart {
			if rest = bytes.TrimLeft(rest, " \t"); len(rest) == 0 || strings.IndexByte("\"}\r\n", rest[0]) >= 0 {
				_, err := text.Discard(len(head) - len(opening))
				return true, err
			}
		}
		line, err := text.ReadSlice('\n')
		n.bytes += len(line)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf"))); len(line) > 0 && n.first == 0 {
			n.first = line[0]
		}
		if n.complaint == "" && atLineStart && bytes.HasPrefix(line, []byte("error: ")) {
			n.complaint = finding.Printable(string(line[:min(len(line), 300)]))
		}
		if atLineStart = err == nil; errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false, describe(err)
		}
	}
	return false, nil
}

func (n *noise) refusal() error {
	switch {
	case n.first == 0 && n.bytes <= maxNoiseBytes:
		return errors.New("it is empty; if a command wrote it, that command failed")
	case n.complaint != "":
		return fmt.Errorf("it holds no JSON, only Pulumi's message: %s", n.complaint)
	case n.first == '[':
		return wrongFile("a JSON array")
	}
	return wrongFile("not JSON")
}

// boundedReader refuses a file that is too large, or a value before the decoder has buffered all of it.
type boundedReader struct {
	io.Reader
	read     int64
	consumed func() int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	switch {
	case b.read > maxFileBytes:
		return 0, errFileTooLarge
	case b.read-b.consumed() > maxValueBytes:
		return 0, errValueTooLarge
	}
	n, err := b.Reader.Read(p)
	b.read += int64(n)
	return n, err
}
