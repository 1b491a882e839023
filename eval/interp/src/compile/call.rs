//! Calls of definitions that were not inlined, and the record of calls that an error report shows.

use std::cell::{OnceCell, RefMut};
use std::collections::hash_map::Entry;
use std::rc::Rc;

use primed_model::DefId;
use primed_text::Span;
use primed_value::{Caller, Kind, Raised, Value};

use super::test::tested;
use super::{Compiler, Context};
use crate::machine::code::{Callee, Code, Count, Detail, Points};
use crate::machine::{Machine, Res};
use crate::term::env::Argument;
use crate::term::{Call, Form, NO_SLOT, Procedure, Term, Traits};

const MOST_REMEMBERED: usize = 1 << 22;

impl Callee {
    fn context(&self) -> Context {
        Context::new(self.detail).within(&self.function.params)
    }

    /// Runs `body` with the parameters bound to the last operands.
    #[inline]
    fn enter<T>(&self, m: &mut Machine, span: Span, body: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
        let Procedure { frame, params, .. } = &*self.function;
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
            let (mut compiler, cx) = (m.compiler(), self.context());
            let code = compiler.lazy(&body, cx);
            if self.function.is_table { code } else { compiler.with_memo(&body, code, cx) }
        });
        self.enter(m, span, |m| code.run(m))
    }

    fn count(&self, m: &mut Machine, span: Span) -> Res<u64> {
        let count = self.count.get_or_init(|| {
            let body = m.body_of(&self.function);
            m.compiler().count(&body, self.context())
        });
        self.enter(m, span, |m| count(m))
    }

    /// The known result for the operands, or else that of `compute`.
    fn look_up(&self, m: &mut Machine, known: &Points, compute: impl FnOnce(&mut Machine) -> Res<Value>) -> Res<Value> {
        let info = self.function.info();
        let stamp_if = |traits, stamp| if info.traits.intersects(traits) { stamp } else { 0 };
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
        let points = || {
            let mut known = known.borrow_mut();
            if known.0 != stamps || known.1.len() > MOST_REMEMBERED {
                known.1.clear();
                known.0 = stamps;
            }
            RefMut::map(known, |known| &mut known.1)
        };
        // A point that is being computed has no value yet.
        let found = match points().entry(key.clone()) {
            Entry::Occupied(point) => Some(point.get().clone()),
            Entry::Vacant(point) => {
                point.insert(Value::Unset);
                None
            }
        };
        match found {
            Some(Value::Unset) => {
                m.delays_function = true;
                let value = compute(m);
                m.delays_function = false;
                value
            }
            Some(value) => {
                m.operands.truncate(first);
                Ok(value)
            }
            None => {
                let value = compute(m).inspect_err(|_| drop(points().remove(&key)))?;
                points().insert(key, value.clone());
                Ok(value)
            }
        }
    }
}

/// Adds an inlined definition to the callers of a fault.
pub struct Tracer {
    def: DefId,
    span: Span,
    args: Vec<Term>,
    codes: OnceCell<Vec<Option<Code>>>,
}

impl Tracer {
    #[cold]
    pub fn note(&self, m: &mut Machine) -> Raised {
        m.note_caller(|m| self.caller(m))
    }

    pub fn caller(&self, m: &mut Machine) -> Caller {
        let codes = self.codes.get_or_init(|| self.args.iter().map(|arg| m.compiler().code_to_peek(arg)).collect());
        let args =
            codes.iter().map(|code| m.quietly(|m| code.as_ref().map_or(Err(Raised), |code| code.run(m)))).collect();
        Caller { def: self.def, span: self.span, args }
    }
}

impl Compiler<'_> {
    fn code_to_peek(&mut self, term: &Term) -> Option<Code> {
        (!term.is_action() && !term.has(Traits::TEMPORAL)).then(|| self.value(term, Context::new(Detail::Bare)))
    }

    /// The value of a term, if it has one.
    pub fn peek(&mut self, term: &Term) -> Option<Value> {
        let code = self.code_to_peek(term)?;
        self.m.quietly(|m| code.run(m))
    }

    pub fn tracer(&self, term: &Term, cx: Context) -> Option<Tracer> {
        match &term.form {
            Form::Named(def, args, _) if cx.is_traced() => {
                Some(Tracer { def: *def, span: term.span, args: args.clone(), codes: OnceCell::new() })
            }
            _ => None,
        }
    }

    fn callee(&mut self, function: &Rc<Procedure>, detail: Detail) -> Rc<Callee> {
        let new = || {
            let (value, count, points, results) = Default::default();
            Rc::new(Callee { function: function.clone(), detail, value, count, points, results })
        };
        self.m.compiled.functions.entry((Rc::as_ptr(function), detail)).or_insert_with(new).clone()
    }

    /// Code that pushes the arguments. In TLA+ one that fails is an error only if it is used.
    fn operands(&mut self, call: &Call, is_table: bool, cx: Context) -> impl Fn(&mut Machine) -> Res<()> + use<> {
        let terms = call.args.iter().filter_map(Argument::term);
        let is_fixed =
            |at| !cx.is_traced() && call.function.as_ref().is_some_and(|function| function.fixed(at).is_some());
        let code = |(at, arg)| match is_table {
            true => self.value(arg, cx),
            // Only a report of the call would look at it.
            false if is_fixed(at) => Code::Const(Value::Unset),
            false => self.lazy(arg, cx),
        };
        let args: Vec<Code> = terms.enumerate().map(code).collect();
        let is_strict = is_table || !self.is_lazy();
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

    pub fn call(&mut self, call: &Call, span: Span, cx: Context) -> Code {
        let Some(function) = &call.function else {
            let (call, code) = (call.clone(), OnceCell::new());
            return Code::new(move |m| {
                let code: &Code = code.get_or_init(|| {
                    let body = m.unroll(&call, span);
                    m.compiler().lazy_here(&body, cx)
                });
                m.descend(span, |m| code.run(m))
            });
        };
        let (callee, push) = (self.callee(function, cx.detail), self.operands(call, function.is_table, cx));
        match function.is_table {
            true => Code::new(move |m| {
                push(m)?;
                callee.look_up(m, &callee.points[0], |m| callee.run(m, span).and_then(|value| m.force(value)))
            }),
            false if function.is_rigid() && !cx.is_traced() => Code::new(move |m| {
                push(m)?;
                callee.results.run(m, callee.function.params.len(), |m| callee.run(m, span))
            }),
            false => Code::new(move |m| push(m).and_then(|()| callee.run(m, span))),
        }
    }

    pub fn counted_call(&mut self, call: &Call, span: Span, cx: Context) -> Count {
        let Some(function) = &call.function else {
            let test = tested(self.call(call, span, cx).forced(), span);
            return Rc::new(move |m| test(m).map(u64::from));
        };
        let (callee, push) = (self.callee(function, cx.detail), self.operands(call, function.is_table, cx));
        Rc::new(move |m| {
            push(m)?;
            if !callee.function.is_table {
                return callee.count(m, span);
            }
            let count = callee.look_up(m, &callee.points[1], |m| Ok(Value::Int(callee.count(m, span)? as i64)))?;
            m.locate(count.clamped(), span).map(|count| count as u64)
        })
    }
}
