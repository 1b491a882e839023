//! The primitives that take an operator, or that do not evaluate every argument first.

use primed_model::Builtin;
use primed_text::Span;

use super::{Code, Context};
use crate::machine::{Machine, Res};
use crate::term::{Form, Slot, Term};
use crate::value::{Kind, Value, function, symbolic};

struct Lambda {
    params: Vec<Slot>,
    body: Code,
    span: Span,
}

impl Lambda {
    #[inline]
    fn call<const N: usize>(&self, m: &mut Machine, args: [Value; N]) -> Res<Value> {
        self.params.iter().zip(args).for_each(|(param, arg)| m.bind(*param, arg));
        m.poll()?;
        self.body.run(m)
    }

    fn holds<const N: usize>(&self, m: &mut Machine, args: [Value; N]) -> Res<bool> {
        let value = self.call(m, args)?;
        m.locate(value.truth(), self.span)
    }

    /// A merge sort, since the spec's order may fail or be no order at all.
    fn sort(&self, m: &mut Machine, items: &[Value]) -> Res<Vec<Value>> {
        if items.len() <= 1 {
            return Ok(items.to_vec());
        }
        let (left, right) = items.split_at(items.len() / 2);
        let (left, right) = (self.sort(m, left)?, self.sort(m, right)?);
        let (mut left, mut right) = (&left[..], &right[..]);
        let mut sorted = Vec::with_capacity(items.len());
        while let (Some(a), Some(b)) = (left.first(), right.first()) {
            let side = if self.holds(m, [b.clone(), a.clone()])? { &mut right } else { &mut left };
            sorted.extend(side.split_off_first().cloned());
        }
        Ok([&sorted, left, right].concat())
    }
}

impl Machine {
    fn lambda(&mut self, term: &Term, cx: Context) -> Lambda {
        match &term.form {
            Form::Lambda(params, body) => {
                Lambda { params: params.clone(), body: self.value(body, cx.within(params)), span: body.span }
            }
            _ => Lambda { params: Vec::new(), body: self.value(term, cx), span: term.span },
        }
    }

    pub(super) fn higher_order(&mut self, op: Builtin, args: &[Term], span: Span, cx: Context) -> Option<Code> {
        use Builtin::*;
        Some(match (op, args) {
            (FoldSet, [step, start, set]) => {
                let (step, start, set) = (self.lambda(step, cx), self.value(start, cx), self.value(set, cx));
                Code::new(move |m| {
                    let (set, start) = (set.run(m)?, start.run(m)?);
                    m.locate(symbolic::elements(&set), span)?
                        .try_fold(start, |sum, element| step.call(m, [sum, element]))
                })
            }
            (FoldLeft, [step, start, items]) | (FoldRight, [step, items, start]) => {
                let (step, start, items) = (self.lambda(step, cx), self.value(start, cx), self.value(items, cx));
                Code::new(move |m| {
                    let (items, start) = (items.run(m)?, start.run(m)?);
                    let mut items = m.locate(function::sequence(&items), span)?.1.iter().cloned();
                    match op {
                        FoldLeft => items.try_fold(start, |sum, item| step.call(m, [sum, item])),
                        _ => items.try_rfold(start, |sum, item| step.call(m, [item, sum])),
                    }
                })
            }
            (SelectSeq | SortSeq, [items, operator]) => {
                let (items, operator) = (self.value(items, cx), self.lambda(operator, cx));
                Code::new(move |m| {
                    let items = items.run(m)?;
                    let (style, items) = m.locate(function::sequence(&items), span)?;
                    let mut result = if op == SortSeq { operator.sort(m, items)? } else { Vec::new() };
                    for item in items.iter().filter(|_| op == SelectSeq) {
                        if operator.holds(m, [item.clone()])? {
                            result.push(item.clone());
                        }
                    }
                    Ok(Kind::Seq(style, result.into()).into())
                })
            }
            (Print, [shown, result]) => {
                let (shown, result) = (self.value(shown, cx), self.value(result, cx));
                Code::new(move |m| {
                    let (shown, result) = (shown.run(m)?, result.run(m)?);
                    m.print(|m| m.show(&shown));
                    Ok(result)
                })
            }
            _ => return None,
        })
    }
}
