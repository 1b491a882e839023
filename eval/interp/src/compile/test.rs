//! Code for the truth of a term.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;
use primed_value::{Kind, Problem, Value, deep, function, integer, order, set};

use super::lazy::Field;
use super::{Compiler, Context};
use crate::machine::code::{Code, Test};
use crate::machine::{Machine, Res};
use crate::term::{Form, Holds, Lifetime, Quantifier, Term, Traits};

pub fn is_test(op: Builtin) -> bool {
    use Builtin::*;
    matches!(op, And | Or | Not | Implies | Iff | Eq | NotEq | Less | LessEq | Greater | GreaterEq)
        || matches!(op, In | NotIn | SubsetEq | Enabled | Compose | StepOrStutter | ChangingStep)
        || matches!(op, Then | Reps | Expect | Fail | Assert | AssertError | Evaluates)
        || Traits::of(op).intersects(Traits::TEMPORAL)
}

type Membership = Rc<dyn Fn(&mut Machine, &Value) -> Res<bool>>;

/// Whether it is empty, or a model value such as `Nil`. A collection need not be built to be compared with that.
fn is_nothing(value: &Value) -> bool {
    value.is_untyped_model()
        || matches!(value.kind(), Some(Kind::Set(items) | Kind::Seq(_, items) | Kind::Map(_, _, items)) if items.is_empty())
}

fn negated(test: Test) -> Test {
    Rc::new(move |m| Ok(!test(m)?))
}

impl Compiler<'_> {
    pub fn test(&mut self, term: &Term, cx: Context) -> Test {
        let test = if cx.hoists(term) { self.tested_value(term, cx) } else { self.test_here(term, cx) };
        self.counter(term).into_iter().fold(test, |test, counter| counter.around(test, |holds| holds))
    }

    fn tested_value(&mut self, term: &Term, cx: Context) -> Test {
        let code = self.value(term, cx);
        tested(code, term.span)
    }

    pub fn test_here(&mut self, term: &Term, cx: Context) -> Test {
        deep(|| self.test_of_form(term, cx))
    }

    fn test_of_form(&mut self, term: &Term, cx: Context) -> Test {
        if let Some((selector, branches)) = self.branches(term, cx) {
            let branches: Vec<Test> = branches.iter().map(|(body, cx)| self.test(body, *cx)).collect();
            return Rc::new(move |m| branches[selector.select(m)?](m));
        }
        match &term.form {
            Form::Named(_, _, body) => match (self.test(body, cx), self.tracer(term, cx)) {
                (body, Some(tracer)) => Rc::new(move |m| body(m).map_err(|_| tracer.note(m))),
                (body, None) => body,
            },
            Form::Shared(body, Lifetime::Derived) if term.is_action() => {
                let key = (term.clone(), cx.detail);
                if let Some(test) = self.m.compiled.tests.get(&key) {
                    return test.clone();
                }
                let test = self.test(body, cx.of_shared(term));
                self.m.compiled.tests.insert(key, test.clone());
                test
            }
            Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists | Quantifier::Pick), binders, body) => {
                self.quantified(*quantifier, &binders[0], body, cx)
            }
            Form::Assign(variable, value) => {
                self.equation(&Term::new(Form::Next(*variable), term.span), value, term.span, cx)
            }
            Form::Const(truth @ (Value::True | Value::False)) => {
                let truth = matches!(truth, Value::True);
                Rc::new(move |_| Ok(truth))
            }
            Form::After(first, body) => {
                let (first, body) = (self.for_errors(first, cx), self.test(body, cx));
                Rc::new(move |m| first(m).and_then(|_| body(m)))
            }
            Form::HasKeys(whole, keys) => {
                let (span, whole, keys) = (term.span, self.lazy(whole, cx), self.value(keys, cx));
                Rc::new(move |m| {
                    let (whole, keys) = (whole.run(m)?, keys.run(m)?);
                    let like = m.packed.keys_of(&whole).map_or_else(|| m.force(whole), Ok)?;
                    let same = || order::equal(&function::domain(&like)?, &keys);
                    if like.is_untyped_model() { Ok(false) } else { m.locate(same(), span) }
                })
            }
            Form::Op(op, args) if is_test(*op) => self.test_of_operation(term, *op, args, cx),
            _ => tested(self.value_here(term, cx), term.span),
        }
    }

    fn test_of_operation(&mut self, term: &Term, op: Builtin, args: &[Term], cx: Context) -> Test {
        use Builtin::*;
        let span = term.span;
        macro_rules! comparison {
            ($a:expr, $b:expr, $holds:ident) => {{
                let (a, b) = (self.value($a, cx), self.value($b, cx));
                Rc::new(move |m| match (a.run(m)?, b.run(m)?) {
                    (Value::Int(a), Value::Int(b)) => Ok(a.cmp(&b).$holds()),
                    (a, b) => m.locate(integer::compare(&a, &b).map(|order| order.$holds()), span),
                })
            }};
        }
        match (op, args) {
            (And | ChangingStep, _) => self.junction(args, false, cx),
            (Or, _) => self.junction(args, true, cx),
            (StepOrStutter, [action, unchanged]) => self.junction(&[action.clone(), unchanged.clone()], true, cx),
            (Not, [inner]) => negated(self.test(inner, cx)),
            (Implies, [a, b]) => {
                let (a, b) = (self.test(a, cx), self.test(b, cx));
                Rc::new(move |m| Ok(!a(m)? || b(m)?))
            }
            (Iff, [a, b]) => {
                let (a, b) = (self.test(a, cx), self.test(b, cx));
                Rc::new(move |m| Ok(a(m)? == b(m)?))
            }
            (Eq, [a, b]) => self.equation(a, b, span, cx),
            (NotEq, [a, b]) => negated(self.equation(a, b, span, cx)),
            (Less, [a, b]) => comparison!(a, b, is_lt),
            (LessEq, [a, b]) => comparison!(a, b, is_le),
            (Greater, [a, b]) => comparison!(a, b, is_gt),
            (GreaterEq, [a, b]) => comparison!(a, b, is_ge),
            (In, [item, set]) => self.element_test(item, set, span, cx),
            (NotIn, [item, set]) => negated(self.element_test(item, set, span, cx)),
            (SubsetEq, [small, large]) => self.subset_test(small, large, span, cx),
            (Enabled, [action]) => self.enabled(action, span, cx),
            (Compose, _) => self.holds_as_action(term, cx),
            (Assert, [condition, message @ ..]) => {
                let (holds, message) = (self.test(condition, cx), message.first().map(|text| self.value(text, cx)));
                let condition = condition.clone();
                Rc::new(move |m| {
                    if holds(m)? {
                        return Ok(true);
                    }
                    let message = message.as_ref().map(|message| message.run(m)).transpose()?;
                    let problem = Problem::Assertion(message);
                    Err(if cx.is_traced() { m.refute(problem, &condition, span) } else { m.raise(problem, span) })
                })
            }
            (AssertError | Evaluates, [.., inner]) => {
                let inner = self.value(inner, cx);
                Rc::new(move |m| {
                    let result = inner.run(m);
                    Ok(m.catch(result)?.is_ok() == (op == Evaluates))
                })
            }
            (Then | Reps | Expect | Fail, _) => self.attempt(term, cx),
            _ => Rc::new(move |m| Err(m.raise(Problem::Temporal, span))),
        }
    }

    fn junction(&mut self, args: &[Term], decisive: bool, cx: Context) -> Test {
        let mut tests: Vec<Test> = args.iter().map(|arg| self.test(arg, cx)).collect();
        match (&tests[..], decisive) {
            ([_], _) => tests.remove(0),
            ([a, b], false) => {
                let (a, b) = (a.clone(), b.clone());
                Rc::new(move |m| Ok(a(m)? && b(m)?))
            }
            _ => Rc::new(move |m| {
                for test in &tests {
                    if test(m)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }),
        }
    }

    fn equation(&mut self, a: &Term, b: &Term, span: Span, cx: Context) -> Test {
        let general = self.equation_of_values(a, b, span, cx);
        let field = if let Form::Op(Builtin::Apply, args) = &a.form { Field::of(&args[0], &args[1]) } else { None };
        // Neither side is copied.
        match (field, &b.bare().form) {
            (Some(field), Form::Const(other)) => {
                let other = other.clone();
                Rc::new(move |m| {
                    field.get(m).and_then(|value| order::equal(value, &other).ok()).map_or_else(|| general(m), Ok)
                })
            }
            (Some(field), &Form::Slot(slot, Holds::Value)) => Rc::new(move |m| {
                field
                    .get(m)
                    .and_then(|value| order::equal(value, &m.cell(slot).value).ok())
                    .map_or_else(|| general(m), Ok)
            }),
            _ => general,
        }
    }

    fn equation_of_values(&mut self, a: &Term, b: &Term, span: Span, cx: Context) -> Test {
        if a.has(Traits::PLACE) && b.has(Traits::PLACE) && (a.has(Traits::NEXT) || b.has(Traits::NEXT)) {
            let (a, b) = (self.lazy(a, cx), self.lazy(b, cx));
            return Rc::new(move |m| {
                let (a, b) = (a.run(m)?, b.run(m)?);
                let same = m.same(a, b);
                m.locate(same, span)
            });
        }
        if a.has(Traits::PLACE) && !matches!(b.bare().form, Form::Const(Value::Int(_) | Value::Str(_))) {
            let (part, other) = (self.lazy(a, cx), self.value(b, cx));
            return Rc::new(move |m| {
                let (part, other) = (part.run(m)?, other.run(m)?);
                let known = match part {
                    Value::Place(_) if is_nothing(&other) && m.packed.is_collection(&part) => {
                        m.packed.equals_empty(&part, &other)
                    }
                    Value::Place(place) => m.packed.equals(place, &other),
                    _ => None,
                };
                known.map_or_else(|| m.force(part).and_then(|part| m.locate(order::equal(&part, &other), span)), Ok)
            });
        }
        match (self.value(a, cx), self.value(b, cx)) {
            (a, Code::Const(b)) => Rc::new(move |m| {
                let a = a.run(m)?;
                m.locate(order::equal(&a, &b), span)
            }),
            (a, b) => Rc::new(move |m| {
                let (a, b) = (a.run(m)?, b.run(m)?);
                m.locate(order::equal(&a, &b), span)
            }),
        }
    }

    fn element_test(&mut self, item: &Term, set: &Term, span: Span, cx: Context) -> Test {
        if let Some([base]) = set.as_op(Builtin::PowerSet) {
            let (as_subset, item, set) =
                (self.subset_test(item, base, span, cx), self.lazy(item, cx), self.value(set, cx));
            return Rc::new(move |m| {
                let item = item.run(m)?;
                if m.packed.is_kept_by_element(&item) {
                    return as_subset(m);
                }
                let (item, set) = (m.force(item)?, set.run(m)?);
                let found = set::contains(m, &set, &item);
                m.locate(found, span)
            });
        }
        let (item, contains) = (self.value(item, cx), self.membership(set, span, cx));
        Rc::new(move |m| item.run(m).and_then(|item| contains(m, &item)))
    }

    fn subset_test(&mut self, small: &Term, large: &Term, span: Span, cx: Context) -> Test {
        let (items, outer) = (self.value(small, cx), self.value(large, cx));
        let plainly = move |m: &mut Machine| {
            let (small, large) = (items.run(m)?, outer.run(m)?);
            let found = set::is_subset(m, &small, &large);
            m.locate(found, span)
        };
        if !matches!(small.bare().form, Form::Var(_) | Form::Next(_)) && !matches!(large.bare().form, Form::Var(_)) {
            return Rc::new(plainly);
        }
        let (items, outer) = (self.lazy(small, cx), self.lazy(large, cx));
        let each = self.each_is_in(small, large, span, cx);
        Rc::new(move |m| {
            let (small, large) = (items.run(m)?, outer.run(m)?);
            let is_listed = |m: &mut Machine, set: &Value| {
                m.packed.is_kept_by_element(set) || matches!(set.kind(), Some(Kind::Set(_)))
            };
            let by_element = (m.packed.is_kept_by_element(&small) && large.is_set())
                || (m.packed.is_kept_by_element(&large) && is_listed(m, &small));
            if by_element { each(m) } else { plainly(m) }
        })
    }

    /// Decides membership without building the set, where its form allows that.
    fn membership(&mut self, set: &Term, span: Span, cx: Context) -> Membership {
        let by_form = !set.is_constant();
        match &set.bare().form {
            Form::Op(Builtin::Domain, args) if by_form => {
                let whole = self.lazy(&args[0], cx);
                return Rc::new(move |m, key| whole.run(m).and_then(|whole| m.has_key(whole, key, span)));
            }
            Form::Op(Builtin::Set, args) if by_form && args.len() <= 4 && self.is_lazy() => {
                let items = self.values(args, cx);
                return Rc::new(move |m, wanted| {
                    let mut found = false;
                    for item in &items {
                        let item = item.run(m)?;
                        found = found || m.locate(order::equal(wanted, &item), span)?;
                    }
                    Ok(found)
                });
            }
            Form::Bind(Quantifier::Filter, binders, body) if self.is_lazy() => {
                let (target, contains) = (binders[0].target.clone(), self.membership(&binders[0].domain, span, cx));
                let body = self.test(body, cx.within(target.slots()));
                return Rc::new(move |m, item| {
                    if !contains(m, item)? {
                        return Ok(false);
                    }
                    let outer: Vec<_> = target.slots().iter().map(|slot| m.cell(*slot).clone()).collect();
                    let holds = m.bind_target(&target, item.clone(), span).and_then(|()| body(m));
                    target.slots().iter().zip(outer).for_each(|(slot, cell)| *m.cell_mut(*slot) = cell);
                    holds
                });
            }
            _ => {}
        }
        match self.lazy(set, cx) {
            Code::Const(set) => Rc::new(move |m, item| {
                let found = set::contains(m, &set, item);
                m.locate(found, span)
            }),
            set => Rc::new(move |m, item| {
                let mut set = set.run(m)?;
                if set.is_lazy() {
                    if let Some(found) = m.packed.has_member(&set, item) {
                        return Ok(found);
                    }
                    set = m.force(set)?;
                }
                let found = set::contains(m, &set, item);
                m.locate(found, span)
            }),
        }
    }
}

pub fn tested(code: Code, span: Span) -> Test {
    Rc::new(move |m| match code.run(m)? {
        Value::True => Ok(true),
        Value::False => Ok(false),
        other => m.locate(other.truth(), span),
    })
}
