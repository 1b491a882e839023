//! The closing lines of a run.

use std::time::Duration;

use primed_engine::{ActionCoverage, Report, Verdict};
use primed_view::summary::after;
pub use primed_view::summary::{asked_of, number, several};

use super::{BAD, GOOD, STRONG, UNSURE, plain};
use crate::cli::CheckArgs;
use crate::outcome::{Summary, exit_code};

pub fn of_check(report: &Report, args: &CheckArgs, asked: &str, took: Duration) -> Summary {
    let name = plain(report.name.as_deref().unwrap_or_default());
    let after = after(&report.trace);
    let headline = match report.verdict {
        Verdict::Ok if let Some(invariant) = &args.inductive_invariant => {
            format!("{GOOD}ok{GOOD:#}: {} is an inductive invariant", plain(invariant))
        }
        Verdict::Ok if !args.reachable.is_empty() => format!("{GOOD}ok{GOOD:#}: {name} is reachable {after}"),
        Verdict::Ok if !args.always_reachable.is_empty() => {
            format!(
                "{GOOD}ok{GOOD:#}: {} stays reachable from every state",
                plain(&args.always_reachable.join(", and "))
            )
        }
        Verdict::Ok => format!("{GOOD}ok{GOOD:#}: {asked}"),
        Verdict::Invariant | Verdict::ActionProperty => format!("{BAD}violated{BAD:#}: {name}, {after}"),
        Verdict::Liveness => format!("{BAD}violated{BAD:#}: {name}"),
        Verdict::Deadlock => format!("{BAD}deadlock{BAD:#}: {after}"),
        Verdict::Incomplete => {
            format!("{UNSURE}incomplete{UNSURE:#}: no violation in what was searched, which is not a proof")
        }
        _ => return Summary::default(),
    };
    let figures = report.counts.filter(|counts| counts.generated > 0).map(|counts| {
        let queue = if report.verdict == Verdict::Incomplete {
            format!(", {} not expanded", number(counts.queue))
        } else {
            String::new()
        };
        let (distinct, generated) = (several(counts.distinct, "distinct state"), number(counts.generated));
        format!("{distinct}, {generated} generated{queue}, depth {}, in {:.2} s\n", counts.depth, took.as_secs_f64())
    });
    let counted = report.counted.as_ref().map(|count| {
        let (start, plural) = (if report.verdict == Verdict::Ok { "" } else { "at least " }, count.bits() != 1);
        format!(
            "{start}{} distinct state{}, in {:.2} s\n",
            number(count),
            if plural { "s" } else { "" },
            took.as_secs_f64()
        )
    });
    let figures = counted.or(figures);
    Summary { headline: headline + ".\n", details: figures.unwrap_or_default(), ..Summary::default() }
}

/// The line that scripts around Quint look for.
pub fn as_quint(verdict: Verdict, figures: &str) -> String {
    match exit_code(verdict) {
        0 => format!("{GOOD}[ok]{GOOD:#} No violation found ({figures}).\n"),
        1 => format!("{BAD}[violation]{BAD:#} Found an issue ({figures}).\n"),
        _ => String::new(),
    }
}

pub fn coverage(actions: &[ActionCoverage]) -> String {
    let width = actions.iter().map(|action| action.name.chars().count()).fold("action".len(), usize::max);
    let row = |name: &str, fired: &str, found: &str| format!("{name:width$}  {fired:>14}  {found:>14}");
    let rows =
        actions.iter().map(|action| row(&plain(&action.name), &number(action.fired), &number(action.found)) + "\n");
    format!("{STRONG}{}{STRONG:#}\n{}\n", row("action", "fired", "new states"), rows.collect::<String>())
}
