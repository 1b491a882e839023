//! Signs that a pass says less than it seems to: actions that never fired, and premises that never held.

use primed_explorer::{Parts, Premise, Reach, Steps};
use primed_interp::{Form, Machine, Quantifier, Term, World, variable_bit};
use primed_model::{Builtin, StepRules};
use primed_text::{Diagnostic, Span};

use crate::report::{ActionCoverage, codes};

pub fn never_fired(coverage: &[ActionCoverage]) -> Option<Diagnostic> {
    let idle: Vec<&ActionCoverage> = coverage.iter().filter(|action| action.fired == 0).collect();
    let message = match &idle[..] {
        [] => return None,
        [only] => format!("the action `{}` never fired", only.name),
        many => format!("{} actions never fired", many.len()),
    };
    let diagnostic =
        Diagnostic::warning(codes::NEVER_FIRED, message).help("the result says nothing about what such an action does");
    Some(idle.iter().take(12).fold(diagnostic, |diagnostic, action| diagnostic.label(action.span, "never enabled")))
}

/// The actions that leave out a variable on every path, and so fail as soon as they are enabled.
pub fn forgetful(m: &Machine, term: &Term, name: &str, all: &mut Vec<Diagnostic>) {
    let model = &m.world.model;
    match &term.form {
        Form::Named(def, _, body) => forgetful(m, body, &model.program[*def].name, all),
        Form::Shared(body, _) | Form::Bind(Quantifier::Exists, _, body) => forgetful(m, body, name, all),
        Form::Op(Builtin::Or, parts) => parts.iter().for_each(|part| forgetful(m, part, name, all)),
        _ if term.is_action() && model.rules.steps == StepRules::Formulas => {
            let missing =
                model.state.iter().find(|variable| term.info.assigns & variable_bit(variable.0 as usize) == 0);
            if let Some(missing) = missing.map(|variable| &model.program[*variable].name)
                && all.iter().all(|known| known.span() != Some(term.span))
            {
                let message =
                    format!("`{name}` gives no value to `{missing}`, which is an error as soon as it is enabled");
                let help = format!("to keep its value, add `UNCHANGED {missing}`");
                all.push(Diagnostic::warning(codes::UNASSIGNED, message).label(term.span, "in this action").help(help));
            }
        }
        _ => {}
    }
}

pub fn never_held(premise: &Premise) -> Diagnostic {
    let message = format!("a premise of `{}` never held, so what it implies was never tested", premise.invariant);
    Diagnostic::warning(codes::VACUOUS, message).label(premise.span, "false in every reachable state")
}

/// The properties that say nothing of any state but the first.
pub fn shallow_properties(world: &World, parts: &Parts) -> Vec<Diagnostic> {
    let warning = |(name, span, reach): &(String, Span, Reach)| match reach {
        Reach::Nothing => {
            Diagnostic::warning(codes::VACUOUS, format!("the property `{name}` says nothing of this model"))
                .label(*span, "it holds by its constants alone")
        }
        Reach::InitialStates => {
            let help = world.model.language.either(
                format!("to check it in every state, list it under INVARIANT, or write `[]{name}`"),
                format!("to check it in every state, pass it to `--invariant`, or write `always({name})`"),
            );
            Diagnostic::warning(
                codes::SHALLOW_PROPERTY,
                format!("the property `{name}` is checked only in the initial states"),
            )
            .label(*span, "this has no temporal operator")
            .help(help)
        }
    };
    parts.shallow.iter().map(warning).collect()
}

pub fn dead_end(steps: &Steps) -> Diagnostic {
    Diagnostic::warning(
        codes::DEAD_END,
        "a reachable state has no successor, which `quint verify` reports as a deadlock",
    )
    .label(steps.next.bare().span, "this cannot be taken there")
    .help("pass `--deadlock` to see the way there, or `--no-deadlock` if the system is meant to stop")
}

pub fn no_initial_state(steps: &Steps) -> Diagnostic {
    Diagnostic::warning(codes::VACUOUS, "there is no initial state, so everything holds vacuously")
        .label(steps.init.bare().span, "false, or outside the constraints")
}
