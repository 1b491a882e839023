//! Decides what a module with an algorithm means: the algorithm, or the translation that is in the file.
//!
//! The algorithm is always translated, and compared with the file's translation by meaning. The checksums only tell
//! which of the two was edited, because that of a `--fair algorithm` is the same whatever the algorithm says.

use std::ops::Range;

use primed_text::{Diagnostic, Severity, Span};
use primed_tla_parser::ast::{Module, Name, Unit};
use primed_tla_parser::{Parsed, parse_file};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checksum::{self, Bullets};
use crate::expr::Expr;
use crate::layout::{self, Block, Keyword};
use crate::lexer::{self, Kind};
use crate::meaning::{Entry, Meaning, Sort, TERMINATING, TERMINATION};
use crate::options::{Fairness, Options, Version};
use crate::outline::Outline;
use crate::translation::{Translation, translate};
use crate::{DEFAULT_VALUE, codes};

const RETRANSLATE: &str = "run `primed pcal` on this file, so that TLC checks the same";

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

/// What a checksum says of the text that it was taken over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Untouched,
    Edited,
    Unknown,
}

impl Reconciler<'_> {
    fn translate(&self, flags: &Options) -> Result<Translation, Vec<Diagnostic>> {
        translate(self.text, self.keyword, flags.with_file(self.text, self.module.file).map_err(|error| vec![error])?)
    }

    fn units_in(&mut self, range: &Range<usize>) -> &mut [Unit] {
        self.parsed.tree.as_mut().map_or(&mut [], |module| units_in(module, range))
    }

    fn untranslated(&mut self, block: Option<&Block>) -> Option<Outline> {
        let place = match block {
            Some(block) => Ok(block.body.clone()),
            None => layout::after_algorithm(self.text, self.keyword.span).map(|end| end..end),
        };
        let own = Meaning::of(self.units_in(&self.module.range()));
        let is_variable = |name: &str| own.0.get(name).is_some_and(|entry| entry.sort == Sort::Variable);
        match self.translate(&Options::default()).and_then(|fresh| Ok((fresh, place.map_err(|error| vec![error])?))) {
            // The module has its own TLA+ for the same variables, as when the marker lines were deleted.
            Ok((fresh, _))
                if fresh.outline.symbols.iter().skip(1).any(|symbol| is_variable(&symbol.name)) && own.has("Init") =>
            {
                let meaning = Meaning::of(&fresh.units);
                if meaning.differences(&own).iter().any(|name| meaning.has(name)) {
                    let label = "the module has other definitions for its variables, and those are checked";
                    self.parsed.diagnostics.push(Diagnostic::warning(codes::UNCHECKED_ALGORITHM, "this algorithm is not checked")
                        .label(self.keyword.span, label)
                        .help("to check it, put `\\* BEGIN TRANSLATION` and `\\* END TRANSLATION` around them, and run `primed pcal`"));
                }
                None
            }
            Ok((fresh, place)) => Some(self.splice(fresh, place)),
            Err(_) if !self.keyword.is_opening => None,
            Err(errors) if own.has("Init") && own.0.keys().any(|name| is_variable(name)) => self.tolerate(errors),
            Err(errors) => self.fail(errors),
        }
    }

    fn translated(&mut self, block: &Block) -> Option<Outline> {
        let old = Meaning::of(self.units_in(&block.body));
        let flags = Options::recorded(&self.text[block.body.clone()]).unwrap_or_else(|| self.labelling(&old));
        let fresh = match self.translate(&flags) {
            Ok(fresh) => fresh,
            // With a checksum it was once translated, so the error is an edit. Other dialects have other options.
            Err(errors)
                if (block.of_algorithm.is_some() || self.translation_state(block) == State::Untouched)
                    && errors[0].code != codes::OPTION =>
            {
                return self.fail(errors);
            }
            Err(errors) => return self.tolerate(errors),
        };
        let (nearest, meaning) = self.in_the_manner_of(&old, flags, &fresh);
        let differences = meaning.differences(&old);
        // A further definition among the old ones changes nothing that the algorithm means.
        let is_addition = |name: &String| {
            block.of_translation.is_none() && !meaning.has(name) && old.0[name].sort == Sort::Definition
        };
        if differences.iter().all(is_addition) {
            return Some(self.adopt(block, &old, nearest.unwrap_or(fresh), &meaning));
        }
        let (algorithm, translation) = (self.algorithm_state(block, &fresh), self.translation_state(block));
        let flag = self.fairness_flag(&old, &differences, &nearest.as_ref().unwrap_or(&fresh).options);
        // The options in the file are part of the algorithm, but some leave no mark on its checksum.
        let has_new_options = differences.iter().all(|name| ["Spec", "Next"].contains(&&**name))
            && (fresh.options.effective_fairness().is_some() || !fresh.options.allows_done);
        let is_stale = match (algorithm, translation) {
            (State::Edited, _) | (State::Unknown, State::Untouched) => true,
            (State::Untouched, State::Untouched) => has_new_options,
            _ => false,
        };
        let mut warning = match (algorithm, translation, flag) {
            _ if is_stale => stale(translation, flag),
            // Another version of the translator wrote it, or this one with other flags.
            (State::Untouched, State::Untouched, _) => {
                return Some(self.adopt(block, &old, nearest.unwrap_or(fresh), &meaning));
            }
            (State::Unknown, State::Unknown, Some(flag)) => flagged(flag),
            (State::Unknown, State::Unknown, None) => different(),
            _ => edited(),
        };
        let name = differences
            .iter()
            .min_by_key(|name| (!meaning.has(name), is_fixed(name), meaning.0.get(*name).map(|entry| entry.span)));
        let place = |of: &Meaning| name.and_then(|name| of.0.get(name)).map(|entry| entry.span);
        let (checked, ignored) = ("this is what is checked", "this is not checked");
        let in_algorithm = (place(&meaning).unwrap_or(self.keyword.span), if is_stale { checked } else { ignored });
        let header = Span::new(self.module.file, block.header.clone());
        let in_translation = (place(&old).unwrap_or(header), if is_stale { ignored } else { checked });
        for (span, message) in if is_stale { [in_algorithm, in_translation] } else { [in_translation, in_algorithm] } {
            warning = warning.label(span, message);
        }
        let outline = match is_stale {
            true => self.splice(fresh, block.body.clone()),
            false => self.adopt(block, &old, nearest.unwrap_or(fresh), &meaning),
        };
        self.parsed.diagnostics.push(warning);
        Some(outline)
    }

    /// The standard translator takes the checksum with its flags, and we take it without them, as TLC does.
    fn algorithm_state(&self, block: &Block, fresh: &Translation) -> State {
        let Some(sum) = &block.of_algorithm else { return State::Unknown };
        let fits = |found: &Translation| {
            [Bullets::Placed, Bullets::Unplaced].iter().any(|way| sum.value == Some(found.checksum(*way)))
        };
        match fits(fresh) || self.translate(&Options::default()).is_ok_and(|plain| fits(&plain)) {
            false => State::Edited,
            true if fresh.algorithm.is_fair => State::Unknown,
            true => State::Untouched,
        }
    }

    fn translation_state(&self, block: &Block) -> State {
        match &block.of_translation {
            Some(sum) if sum.value == Some(checksum::of_translation(&self.text[block.body.clone()])) => {
                State::Untouched
            }
            Some(_) => State::Edited,
            None => State::Unknown,
        }
    }

    /// `-label` and `-labelRoot`, if the old translation has labels that the translator added.
    fn labelling(&self, old: &Meaning) -> Options {
        let tokens = lexer::lex(self.text, self.module.file, self.keyword.span.end as usize);
        let words: FxHashSet<&str> = tokens.iter().map(|token| &*token.text).collect();
        let is_renamed = |name: &str| name.match_indices('_').any(|(at, _)| words.contains(&name[..at]));
        let added = old.0.iter().filter(|(name, Entry { text, .. })| {
            name.ends_with('1')
                && !words.contains(name.as_str())
                && !is_renamed(name)
                && text.contains(&format!("\"{name}\""))
        });
        let root = added.map(|(name, _)| &name[..name.len() - 1]).min_by_key(|root| root.len());
        let default = Options::default();
        let has_default =
            old.0.keys().any(|name| name.starts_with(&default.label_root) && !words.contains(name.as_str()));
        match root.filter(|_| !has_default) {
            Some(root) => Options { adds_labels: true, label_root: root.to_owned(), ..default },
            // An algorithm without `pc` keeps no trace of its labels.
            None => Options { adds_labels: has_default || !old.has("pc"), ..default },
        }
    }

    /// The algorithm translated again, if the old translation's shape shows an old version or `-noDoneDisjunct`.
    fn in_the_manner_of(
        &self,
        old: &Meaning,
        mut flags: Options,
        fresh: &Translation,
    ) -> (Option<Translation>, Meaning) {
        let (meaning, plain) = (Meaning::of(&fresh.units), flags.clone());
        if ["pc", TERMINATION].iter().any(|name| old.has(name) && !meaning.has(name)) {
            flags.version = Version::EARLIEST;
        }
        if meaning.has(TERMINATING) || flags != plain {
            flags.allows_done &= old.0.get("Next").is_none_or(|next| next.text.contains(r#"["vars"]"#));
        }
        match (flags != plain).then(|| self.translate(&flags)) {
            Some(Ok(other)) => {
                let meaning = Meaning::of(&other.units);
                (Some(other), meaning)
            }
            _ => (None, meaning),
        }
    }

    /// The flag that would explain all the differences.
    fn fairness_flag(&self, old: &Meaning, differences: &[String], options: &Options) -> Option<&'static str> {
        if differences != ["Spec"] || options.effective_fairness().is_some() {
            return None;
        }
        let explains = |fairness| {
            let other = self.translate(&Options { fairness: Some(fairness), ..options.clone() });
            other.is_ok_and(|other| Meaning::of(&other.units).agrees_on(old, "Spec"))
        };
        [Fairness::Weak, Fairness::Strong, Fairness::Next]
            .into_iter()
            .find(|fairness| explains(*fairness))
            .map(Fairness::flag)
    }

    /// Keeps the file's translation, but makes each part of it that means what ours does point into the algorithm.
    fn adopt(&mut self, block: &Block, old: &Meaning, fresh: Translation, meaning: &Meaning) -> Outline {
        let mut ours: FxHashMap<String, Unit> = FxHashMap::default();
        for unit in fresh.units {
            if let Unit::Definition(_, definition) = &unit {
                ours.insert(definition.name.text.clone(), unit);
            }
        }
        // These two may differ in ways that the comparison ignores and that other definitions could see.
        ours.remove("vars");
        if old.has(TERMINATING) != meaning.has(TERMINATING) {
            ours.remove("Next");
        }
        for unit in self.units_in(&block.body) {
            match unit {
                Unit::Variables(names) | Unit::Constants(names) => {
                    for Name { text, span } in names.iter_mut().map(|signature| &mut signature.name) {
                        *span = meaning.0.get(text).map_or(*span, |entry| entry.span);
                    }
                }
                Unit::Definition(_, definition) if old.agrees_on(meaning, &definition.name.text) => {
                    if let Some(same) = ours.remove(&definition.name.text) {
                        *unit = same;
                    }
                }
                _ => {}
            }
        }
        fresh.outline
    }

    /// Parses the module again with our translation at `place`, so that its names come in the order that TLC would meet.
    fn splice(&mut self, fresh: Translation, place: Range<usize>) -> Outline {
        let (module, file) = (self.module.range(), self.module.file);
        let place = place.start.min(module.end)..place.end.min(module.end);
        let text =
            [&self.text[module.start..place.start], "\n", &fresh.text, &self.text[place.end..module.end]].concat();
        let start = place.start - module.start + 1;
        let end = start + fresh.text.len();
        let original = |offset: usize| match offset.checked_sub(end) {
            Some(after) => place.end + after,
            None => place.start.min(module.start + offset),
        };
        let source = |span: Span| match span.range() {
            range if start <= range.start && range.end <= end => {
                fresh.source_of(Span::new(file, range.start - start..range.end - start))
            }
            range => Span::new(file, original(range.start)..original(range.end)),
        };
        if let Some(mut parsed) = parse_file(&text, file).into_iter().next() {
            parsed.tree.iter_mut().for_each(|module| module.map_spans(&source));
            parsed
                .diagnostics
                .iter_mut()
                .flat_map(|error| &mut error.labels)
                .for_each(|label| label.span = source(label.span));
            *self.parsed = parsed;
        }
        Outline {
            retranslated: Some([&self.text[..module.start], &text, &self.text[module.end..]].concat()),
            ..fresh.outline
        }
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

/// The units that start in `range`, in the innermost module that holds all of it.
fn units_in<'a>(module: &'a mut Module, range: &Range<usize>) -> &'a mut [Unit] {
    let holds = |unit: &Unit| matches!(unit, Unit::Module(inner) if inner.span.range().contains(&range.start) && range.end <= inner.span.end as usize);
    let is_inside = |unit: &Unit| unit.place().is_some_and(|span| range.contains(&(span.start as usize)));
    let start = module.units.iter().position(is_inside).unwrap_or(0);
    let end = module.units.iter().rposition(is_inside).map_or(0, |last| last + 1);
    match module.units.iter().position(holds) {
        Some(at) => match &mut module.units[at] {
            Unit::Module(inner) => units_in(inner, range),
            _ => &mut [],
        },
        None => &mut module.units[start..end],
    }
}

fn stale(translation: State, flag: Option<&str>) -> Diagnostic {
    let message = "the algorithm has changed since it was translated, so its old translation is ignored";
    Diagnostic::warning(codes::STALE_TRANSLATION, message).help(match (translation, flag) {
        (State::Edited, _) => format!("the translation was edited too, and those edits are ignored; {RETRANSLATE}"),
        (_, Some(flag)) => {
            format!("if it was translated with `{flag}`, say so with `\\* PlusCal options ({flag})`; otherwise {RETRANSLATE}")
        }
        _ => RETRANSLATE.to_owned(),
    })
}

fn edited() -> Diagnostic {
    Diagnostic::warning(
        codes::EDITED_TRANSLATION,
        "the translation was edited, and is checked in place of the algorithm",
    )
    .help("make the change in the algorithm, and run `primed pcal` on this file")
}

fn different() -> Diagnostic {
    let message = "the translation differs from the algorithm, and is checked in place of it";
    Diagnostic::warning(codes::DIFFERENT_TRANSLATION, message)
        .help("no checksum tells which was edited; to check the algorithm, run `primed pcal` on this file")
}

fn flagged(flag: &str) -> Diagnostic {
    let message = format!("the translation has fairness that the algorithm does not state, as `{flag}` adds it");
    Diagnostic::note(codes::DIFFERENT_TRANSLATION, message)
        .help(format!("state it with `\\* PlusCal options ({flag})`, or drop it by running `primed pcal` on this file"))
}
