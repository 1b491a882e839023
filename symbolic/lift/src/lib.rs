//! Translates a model into first-order logic, where a set of model values can be a sort of any size.
//!
//! 1. `constants` decides which sets are sorts, and which constants only the assumptions bind.
//! 2. `value` is a value made of terms. `pattern`, `compare`, `set` and `map` are its algebra.
//! 3. `evaluate`, `binder` and `primitive` give the value of a term, and `action` the ways in which a step can go.
//! 4. `shape` lays the state out as symbols, and `translate` widens the shapes until every step keeps to them.
//! 5. `decode` reads values back, `words` and `harvest` collect what lemmas may say, and `quote` and `typing` word it.
//!
//! A value is right wherever the conditions under which it was evaluated hold, and no [`Failure`] does. All that is
//! undefined or unsupported is such a failure, and becomes a hazard of the system. So every behaviour of the model is
//! one of the system, for as long as no hazard holds.

mod action;
mod binder;
mod compare;
mod constants;
mod decode;
mod evaluate;
mod harvest;
mod lifter;
mod map;
mod pattern;
mod primitive;
mod quote;
mod set;
mod shape;
mod translate;
mod typing;
mod value;
mod words;

pub use constants::{AnySize, Generality, Parameter};
pub use lifter::{Cause, Failure};
pub use translate::{Lifted, Problem, Refusal, lift};
