//! Prints messages as TLC does, plain or framed for tools.

use std::time::SystemTime;

use primed_engine::{ActionCoverage, Counts, Data, Ending, Label, Trace, World};
use primed_model::Language;

use super::flags::{Flags, Switch};
use super::place::Place;
use super::protocol::{self, Class, Message};
use crate::output::{self, Format};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Console {
    Plain,
    Tool,
    /// Standard output belongs to the JSON result.
    Silent,
}

/// In UTC.
pub fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace('T', " ").replace('Z', "")
}

pub fn statistics(Counts { generated, distinct, queue, .. }: Counts) -> String {
    format!("{generated} states generated, {distinct} distinct states found, {queue} states left on queue.")
}

pub fn progress(counts: Counts) -> String {
    format!("Progress({}) at {}: {}", counts.depth, now(), statistics(counts))
}

/// A state of one variable has no bullet.
pub fn state<'a>(variables: usize, shown: impl IntoIterator<Item = &'a (String, Data)>) -> String {
    let bullet = if variables == 1 { "" } else { r"/\ " };
    shown.into_iter().map(|(name, value)| format!("{bullet}{name} = {}\n", value.text(Language::Tla))).collect()
}

pub fn action(label: &Label, world: &World) -> String {
    let place = label.span.map(|span| format!(" {}", Place::new(&world.sources, span))).unwrap_or_default();
    format!("<{}{place}>", label.text(Language::Tla))
}

impl Console {
    pub fn new(format: Format, is_for_tools: bool) -> Self {
        match format {
            Format::Json => Self::Silent,
            Format::Text if is_for_tools => Self::Tool,
            Format::Text => Self::Plain,
        }
    }

    pub fn say(self, message: Message, class: Class, text: &str) {
        drop(self.deliver(message, class, text));
    }

    pub fn deliver(self, message: Message, class: Class, text: &str) -> std::io::Result<()> {
        let text = output::plain(text);
        let text = match (self, class) {
            (Self::Silent, _) => return Ok(()),
            (Self::Tool, _) => protocol::framed(message, class, &text),
            (Self::Plain, Class::Plain) => text,
            (Self::Plain, Class::Error | Class::Bug) => format!("Error: {text}"),
            (Self::Plain, Class::Warning) => format!("Warning: {text}"),
            (Self::Plain, Class::State) => format!("State {text}"),
        };
        output::deliver(&(text + "\n"))
    }

    pub fn plain(self, message: Message, text: &str) {
        self.say(message, Class::Plain, text);
    }

    pub fn starting(self) {
        self.plain(Message::Starting, &format!("Starting... ({})", now()));
        self.plain(Message::ComputingInitial, "Computing initial states...");
    }

    pub fn trace(self, trace: &Trace, world: &World, flags: &Flags) {
        let mut before: &[(String, Data)] = &[];
        for (index, step) in trace.steps.iter().enumerate() {
            let title = if index == 0 { "<Initial predicate>".to_owned() } else { action(&step.label, world) };
            let all = output::trace::shown(step);
            let shown = all.iter().filter(|assignment| !flags.has(Switch::DiffTrace) || !before.contains(assignment));
            self.say(Message::State, Class::State, &format!("{}: {title}\n{}", index + 1, state(all.len(), shown)));
            before = all;
        }
        let closing = trace.closing.as_ref().map(|label| format!(": {}", action(label, world))).unwrap_or_default();
        match (trace.ending, self) {
            (Ending::Finite, _) => {}
            (Ending::Stutters, _) => {
                self.say(Message::Stuttering, Class::State, &format!("{}: Stuttering", trace.steps.len() + 1))
            }
            (Ending::Loops(start), Self::Tool) => {
                self.say(Message::BackToState, Class::State, &format!("{}: Back to state{closing}\n", start + 1));
            }
            (Ending::Loops(start), _) => {
                self.plain(Message::BackToState, &format!("Back to state {}{closing}\n", start + 1))
            }
        }
    }

    pub fn coverage(self, actions: &[ActionCoverage], world: &World) {
        self.plain(Message::CoverageStart, &format!("The coverage statistics at {}", now()));
        for ActionCoverage { name, span, fired, found } in actions {
            self.plain(
                Message::ActionCoverage,
                &format!("<{name} {}>: {found}:{fired}", Place::new(&world.sources, *span)),
            );
        }
        self.plain(Message::CoverageEnd, "End of statistics.");
    }
}
