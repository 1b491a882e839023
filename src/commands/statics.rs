//! `parse` and `typecheck`, which print nothing when all is well.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use primed_engine::{Report, Verdict};
use primed_model::{Analysis, Language};
use primed_text::{Diagnostic, Severity, Sources, Span};
use serde_json::{Value as Json, json};

use crate::cli::FileArgs;
use crate::load::language_of;
use crate::outcome::{Attempt, Outcome};

fn outcome(args: &FileArgs, stage: &str, examine: impl FnOnce(Language, &mut Sources) -> Vec<Diagnostic>) -> Attempt {
    let (language, mut sources) = (language_of(&args.spec)?, Sources::default());
    let diagnostics = examine(language, &mut sources);
    let verdict = if diagnostics.iter().any(Diagnostic::is_error) { Verdict::StaticError } else { Verdict::Ok };
    let mut outcome = Outcome::new(Report::new(verdict, diagnostics), Arc::new(sources), language);
    if args.out.is_some() {
        outcome.set("stage", stage);
        for (field, severity) in [("errors", Severity::Error), ("warnings", Severity::Warning)] {
            let found = outcome.report.diagnostics.iter().filter(|found| found.severity == severity);
            outcome.set(field, found.map(|found| as_quint(found, &outcome.sources)).collect::<Json>());
        }
    }
    Ok(outcome)
}

/// Quint counts lines, columns and characters from 0, and ends a place at its last character.
fn as_quint(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let place = |span: Span| {
        let file = sources.file(span.file);
        let point = |offset: u32| {
            let (at, before) = (file.location(offset), file.text.get(..offset as usize).unwrap_or_default());
            json!({"line": at.line - 1, "col": at.column - 1, "index": before.chars().count()})
        };
        let last = sources.snippet(span).char_indices().next_back().map_or(0, |(at, _)| at as u32);
        json!({"source": file.path.to_string_lossy(), "start": point(span.start), "end": point(span.start + last)})
    };
    let explanation = format!("[{}] {}", diagnostic.code.0, diagnostic.message);
    json!({"explanation": explanation, "locs": Vec::from_iter(diagnostic.span().map(place))})
}

pub fn parse(args: &FileArgs) -> Attempt {
    outcome(args, "parsing", |language, sources| match language {
        Language::Tla => primed_tla::parse(sources, &args.spec),
        Language::Quint => primed_quint::parse(sources, &args.spec),
    })
}

pub fn analyze(spec: &Path, library: &[PathBuf], language: Language, sources: &mut Sources) -> Analysis {
    match language {
        Language::Tla => primed_tla::analyze(sources, spec, library),
        Language::Quint => primed_quint::analyze(sources, spec),
    }
}

pub fn typecheck(args: &FileArgs) -> Attempt {
    outcome(args, "typechecking", |language, sources| analyze(&args.spec, &args.library, language, sources).diagnostics)
}
