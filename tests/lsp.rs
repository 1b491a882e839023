//! `primed lsp` over real pipes.

use std::io::Write;
use std::process::{Command, Output, Stdio};

fn serve(messages: &[&str]) -> std::io::Result<Output> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let framed: String = messages.iter().map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect();
    // The pipe stays open, as an editor's does: `exit` alone must end the server.
    let mut input = server.stdin.take().expect("the input is a pipe");
    input.write_all(framed.as_bytes())?;
    server.wait_with_output()
}

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#;
const EXIT: &str = r#"{"jsonrpc":"2.0","method":"exit"}"#;

#[test]
fn a_whole_conversation_with_a_malformed_message() {
    let output = serve(&[
        INITIALIZE,
        r#"{"jsonrpc":"2.0","method":"initialized","params":{}}"#,
        r#"{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///unsaved/a.qnt",
            "languageId":"quint","version":1,"text":"module a {\n  val size2 = 2\n  val b = size2 + nothing\n}"}}}"#,
        "{ this is not JSON",
        r#"{"jsonrpc":"2.0","id":2,"method":"textDocument/hover","params":{
            "textDocument":{"uri":"file:///unsaved/a.qnt"},"position":{"line":2,"character":11}}}"#,
        r#"{"jsonrpc":"2.0","id":3,"method":"shutdown"}"#,
        EXIT,
    ])
    .unwrap();
    let replies = String::from_utf8(output.stdout).unwrap();
    assert!(replies.starts_with("Content-Length: "), "{replies}");
    for expected in [r#""hoverProvider":true"#, r#""code":"unknown-name""#, r#""code":-32700"#, "val size2: int"] {
        assert!(replies.contains(expected), "no {expected} in {replies}");
    }
    assert_eq!(output.status.code(), Some(0));
}

#[test]
fn exit_before_shutdown_is_a_failure() {
    assert!(!serve(&[INITIALIZE, EXIT]).unwrap().status.success());
}
