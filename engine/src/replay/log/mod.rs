//! Whether a log of events is a behaviour of the spec, where an event may tell only a little of its step.
//!
//! It keeps the set of states that the spec can be in, which is the subset construction done on the fly:
//!
//! 1. `routes` cuts the step down to the ways that go through one action, with the event's arguments.
//! 2. `follow` adds what unlogged actions can reach, and takes the event from each of those states.
//! 3. `fit` compares the results with what the event says, which is plain data without the spec's types.
//! 4. `explain` says of each state why it cannot take an event that none can.
//!
//! Nothing is kept of earlier events, so memory depends only on how many states are possible at once.

mod explain;
mod fit;
mod follow;
mod routes;

use std::sync::Arc;

use primed_interp::World;
use primed_text::{Diagnostic, Label};
use primed_value::Data;

use crate::limits::guarded;
use crate::report::reporter::machine;
use crate::report::{Assignment, Report};
use follow::Follower;

/// One line of a log.
#[derive(Clone, Debug, Default)]
pub struct Event {
    pub line: u64,
    /// Without a name or arguments, the event is one step of any action, or none.
    pub action: Option<String>,
    pub arguments: Vec<(Parameter, Data)>,
    /// Of the state after it.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// One of a list that has all of the action's parameters, in order.
    At(usize),
    /// A parameter, or a name that the action chooses a value for.
    Named(String),
    /// The same, for a field that means nothing to an action without this name.
    IfNamed(String),
}

/// A value at a path of keys and fields.
#[derive(Clone, Debug)]
pub struct Part {
    pub root: Root,
    pub path: Vec<Data>,
    pub value: Data,
}

#[derive(Clone, Debug)]
pub enum Root {
    Variable(String),
    /// One of the model's `expressions`, by its position.
    Expression(usize),
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The actions that may happen without an event.
    pub unlogged: Vec<String>,
    /// The names that events may give, as `name` or `Action.name`. Each must mean something.
    pub parameters: Vec<String>,
    /// How many unlogged actions may come in a row.
    pub most_unlogged: Option<u32>,
    /// With more possible states than this, the result is incomplete.
    pub most_states: usize,
}

/// A state that the spec could be in before the event that was rejected.
#[derive(Clone, Debug)]
pub struct Possible {
    pub state: Vec<Assignment>,
    /// The unlogged steps since the last event.
    pub unlogged: Vec<String>,
    /// The guards and values that rule the event out.
    pub reasons: Vec<Label>,
}

#[derive(Clone, Debug, Default)]
pub struct Followed {
    pub report: Report,
    /// Those that fit.
    pub events: u64,
    /// Of the event at which it ended early.
    pub line: Option<u64>,
    /// How many states were possible at the end.
    pub states: usize,
    /// The first few of those, if an event was rejected.
    pub possible: Vec<Possible>,
}

/// An event that cannot be read ends it with that error. No property or constraint plays a part.
pub fn follow(
    world: &Arc<World>,
    options: &Options,
    events: &mut dyn Iterator<Item = Result<Event, Diagnostic>>,
) -> Followed {
    guarded(world, world.room, || {
        let (mut m, mut followed) = (machine(world), Followed::default());
        let result = Follower::new(&mut m, options).and_then(|mut follower| follower.follow(events, &mut followed));
        followed.report = result.err().map_or_else(Report::default, |report| *report).closed(world);
        followed
    })
}
