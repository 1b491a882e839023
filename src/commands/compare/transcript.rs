//! Reads what TLC prints under `-tool`.

use primed_engine::{Counts, Verdict};

use super::answer::Answer;
use crate::commands::tlc::protocol::{self, Class, Message};

struct Printed {
    number: u16,
    is_error: bool,
    text: String,
}

impl Printed {
    fn is(&self, message: Message) -> bool {
        self.number == message as u16
    }
}

/// `None` if TLC never came to an end. An exit code alone is never taken for a pass.
pub fn read(output: &str, exit_code: Option<i32>) -> Option<Answer> {
    let messages = messages(output);
    let last = |message| messages.iter().rfind(|printed| printed.is(message));
    let error = messages.iter().find(|printed| printed.is_error);
    let verdict = match error {
        Some(error) => verdict_of(error, exit_code),
        None if last(Message::Success).is_some() && exit_code == Some(0) => Verdict::Ok,
        None => return None,
    };
    let depth = last(Message::Depth).and_then(|printed| numbers(&printed.text).first().copied());
    let counts = last(Message::Statistics).and_then(|printed| match numbers(&printed.text)[..] {
        [generated, distinct, queue] => Some(Counts { generated, distinct, queue, depth: depth.unwrap_or(0) }),
        _ => None,
    });
    let is_initial = |error: &Printed| error.is(Message::InvariantInitially) || error.is(Message::PropertyInitially);
    let states = messages.iter().filter(|printed| printed.is(Message::State) || printed.is(Message::LoneState)).count();
    let states = if error.is_some_and(is_initial) { 1 } else { states as u64 };
    let is_violation =
        matches!(verdict, Verdict::Invariant | Verdict::ActionProperty | Verdict::Liveness | Verdict::Deadlock);
    Some(Answer {
        verdict,
        name: error.and_then(|error| property(&error.text)),
        counts,
        trace_states: Some(states).filter(|states| *states > 0),
        error: error.filter(|_| !is_violation).map(|error| error.text.clone()),
        ..Answer::default()
    })
}

fn messages(output: &str) -> Vec<Printed> {
    let mut lines = output.lines();
    let mut messages = Vec::new();
    while let Some(line) = lines.next() {
        let Some((number, class)) = protocol::opening(line) else { continue };
        let body: Vec<&str> = lines.by_ref().take_while(|line| !protocol::is_closing(line)).collect();
        let is_error = class == Class::Error as u8 || class == Class::Bug as u8;
        messages.push(Printed { number, is_error, text: body.join("\n").trim().to_owned() });
    }
    messages
}

fn verdict_of(error: &Printed, exit_code: Option<i32>) -> Verdict {
    let is_any = |messages: &[Message]| messages.iter().any(|message| error.is(*message));
    match exit_code {
        _ if is_any(&[Message::Invariant, Message::InvariantInitially]) => Verdict::Invariant,
        _ if error.text.starts_with("The invariant of ") && error.text.contains("FALSE") => Verdict::Invariant,
        _ if is_any(&[Message::ActionProperty, Message::PropertyInitially]) => Verdict::ActionProperty,
        _ if is_any(&[Message::Temporal]) => Verdict::Liveness,
        _ if is_any(&[Message::Deadlock]) => Verdict::Deadlock,
        _ if is_any(&[Message::Assumption, Message::Postcondition]) => Verdict::Assumption,
        _ if is_any(&[Message::Assertion])
            || error.text.contains("The first argument of Assert evaluated to FALSE") =>
        {
            Verdict::Assert
        }
        _ if protocol::OUT_OF_MEMORY.contains(&error.number) => Verdict::Incomplete,
        Some(code) if code == protocol::Exit::Spec as i32 => Verdict::StaticError,
        Some(code) if code == protocol::Exit::Config as i32 => Verdict::ConfigError,
        _ => Verdict::EvalError,
    }
}

/// The name in `Invariant Safe is violated.` and the like, unless TLC gives a place instead.
fn property(text: &str) -> Option<String> {
    let openings = ["Invariant ", "The invariant of ", "Action property ", "Property ", "Temporal property "];
    let mut words = openings.iter().find_map(|opening| text.strip_prefix(opening))?.split(' ');
    let name = words.next()?;
    matches!(words.next()?, "is" | "was").then(|| name.to_owned())
}

/// Some versions group digits with commas.
fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().filter_map(|word| word.replace([',', '.'], "").parse().ok()).collect()
}
