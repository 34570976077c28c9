-- Run by test_neovim.py as `nvim -l test_neovim.lua CONFIG SCRIPT`. Prints what it saw, as JSON.
local config, script = arg[1], arg[2]
local PATIENCE = 60000
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE, condition, 20), 'gave up waiting for ' .. what)
end

local function go_to(text)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search('\\V' .. text) > 0, text .. ' is not in the buffer')
end

dofile(config)
vim.cmd.edit(script)

wait_for('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
seen.diagnostics = vim.tbl_map(function(found)
  local text = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
  return { code = found.code, severity = vim.diagnostic.severity[found.severity], text = text[1] }
end, vim.diagnostic.get(0))

-- The user takes the first action on the line that would fail.
vim.ui.select = function(actions, _, choose) choose(actions[1], 1) end
go_to('model(**')
vim.lsp.buf.code_action({ apply = true, context = { only = { 'quickfix' } } })
wait_for('the fix', function() return vim.bo.modified end)
wait_for('the diagnostic to go', function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd('silent write')

go_to('inputs =')
vim.lsp.buf.hover()
wait_for('a hover', function() return vim.b.lsp_floating_preview ~= nil end)
local window = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(window, 0, -1, false), '\n')

io.stdout:write(vim.json.encode(seen))
