//! The primitives that take an operator, or that do not evaluate every argument first.

use primed_model::{Builtin, SetOrder};
use primed_text::Span;
use primed_value::{Kind, Value, function, listing, set, symbolic};

use super::{Compiler, Context};
use crate::machine::code::Code;
use crate::machine::{Doubt, Machine, Res};
use crate::term::{Form, Slot, Term, Traits};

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

    #[inline]
    fn fold(
        &self,
        m: &mut Machine,
        start: Value,
        items: impl Iterator<Item = Value>,
        args: impl Fn(Value, Value) -> [Value; 2],
    ) -> Res<Value> {
        /// Only a loop can nest a value without end. Between two looks it cannot get far past the limit.
        const BETWEEN_LOOKS: usize = 1 << 12;
        items.zip(1usize..).try_fold(start, |sum, (item, round)| {
            if round.is_multiple_of(BETWEEN_LOOKS) {
                m.locate(sum.require_shallow(), self.span)?;
            }
            self.call(m, args(sum, item))
        })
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

/// Decides when a fold is also run backwards: at first always, and then ever more seldom, so that it costs nothing.
struct Trials {
    /// The elements that have been folded. `None` once there is nothing more to find out.
    folded: std::cell::Cell<Option<u64>>,
}

impl Trials {
    fn new(are_wanted: bool) -> Self {
        Self { folded: are_wanted.then_some(0).into() }
    }

    /// The elements, if it is time for a trial.
    #[inline]
    fn next<'a>(&self, m: &Machine, set: &'a Value) -> Option<&'a [Value]> {
        const ALWAYS: u64 = 1 << 10;
        let before = self.folded.get().filter(|_| !m.run.quiet)?;
        let size =
            if let Some(Kind::Set(items)) = set.kind() { items.len() } else { symbolic::size(set).small()? } as u64;
        let after = before + Some(size).filter(|size| (2..=ALWAYS).contains(size))?;
        self.folded.set(Some(after));
        // Sixteen trials for each doubling of the work.
        let step = after.ilog2().saturating_sub(4);
        (before < ALWAYS || before >> step != after >> step).then(|| set::items(set).ok())?
    }

    fn end(&self) {
        self.folded.set(None);
    }
}

impl Compiler<'_> {
    fn lambda(&mut self, term: &Term, cx: Context) -> Lambda {
        match &term.form {
            Form::Lambda(params, body) => {
                Lambda { params: params.clone(), body: self.value(body, cx.within(params)), span: body.span }
            }
            _ => Lambda { params: Vec::new(), body: self.value(term, cx), span: term.span },
        }
    }

    pub fn higher_order(&mut self, op: Builtin, args: &[Term], span: Span, cx: Context) -> Option<Code> {
        use Builtin::*;
        Some(match (op, args) {
            (FoldSet, [step, start, set]) => {
                let is_pure = !step.has(Traits::IMPURE);
                let (step, start, set) = (self.lambda(step, cx), self.value(start, cx), self.value(set, cx));
                let is_doubted = is_pure && self.m.world.model.rules.set_order == SetOrder::Unspecified;
                let trials = Trials::new(is_doubted && !self.m.world.is_library(span));
                Code::new(move |m| {
                    let (set, start) = (set.run(m)?, start.run(m)?);
                    let elements = m.locate(listing::elements(&set), span)?;
                    let Some(items) = trials.next(m, &set) else {
                        return step.fold(m, start, elements, |sum, element| [sum, element]);
                    };
                    let result = step.fold(m, start.clone(), elements, |sum, element| [sum, element])?;
                    let reversed =
                        m.quietly(|m| step.fold(m, start, items.iter().rev().cloned(), |sum, element| [sum, element]));
                    if let Some(other) = reversed.filter(|other| *other != result) {
                        trials.end();
                        m.doubt(span, Doubt::OrderOfFold { results: [result.clone(), other], span });
                    }
                    Ok(result)
                })
            }
            (FoldLeft, [step, start, items]) | (FoldRight, [step, items, start]) => {
                let (step, start, items) = (self.lambda(step, cx), self.value(start, cx), self.value(items, cx));
                Code::new(move |m| {
                    let (items, start) = (items.run(m)?, start.run(m)?);
                    let items = m.locate(function::sequence(&items), span)?.1.iter().cloned();
                    match op {
                        FoldLeft => step.fold(m, start, items, |sum, item| [sum, item]),
                        _ => step.fold(m, start, items.rev(), |sum, item| [item, sum]),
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
                    m.print(|m| m.world.printed(&shown).unwrap_or_else(|_| m.world.show(&shown)));
                    Ok(result)
                })
            }
            _ => return None,
        })
    }
}
