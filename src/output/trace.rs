//! A trace as a story: each step names its action, and shows what it changed.

use std::fmt::Write;

use primed_engine::{Assignment, Ending, Trace};
use primed_model::Language;
pub use primed_view::trace::{action, changes, ending, number, shown, wrapped};

use super::{Detail, FAINT, STRONG, Style, UNSURE, plain};

/// Of a longer trace, the middle is left out unless whole states are asked for.
const MOST_STEPS: usize = 400;

fn visible(state: &[Assignment], style: &Style) -> Vec<Assignment> {
    state.iter().filter(|(name, _)| !style.hides(name)).cloned().collect()
}

pub fn whole_state(state: &[Assignment], language: Language, style: &Style) -> String {
    visible(state, style)
        .iter()
        .map(|(name, value)| format!("    {} = {}\n", plain(name), wrapped(value, language, 4)))
        .collect()
}

pub fn story(trace: &Trace, language: Language, style: &Style) -> String {
    let (mut text, count) = (String::new(), trace.steps.len());
    for (at, step) in trace.steps.iter().enumerate() {
        if style.detail < Detail::WholeStates && (MOST_STEPS / 2..count.saturating_sub(MOST_STEPS / 2)).contains(&at) {
            if at == MOST_STEPS / 2 {
                let _ = writeln!(text, "{FAINT}… {} steps; `--verbosity 3` shows them{FAINT:#}", count - MOST_STEPS);
            }
            continue;
        }
        let starts_loop = if trace.ending == Ending::Loops(at) {
            format!("  {UNSURE}<- the loop starts here{UNSURE:#}")
        } else {
            String::new()
        };
        let _ = writeln!(
            text,
            "{FAINT}[State {}]{FAINT:#} {STRONG}{}{STRONG:#}{starts_loop}",
            number(at, language),
            action(&step.label, language)
        );
        if at == 0 || style.detail == Detail::WholeStates {
            text += &whole_state(shown(step), language, style);
        } else {
            let changes = changes(shown(&trace.steps[at - 1]), &visible(shown(step), style), language);
            text.extend(changes.iter().map(|change| format!("    {}\n", change.text(language, FAINT))));
        }
    }
    if let Some(ending) = ending(trace, language) {
        let _ = writeln!(text, "{UNSURE}{ending}{UNSURE:#}");
    }
    if let Some(last) = trace.steps.last().filter(|_| count > 2 && style.detail < Detail::WholeStates) {
        let _ = write!(text, "\n{FAINT}The last state:{FAINT:#}\n{}", whole_state(shown(last), language, style));
    }
    text + "\n"
}
