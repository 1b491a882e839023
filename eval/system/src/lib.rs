//! A model as a [`primed_system::TransitionSystem`].
//!
//! 1. `parts` takes the specification and its properties apart, into predicates on states and on steps.
//! 2. `plan` splits those into pieces, each with a cache.
//! 3. `judge` evaluates them whole, on plain values.
//! 4. `admit` is the rule by which either decides what becomes of a step.
//! 5. `explorer` is one worker, which asks the plans first and then the judge.
//!
//! A cache never decides that something is wrong: every [`Flaw`] comes from the judge. This crate knows nothing of
//! the order in which states are searched.

mod admit;
mod candidates;
mod common;
mod conditions;
mod explorer;
mod flaw;
mod judge;
mod keys;
mod parts;
mod plan;
mod premises;
mod system;
mod taken;
mod view;

pub use admit::Purpose;
pub use candidates::{Split, list_whole};
pub use common::{Caching, Common, Setup, take_apart};
pub use explorer::Explorer;
pub use explorer::single::Question;
pub use explorer::steering::Steering;
pub use flaw::{Flaw, FlawKind, Ruling};
pub use judge::{Judge, Predicates, Successor, assume, choices_of, complete_action};
pub use parts::branching::{Branching, Subformula};
pub use parts::{Closed, Fairness, Liveness, Parts, Property, Reach, Steps};
pub use plan::template::membership_by_part;
pub use premises::{Premise, premises};
pub use system::{ModelSystem, machine_for, symbol_names, symmetry};
