//! Diagnostics as workflow commands, which GitHub Actions shows on the lines of a change.

use primed_text::{Diagnostic, Origin, Severity, Sources};

use super::plain;

fn message(text: &str) -> String {
    plain(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

/// One line.
pub fn command(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = format!("title={}", property(&format!("primed: {}", diagnostic.code.0)));
    let mut lines = vec![diagnostic.message.clone()];
    let labels = diagnostic.labels.iter().filter(|label| sources.file(label.span.file).origin == Origin::File);
    for (at, label) in labels.enumerate() {
        let file = sources.file(label.span.file);
        let (start, end) = (file.location(label.span.start), file.location(label.span.end));
        let path = file.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = path.trim_start_matches("./");
        if at == 0 {
            properties += &format!(",file={},line={},endLine={}", property(path), start.line, end.line);
        }
        // GitHub takes columns only within one line.
        if at == 0 && start.line == end.line {
            properties += &format!(",col={},endColumn={}", start.column, end.column);
        }
        lines.push(format!("{path}:{}: {}", start.line, label.message));
    }
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    format!("::{level} {properties}::{}\n", message(&lines.join("\n")))
}
