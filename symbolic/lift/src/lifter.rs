//! The state of a translation, and the failures that it notes.

use primed_interp::{Machine, Slot, Term};
use primed_logic::{Expr, Sort, System, Var};
use primed_model::{Collections, Language};
use primed_text::Span;
use rustc_hash::FxHashMap;

use crate::constants::Constants;
use crate::pattern::Pattern;
use crate::value::Val;

/// Lower numbers are for the variables of a formula that is compared with others.
const FIRST_VARIABLE: u32 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The spec has no value there. The text says what goes wrong.
    Undefined(&'static str),
    /// The text names what has no translation.
    Unsupported(&'static str),
    /// It never holds, for a reason that the solver cannot see.
    Impossible,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub condition: Expr,
    pub span: Span,
    pub cause: Cause,
}

/// The value of a shared term, with the values of the slots that it was evaluated for.
pub struct Memo {
    pub slots: Vec<Option<Val>>,
    pub value: Val,
    pub failures: Vec<Failure>,
}

pub struct Lifter<'a> {
    pub m: &'a mut Machine,
    pub system: System,
    pub constants: Constants,
    /// The value of each variable, and its primed value, as far as they are known.
    pub current: Vec<Option<Val>>,
    pub next: Vec<Option<Val>>,
    pub is_primed: bool,
    /// Whether variables are getting their first values, so that reading one twice may give two answers.
    pub is_starting: bool,
    pub slots: FxHashMap<Slot, Val>,
    pub memos: FxHashMap<Term, Memo>,
    /// The terms that were evaluated, each with the values that its slots first had.
    pub met: Vec<(Term, Vec<(Slot, Val)>)>,
    pub seen: rustc_hash::FxHashSet<Term>,
    /// A term that has this value instead of its own, while words are collected.
    pub stand_in: Option<(Term, Val)>,
    pub failures: Vec<Failure>,
    /// Of the term that is being evaluated.
    pub span: Span,
    pub depth: usize,
    pub work: usize,
    /// The patterns that something was chosen from.
    pub orders: Vec<Pattern>,
    variables: u32,
}

impl<'a> Lifter<'a> {
    pub fn new(m: &'a mut Machine, span: Span) -> Self {
        let unknown = vec![None; m.world.model.program.variables.len()];
        Self {
            m,
            system: System::default(),
            constants: Constants::default(),
            current: unknown.clone(),
            next: unknown,
            is_primed: false,
            is_starting: false,
            slots: FxHashMap::default(),
            memos: FxHashMap::default(),
            met: Vec::new(),
            seen: Default::default(),
            stand_in: None,
            failures: Vec::new(),
            span,
            depth: 0,
            work: 0,
            orders: Vec::new(),
            variables: FIRST_VARIABLE,
        }
    }

    pub fn language(&self) -> Language {
        self.m.world.model.language
    }

    /// Whether tuples, records and sequences are all functions.
    pub fn has_one_collection(&self) -> bool {
        self.m.world.model.rules.collections == Collections::Functions
    }

    pub fn fresh(&mut self, sort: Sort) -> Var {
        self.variables += 1;
        Var { id: self.variables, sort }
    }

    pub fn fresh_all(&mut self, sorts: &[Sort]) -> Vec<Var> {
        sorts.iter().map(|sort| self.fresh(sort.clone())).collect()
    }

    /// Whether it has only constants for symbols.
    pub fn is_rigid(&self, expr: &Expr) -> bool {
        expr.horizon <= self.constants.symbols
    }

    pub fn fail_if(&mut self, condition: Expr, cause: Cause) {
        if !condition.is_false() {
            self.failures.push(Failure { condition, span: self.span, cause });
        }
    }

    pub fn require(&mut self, condition: &Expr, otherwise: &'static str) {
        self.fail_if(condition.not(), Cause::Undefined(otherwise));
    }

    pub fn unsupported<T: Default>(&mut self, what: &'static str) -> T {
        self.fail_if(Expr::bool(true), Cause::Unsupported(what));
        T::default()
    }

    /// Does work whose failures count only for values of the variables that satisfy the guard.
    pub fn under<T>(&mut self, vars: &[Var], guard: &Expr, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.failures.len();
        let result = work(self);
        for failure in self.failures.split_off(before) {
            let condition = Expr::exists(vars, &guard.and(&failure.condition));
            self.failures.extend((!condition.is_false()).then_some(Failure { condition, ..failure }));
        }
        result
    }

    /// The result of some work, and apart from the others its failures.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Failure>) {
        let before = self.failures.len();
        let result = work(self);
        (result, self.failures.split_off(before))
    }

    pub fn binding<T>(&mut self, bindings: &[(Slot, Val)], work: impl FnOnce(&mut Self) -> T) -> T {
        let old: Vec<_> =
            bindings.iter().map(|(slot, value)| (*slot, self.slots.insert(*slot, value.clone()))).collect();
        let result = work(self);
        for (slot, value) in old.into_iter().rev() {
            match value {
                Some(value) => self.slots.insert(slot, value),
                None => self.slots.remove(&slot),
            };
        }
        result
    }
}
