//! Confirms and explains a behaviour that repeats for ever.

use primed_explorer::{Fairness, Liveness, Parts};
use primed_interp::{Res, World};
use primed_liveness::holds_on;
use primed_system::{Ltl, Strength};
use primed_text::{Diagnostic, Span};
use primed_value::Value;

use super::codes;

const MOST_CONDITIONS_SHOWN: usize = 12;

/// Quint numbers the states of a trace from 0, and TLC from 1.
pub fn state_number(world: &World, position: usize) -> usize {
    position + world.model.language.either(1, 0)
}

/// `p = 1, q = 2`
pub fn instance(world: &World, names: &[(String, Value)]) -> String {
    names.iter().map(|(name, value)| format!("{name} = {}", world.brief(value))).collect::<Vec<_>>().join(", ")
}

/// The truth of each atom along a lasso, by the evaluator alone.
pub struct Truths {
    of_states: Vec<Vec<bool>>,
    of_steps: Vec<Vec<bool>>,
    start: usize,
}

impl Truths {
    /// The last state steps back to the one at `start`. `truths` is given a position, its state, and for a step the next.
    pub fn along(
        states: &[Vec<Value>],
        start: usize,
        mut truths: impl FnMut(usize, &[Value], Option<&[Value]>) -> Res<Vec<bool>>,
    ) -> Res<Self> {
        let (mut of_states, mut of_steps) = (Vec::new(), Vec::new());
        for (at, state) in states.iter().enumerate() {
            of_states.push(truths(at, state, None)?);
            of_steps.push(truths(at, state, Some(states.get(at + 1).unwrap_or(&states[start])))?);
        }
        Ok(Self { of_states, of_steps, start })
    }

    pub fn satisfy(&self, formula: &Ltl) -> bool {
        let Self { of_states, of_steps, start } = self;
        let (state, step) =
            (|at: usize, label| of_states[at][label as usize], |at: usize, label| of_steps[at][label as usize]);
        holds_on(formula, of_states.len(), *start, &state, &step)
    }

    /// Why the behaviour breaks a property. Unless it `is_exact`, its loop closes only on a view.
    pub fn violation(&self, world: &World, parts: &Parts, property: &Liveness, is_exact: bool) -> Vec<Diagnostic> {
        let repeats = format!("repeats from state {} for ever", state_number(world, self.start));
        let how = match self.start + 1 == self.of_states.len() {
            _ if !is_exact => format!("{repeats}, as far as the view shows"),
            true => "stays in its last state for ever".to_owned(),
            false => repeats,
        };
        let mut diagnostic =
            Diagnostic::error(codes::LIVENESS, format!("the property `{}` does not hold", property.name))
                .label(property.span, format!("false of the behaviour that {how}"));
        if parts.fairness.is_empty() && property.fairness.is_empty() && parts.assumed.is_empty() {
            let example = world
                .model
                .language
                .either("`/\\ WF_vars(Next)` in the specification", "`step.weakFair(vars) implies …`");
            diagnostic = diagnostic.help(format!("no fairness is assumed, which is the likely cause: any behaviour may simply stop. Assume some, as with {example}"));
        }
        [diagnostic].into_iter().chain(self.fairness(world, parts.fairness.iter().chain(&property.fairness))).collect()
    }

    /// Why each condition holds of the loop.
    pub fn fairness<'a>(&self, world: &World, fairness: impl Iterator<Item = &'a Fairness>) -> Option<Diagnostic> {
        let (of_states, of_steps, start, last) =
            (&self.of_states, &self.of_steps, self.start, self.of_states.len() - 1);
        // For each condition and reason, the instances to which it applies.
        let mut reasons: Vec<(Span, String, Vec<String>)> = Vec::new();
        for condition in fairness {
            let number = |at: usize| state_number(world, at);
            let enabled: Vec<usize> =
                (start..=last).filter(|at| of_states[*at][condition.fair.enabled as usize]).collect();
            let why = match (
                (start..=last).find(|at| of_steps[*at][condition.fair.taken as usize]),
                (start..=last).find(|at| !enabled.contains(at)),
            ) {
                (Some(at), _) => format!("taken in the loop, from state {}", number(at)),
                _ if enabled.is_empty() => {
                    format!("never enabled {}", if start == last { "in the last state" } else { "in the loop" })
                }
                (_, Some(at)) if condition.fair.strength == Strength::Weak => {
                    format!("disabled in state {}, which is enough for weak fairness", number(at))
                }
                _ => continue,
            };
            let names = instance(world, &condition.instance);
            match reasons.iter_mut().find(|(span, known, _)| *span == condition.span && *known == why) {
                Some((.., instances)) => instances.push(names),
                None => reasons.push((condition.span, why, vec![names])),
            }
        }
        let mut note = Diagnostic::note(codes::FAIRNESS, "the behaviour is fair");
        for (span, mut message, instances) in reasons.into_iter().take(4 * MOST_CONDITIONS_SHOWN) {
            for (at, names) in instances.iter().filter(|names| !names.is_empty()).enumerate() {
                if at > 0 && message.len() >= 120 {
                    message += "; …";
                    break;
                }
                message += &format!("{} {names}", if at == 0 { ":" } else { ";" });
            }
            note = note.label(span, message);
        }
        (!note.labels.is_empty()).then_some(note)
    }
}

/// For a counterexample that the evaluator does not agree with.
pub fn unconfirmed(name: &str) -> Diagnostic {
    Diagnostic::error(codes::INTERNAL, format!("a counterexample to `{name}` could not be confirmed"))
}
