//! Evaluates terms on symbolic values, into a circuit, as Rosette does (Torlak and Bodik, 2014).
//!
//! 1. `value` is a symbolic value, and `merge` makes one of several that exclude each other.
//! 2. `compare`, `integer`, `set`, `space`, `function` and `sequence` are the primitives.
//! 3. `evaluate` and `binder` give the value of a term, and `claim` the truth of a predicate. What depends on no
//!    state goes to the evaluator.
//! 4. `action` gives the state that a step leads to, and `pick` an input for each of its choices.
//! 5. `guess` looks for a witness in a set that cannot be listed.
//!
//! Shapes come from evaluation, so no type is needed. A value is right wherever the conditions under which it was
//! evaluated hold, and no [`Failure`] does. All that is undefined, unsupported or past a bound is such a failure, so
//! whoever shows that none can happen has an exact encoding. The one exception is a choice that covers only a part of
//! its set, which [`Encoder::narrowed`] tells of.

mod action;
mod binder;
mod claim;
mod compare;
mod encoder;
mod evaluate;
mod function;
mod guess;
mod integer;
mod merge;
mod pick;
mod sequence;
mod set;
mod space;
mod value;

pub use claim::Role;
pub use encoder::{Chosen, Encoder, Failure, Pick, Side};
pub use value::Sym;
