//! `parse` and `typecheck`, which print nothing when all is well.

use std::sync::Arc;

use primed_eval::{Report, Verdict};
use primed_model::{Analysis, Language};
use primed_text::{Diagnostic, Sources};

use crate::cli::FileArgs;
use crate::load::language_of;
use crate::outcome::{Attempt, Outcome};

fn outcome(args: &FileArgs, examine: impl FnOnce(Language, &mut Sources) -> Vec<Diagnostic>) -> Attempt {
    let (language, mut sources) = (language_of(&args.spec)?, Sources::default());
    let diagnostics = examine(language, &mut sources);
    let verdict = if diagnostics.iter().any(Diagnostic::is_error) { Verdict::StaticError } else { Verdict::Ok };
    Ok(Outcome::new(Report::new(verdict, diagnostics), Arc::new(sources), language))
}

pub fn parse(args: &FileArgs) -> Attempt {
    outcome(args, |language, sources| match language {
        Language::Tla => primed_tla::parse(sources, &args.spec),
        Language::Quint => primed_quint::parse(sources, &args.spec),
    })
}

pub fn analyze(args: &FileArgs, language: Language, sources: &mut Sources) -> Analysis {
    match language {
        Language::Tla => primed_tla::analyze(sources, &args.spec, &args.library),
        Language::Quint => primed_quint::analyze(sources, &args.spec),
    }
}

pub fn typecheck(args: &FileArgs) -> Attempt {
    outcome(args, |language, sources| analyze(args, language, sources).diagnostics)
}
