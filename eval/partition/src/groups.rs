//! Splits an action into alternatives, and a predicate into conjuncts, as far as that takes no state.

use primed_explorer::{Closed, membership_by_part};
use primed_interp::{
    Assignee, Binder, Context, Detail, Form, Holds, Lifetime, Machine, Quantifier, Slot, Term, Traits,
};
use primed_model::Builtin;
use primed_value::{Value, deep, listing};

pub type Bindings = Vec<(Slot, Value)>;

/// A quantifier over more is left whole.
const MOST_ELEMENTS: usize = 512;
/// Past about so many groups or clauses, the rest are left whole.
const MOST_PIECES: usize = 20_000;

/// One alternative of the next-state action.
#[derive(Clone)]
pub struct Group {
    pub conjuncts: Vec<Term>,
    pub bindings: Bindings,
}

/// The conjuncts of a term, in the order in which they are evaluated.
pub fn conjuncts(term: &Term) -> Vec<Term> {
    let (mut all, mut pending) = (Vec::new(), vec![term.clone()]);
    while let Some(term) = pending.pop() {
        match &term.form {
            Form::Named(_, _, body) | Form::Shared(body, Lifetime::Derived) => pending.push(body.clone()),
            Form::Op(Builtin::And | Builtin::ChangingStep, parts) => pending.extend(parts.iter().rev().cloned()),
            Form::After(first, body) if !matches!(body.form, Form::Const(_)) => {
                all.push(Term::new(Form::After(first.clone(), Term::constant(true, term.span)), term.span));
                pending.push(body.clone());
            }
            _ => all.push(term),
        }
    }
    all
}

/// The value of a term that needs no more than these bindings, unless it fails.
pub fn constant(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)]) -> Option<Value> {
    let bound = |slot: &Slot| bindings.iter().rfind(|(own, _)| own == slot).map(|(_, value)| value.clone());
    match &term.bare().form {
        Form::Const(value) => Some(value.clone()),
        Form::Slot(slot, _) => bound(slot),
        _ if !term.is_rigid() || !term.info.free.iter().all(|slot| bound(slot).is_some()) => None,
        _ => {
            m.bind_all(bindings);
            let code = m.compiler().value(term, Context::new(Detail::Bare).within(&term.info.free));
            m.quietly(|m| code.run(m))
        }
    }
}

/// `None` if the element does not fit the pattern.
pub fn bound(m: &mut Machine, binder: &Binder, element: Value, outer: &[(Slot, Value)]) -> Option<Bindings> {
    m.quietly(|m| m.bind_target(&binder.target, element, binder.domain.span))?;
    let own = binder.target.slots().iter().map(|slot| (*slot, m.cell(*slot).value.clone()));
    Some(outer.iter().cloned().chain(own).collect())
}

/// The bindings for each element of a constant set.
pub fn instances(m: &mut Machine, binder: &Binder, outer: &[(Slot, Value)]) -> Option<Vec<Bindings>> {
    let set = constant(m, &binder.domain, outer)?;
    let elements: Vec<Value> = listing::elements(&set).ok()?.take(MOST_ELEMENTS + 1).collect();
    let is_few = elements.len() <= MOST_ELEMENTS;
    is_few.then(|| elements.into_iter().map(|element| bound(m, binder, element, outer)).collect())?
}

/// Whether a conjunct after these may branch. Once every variable has a value, it is only a condition.
pub fn may_branch(m: &Machine, before: &[Term]) -> bool {
    m.world.state_mask & !before.iter().fold(0, |all, conjunct| all | conjunct.info.assigns) != 0
}

/// Gives all the elements that a set in the state may have, if those are known.
pub type Candidates<'a> = &'a mut dyn FnMut(&mut Machine, &Term, &[(Slot, Value)]) -> Option<Vec<Value>>;

impl Group {
    fn with(&self, at: usize, terms: impl IntoIterator<Item = Term>, bindings: Bindings) -> Self {
        let mut conjuncts = self.conjuncts.clone();
        conjuncts.splice(at..=at, terms);
        Self { conjuncts, bindings }
    }

    fn split(&self, m: &mut Machine, at: usize, candidates: Candidates) -> Option<Vec<Self>> {
        let term = Some(&self.conjuncts[at]).filter(|term| term.is_action() && may_branch(m, &self.conjuncts[..at]))?;
        let is_new = |binder: &Binder| self.bindings.iter().all(|(slot, _)| !binder.target.slots().contains(slot));
        let mut all: Vec<Self> = match &term.form {
            Form::Op(Builtin::Or | Builtin::StepOrStutter, parts) => {
                parts.iter().map(|part| self.with(at, conjuncts(part), self.bindings.clone())).collect()
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) if is_new(&binders[0]) => {
                let (binder, mut body) = (&binders[0], conjuncts(body));
                let instances = instances(m, binder, &self.bindings).or_else(|| {
                    let Assignee::One(slot) = binder.target else { return None };
                    let element = Term::new(Form::Slot(slot, Holds::Value), term.span);
                    body.insert(0, Term::op(Builtin::In, [element, binder.domain.clone()], term.span));
                    let all = candidates(m, &binder.domain, &self.bindings)?;
                    all.into_iter().map(|element| bound(m, binder, element, &self.bindings)).collect()
                })?;
                instances.into_iter().map(|bindings| self.with(at, body.clone(), bindings)).collect()
            }
            _ => return None,
        };
        // What comes before may still fail.
        if all.is_empty() {
            all.push(self.cut_short(at));
        }
        Some(all)
    }

    fn cut_short(&self, at: usize) -> Self {
        let end = Term::constant(false, self.conjuncts[at].span);
        Self { conjuncts: [&self.conjuncts[..at], &[end]].concat(), bindings: self.bindings.clone() }
    }

    pub fn closed(&self, term: Term) -> Closed {
        closed(term, &self.bindings)
    }
}

/// The term with the bindings that it needs.
pub fn closed(term: Term, bindings: &[(Slot, Value)]) -> Closed {
    let own = |slot: &Slot| bindings.iter().rfind(|(own, _)| own == slot).cloned();
    Closed { bindings: term.info.free.iter().filter_map(own).collect(), term }
}

/// Together they have the action's steps, and one of them fails wherever it does.
pub fn groups(m: &mut Machine, next: &Term, candidates: Candidates) -> Vec<Group> {
    let (mut all, mut pending) = (Vec::new(), vec![(Group { conjuncts: conjuncts(next), bindings: Vec::new() }, 0)]);
    while let Some((group, at)) = pending.pop() {
        if at == group.conjuncts.len() || all.len() + pending.len() > MOST_PIECES {
            all.push(group);
        } else if constant(m, &group.conjuncts[at], &group.bindings) == Some(Value::False) {
            all.extend(
                (!group.conjuncts[..at].iter().all(Term::is_rigid) || has_failure(m, &group, at))
                    .then(|| group.cut_short(at)),
            );
        } else if let Some(parts) = group.split(m, at, candidates) {
            pending.extend(parts.into_iter().rev().map(|part| (part, at)));
        } else {
            pending.push((group, at + 1));
        }
    }
    all
}

/// Whether one of the first so many conjuncts, which need no state, is not simply true.
fn has_failure(m: &mut Machine, group: &Group, count: usize) -> bool {
    group.conjuncts[..count].iter().any(|conjunct| constant(m, conjunct, &group.bindings) != Some(Value::True))
}

/// The conjuncts of a predicate, with one for each element of a constant set that it speaks of.
pub fn clauses(m: &mut Machine, predicate: &Closed) -> Vec<Closed> {
    fn add(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)], all: &mut Vec<Closed>) {
        for term in conjuncts(term) {
            match &term.form {
                _ if all.len() > MOST_PIECES || term.is_rigid() || term.has(Traits::IMPURE) => {}
                Form::Bind(Quantifier::Forall, binders, body)
                    if let Some(each) = instances(m, &binders[0], bindings) =>
                {
                    each.iter().for_each(|bindings| deep(|| add(m, body, bindings, all)));
                    continue;
                }
                Form::Op(Builtin::In, sides)
                    if let Some(parts) = membership_by_part(m, &sides[0], &sides[1], term.span) =>
                {
                    add(m, &parts, bindings, all);
                    continue;
                }
                _ => {}
            }
            all.push(closed(term, bindings));
        }
    }
    let mut all = Vec::new();
    add(m, &predicate.term, &predicate.bindings, &mut all);
    all
}
