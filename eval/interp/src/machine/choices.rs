//! Choices that are not simply gone through: those made at random, and those that a replayed trace has made.

use std::cell::RefCell;
use std::rc::Rc;

use primed_model::LocalId;
use primed_text::Span;
use primed_value::symbolic::{Size, Symbolic};
use primed_value::{Attempt, Callback, Fault, Kind, Problem, Rule, Value, function, listing, sample, set, symbolic};
use rand::Rng;
use smallvec::SmallVec;

use super::steps::{Flow, until_stop};
use super::{Machine, Res};
use crate::term::Quantifier;

/// Quint tries another element after a failed `nondet` only in a set no larger than this.
const MOST_RETRIED: usize = 99;
/// So many elements are tried of a set that is too wide to go through.
const SAMPLES: usize = 100;
/// The most elements of one choice that a simulation goes through.
pub const MOST_IN_REACH: usize = 1 << 17;
/// The most elements of a narrow choice.
const FEW: usize = 128;

/// The most that are searched of a choice for which the trace has no pick.
const MANY: usize = 100_000;

/// Most steps are explained by a narrow choice, so the wide ones are searched last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// The trace's picks alone, and where it has none, narrow choices.
    Picks,
    Narrow,
    Wide,
}

/// How the choices of one replayed step are made.
pub struct Guidance {
    pub picks: Vec<(String, Value)>,
    pub effort: Effort,
    /// Whether the trace has every variable, so that one way to take the step is enough.
    pub wants_one: bool,
    /// A choice that was too wide to search, and has no pick.
    pub skipped: Option<Fault>,
}
/// Whether a set has too many elements to try them all.
pub fn is_wider_than(set: &Value, most: usize) -> bool {
    match set.kind() {
        Some(Kind::Set(items)) => items.len() > most,
        _ => match symbolic::size(set) {
            Size::Bounded => set::items(set).map_or(true, |items| items.len() > most),
            size => size.small().is_none_or(|size| size > most) && set.is_set(),
        },
    }
}
impl Machine {
    /// Looks for one function of a large function set that will do, choosing a value only for the keys that the
    /// action looks at. `None` if that does not apply, or the action needs the whole function.
    pub fn key_by_key(&mut self, set: &Value, take: &dyn Fn(&mut Machine, Value) -> Res<Flow>) -> Res<Option<Flow>> {
        let Some(Symbolic::Functions(style, keys, values)) = Symbolic::of(set) else { return Ok(None) };
        let is_due =
            is_wider_than(set, MOST_RETRIED) && self.run.replay.as_ref().is_some_and(|guidance| guidance.wants_one);
        let (true, Ok(keys), Ok(values)) = (is_due, keys.flat(), set::items(values)) else { return Ok(None) };
        let values: Rc<[Value]> = values.into();
        // The keys in the order in which they were first looked at, each with the number of its value.
        let chosen: Rc<RefCell<Vec<(Value, usize)>>> = Rc::default();
        let (known, options) = (chosen.clone(), values.clone());
        let body: Callback = Rc::new(move |_, key| {
            let mut known = known.borrow_mut();
            let number = known.iter().find(|(own, _)| own == key).map(|(_, number)| *number);
            known.extend(number.is_none().then(|| (key.clone(), 0)));
            Ok(options[number.unwrap_or(0)].clone())
        });
        let partial = Value::from(Kind::Rule(Box::new(Rule { domain: keys.clone(), body: body.clone() })));
        let mark = self.outcomes.len();
        loop {
            let flow = take(self, partial.clone());
            match self.catch(flow)? {
                Ok(Flow::Continue) => {}
                Ok(Flow::Stop) => {
                    // The step is taken again with the whole function, so that no state holds the partial one.
                    self.outcomes.truncate(mark);
                    let all =
                        set::items(keys).unwrap_or_default().iter().map(|key| body(self, key)).collect::<Attempt<_>>();
                    let all = all.map_err(|problem| self.raise_unlocated(*problem))?;
                    return Ok(Some(take(self, function::over(*style, keys, all))?).filter(|flow| *flow == Flow::Stop));
                }
                Err(_) => return Ok(None),
            }
            let mut chosen = chosen.borrow_mut();
            while chosen.pop_if(|(_, number)| *number + 1 == values.len()).is_some() {}
            let Some((_, number)) = chosen.last_mut() else { return Ok(Some(Flow::Continue)) };
            *number += 1;
        }
    }

    /// Takes a sample of a set's elements, and notes that the others were left out.
    pub fn some_of(
        &mut self,
        set: &Value,
        span: Span,
        mut take: impl FnMut(&mut Machine, Value) -> Res<Flow>,
    ) -> Res<Flow> {
        self.run.sampled = Some(span);
        until_stop(0..SAMPLES, |_| {
            let element = sample(self, set);
            self.locate(element, span)?.map_or(Ok(Flow::Continue), |element| take(self, element))
        })
    }

    pub fn in_random_order(
        &mut self,
        set: &Value,
        quantifier: Quantifier,
        span: Span,
        mut take: impl FnMut(&mut Machine, Value) -> Res<Flow>,
    ) -> Res<Flow> {
        if let Some(Symbolic::Subsets(base, None)) = Symbolic::of(set)
            && let Some(Kind::Set(items)) = base.kind()
            && items.len() <= MOST_RETRIED.ilog2() as usize
        {
            let subset = |bits: usize| {
                items.iter().enumerate().filter(move |(at, _)| bits >> at & 1 == 1).map(|(_, item)| item.clone())
            };
            return self
                .shuffled(1 << items.len(), |m, bits| take(m, Value::sorted_set(subset(bits).collect::<Vec<_>>())));
        }
        if !is_wider_than(set, MOST_RETRIED) {
            let items = self.locate(set::items(set), span)?;
            return self.shuffled(items.len(), |m, at| take(m, items[at].clone()));
        }
        for _ in 0..if quantifier == Quantifier::Pick { 1 } else { SAMPLES } {
            let element = sample(self, set);
            if let Some(element) = self.locate(element, span)?
                && take(self, element)? == Flow::Stop
            {
                return Ok(Flow::Stop);
            }
        }
        let rest = (quantifier != Quantifier::Pick).then(|| listing::elements(set).ok());
        until_stop(rest.flatten().into_iter().flatten(), |element| take(self, element))
    }

    #[inline]
    pub fn shuffled(&mut self, count: usize, mut take: impl FnMut(&mut Machine, usize) -> Res<Flow>) -> Res<Flow> {
        let mut left: SmallVec<[u32; 32]> = (0..count as u32).collect();
        while !left.is_empty() {
            let at = left.swap_remove(((u64::from(self.rng.random::<u32>()) * left.len() as u64) >> 32) as usize);
            if take(self, at as usize)? == Flow::Stop {
                return Ok(Flow::Stop);
            }
        }
        Ok(Flow::Continue)
    }
    /// The elements to try for a bound name. `None` for all of them.
    pub fn picks_to_replay(&mut self, name: Option<LocalId>, set: &Value, span: Span) -> Res<Option<Vec<Value>>> {
        let world = &self.world;
        let (Some(guidance), Some(name)) = (&mut self.run.replay, name) else { return Ok(None) };
        let own = guidance.picks.iter().filter(|(picked, _)| *picked == world.model.program[name].name);
        let mut picks: Vec<Value> = own.map(|(_, value)| value.clone()).collect();
        let searched = match (guidance.effort, picks.is_empty()) {
            (Effort::Picks, false) => 0,
            (Effort::Wide, true) => MANY,
            _ => FEW,
        };
        if !is_wider_than(set, searched) {
            return Ok(None);
        }
        if guidance.picks.is_empty() && guidance.effort == Effort::Wide {
            guidance.skipped = Some(Fault::new(Problem::Unlistable(set.clone()), Some(span)));
        }
        picks.retain(|pick| set::contains(self, set, pick).unwrap_or(false));
        Ok(Some(picks))
    }
}
