//! What lemmas may say. The holes of each phrase are the numbers of the variables beside it.
//!
//! Nothing here can make a proof wrong: a lemma is proved like any other claim.

use crate::{Expr, Notation, Phrase, Step, Var};

/// What must hold before a phrase has a value.
#[derive(Clone, Debug)]
pub struct Guard {
    pub formula: Expr,
    /// Without one, it must follow from the lemma's quantifiers.
    pub phrase: Option<Phrase>,
}

/// A term or a fact with parameters, such as `epoch[n]`.
#[derive(Clone, Debug)]
pub struct Reading {
    pub params: Vec<Var>,
    pub guards: Vec<Guard>,
    pub value: Expr,
    pub phrase: Phrase,
}

/// Tuples that a lemma can quantify over or look for, such as the messages of one kind.
#[derive(Clone, Debug)]
pub struct Collection {
    pub vars: Vec<Var>,
    pub formula: Expr,
    pub steps: Vec<Step>,
    /// The value of each variable, in terms of the steps' holes.
    pub parts: Vec<Phrase>,
    /// That it has one given tuple.
    pub whole: Option<(Vec<Guard>, Phrase)>,
}

/// What makes a set large enough, such as being a majority.
#[derive(Clone, Debug)]
pub enum Threshold {
    /// The set has one of these as a subset.
    Family { quorum: Var, formula: Expr, family: Phrase },
    /// The formula holds of the set. The phrase has the size of the set for a hole.
    Size { set: Var, formula: Expr, phrase: Phrase },
}

#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub notation: Notation,
    pub readings: Vec<Reading>,
    pub collections: Vec<Collection>,
    pub thresholds: Vec<Threshold>,
    /// The names that a bound variable must not take.
    pub taken: std::collections::HashSet<String>,
}
