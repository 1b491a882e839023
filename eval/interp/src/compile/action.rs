//! Code for actions and initial predicates.
//!
//! An action is compiled together with what follows it. It gives variables their values, runs the rest for
//! each way in which it can be taken, and takes the values back.

use std::cell::OnceCell;
use std::rc::Rc;

use primed_model::{Builtin, DefId};
use primed_text::Span;
use primed_value::symbolic::Symbolic;
use primed_value::{Value, deep, listing, set};
use smallvec::SmallVec;

use super::binder::Domain;
use super::choice::{choice, noting_pick};
use super::count::branches;
use super::naming::Naming;
use super::{Compiler, Context};
use crate::machine::choices::{MOST_IN_REACH, is_wider_than};
use crate::machine::code::{Code, Count, Test};
use crate::machine::steps::{Action, Aim, Flow, action_number, hand_over, until_stop};
use crate::machine::{Machine, Res};
use crate::term::{Binder, Form, Quantifier, Term, Traits};
use crate::world::World;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choices {
    /// Every one, counting the true branches of guards as TLC does.
    Counted,
    Every,
    /// In a random order, as a simulation wants.
    Random,
    /// Every one where they are few enough to list, and otherwise a sample.
    WithinReach,
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub aim: Aim,
    pub choices: Choices,
    pub cx: Context,
    pub naming: Naming,
}

impl Mode {
    pub const fn new(aim: Aim, choices: Choices, cx: Context) -> Self {
        Self { aim, choices, cx, naming: Naming::Root }
    }

    /// Whether the term names the step, and the mode of the terms directly below it.
    pub fn enter(self, term: &Term, world: &World) -> (bool, Self) {
        let (names_step, naming) = self.naming.enter(term, world);
        (names_step && self.aim == Aim::Next, Self { naming, ..self })
    }

    /// For the conjuncts after these.
    pub fn after(self, conjuncts: &[Term]) -> Self {
        Self { naming: conjuncts.iter().fold(self.naming, Naming::after), ..self }
    }

    pub fn within(self, binder: &Binder) -> Self {
        Self { cx: self.cx.within(binder.target.slots()), ..self }
    }

    pub fn is_guard(self, term: &Term) -> bool {
        match self.aim {
            Aim::Current => !term.has(Traits::INITS),
            Aim::Next => !term.is_action(),
        }
    }

    fn variable(self, term: &Term) -> Option<usize> {
        match (self.aim, &term.bare().form) {
            (Aim::Current, Form::Var(variable)) | (Aim::Next, Form::Next(variable)) => Some(*variable),
            _ => None,
        }
    }
}

fn only_if(test: Test, rest: Action) -> Action {
    Rc::new(move |m| if test(m)? { rest(m) } else { Ok(Flow::Continue) })
}

fn weighted(count: Count, rest: Action) -> Action {
    Rc::new(move |m| match count(m)? {
        0 => Ok(Flow::Continue),
        count => {
            let outer = m.weight;
            m.weight = outer.saturating_mul(count);
            let flow = rest(m);
            m.weight = outer;
            flow
        }
    })
}

impl Compiler<'_> {
    pub fn guard(&mut self, term: &Term, mode: Mode, rest: Action) -> Action {
        match (mode.choices == Choices::Counted).then(|| self.branching_count(term, mode.cx)).flatten() {
            Some(count) => weighted(count, rest),
            None => only_if(self.test(term, mode.cx), rest),
        }
    }

    pub fn action(&mut self, term: &Term, mode: Mode, rest: Action) -> Action {
        if mode.is_guard(term) {
            return self.guard(term, mode, rest);
        }
        match self.counter(term) {
            Some(counter) => counter.around_action(rest, |rest| deep(|| self.action_of_form(term, mode, rest))),
            None => deep(|| self.action_of_form(term, mode, rest)),
        }
    }

    /// Like [`Self::action`], for a whole step. Traced code also names the alternatives that lack a variable.
    pub fn alternatives(&mut self, term: &Term, mode: Mode, rest: Action) -> Action {
        let (_, inner) = mode.enter(term, &self.m.world);
        match &term.form {
            _ if !mode.cx.is_traced() || mode.aim == Aim::Current || mode.choices == Choices::Random => {
                self.action(term, mode, rest)
            }
            _ if self.counter(term).is_some() => self.action(term, mode, rest),
            Form::Named(def, _, body) if mode.naming != Naming::Closed => {
                self.named(term, *def, true, mode, rest, |compiler, rest| compiler.alternatives(body, inner, rest))
            }
            Form::Shared(body, _) => self.alternatives(body, inner, rest),
            Form::Op(Builtin::Or, parts) if term.is_action() => disjunction(
                parts.iter().map(|part| self.alternatives(part, inner, rest.clone())).collect(),
                mode.choices,
            ),
            Form::Bind(Quantifier::Exists, binders, body) if term.is_action() => {
                let domain = self.domain(&binders[0], None, mode.cx);
                let body = noting_pick(&binders[0], self.alternatives(body, inner.within(&binders[0]), rest));
                choice(Quantifier::Exists, &binders[0], domain, mode, body)
            }
            _ => self.action(term, mode, rest),
        }
    }

    pub fn conjunction(&mut self, parts: &[Term], mode: Mode, mut rest: Action) -> Action {
        let mut parts = parts;
        while let Some((last, others)) = parts.split_last() {
            let kept = parts.iter().rev().map_while(|part| kept_variables(part, mode)).collect::<Vec<_>>();
            if kept.is_empty() {
                (rest, parts) = (self.conjunct(last, mode.after(others), rest), others);
            } else {
                parts = &parts[..parts.len() - kept.len()];
                rest = keep(kept.into_iter().rev().flatten().collect(), rest);
            }
        }
        rest
    }

    /// Once every variable has its value, TLC takes the remaining conjuncts as plain conditions.
    fn conjunct(&mut self, term: &Term, mode: Mode, rest: Action) -> Action {
        let action = self.action(term, mode, rest.clone());
        if mode.choices != Choices::Counted || !branches(term, &mut 10_000) {
            return action;
        }
        let (term, condition) = (term.clone(), OnceCell::new());
        Rc::new(move |m| {
            let values = if mode.aim == Aim::Next { &m.next.values } else { &m.cur.values };
            if m.world.model.state.iter().rev().any(|variable| values[variable.0 as usize].is_unset()) {
                return action(m);
            }
            let condition: &Test = condition.get_or_init(|| m.compiler().test(&term, mode.cx));
            if condition(m)? { rest(m) } else { Ok(Flow::Continue) }
        })
    }

    fn action_of_form(&mut self, term: &Term, mode: Mode, rest: Action) -> Action {
        let (span, cx, outer) = (term.span, mode.cx, mode);
        let (names_step, mode) = outer.enter(term, &self.m.world);
        if let Some((selector, branches)) = self.branches(term, cx) {
            let each = |(body, cx): &(Term, Context)| self.action(body, Mode { cx: *cx, ..mode }, rest.clone());
            let branches: Vec<Action> = branches.iter().map(each).collect();
            return Rc::new(move |m| branches[selector.select(m)?](m));
        }
        match &term.form {
            Form::Named(def, _, body) => {
                self.named(term, *def, names_step, outer, rest, |compiler, rest| compiler.action(body, mode, rest))
            }
            Form::Shared(body, _) => self.action(body, mode, rest),
            Form::Scope(slot, body) => {
                let (slot, body) = (*slot, self.action(body, mode, rest));
                Rc::new(move |m| {
                    m.bind(slot, Value::Unset);
                    body(m)
                })
            }
            Form::After(first, body) => only_if(self.for_errors(first, cx), self.action(body, mode, rest)),
            Form::Call(call) => {
                let (call, code) = (call.clone(), OnceCell::new());
                Rc::new(move |m| {
                    let code: &Action = code.get_or_init(|| {
                        let body = m.unroll(&call, span);
                        m.compiler().action(&body, mode, rest.clone())
                    });
                    m.descend(span, |m| code(m))
                })
            }
            Form::Assign(variable, value) => self.assignment(*variable, value, span, mode, rest),
            Form::Bind(Quantifier::Forall, binders, body) => self.for_all(&binders[0], body, mode, rest),
            Form::Bind(quantifier @ (Quantifier::Exists | Quantifier::Pick), binders, body) => {
                let domain = self.domain(&binders[0], Some((body, true)), cx);
                let hopeless =
                    (mode.choices == Choices::Random).then(|| self.hopeless(&binders[0], body, cx)).flatten();
                let body = self.action(body, mode.within(&binders[0]), rest);
                let body = if cx.is_traced() { noting_pick(&binders[0], body) } else { body };
                let choice = choice(*quantifier, &binders[0], domain, mode, body);
                match hopeless {
                    Some(hopeless) => Rc::new(move |m| if hopeless(m)? { Ok(Flow::Continue) } else { choice(m) }),
                    None => choice,
                }
            }
            Form::Op(op, args) => self.action_of_operation(term, *op, args, mode, rest),
            _ => self.guard(term, mode, rest),
        }
    }

    fn action_of_operation(&mut self, term: &Term, op: Builtin, args: &[Term], mode: Mode, rest: Action) -> Action {
        use Builtin::*;
        let span = term.span;
        match (op, args) {
            (And | ChangingStep, _) => self.conjunction(args, mode, rest),
            (Or | StepOrStutter, _) => {
                let branches = args.iter().map(|arg| self.action(arg, mode, rest.clone())).collect();
                disjunction(branches, mode.choices)
            }
            (Apply, _) if let Some((bind, body, cx)) = self.applied_body(term, mode.cx) => {
                only_if(bind, self.action(&body, Mode { cx, ..mode }, rest))
            }
            (Implies, [premise, conclusion]) => {
                let (premise, conclusion) = (self.test(premise, mode.cx), self.action(conclusion, mode, rest.clone()));
                Rc::new(move |m| if premise(m)? { conclusion(m) } else { rest(m) })
            }
            (Eq, [left, right]) if let Some(variable) = mode.variable(left) => {
                self.assignment(variable, right, span, mode, rest)
            }
            (In | SubsetEq, [left, right]) if let Some(variable) = mode.variable(left) => {
                let (holds, values) = (self.test(term, mode.cx), self.value(right, mode.cx));
                let (aim, choices, subject) = (mode.aim, mode.choices, right.span);
                Rc::new(move |m| {
                    if !m.side(aim).values[variable].is_unset() {
                        let holds = holds(m).map_err(|_| Box::new(m.take_fault().problem));
                        let holds = m.as_match(holds);
                        return if m.locate(holds, span)? { rest(m) } else { Ok(Flow::Continue) };
                    }
                    let mut values = values.run(m)?;
                    m.locate(set::require(&values).map(drop), subject)?;
                    if op == SubsetEq {
                        values = Symbolic::Subsets(values, None).into();
                    }
                    let take = |m: &mut Machine, value| m.poll().and_then(|()| m.assign(aim, variable, value, &rest));
                    match choices {
                        Choices::Random => m.in_random_order(&values, Quantifier::Exists, subject, take),
                        Choices::WithinReach if is_wider_than(&values, MOST_IN_REACH) => {
                            m.some_of(&values, subject, take)
                        }
                        _ => {
                            let elements = m.locate(listing::elements(&values), subject)?;
                            until_stop(elements, |value| take(m, value))
                        }
                    }
                })
            }
            (Then | Reps | Expect | Fail, _) if mode.choices == Choices::Random => {
                self.run_step(op, args, span, mode, rest)
            }
            (Compose | Then, [first, second]) => self.composition(first, second, span, mode, rest),
            _ => self.guard(term, mode, rest),
        }
    }

    fn named(
        &mut self,
        term: &Term,
        def: DefId,
        names_step: bool,
        mode: Mode,
        rest: Action,
        body: impl FnOnce(&mut Self, Action) -> Action,
    ) -> Action {
        let Some(tracer) = self.tracer(term, mode.cx) else {
            let body = body(self, rest);
            return if names_step { numbered(action_number(def), body) } else { body };
        };
        // What fails after the definition is done does not have it among its callers.
        let failed_later = Rc::new(std::cell::Cell::new(false));
        let flag = failed_later.clone();
        let body = body(self, Rc::new(move |m| rest(m).inspect_err(|_| flag.set(true))));
        let body = if names_step { numbered(action_number(def), body) } else { body };
        Rc::new(move |m| {
            let outer = names_step.then(|| tracer.caller(m)).map(|caller| {
                (m.run.step.replace(caller), std::mem::replace(&mut m.run.step_is_buried, mode.naming.is_buried()))
            });
            let flow = body(m);
            if let Some(outer) = outer {
                (m.run.step, m.run.step_is_buried) = outer;
            }
            flow.map_err(|halt| if failed_later.take() { halt } else { tracer.note(m) })
        })
    }

    fn assignment(&mut self, variable: usize, value: &Term, span: Span, mode: Mode, rest: Action) -> Action {
        let (aim, value): (Aim, Code) = (mode.aim, self.lazy(value, mode.cx));
        Rc::new(move |m| {
            let value = value.run(m)?;
            let assigned = &m.side(aim).values[variable];
            if assigned.is_unset() {
                return m.assign(aim, variable, value, &rest);
            }
            let assigned = assigned.clone();
            let same = m.same(assigned, value);
            let same = m.as_match(same);
            if m.locate(same, span)? { rest(m) } else { Ok(Flow::Continue) }
        })
    }

    /// A conjunction with as many parts as the set has elements.
    fn for_all(&mut self, binder: &Binder, body: &Term, mode: Mode, rest: Action) -> Action {
        fn from(m: &mut Machine, parts: &(Domain, Action, Action, Aim), mut elements: &[Value]) -> Res<Flow> {
            let (domain, body, rest, aim) = parts;
            let Some(first) = elements.split_off_first() else { return rest(m) };
            domain.bind(m, first.clone())?;
            let outcomes = m.outcomes_of(body)?;
            until_stop(outcomes, |outcome| m.resume(*aim, outcome, &|m| from(m, parts, elements)))
        }
        let body = self.conjunct(body, mode.within(binder), hand_over(mode.aim, Flow::Continue));
        let parts = (self.domain(binder, None, mode.cx), body, rest, mode.aim);
        Rc::new(move |m| {
            let elements: Vec<Value> = parts.0.elements(m)?.collect();
            from(m, &parts, &elements)
        })
    }
}

fn numbered(number: u32, body: Action) -> Action {
    Rc::new(move |m| {
        let outer = std::mem::replace(&mut m.action, number);
        let flow = body(m);
        m.action = outer;
        flow
    })
}

fn disjunction(branches: Vec<Action>, choices: Choices) -> Action {
    match choices {
        Choices::Random => Rc::new(move |m| m.shuffled(branches.len(), |m, at| branches[at](m))),
        _ => Rc::new(move |m| until_stop(&branches, |branch| branch(m))),
    }
}

/// The variables of a term that says only that they do not change.
fn kept_variables(term: &Term, mode: Mode) -> Option<Vec<(usize, Span)>> {
    let (variable, value) = match &term.form {
        _ if mode.aim == Aim::Current => return None,
        Form::Op(Builtin::And, parts) => {
            return Some(parts.iter().map(|part| kept_variables(part, mode)).collect::<Option<Vec<_>>>()?.concat());
        }
        Form::Op(Builtin::Eq, args) => (mode.variable(&args[0])?, &args[1]),
        Form::Assign(variable, value) => (*variable, value),
        _ => return None,
    };
    matches!(value.bare().form, Form::Var(other) if other == variable).then(|| vec![(variable, term.span)])
}

/// `UNCHANGED` of several variables at once.
fn keep(variables: Vec<(usize, Span)>, rest: Action) -> Action {
    Rc::new(move |m| {
        let mut assigned: SmallVec<[u32; 24]> = SmallVec::new();
        let mut holds = Ok(true);
        for (variable, span) in &variables {
            if m.next.values[*variable].is_unset() && !m.cur.values[*variable].is_unset() {
                m.next.values[*variable] = m.cur.values[*variable].clone();
                assigned.push(*variable as u32);
                continue;
            }
            holds = m.current(*variable, *span).and_then(|value| {
                let same = m.same(m.next.values[*variable].clone(), value);
                let same = m.as_match(same);
                m.locate(same, *span)
            });
            if !matches!(holds, Ok(true)) {
                break;
            }
        }
        let stamp = m.tick();
        let outer = std::mem::replace(&mut m.next.stamp, stamp);
        let flow = holds.and_then(|holds| if holds { rest(m) } else { Ok(Flow::Continue) });
        assigned.iter().for_each(|variable| m.next.values[*variable as usize] = Value::Unset);
        m.next.stamp = outer;
        flow
    })
}
