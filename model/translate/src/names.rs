//! Names that TLA+ allows. It has no shadowing, so a bound name must differ from every name in scope.

use rustc_hash::FxHashSet;

use crate::helpers;

const KEYWORDS: &str = "ACTION ASSUME ASSUMPTION AXIOM BOOLEAN BY CASE CHOOSE CONSTANT CONSTANTS COROLLARY DEF DEFINE \
    DEFS DOMAIN ELSE ENABLED EXCEPT EXTENDS FALSE HAVE HIDE IF IN INSTANCE LAMBDA LEMMA LET LOCAL MODULE NEW OBVIOUS \
    OMITTED ONLY OTHER PICK PROOF PROPOSITION PROVE QED RECURSIVE STATE STRING SUBSET SUFFICES TAKE TEMPORAL THEN \
    THEOREM TRUE UNCHANGED UNION USE VARIABLE VARIABLES WITH WITNESS";
const CONFIG_KEYWORDS: &str = "ACTION_CONSTRAINT ACTION_CONSTRAINTS ALIAS CHECK_DEADLOCK CONSTRAINT CONSTRAINTS INIT \
    INVARIANT INVARIANTS NEXT POSTCONDITION POSTCONDITIONS PROPERTIES PROPERTY SPECIFICATION SYMMETRY VIEW";
const STANDARD_OPERATORS: &str = "Nat Int Seq Len Append Head Tail SubSeq SelectSeq IsFiniteSet Cardinality Print \
    PrintT Assert JavaTime TLCGet TLCSet Permutations SortSeq RandomElement Any ToString TLCEval";
/// TLC replaces the operators of a module with one of these names by its own.
const STANDARD_MODULES: &str = "Naturals Integers Reals Sequences FiniteSets Bags TLC TLCExt Json Randomization \
    RealTime Toolbox Strings";

/// Whether `text` can follow the `.` of a record.
pub fn is_identifier(text: &str) -> bool {
    legal(text) == text && !KEYWORDS.split(' ').any(|keyword| keyword == text)
}

pub fn module(wanted: &str) -> String {
    let name = legal(wanted);
    if is_identifier(&name) && !STANDARD_MODULES.split(' ').any(|other| other == name) { name } else { name + "_" }
}

fn legal(wanted: &str) -> String {
    let name = wanted.replace("::", "_").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let starts_well = name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_alphabetic());
    match name.as_str() {
        "_" => "it".to_owned(),
        _ if !starts_well || name.starts_with("WF_") || name.starts_with("SF_") => format!("v{name}"),
        _ => name,
    }
}

pub struct Names {
    taken: FxHashSet<String>,
    /// In the order they were taken, so that a scope can give its own back.
    history: Vec<String>,
}

impl Names {
    pub fn new() -> Self {
        let reserved = [KEYWORDS, CONFIG_KEYWORDS, STANDARD_OPERATORS].into_iter().flat_map(|words| words.split(' '));
        Self { taken: reserved.chain(helpers::names()).map(str::to_owned).collect(), history: Vec::new() }
    }

    pub fn take(&mut self, wanted: &str) -> String {
        let base = legal(wanted);
        let (mut name, mut number) = (base.clone(), 1);
        while !is_identifier(&name) || !self.taken.insert(name.clone()) {
            number += 1;
            // `WF_2` would be read as a fairness condition.
            name = if matches!(base.as_str(), "WF" | "SF") {
                format!("{base}{number}")
            } else {
                format!("{base}_{number}")
            };
        }
        self.history.push(name.clone());
        name
    }

    pub fn depth(&self) -> usize {
        self.history.len()
    }

    pub fn release_to(&mut self, depth: usize) {
        for name in self.history.drain(depth..) {
            self.taken.remove(&name);
        }
    }
}
