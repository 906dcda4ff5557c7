package drivers_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/k8sguard/k8sguard/e2e/bed"
	"github.com/k8sguard/k8sguard/e2e/manual"
	"github.com/k8sguard/k8sguard/internal/source/cases"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

// session opens every file, saves one in each package, and then mends one hazard and saves again.
const session = `
local done = 0
vim.api.nvim_create_autocmd("User", { pattern = "K8sguardDone", callback = function() done = done + 1 end })
local function save()
  local before = done
  vim.cmd.write()
  assert(vim.wait(600000, function() return done > before end), "k8sguard did not finish")
end
local function diagnostics()
  return vim.tbl_map(function(d)
    return {
      File = vim.api.nvim_buf_get_name(d.bufnr), Line = d.lnum + 1, Rule = d.code, Text = d.message,
      Severity = d.severity == vim.diagnostic.severity.ERROR and "error" or "warning",
    }
  end, vim.diagnostic.get())
end

local packages = {}
for _, file in ipairs(vim.fn.glob("**/*.go", false, true)) do
  vim.cmd.edit(file)
  packages[vim.fs.dirname(file)] = file
end
for _, file in pairs(packages) do
  vim.cmd.edit(file)
  save()
end
local first = diagnostics()

vim.cmd.edit("env/env.go")
vim.cmd([[%s/kit.Var("LOG_LEVEL", "debug")/kit.Var("OTHER", "debug")/]])
save()
vim.fn.writefile({ vim.json.encode({ First = first, Mended = diagnostics() }) }, "diagnostics.json")
`

func TestNeovim(t *testing.T) {
	manual.Need(t, "nvim")
	t.Setenv("PATH", filepath.Dir(bed.Product(t).CLI)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := cases.Copy(t, filepath.Join(bed.Root(t), "testdata", "source"))
	write(t, filepath.Join(dir, "session.lua"), session)
	run(t, 0, dir, "nvim", "--clean", "--headless", "-n", "-u", filepath.Join(bed.Root(t), "editors", "nvim", "k8sguard.lua"), "-l", "session.lua")

	var shown struct{ First, Mended []cases.Reported }
	if err := json.Unmarshal([]byte(read(t, filepath.Join(dir, "diagnostics.json"))), &shown); err != nil {
		t.Fatal(err)
	}
	cases.Compare(t, dir, shown.First)
	gone := slices.DeleteFunc(shown.First, func(r cases.Reported) bool { return slices.Contains(shown.Mended, r) })
	if len(gone) != 1 || !strings.Contains(gone[0].Text, "LOG_LEVEL twice") {
		t.Errorf("mending one duplicate took away %v", gone)
	}
}
