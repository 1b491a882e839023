//! Calls of definitions that were not inlined, and the record of calls that an error report shows.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use primed_model::DefId;
use primed_text::Span;
use rustc_hash::FxHashMap;

use super::{Code, Context, Count, Detail};
use crate::fault::{Caller, Problem};
use crate::machine::{Halt, Machine, NO_SLOT, Res, Stamp};
use crate::term::{Argument, Call, Form, Function, Term, Traits};
use crate::value::{Kind, Value};

/// The deepest recursion.
pub(crate) const MAX_DEPTH: u32 = 100_000;
const MOST_CALLERS: usize = 24;
const MOST_REMEMBERED: usize = 1 << 22;

/// The code of a function, compiled when it is first called.
pub(super) struct Callee {
    function: Rc<Function>,
    detail: Detail,
    value: OnceCell<Code>,
    count: OnceCell<Count>,
    /// The points of a table that are known, and the stamps of what they came from.
    points: RefCell<([Stamp; 3], FxHashMap<Value, Value>)>,
}

impl Callee {
    fn context(&self) -> Context {
        Context::new(self.detail).within(&self.function.params)
    }

    /// Runs `body` with the parameters bound to the last operands.
    #[inline]
    fn enter<T>(&self, m: &mut Machine, span: Span, body: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
        let Function { frame, params, .. } = &*self.function;
        let mark = m.saved.len();
        if frame.active.get() > 0 {
            for slot in frame.cells.borrow().iter() {
                let cell = std::mem::take(m.cell_mut(*slot));
                m.saved.push((*slot, cell));
            }
        }
        let first = m.operands.len() - params.len();
        for (at, param) in params.iter().enumerate() {
            let value = std::mem::take(&mut m.operands[first + at]);
            m.bind(*param, value);
        }
        m.operands.truncate(first);
        frame.active.set(frame.active.get() + 1);
        let result = m.descend(span, body);
        if result.is_err() && self.detail == Detail::Traced {
            let shown = |value: &Value| (!matches!(value.kind(), Some(Kind::Failed(_)))).then(|| value.clone());
            let args = params.iter().map(|param| shown(&m.cell(*param).value)).collect();
            m.note_caller(|_| Caller { def: self.function.def(), span, args });
        }
        frame.active.set(frame.active.get() - 1);
        while m.saved.len() > mark
            && let Some((slot, cell)) = m.saved.pop()
        {
            *m.cell_mut(slot) = cell;
        }
        result
    }

    fn run(&self, m: &mut Machine, span: Span) -> Res<Value> {
        let code = self.value.get_or_init(|| {
            let body = m.body_of(&self.function);
            m.lazy(&body, self.context())
        });
        self.enter(m, span, |m| code.run(m))
    }

    fn look_up(&self, m: &mut Machine, span: Span) -> Res<Value> {
        let info = self.function.info();
        let stamp_if = |traits, stamp| if info.traits.any(traits) { stamp } else { 0 };
        let stamps = [
            m.cell(info.free.last().copied().unwrap_or(NO_SLOT)).stamps[0],
            stamp_if(Traits::STATE, m.cur.stamp),
            stamp_if(Traits::NEXT, m.next.stamp),
        ];
        let first = m.operands.len() - self.function.params.len();
        let key = match &m.operands[first..] {
            [key] => key.clone(),
            all => Value::tuple(all),
        };
        if let (known, points) = &*self.points.borrow()
            && *known == stamps
            && let Some(value) = points.get(&key)
        {
            m.operands.truncate(first);
            return Ok(value.clone());
        }
        let value = self.run(m, span).and_then(|value| m.force(value))?;
        let (known, points) = &mut *self.points.borrow_mut();
        if *known != stamps || points.len() > MOST_REMEMBERED {
            *points = FxHashMap::default();
            *known = stamps;
        }
        points.insert(key, value.clone());
        Ok(value)
    }
}

/// Adds an inlined definition to the callers of a fault.
pub(crate) struct Tracer {
    def: DefId,
    span: Span,
    args: Vec<Term>,
    codes: OnceCell<Vec<Option<Code>>>,
}

impl Tracer {
    #[cold]
    pub fn note(&self, m: &mut Machine) -> Halt {
        m.note_caller(|m| self.caller(m))
    }

    pub fn caller(&self, m: &mut Machine) -> Caller {
        let codes = self.codes.get_or_init(|| self.args.iter().map(|arg| m.code_to_peek(arg)).collect());
        let args =
            codes.iter().map(|code| m.quietly(|m| code.as_ref().map_or(Err(Halt), |code| code.run(m)))).collect();
        Caller { def: self.def, span: self.span, args }
    }
}

impl Machine {
    fn code_to_peek(&mut self, term: &Term) -> Option<Code> {
        (!term.is_action() && !term.has(Traits::TEMPORAL)).then(|| self.value(term, Context::new(Detail::Bare)))
    }

    /// The value of a term, if it has one.
    pub fn peek(&mut self, term: &Term) -> Option<Value> {
        let code = self.code_to_peek(term)?;
        self.quietly(|m| code.run(m))
    }

    /// Evaluates something for a report, without effects or errors.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> Res<T>) -> Option<T> {
        let (rng, was_quiet) = (self.rng.clone(), std::mem::replace(&mut self.host.quiet, true));
        let result = work(self).map_err(|_| self.take_fault()).ok();
        (self.rng, self.host.quiet) = (rng, was_quiet);
        result
    }

    fn note_caller(&mut self, caller: impl FnOnce(&mut Self) -> Caller) -> Halt {
        let mut fault = self.take_fault();
        if fault.callers.len() < MOST_CALLERS && !fault.is_interrupt() {
            let mut caller = caller(self);
            if !fault.can_be_caught() && !fault.callers.is_empty() {
                caller.args.fill(None);
            }
            fault.callers.push(caller);
        }
        self.rethrow(fault)
    }

    pub fn tracer(&self, term: &Term, cx: Context) -> Option<Tracer> {
        match &term.form {
            Form::Named(def, args, _) if cx.is_traced() => {
                Some(Tracer { def: *def, span: term.span, args: args.clone(), codes: OnceCell::new() })
            }
            _ => None,
        }
    }

    #[inline]
    pub fn descend<T>(&mut self, span: Span, body: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.raise(Problem::TooDeep, span));
        }
        self.poll()?;
        self.depth += 1;
        let result = crate::deep(|| body(self));
        self.depth -= 1;
        result
    }

    fn callee(&mut self, function: &Rc<Function>, detail: Detail) -> Rc<Callee> {
        let new = || {
            let (value, count, points) = Default::default();
            Rc::new(Callee { function: function.clone(), detail, value, count, points })
        };
        self.compiled.functions.entry((Rc::as_ptr(function), detail)).or_insert_with(new).clone()
    }

    /// Code that pushes the arguments. In TLA+ one that fails is an error only if it is used.
    fn operands(&mut self, call: &Call, is_table: bool, cx: Context) -> impl Fn(&mut Machine) -> Res<()> + use<> {
        let terms = call.args.iter().filter_map(Argument::term);
        let args: Vec<Code> =
            terms.map(|arg| if is_table { self.value(arg, cx) } else { self.lazy(arg, cx) }).collect();
        let is_strict = is_table || self.is_quint();
        move |m| {
            let mark = m.operands.len();
            for arg in &args {
                let value = match arg.run(m) {
                    Ok(value) => value,
                    Err(_) => match m.take_fault() {
                        fault if !is_strict && fault.can_be_caught() => Kind::Failed(Box::new(fault)).into(),
                        fault => {
                            m.operands.truncate(mark);
                            return Err(m.rethrow(fault));
                        }
                    },
                };
                m.operands.push(value);
            }
            Ok(())
        }
    }

    pub(super) fn call(&mut self, call: &Call, span: Span, cx: Context) -> Code {
        let Some(function) = &call.function else {
            let (call, code) = (call.clone(), OnceCell::new());
            return Code::new(move |m| {
                let code: &Code = code.get_or_init(|| {
                    let body = m.unroll(&call, span);
                    m.lazy_here(&body, cx)
                });
                m.descend(span, |m| code.run(m))
            });
        };
        let (callee, push) = (self.callee(function, cx.detail), self.operands(call, function.is_table, cx));
        match function.is_table {
            true => Code::new(move |m| push(m).and_then(|()| callee.look_up(m, span))),
            false => Code::new(move |m| push(m).and_then(|()| callee.run(m, span))),
        }
    }

    pub(super) fn counted_call(&mut self, call: &Call, span: Span, cx: Context) -> Count {
        let Some(function) = &call.function else {
            let test = super::test::tested(self.call(call, span, cx).forced(), span);
            return Rc::new(move |m| test(m).map(u64::from));
        };
        let (callee, push) = (self.callee(function, cx.detail), self.operands(call, false, cx));
        Rc::new(move |m| {
            push(m)?;
            let count = callee.count.get_or_init(|| {
                let body = m.body_of(&callee.function);
                m.count(&body, callee.context())
            });
            callee.enter(m, span, |m| count(m))
        })
    }
}
