//! Reads messages from standard input. Unlike `lsp_server`'s reader, it carries on after one that is malformed.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};

/// Passes on each message, until the input ends or `deliver` refuses one.
pub fn read_all(deliver: impl Fn(Message) -> bool) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while let Some(body) = read_body(&mut input)? {
        match serde_json::from_str(&well_formed(&body)).map(&deliver) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => refuse(&error)?,
        }
    }
    Ok(())
}

/// An editor may send half of a surrogate pair, or bytes that are no UTF-8. To refuse those would lose an edit.
fn well_formed(body: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(body).into_owned();
    let unit = |text: &str, at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut from = 0;
    while let Some(at) = text.as_bytes().iter().skip(from).position(|byte| *byte == b'\\').map(|at| from + at) {
        from = match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at + 12,
            (Some(0xd800..0xe000), _) => {
                text.replace_range(at + 2..at + 6, "fffd");
                at + 6
            }
            _ => at + 2,
        };
    }
    text
}

fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // After a wrong length, the rest of that body comes before the next header on its line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        } else if let (true, Some(length)) = (line.trim().is_empty(), length) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

/// The reply has a null id, which a [`Message`] cannot hold.
fn refuse(error: &serde_json::Error) -> io::Result<()> {
    let code = if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
    let error = serde_json::json!({ "code": code as i32, "message": error.to_string() });
    let body = serde_json::json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_of_a_surrogate_pair_is_replaced() {
        let text = super::well_formed(br#""\ud83d\ude00 \ud83d \\ud83d \ude00""#);
        assert_eq!(serde_json::from_str::<String>(&text).unwrap(), "😀 \u{fffd} \\ud83d \u{fffd}");
    }

    #[test]
    fn finds_the_next_message_after_a_wrong_length() {
        let mut input = &b"junk\r\n\r\nContent-Length: 1\r\n\r\n{}content-length: 2\r\nOther: x\r\n\r\n[]"[..];
        let bodies: Vec<_> = std::iter::from_fn(|| super::read_body(&mut input).unwrap()).collect();
        assert_eq!(bodies, [&b"{"[..], b"[]"]);
    }
}
