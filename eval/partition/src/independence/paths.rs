//! What a term may read and write in any state, key by key. Where in doubt, it is more.

use primed_interp::{Clause, Form, Machine, Quantifier, Slot, Term, Traits, variable_bit};
use primed_model::Builtin;
use primed_value::{Value, deep, order};
use rustc_hash::FxHashSet;

use crate::groups::constant;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// Of a function, or an element of a set.
    Known(Value),
    Any,
    /// Which keys a function has.
    Domain,
}

/// A variable or a part of one, with all that is in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Path {
    pub variable: usize,
    keys: Vec<Key>,
}

impl Path {
    fn whole(variable: usize) -> Self {
        Self { variable, keys: Vec::new() }
    }

    fn at(&self, key: Key) -> Self {
        Self { variable: self.variable, keys: [&self.keys[..], &[key]].concat() }
    }

    /// Keys that cannot be compared overlap, since one makes it an error to look for the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let agree = |keys: (&Key, &Key)| match keys {
            (Key::Known(a), Key::Known(b)) => order::equal(a, b).unwrap_or(true),
            (a, b) => (*a == Key::Domain) == (*b == Key::Domain),
        };
        self.variable == other.variable && self.keys.iter().zip(&other.keys).all(agree)
    }
}

pub struct Tracker<'a> {
    m: &'a mut Machine,
    bindings: &'a [(Slot, Value)],
    /// The names that stand for the old value in an update.
    aliases: Vec<(Slot, Path)>,
    seen: FxHashSet<Term>,
    pub reads: FxHashSet<Path>,
    pub writes: FxHashSet<Path>,
}

impl<'a> Tracker<'a> {
    pub fn new(m: &'a mut Machine, bindings: &'a [(Slot, Value)]) -> Self {
        let (aliases, seen, reads, writes) = Default::default();
        Self { m, bindings, aliases, seen, reads, writes }
    }

    fn key(&mut self, term: &Term) -> Key {
        self.read(term);
        constant(self.m, term, self.bindings).filter(|key| key.require_storable().is_ok()).map_or(Key::Any, Key::Known)
    }

    /// The part of the state that a term stands for. A primed variable has what it had, but for what is written.
    fn path(&mut self, term: &Term) -> Option<Path> {
        match &term.bare().form {
            Form::Var(variable) | Form::Next(variable) => Some(Path::whole(*variable)),
            Form::Slot(slot, _) => self.aliases.iter().rfind(|(own, _)| own == slot).map(|(_, path)| path.clone()),
            Form::Op(Builtin::Apply, args) => self.path(&args[0]).map(|whole| whole.at(self.key(&args[1]))),
            _ => None,
        }
    }

    fn read_all(&mut self) {
        self.reads.extend((0..self.m.cur.values.len()).map(Path::whole));
    }

    pub fn read(&mut self, term: &Term) {
        let has_alias = term.info.free.iter().any(|slot| self.aliases.iter().any(|(own, _)| own == slot));
        if has_alias || (term.has(Traits::STATE | Traits::NEXT) && self.seen.insert(term.clone())) {
            deep(|| self.read_here(term.bare()));
        }
    }

    fn read_here(&mut self, term: &Term) {
        let path = match &term.form {
            _ if let Some(path) = self.path(term) => path,
            Form::Op(Builtin::In | Builtin::NotIn, args) if let Some(set) = self.path(&args[1]) => {
                set.at(self.key(&args[0]))
            }
            Form::Op(Builtin::Domain, args) if let Some(whole) = self.path(&args[0]) => whole.at(Key::Domain),
            Form::HasKeys(whole, keys) if let Some(whole) = self.path(whole) => {
                self.read(keys);
                whole.at(Key::Domain)
            }
            Form::Assign(variable, value) => {
                self.read(value);
                Path::whole(*variable)
            }
            Form::Call(call) if !self.m.world.model.program[call.def].recursive => {
                let body = self.m.unroll(call, term.span);
                return term
                    .form
                    .children()
                    .into_iter()
                    .filter(|arg| !matches!(arg.bare().form, Form::Var(_)))
                    .chain([&body])
                    .for_each(|part| self.read(part));
            }
            Form::Call(call) => {
                // The body is one term for all calls, in which the parameters have no value.
                match call.function.as_ref().map(|function| self.m.body_of(function)) {
                    Some(body) => self.read(&body),
                    None => self.read_all(),
                }
                return term.form.children().into_iter().for_each(|arg| self.read(arg));
            }
            form => return form.children().into_iter().for_each(|child| self.read(child)),
        };
        self.reads.insert(path);
    }

    pub fn action(&mut self, term: &Term) {
        if !term.is_action() {
            return self.read(term);
        }
        deep(|| match &term.bare().form {
            Form::Assign(variable, value) => self.write(&Path::whole(*variable), value),
            Form::Op(Builtin::Eq, sides) if let Form::Next(variable) = sides[0].bare().form => {
                self.write(&Path::whole(variable), &sides[1])
            }
            Form::Op(Builtin::And | Builtin::Or | Builtin::StepOrStutter | Builtin::ChangingStep, parts) => {
                parts.iter().for_each(|part| self.action(part));
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, _, _)
            | Form::If(..)
            | Form::Case(..)
            | Form::Match(..)
            | Form::After(..)
                if let Some((conditions, branches)) = branches(term.bare()) =>
            {
                conditions.into_iter().for_each(|condition| self.read(condition));
                branches.into_iter().for_each(|branch| self.action(branch));
            }
            Form::Op(Builtin::In | Builtin::SubsetEq, sides) if let Form::Next(variable) = sides[0].bare().form => {
                self.read(&sides[1]);
                self.writes.insert(Path::whole(variable));
            }
            _ => {
                self.read(term);
                let is_written =
                    |variable: &usize| term.has(Traits::RUN) || term.info.assigns & variable_bit(*variable) != 0;
                self.writes.extend((0..self.m.cur.values.len()).filter(is_written).map(Path::whole));
            }
        })
    }

    /// Notes what it takes to give a part of the state the value of a term.
    fn write(&mut self, place: &Path, value: &Term) {
        use Builtin::*;
        let is_old = match &value.bare().form {
            Form::Slot(..) => true,
            _ => !value.has(Traits::NEXT) && !place.keys.contains(&Key::Any),
        };
        deep(|| match &value.bare().form {
            _ if is_old && self.path(value).as_ref() == Some(place) && self.is_innermost(value) => {}
            Form::Except(base, clauses) => {
                self.write(place, base);
                for Clause { path, old, value } in clauses {
                    let inner = path.iter().fold(place.clone(), |inner, key| inner.at(self.key(key)));
                    // The update fails, or does nothing, if the key is not there.
                    self.reads.insert(inner.at(Key::Domain));
                    self.aliases.push((*old, inner.clone()));
                    self.write(&inner, value);
                    self.aliases.pop();
                }
            }
            Form::Op(Put, args) => {
                self.write(place, &args[0]);
                self.read(&args[2]);
                let key = self.key(&args[1]);
                self.writes.extend([place.at(key), place.at(Key::Domain)]);
            }
            Form::Op(Union | Difference, args)
                if let [base, more] = &args[..]
                    && let Some(elements) = more.as_op(Set) =>
            {
                self.write(place, base);
                for element in elements {
                    let key = self.key(element);
                    self.writes.insert(place.at(key));
                }
            }
            Form::If(..) | Form::Case(..) | Form::Match(..) | Form::After(..)
                if let Some((conditions, branches)) = branches(value.bare()) =>
            {
                conditions.into_iter().for_each(|condition| self.read(condition));
                branches.into_iter().for_each(|branch| self.write(place, branch));
            }
            _ => {
                self.read(value);
                self.writes.insert(place.clone());
            }
        })
    }

    /// Two old values may have the same path, with a key that is not known, and be different parts.
    fn is_innermost(&self, value: &Term) -> bool {
        !matches!(value.bare().form, Form::Slot(slot, _) if self.aliases.last().is_none_or(|(own, _)| *own != slot))
    }
}

/// What a term evaluates first, and the terms that it may then come to.
fn branches(term: &Term) -> Option<(Vec<&Term>, Vec<&Term>)> {
    Some(match &term.form {
        Form::If(condition, then, otherwise) => (vec![condition], vec![then, otherwise]),
        Form::Case(arms, other) => {
            (arms.iter().map(|arm| &arm.0).collect(), arms.iter().map(|arm| &arm.1).chain(other).collect())
        }
        Form::Match(subject, arms) => (vec![subject], arms.iter().map(|arm| &arm.body).collect()),
        Form::After(first, body) => (first.iter().collect(), vec![body]),
        Form::Bind(_, binders, body) => (binders.iter().map(|binder| &binder.domain).collect(), vec![body]),
        _ => return None,
    })
}
