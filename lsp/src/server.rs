//! The message loop and the protocol's life cycle.

use std::io;
use std::path::PathBuf;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::client::Client;
use crate::diagnostics::Published;
use crate::workspace::Workspace;
use crate::{completion, features, fixes, references, signature};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    connection: &'a Connection,
    stage: Stage,
    workspace: Workspace,
    published: Published,
}

pub fn run(connection: &Connection, library: Vec<PathBuf>) -> io::Result<()> {
    let (workspace, published) = (Workspace::new(library), Published::default());
    let mut server = Server { connection, stage: Stage::Starting, workspace, published };
    for message in &connection.receiver {
        match message {
            Message::Request(request) => {
                server.catch_up();
                let response = server.answer(request);
                server.send(response);
            }
            Message::Notification(Notification { method, .. }) if method == "exit" => {
                let in_order = server.stage == Stage::ShutDown;
                return if in_order {
                    Ok(())
                } else {
                    Err(io::Error::other("the editor sent `exit` before `shutdown`"))
                };
            }
            Message::Notification(notification) if server.stage == Stage::Running => {
                if let Err(error) = server.note(&notification.method, notification.params) {
                    let message = format!("ignored a malformed `{}`: {error}", notification.method);
                    server
                        .notify("window/logMessage", json!({ "type": lsp::MessageType::Warning, "message": message }));
                }
            }
            Message::Notification(_) | Message::Response(_) => {}
        }
        // A burst of keystrokes is analysed once.
        if connection.receiver.is_empty() {
            server.catch_up();
        }
    }
    Ok(())
}

impl Server<'_> {
    fn send(&self, message: impl Into<Message>) {
        // It fails only once the editor has gone, and then the loop ends by itself.
        let _ = self.connection.sender.send(message.into());
    }

    fn notify(&self, method: &str, params: impl Serialize) {
        self.send(Notification::new(method.to_owned(), params));
    }

    fn catch_up(&mut self) {
        self.workspace.refresh();
        for params in self.published.update(&self.workspace) {
            self.notify("textDocument/publishDiagnostics", params);
        }
    }

    fn answer(&mut self, request: Request) -> Response {
        let refuse =
            |code: ErrorCode, message: &str| Response::new_err(request.id.clone(), code as i32, message.into());
        match (self.stage, request.method.as_str()) {
            (Stage::Starting, "initialize") => {
                self.stage = Stage::Running;
                self.workspace.client = Client::new(request.params);
                Response::new_ok(request.id, introduction(&self.workspace.client))
            }
            (Stage::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "send `initialize` first"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has shut down"),
            (_, "initialize") => refuse(ErrorCode::InvalidRequest, "the server is already initialized"),
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                Response::new_ok(request.id, ())
            }
            (_, "textDocument/hover") => self.query(request, features::hover),
            (_, "textDocument/definition") => self.query(request, features::definition),
            (_, "textDocument/completion") => self.query(request, completion::completion),
            (_, "textDocument/signatureHelp") => self.query(request, signature::help),
            (_, "textDocument/references") => self.query(request, references::references),
            (_, "textDocument/prepareRename") => self.attempt(request, references::prepare_rename),
            (_, "textDocument/rename") => self.attempt(request, references::rename),
            (_, "textDocument/codeAction") => self.query(request, fixes::actions),
            (_, "textDocument/codeLens") => self.query(request, features::lenses),
            (_, "workspace/symbol") => self.query(request, features::workspace_symbols),
            (_, "textDocument/documentSymbol") => self.query(request, features::symbols),
            (_, method) => refuse(ErrorCode::MethodNotFound, &format!("`{method}` is not supported")),
        }
    }

    fn query<P: DeserializeOwned, R: Serialize>(&self, request: Request, feature: fn(&Workspace, P) -> R) -> Response {
        self.attempt(request, |workspace, params| Ok(feature(workspace, params)))
    }

    /// For a feature that may refuse, with words for the user.
    fn attempt<P: DeserializeOwned, R: Serialize>(
        &self,
        request: Request,
        feature: impl Fn(&Workspace, P) -> Result<R, String>,
    ) -> Response {
        match from_value(request.params).map(|params| feature(&self.workspace, params)) {
            Ok(Ok(result)) => Response::new_ok(request.id, result),
            Ok(Err(why)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, why),
            Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn note(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "initialized" if self.workspace.client.watches_files() => {
                let (method, watchers) =
                    ("workspace/didChangeWatchedFiles", json!([{ "globPattern": "**/*.{qnt,tla,cfg}" }]));
                let registration =
                    json!({ "id": method, "method": method, "registerOptions": { "watchers": watchers } });
                self.send(Request::new(
                    0.into(),
                    "client/registerCapability".into(),
                    json!({ "registrations": [registration] }),
                ));
            }
            "textDocument/didOpen" => {
                self.workspace.open(from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document);
            }
            "textDocument/didChange" => {
                let lsp::DidChangeTextDocumentParams { text_document: document, content_changes } = from_value(params)?;
                self.workspace.change(&document.text_document_identifier.uri, document.version, content_changes);
            }
            "textDocument/didClose" => {
                self.workspace.close(&from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.workspace.invalidate_all(),
            _ => {}
        }
        Ok(())
    }
}

/// It asks for the whole text with each change, so that no lost or miscounted edit can outlast the next one.
fn introduction(client: &Client) -> Value {
    let mut introduction = json!({
        "serverInfo": { "name": "primed", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "completionProvider": { "triggerCharacters": [".", "!"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "referencesProvider": true,
            "renameProvider": if client.prepares_renames() { json!({ "prepareProvider": true }) } else { json!(true) },
            "codeActionProvider": client.takes_edits_as_actions(),
            "workspaceSymbolProvider": true,
        },
    });
    if client.check_command().is_some() {
        introduction["capabilities"]["codeLensProvider"] = json!({});
    }
    introduction
}
