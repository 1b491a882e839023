//! The evaluator alone, on plain values: what decides that a state or a step is wrong.

use std::rc::Rc;

use primed_interp::{
    Action, Aim, Choices, Claim, Context, Detail, Flow, History, Machine, Mode, Res, Side, Term, Test, hand_over,
};
use primed_model::StepRules;

use crate::admit::{Examiner, Purpose, Subject, admit};
use crate::flaw::{Flaw, FlawKind, Ruling};
use crate::parts::{Closed, Parts, Property};

pub struct Predicates(Vec<(Closed, Test)>);

impl Predicates {
    pub fn new<'a>(m: &mut Machine, all: impl IntoIterator<Item = &'a Closed>, detail: Detail) -> Self {
        let compile = |closed: &Closed| {
            (closed.clone(), m.compiler().test(&closed.term, Context::new(detail).within(&closed.term.info.free)))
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

pub fn choices_of(m: &Machine) -> Choices {
    match m.world.model.rules.steps {
        StepRules::Formulas => Choices::Counted,
        StepRules::Programs => Choices::Every,
    }
}

/// An action whose outcomes all have every variable.
pub fn complete_action(m: &mut Machine, term: &Term, mode: Mode, end: Action) -> Action {
    let (span, aim) = (term.bare().span, mode.aim);
    let end: Action = Rc::new(move |m| {
        let values = std::mem::take(&mut m.side(aim).values);
        let complete = m.require_assigned(&values, aim, span);
        m.side(aim).values = values;
        complete.and_then(|()| end(m))
    });
    m.compiler().alternatives(term, mode, end)
}

pub struct Judge {
    pub detail: Detail,
    pub next: Option<Action>,
    pub constraints: Predicates,
    action_constraints: Predicates,
    invariants: Predicates,
    initially: Predicates,
    on_steps: Predicates,
}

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
        let mode = Mode::new(Aim::Next, choices_of(m), Context::new(self.detail));
        self.next.get_or_insert_with(|| complete_action(m, next, mode, hand_over(Aim::Next, Flow::Continue))).clone()
    }

    fn rule(&self, m: &mut Machine, tests: &Predicates, properties: &[Property], claim: Claim) -> Ruling {
        let Some(at) = tests.first_false(m).map_err(|_| Flaw::of(m))? else { return Ok(()) };
        let Property { name, predicate } = &properties[at];
        let kind = if claim == Claim::Invariant { FlawKind::Invariant } else { FlawKind::ActionProperty };
        let diagnostic =
            (self.detail == Detail::Traced).then(|| m.explainer.violation(m, claim, name, &predicate.term));
        Err(Flaw::new(kind, Some(name), diagnostic))
    }

    /// Of the loaded state.
    pub fn state(&self, m: &mut Machine, parts: &Parts) -> Ruling {
        self.rule(m, &self.invariants, &parts.invariants, Claim::Invariant)?;
        if m.run.level == 1 { self.rule(m, &self.initially, &parts.initially, Claim::Property) } else { Ok(()) }
    }

    /// Puts a step from the loaded state to [`admit`].
    pub fn step(&self, m: &mut Machine, parts: &Parts, successor: &mut Successor, purpose: Purpose) -> Admission {
        let mut step = PlainStep { judge: self, m, parts, successor, is_kept: false };
        let ruling = admit(&mut step, &mut [()], purpose);
        Admission { is_kept: step.is_kept, ruling }
    }
}

/// A step that breaks an action property is still one that the model keeps.
pub struct Admission {
    pub is_kept: bool,
    pub ruling: Ruling,
}

/// The state after a step.
pub struct Successor {
    pub side: Side,
    /// For a spec that asks how it was reached.
    pub history: Option<History>,
}

struct PlainStep<'a> {
    judge: &'a Judge,
    m: &'a mut Machine,
    parts: &'a Parts,
    successor: &'a mut Successor,

    is_kept: bool,
}

impl PlainStep<'_> {
    /// The successor changes places with a side of the machine, so that what is known of either state stays known.
    fn about<T>(&mut self, subject: Subject, work: impl FnOnce(&mut Machine) -> Ruling<T>) -> Ruling<T> {
        let (m, successor) = (&mut *self.m, &mut *self.successor);
        let mut swap = |m: &mut Machine| {
            std::mem::swap(if subject == Subject::Step { &mut m.next } else { &mut m.cur }, &mut successor.side);
            if subject == Subject::Successor {
                std::mem::swap(&mut m.run.history, &mut successor.history);
            }
        };
        swap(m);
        m.run.level += u64::from(subject == Subject::Successor);
        let result = work(m);
        m.run.level -= u64::from(subject == Subject::Successor);
        swap(m);
        result
    }
}

impl Examiner for PlainStep<'_> {
    type Step = ();
    type Error = Box<Flaw>;

    fn reject(&mut self, subject: Subject, steps: &mut [()]) -> Ruling<usize> {
        let constraints =
            if subject == Subject::Step { &self.judge.action_constraints } else { &self.judge.constraints };
        if steps.is_empty() || constraints.0.is_empty() {
            return Ok(0);
        }
        self.about(subject, |m| Ok(constraints.first_false(m).map_err(|_| Flaw::of(m))?.is_some().into()))
    }

    fn sort_out(&mut self, _: &[()], kept: &[()]) {
        self.is_kept = !kept.is_empty();
    }

    fn require(&mut self, subject: Subject, steps: &[()]) -> Ruling {
        let Self { judge, parts, .. } = *self;
        steps.iter().try_for_each(|()| {
            self.about(subject, |m| match subject {
                Subject::Successor => judge.state(m, parts),
                Subject::Step => judge.rule(m, &judge.on_steps, &parts.on_steps, Claim::Property),
            })
        })
    }
}

/// Evaluates the assumptions, or the postconditions.
pub fn assume(m: &mut Machine, claim: Claim) -> Ruling {
    let world = m.world.clone();
    for formula in if claim == Claim::Assumption { &world.model.assumptions } else { &world.model.postconditions } {
        m.unload();
        let term = m.term(formula.expr);
        if !m.compiler().test(&term, Context { detail: Detail::Traced, repeats: None })(m).map_err(|_| Flaw::of(m))? {
            let is_name = formula.name.chars().all(|c| c.is_alphanumeric() || "_:!".contains(c));
            let diagnostic = m.explainer.violation(m, claim, if is_name { &formula.name } else { "" }, &term);
            return Err(Flaw::new(FlawKind::Assumption, Some(&formula.name), Some(diagnostic)));
        }
    }
    Ok(())
}
