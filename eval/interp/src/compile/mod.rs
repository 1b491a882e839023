//! From terms to closures.
//!
//! A term compiles to code for its value, to a test, to a count of the ways in which it is true, or to an
//! action. Whatever does not depend on the loop around it is evaluated once, when it is first needed.

pub mod action;
pub mod binder;

pub mod call;
pub mod choice;
pub mod collection;
pub mod constructor;
pub mod count;
pub mod enabled;
pub mod higher;
pub mod lazy;
pub mod naming;
pub mod probe;
pub mod run;
pub mod sieve;
pub mod test;
pub mod value;

use std::rc::Rc;

use primed_model::Evaluation;
use primed_value::{Value, deep};

use crate::machine::code::{Code, Detail, Test, Wanted};
use crate::machine::memo::{Memo, remembered};
use crate::machine::{Cell, Machine, Res};
use crate::term::{Form, LOOP_COST, Lifetime, NO_SLOT, Slot, Term, Traits};

#[derive(Clone, Copy)]
pub struct Context {
    pub detail: Detail,
    /// The innermost slot that changes between runs of this code. `None` if it runs only once.
    pub repeats: Option<Slot>,
}

impl Context {
    pub const fn new(detail: Detail) -> Self {
        Self { detail, repeats: Some(NO_SLOT) }
    }

    pub fn within(self, slots: &[Slot]) -> Self {
        Self { repeats: slots.last().copied().or(self.repeats), ..self }
    }

    fn of_shared(self, term: &Term) -> Self {
        let repeats = term.innermost().or((!term.is_constant()).then_some(NO_SLOT));
        Self { repeats, ..self }
    }

    fn is_traced(self) -> bool {
        self.detail == Detail::Traced
    }

    /// Whether a term is worth keeping between runs of the code around it.
    fn hoists(self, term: &Term) -> bool {
        let Some(repeats) = self.repeats else { return false };
        let invariant = term.is_constant() || term.innermost().unwrap_or(NO_SLOT) < repeats;
        let is_wrapper = matches!(term.form, Form::Shared(..) | Form::Named(..) | Form::Lambda(..));
        invariant
            && !is_wrapper
            && term.info.cost >= if term.is_constant() { 1 } else { 4 }
            && !term.has(Traits::IMPURE | Traits::TEMPORAL)
            && !term.is_action()
    }
}

/// A constant that costs less than this is evaluated as it is compiled.
const FOLDED_COST: u32 = LOOP_COST / 2;
/// A closed state function that costs more than this gets a cache of what it read.
const REMEMBERED_COST: u32 = LOOP_COST;

/// Compiles for one machine, whose cells the code uses. Code may compile more as it runs.
pub struct Compiler<'a> {
    m: &'a mut Machine,
}

impl Machine {
    pub fn compiler(&mut self) -> Compiler<'_> {
        Compiler { m: self }
    }
}

impl Compiler<'_> {
    fn is_lazy(&self) -> bool {
        self.m.world.model.rules.evaluation == Evaluation::Lazy
    }

    /// Code for a term that is kept in a cell for as long as what it depends on stays the same.
    fn kept(&mut self, whole: &Term, body: &Term, lifetime: Lifetime, wanted: Wanted, cx: Context) -> Code {
        let wanted = if body.has(Traits::PLACE) { wanted } else { Wanted::Value };
        let key = (whole.clone(), cx.detail, wanted);
        if let Some(code) = self.m.compiled.shared.get(&key) {
            return code.clone();
        }
        let inner = cx.of_shared(whole);
        let code = match wanted {
            Wanted::Value if body.has(Traits::PLACE) => self.kept(whole, body, lifetime, Wanted::Lazy, cx).forced(),
            Wanted::Value => self.value_here(body, inner),
            Wanted::Lazy => self.lazy_here(body, inner),
        };
        let code = self.keep(whole, code, lifetime, wanted);
        self.m.compiled.shared.insert(key, code.clone());
        code
    }

    fn keep(&mut self, term: &Term, code: Code, lifetime: Lifetime, wanted: Wanted) -> Code {
        if term.has(Traits::RUN | Traits::TEMPORAL) || (term.is_action() && term.has(Traits::IMPURE)) {
            return code;
        }
        if matches!(code, Code::Const(_)) {
            return code;
        }
        if term.is_constant() && term.info.cost < FOLDED_COST && !self.is_probing() {
            match code.run(self.m) {
                Ok(value) => return Code::Const(value),
                Err(_) => drop(self.m.take_fault()),
            }
        }
        let scope = term.innermost().unwrap_or(NO_SLOT);
        let cell = match self.m.compiled.cells.get(&(term.clone(), wanted)) {
            Some(cell) => *cell,
            None => self.m.new_slot_beside(scope),
        };
        self.m.compiled.cells.insert((term.clone(), wanted), cell);
        if matches!(lifetime, Lifetime::Sticky(_)) || !term.has(Traits::STATE | Traits::NEXT) {
            return Code::new(move |m| {
                let stamp = m.cell(scope).stamps[0];
                if m.cell(cell).stamps[0] != stamp {
                    let value = deep(|| code.run(m))?;
                    *m.cell_mut(cell) = Cell { value, stamps: [stamp, 0, 0] };
                }
                Ok(m.cell(cell).value.clone())
            });
        }
        let is_closed = scope == NO_SLOT && !term.has(Traits::NEXT | Traits::IMPURE);
        let remembers =
            is_closed && term.info.cost > REMEMBERED_COST && (wanted == Wanted::Lazy) == term.has(Traits::PLACE);
        let code = if remembers { remembered(code) } else { code };
        let next_mask = if term.has(Traits::NEXT) { u64::MAX } else { 0 };
        Code::new(move |m| {
            let stamps = [m.cell(scope).stamps[0], m.cur.stamp, m.next.stamp & next_mask];
            if m.cell(cell).stamps != stamps {
                let value = deep(|| code.run(m))?;
                *m.cell_mut(cell) = Cell { value, stamps };
            }
            Ok(m.cell(cell).value.clone())
        })
    }

    /// A cache for the body of a loop, if that has loops of its own and a search may gain from one.
    fn memo_for(&self, body: &Term, cx: Context) -> Option<Memo> {
        let unfit = Traits::NEXT | Traits::IMPURE | Traits::TEMPORAL | Traits::RUN;
        let is_fit = body.info.cost > REMEMBERED_COST && !body.has(unfit) && !cx.hoists(body);
        (is_fit && self.m.caches.budget > 0 && !cx.is_traced()).then(|| Memo::new(body, &self.m.caches))
    }

    fn value_in_loop(&mut self, body: &Term, cx: Context) -> Code {
        let code = self.value(body, cx);
        self.with_memo(body, code, cx)
    }

    fn with_memo(&mut self, body: &Term, code: Code, cx: Context) -> Code {
        match self.memo_for(body, cx) {
            Some(memo) => Code::new(move |m| memo.run(m, |m| code.run(m))),
            None => code,
        }
    }

    fn test_in_loop(&mut self, body: &Term, cx: Context) -> Test {
        match (self.test(body, cx), self.memo_for(body, cx)) {
            (test, Some(memo)) => {
                Rc::new(move |m| memo.run(m, |m| test(m).map(Value::from)).map(|truth| matches!(truth, Value::True)))
            }
            (test, None) => test,
        }
    }

    /// Compiles a term and evaluates it once, in the current state.
    pub fn evaluate(&mut self, term: &Term) -> Res<Value> {
        self.value(term, Context::new(Detail::Traced)).run(self.m)
    }
}
