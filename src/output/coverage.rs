//! Coverage by expression: as marks on the source, in JSON, as LCOV and for the web page.

use std::collections::BTreeMap;
use std::fmt::Write;

use askama::Template;
use primed_engine::ExpressionCoverage;
use primed_model::ProbeKind;
use primed_text::{Diagnostic, Sources, Span};
use serde_json::{Value as Json, json};

use super::summary::number;
use crate::outcome::codes;

/// What was never seen of an expression.
fn gap(counted: &ExpressionCoverage) -> Option<&'static str> {
    match (counted.kind, counted.held, counted.failed) {
        (_, 0, 0) => Some("never reached"),
        (ProbeKind::Guard, 0, _) => Some("never true"),
        (ProbeKind::Guard, _, 0) => Some("never false"),
        (_, 0, _) => Some("never taken"),
        _ => None,
    }
}

fn kind_name(kind: ProbeKind) -> &'static str {
    match kind {
        ProbeKind::Branch => "branch",
        ProbeKind::Disjunct => "disjunct",
        ProbeKind::Guard => "guard",
    }
}

/// One note for each definition with a gap. What was never reached is left out where a mark around it says why.
pub fn notes(all: &[ExpressionCoverage]) -> Vec<Diagnostic> {
    let note = |group: &[ExpressionCoverage]| {
        let mut note =
            Diagnostic::note(codes::NOT_COVERED, format!("parts of `{}` were not covered", group[0].definition));
        for (counted, gap) in group.iter().filter_map(|counted| Some((counted, gap(counted)?))) {
            let is_explained = note.labels.iter().any(|label| label.span.contains(counted.span));
            if counted.held + counted.failed > 0 || !is_explained {
                note = note.label(counted.span, format!("this {} was {gap}", kind_name(counted.kind)));
            }
        }
        Some(note).filter(|note| !note.labels.is_empty())
    };
    all.chunk_by(|a, b| a.definition == b.definition).filter_map(note).collect()
}

pub fn summary(all: &[ExpressionCoverage]) -> String {
    let share = |kind| {
        let own = || all.iter().filter(move |counted| counted.kind == kind);
        format!("{} of {}", own().filter(|counted| gap(counted).is_none()).count(), own().count())
    };
    let [branches, disjuncts, guards] = [ProbeKind::Branch, ProbeKind::Disjunct, ProbeKind::Guard].map(share);
    format!("Covered: {branches} branches and {disjuncts} disjuncts taken, {guards} guards both true and false.\n")
}

pub fn json(all: &[ExpressionCoverage], sources: &Sources) -> Json {
    let each = |counted: &ExpressionCoverage| {
        let fields = json!({
            "kind": kind_name(counted.kind),
            "definition": counted.definition,
            "text": sources.snippet(counted.span),
            "true": counted.held,
            "false": counted.failed,
            "gap": gap(counted),
        });
        super::json::located(Some(counted.span), sources, fields)
    };
    all.iter().map(each).collect()
}

fn by_file(all: &[ExpressionCoverage]) -> impl Iterator<Item = &[ExpressionCoverage]> {
    all.chunk_by(|a, b| a.span.file == b.span.file)
}

/// A branch or a disjunct is one branch of LCOV, and a guard is two. A line has the count of its first expression.
pub fn lcov(all: &[ExpressionCoverage], sources: &Sources) -> String {
    let mut text = String::new();
    for group in by_file(all) {
        let path = sources.file(group[0].span.file).path.to_string_lossy().replace(['\n', '\r'], " ");
        let _ = writeln!(text, "TN:\nSF:{path}");
        let (mut lines, mut branches) = (BTreeMap::new(), Vec::new());
        for (block, &ExpressionCoverage { span, kind, held, failed, .. }) in group.iter().enumerate() {
            let (line, is_guard) = (sources.location(span).line, kind == ProbeKind::Guard);
            lines.entry(line).or_insert(if kind == ProbeKind::Branch { held } else { held + failed });
            for (branch, count) in [held].into_iter().chain(is_guard.then_some(failed)).enumerate() {
                let taken = if held + failed == 0 { "-".to_owned() } else { count.to_string() };
                let _ = writeln!(text, "BRDA:{line},{block},{branch},{taken}");
                branches.push(count);
            }
        }
        let _ = writeln!(text, "BRF:{}\nBRH:{}", branches.len(), branches.iter().filter(|count| **count > 0).count());
        text.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
        let hit = lines.values().filter(|count| **count > 0).count();
        let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
    }
    text
}

/// Text that has one innermost expression around it, or none.
struct Piece<'a> {
    text: &'a str,
    class: &'static str,
    title: String,
}

struct Listing<'a> {
    path: String,
    pieces: Vec<Piece<'a>>,
}

#[derive(Template)]
#[template(path = "coverage.html")]
struct Section<'a> {
    files: Vec<Listing<'a>>,
}

/// The source of each file with its expressions marked, as a part of a page. It is empty if nothing was counted.
pub fn html(all: &[ExpressionCoverage], sources: &Sources) -> String {
    let listing = |group: &[ExpressionCoverage]| {
        let (id, file) = (group[0].span.file, sources.file(group[0].span.file));
        let edges = group.iter().flat_map(|counted| [counted.span.start, counted.span.end]);
        let mut edges: Vec<u32> = edges.chain([0, file.text.len() as u32]).collect();
        edges.sort_unstable();
        edges.dedup();
        let piece = |pair: &[u32]| {
            let span = Span { file: id, start: pair[0], end: pair[1] };
            let (class, title) =
                group.iter().rfind(|counted| counted.span.contains(span)).map(mark).unwrap_or_default();
            Piece { text: sources.snippet(span), class, title }
        };
        Listing { path: file.path.display().to_string(), pieces: edges.windows(2).map(piece).collect() }
    };
    Section { files: by_file(all).map(listing).collect() }.render().unwrap_or_default()
}

fn mark(counted: &ExpressionCoverage) -> (&'static str, String) {
    let (kind, held, failed) = (kind_name(counted.kind), number(counted.held), number(counted.failed));
    match gap(counted) {
        None => ("covered", format!("{kind}: {held} true, {failed} false")),
        Some(gap) => (if counted.held == 0 { "missed" } else { "partial" }, format!("{kind}: {gap}")),
    }
}
