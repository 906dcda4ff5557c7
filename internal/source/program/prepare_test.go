package program

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/k8sguard/k8sguard/internal/source/cases"
)

// Compiling code that uses the Kubernetes SDK takes far longer than checking it, and recurs with each edit.
func TestWhatLeadsToPulumiCodeIsNotCompiled(t *testing.T) {
	dir := cases.Copy(t, filepath.Join("..", "..", "..", "testdata", "source"))
	for name, source := range map[string]string{
		"above": "package above\n\nimport _ \"example.com/shop/kit\"\n",
		"apart": "package apart\n",
	} {
		folder := filepath.Join(dir, name)
		if err := errors.Join(os.Mkdir(folder, 0o755), os.WriteFile(filepath.Join(folder, "doc.go"), []byte(source), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	m := FindModule(dir)
	listed, err := m.Go.Find(t.Context(), "./above", "./apart")
	if err == nil {
		err = m.Prepare(t.Context(), listed)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"above": false, "kit": false, "apart": true} {
		if compiled := m.exports["example.com/shop/"+name] != ""; compiled != want {
			t.Errorf("%s: compiled is %t", name, compiled)
		}
	}
}
