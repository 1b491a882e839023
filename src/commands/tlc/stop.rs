//! A stop that the spec or the command line asked for. TLC counts that as a success.

use std::sync::atomic::Ordering;
use std::time::Duration;

use primed_eval::{Report, Verdict, World};

use crate::load::Context;

/// Runs `work` within the time limit, and says why it stopped if it was asked to.
pub fn watch<T>(limit: Option<Duration>, context: &Context, work: impl FnOnce() -> T) -> (T, Option<&'static str>) {
    let signalled = crate::interrupt::on_signal();
    let (result, is_late) = crate::interrupt::within(limit, &context.interrupt, work);
    let cause = if is_late { "the time of `stopAfter` is up" } else { "the spec asked to exit" };
    (result, (context.interrupt.load(Ordering::Relaxed) && !signalled.load(Ordering::Relaxed)).then_some(cause))
}

/// What to say of such a stop, unless it leaves open what TLC would go on to decide.
pub fn excuse(cause: Option<&str>, report: &Report, world: &World) -> Option<String> {
    let cause = cause.filter(|_| report.verdict == Verdict::Incomplete && world.model.postconditions.is_empty())?;
    let liveness = if world.model.properties.is_empty() { "" } else { " Liveness was not checked." };
    Some(format!("The run is incomplete: {cause}. No error was found until then, which is not a proof.{liveness}"))
}
