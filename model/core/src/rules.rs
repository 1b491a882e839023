//! The points on which the languages evaluate the same expression differently.

/// Chosen by the front end that lowers a model, so that nothing after it asks for the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub evaluation: Evaluation,
    pub collections: Collections,
    pub missing_key: MissingKey,
    pub set_order: SetOrder,
    pub steps: StepRules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluation {
    /// An argument, a point of a function or an element of a set is evaluated only if it is needed.
    Lazy,
    /// Arguments are evaluated first, and collections whole. An error in any part is an error.
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collections {
    /// Sequences, tuples and records are all functions.
    Functions,
    /// Lists, tuples, records and maps are different things.
    Distinct,
}

/// What an update of a function does at a key outside its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingKey {
    ChangesNothing,
    Fails,
}

/// The order in which a fold meets the elements of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOrder {
    /// That of the values, in every tool.
    Sorted,
    /// Other tools may take another, so a result that depends on it deserves a warning.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepRules {
    /// A step is a formula. The initial predicate speaks of unprimed variables, a successor counts once for each way
    /// in which the formula holds, and a behaviour may stutter. A step is named after the innermost definition that
    /// is a whole disjunct.
    Formulas,
    /// A step is a program. The initial action assigns like any other, and only `nondet` may choose. A step is named
    /// after the first action inside the last alternative that it took.
    Programs,
}

impl Rules {
    pub const TLA: Self = Self {
        evaluation: Evaluation::Lazy,
        collections: Collections::Functions,
        missing_key: MissingKey::ChangesNothing,
        set_order: SetOrder::Sorted,
        steps: StepRules::Formulas,
    };

    pub const QUINT: Self = Self {
        evaluation: Evaluation::Strict,
        collections: Collections::Distinct,
        missing_key: MissingKey::Fails,
        set_order: SetOrder::Unspecified,
        steps: StepRules::Programs,
    };
}
