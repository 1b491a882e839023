//! The one evaluator of `primed`: a compiler from the core language to closures, and the machine that runs them.
//!
//! 1. `term` resolves names to slots and inlines operators.
//! 2. `compile` turns a term into closures.
//! 3. `machine` is the memory that they run on, and the primitives that they call.
//! 4. `world` is what the machines of one run share.
//!
//! The evaluator never asks which language a model came from: it follows the model's [`primed_model::Rules`]. It
//! touches nothing outside the process except through the [`primed_system::Host`], and it words no error itself.

mod compile;
mod machine;
mod term;
mod world;

pub use compile::Context;
pub use compile::action::{Choices, Mode};
pub use compile::binder::Domain;
pub use compile::naming::Naming;
pub use compile::probe::Counter;
pub use machine::calls::MAX_DEPTH;
pub use machine::choices::{Effort, Guidance, MOST_IN_REACH, is_wider_than};
pub use machine::code::{Code, Detail, Test};
pub use machine::history::{History, StepNote};
pub use machine::registers::{Activity, Walk};
pub use machine::steps::{Action, Aim, Flow, Outcome, action_number, hand_over};
pub use machine::{Claim, Doubt, Explainer, Machine, Res, Side};
pub use term::{
    Arm, Assignee, Binder, Call, Clause, Form, Holds, LOOP_COST, Lifetime, Quantifier, Slot, Term, Traits, Variables,
    variable_bit,
};
pub use world::World;
pub use world::inputs::{Input, Inputs};
pub use world::signal::{Cause, Signal};
