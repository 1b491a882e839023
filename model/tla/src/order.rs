//! The order of strings, fields and model values.
//!
//! TLC sorts them by when it first met the same text, as a name or as a string: first in the values of the
//! configuration, then in each module as it is parsed.

use primed_model::Symbols;
use primed_text::Origin;
use rustc_hash::FxHashSet;

use crate::library;
use crate::tree::{ModuleId, Spec};

pub fn symbols(spec: &Spec, main: ModuleId, configured: &[String]) -> Symbols {
    let mut symbols = Symbols::default();
    let mut intern = |word: &str| {
        symbols.intern(word);
    };
    configured.iter().for_each(|word| intern(word));
    for module in parse_order(spec, main).into_iter().map(|module| &spec[module]) {
        match library::words_in_tlc(&module.name).filter(|_| module.origin == Origin::Library) {
            Some(words) => words.split_whitespace().for_each(&mut intern),
            None => module.words.iter().for_each(|word| intern(word)),
        }
    }
    symbols
}

/// TLC parses everything that is extended before the next module that is instantiated.
fn parse_order(spec: &Spec, main: ModuleId) -> Vec<ModuleId> {
    let mut parsed = vec![main];
    loop {
        let reached = reached(spec, main, &parsed);
        let is_new = |module: &&ModuleId| !spec[**module].is_nested && !parsed.contains(module);
        let extended = reached.iter().flat_map(|module| &spec[*module].extends);
        let instantiated = reached.iter().flat_map(|module| &spec[*module].instantiates);
        match extended.chain(instantiated).find(is_new) {
            Some(next) => parsed.push(*next),
            None => return parsed,
        }
    }
}

/// The parsed modules and those nested in them, depth first.
fn reached(spec: &Spec, main: ModuleId, parsed: &[ModuleId]) -> Vec<ModuleId> {
    let (mut order, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![main]);
    while let Some(id) = pending.pop() {
        let module = &spec[id];
        if (module.is_nested || parsed.contains(&id)) && seen.insert(id) {
            order.push(id);
            pending.extend(module.extends.iter().chain(&module.instantiates).chain(&module.inner).rev());
        }
    }
    order
}
