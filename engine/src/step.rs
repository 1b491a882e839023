//! Single steps: the initial states of a model, and the successors of one state.

use std::sync::Arc;

use primed_explorer::{Parts, Steps};
use primed_interp::{Flow, Machine, Outcome, World};
use primed_text::Diagnostic;
use primed_value::Value;

use crate::limits::guarded;
use crate::report::deadlock::Disabled;
use crate::report::explain::Inquiry;
use crate::report::reporter::machine;
use crate::report::trace::{Tracing, assignments, step_label};
use crate::report::{Assignment, Report, Step, Verdict, codes};

/// Every step from a state, or without one every initial state. A state comes once for each action and choice that
/// gives it. The constraints play no part.
pub fn steps_from(world: &Arc<World>, state: Option<&[Assignment]>) -> Result<Vec<Step>, Box<Report>> {
    guarded(world, world.room, || list(&mut machine(world), state))
}

/// The actions that cannot be taken in a state, each with its guard. Only the first elements of a large set are tried.
pub fn disabled_in(world: &Arc<World>, state: &[Assignment]) -> Result<Vec<Disabled>, Box<Report>> {
    guarded(world, world.room, || {
        let m = &mut machine(world);
        let steps = steps_of(m)?;
        m.load(&values_of(world, state)?, None);
        m.run.level = 1;
        Ok(Inquiry { m }.disabled(&steps.next, &steps.next_name))
    })
}

fn steps_of(m: &mut Machine) -> Result<Steps, Box<Report>> {
    let parts = Parts::of(m).map_err(|_| Report::of_fault(m))?;
    parts.steps.ok_or_else(|| misfit("the spec has no initial predicate and step".into()))
}

fn list(m: &mut Machine, state: Option<&[Assignment]>) -> Result<Vec<Step>, Box<Report>> {
    let steps = &steps_of(m)?;
    let from = state.map(|state| values_of(&m.world, state)).transpose()?;
    let unknown = vec![Value::Unset; m.world.model.program.variables.len()];
    m.run.level = u64::from(from.is_some());
    let tracing = Tracing::new(m, steps, Flow::Continue);
    let ways = tracing.ways(m, from.as_deref(), &unknown).map_err(|_| Report::of_fault(m))?;
    let step = |way: &Outcome| Step {
        label: step_label(&m.world, steps, from.is_none(), way.note.as_deref()),
        state: assignments(&m.world, &way.values),
        alias: None,
    };
    Ok(ways.iter().map(step).collect())
}

fn misfit(message: String) -> Box<Report> {
    Box::new(Report::new(Verdict::ConfigError, vec![Diagnostic::error(codes::BAD_TRACE, message)]))
}

fn values_of(world: &World, state: &[Assignment]) -> Result<Vec<Value>, Box<Report>> {
    let (program, variables) = (&world.model.program, &world.model.state);
    let mut values = vec![Value::Unset; program.variables.len()];
    for (name, data) in state {
        let variable = variables.iter().find(|variable| program[**variable].name == *name);
        let variable =
            variable.ok_or_else(|| misfit(format!("the state has a variable `{name}` that the spec does not")))?;
        values[variable.0 as usize] =
            world.value_of(data).map_err(|_| misfit(format!("`{name}` has a value that no state can have")))?;
    }
    match variables.iter().find(|variable| values[variable.0 as usize].is_unset()) {
        Some(missing) => Err(misfit(format!("the state has no value for `{}`", program[*missing].name))),
        None => Ok(values),
    }
}
