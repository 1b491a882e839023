//! Diagnostics as miette reports on the source.

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic};
use primed_text::{Diagnostic, FileId, Label, Severity, Sources};
pub use primed_view::summary::severity_name;

use super::{BAD, STRONG, UNSURE, escape, plain};

/// Of a longer span, only the first line is marked.
const MOST_LINES: usize = 5;
/// Labels that are further apart are quoted separately.
const MOST_LINES_BETWEEN: usize = 3;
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

/// A mark without the marks inside it, which miette would draw in the wrong place.
fn apart(mark: &LabeledSpan, marks: &[LabeledSpan], text: &str) -> LabeledSpan {
    let end = |mark: &LabeledSpan| mark.offset() + mark.len();
    let inner = || {
        marks
            .iter()
            .filter(|other| other.len() < mark.len() && other.offset() >= mark.offset() && end(other) <= end(mark))
    };
    let is_one_line = text.get(mark.offset()..end(mark)).is_some_and(|quoted| !quoted.contains('\n'));
    let free = match (inner().map(LabeledSpan::offset).min(), inner().map(end).max()) {
        (Some(first), _) if is_one_line && first > mark.offset() => mark.offset()..first,
        (_, Some(last)) if is_one_line && last < end(mark) => last..end(mark),
        _ => return mark.clone(),
    };
    LabeledSpan::new_with_span(mark.label().map(str::to_owned), free)
}

/// Labels whose lines touch. Each group is quoted by itself, so that the lines between groups are left out.
fn groups<'a>(marks: &'a [LabeledSpan], text: &str) -> Vec<&'a [LabeledSpan]> {
    let touch = |a: &LabeledSpan, b: &LabeledSpan| {
        let between = text.get(a.offset() + a.len()..b.offset()).unwrap_or_default();
        between.matches('\n').nth(MOST_LINES_BETWEEN).is_none()
    };
    marks.chunk_by(touch).collect()
}

/// The quoted lines and their marks, without miette's frame, and without blank lines at the edges.
fn quoted(marks: &[LabeledSpan], text: &str) -> Vec<String> {
    let report =
        miette::Report::new(MietteDiagnostic::new("").with_labels(marks.to_vec())).with_source_code(text.to_owned());
    let mut rendered = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_width(10_000);
    let _ = handler.render_report(&mut rendered, report.as_ref());
    let mut lines: Vec<String> =
        rendered.lines().filter(|line| gutter(line).is_some()).map(|line| line.trim_end().to_owned()).collect();
    let is_blank = |line: &String| anstream::adapter::strip_str(line).to_string().trim_matches(is_in_margin) == "│";
    lines.pop_if(|line| is_blank(line));
    lines.drain(..usize::from(lines.first().is_some_and(is_blank)));
    lines
}

fn is_in_margin(c: char) -> bool {
    c == ' ' || c.is_ascii_digit()
}

/// The column of the bar after a line's number. `None` for a line of the frame.
fn gutter(line: &str) -> Option<usize> {
    let bare = anstream::adapter::strip_str(line).to_string();
    let rest = bare.trim_start_matches(is_in_margin);
    rest.starts_with(['│', '·']).then_some(bare.len() - rest.len())
}

fn snippet(file: FileId, labels: &[&Label], sources: &Sources) -> String {
    let source = sources.file(file);
    let text = escape::masked(&source.text.replace("\r\n", " \n").replace('\r', "\n"));
    let place = |label: &Label| {
        let at = sources.location(label.span);
        format!("{}:{}:{}", plain(&source.path.display().to_string()), at.line, at.column)
    };
    let (mut marks, mut unquoted) = (Vec::<LabeledSpan>::new(), String::new());
    for label in labels {
        let message = plain(&label.message);
        let Some(span) = marked(label, &text) else {
            unquoted += &format!("   at {}: {message}\n", place(label));
            continue;
        };
        match marks.iter_mut().find(|mark| (mark.offset(), mark.len()) == span) {
            Some(mark) if mark.label() == Some(&message) => {}
            Some(mark) => mark.set_label(Some(format!("{}; {message}", mark.label().unwrap_or_default()))),
            None => marks.push(LabeledSpan::new_with_span((!message.is_empty()).then_some(message), span)),
        }
    }
    let mut marks: Vec<LabeledSpan> = marks.iter().map(|mark| apart(mark, &marks, &text)).collect();
    marks.sort_by_key(LabeledSpan::offset);
    let parts: Vec<Vec<String>> = groups(&marks, &text).into_iter().map(|group| quoted(group, &text)).collect();
    let (Some(width), Some(first)) = (parts.iter().flatten().filter_map(|line| gutter(line)).max(), labels.first())
    else {
        return unquoted;
    };
    let margin = " ".repeat(width);
    let aligned = |line: &String| format!("{}{line}\n", &margin[gutter(line).unwrap_or(width)..]);
    let parts: Vec<String> = parts.iter().map(|lines| lines.iter().map(aligned).collect()).collect();
    format!("{margin}╭─[{}]\n{}{margin}╰────\n{unquoted}", place(first), parts.join(&format!("{margin}┆\n")))
}

/// `Spec.tla:3:1: warning[code]: message`, for where the source cannot be quoted.
pub fn one_line(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let place = diagnostic.span().map(|span| {
        let at = sources.location(span);
        format!("{}:{}:{}: ", sources.file(span.file).path.display(), at.line, at.column)
    });
    let (severity, code) = (severity_name(diagnostic.severity), diagnostic.code.0);
    format!("{}{severity}[{code}]: {}", place.unwrap_or_default(), diagnostic.message)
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
