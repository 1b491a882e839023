-- Drives the server from a real editor: nvim --clean --headless -l editors/neovim/test.lua, with primed on the PATH.
vim.cmd("filetype on")
dofile(vim.fs.dirname(arg[0]) .. "/primed.lua")

local folder = vim.fn.tempname()
vim.fn.mkdir(folder .. "/.git", "p")
vim.fn.chdir(folder)
vim.fn.writefile({ "INIT Init", "NEXT Next", "INVARIANT Small" }, "Clock.cfg")
vim.fn.writefile({
  "---- MODULE Clock ----",
  "EXTENDS Naturals",
  "VARIABLES hour, rung",
  "Init == hour = 0 /\\ rung = [loud |-> FALSE]",
  "Tick(by) == /\\ hour < 12",
  "            /\\ hour' = (* 😀 *) huor + by",
  "Next == Tick(1)",
  "Small == hour < 13 /\\ ~rung.loud",
  "====",
}, "Clock.tla")

local function await(what, holds)
  assert(vim.wait(60000, holds, 10), what .. ": " .. vim.inspect(vim.diagnostic.get()))
end

local function await_codes(expected)
  await(vim.inspect(expected), function()
    return vim.deep_equal(vim.tbl_map(function(found) return found.code end, vim.diagnostic.get(0)), expected)
  end)
end

local function line(number) return vim.fn.getline(number) end

local function fix(row, column)
  vim.fn.cursor(row, column)
  vim.lsp.buf.code_action({ apply = true })
end

local function ask(method, row, column, extra)
  vim.fn.cursor(row, column)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), extra or {})
  return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))).result
end

vim.cmd.edit("Clock.tla")
await_codes({ "unknown-name" })
fix(6, line(6):find("huor"))
await_codes({ "variable-not-assigned" })
assert(line(6) == "            /\\ hour' = (* 😀 *) hour + by", line(6))
fix(5, 16)
await_codes({})
assert(line(7) == "            /\\ UNCHANGED rung", line(7))

assert(ask("signatureHelp", 8, 14).signatures[1].label == "Tick(by)")
assert(ask("completion", 9, (line(9):find("loud")))[1].label == "loud")
assert(#ask("references", 3, 11, { context = { includeDeclaration = true } }) == 6)

-- Lines are joined, split and restored, and the server must still have the editor's text.
vim.cmd("let &undolevels = &undolevels | 3,6join | %s/ /\\r/g")
await("an error", function() return #vim.diagnostic.get(0) > 0 end)
vim.cmd.undo()
await_codes({})

vim.fn.cursor(9, 1)
vim.lsp.buf.rename("Bounded")
await("the rename", function() return line(9):find("^Bounded") ~= nil end)
vim.cmd("hide edit Clock.cfg")
assert(line(3) == "INVARIANT Bounded", line(3))
vim.fn.setline(3, "INVARIANT Bonded")
await_codes({ "config-unknown-name" })
print("Neovim: ok\n")
