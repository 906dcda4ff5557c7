// Package files finds, reads and writes the small files that people keep in a repository.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Upward yields the absolute directory dir, its parent, and so on up to the root.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != filepath.Dir(at); {
			at = filepath.Dir(at)
		}
	}
}

// FindUpward returns the nearest entry with one of the names in dir or above it, or "".
func FindUpward(dir string, names ...string) string {
	for at := range Upward(dir) {
		for _, name := range names {
			path := filepath.Join(at, name)
			if _, err := os.Lstat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

// Real returns the absolute path without symbolic links, so that two spellings of one file compare
// equal. The part of the path that does not exist is kept as it is.
func Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	for at := range Upward(path) {
		if resolved, err := filepath.EvalSymlinks(at); err == nil {
			return filepath.Join(resolved, path[len(at):])
		}
	}
	return path
}

// Inside returns path relative to dir, with forward slashes, if it is dir or lies below it.
func Inside(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// ReadText returns a file of at most limit bytes as UTF-8 without a byte order mark.
func ReadText(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	raw, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	// Our files begin with ASCII, so a zero among the first two bytes means UTF-16 without a mark.
	var fallback transform.Transformer = transform.Nop
	switch bytes.IndexByte(raw[:min(len(raw), 2)], 0) {
	case 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// WriteAtomically replaces the file in one step, so that a failure leaves the old content. It keeps
// the file's mode, and writes through a symbolic link.
func WriteAtomically(path string, content []byte) error {
	path = Real(path)
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close(), os.Chmod(f.Name(), mode)); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
