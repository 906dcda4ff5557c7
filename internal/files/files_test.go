package files

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteAtomicallyNeverTouchesTheOldContent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("uses links and modes")
	}
	dir := t.TempDir()
	file, link, old := filepath.Join(dir, "file"), filepath.Join(dir, "link"), filepath.Join(dir, "old")
	must(t, os.WriteFile(file, []byte("before"), 0o600))
	must(t, os.Symlink(file, link))
	must(t, os.Link(file, old))
	must(t, WriteAtomically(link, []byte("after")))
	for path, want := range map[string]string{file: "after", link: "after", old: "before"} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the mode was not kept: %v, %v", info.Mode(), err)
	}
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "taken", "full"), 0o755))
	if WriteAtomically(filepath.Join(dir, "taken"), []byte("x")) == nil {
		t.Error("replaced a directory")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestReadTextHasALimit(t *testing.T) {
	file := filepath.Join(t.TempDir(), "large")
	must(t, os.WriteFile(file, make([]byte, 1<<20+1), 0o644))
	if _, err := ReadText(file, 1<<20); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
}
