//! Times `primed lsp` from an edit to its diagnostics: `cargo bench --bench editor -- SPEC`.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value as Json, json};

const EDITS: usize = 40;

fn receive(output: &mut impl BufRead) -> Result<Json, Box<dyn Error>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let mut body = vec![0; header.trim_start_matches("Content-Length:").trim().parse::<usize>()? + "\r\n".len()];
    output.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let spec = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let spec = std::fs::canonicalize(spec.as_deref().unwrap_or("corpus/job-queue/JobQueue.tla"))?;
    let (uri, text) = (format!("file://{}", spec.display()), std::fs::read_to_string(&spec)?);
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) =
        (server.stdin.take().ok_or("no pipe")?, BufReader::new(server.stdout.take().ok_or("no pipe")?));
    let mut ask = |message: Json| {
        let body = message.to_string();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        receive(&mut output)
    };
    ask(json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}))?;
    let document = json!({"uri": uri, "languageId": "", "version": 0, "text": text});
    ask(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}))?;

    // Every other edit adds a last definition, with a name that is not defined.
    let (end, mistake) = match text.find("\n====") {
        Some(end) => (end, "\nEdited == noSuchName"),
        None => (text.rfind('}').ok_or("the module has no end")?, "\nval edited = noSuchName\n"),
    };
    let texts = [text.clone(), [&text[..end], mistake, &text[end..]].concat()];
    let mut times = Vec::new();
    for version in 1..=EDITS {
        let params =
            json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": texts[version % 2]}]});
        let started = Instant::now();
        let published = ask(json!({"method": "textDocument/didChange", "params": params}))?;
        times.push(started.elapsed());
        assert_eq!(published.to_string().contains("noSuchName"), version % 2 == 1, "{published}");
    }
    times.sort();
    println!("{EDITS} edits of {}: median {:.1?}, worst {:.1?}", spec.display(), times[EDITS / 2], times[EDITS - 1]);
    drop(input);
    Ok(server.wait().map(drop)?)
}
