//! Signs that a pass says less than it seems to: actions that never fired, and premises that never held.

use primed_model::{Builtin, DefId};
use primed_text::{Diagnostic, Span};

use crate::compile::action::{Aim, Choices, Mode, action_number};
use crate::compile::{Context, Detail};
use crate::machine::Machine;
use crate::report::{ActionCoverage, codes};
use crate::temporal::{Parts, Steps};
use crate::term::{Binder, Form, Quantifier, Term, Traits, variable_bit};

const MODE: Mode = Mode { aim: Aim::Next, choices: Choices::Every, cx: Context::new(Detail::Bare) };

pub(super) struct Premise {
    invariant: String,
    span: Span,
    /// That it holds for some values of the names bound around it.
    pub somewhere: Term,
}

impl Premise {
    pub fn warning(&self) -> Diagnostic {
        Diagnostic::warning(
            codes::VACUOUS,
            format!("a premise of `{}` never held, so what it implies was never tested", self.invariant),
        )
        .label(self.span, "false in every reachable state")
    }
}

pub(super) fn premises(parts: &Parts) -> Vec<Premise> {
    fn find(term: &Term, around: &[Binder], invariant: &str, all: &mut Vec<Premise>) {
        match &term.bare().form {
            Form::Op(Builtin::And, parts) => parts.iter().for_each(|part| find(part, around, invariant, all)),
            Form::After(_, body) => find(body, around, invariant, all),
            Form::Bind(Quantifier::Forall, binders, body) => find(body, &[around, binders].concat(), invariant, all),
            Form::Op(Builtin::Implies, sides) if sides[0].has(Traits::STATE) && !sides[0].has(Traits::IMPURE) => {
                let span = sides[0].span;
                let exists =
                    |body, binder: &Binder| Term::new(Form::Bind(Quantifier::Exists, vec![binder.clone()], body), span);
                all.push(Premise {
                    invariant: invariant.to_owned(),
                    span,
                    somewhere: around.iter().rfold(sides[0].clone(), exists),
                });
            }
            _ => {}
        }
    }
    let mut all = Vec::new();
    parts.invariants.iter().for_each(|invariant| find(&invariant.predicate.term, &[], &invariant.name, &mut all));
    all.truncate(64);
    all
}

/// The definitions that can name a step, with whether others inside them can.
fn actions(m: &Machine, term: &Term, all: &mut Vec<(DefId, bool)>) -> bool {
    if !term.is_action() {
        return false;
    }
    let own = match &term.form {
        Form::Named(def, _, body) if m.is_whole_step(body, MODE) => Some(*def),
        _ => None,
    };
    let at = own.map(|def| {
        all.iter().position(|(known, _)| *known == def).unwrap_or_else(|| {
            all.push((def, false));
            all.len() - 1
        })
    });
    let inner = term.form.children().into_iter().filter(|child| crate::deep(|| actions(m, child, all))).count() > 0;
    if let Some(at) = at {
        all[at].1 |= inner;
    }
    inner || own.is_some()
}

pub(super) fn coverage(m: &Machine, steps: &Steps, fired: &[u64], found: &[u64]) -> Vec<ActionCoverage> {
    let mut defs = Vec::new();
    actions(m, &steps.next, &mut defs);
    let program = &m.world.model.program;
    let count = |counts: &[u64], number: u32| counts.get(number as usize).copied().unwrap_or(0);
    let named = defs
        .iter()
        .map(|(def, has_inner)| (program[*def].name.clone(), program[*def].span, action_number(*def), *has_inner));
    let all = [(steps.next_name.clone(), steps.next.span, 0, true)].into_iter().chain(named);
    all.filter(|(_, _, number, has_inner)| !has_inner || count(fired, *number) > 0)
        .map(|(name, span, number, _)| ActionCoverage {
            name,
            span,
            fired: count(fired, number),
            found: count(found, number),
        })
        .collect()
}

pub(super) fn never_fired(coverage: &[ActionCoverage]) -> Option<Diagnostic> {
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
pub(super) fn forgetful(m: &Machine, term: &Term, name: &str, all: &mut Vec<Diagnostic>) {
    let model = &m.world.model;
    match &term.form {
        Form::Named(def, _, body) => forgetful(m, body, &model.program[*def].name, all),
        Form::Shared(body, _) | Form::Bind(Quantifier::Exists, _, body) => forgetful(m, body, name, all),
        Form::Op(Builtin::Or, parts) => parts.iter().for_each(|part| forgetful(m, part, name, all)),
        _ if term.is_action() && !m.is_quint() => {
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
