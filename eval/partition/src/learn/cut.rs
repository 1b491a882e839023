//! How a term follows from smaller ones.

use primed_explorer::membership_by_part;
use primed_interp::{
    Arm, Binder, Clause, Context, Detail, Form, Holds, Machine, Quantifier, Slot, Term, Traits, variable_bit,
};
use primed_model::{Builtin, Evaluation};
use primed_value::{Function, ShapeId, Value};

use super::piece::Sense;
use crate::groups::{conjuncts, may_branch};

pub enum Cut {
    /// The term's own form says which term it comes to: a conditional, a match, a scope or an `After`.
    Branches,
    Same(Term),
    /// The values of some terms, one after another, and the term that has names for them.
    Let(Vec<(Slot, Term)>, Term),
    /// It has the decisive truth if one of the parts does. Of an action, the steps of all.
    Junction(bool, Vec<Term>),
    Quantified(bool, Binder, Term),
    Fold(Fold),
    /// The first element of a set.
    First(Term),
    Member(Term, Term),
    /// A set, by whether each element is in it.
    Elements(Elements),
    /// A function, by its value at each key.
    Points(Binder, Term),
    /// A record, by its fields.
    Fields(Vec<(Value, Term)>),
    /// An action after its guard.
    Guarded(Term, Term),
    /// An action that only gives variables values.
    Writes(Vec<(ShapeId, Term)>),
}

pub enum Elements {
    Filter(Binder, Term),
    Map(Vec<Binder>, Term),
    Union(Vec<Term>),
}

pub struct Fold {
    /// `FoldSet`, `FoldLeft` or `FoldRight`.
    pub op: Builtin,
    pub items: Term,
    pub start: Term,
    pub sum: Slot,
    pub item: Slot,
    pub body: Term,
}

/// Cuts one term. The machine has a state in which that read too much, and what it finds there is only a hint.
pub struct Cutter<'a> {
    pub m: &'a mut Machine,
    pub term: &'a Term,
}

/// The variable and the value of `x' = e`, where `e` needs no other primed variable.
fn assignment(term: &Term) -> Option<(usize, &Term)> {
    let (variable, value) = match &term.form {
        Form::Assign(variable, value) => (*variable, value),
        Form::Op(Builtin::Eq, sides) if let Form::Next(variable) = sides[0].bare().form => (variable, &sides[1]),
        _ => return None,
    };
    (!value.has(Traits::NEXT)).then_some((variable, value))
}

/// Whether it is a set that is made of others, element by element.
fn is_combination(term: &Term) -> bool {
    use Builtin::*;
    let is_made = matches!(
        term.bare().form,
        Form::Bind(Quantifier::Filter | Quantifier::SetMap, ..) | Form::Op(Union | Intersect | Difference, _)
    );
    is_made && !term.is_rigid()
}

impl Cutter<'_> {
    pub fn cut(&mut self, sense: Sense) -> Option<Cut> {
        let span = self.term.span;
        match &self.term.form {
            _ if sense == Sense::Action => self.action(),
            Form::If(..) | Form::Case(..) | Form::Match(..) | Form::After(..) | Form::Scope(..) => Some(Cut::Branches),
            Form::Shared(inner, _) | Form::Table(_, inner) => Some(Cut::Same(inner.clone())),
            Form::Call(call) => Some(Cut::Same(self.m.unroll(call, span))),
            _ if let Sense::Write(shape) = sense => self.write(shape).or_else(|| self.hoisted()),
            Form::Bind(Quantifier::Function, binders, body) if sense == Sense::Errors && binders.len() == 1 => {
                Some(Cut::Points(binders[0].clone(), body.clone()))
            }
            Form::Bind(quantifier, binders, body) => self.bound(*quantifier, binders, body),
            Form::Op(op, args) => self.operation(*op, args).or_else(|| self.hoisted()),
            _ => self.hoisted(),
        }
    }

    fn op(&self, op: Builtin, args: impl Into<Vec<Term>>) -> Term {
        Term::op(op, args, self.term.span)
    }

    fn form(&self, form: Form) -> Term {
        Term::new(form, self.term.span)
    }

    fn truth(&self, truth: bool) -> Term {
        Term::constant(truth, self.term.span)
    }

    fn after(&self, first: &[Term], body: Term) -> Cut {
        Cut::Same(self.form(Form::After(first.to_vec(), body)))
    }

    /// A quantifier over a set, with a body for its element.
    fn over(&mut self, quantifier: Quantifier, set: &Term, body: impl FnOnce(&Self, Term) -> Term) -> Term {
        let (binder, element) = self.m.compiler().fresh_binder(set, self.term);
        self.form(Form::Bind(quantifier, vec![binder], body(self, element)))
    }

    fn name(&mut self) -> (Slot, Term) {
        let (binder, name) = self.m.compiler().fresh_binder(self.term, self.term);
        (binder.target.slots()[0], name)
    }

    /// Its value in the state at hand, which may be a place.
    fn sample(&mut self, term: &Term) -> Option<Value> {
        let code = self.m.compiler().lazy(term, Context::new(Detail::Bare).within(&term.info.free));
        self.m.quietly(|m| code.run(m))
    }

    /// Whether it is made of several parts of the state, and is better read by what needs it.
    fn is_divided(&mut self, term: &Term) -> bool {
        match term.has(Traits::PLACE).then(|| self.sample(term)).flatten() {
            Some(Value::Place(place)) => !self.m.packed.is_undivided(place.shape()),
            sample => sample.is_some_and(|value| value.is_lazy()),
        }
    }

    fn bound(&mut self, quantifier: Quantifier, binders: &[Binder], body: &Term) -> Option<Cut> {
        let (binder, body) = (binders[0].clone(), body.clone());
        Some(match quantifier {
            Quantifier::Forall | Quantifier::Exists => Cut::Quantified(quantifier == Quantifier::Exists, binder, body),
            Quantifier::Choose => Cut::First(self.form(Form::Bind(Quantifier::Filter, vec![binder], body))),
            Quantifier::Filter => Cut::Elements(Elements::Filter(binder, body)),
            Quantifier::SetMap => Cut::Elements(Elements::Map(binders.to_vec(), body)),
            Quantifier::Pick | Quantifier::Function => return None,
        })
    }

    fn subset(&mut self, small: &Term, large: &Term) -> Term {
        self.over(Quantifier::Forall, small, |own, element| own.op(Builtin::In, [element, large.clone()]))
    }

    fn operation(&mut self, op: Builtin, args: &[Term]) -> Option<Cut> {
        use Builtin::*;
        Some(match (op, args) {
            (And | Or, _) => Cut::Junction(op == Or, args.to_vec()),
            (Implies, [premise, conclusion]) => {
                Cut::Same(self.form(Form::If(premise.clone(), conclusion.clone(), self.truth(true))))
            }
            (Force, [inner]) => Cut::Same(inner.clone()),
            (NotEq | NotIn, _) => Cut::Same(self.op(if op == NotEq { Eq } else { In }, args).negated()),
            (Eq, [left, right]) => return self.equation(left, right),
            (In, [item, set]) if let Some(parts) = membership_by_part(self.m, item, set, self.term.span) => {
                Cut::Same(parts)
            }
            (In, [item, set]) if let Some([base]) = set.as_op(PowerSet) => {
                Cut::Same(self.op(SubsetEq, [item.clone(), base.clone()]))
            }
            (In, [item, set]) if is_combination(set) => Cut::Member(item.clone(), set.clone()),
            (SubsetEq, [small, large]) => {
                let body = self.subset(small, large);
                self.after(args, body)
            }
            (Union, _) => Cut::Elements(Elements::Union(args.to_vec())),
            (Intersect | Difference, [left, right]) => {
                let test = if op == Intersect { In } else { NotIn };
                let body = self.over(Quantifier::Filter, left, |own, element| own.op(test, [element, right.clone()]));
                self.after(&args[1..], body)
            }
            (Cardinality, [set]) => {
                let ((sum, so_far), (item, _)) = (self.name(), self.name());
                let [start, one] = [0, 1].map(|number| Term::constant(Value::Int(number), self.term.span));
                Cut::Fold(Fold { op: FoldSet, items: set.clone(), start, sum, item, body: self.op(Add, [so_far, one]) })
            }
            (FoldSet | FoldLeft, [step, start, items]) | (FoldRight, [step, items, start]) => {
                let Form::Lambda(params, body) = &step.form else { return None };
                let (sum, item) = if op == FoldRight { (params[1], params[0]) } else { (params[0], params[1]) };
                Cut::Fold(Fold { op, items: items.clone(), start: start.clone(), sum, item, body: body.clone() })
            }
            (Domain | Apply, [function, key @ ..])
                if let Form::Bind(Quantifier::Function, binders, body) = &function.bare().form
                    && let [binder] = &binders[..]
                    && let [slot] = binder.target.slots() =>
            {
                let [key] = key else { return Some(self.after(args, binder.domain.clone())) };
                let is_key = self.op(In, [self.form(Form::Slot(*slot, Holds::Value)), binder.domain.clone()]);
                let is_strict = self.m.world.model.rules.evaluation == Evaluation::Strict;
                let point = self.form(Form::Case(vec![(is_key, body.clone())], None));
                Cut::Let(
                    vec![(*slot, key.clone())],
                    self.form(Form::After(args[..usize::from(is_strict)].to_vec(), point)),
                )
            }
            _ => return None,
        })
    }

    fn equation(&mut self, left: &Term, right: &Term) -> Option<Cut> {
        use Builtin::*;
        let sides = [left.clone(), right.clone()];
        let is_built =
            |side: &Term| matches!(side.bare().form, Form::Bind(Quantifier::Function, ..)) && !side.is_rigid();
        sides.iter().any(|side| is_combination(side) || is_built(side) || self.is_divided(side)).then_some(())?;
        let sample = self.sample(left).and_then(|sample| self.m.quietly(|m| m.force(sample)))?;
        let parts = if sample.is_set() {
            [self.subset(left, right), self.subset(right, left)]
        } else {
            Function::of(&sample)?;
            let keys = sides.clone().map(|side| self.op(Domain, [side]));
            let at = |own: &Self, key: Term| own.op(Eq, sides.clone().map(|side| own.op(Apply, [side, key.clone()])));
            [self.op(Eq, keys.clone()), self.over(Quantifier::Forall, &keys[0], at)]
        };
        Some(self.after(&sides, self.op(And, parts)))
    }

    /// Names the operands that depend on the state, so that what is left reads little.
    fn hoisted(&mut self) -> Option<Cut> {
        let mut named = Vec::new();
        let mut hoist = |own: &mut Self, term: &Term| {
            let is_free = term.info.free.iter().all(|slot| own.term.info.free.contains(slot));
            if term.is_rigid() || !is_free || matches!(term.form, Form::Lambda(..)) {
                return term.clone();
            }
            // Of a divided part, only the key that leads to it.
            let (outer, inner) = match term.as_op(Builtin::Apply) {
                _ if !own.is_divided(term) => (None, term),
                Some([whole, key]) if !key.is_rigid() => (Some(whole), key),
                _ => return term.clone(),
            };
            let (slot, name) = own.name();
            named.push((slot, inner.clone()));
            outer.map_or(name.clone(), |whole| own.op(Builtin::Apply, [whole.clone(), name]))
        };
        let term = self.term;
        let mut all = |own: &mut Self, terms: &[Term]| terms.iter().map(|term| hoist(own, term)).collect::<Vec<_>>();
        let form = match &term.form {
            // These do not simply evaluate their operands.
            Form::Op(Builtin::Enabled | Builtin::Evaluates | Builtin::AssertError | Builtin::Mapped, _) => return None,
            _ if term.has(Traits::NEXT) => return None,
            Form::Op(op, args) => Form::Op(*op, all(self, args)),
            Form::Record(like, fields) => Form::Record(like.clone(), all(self, fields)),
            Form::Variant(tag, payload) => Form::Variant(*tag, all(self, std::slice::from_ref(payload)).remove(0)),
            Form::Except(base, clauses) if let [Clause { path, old, value }] = &clauses[..] => {
                let (base, path) = (all(self, std::slice::from_ref(base)).remove(0), all(self, path));
                let before = path.iter().fold(base.clone(), |whole, key| self.op(Builtin::Apply, [whole, key.clone()]));
                let (slot, name) = self.name();
                named.extend(value.info.free.contains(old).then_some((*old, before)));
                named.push((slot, value.clone()));
                let rest = self.form(Form::Except(base, vec![Clause { path, old: *old, value: name }]));
                let is_smaller =
                    named.iter().any(|(_, term)| !term.is_rigid()) && !matches!(value.form, Form::Slot(..));
                return is_smaller.then_some(Cut::Let(named, rest));
            }
            Form::Except(base, clauses) if let [first @ .., last] = &clauses[..] => {
                let copy = |Clause { path, old, value }: &Clause| Clause {
                    path: path.clone(),
                    old: *old,
                    value: value.clone(),
                };
                let mut clauses: Vec<Clause> = first.iter().chain([last]).map(copy).collect();
                for Clause { path, value, .. } in &mut clauses {
                    (*path, *value) = (all(self, path), all(self, std::slice::from_ref(value)).remove(0));
                }
                Form::Except(base.clone(), clauses)
            }
            _ => return None,
        };
        (!named.is_empty()).then(|| Cut::Let(named, self.form(form)))
    }

    fn write(&mut self, shape: ShapeId) -> Option<Cut> {
        let (term, has_keys) = (self.term, self.m.packed.fixed_keys(shape).is_some());
        match &term.form {
            Form::Bind(Quantifier::Function, binders, body) if has_keys && binders.len() == 1 => {
                Some(Cut::Points(binders[0].clone(), body.clone()))
            }
            Form::Record(like, fields) if has_keys => Some(Cut::Fields(
                Function::of(like)?.entries().map(|(key, _)| key).zip(fields.iter().cloned()).collect(),
            )),
            Form::Var(_) | Form::Op(Builtin::Apply, _) if has_keys => {
                let (binder, key) =
                    self.m.compiler().fresh_binder(&Term::op(Builtin::Domain, [term.clone()], term.span), term);
                Some(Cut::Points(binder, self.op(Builtin::Apply, [term.clone(), key])))
            }
            // A few elements more or less are a patch, which leaves the others alone.
            Form::Op(Builtin::Union | Builtin::Difference, args)
                if args.iter().any(|arg| arg.as_op(Builtin::Set).is_some()) =>
            {
                None
            }
            _ if self.m.packed.members(shape).is_some() && (is_combination(term) || self.is_divided(term)) => {
                Some(Cut::Elements(Elements::Union(vec![term.clone()])))
            }
            _ => None,
        }
    }

    /// The first conjunct that is no assignment goes before those that are.
    fn action(&mut self) -> Option<Cut> {
        let all = conjuncts(self.term);
        let (mut assigned, mut values) = (0, Vec::new());
        for (variable, value) in all.iter().map_while(assignment) {
            if assigned & variable_bit(variable) != 0 {
                return None;
            }
            assigned |= variable_bit(variable);
            if !matches!(value.bare().form, Form::Var(same) if same == variable) {
                values.push((variable, value.clone()));
            }
        }
        let (before, rest) = all.split_at(assigned.count_ones() as usize);
        let Some((first, rest)) = rest.split_first() else {
            let writes = values.into_iter().map(|(variable, value)| Some((self.m.packed.roots[variable]?, value)));
            let is_whole = before.len() == self.m.world.model.state.len();
            return is_whole.then(|| writes.collect::<Option<_>>().map(Cut::Writes))?;
        };
        if let Form::Call(call) = &first.form
            && first.is_action()
        {
            let body = self.m.unroll(call, first.span);
            return Some(Cut::Same(self.op(Builtin::And, [before, &[body], rest].concat())));
        }
        if values.is_empty() && rest.is_empty() && before.is_empty() && first.is_action() {
            return self.alternatives(first);
        }
        let with = |own: &Self, body: &Term| own.op(Builtin::And, [before, std::slice::from_ref(body), rest].concat());
        let is_plain = |term: &Term| !term.has(Traits::NEXT);
        let moved = match &first.form {
            _ if is_plain(first) && before.is_empty() => {
                return Some(Cut::Guarded(first.clone(), self.op(Builtin::And, rest)));
            }
            _ if is_plain(first) => self.op(Builtin::And, [std::slice::from_ref(first), before, rest].concat()),
            _ if !first.is_action() || !may_branch(self.m, before) => return None,
            Form::Op(Builtin::Or, parts) => {
                self.op(Builtin::Or, parts.iter().map(|part| with(self, part)).collect::<Vec<_>>())
            }
            Form::Op(Builtin::In, sides) if let Some(choice) = self.choice(sides, assigned, with) => choice,
            Form::Bind(quantifier @ (Quantifier::Exists | Quantifier::Pick), binders, body)
                if rest.iter().all(|term| !term.info.free.contains(&binders[0].target.slots()[0])) =>
            {
                self.form(Form::Bind(*quantifier, binders.clone(), with(self, body)))
            }
            Form::If(condition, then, otherwise) => {
                self.form(Form::If(condition.clone(), with(self, then), with(self, otherwise)))
            }
            Form::Case(arms, other) => {
                let arms = arms.iter().map(|(guard, body)| (guard.clone(), with(self, body))).collect();
                self.form(Form::Case(arms, other.as_ref().map(|other| with(self, other))))
            }
            Form::Match(subject, arms) => {
                let arms =
                    arms.iter().map(|arm| Arm { tag: arm.tag, payload: arm.payload, body: with(self, &arm.body) });
                self.form(Form::Match(subject.clone(), arms.collect()))
            }
            _ => return None,
        };
        // The assignments came first, so they fail even where what follows is false.
        let values: Vec<Term> = values.into_iter().map(|(_, value)| value).collect();
        Some(Cut::Guarded(self.form(Form::After(values, self.truth(true))), moved))
    }

    /// `x' \in S` as `\E v \in S : x' = v`.
    fn choice(&mut self, sides: &[Term], assigned: u128, with: impl Fn(&Self, &Term) -> Term) -> Option<Term> {
        let Form::Next(variable) = sides[0].bare().form else { return None };
        let body = |own: &Self, value| with(own, &own.form(Form::Assign(variable, value)));
        (assigned & variable_bit(variable) == 0).then(|| self.over(Quantifier::Exists, &sides[1], body))
    }

    fn alternatives(&mut self, action: &Term) -> Option<Cut> {
        let is_plain = |term: &Term| !term.has(Traits::NEXT);
        let branches = match &action.form {
            Form::Op(Builtin::Or, parts) => return Some(Cut::Junction(true, parts.clone())),
            Form::Op(Builtin::In, sides) => return self.choice(sides, 0, |_, body| body.clone()).map(Cut::Same),
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) if is_plain(&binders[0].domain) => {
                return Some(Cut::Quantified(true, binders[0].clone(), body.clone()));
            }
            Form::If(condition, ..) | Form::Match(condition, _) => is_plain(condition),
            Form::Case(arms, _) => arms.iter().all(|(guard, _)| is_plain(guard)),
            form => matches!(form, Form::Scope(..)),
        };
        branches.then(|| if action == self.term { Cut::Branches } else { Cut::Same(action.clone()) })
    }
}
