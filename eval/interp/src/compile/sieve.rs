//! Leaves out the elements of a set in the state that cannot matter to a loop, so that the loop does not read them.
//!
//! The leading conjuncts of the loop's body say which elements matter. They are worked out once for each element and
//! each value of their inputs, which are their parts that do not depend on the element.

use std::cell::RefCell;

use primed_model::Builtin;
use primed_state::Selection;
use primed_text::Span;
use primed_value::{Kind, ShapeId, Value, deep, set};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Compiler, Context};
use crate::machine::code::{Code, Test};
use crate::machine::{Machine, Res};
use crate::term::{Assignee, Binder, Form, LOOP_COST, Slot, Term, Traits};

const MOST_SELECTIONS: usize = 1 << 12;

pub struct Sieve {
    /// The loop goes through the union of these.
    sets: Vec<Code>,
    matters: Test,
    names: Vec<Slot>,
    inputs: Vec<Code>,
    selections: RefCell<FxHashMap<SmallVec<[Value; 4]>, Selection>>,
}

/// Finds the conditions of a sieve, and their inputs.
struct Finder<'a> {
    own: &'a [Slot],
    names: Vec<Slot>,
    inputs: Vec<Term>,
}

impl Finder<'_> {
    /// Whether the term depends on the state only through inputs, which it then notes.
    fn separates(&mut self, term: &Term) -> bool {
        let is_own = |term: &Term| term.info.free.iter().any(|slot| self.own.contains(slot));
        if term.is_rigid() {
            self.names.extend(term.info.free.iter().filter(|slot| !self.own.contains(slot)));
            return true;
        }
        if term.has(Traits::NEXT | Traits::IMPURE | Traits::TEMPORAL) {
            return false;
        }
        match &term.bare().form {
            _ if !is_own(term) => {
                self.inputs.push(term.clone());
                term.info.cost < 4 * LOOP_COST
            }
            // All of a function or a set in the state would be read, where the element needs only one key.
            Form::Op(Builtin::Apply | Builtin::Nth, args) if !args[0].is_rigid() => false,
            Form::Op(Builtin::In | Builtin::NotIn, args) if args[1].has(Traits::PLACE) && !args[1].is_rigid() => false,
            Form::Op(Builtin::Enabled, _) => false,
            Form::Op(_, args) => args.iter().all(|arg| deep(|| self.separates(arg))),
            _ => false,
        }
    }

    /// Leading conjuncts that hold whenever `body` has the `wanted` truth. Returns whether they are all there is to it.
    fn prefix(&mut self, body: &Term, wanted: bool, prefix: &mut Vec<Term>) -> bool {
        let known = (self.names.len(), self.inputs.len());
        if self.separates(body) {
            prefix.push(if wanted { body.clone() } else { body.negated() });
            return true;
        }
        self.names.truncate(known.0);
        self.inputs.truncate(known.1);
        match (&body.bare().form, wanted) {
            (Form::Op(Builtin::And, parts), true) | (Form::Op(Builtin::Or, parts), false) => {
                parts.iter().all(|part| self.prefix(part, wanted, prefix))
            }
            (Form::Op(Builtin::Implies, parts), false) => {
                self.prefix(&parts[0], true, prefix) && self.prefix(&parts[1], false, prefix)
            }
            (Form::Op(Builtin::Not, parts), _) => self.prefix(&parts[0], !wanted, prefix),
            (Form::Op(Builtin::Or, parts), true) | (Form::Op(Builtin::And, parts), false) => {
                let alternative = |part: &Term| {
                    let mut own = Vec::new();
                    self.prefix(part, wanted, &mut own);
                    (!own.is_empty()).then(|| Term::junction(Builtin::And, &own))
                };
                if let Some(alternatives) = parts.iter().map(alternative).collect::<Option<Vec<_>>>() {
                    prefix.push(Term::op(Builtin::Or, alternatives, body.span));
                }
                false
            }
            _ => false,
        }
    }
}

impl Compiler<'_> {
    /// For a loop in which an element has an effect only if the body has the `wanted` truth.
    pub fn sieve(&mut self, binder: &Binder, body: &Term, wanted: bool, cx: Context) -> Option<Sieve> {
        if !binder.domain.has(Traits::PLACE)
            || binder.domain.has(Traits::IMPURE)
            || self.m.caches.budget == 0
            || cx.is_traced()
        {
            return None;
        }
        let (mut finder, mut prefix) =
            (Finder { own: binder.target.slots(), names: Vec::new(), inputs: Vec::new() }, Vec::new());
        finder.prefix(body, wanted, &mut prefix);
        let prefix = (!prefix.is_empty()).then(|| Term::junction(Builtin::And, &prefix))?;
        finder.names.sort_unstable();
        finder.names.dedup();
        // Only a union of plain parts is taken apart, so that nothing costly is evaluated twice.
        let sets = binder.domain.parts(Builtin::Union);
        sets.iter().all(|set| set.info.cost < LOOP_COST).then(|| Sieve {
            sets: sets.iter().map(|set| self.lazy(set, cx)).collect(),
            matters: self.test(&prefix, cx.within(binder.target.slots())),
            inputs: self.values(&finder.inputs, cx),
            names: finder.names,
            selections: RefCell::default(),
        })
    }
}

impl Sieve {
    /// At least the elements that can matter. `None` if the whole set is to be gone through.
    #[inline]
    pub fn sift(&self, m: &mut Machine, target: &Assignee, span: Span) -> Res<Option<Value>> {
        if m.packed.block(m.shifted).is_none() {
            return Ok(None);
        }
        let mut all = None;
        for set in &self.sets {
            let set = set.run(m)?;
            let set = match self.selected(m, &set, target, span)? {
                Some(selected) => selected,
                None => m.force(set)?,
            };
            all = match all {
                None => Some(set),
                Some(all) if let Ok(both) = set::union(&all, &set) => Some(both),
                Some(_) => return Ok(None),
            };
        }
        Ok(all)
    }

    /// What the selection is stored under. `None` if an input fails, which the loop may never come to.
    fn key(&self, m: &mut Machine, shape: ShapeId) -> Res<Option<SmallVec<[Value; 4]>>> {
        let mut key = SmallVec::from_iter([Value::from(shape.0 as usize)]);
        for name in &self.names {
            key.push(m.force(m.cell(*name).value.clone())?);
        }
        for input in &self.inputs {
            let value = input.run(m);
            let Ok(value) = m.catch(value)? else { return Ok(None) };
            key.push(value);
        }
        let is_fit =
            |value: &Value| !matches!(value.kind(), Some(Kind::Failed(_) | Kind::Rule(_) | Kind::Symbolic(..)));
        Ok(key.iter().all(is_fit).then_some(key))
    }

    fn selected(&self, m: &mut Machine, set: &Value, target: &Assignee, span: Span) -> Res<Option<Value>> {
        let bits = m.packed.plain_bit_set(set);
        let Some(shape) = bits.or_else(|| Some(m.packed.keys_in(set)?.0)) else { return Ok(None) };
        let (Some(key), Ok(mut selections)) = (self.key(m, shape)?, self.selections.try_borrow_mut()) else {
            return Ok(None);
        };
        if selections.len() >= MOST_SELECTIONS && !selections.contains_key(&key) {
            return Ok(None);
        }
        let selection = selections.entry(key).or_default();
        let matters = |m: &mut Machine, element| {
            let matters = m.bind_target(target, element, span).and_then(|()| (self.matters)(m));
            Ok(m.catch(matters)?.unwrap_or(true))
        };
        if bits.is_some() {
            while let Some(element) = m.packed.unsifted(shape, selection) {
                let matters = matters(m, element)?;
                m.packed.sift(shape, selection, matters);
            }
            return Ok(Some(m.packed.selected(set, shape, selection)));
        }
        while let Some((number, key)) = m.packed.unsifted_key(shape, selection) {
            let matters = matters(m, key)?;
            m.packed.sift_key(selection, number, matters);
        }
        Ok(m.packed.selected_keys(shape, selection))
    }
}
