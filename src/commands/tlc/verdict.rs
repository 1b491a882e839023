//! What went wrong, in the words and with the exit codes of TLC.

use primed_engine::{Report, Trace, Verdict, World, codes};
use primed_text::{Diagnostic, Severity, Sources};

use super::console::{self, Console};
use super::flags::{Flags, Switch};
use super::place::Place;
use super::protocol::{Class, Exit, Message};
use crate::outcome::Outcome;
use crate::output;

/// Our own report on the source, which follows TLC's line.
fn details(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let errors = diagnostics.iter().filter(|found| found.is_error());
    let rendered: String = errors.map(|error| output::diagnostic::render(error, sources)).collect();
    anstream::adapter::strip_str(&rendered).to_string().trim_end().to_owned()
}

pub fn announce_unloaded(outcome: &Outcome, console: Console) -> Exit {
    let (message, line, exit) = match outcome.report.verdict {
        Verdict::StaticError => (Message::Parsing, "Parsing or semantic analysis failed.", Exit::Spec),
        _ => (Message::Configuration, "The configuration is wrong.", Exit::Config),
    };
    let (diagnostics, sources) = (&outcome.report.diagnostics, &outcome.sources);
    let first = diagnostics.iter().find(|found| found.is_error()).and_then(Diagnostic::span);
    let place = first.map(|span| format!("\nSee {}.", Place::new(sources, span))).unwrap_or_default();
    console.say(message, Class::Error, &format!("{line}\n{}{place}", details(diagnostics, sources)));
    exit
}

/// Prints the warnings, and each error with its trace. With an `excuse`, an incomplete run succeeds.
pub fn announce(report: &Report, excuse: Option<&str>, world: &World, flags: &Flags, console: Console) -> Exit {
    let is_shown = |found: &&Diagnostic| found.severity == Severity::Warning || found.code == codes::SYMMETRY_OFF;
    for warning in report.diagnostics.iter().filter(is_shown).filter(|_| !flags.has(Switch::NoWarning)) {
        let place = warning.span().map(|span| format!(" ({})", Place::new(&world.sources, span))).unwrap_or_default();
        console.say(Message::General, Class::Warning, &format!("{}{place}", warning.message));
    }
    if let Some(excuse) = excuse {
        console.say(Message::General, Class::Warning, excuse);
        return Exit::Success;
    }
    let announcer = Announcer { report, world, flags, console };
    let exit = announcer.finding(report.verdict, report.name.as_deref().unwrap_or_default(), &report.trace);
    if matches!(exit, Exit::Evaluation | Exit::Assertion) {
        announcer.positions();
    }
    for (name, trace) in &report.others {
        if world.model.invariants.iter().any(|invariant| invariant.name == *name) {
            announcer.finding(Verdict::Invariant, name, trace);
        } else if name.is_empty() {
            console.say(
                Message::General,
                Class::Error,
                "The search ended at a deadlock or an error, after this behavior:",
            );
            console.trace(trace, world, flags);
        } else {
            announcer.finding(Verdict::ActionProperty, name, trace);
        }
    }
    exit
}

struct Announcer<'a> {
    report: &'a Report,
    world: &'a World,
    flags: &'a Flags,
    console: Console,
}

impl Announcer<'_> {
    fn finding(&self, verdict: Verdict, name: &str, trace: &Trace) -> Exit {
        let Some((message, text, exit)) = self.headline(verdict, name, trace) else { return Exit::Success };
        self.console.say(message, Class::Error, &text);
        match message {
            Message::InvariantInitially | Message::PropertyInitially => return exit,
            _ if trace.steps.is_empty() => return exit,
            Message::Temporal => {
                self.console.say(
                    Message::Counterexample,
                    Class::Error,
                    "The following behavior constitutes a counter-example:\n",
                );
            }
            _ => self.console.say(Message::BehaviorSoFar, Class::Error, "The behavior up to this point is:"),
        }
        self.console.trace(trace, self.world, self.flags);
        exit
    }

    /// The places of an evaluation error, from the outermost.
    fn positions(&self) {
        let error = self.report.diagnostics.iter().find(|found| found.is_error());
        let position = |(at, label): (usize, &primed_text::Label)| {
            let Place { start, end, module } = Place::new(&self.world.sources, label.span);
            format!(
                "{at}. Line {}, column {} to line {}, column {} in {module}\n",
                start.line, start.column, end.line, end.column
            )
        };
        let positions: String =
            error.iter().flat_map(|error| error.labels.iter().rev()).enumerate().map(position).collect();
        if !positions.is_empty() {
            let text = "The error occurred when TLC was evaluating the nested\nexpressions at the following positions:";
            self.console.say(Message::NestedExpressions, Class::Error, &format!("{text}\n{positions}"));
        }
    }

    fn headline(&self, verdict: Verdict, name: &str, trace: &Trace) -> Option<(Message, String, Exit)> {
        let (diagnostics, sources) = (&self.report.diagnostics, &self.world.sources);
        let initially = |what: &str| {
            let shown = trace.steps.first().map(output::trace::shown).unwrap_or_default();
            format!("{what} {name} is violated by the initial state:\n{}", console::state(shown.len(), shown))
        };
        let detailed = |line: &str| format!("{line}\n{}", details(diagnostics, sources));
        let error = diagnostics.iter().find(|found| found.is_error());
        let place =
            error.and_then(Diagnostic::span).map_or(name.to_owned(), |span| Place::new(sources, span).to_string());
        let is_initial = trace.steps.len() == 1;
        Some(match verdict {
            Verdict::Ok => return None,
            Verdict::Invariant if is_initial => (Message::InvariantInitially, initially("Invariant"), Exit::Safety),
            Verdict::Invariant => (Message::Invariant, format!("Invariant {name} is violated."), Exit::Safety),
            Verdict::ActionProperty if is_initial => {
                (Message::PropertyInitially, initially("Property"), Exit::Liveness)
            }
            Verdict::ActionProperty => {
                (Message::ActionProperty, format!("Action property {name} is violated."), Exit::Liveness)
            }
            Verdict::Deadlock => (Message::Deadlock, "Deadlock reached.".to_owned(), Exit::Deadlock),
            // TLC has changed this line, and scripts look for either form.
            Verdict::Liveness => (
                Message::Temporal,
                format!("Temporal property {name} was violated.\nTemporal properties were violated.\n"),
                Exit::Liveness,
            ),
            Verdict::Assumption if error.is_some_and(|error| error.code == codes::POSTCONDITION) => {
                (Message::Postcondition, format!("Postcondition {name} at {place} is false."), Exit::Assumption)
            }
            Verdict::Assumption => (Message::Assumption, format!("Assumption {place} is false."), Exit::Assumption),
            Verdict::Assert => {
                (Message::Assertion, detailed("The first argument of Assert evaluated to FALSE."), Exit::Assertion)
            }
            Verdict::StaticError => (Message::Parsing, detailed("Parsing or semantic analysis failed."), Exit::Spec),
            Verdict::ConfigError => (Message::Configuration, detailed("The configuration is wrong."), Exit::Config),
            Verdict::Failed => {
                (Message::General, format!("{}.", error.map_or("It failed", |error| &error.message)), Exit::Failure)
            }
            Verdict::EvalError | Verdict::Rejected => {
                (Message::General, detailed("An expression could not be evaluated."), Exit::Evaluation)
            }
            Verdict::Incomplete => {
                let cause = diagnostics.iter().find(|found| found.code == codes::INCOMPLETE);
                let cause = cause.map_or("it was stopped", |cause| &cause.message);
                (Message::General, format!("The run is incomplete: {cause}."), Exit::TooLarge)
            }
        })
    }
}
