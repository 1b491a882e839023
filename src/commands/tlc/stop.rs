//! A stop that the spec or the command line asked for. TLC counts that as a success.

use primed_engine::{Cause, Report, Verdict, World};

/// What to say of such a stop, unless it leaves open what TLC would go on to decide.
pub fn excuse(is_late: bool, report: &Report, world: &World) -> Option<String> {
    let cause = match report.stopped_by.filter(|_| report.verdict == Verdict::Incomplete)? {
        Cause::Exit => "the spec asked to exit",
        Cause::Outside if is_late && world.model.postconditions.is_empty() => "the time of `stopAfter` is up",
        Cause::Outside | Cause::Memory => return None,
    };
    let liveness = if world.model.properties.is_empty() { "" } else { " Liveness was checked only in part." };
    Some(format!("The run is incomplete: {cause}. No error was found until then, which is not a proof.{liveness}"))
}
