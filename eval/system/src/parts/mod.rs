//! Takes a specification and its properties apart: into predicates on states and on steps, and formulas over those.

pub mod branching;
pub mod temporal;

use primed_interp::{
    Aim, Binder, Context, Detail, Form, History, Machine, Quantifier, Res, Slot, StepNote, Term, Traits, World,
};
use primed_model::{Behavior, Builtin, StepRules};
use primed_system::{Fair, Ltl};
use primed_text::Span;
use primed_value::{Fault, Problem, Raised, Value};

use branching::Branching;

/// A term with values for its free slots.
#[derive(Clone, PartialEq)]
pub struct Closed {
    pub term: Term,
    pub bindings: Vec<(Slot, Value)>,
}

impl From<Term> for Closed {
    fn from(term: Term) -> Self {
        Self { term, bindings: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub predicate: Closed,
}

pub struct Fairness {
    pub span: Span,
    /// The values of the names bound around it.
    pub instance: Vec<(String, Value)>,
    pub fair: Fair,
}

pub struct Liveness {
    pub name: String,
    pub span: Span,
    pub formula: Ltl,
    /// Those that it assumes itself.
    pub fairness: Vec<Fairness>,
}

#[derive(Clone)]
pub struct Steps {
    pub init: Term,
    pub init_name: String,
    pub init_aim: Aim,
    pub next: Term,
    pub next_name: String,
}

#[derive(Default)]
pub struct Parts {
    pub steps: Option<Steps>,
    pub invariants: Vec<Property>,
    /// What properties say of the initial states.
    pub initially: Vec<Property>,
    pub on_steps: Vec<Property>,
    pub constraints: Vec<Closed>,
    pub action_constraints: Vec<Closed>,
    pub assumed: Vec<Ltl>,
    pub fairness: Vec<Fairness>,
    unusable_fairness: Option<Fault>,
    pub liveness: Vec<Liveness>,
    pub branching: Vec<Branching>,
    /// For CTL: the step labels that a stuttering step has if the model really takes it.
    pub repeats: Vec<u32>,
    pub state_labels: Vec<Closed>,
    pub step_labels: Vec<Closed>,
    /// The properties that say nothing of later states.
    pub shallow: Vec<(String, Span, Reach)>,
}

#[derive(Clone, Default)]
pub struct Scope {
    bindings: Vec<(Slot, Value)>,
    names: Vec<(String, Value)>,
    /// Whether the formula here is something that behaviours are assumed to satisfy.
    is_assumed: bool,
}

/// How much of a behaviour a property without temporal parts speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    InitialStates,
}

impl Scope {
    fn close(&self, term: &Term) -> Closed {
        let bindings = self.bindings.iter().filter(|(slot, _)| term.info.free.contains(slot)).cloned().collect();
        Closed { term: term.clone(), bindings }
    }

    /// A scope for each element of a constant set.
    fn each(&self, m: &mut Machine, binder: &Binder) -> Res<Vec<Self>> {
        let domain = m.compiler().domain(binder, None, Context::new(Detail::Traced));
        let within = |m: &mut Machine, element| {
            domain.bind(m, element)?;
            let mut scope = self.clone();
            for (slot, name) in binder.target.slots().iter().zip(&binder.names) {
                scope.bindings.push((*slot, m.cell(*slot).value.clone()));
                scope.names.push((m.world.model.program[*name].name.clone(), m.cell(*slot).value.clone()));
            }
            Ok(scope)
        };
        domain.elements(m)?.map(|element| within(m, element)).collect()
    }

    /// The same for a quantifier around a temporal formula, whose set may turn out not to be constant.
    fn each_temporal(&self, m: &mut Machine, binder: &Binder) -> Res<Vec<Self>> {
        if binder.domain.has(Traits::STATE | Traits::NEXT | Traits::TEMPORAL) {
            return Err(unsupported(
                m,
                &binder.domain,
                "the set of a temporal quantifier must not depend on the state",
            ));
        }
        self.each(m, binder)
    }

    /// The branch that a conditional term takes, if that does not depend on the state, with its scope.
    fn branch(&self, m: &mut Machine, term: &Term) -> Res<Option<(Term, Self)>> {
        let is_rigid = match &term.form {
            Form::If(condition, ..) | Form::Match(condition, _) => condition.is_rigid(),
            Form::Case(arms, _) => arms.iter().all(|(guard, _)| guard.is_rigid()),
            _ => false,
        };
        let Some((selector, branches)) =
            is_rigid.then(|| m.compiler().branches(term, Context::new(Detail::Traced))).flatten()
        else {
            return Ok(None);
        };
        let (at, mut scope) = (selector.select(m)?, self.clone());
        if let Form::Match(_, arms) = &term.form {
            scope.bindings.push((arms[at].payload, m.cell(arms[at].payload).value.clone()));
        }
        Ok(Some((branches[at].0.clone(), scope)))
    }

    fn flipped(&self) -> Self {
        Self { is_assumed: !self.is_assumed, ..self.clone() }
    }
}

fn unsupported(m: &mut Machine, term: &Term, message: &str) -> Raised {
    m.raise(Problem::Unsupported(message.to_owned()), term.span)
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

/// The conjuncts of a property once all that is constant in it has been decided. Only then can a safety property
/// be told from a liveness property.
fn instances(m: &mut Machine, term: &Term, scope: &Scope, all: &mut Vec<(Term, Scope)>) -> Res<()> {
    if !term.has(Traits::TEMPORAL) {
        all.push((term.clone(), scope.clone()));
        return Ok(());
    }
    m.bind_all(&scope.bindings);
    let holds = |m: &mut Machine, term: &Term| m.compiler().test(term, Context::new(Detail::Traced))(m);
    let parts = match &term.form {
        _ if let Some(branch) = scope.branch(m, term)? => vec![branch],
        _ if let Some(inner) = temporal::unwrapped(m, term) => vec![(inner, scope.clone())],
        Form::Op(Builtin::And, parts) => parts.iter().map(|part| (part.clone(), scope.clone())).collect(),
        Form::Op(Builtin::Implies, sides) if sides[0].is_rigid() => {
            holds(m, &sides[0])?.then(|| (sides[1].clone(), scope.clone())).into_iter().collect()
        }
        Form::Op(Builtin::Or, parts)
            if let [rigid @ .., last] = &parts[..]
                && rigid.iter().all(Term::is_rigid) =>
        {
            let is_decided = !rigid.is_empty() && holds(m, &Term::junction(Builtin::Or, rigid))?;
            (!is_decided).then(|| (last.clone(), scope.clone())).into_iter().collect()
        }
        Form::Bind(Quantifier::Forall, binders, body) if binders[0].domain.is_rigid() => {
            scope.each(m, &binders[0])?.into_iter().map(|scope| (body.clone(), scope)).collect()
        }
        _ => {
            all.push((term.clone(), scope.clone()));
            return Ok(());
        }
    };
    parts.iter().try_for_each(|(part, scope)| m.descend(term.span, |m| instances(m, part, scope, all)))
}

/// `A` and `[A]_v`, if the formula is `[][A]_v`.
fn boxed_step(term: &Term) -> Option<(&Term, &Term)> {
    let step = term.as_op(Builtin::Always)?.first().filter(|step| !step.has(Traits::TEMPORAL))?;
    Some((step.as_op(Builtin::StepOrStutter)?.first()?, step))
}

impl Steps {
    /// For a spec that asks how a state was reached.
    pub fn history(
        &self,
        world: &World,
        before: Option<History>,
        state: &[Value],
        note: Option<&StepNote>,
    ) -> Option<History> {
        let (name, term) = if before.is_some() { (&self.next_name, &self.next) } else { (&self.init_name, &self.init) };
        world
            .uses
            .history
            .then(|| History::new(world, before, state, world.action_record(note, name, term.bare().span)))
    }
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
                    init_aim: if model.rules.steps == StepRules::Formulas { Aim::Current } else { Aim::Next },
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
        for formula in &model.ctl {
            let term = m.term(formula.expr);
            parts.take_branching(m, &formula.name, &term)?;
        }
        if !parts.branching.is_empty() {
            parts.label_repeats(m)?;
        }
        Ok(parts)
    }

    /// How many labels a step has. For CTL the last one has no term: it says that `Next` takes a stuttering step.
    pub fn step_label_count(&self) -> usize {
        self.step_labels.len() + usize::from(!self.repeats.is_empty())
    }

    /// For each liveness property, what a behaviour satisfies that breaks it.
    pub fn violations(&self) -> Vec<Ltl> {
        self.liveness.iter().map(|it| Ltl::And([&self.assumed[..], &[!it.formula.clone()]].concat())).collect()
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
            } else if !(m.world.model.properties.is_empty() && m.world.model.ctl.is_empty()) {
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
                Ok(formula) if !formula.is_fairness() && !m.world.model.ctl.is_empty() => {
                    return Err(unsupported(m, &part, branching::ONLY_FAIRNESS));
                }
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
        instances(m, property, &Scope::default(), &mut all)?;
        if !all.iter().any(|(part, _)| part.has(Traits::TEMPORAL)) {
            let reach = if all.is_empty() { Reach::Nothing } else { Reach::InitialStates };
            self.shallow.push((name.to_owned(), property.bare().span, reach));
        }
        for (part, scope) in all {
            let named = |term: &Term| Property { name: name.to_owned(), predicate: scope.close(term) };
            let is_state = |term: &Term| !term.has(Traits::TEMPORAL | Traits::NEXT);
            match (boxed_step(&part), part.as_op(Builtin::Always)) {
                (Some((_, step)), _) => self.on_steps.push(named(step)),
                (_, Some([inner])) if is_state(inner) => self.invariants.push(named(inner)),
                _ if is_state(&part) => self.initially.push(named(&part)),
                _ if !part.has(Traits::TEMPORAL) => {
                    let form = m.world.model.language.either("[][A]_vars", "always(A.orKeep(vars))");
                    return Err(unsupported(
                        m,
                        part.bare(),
                        &format!("an action is not a property: to say it of every step, write `{form}`"),
                    ));
                }
                _ => formulas.push(self.formula(m, &part, &scope, &mut fairness)?),
            }
        }
        if !formulas.is_empty() {
            if let Some(fault) = self.unusable_fairness.take() {
                return Err(m.rethrow(fault));
            }
            self.liveness.push(Liveness {
                name: name.to_owned(),
                span: property.bare().span,
                formula: Ltl::And(formulas),
                fairness,
            });
        }
        Ok(())
    }
}
