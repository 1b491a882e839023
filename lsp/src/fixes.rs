//! Quick fixes: the hints of diagnostics, as edits.

use gen_lsp_types as lsp;
use primed_model::DeclarationKind;
use primed_text::{Diagnostic, Span, nearest};
use serde_json::{Value, json};

use crate::document::{Snapshot, is_word};
use crate::workspace::Workspace;
use crate::{diagnostics, positions};

struct Fix {
    title: String,
    edits: Vec<(Span, String)>,
}

fn start_of(span: Span) -> Span {
    Span { end: span.start, ..span }
}

fn end_of(span: Span) -> Span {
    Span { start: span.end, ..span }
}

/// The code that a hint quotes after these words.
fn quoted<'a>(diagnostic: &'a Diagnostic, words: &str) -> Option<&'a str> {
    diagnostic.help.as_ref()?.split_once(&format!("{words}`"))?.1.split('`').next()
}

/// Each word of a span.
fn words(snapshot: &Snapshot, span: Span) -> impl Iterator<Item = (Span, &str)> {
    let text = snapshot.sources.snippet(span);
    let starts = text.char_indices().filter(move |(at, first)| is_word(*first) && !text[..*at].ends_with(is_word));
    starts.filter_map(move |(at, _)| {
        let (word, start) = (text[at..].split(|c| !is_word(c)).next()?, span.start as usize + at);
        Some((Span::new(span.file, start..start + word.len()), word))
    })
}

fn respelling(snapshot: &Snapshot, diagnostic: &Diagnostic) -> Option<Fix> {
    let (meant, span) = (quoted(diagnostic, "did you mean ")?, diagnostic.span()?);
    let (text, typed) = (snapshot.sources.snippet(span), quoted(diagnostic, "in place of "));
    let is_typo = |word: &str| typed.map_or_else(|| nearest(word, [meant]).is_some(), |typed| typed == word);
    let is_name = !text.is_empty() && text.chars().all(|c| is_word(c) || c == ':');
    let span = if is_name && typed.is_none() { span } else { words(snapshot, span).find(|(_, word)| is_typo(word))?.0 };
    Some(Fix { title: format!("Change to `{meant}`"), edits: vec![(span, meant.to_owned())] })
}

fn line_end(snapshot: &Snapshot) -> &'static str {
    if snapshot.text().text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn extension(snapshot: &Snapshot, diagnostic: &Diagnostic) -> Option<Fix> {
    let module = quoted(diagnostic, "add ")?.strip_prefix("EXTENDS ")?;
    let (index, text) = (&snapshot.analysis.index, &snapshot.text().text);
    let own = index.declarations.iter().find(|found| {
        found.kind == DeclarationKind::Module && found.whole.contains(diagnostic.span().unwrap_or(found.whole))
    })?;
    let header_end = own.name_span.end as usize + text.get(own.name_span.end as usize..)?.find(['\r', '\n'])?;
    let is_first = |span: &Span| text[..span.start as usize].trim_end_matches([' ', '\t']).ends_with(['\r', '\n']);
    let edit = match words(snapshot, own.whole).find(|(span, word)| *word == "EXTENDS" && is_first(span)) {
        Some((keyword, _)) => (end_of(keyword), format!(" {module},")),
        None => (Span::new(snapshot.file, header_end..header_end), format!("{}EXTENDS {module}", line_end(snapshot))),
    };
    Some(Fix { title: format!("Extend `{module}`"), edits: vec![edit] })
}

/// Adds a conjunct to an action of TLA+, where the alignment of bullets has a meaning.
fn unchanged(snapshot: &Snapshot, diagnostic: &Diagnostic) -> Option<Fix> {
    let (conjunct, span) =
        (quoted(diagnostic, "add ").filter(|code| code.starts_with("UNCHANGED"))?, diagnostic.span()?);
    let text = snapshot.sources.snippet(span);
    let reaches_far = words(snapshot, span).any(|(_, word)| ["IF", "CASE", "LET", "CHOOSE"].contains(&word))
        || ["\\E", "\\A", "=>", "\\/"].iter().any(|symbol| text.contains(symbol));
    let edits = if text.starts_with("/\\") {
        let line = snapshot.text().text[..span.start as usize].rsplit(['\r', '\n']).next()?;
        let indent: String = line.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        vec![(end_of(span), format!("{}{indent}/\\ {conjunct}", line_end(snapshot)))]
    } else if !reaches_far {
        vec![(end_of(span), format!(" /\\ {conjunct}"))]
    } else if !text.contains(['\r', '\n']) {
        vec![(start_of(span), "(".to_owned()), (end_of(span), format!(") /\\ {conjunct}"))]
    } else {
        return None;
    };
    Some(Fix { title: format!("Add `{conjunct}`"), edits })
}

/// The same for a branch of a Quint action. One that is a call is mended where it is called.
fn kept(snapshot: &Snapshot, diagnostic: &Diagnostic) -> Option<Fix> {
    let assignment = quoted(diagnostic, "write ")?.strip_prefix("all { ..., ")?.strip_suffix(" }")?;
    let span =
        diagnostic.labels.iter().find(|label| label.message == "used here").unwrap_or(diagnostic.labels.first()?).span;
    let edits = match snapshot.sources.snippet(span).strip_prefix("all {").and_then(|rest| rest.strip_suffix('}')) {
        Some(_) => vec![(Span { start: span.start + 5, end: span.start + 5, ..span }, format!(" {assignment},"))],
        None => vec![(start_of(span), "all { ".to_owned()), (end_of(span), format!(", {assignment} }}"))],
    };
    Some(Fix { title: format!("Add `{assignment}`"), edits })
}

pub fn actions(workspace: &Workspace, params: lsp::CodeActionParams) -> Option<Vec<Value>> {
    let document =
        workspace.document(&params.text_document.uri).filter(|_| workspace.client.takes_edits_as_actions())?;
    let snapshot = document.current.as_ref()?;
    let [start, end] =
        [params.range.start, params.range.end].map(|position| positions::offset(snapshot.text(), position));
    let is_here = |diagnostic: &&Diagnostic| {
        diagnostic.span().is_some_and(|span| span.file == snapshot.file && span.start <= end && start <= span.end)
    };
    let mut actions = Vec::new();
    for diagnostic in snapshot.diagnostics().filter(is_here) {
        let fixes = [respelling, extension, unchanged, kept].into_iter().filter_map(|fix| fix(snapshot, diagnostic));
        for Fix { title, edits } in fixes.filter(|fix| fix.edits.iter().all(|(span, _)| span.file == snapshot.file)) {
            let edit = |(span, text): (Span, String)| json!({ "range": positions::range(snapshot.text(), span), "newText": text });
            actions.push(json!({
                "title": title,
                "kind": "quickfix",
                "diagnostics": [diagnostics::convert(diagnostic, snapshot, workspace).1],
                "edit": { "changes": { &document.uri.0: edits.into_iter().map(edit).collect::<Value>() } },
            }));
        }
    }
    Some(actions)
}
