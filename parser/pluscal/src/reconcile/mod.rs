//! Decides what a module with an algorithm means: the algorithm, or the translation that is in the file.
//!
//! The algorithm is always translated, and compared with the file's translation by meaning. The checksums only tell
//! which of the two was edited, because that of a `--fair algorithm` is the same whatever the algorithm says.

mod evidence;
mod graft;
mod warnings;

use primed_text::{Diagnostic, Severity, Span};
use primed_tla_parser::Parsed;
use primed_tla_parser::ast::{Module, Name, Unit};

use self::evidence::State;
use crate::expr::Expr;
use crate::layout::{self, Block, Keyword};
use crate::lexer::{self, Kind};
use crate::meaning::{Meaning, Sort, TERMINATING, TERMINATION};
use crate::options::Options;
use crate::outline::Outline;
use crate::translation::{Translation, translate};
use crate::{DEFAULT_VALUE, codes};

/// Makes `parsed`, a module of `text`, hold the translation to be checked, and adds any errors and warnings to it.
pub fn reconcile(text: &str, parsed: &mut Parsed<Module>) -> Option<Outline> {
    let module = parsed.tree.as_ref()?.span;
    if !text.contains("algorithm") {
        return None;
    }
    // Markers that do not pair up are plain comments here, as they are to TLC.
    let block = layout::find_block(text, module.file, module.range()).ok().flatten();
    let find = |within| layout::find_keyword(text, module.file, within, block.as_ref());
    let keyword = find(module.range()).or_else(|| block.as_ref().and_then(|_| find(0..text.len())))?;
    let mut reconciler = Reconciler { text, module, keyword, parsed };
    match &block {
        Some(block) if !reconciler.units_in(&block.body).is_empty() => {
            let old = Expr { tokens: lexer::lex(&text[..block.body.end], module.file, block.body.start) };
            Some(Outline {
                mentions: old.names().map(|at| old.tokens[at].span).collect(),
                ..reconciler.translated(block)?
            })
        }
        _ => reconciler.untranslated(block.as_ref()),
    }
}

struct Reconciler<'a> {
    text: &'a str,
    module: Span,
    keyword: Keyword,
    parsed: &'a mut Parsed<Module>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Algorithm,
    Translation,
}

impl Reconciler<'_> {
    fn translate(&self, flags: &Options) -> Result<Translation, Vec<Diagnostic>> {
        translate(self.text, self.keyword, flags.with_file(self.text, self.module.file).map_err(|error| vec![error])?)
    }

    fn untranslated(&mut self, block: Option<&Block>) -> Option<Outline> {
        let place = match block {
            Some(block) => Ok(block.body.clone()),
            None => layout::after_algorithm(self.text, self.keyword.span).map(|end| end..end),
        };
        let own = Meaning::of(self.units_in(&self.module.range()));
        let is_variable = |name: &str| own.0.get(name).is_some_and(|entry| entry.sort == Sort::Variable);
        let has_behavior = ["Init", "Next", "Spec"].iter().any(|name| own.has(name));
        match self.translate(&Options::default()).and_then(|fresh| Ok((fresh, place.map_err(|error| vec![error])?))) {
            // A translation would clash with the module's own TLA+, as when the marker lines were deleted.
            Ok((fresh, _))
                if has_behavior || fresh.algorithm.variables.iter().any(|found| is_variable(&found.name.text)) =>
            {
                let meaning = Meaning::of(&fresh.units());
                if meaning.differences(&own).iter().any(|name| meaning.has(name)) {
                    self.parsed.diagnostics.push(warnings::unchecked(self.keyword.span));
                }
                None
            }
            Ok((fresh, place)) => Some(self.splice(fresh, place)),
            Err(_) if !self.keyword.is_opening => None,
            Err(errors) if has_behavior => self.tolerate(errors),
            Err(errors) => self.fail(errors),
        }
    }

    fn translated(&mut self, block: &Block) -> Option<Outline> {
        let (old, body) = (Meaning::of(self.units_in(&block.body)), &self.text[block.body.clone()]);
        let flags = Options::recorded(body).unwrap_or_else(|| self.labelling(&old));
        let was_translated = block.of_algorithm.is_some() || self.translation_state(block) == State::Untouched;
        let fresh = match self.translate(&flags) {
            Ok(fresh) => fresh,
            // The error is an edit, unless the file is in a dialect with options of its own.
            Err(errors) if was_translated && errors.iter().all(|error| error.code != codes::OPTION) => {
                return self.fail(errors);
            }
            Err(errors) => return self.tolerate(errors),
        };
        if body == fresh.text {
            self.adopt_identical(block, &fresh);
            return Some(fresh.outline);
        }
        let mut units = fresh.units();
        let mut new = Meaning::of(&units);
        let other = self.in_the_manner_of(&old, &flags, &new);
        if let Some(other) = &other {
            units = other.units();
            new = Meaning::of(&units);
        }
        let (checked, warning) = self.judge(block, &old, &new, [&fresh, other.as_ref().unwrap_or(&fresh)]);
        let outline = match checked {
            Side::Algorithm => self.splice(fresh, block.body.clone()),
            Side::Translation => {
                self.adopt(block, &old, units, &new);
                fresh.outline
            }
        };
        self.parsed.diagnostics.extend(warning);
        Some(outline)
    }

    /// `new` is the meaning of `nearest`, which is `fresh` in the manner of the old translation.
    fn judge(
        &self,
        block: &Block,
        old: &Meaning,
        new: &Meaning,
        [fresh, nearest]: [&Translation; 2],
    ) -> (Side, Option<Diagnostic>) {
        let differences = new.differences(old);
        // A further definition among the old ones changes nothing that the algorithm means.
        let is_addition =
            |name: &String| block.of_translation.is_none() && !new.has(name) && old.0[name].sort == Sort::Definition;
        if differences.iter().all(is_addition) {
            return (Side::Translation, None);
        }
        let flag = self.fairness_flag(old, &differences, &nearest.options);
        // The options in the file are part of the algorithm, but some leave no mark on its checksum.
        let has_new_options = differences.iter().all(|name| ["Spec", "Next"].contains(&&**name))
            && (fresh.options.effective_fairness().is_some() || !fresh.options.allows_done);
        let translation = self.translation_state(block);
        let stale = || (Side::Algorithm, warnings::stale(translation, flag));
        let (checked, warning) = match (self.algorithm_state(block, fresh), translation, flag) {
            (State::Edited, ..) | (State::Unknown, State::Untouched, _) => stale(),
            (State::Untouched, State::Untouched, _) if has_new_options => stale(),
            (State::Untouched, State::Untouched, Some(flag)) | (_, State::Unknown, Some(flag)) => {
                (Side::Translation, warnings::flagged(flag))
            }
            // Another version of the translator wrote it.
            (State::Untouched, State::Untouched, None) => return (Side::Translation, None),
            (State::Unknown, State::Unknown, None) => (Side::Translation, warnings::different()),
            _ => (Side::Translation, warnings::edited()),
        };
        // The first label or variable that differs says more than `Init` or `Next` does.
        let place = |of: &Meaning, name: &str| of.0.get(name).map(|entry| entry.span);
        let first = differences.iter().min_by_key(|name| (!new.has(name), is_fixed(name), place(new, name)));
        let [in_algorithm, in_translation] =
            [(new, self.keyword.span), (old, Span::new(self.module.file, block.header.clone()))]
                .map(|(side, otherwise)| first.and_then(|name| place(side, name)).unwrap_or(otherwise));
        let (used, ignored) =
            if checked == Side::Algorithm { (in_algorithm, in_translation) } else { (in_translation, in_algorithm) };
        (checked, Some(warning.label(used, "this is what is checked").label(ignored, "this is not checked")))
    }

    /// Reports the errors. What the algorithm would have defined is then no further error.
    fn fail(&mut self, errors: Vec<Diagnostic>) -> Option<Outline> {
        let tokens = lexer::lex(self.text, self.module.file, self.keyword.span.end as usize);
        let words = tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| &*token.text);
        let names = words.chain(FIXED_NAMES).map(|text| Name { text: text.to_owned(), span: self.keyword.span });
        self.parsed.tree.as_mut()?.units.insert(0, Unit::Broken(names.collect()));
        self.parsed.diagnostics.splice(0..0, errors);
        None
    }

    /// The module has TLA+ that TLC would check, whatever is wrong with the algorithm.
    fn tolerate(&mut self, errors: Vec<Diagnostic>) -> Option<Outline> {
        let error = errors.into_iter().next().filter(|_| self.keyword.is_opening)?;
        let message = format!("only the TLA+ is checked, since the algorithm cannot be translated: {}", error.message);
        self.parsed.diagnostics.push(Diagnostic {
            severity: Severity::Warning,
            code: codes::UNCHECKED_ALGORITHM,
            message,
            ..error
        });
        None
    }
}

/// The names that a translation makes up.
const FIXED_NAMES: [&str; 10] =
    ["pc", "stack", "vars", "ProcSet", "Init", "Next", "Spec", TERMINATING, TERMINATION, DEFAULT_VALUE];

fn is_fixed(name: &str) -> bool {
    FIXED_NAMES.contains(&name)
}
