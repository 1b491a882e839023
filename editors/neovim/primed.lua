-- For Neovim 0.11 or later: copy this to ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { qnt = "quint", tla = "tla" } })
vim.lsp.config("primed", { cmd = { "primed", "lsp" }, filetypes = { "quint", "tla", "cfg" }, root_markers = { ".git" } })
vim.lsp.enable("primed")
