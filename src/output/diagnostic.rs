//! Diagnostics as miette reports on the source.

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource};
use primed_text::{Diagnostic, FileId, Label, Severity, Sources};

use super::{BAD, STRONG, UNSURE, plain};

/// Of a longer span, only the first line is marked.
const MOST_LINES: usize = 5;
/// A longer line is not quoted.
const LONGEST_LINE: usize = 400;

fn marked(label: &Label, text: &str) -> Option<(usize, usize)> {
    let (start, end) = (label.span.start as usize, label.span.end as usize);
    let quoted = text.get(start..end)?;
    let length =
        if quoted.lines().count() > MOST_LINES { quoted.lines().next()?.trim_end().len() } else { quoted.len() };
    let before = text[..start].rsplit('\n').take(2).map(str::len).sum::<usize>();
    let after = text[start + length..].split('\n').take(2).map(str::len).sum::<usize>();
    (before + length / MOST_LINES + after <= 3 * LONGEST_LINE).then_some((start, length))
}

fn snippet(file: FileId, labels: &[&Label], sources: &Sources) -> String {
    let source = sources.file(file);
    let name = plain(&source.path.display().to_string());
    let text = plain(&source.text.replace("\r\n", " \n").replace('\r', "\n"));
    let (mut spans, mut unquoted) = (Vec::new(), String::new());
    for label in labels {
        let message = (!label.message.is_empty()).then(|| plain(&label.message));
        match marked(label, &text) {
            Some(span) if spans.is_empty() => spans.push(LabeledSpan::new_primary_with_span(message, span)),
            Some(span) => spans.push(LabeledSpan::new_with_span(message, span)),
            None => {
                let at = sources.location(label.span);
                unquoted += &format!("   at {name}:{}:{}: {}\n", at.line, at.column, message.unwrap_or_default());
            }
        }
    }
    let report = miette::Report::new(MietteDiagnostic::new("").with_labels(spans))
        .with_source_code(NamedSource::new(name, text));
    let mut rendered = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_width(10_000);
    let _ = handler.render_report(&mut rendered, report.as_ref());
    // The heading is ours, so miette's empty one goes.
    let body = rendered.lines().skip_while(|line| !line.contains('╭'));
    body.map(|line| line.trim_end().to_owned() + "\n").collect::<String>() + &unquoted
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let style = match diagnostic.severity {
        Severity::Error => BAD,
        Severity::Warning => UNSURE,
        Severity::Note => STRONG,
    };
    let (severity, message) = (severity_name(diagnostic.severity), plain(&diagnostic.message));
    let mut text = format!("{style}{severity}[{}]{style:#}: {STRONG}{message}{STRONG:#}\n", diagnostic.code.0);
    let mut files: Vec<FileId> = Vec::new();
    for label in &diagnostic.labels {
        if !files.contains(&label.span.file) {
            files.push(label.span.file);
            let labels: Vec<&Label> =
                diagnostic.labels.iter().filter(|other| other.span.file == label.span.file).collect();
            text += &snippet(label.span.file, &labels, sources);
        }
    }
    if let Some(help) = &diagnostic.help {
        text += &format!("  {STRONG}help{STRONG:#}: {}\n", plain(help).replace('\n', "\n        "));
    }
    if diagnostic.labels.is_empty() { text } else { text + "\n" }
}
