-- Shows k8sguard's findings as diagnostics whenever a Go file is saved.
-- Copy this file to ~/.config/nvim/plugin/. It needs Neovim 0.10 or later, and k8sguard on PATH.

local namespace = vim.api.nvim_create_namespace("k8sguard")
local severities = { error = vim.diagnostic.severity.ERROR, warning = vim.diagnostic.severity.WARN }
-- The latest run for each directory, so that a slower, older one is dropped.
local latest = {}

local function show(dir, findings)
  local by_file = {}
  for _, finding in ipairs(findings) do
    local at = finding.location
    local file = vim.uv.fs_realpath(at.file) or at.file
    by_file[file] = by_file[file] or {}
    table.insert(by_file[file], {
      lnum = at.line - 1,
      col = (at.column or 1) - 1,
      severity = severities[finding.severity],
      message = finding.message .. "\nfix: " .. finding.fix,
      source = "k8sguard",
      code = finding.rule,
    })
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local file = vim.uv.fs_realpath(vim.api.nvim_buf_get_name(buffer))
    if file and vim.fs.dirname(file) == dir then
      vim.diagnostic.set(namespace, buffer, by_file[file] or {})
    end
  end
end

local function lint(event)
  local file = vim.uv.fs_realpath(vim.api.nvim_buf_get_name(event.buf))
  if not file then
    return
  end
  local dir, run = vim.fs.dirname(file), {}
  latest[dir] = run
  local command = { "k8sguard", "lint", "--format", "json", "--paths", "absolute", "--fail-on", "never", "." }
  vim.system(command, { cwd = dir, text = true }, vim.schedule_wrap(function(result)
    if latest[dir] ~= run then
      return
    end
    if result.code == 0 then
      show(dir, vim.json.decode(result.stdout).findings)
    else
      show(dir, {})
      vim.notify(vim.split(result.stderr, "\n")[1], vim.log.levels.WARN)
    end
    vim.api.nvim_exec_autocmds("User", { pattern = "K8sguardDone" })
  end))
end

vim.api.nvim_create_autocmd("BufWritePost", {
  group = vim.api.nvim_create_augroup("k8sguard", {}),
  pattern = "*.go",
  callback = lint,
})
