//! The server as an editor sees it, over an in-memory connection.

mod editing;

use std::collections::HashMap;
use std::time::Duration;

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};

struct Editor {
    connection: Connection,
    folder: tempfile::TempDir,
    diagnostics: HashMap<String, Value>,
}

impl Editor {
    fn start() -> Self {
        Self::with(json!({
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
                "publishDiagnostics": { "relatedInformation": true },
                "codeAction": { "codeActionLiteralSupport": {} },
            }
        }))
    }

    fn with(capabilities: Value) -> Self {
        let (connection, server) = Connection::memory();
        let folder = tempfile::Builder::new().prefix("my spécs").tempdir().unwrap();
        crate::spawn(server, vec![folder.path().join("library")]).unwrap();
        let mut editor = Self { connection, folder, diagnostics: HashMap::new() };
        assert_eq!(editor.request("shutdown", json!(null)), Err(-32002));
        let params = json!({ "capabilities": capabilities, "rootUri": editor.uri(""), "initializationOptions": { "checkCommand": "check" } });
        assert_eq!(editor.request("initialize", params).unwrap()["capabilities"]["hoverProvider"], true);
        editor
    }

    fn uri(&self, name: &str) -> String {
        crate::uri::from_path(&self.folder.path().join(name)).0
    }

    fn save(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(format!("textDocument/{method}"), params).into()).unwrap();
    }

    fn open(&self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "spec", "version": 1, "text": text });
        self.notify("didOpen", json!({ "textDocument": document }));
    }

    fn change(&self, name: &str, change: Value) {
        let document = json!({ "uri": self.uri(name), "version": 2 });
        self.notify("didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    }

    fn close(&self, name: &str) {
        self.notify("didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, i32> {
        self.connection.sender.send(Request::new(1.into(), method.to_owned(), params).into()).unwrap();
        loop {
            match self.connection.receiver.recv_timeout(Duration::from_secs(60)).unwrap() {
                Message::Response(response) => return response.response_result.map_err(|error| error.code),
                Message::Notification(Notification { params, .. }) if params["uri"].is_string() => {
                    self.diagnostics.insert(params["uri"].as_str().unwrap().to_owned(), params["diagnostics"].clone());
                }
                _ => {}
            }
        }
    }

    fn ask(&mut self, method: &str, name: &str, line: u32, character: u32) -> Value {
        let position = json!({ "line": line, "character": character });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    fn problems(&mut self, name: &str) -> Value {
        // Diagnostics are sent before any answer.
        self.ask("hover", name, 0, 0);
        self.diagnostics.get(&self.uri(name)).cloned().unwrap_or_default()
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

const LIMITS: &str = "module limits {\n  /// The most there may be.\n  pure val most = 3\n}";
const QUEUE: &str = "module queue {\n  import limits.* from \"./limits\"\n  var filled: int\n  def fits(extra) = filled + extra < most\n}";
const CLOCK: &str =
    "---- MODULE Clock ----\nEXTENDS Naturals, Dial\nVARIABLE hour\nTick(by) == hour' = (hour + by) % Hours\n====";
const DIAL: &str = "---- MODULE Dial ----\n\\* On the face.\nHours == 12\n====";

#[test]
fn an_error_is_placed_in_utf16_and_cleared_by_an_edit() {
    let mut editor = Editor::start();
    editor.open("a.QNT", "module a {\r\n  val count = 1\r\n  val b = (\"😀\", coumt)\r\n}");
    let found = editor.problems("a.QNT");
    assert_eq!((each(&found, "code"), &found[0]["range"]), (vec!["unknown-name"], &range(2, 17, 22)));
    assert!(found[0]["message"].as_str().unwrap().contains("help: did you mean `count`"), "{found}");
    editor.change("a.QNT", json!({ "range": range(2, 20, 21), "text": "n" }));
    assert_eq!(editor.problems("a.QNT"), json!([]));
}

#[test]
fn secondary_labels_are_related_information() {
    let mut editor = Editor::start();
    editor.open("a.qnt", "module a {\n  val b = 1\n  val b = 2\n}");
    assert_eq!(editor.problems("a.qnt")[0]["relatedInformation"][0]["location"]["range"], range(2, 6, 7));
    editor.close("a.qnt");
    assert_eq!(editor.problems("a.qnt"), json!([]));
}

#[test]
fn dependants_follow_an_unsaved_buffer() {
    let mut editor = Editor::start();
    editor.save("limits.qnt", LIMITS);
    editor.open("queue.qnt", QUEUE);
    editor.open("limits.qnt", LIMITS);
    assert_eq!(editor.problems("queue.qnt"), json!([]));
    editor.change("limits.qnt", json!({ "text": "module limits { pure val least = 0 }" }));
    assert_eq!(each(&editor.problems("queue.qnt"), "code"), ["unknown-name"]);
    editor.close("limits.qnt");
    assert_eq!(editor.problems("queue.qnt"), json!([]));
}

#[test]
fn an_error_in_a_closed_import_is_shown_there_until_it_is_mended() {
    let mut editor = Editor::start();
    editor.save("limits.qnt", "module limits { pure val most = }");
    editor.open("queue.qnt", QUEUE);
    assert_eq!(each(&editor.problems("limits.qnt"), "source"), ["primed"]);
    editor.save("limits.qnt", LIMITS);
    editor.notify("didSave", json!({ "textDocument": { "uri": editor.uri("queue.qnt") } }));
    assert_eq!(editor.problems("limits.qnt"), json!([]));
}

#[test]
fn quint_names_across_files() {
    let mut editor = Editor::start();
    editor.save("limits.qnt", LIMITS);
    editor.open("queue.qnt", QUEUE);
    let hover = editor.ask("hover", "queue.qnt", 3, 38);
    assert_eq!(hover["contents"]["value"], "```quint\npure val most: int\n```\n\nThe most there may be.");
    let target = json!({ "uri": editor.uri("limits.qnt"), "range": range(2, 11, 15) });
    assert_eq!(editor.ask("definition", "queue.qnt", 3, 38), target);
    assert!(editor.uri("limits.qnt").contains("my%20sp%C3%A9cs"));
    assert_eq!(each(&editor.ask("documentSymbol", "queue.qnt", 0, 0)[0]["children"], "name"), ["filled", "fits"]);
    assert_eq!(each(&editor.ask("completion", "queue.qnt", 3, 22), "label")[0], "extra");
    assert!(!each(&editor.ask("completion", "queue.qnt", 2, 0), "label").contains(&"extra"));
}

#[test]
fn tla_names_across_files_even_while_half_typed() {
    let mut editor = Editor::start();
    editor.save("library/Dial.tla", DIAL);
    editor.open("Clock.tla", CLOCK);
    assert_eq!(editor.problems("Clock.tla"), json!([]));
    assert_eq!(editor.ask("hover", "Clock.tla", 3, 35)["contents"]["value"], "```tlaplus\nHours\n```\n\nOn the face.");
    editor.change("Clock.tla", json!({ "range": range(2, 0, 0), "text": "(* unfinished\n" }));
    assert_ne!(editor.problems("Clock.tla"), json!([]));
    assert_eq!(editor.ask("definition", "Clock.tla", 4, 35)["uri"], editor.uri("library/Dial.tla"));
    assert_eq!(editor.ask("definition", "Clock.tla", 4, 13)["range"], range(3, 9, 13));
    assert!(each(&editor.ask("completion", "Clock.tla", 4, 20), "label").contains(&"hour"));
    assert_eq!(each(&editor.ask("documentSymbol", "Clock.tla", 0, 0)[0]["children"], "name"), ["hour", "Tick"]);
}

#[test]
fn every_prefix_of_a_spec_is_answered() {
    let mut editor = Editor::start();
    for (name, text) in [("queue.qnt", QUEUE), ("Clock.tla", CLOCK)] {
        editor.open(name, text);
        for end in 0..text.len() {
            editor.change(name, json!({ "text": format!("{}é", &text[..end]) }));
            assert!(editor.ask("completion", name, 3, 20).is_array());
            assert!(editor.ask("documentSymbol", name, 0, 0).is_array());
            assert!(!editor.ask("signatureHelp", name, 3, 20).is_array());
            assert!(!editor.ask("definition", name, u32::MAX, u32::MAX).is_array());
        }
    }
}

#[test]
fn bad_requests_and_other_files_do_no_harm() {
    let mut editor = Editor::start();
    editor.open("Clock.cfg", "INIT Init");
    editor.notify("didOpen", json!(7));
    editor.change("never-opened.qnt", json!({ "text": "" }));
    assert_eq!(editor.problems("Clock.cfg"), json!([]));
    assert_eq!(editor.ask("completion", "Clock.cfg", 0, 0), Value::Null);
    assert_eq!(editor.request("textDocument/hover", json!({ "position": "here" })), Err(-32602));
    assert_eq!(editor.request("textDocument/formatting", json!({})), Err(-32601));
    assert_eq!(editor.request("shutdown", json!(null)), Ok(Value::Null));
    assert_eq!(editor.request("textDocument/hover", json!({})), Err(-32600));
}

#[test]
fn pluscal_names_lead_into_the_algorithm() {
    let text = "---- MODULE Gate ----\nEXTENDS Naturals\n(* --algorithm Gate {\n\
        variable open = 0; \\* How far.\n\
        macro push(by) { open := open + by }\n\
        process (In \\in {1}) variable n = 1; { Go: push(n); goto Go }\n\
        process (Out = 2) variable n = 2; { Stop: skip }\n\
        } *)\nSafe == open >= 0 /\\ pc[2] # \"Error\"\n====";
    let mut editor = Editor::start();
    editor.open("Gate.tla", text);
    assert_eq!(editor.problems("Gate.tla"), json!([]));
    for ((line, column), hover, target) in [
        ((8, 9), "global variable open\n```\n\nHow far.", range(3, 9, 13)),
        ((8, 22), "VARIABLE pc", range(2, 15, 19)),
        ((4, 18), "global variable open", range(3, 9, 13)),
        ((4, 33), "by", range(4, 11, 13)),
        ((5, 44), "macro push(by)", range(4, 6, 10)),
        ((5, 48), "process variable n of process In, named n_ in TLA+", range(5, 30, 31)),
        ((5, 58), "label Go of process In", range(5, 39, 41)),
    ] {
        let shown = editor.ask("hover", "Gate.tla", line, column);
        assert!(shown["contents"]["value"].as_str().is_some_and(|text| text.contains(hover)), "{hover}: {shown}");
        assert_eq!(editor.ask("definition", "Gate.tla", line, column)["range"], target, "{hover}");
    }
    editor.change("Gate.tla", json!({ "range": range(5, 57, 59), "text": "Og" }));
    assert_eq!(editor.problems("Gate.tla")[0]["range"], range(5, 57, 59));
}
