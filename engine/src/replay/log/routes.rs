//! The step, cut down to one call of one action.

use std::cell::RefCell;
use std::rc::Rc;

use primed_explorer::complete_action;
use primed_interp::{
    Action, Aim, Arm, Assignee, Binder, Choices, Context, Detail, Flow, Form, Holds, Machine, Mode, Quantifier, Res,
    Slot, Term, hand_over,
};
use primed_model::{Builtin, DefId};
use primed_value::{Value, deep};

/// The parts of an action that are actions themselves.
fn parts(m: &mut Machine, term: &Term) -> Vec<Term> {
    match &term.form {
        Form::Named(_, _, body) | Form::Shared(body, _) | Form::Scope(_, body) | Form::After(_, body) => {
            vec![body.clone()]
        }
        Form::Bind(Quantifier::Exists | Quantifier::Pick, _, body) => vec![body.clone()],
        Form::Op(Builtin::And | Builtin::Or | Builtin::StepOrStutter | Builtin::ChangingStep, parts) => parts.clone(),
        Form::Op(Builtin::Implies, sides) => sides[1..].to_vec(),
        Form::If(_, then, otherwise) => vec![then.clone(), otherwise.clone()],
        Form::Case(arms, other) => arms.iter().map(|(_, body)| body).chain(other).cloned().collect(),
        Form::Match(_, arms) => arms.iter().map(|arm| arm.body.clone()).collect(),
        Form::Call(call) if !m.world.model.program[call.def].recursive => vec![m.unroll(call, term.span)],
        _ => Vec::new(),
    }
}

/// The steps of `term` that go through its part at this position, which `part` replaces.
fn through(term: &Term, at: usize, part: Term) -> Term {
    let pick = |own: usize| if own == at { part.clone() } else { Term::constant(false, term.span) };
    let form = match &term.form {
        Form::Named(def, args, _) => Form::Named(*def, args.clone(), part),
        Form::Scope(slot, _) => Form::Scope(*slot, part),
        Form::After(first, _) => Form::After(first.clone(), part),
        Form::Bind(quantifier, binders, _) => Form::Bind(*quantifier, binders.clone(), part),
        Form::Op(op @ (Builtin::And | Builtin::ChangingStep), parts) => {
            Form::Op(*op, [&parts[..at], &[part], &parts[at + 1..]].concat())
        }
        Form::Op(Builtin::Implies, sides) => Form::Op(Builtin::And, vec![sides[0].clone(), part]),
        Form::If(condition, ..) => {
            // As a guard, a condition must not assign.
            let holds = if at == 0 { condition.negated().negated() } else { condition.negated() };
            Form::Op(Builtin::And, vec![holds, part])
        }
        Form::Case(arms, other) => Form::Case(
            arms.iter().enumerate().map(|(own, (guard, _))| (guard.clone(), pick(own))).collect(),
            other.as_ref().map(|_| pick(arms.len())),
        ),
        Form::Match(subject, arms) => Form::Match(
            subject.clone(),
            arms.iter().enumerate().map(|(own, arm)| Arm { body: pick(own), ..*arm }).collect(),
        ),
        _ => return part,
    };
    Term::new(form, term.span)
}

/// Each term on the way down from the step, with the position of the next.
type Way = Vec<(Term, usize)>;

/// One call of an action.
pub struct Route {
    pub def: DefId,
    way: Way,
    call: Term,
    /// How many of the `names` are parameters. The others are chosen inside it.
    pub arity: usize,
    pub names: Vec<(String, Term)>,
}

/// Every call of an action in the step. A call under `\A` is none, since it is not made once.
pub fn routes(m: &mut Machine, next: &Term) -> Res<Vec<Route>> {
    fn visit(m: &mut Machine, term: &Term, way: &mut Way, all: &mut Vec<Route>) -> Res<()> {
        m.poll()?;
        if let Form::Named(def, args, body) = &term.form
            && !m.world.is_library(body.span)
        {
            let program = &m.world.model.program;
            let params = program[*def].params.iter().map(|param| program[*param].name.clone());
            // An operator that is passed as an argument is not among `args`.
            let mut names: Vec<_> =
                params.zip(args.clone()).filter(|_| args.len() == program[*def].params.len()).collect();
            let arity = names.len();
            chosen(m, body, &mut names);
            all.push(Route { def: *def, way: way.clone(), call: term.clone(), arity, names });
        }
        for (at, part) in parts(m, term).into_iter().enumerate().filter(|(_, part)| part.is_action()) {
            way.push((term.clone(), at));
            deep(|| visit(m, &part, way, all))?;
            way.pop();
        }
        Ok(())
    }
    let mut all = Vec::new();
    visit(m, next, &mut Vec::new(), &mut all).map(|()| all)
}

/// Whether every step of the term goes through all of its parts, within one definition.
fn is_straight(term: &Term) -> bool {
    matches!(
        term.form,
        Form::Shared(..) | Form::Scope(..) | Form::After(..) | Form::Bind(..) | Form::Op(Builtin::And, _)
    ) && term.is_action()
}

/// Adds the names that every step of a definition's body chooses a value for.
fn chosen(m: &mut Machine, term: &Term, names: &mut Vec<(String, Term)>) {
    if !is_straight(term) {
        return;
    }
    if let Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, _) = &term.form {
        for (name, slot) in binders[0].names.iter().zip(binders[0].target.slots()) {
            let local = &m.world.model.program[*name];
            names.push((local.name.clone(), Term::new(Form::Slot(*slot, Holds::Value), local.span)));
        }
    }
    parts(m, term).iter().for_each(|part| deep(|| chosen(m, part, names)));
}

/// The slot of each choice that an event has made, with the slot for the set of what it may have chosen.
type Narrowing = [(Slot, Slot)];

/// Makes a choice go through the event's candidates and test them, where it would go through its whole set.
fn narrowed(m: &Machine, term: Term, narrowing: &Narrowing) -> Term {
    let Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) = &term.form else { return term };
    let Binder { target: Assignee::One(slot), domain, names } = &binders[0] else { return term };
    let Some((_, candidates)) = narrowing.iter().find(|(chosen, _)| chosen == slot) else { return term };
    let read = |slot: &Slot, span| Term::new(Form::Slot(*slot, Holds::Value), span);
    let name = names.first().map_or(domain.span, |name| m.world.model.program[*name].span);
    let is_member = Term::op(Builtin::In, [read(slot, name), domain.clone()], domain.span);
    let binder = Binder { domain: read(candidates, domain.span), ..binders[0].clone() };
    let body = Term::op(Builtin::And, [is_member, body.clone()], body.span);
    Term::new(Form::Bind(Quantifier::Exists, vec![binder], body), term.span)
}

fn narrowed_within(m: &mut Machine, term: &Term, narrowing: &Narrowing) -> Term {
    let mut whole = term.clone();
    for (at, part) in parts(m, term).iter().enumerate().filter(|(_, part)| is_straight(part)) {
        whole = through(&whole, at, deep(|| narrowed_within(m, part, narrowing)));
    }
    narrowed(m, whole, narrowing)
}

/// The code of a route, for events that give some of its names.
pub struct Compiled {
    pub term: Term,
    action: Action,
    /// For each name that is given, the slot for its candidates, if they narrow a choice.
    slots: Vec<Option<Slot>>,
    arguments: Rc<RefCell<Vec<Vec<Value>>>>,
}

/// A step, with the values of the names that the event gives.
pub struct Taken {
    pub outcome: primed_interp::Outcome,
    pub arguments: Vec<Value>,
}

impl Route {
    /// `given` has the position of each name, and whether its candidates will be known.
    pub fn compile(&self, m: &mut Machine, given: &[(usize, bool)], detail: Detail) -> Compiled {
        let (mut narrowing, mut slots) = (Vec::new(), Vec::new());
        for (at, is_known) in given {
            let chosen = match self.names[*at].1.bare().form {
                Form::Slot(slot, _) if *is_known => Some((slot, m.new_slot_beside(Slot(0)))),
                _ => None,
            };
            narrowing.extend(chosen);
            slots.push(chosen.map(|(_, candidates)| candidates));
        }
        let call = narrowed_within(m, &self.call, &narrowing);
        // Without the definitions around it, the call names the step.
        let way = self.way.iter().filter(|(term, _)| !matches!(term.form, Form::Named(..)));
        let term = way.rfold(call, |part, (term, at)| narrowed(m, through(term, *at, part), &narrowing));
        let names: Vec<Term> = given.iter().map(|(at, _)| self.names[*at].1.clone()).collect();
        Compiled { slots, ..Compiled::of(m, term, &names, detail) }
    }
}

impl Compiled {
    /// What follows an action runs inside it, so the names still have their values at its end.
    pub fn of(m: &mut Machine, term: Term, names: &[Term], detail: Detail) -> Self {
        let (cx, arguments) = (Context::new(detail), Rc::<RefCell<Vec<Vec<Value>>>>::default());
        let codes: Vec<_> =
            names.iter().map(|name| m.compiler().value(name, Context { repeats: None, ..cx })).collect();
        let (noted, last) = (arguments.clone(), hand_over(Aim::Next, Flow::Continue));
        let end: Action = Rc::new(move |m| {
            let values = codes.iter().map(|code| code.run(m)).collect::<Res<_>>()?;
            noted.borrow_mut().push(values);
            last(m)
        });
        let action = complete_action(m, &term, Mode::new(Aim::Next, Choices::Every, cx), end);
        Self { term, action, slots: Vec::new(), arguments }
    }

    /// Leaves the state loaded, and the candidates bound.
    pub fn take(&self, m: &mut Machine, from: &[Value], candidates: &[Option<Value>]) -> Res<Vec<Taken>> {
        m.load(from, None);
        for (slot, set) in self.slots.iter().zip(candidates) {
            slot.zip(set.clone()).into_iter().for_each(|(slot, set)| m.bind(slot, set));
        }
        let (outcomes, arguments) = (m.outcomes_of(&self.action), self.arguments.take());
        Ok(outcomes?.into_iter().zip(arguments).map(|(outcome, arguments)| Taken { outcome, arguments }).collect())
    }
}
