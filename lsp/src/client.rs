//! What the editor has said that it can do. It is sent nothing else.

use std::path::PathBuf;

use gen_lsp_types as lsp;
use serde_json::Value;

use crate::uri;

#[derive(Default)]
pub struct Client(Value);

impl Client {
    /// From the parameters of `initialize`.
    pub fn new(params: Value) -> Self {
        Self(params)
    }

    fn capability(&self, path: &str) -> &Value {
        self.0["capabilities"].pointer(path).unwrap_or(&Value::Null)
    }

    fn has(&self, path: &str) -> bool {
        !matches!(self.capability(path), Value::Null | Value::Bool(false))
    }

    fn lists(&self, path: &str, item: impl Into<Value>) -> bool {
        self.capability(path).as_array().is_some_and(|items| items.contains(&item.into()))
    }

    pub fn nests_symbols(&self) -> bool {
        self.has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport")
    }

    pub fn shows_related_places(&self) -> bool {
        self.has("/textDocument/publishDiagnostics/relatedInformation")
    }

    pub fn prepares_renames(&self) -> bool {
        self.has("/textDocument/rename/prepareSupport")
    }

    pub fn takes_edits_as_actions(&self) -> bool {
        self.has("/textDocument/codeAction/codeActionLiteralSupport")
    }

    pub fn takes_parameter_offsets(&self) -> bool {
        self.has("/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport")
    }

    pub fn watches_files(&self) -> bool {
        self.has("/workspace/didChangeWatchedFiles/dynamicRegistration")
    }

    pub fn hovers_in_markdown(&self) -> bool {
        self.lists("/textDocument/hover/contentFormat", "markdown")
    }

    /// A documentation comment, for the feature whose capabilities are at this path.
    pub fn documentation(&self, feature: &str, text: String) -> lsp::Documentation {
        match self.lists(&format!("/textDocument/{feature}/documentationFormat"), "markdown") {
            true => {
                lsp::Documentation::MarkupContent(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: text })
            }
            false => lsp::Documentation::String(text),
        }
    }

    /// Whether it knows more kinds of symbols, or of completions, than the protocol's first 18.
    pub fn knows_later_kinds(&self, path: &str) -> bool {
        self.has(&format!("{path}/valueSet"))
    }

    /// The editor's own command that runs a check, since this server runs none.
    pub fn check_command(&self) -> Option<&str> {
        self.0["initializationOptions"]["checkCommand"].as_str()
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        let listed = self.0["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = listed.chain([&self.0["rootUri"]]).filter_map(Value::as_str);
        uris.filter_map(|text| uri::to_path(&lsp::Uri(text.to_owned()))).collect()
    }
}
