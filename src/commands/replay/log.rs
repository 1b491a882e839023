//! `replay --log`: follows a log of events, and reports where it leaves the spec.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use primed_engine::Verdict;
use primed_engine::codes::{BAD_TRACE, REJECTED};
use primed_engine::log::{self, Followed, Options, Possible};
use primed_text::{Diagnostic, Origin, Span};
use serde_json::{Value as Json, json};

use super::events::Events;
use super::mapping::Mapping;
use crate::cli::{ModelArgs, ReplayArgs};
use crate::library::runs;
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::summary::{number, several};
use crate::output::{BAD, GOOD, Style, UNSURE, itf, json, trace};

pub const STANDARD_INPUT: &str = "-";
const MOST_STATES: u64 = 100_000;
/// A line is quoted in its place, which takes a few bytes for each line before it. A later one is quoted as a hint.
const LAST_PLACED_LINE: u64 = 1 << 20;

fn open(path: &Path) -> Attempt<Box<dyn BufRead>> {
    if path == Path::new(STANDARD_INPUT) {
        return Ok(Box::new(std::io::stdin().lock()));
    }
    let file =
        File::open(path).map_err(|error| Outcome::refusal(primed_text::LoadError::Io(error).diagnostic(path)))?;
    Ok(Box::new(BufReader::new(file)))
}

pub fn replay(path: &Path, args: &ReplayArgs, context: &Context) -> Attempt {
    let mapping = args.mapping.as_deref().map(Mapping::read).transpose()?.unwrap_or_default();
    let model = ModelArgs { no_invariant: true, ..args.model.clone() }.spec(mapping.expressions(), context).lower()?;
    let options = Options {
        unlogged: mapping.unlogged.clone(),
        parameters: mapping.parameters(),
        most_unlogged: mapping.most_unlogged,
        most_states: usize::try_from(args.max_states.unwrap_or(MOST_STATES)).unwrap_or(usize::MAX),
    };
    let (world, mut events) = (runs::steps_alone(model), Events::new(open(path)?, &mapping));
    let mut followed = log::follow(&world, &options, &mut events);
    let mut outcome = Outcome::of(std::mem::take(&mut followed.report), &world);
    outcome.set("events", followed.events);
    outcome.set("skipped", events.skipped);
    if outcome.report.verdict == Verdict::Ok {
        return accept(outcome, &followed, events.skipped, &mapping);
    }
    if outcome.report.verdict == Verdict::Rejected {
        reject(&mut outcome, &followed, &options, &Style::of(&args.traces));
    }
    if outcome.report.verdict == Verdict::Incomplete {
        let events = several(followed.events, "event");
        outcome.summary.headline = format!("{UNSURE}incomplete{UNSURE:#}: only the first {events} were followed.\n");
    }
    if events.line > 0 {
        point_at_line(&mut outcome, path, &events);
    }
    Ok(outcome)
}

fn accept(mut outcome: Outcome, followed: &Followed, skipped: u64, mapping: &Mapping) -> Attempt {
    if followed.events == 0 {
        let error =
            Diagnostic::error(codes::BAD_LOG, "no line of the log has an action, an argument or a part of the state");
        return Err(Outcome::refusal(
            error.help("call the fields `action`, `args` and `state`, or name them in a `--mapping`"),
        ));
    }
    if let Some(field) = mapping.unused_action() {
        let error = Diagnostic::error(codes::BAD_LOG, format!("no line of the log has the field `{field}`"));
        return Err(Outcome::refusal(error.help("the mapping says that it names the action")));
    }
    let unused =
        |field| Diagnostic::warning(codes::UNUSED_MAPPING, format!("no event has the mapping's field `{field}`"));
    outcome.report.diagnostics.extend(mapping.unused().into_iter().map(unused));
    let events = several(followed.events, "event");
    outcome.summary.headline = format!("{GOOD}ok{GOOD:#}: the log of {events} is a behaviour of the spec.\n");
    if skipped > 0 {
        outcome.summary.details = format!("Skipped: {} with nothing to check.\n", several(skipped, "line"));
    }
    Ok(outcome)
}

fn reject(outcome: &mut Outcome, followed: &Followed, options: &Options, style: &Style) {
    let (line, count, language) = (followed.line.unwrap_or_default(), followed.states, outcome.language);
    let bound =
        options.most_unlogged.map(|most| format!(", with at most {} in a row", several(most.into(), "unlogged step")));
    let message = format!("no behaviour of the spec has line {line} of the log{}", bound.unwrap_or_default());
    let note = |(at, Possible { state, unlogged, reasons }): (usize, &Possible)| {
        let after =
            if unlogged.is_empty() { String::new() } else { format!(", after the unlogged {}", unlogged.join(", ")) };
        let state = trace::whole_state(state, language, style);
        let message =
            format!("state {} of {} that could come before it{after}\n{}", at + 1, number(count), state.trim_end());
        Diagnostic { labels: reasons.clone(), ..Diagnostic::note(codes::POSSIBLE_STATE, message) }
    };
    let notes = followed.possible.iter().enumerate().map(note);
    outcome.report.diagnostics.splice(..0, [Diagnostic::error(REJECTED, message)].into_iter().chain(notes));
    let listed = |Possible { state, unlogged, reasons }: &Possible| {
        let reason = |label: &primed_text::Label| {
            json::located(Some(label.span), &outcome.sources, json!({"message": label.message}))
        };
        let shown: Vec<_> = state.iter().filter(|(name, _)| !style.hides(name)).cloned().collect();
        json!({"state": itf::record(&shown), "unlogged": unlogged, "reasons": reasons.iter().map(reason).collect::<Json>()})
    };
    let possible: Json = followed.possible.iter().map(listed).collect();
    outcome.set("possible_states", count);
    outcome.set("possible", possible);
    let events = several(followed.events, "event");
    outcome.summary.headline =
        format!("{BAD}rejected{BAD:#}: the log leaves the spec at line {line}, after {events}.\n");
}

/// Shows the line at which the replay ended, in the first diagnostic.
fn point_at_line(outcome: &mut Outcome, path: &Path, Events { line, text, .. }: &Events) {
    outcome.set("line", *line);
    let Some(first) = outcome.report.diagnostics.first_mut() else { return };
    if first.code == BAD_TRACE {
        first.message = format!("at line {line} of the log, {}", first.message);
    }
    if *line > LAST_PLACED_LINE {
        first.help.get_or_insert_with(|| format!("line {line} is {}", text.chars().take(400).collect::<String>()));
        return;
    }
    let before = "\n".repeat(*line as usize - 1);
    let file = Arc::make_mut(&mut outcome.sources).add(path, Origin::File, format!("{before}{text}"));
    let words = if first.code == REJECTED { "no possible state allows this" } else { "at this line" };
    *first = first.clone().label(Span::new(file, before.len()..before.len() + text.len()), words);
}
