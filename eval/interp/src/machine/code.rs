//! The forms that compiled code takes, and the code that several places share.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use primed_value::Value;
use rustc_hash::FxHashMap;

use super::call_memo::CallMemo;
use super::{Machine, Res, Stamp};
use crate::term::{Procedure, Slot, Term};

pub type Run<T> = Rc<dyn Fn(&mut Machine) -> Res<T>>;

pub type Test = Run<bool>;

pub type Count = Run<u64>;

#[derive(Clone)]
pub enum Code {
    Const(Value),
    Slot(Slot),
    Run(Run<Value>),
}

impl Code {
    pub fn new(run: impl Fn(&mut Machine) -> Res<Value> + 'static) -> Self {
        Self::Run(Rc::new(run))
    }

    #[inline(always)]
    pub fn run(&self, m: &mut Machine) -> Res<Value> {
        match self {
            Self::Run(run) => run(m),
            Self::Const(value) => Ok(value.clone()),
            Self::Slot(slot) => Ok(m.cell(*slot).value.clone()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Detail {
    Bare,
    /// Records which actions and definitions are being evaluated, for reports.
    Traced,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    Value,
    Lazy,
}
/// The code of the terms that more than one place uses.
#[derive(Default)]
pub struct Compiled {
    pub shared: FxHashMap<(Term, Detail, Wanted), Code>,
    pub cells: FxHashMap<(Term, Wanted), Slot>,
    pub tests: FxHashMap<(Term, Detail), Test>,
    pub counts: FxHashMap<(Term, Detail), Count>,
    pub points: FxHashMap<(Term, Detail), Point>,
    pub functions: FxHashMap<(*const Procedure, Detail), Rc<Callee>>,
}
/// Evaluates a function at one key.
pub type Point = Rc<dyn Fn(&mut Machine, &Value) -> Res<Value>>;

/// The points of a table that are known, after the stamps of what they came from.
pub type Points = RefCell<([Stamp; 3], FxHashMap<Value, Value>)>;
/// The code of a function, compiled when it is first called.
pub struct Callee {
    pub function: Rc<Procedure>,
    pub detail: Detail,
    pub value: OnceCell<Code>,
    pub count: OnceCell<Count>,
    /// Of its values, and of its counts.
    pub points: [Points; 2],
    pub results: CallMemo,
}
