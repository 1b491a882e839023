//! Puts our translation, or its places, into the syntax tree of a module.

use std::ops::Range;

use primed_text::Span;
use primed_tla_parser::ast::{Module, Name, Unit};
use primed_tla_parser::parse_file;
use rustc_hash::FxHashMap;

use super::Reconciler;
use crate::layout::Block;
use crate::meaning::{Meaning, TERMINATING};
use crate::outline::Outline;
use crate::translation::Translation;

impl Reconciler<'_> {
    pub(super) fn units_in(&mut self, range: &Range<usize>) -> &mut [Unit] {
        self.parsed.tree.as_mut().map_or(&mut [], |module| units_in(module, range))
    }

    /// Keeps the file's translation, but makes each part of it that means what ours does point into the algorithm.
    pub(super) fn adopt(&mut self, block: &Block, old: &Meaning, units: Vec<Unit>, meaning: &Meaning) {
        let mut ours: FxHashMap<String, Unit> = FxHashMap::default();
        for unit in units {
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
    }

    /// Does the same for a translation that is ours to the byte, which then needs no second parsing.
    pub(super) fn adopt_identical(&mut self, block: &Block, fresh: &Translation) {
        let start = block.body.start;
        let source = |span: Span| {
            fresh.source_of(span.range().start.saturating_sub(start)..span.range().end.saturating_sub(start))
        };
        self.units_in(&block.body).iter_mut().for_each(|unit| unit.map_spans(&source));
    }

    /// Parses the module again with our translation at `place`, so that its names come in the order that TLC would meet.
    pub(super) fn splice(&mut self, fresh: Translation, place: Range<usize>) -> Outline {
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
                fresh.source_of(range.start - start..range.end - start)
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
}

/// The units that start in `range`, in the innermost module that holds all of it.
fn units_in<'a>(module: &'a mut Module, range: &Range<usize>) -> &'a mut [Unit] {
    let covers = |span: Span| span.range().contains(&range.start) && range.end <= span.end as usize;
    let holds = |unit: &Unit| matches!(unit, Unit::Module(inner) if covers(inner.span));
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
