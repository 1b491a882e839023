//! What a proof says of its scope, and what is said where there is none.

use primed_interp::World;
use primed_lemmas::{Failing, Lemma, Target};
use primed_lift::{Cause, Generality, Lifted, Parameter, Refusal};
use primed_logic::{Obligation, Subject};
use primed_model::{Formula, Language, Model};
use primed_text::Diagnostic;

use crate::report::trace::label_of;
use crate::report::{Assignment, Report, Step, Trace, Verdict, codes};

pub fn incomplete(message: impl Into<String>) -> Diagnostic {
    Diagnostic::note(codes::INCOMPLETE, message)
}

/// The values that a parameter stands for, as a sentence without its full stop.
pub fn scope(Parameter { name, generality, .. }: &Parameter, language: Language) -> String {
    match generality {
        Generality::Elements { named } => {
            let kind = language.either("model values", "strings");
            let named: Vec<String> = named.iter().map(|member| member.text(language)).collect();
            match &named[..] {
                [] => format!("{name} is any finite, non-empty set of {kind} that the spec does not name"),
                _ => format!(
                    "{name} is any finite set of {kind} that has {} and no other that the spec names",
                    named.join(", ")
                ),
            }
        }
        Generality::Numbers { least } => {
            format!("{name} is any finite, non-empty set of integers from {} up", least.text(language))
        }
        Generality::Number { least: Some(least) } => format!("{name} is any integer from {} up", least.text(language)),
        Generality::Number { least: None } => format!("{name} is any integer that the assumptions allow"),
        Generality::Shaped(set) => format!("{name} is any member of {set} that the assumptions allow"),
    }
}

pub fn refusal(refusal: Refusal) -> Report {
    match refusal {
        Refusal::NotAParameter { name, span, why } => {
            let error = Diagnostic::error(codes::NOT_A_PARAMETER, format!("`{name}` {why}"));
            Report::new(Verdict::ConfigError, vec![error.label(span, "given to `--any-size`")])
        }
        Refusal::Unsupported { what, span } => {
            let note = Diagnostic::note(codes::UNENCODABLE, format!("a proof cannot cover {what}"));
            let help =
                "`primed check` searches one size, and `--inductive-invariant` proves it with lemmas of your own";
            Report::new(Verdict::Incomplete, vec![note.label(span, "needed here").help(help)])
        }
    }
}

/// Takes out of the model all that a proof does not cover, and names it.
pub fn set_aside(model: &mut Model, is_deadlock_asked: bool) -> Vec<Diagnostic> {
    use std::mem::take;
    (model.constraints, model.action_constraints, model.view, model.symmetry) = Default::default();
    let help = "a proof covers invariants alone: use `primed check` for this";
    let unproved = |Formula { name, expr }| {
        let warning = Diagnostic::warning(codes::NOT_CHECKED, format!("`{name}` was not checked"));
        warning.label(model.program[expr].span, "not checked").help(help)
    };
    let mut all: Vec<_> =
        take(&mut model.properties).into_iter().chain(take(&mut model.postconditions)).map(unproved).collect();
    all.extend(take(&mut model.check_deadlock).then(|| match is_deadlock_asked {
        true => Diagnostic::warning(codes::NOT_CHECKED, "deadlock was not checked").help(help),
        false => Diagnostic::note(codes::NOT_CHECKED, "deadlock was not checked"),
    }));
    all
}

/// What an obligation says, as a clause.
pub fn obligation(world: &World, lifted: &Lifted, lemmas: &[Lemma], obligation: &Obligation) -> String {
    match obligation.subject {
        Subject::Hazard(at) => format!("`{}` always has a value", world.quote(lifted.failures[at].span)),
        Subject::Claim(at) => match at.checked_sub(lifted.invariants.len()) {
            Some(at) => format!("{}, `{}`", obligation.name, lemmas[at].text),
            None => obligation.name.clone(),
        },
    }
}

/// What fails, and under which action.
pub fn failing_names(world: &World, lifted: &Lifted, failing: &Failing) -> (String, Option<String>) {
    let what = match failing.target {
        Target::Invariant(at) => lifted.invariants[at].name.clone(),
        Target::Hazard(at) => world.quote(lifted.failures[at].span),
        Target::Guess => String::new(),
    };
    (what, failing.action.map(|at| lifted.system.steps[at].name.clone()))
}

/// The counterexamples to induction, of which the first is shown. Also gives the parameters that it has.
pub fn stuck(world: &World, lifted: &Lifted, all: &[Failing]) -> (Report, Vec<Assignment>) {
    let mut report = Report::new(Verdict::Incomplete, Vec::new());
    for same in all
        .iter()
        .filter(|it| all.iter().find(|first| first.target == it.target).is_some_and(|first| std::ptr::eq(first, *it)))
    {
        let others = all.iter().filter(|other| other.target == same.target);
        let actions: Vec<_> = others.filter_map(|other| failing_names(world, lifted, other).1).collect();
        report.diagnostics.push(match same.target {
            Target::Hazard(at) => {
                let failure = &lifted.failures[at];
                let (code, what) = match failure.cause {
                    Cause::Unsupported(what) => (codes::UNENCODABLE, format!("a proof cannot cover {what}")),
                    Cause::Undefined(what) => (codes::NOT_INDUCTIVE, format!("it may be that {what}")),
                    Cause::Impossible => continue,
                };
                Diagnostic::note(code, what).label(failure.span, "no lemma that was found rules this out")
            }
            _ => {
                let name = failing_names(world, lifted, same).0;
                let message = format!(
                    "`{name}` is not inductive with the lemmas that were found: {} can break it",
                    actions.join(", ")
                );
                Diagnostic::note(codes::NOT_INDUCTIVE, message)
            }
        });
    }
    let Some(first) = all.first() else { return (report, Vec::new()) };
    let (name, action) = failing_names(world, lifted, first);
    let names = world.model.state.iter().map(|variable| world.model.program[*variable].name.clone());
    let labels = ["(any state that satisfies the lemmas)".to_owned()].into_iter().chain(action);
    let step = |(state, label): (&primed_lemmas::State, String)| {
        let state = names.clone().zip(lifted.state(state)?).collect();
        Some(Step { label: label_of(world, None, &label), state, alias: None })
    };
    report.trace = Trace { steps: first.states.iter().zip(labels).map_while(step).collect(), ..Trace::default() };
    report.name = Some(name);
    if let Some(note) = report.diagnostics.first_mut() {
        note.help = Some("the first state above need not be reachable. If it is not, say why with `--lemma`".into());
    }
    let values = lifted.parameter_values(&first.states[0]).unwrap_or_default();
    (report, lifted.parameters().iter().map(|parameter| parameter.name.clone()).zip(values).collect())
}
