//! The evaluator alone, on plain values: what decides that a state or a step is wrong.

use std::rc::Rc;

use crate::compile::action::{Action, Aim, Choices, Flow, Mode, hand_over};
use crate::compile::{Context, Detail, Test};
use crate::machine::{Machine, Res};
use crate::report::{Report, Verdict, codes};
use crate::temporal::{Closed, Parts, Property};
use crate::term::Term;

pub(crate) struct Predicates(Vec<(Closed, Test)>);

impl Predicates {
    pub fn new<'a>(m: &mut Machine, all: impl IntoIterator<Item = &'a Closed>, detail: Detail) -> Self {
        let compile = |closed: &Closed| {
            (closed.clone(), m.test(&closed.term, Context::new(detail).within(&closed.term.info.free)))
        };
        Self(all.into_iter().map(compile).collect())
    }

    pub fn holds(&self, m: &mut Machine, at: usize) -> Res<bool> {
        m.bind_all(&self.0[at].0.bindings);
        self.0[at].1(m)
    }

    #[inline]
    pub fn first_false(&self, m: &mut Machine) -> Res<Option<usize>> {
        for at in 0..self.0.len() {
            if !self.holds(m, at)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    pub fn truths(&self, m: &mut Machine) -> Res<Vec<bool>> {
        (0..self.0.len()).map(|at| self.holds(m, at)).collect()
    }
}

pub(crate) fn choices_of(m: &Machine) -> Choices {
    if m.is_quint() { Choices::Every } else { Choices::Counted }
}

/// An action whose outcomes all have every variable.
pub(crate) fn complete_action(m: &mut Machine, term: &Term, mode: Mode, end: Action) -> Action {
    let (span, aim) = (term.bare().span, mode.aim);
    let end: Action = Rc::new(move |m| {
        let values = std::mem::take(&mut m.side(aim).values);
        let complete = m.require_assigned(&values, aim, span);
        m.side(aim).values = values;
        complete.and_then(|()| end(m))
    });
    m.alternatives(term, mode, end)
}

pub(crate) struct Judge {
    pub detail: Detail,
    pub next: Option<Action>,
    pub constraints: Predicates,
    pub action_constraints: Predicates,
    invariants: Predicates,
    initially: Predicates,
    on_steps: Predicates,
}

/// What is wrong, without the trace that leads there.
pub(crate) type Ruling = Result<(), Box<Report>>;

impl Judge {
    pub fn new(m: &mut Machine, parts: &Parts, detail: Detail) -> Self {
        let mut of = |all: &[Property]| Predicates::new(m, all.iter().map(|property| &property.predicate), detail);
        Self {
            detail,
            next: None,
            invariants: of(&parts.invariants),
            initially: of(&parts.initially),
            on_steps: of(&parts.on_steps),
            constraints: Predicates::new(m, &parts.constraints, detail),
            action_constraints: Predicates::new(m, &parts.action_constraints, detail),
        }
    }

    /// It hands over every successor.
    pub fn next(&mut self, m: &mut Machine, next: &Term) -> Action {
        let mode = Mode { aim: Aim::Next, choices: choices_of(m), cx: Context::new(self.detail) };
        self.next.get_or_insert_with(|| complete_action(m, next, mode, hand_over(Aim::Next, Flow::Continue))).clone()
    }

    fn rule(&self, m: &mut Machine, tests: &Predicates, properties: &[Property], verdict: Verdict) -> Ruling {
        let Some(at) = tests.first_false(m).map_err(|_| m.report_fault())? else { return Ok(()) };
        let Property { name, predicate } = &properties[at];
        let (code, what) = match verdict {
            Verdict::Invariant => (codes::INVARIANT, "the invariant"),
            _ => (codes::ACTION_PROPERTY, "the property"),
        };
        let diagnostics = (self.detail == Detail::Traced).then(|| m.violation(code, what, name, predicate));
        Err(Box::new(Report { name: Some(name.clone()), ..Report::new(verdict, diagnostics.into_iter().collect()) }))
    }

    /// Of the loaded state.
    pub fn state(&self, m: &mut Machine, parts: &Parts) -> Ruling {
        self.rule(m, &self.invariants, &parts.invariants, Verdict::Invariant)?;
        if m.host.level == 1 {
            self.rule(m, &self.initially, &parts.initially, Verdict::ActionProperty)
        } else {
            Ok(())
        }
    }

    /// Of the loaded step.
    pub fn step(&self, m: &mut Machine, parts: &Parts) -> Ruling {
        self.rule(m, &self.on_steps, &parts.on_steps, Verdict::ActionProperty)
    }
}

/// Evaluates the assumptions, or the postconditions.
pub(crate) fn assume(m: &mut Machine, all: &[primed_model::Formula], code: primed_text::Code, what: &str) -> Ruling {
    for formula in all {
        m.unload();
        let term = m.term(formula.expr);
        if !m.test(&term, Context { detail: Detail::Traced, repeats: None })(m).map_err(|_| m.report_fault())? {
            let is_name = formula.name.chars().all(|c| c.is_alphanumeric() || "_:!".contains(c));
            let diagnostic = m.violation(code, what, if is_name { &formula.name } else { "" }, &term.into());
            return Err(Box::new(Report {
                name: Some(formula.name.clone()),
                ..Report::new(Verdict::Assumption, vec![diagnostic])
            }));
        }
    }
    Ok(())
}
