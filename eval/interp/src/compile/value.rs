//! Code for the value of a term.

use primed_model::Builtin;
use primed_text::Span;
use primed_value::symbolic::Symbolic;
use primed_value::{Atom, Expected, Kind, Problem, Value, deep, function, integer, set};

use super::probe::Counter;
use super::test::is_test;
use super::{Compiler, Context};
use crate::machine::code::{Code, Test, Wanted};
use crate::machine::{Machine, Res};
use crate::term::{Arm, Form, Holds, Lifetime, Slot, Term};

/// Decides which branch of an `IF`, a `CASE` or a `match` is taken.
pub enum Selector {
    If(Test),
    Case(Vec<Test>, Option<Span>),
    Match(Code, Vec<(Option<Atom>, Slot)>, Span),
    /// One that counts coverage.
    Counted(Box<Selector>, Vec<Option<Counter>>),
}

impl Selector {
    #[inline(always)]
    pub fn select(&self, m: &mut Machine) -> Res<usize> {
        match self {
            Self::If(condition) => Ok(usize::from(!condition(m)?)),
            Self::Case(guards, without_other) => {
                for (at, guard) in guards.iter().enumerate() {
                    if guard(m)? {
                        return Ok(at);
                    }
                }
                without_other.map_or(Ok(guards.len()), |span| Err(m.raise(Problem::NoCase, span)))
            }
            Self::Match(subject, arms, span) => {
                let subject = subject.run(m)?;
                let Some(Kind::Variant(tag, payload)) = subject.kind() else {
                    return Err(m.raise(*subject.is_not(Expected::Variant), *span));
                };
                let Some(at) = arms.iter().position(|(wanted, _)| wanted.is_none_or(|wanted| wanted == *tag)) else {
                    return Err(m.raise(Problem::NoCase, *span));
                };
                m.bind(arms[at].1, payload.clone());
                Ok(at)
            }
            Self::Counted(selector, counters) => selector.select_counted(counters, m),
        }
    }

    #[cold]
    #[inline(never)]
    fn select_counted(&self, counters: &[Option<Counter>], m: &mut Machine) -> Res<usize> {
        let chosen = self.select(m)?;
        for (at, counter) in counters.iter().enumerate() {
            counter.iter().for_each(|counter| counter.note(m, at == chosen));
        }
        Ok(chosen)
    }
}

impl Compiler<'_> {
    pub fn value(&mut self, term: &Term, cx: Context) -> Code {
        match cx.hoists(term) {
            true => self.kept(term, term, Lifetime::Derived, Wanted::Value, cx),
            false => self.value_here(term, cx),
        }
    }

    pub fn values(&mut self, terms: &[Term], cx: Context) -> Vec<Code> {
        terms.iter().map(|term| self.value(term, cx)).collect()
    }

    /// The selector and the branches of a conditional term, each with its context.
    pub fn branches(&mut self, term: &Term, cx: Context) -> Option<(Selector, Vec<(Term, Context)>)> {
        let (selector, branches) = match &term.form {
            Form::If(condition, then, otherwise) => {
                (Selector::If(self.test(condition, cx)), vec![(then.clone(), cx), (otherwise.clone(), cx)])
            }
            Form::Case(arms, other) => {
                let guards = arms.iter().map(|(guard, _)| self.test(guard, cx)).collect();
                let bodies = arms.iter().map(|(_, body)| body).chain(other).map(|body| (body.clone(), cx));
                (Selector::Case(guards, other.is_none().then_some(term.span)), bodies.collect())
            }
            Form::Match(subject, arms) => {
                let tags = arms.iter().map(|arm| (arm.tag, arm.payload)).collect();
                let bodies = arms.iter().map(|arm: &Arm| (arm.body.clone(), cx.within(&[arm.payload])));
                (Selector::Match(self.value(subject, cx), tags, term.span), bodies.collect())
            }
            _ => return None,
        };
        if !self.is_probing() {
            return Some((selector, branches));
        }
        let counters = branches.iter().map(|(branch, _)| self.branch_counter(term, branch)).collect();
        Some((Selector::Counted(Box::new(selector), counters), branches))
    }

    /// The forms that pass on the value of a part, whether that is wanted lazily or not.
    pub fn passing(&mut self, term: &Term, wanted: Wanted, cx: Context) -> Option<Code> {
        let part = |compiler: &mut Self, term: &Term, cx| match wanted {
            Wanted::Value => compiler.value(term, cx),
            Wanted::Lazy => compiler.lazy(term, cx),
        };
        if let Some((selector, branches)) = self.branches(term, cx) {
            let branches: Vec<Code> = branches.iter().map(|(body, cx)| part(self, body, *cx)).collect();
            return Some(Code::new(move |m| branches[selector.select(m)?].run(m)));
        }
        Some(match &term.form {
            Form::Shared(body, lifetime) => self.kept(term, body, *lifetime, wanted, cx),
            Form::Named(_, _, body) => match (part(self, body, cx), self.tracer(term, cx)) {
                (Code::Run(body), Some(tracer)) => Code::new(move |m| body(m).map_err(|_| tracer.note(m))),
                (body, _) => body,
            },
            Form::Scope(slot, body) => {
                let (slot, body) = (*slot, part(self, body, cx));
                Code::new(move |m| {
                    m.bind(slot, Value::Unset);
                    body.run(m)
                })
            }
            Form::After(first, body) => {
                let (first, body) = (self.for_errors(first, cx), part(self, body, cx));
                Code::new(move |m| first(m).and_then(|_| body.run(m)))
            }
            Form::Shifted(body) => {
                let body = part(self, body, cx);
                Code::new(move |m| {
                    m.shift();
                    let value = body.run(m);
                    m.shift();
                    value
                })
            }
            _ => return None,
        })
    }

    /// A test that evaluates terms and is then true.
    pub fn for_errors(&mut self, terms: &[Term], cx: Context) -> Test {
        let mut codes: Vec<Code> = terms.iter().map(|term| self.lazy(term, cx)).collect();
        codes.retain(|code| matches!(code, Code::Run(_)));
        std::rc::Rc::new(move |m| codes.iter().try_for_each(|code| code.run(m).map(drop)).map(|()| true))
    }

    pub fn value_here(&mut self, term: &Term, cx: Context) -> Code {
        deep(|| self.passing(term, Wanted::Value, cx).unwrap_or_else(|| self.value_of_form(term, cx)))
    }

    fn value_of_form(&mut self, term: &Term, cx: Context) -> Code {
        let span = term.span;
        match &term.form {
            Form::Const(value) => Code::Const(value.clone()),
            Form::Slot(slot, Holds::Value) => Code::Slot(*slot),
            Form::Slot(slot, Holds::Anything) => {
                let slot = *slot;
                Code::new(move |m| {
                    let value = m.argument(slot)?;
                    m.force(value)
                })
            }
            Form::Var(variable) => {
                let variable = *variable;
                Code::new(move |m| {
                    let value = m.current(variable, span)?;
                    m.force(value)
                })
            }
            Form::Op(Builtin::Apply, args) => self.application(&args[0], &args[1], span, Wanted::Value, cx),
            Form::Except(base, clauses) => self.except(base, clauses, span, Wanted::Value, cx),
            Form::Next(_) | Form::Call(_) => self.lazy_here(term, cx).forced(),
            Form::Table(_, whole) => self.value_here(whole, cx),
            Form::Bind(quantifier, binders, body) => self.bound_value(term, *quantifier, binders, body, cx),
            Form::Record(like, fields) => {
                let (like, fields) = (like.clone(), self.values(fields, cx));
                Code::new(move |m| Ok(function::with_values(&like, run_all(&fields, m)?.into())))
            }
            Form::RecordSet(like, fields) => {
                let (like, fields) = (like.clone(), self.values(fields, cx));
                Code::new(move |m| {
                    let sets = run_all(&fields, m)?;
                    m.locate(sets.iter().try_for_each(|part| set::require(part).map(drop)), span)?;
                    Ok(Value::from(Symbolic::Shaped(like.clone(), sets.into())).within(m.world.room))
                })
            }
            Form::Variant(tag, payload) => {
                let (tag, payload) = (*tag, self.value(payload, cx));
                Code::new(move |m| Ok(Kind::Variant(tag, payload.run(m)?).into()))
            }
            Form::Assign(..) | Form::HasKeys(..) => self.truth_value(term, cx),
            Form::Op(op, args) => self.operation(term, *op, args, cx),
            Form::Undefined(expr) => {
                let expr = *expr;
                Code::new(move |m| Err(m.raise(Problem::Undefined(expr), span)))
            }
            _ => Code::new(move |m| Err(m.raise(Problem::Other("an operator is not a value".into()), span))),
        }
    }

    pub fn truth_value(&mut self, term: &Term, cx: Context) -> Code {
        let test = self.test_here(term, cx);
        Code::new(move |m| test(m).map(Value::from))
    }

    fn operation(&mut self, term: &Term, op: Builtin, args: &[Term], cx: Context) -> Code {
        use Builtin::*;
        let span = term.span;
        if is_test(op) {
            return self.truth_value(term, cx);
        }
        if let Some(code) = self.higher_order(op, args, span, cx) {
            return code;
        }
        macro_rules! arithmetic {
            ($op:expr, $a:expr, $b:expr) => {{
                let (a, b) = (self.value($a, cx), self.value($b, cx));
                Code::new(move |m| {
                    let (a, b) = (a.run(m)?, b.run(m)?);
                    if let (Value::Int(x), Value::Int(y)) = (&a, &b)
                        && let Some(result) = integer::small($op, *x, *y)
                    {
                        return Ok(Value::Int(result));
                    }
                    m.locate(integer::arithmetic($op, &a, &b), span)
                })
            }};
        }
        match (op, args) {
            (Add, [a, b]) => arithmetic!(Add, a, b),
            (Sub, [a, b]) => arithmetic!(Sub, a, b),
            (Neg, [a]) => arithmetic!(Sub, &Term::constant(Value::Int(0), span), a),
            (Mul | Pow | FloorDiv | FloorMod | TruncDiv | TruncMod | BitAnd | BitOr | BitXor, [a, b]) => {
                arithmetic!(op, a, b)
            }
            (Mapped, [primed, unprimed]) => {
                let (primed, unprimed) = (self.value(primed, cx), self.value(unprimed, cx));
                Code::new(move |m| if m.shifted { primed.run(m) } else { unprimed.run(m) })
            }
            (Cardinality, [set]) if let Some(size) = self.size_of_filter(set, cx) => size,
            (Force, [inner]) => self.value(inner, cx),
            _ if let Some(code) = self.on_collection(op, args, span, cx) => code.forced(),
            (Union, [a, b]) if let Some([item]) = b.as_op(Set) => {
                let (base, item) = (self.value(a, cx), self.value(item, cx));
                Code::new(move |m| {
                    let (base, item) = (base.run(m)?, item.run(m)?);
                    m.locate(set::insert(&base, &item), span)
                })
            }
            (Tuple, _) => {
                let items = self.values(args, cx);
                Code::new(move |m| Ok(Value::tuple(run_all(&items, m)?)))
            }
            (_, [a]) => {
                let (subject, a) = (a.span, self.value(a, cx));
                Code::new(move |m| {
                    let args = [a.run(m)?];
                    m.primitive(op, &args).map_err(|problem| m.raise_about(*problem, span, subject))
                })
            }
            (_, [a, b]) => {
                let (subject, a, b) = (a.span, self.value(a, cx), self.value(b, cx));
                Code::new(move |m| {
                    let args = [a.run(m)?, b.run(m)?];
                    m.primitive(op, &args).map_err(|problem| m.raise_about(*problem, span, subject))
                })
            }
            _ => {
                let args = self.values(args, cx);
                Code::new(move |m| {
                    let args = run_all(&args, m)?;
                    let result = m.primitive(op, &args);
                    m.locate(result, span)
                })
            }
        }
    }
}

#[inline]
pub fn run_all(codes: &[Code], m: &mut Machine) -> Res<Vec<Value>> {
    let mut values = Vec::with_capacity(codes.len());
    for code in codes {
        values.push(code.run(m)?);
    }
    Ok(values)
}
