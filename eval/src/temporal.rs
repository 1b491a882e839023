//! Takes a specification and its properties apart: into predicates on states and on steps, and formulas over those.

use primed_liveness::Formula;
use primed_model::{Behavior, Builtin, Language};
use primed_text::Span;

use crate::compile::action::Aim;
use crate::compile::{Context, Detail};
use crate::fault::{Fault, Problem};
use crate::machine::{Machine, Res};
use crate::term::{Form, Quantifier, Slot, Term, Traits};
use crate::value::Value;

/// A term with values for its free slots.
#[derive(Clone, PartialEq)]
pub(crate) struct Closed {
    pub term: Term,
    pub bindings: Vec<(Slot, Value)>,
}

impl From<Term> for Closed {
    fn from(term: Term) -> Self {
        Self { term, bindings: Vec::new() }
    }
}

#[derive(Clone)]
pub(crate) struct Property {
    pub name: String,
    pub predicate: Closed,
}

pub(crate) struct Fairness {
    pub span: Span,
    pub is_strong: bool,
    /// The values of the names bound around it.
    pub instance: Vec<(String, Value)>,
    pub enabled: u32,
    pub taken: u32,
}

pub(crate) struct Liveness {
    pub name: String,
    pub span: Span,
    pub formula: Formula,
    /// Those that it assumes itself.
    pub fairness: Vec<Fairness>,
}

#[derive(Clone)]
pub(crate) struct Steps {
    pub init: Term,
    pub init_name: String,
    pub init_aim: Aim,
    pub next: Term,
    pub next_name: String,
}

#[derive(Default)]
pub(crate) struct Parts {
    pub steps: Option<Steps>,
    pub invariants: Vec<Property>,
    /// What properties say of the initial states.
    pub initially: Vec<Property>,
    pub on_steps: Vec<Property>,
    pub constraints: Vec<Closed>,
    pub action_constraints: Vec<Closed>,
    pub assumed: Vec<Formula>,
    pub fairness: Vec<Fairness>,
    unusable_fairness: Option<Fault>,
    pub liveness: Vec<Liveness>,
    pub state_labels: Vec<Closed>,
    pub step_labels: Vec<Closed>,
}

#[derive(Clone, Default)]
struct Scope {
    bindings: Vec<(Slot, Value)>,
    names: Vec<(String, Value)>,
    /// Whether the formula here is something that behaviours are assumed to satisfy.
    is_assumed: bool,
}

impl Scope {
    fn flipped(&self) -> Self {
        Self { is_assumed: !self.is_assumed, ..self.clone() }
    }
}

/// What a label is said of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Of {
    State,
    Step,
}

const MOST_LABELS: usize = 100_000;

fn unsupported(m: &mut Machine, term: &Term, message: &str) -> crate::machine::Halt {
    m.raise(Problem::Unsupported(message.to_owned()), term.span)
}

fn not(formula: Formula) -> Formula {
    Formula::Not(Box::new(formula))
}

fn always(formula: Formula) -> Formula {
    Formula::Always(Box::new(formula))
}

fn eventually(formula: Formula) -> Formula {
    Formula::Eventually(Box::new(formula))
}

/// The conjuncts of a temporal formula, through its definitions.
fn conjuncts(term: &Term, all: &mut Vec<Term>) {
    match &term.form {
        _ if !term.has(Traits::TEMPORAL) => all.push(term.clone()),
        Form::Named(_, _, inner) | Form::Shared(inner, _) => conjuncts(inner, all),
        Form::Op(Builtin::And, parts) => parts.iter().for_each(|part| conjuncts(part, all)),
        _ => all.push(term.clone()),
    }
}

/// `A` and `[A]_v`, if the formula is `[][A]_v`.
fn boxed_step(term: &Term) -> Option<(&Term, &Term)> {
    let step = term.as_op(Builtin::Always)?.first().filter(|step| !step.has(Traits::TEMPORAL))?;
    Some((step.as_op(Builtin::StepOrStutter)?.first()?, step))
}

impl Parts {
    pub fn of(m: &mut Machine) -> Res<Self> {
        let world = m.world.clone();
        let model = &world.model;
        let mut parts = Self::default();
        match &model.behavior {
            Behavior::None => {}
            Behavior::Steps { init, next } => {
                parts.steps = Some(Steps {
                    init: m.term(init.expr),
                    init_name: init.name.clone(),
                    init_aim: if model.language == Language::Tla { Aim::Current } else { Aim::Next },
                    next: m.term(next.expr),
                    next_name: next.name.clone(),
                });
            }
            Behavior::Specification(spec) => {
                let spec = m.term(spec.expr);
                parts.take_specification(m, &spec)?;
            }
        }
        for invariant in &model.invariants {
            parts.invariants.push(Property { name: invariant.name.clone(), predicate: m.term(invariant.expr).into() });
        }
        parts.constraints = model.constraints.iter().map(|formula| m.term(formula.expr).into()).collect();
        parts.action_constraints = model.action_constraints.iter().map(|formula| m.term(formula.expr).into()).collect();
        for property in &model.properties {
            let term = m.term(property.expr);
            parts.take_property(m, &property.name, &term)?;
        }
        Ok(parts)
    }

    fn take_specification(&mut self, m: &mut Machine, spec: &Term) -> Res<()> {
        let (mut all, mut inits, mut assumptions, mut next) = (Vec::new(), Vec::new(), Vec::new(), None);
        conjuncts(spec, &mut all);
        for part in all {
            if let Some((action, _)) = boxed_step(&part) {
                if next.replace(action.clone()).is_some() {
                    return Err(unsupported(
                        m,
                        &part,
                        "a specification can have only one conjunct of the form `[][Next]_vars`",
                    ));
                }
            } else if !part.has(Traits::TEMPORAL | Traits::NEXT) {
                inits.push(part);
            } else if !part.has(Traits::TEMPORAL) {
                return Err(unsupported(
                    m,
                    &part,
                    "an action cannot be a conjunct of a specification: write `[][Next]_vars`",
                ));
            } else if !m.world.model.properties.is_empty() {
                assumptions.push(part);
            }
        }
        if m.world.model.state.is_empty() {
            inits.push(Term::constant(true, spec.span));
        }
        let (Some(next), false) = (next, inits.is_empty()) else {
            return Err(unsupported(
                m,
                spec,
                "a specification must have the form `Init /\\ [][Next]_vars`, with any fairness after that",
            ));
        };
        let name = |term: &Term, otherwise: &str| match &term.form {
            Form::Named(def, ..) => m.world.model.program[*def].name.clone(),
            _ => otherwise.to_owned(),
        };
        let (init_name, next_name) = (name(&inits[0], "Init"), name(&next, "Next"));
        self.steps = Some(Steps {
            init: Term::junction(Builtin::And, &inits),
            init_name,
            init_aim: Aim::Current,
            next,
            next_name,
        });
        for part in assumptions {
            let mut fairness = Vec::new();
            let formula = self.formula(m, &part, &Scope { is_assumed: true, ..Scope::default() }, &mut fairness);
            match m.catch(formula)? {
                Ok(formula) => self.assumed.push(formula),
                // It matters only if there turns out to be a liveness property.
                Err(fault) => self.unusable_fairness = Some(fault),
            }
            self.fairness.extend(fairness);
        }
        Ok(())
    }

    fn take_property(&mut self, m: &mut Machine, name: &str, property: &Term) -> Res<()> {
        let (mut all, mut formulas, mut fairness) = (Vec::new(), Vec::new(), Vec::new());
        conjuncts(property, &mut all);
        for part in all {
            let named = |term: &Term| Property { name: name.to_owned(), predicate: term.clone().into() };
            let is_state = |term: &Term| !term.has(Traits::TEMPORAL | Traits::NEXT);
            match (boxed_step(&part), part.as_op(Builtin::Always)) {
                (Some((_, step)), _) => self.on_steps.push(named(step)),
                (_, Some([inner])) if is_state(inner) => self.invariants.push(named(inner)),
                _ if is_state(&part) => self.initially.push(named(&part)),
                _ if !part.has(Traits::TEMPORAL) => {
                    let form = if m.is_quint() { "always(A.orKeep(vars))" } else { "[][A]_vars" };
                    return Err(unsupported(
                        m,
                        part.bare(),
                        &format!("an action is not a property: to say it of every step, write `{form}`"),
                    ));
                }
                _ => formulas.push(self.formula(m, &part, &Scope::default(), &mut fairness)?),
            }
        }
        if !formulas.is_empty() {
            if let Some(fault) = self.unusable_fairness.take() {
                return Err(m.rethrow(fault));
            }
            self.liveness.push(Liveness {
                name: name.to_owned(),
                span: property.bare().span,
                formula: Formula::And(formulas),
                fairness,
            });
        }
        Ok(())
    }

    /// The number of a label, among those of its kind.
    fn label(&mut self, m: &mut Machine, of: Of, term: &Term, scope: &Scope) -> Res<u32> {
        let bindings = scope.bindings.iter().filter(|(slot, _)| term.info.free.contains(slot)).cloned().collect();
        let closed = Closed { term: term.bare().clone(), bindings };
        let labels = if of == Of::Step { &mut self.step_labels } else { &mut self.state_labels };
        if labels.len() >= MOST_LABELS {
            return Err(unsupported(
                m,
                term,
                &format!("the temporal formulas have more than the limit of {MOST_LABELS} parts"),
            ));
        }
        let known =
            labels.iter().rev().take(1000).position(|known| *known == closed).map(|back| labels.len() - 1 - back);
        Ok(known.unwrap_or_else(|| {
            labels.push(closed);
            labels.len() - 1
        }) as u32)
    }

    pub fn state_label(&mut self, m: &mut Machine, term: &Term) -> Res<u32> {
        if term.has(Traits::NEXT | Traits::TEMPORAL) {
            return Err(unsupported(m, term, "this must be a predicate on one state"));
        }
        self.label(m, Of::State, term, &Scope::default())
    }

    fn formula(&mut self, m: &mut Machine, term: &Term, scope: &Scope, fairness: &mut Vec<Fairness>) -> Res<Formula> {
        m.bind_all(&scope.bindings);
        let cx = Context::new(Detail::Traced);
        if term.is_rigid() {
            return Ok(if m.test(term, cx)(m)? { Formula::True } else { Formula::False });
        }
        if !term.has(Traits::TEMPORAL) {
            return match term.has(Traits::NEXT) {
                true => self.label(m, Of::Step, term, scope).map(Formula::Step),
                false => self.label(m, Of::State, term, scope).map(Formula::State),
            };
        }
        let mut part = |m: &mut Machine, term: &Term, scope: &Scope| {
            m.descend(term.span, |m| self.formula(m, term, scope, fairness))
        };
        Ok(match &term.form {
            Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) | Form::After(_, inner) => {
                part(m, inner, scope)?
            }
            Form::Call(call) => {
                let body = m.unroll(call, term.span);
                part(m, &body, scope)?
            }
            Form::If(condition, then, otherwise) if !condition.is_rigid() => {
                let condition = part(m, condition, scope)?;
                let then = Formula::And(vec![condition.clone(), part(m, then, scope)?]);
                Formula::Or(vec![then, Formula::And(vec![not(condition), part(m, otherwise, scope)?])])
            }
            Form::Case(arms, _) if !arms.iter().all(|(guard, _)| guard.is_rigid()) => {
                return Err(unsupported(m, term, "the guards of a temporal CASE must not depend on the state"));
            }
            Form::Match(subject, _) if !subject.is_rigid() => {
                return Err(unsupported(m, term, "the subject of a temporal `match` must not depend on the state"));
            }
            Form::If(..) | Form::Case(..) | Form::Match(..)
                if let Some((selector, branches)) = m.branches(term, cx) =>
            {
                let at = selector.select(m)?;
                let mut scope = scope.clone();
                if let Form::Match(_, arms) = &term.form {
                    scope.bindings.push((arms[at].payload, m.cell(arms[at].payload).value.clone()));
                }
                part(m, &branches[at].0, &scope)?
            }
            Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists), binders, body) => {
                let binder = &binders[0];
                if binder.domain.has(Traits::STATE | Traits::NEXT) {
                    return Err(unsupported(
                        m,
                        &binder.domain,
                        "the set of a temporal quantifier must not depend on the state",
                    ));
                }
                let (domain, mut instances) = (m.domain(binder, None, cx), Vec::new());
                for element in domain.elements(m)? {
                    domain.bind(m, element)?;
                    let mut scope = scope.clone();
                    for (slot, name) in binder.target.slots().iter().zip(&binder.names) {
                        scope.bindings.push((*slot, m.cell(*slot).value.clone()));
                        scope.names.push((m.world.model.program[*name].name.clone(), m.cell(*slot).value.clone()));
                    }
                    instances.push(part(m, body, &scope)?);
                }
                if *quantifier == Quantifier::Forall { Formula::And(instances) } else { Formula::Or(instances) }
            }
            Form::Op(op, args) => match (op, &args[..]) {
                (Builtin::And, _) => Formula::And(args.iter().map(|arg| part(m, arg, scope)).collect::<Res<_>>()?),
                (Builtin::Or, _) => Formula::Or(args.iter().map(|arg| part(m, arg, scope)).collect::<Res<_>>()?),
                (Builtin::Not, [inner]) => not(part(m, inner, &scope.flipped())?),
                (Builtin::Implies, [a, b]) => match part(m, a, &scope.flipped())? {
                    Formula::False => Formula::True,
                    premise => Formula::Or(vec![not(premise), part(m, b, scope)?]),
                },
                (Builtin::Iff | Builtin::Eq, [a, b]) => {
                    let (a, b) = (part(m, a, scope)?, part(m, b, scope)?);
                    Formula::And(vec![Formula::Or(vec![not(a.clone()), b.clone()]), Formula::Or(vec![a, not(b)])])
                }
                (Builtin::Always, [inner]) => always(part(m, inner, scope)?),
                (Builtin::Eventually, [inner]) => eventually(part(m, inner, scope)?),
                (Builtin::LeadsTo, [a, b]) => {
                    always(Formula::Or(vec![not(part(m, a, scope)?), eventually(part(m, b, scope)?)]))
                }
                (Builtin::WeakFair | Builtin::StrongFair, [enabled, taken]) => {
                    let taken = match (taken.as_op(Builtin::And), &self.steps) {
                        // Every step of the graph that changes anything is a step of `Next`.
                        (Some([changes, action]), Some(steps))
                            if action.bare() == steps.next.bare() && !action.has(Traits::IMPURE) =>
                        {
                            changes
                        }
                        _ => taken,
                    };
                    let enabled = self.label(m, Of::State, enabled, scope)?;
                    let taken = self.label(m, Of::Step, taken, scope)?;
                    let (is_strong, disabled) = (*op == Builtin::StrongFair, not(Formula::State(enabled)));
                    if scope.is_assumed {
                        fairness.push(Fairness {
                            span: term.span,
                            is_strong,
                            instance: scope.names.clone(),
                            enabled,
                            taken,
                        });
                    }
                    let excused = if is_strong { eventually(always(disabled)) } else { always(eventually(disabled)) };
                    Formula::Or(vec![excused, always(eventually(Formula::Step(taken)))])
                }
                (Builtin::Guarantees, _) => return Err(unsupported(m, term, "`-+->` cannot be checked")),
                _ => return Err(unsupported(m, term, "a temporal formula cannot be the argument of this operator")),
            },
            _ => return Err(unsupported(m, term, "a temporal formula cannot be checked in this place")),
        })
    }
}
