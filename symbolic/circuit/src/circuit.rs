//! A graph of gates, each of which comes after its operands.

use std::cell::{Ref, RefCell};
use std::ops::Not;
use std::rc::Rc;

use indexmap::IndexMap;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::Bounds;

/// A Boolean gate, or its negation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// An integer gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Num(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub(crate) fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl From<bool> for Bit {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl Not for Bit {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Num {
    pub(crate) fn gate(self) -> usize {
        self.0 as usize
    }
}

type Bits = SmallVec<[Bit; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    /// An input has its own number, which keeps it apart from the others.
    Flag(usize),
    /// Sorted.
    And(Bits),
    AtMost(Num, Num),
    Equal(Num, Num),
    Constant(BigInt),
    Input(usize),
    Sum(Num, Num),
    Product(Num, Num),
    /// The divisor of these two is always positive.
    Quotient(Num, Num),
    Remainder(Num, Num),
    Select(Bit, Num, Num),
}

impl Gate {
    fn operands(&self) -> SmallVec<[usize; 4]> {
        match self {
            Self::False | Self::Flag(_) | Self::Constant(_) | Self::Input(_) => SmallVec::new(),
            Self::And(bits) => bits.iter().map(|bit| bit.gate()).collect(),
            Self::AtMost(a, b)
            | Self::Equal(a, b)
            | Self::Sum(a, b)
            | Self::Product(a, b)
            | Self::Quotient(a, b)
            | Self::Remainder(a, b) => SmallVec::from_slice(&[a.gate(), b.gate()]),
            Self::Select(bit, a, b) => SmallVec::from_slice(&[bit.gate(), a.gate(), b.gate()]),
        }
    }
}

/// The hardest integers that a gate depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arithmetic {
    #[default]
    Narrow,
    Wide,
    Unbounded,
}

/// A SAT solver is at home with integers of up to so many bits.
const NARROW: usize = 12;

pub(crate) struct Facts {
    /// Only an integer has them.
    pub bounds: Option<Rc<Bounds>>,
    pub arithmetic: Arithmetic,
}

pub(crate) type Gates = IndexMap<Gate, Facts, FxBuildHasher>;

pub struct Circuit(RefCell<Gates>);

impl Default for Circuit {
    fn default() -> Self {
        let circuit = Self(RefCell::default());
        circuit.add(Gate::False, None);
        circuit
    }
}

impl Circuit {
    pub(crate) fn gates(&self) -> Ref<'_, Gates> {
        self.0.borrow()
    }

    /// The gates that these bits depend on and that are not yet `seen`, operands first.
    pub(crate) fn cone(&self, roots: &[Bit], seen: &mut Vec<bool>) -> Vec<usize> {
        let gates = self.gates();
        seen.resize(gates.len(), false);
        let (mut pending, mut cone): (Vec<usize>, _) = (roots.iter().map(|bit| bit.gate()).collect(), Vec::new());
        while let Some(at) = pending.pop() {
            if let (false, Some((gate, _))) = (std::mem::replace(&mut seen[at], true), gates.get_index(at)) {
                cone.push(at);
                pending.extend(gate.operands());
            }
        }
        cone.sort_unstable();
        cone
    }

    fn add(&self, gate: Gate, bounds: Option<Bounds>) -> u32 {
        let mut gates = self.0.borrow_mut();
        let own = match (&gate, bounds.as_ref().map(Bounds::width)) {
            (Gate::Input(_), Some(None)) => Arithmetic::Unbounded,
            (_, Some(Some(width))) if width > NARROW => Arithmetic::Wide,
            _ => Arithmetic::Narrow,
        };
        let arithmetic = gate.operands().into_iter().map(|at| gates[at].arithmetic).fold(own, Ord::max);
        let entry = gates.entry(gate);
        let at = entry.index();
        entry.or_insert_with(|| Facts { bounds: bounds.map(Rc::new), arithmetic });
        at as u32
    }

    fn bit(&self, gate: Gate) -> Bit {
        Bit(self.add(gate, None) << 1)
    }

    fn num(&self, gate: Gate, bounds: Bounds) -> Num {
        let gate = bounds.only().map_or(gate, |only| Gate::Constant(only.clone()));
        Num(self.add(gate, Some(bounds)))
    }

    /// A new Boolean input.
    pub fn flag(&self) -> Bit {
        let number = self.gates().len();
        self.bit(Gate::Flag(number))
    }

    pub fn all(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        /// Only so small a gate is looked into, so that building stays linear.
        const FEW: usize = 8;
        let mut bits: Bits = bits.into_iter().filter(|bit| *bit != Bit::TRUE).collect();
        bits.sort_unstable();
        bits.dedup();
        match bits[..] {
            [] => return Bit::TRUE,
            [only] => return only,
            [Bit::FALSE, ..] => return Bit::FALSE,
            _ if bits.windows(2).any(|pair| pair[0] == !pair[1]) => return Bit::FALSE,
            _ => {}
        }
        let has = |bit: Bit| bits.binary_search(&bit).is_ok();
        for bit in &bits {
            let gates = self.gates();
            let Some((Gate::And(parts), _)) = gates.get_index(bit.gate()) else { continue };
            if parts.len() > FEW {
                continue;
            }
            let is_refuted = parts.iter().any(|part| has(!*part));
            match (bit.is_negated(), &bits[..]) {
                (false, _) if is_refuted => return Bit::FALSE,
                (true, _) if parts.iter().all(|part| has(*part)) => return Bit::FALSE,
                (true, [a, b]) if is_refuted => return if a == bit { *b } else { *a },
                (false, [a, b]) if parts.contains(a) || parts.contains(b) => return *bit,
                _ => {}
            }
        }
        self.bit(Gate::And(bits))
    }

    pub fn any(&self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    pub fn and(&self, a: Bit, b: Bit) -> Bit {
        match (a, b) {
            (Bit::FALSE, _) | (_, Bit::FALSE) => Bit::FALSE,
            (Bit::TRUE, other) | (other, Bit::TRUE) => other,
            _ => self.all([a, b]),
        }
    }

    pub fn or(&self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn implies(&self, a: Bit, b: Bit) -> Bit {
        self.or(!a, b)
    }

    pub fn ite(&self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (then, otherwise) {
            _ if then == otherwise => then,
            (Bit::TRUE, _) => self.or(condition, otherwise),
            (_, Bit::TRUE) => self.or(!condition, then),
            _ => self.or(self.and(condition, then), self.and(!condition, otherwise)),
        }
    }

    pub fn iff(&self, a: Bit, b: Bit) -> Bit {
        if a == b { Bit::TRUE } else { self.ite(a.min(b), a.max(b), !a.max(b)) }
    }

    pub fn bounds(&self, number: Num) -> Rc<Bounds> {
        self.gates()[number.gate()].bounds.clone().unwrap_or_default()
    }

    pub fn constant(&self, number: impl Into<BigInt>) -> Num {
        let number = number.into();
        self.num(Gate::Constant(number.clone()), Bounds::exactly(number))
    }

    /// A new integer input. Every solver keeps it within the bounds, which are widened if they hold no number.
    pub fn input(&self, mut bounds: Bounds) -> Num {
        if bounds.is_below(&bounds) {
            bounds.high.clone_from(&bounds.low);
        }
        let number = self.gates().len();
        self.num(Gate::Input(number), bounds)
    }

    /// That no integer input is further than this from the value that its bounds allow nearest to zero.
    pub fn inputs_within(&self, distance: u32) -> Bit {
        let is_input = |at: &u32| matches!(self.gates().get_index(*at as usize), Some((Gate::Input(_), _)));
        let count = self.gates().len() as u32;
        self.all((0..count).filter(is_input).map(Num).map(|input| {
            let plainest = self.bounds(input).plainest();
            let (low, high) = (self.constant(&plainest - distance), self.constant(plainest + distance));
            self.and(self.at_most(low, input), self.at_most(input, high))
        }))
    }

    pub fn at_most(&self, a: Num, b: Num) -> Bit {
        let (x, y) = (self.bounds(a), self.bounds(b));
        match () {
            () if a == b || x.is_at_most(&y) => Bit::TRUE,
            () if y.is_below(&x) => Bit::FALSE,
            () => self.bit(Gate::AtMost(a, b)),
        }
    }

    pub fn less(&self, a: Num, b: Num) -> Bit {
        !self.at_most(b, a)
    }

    pub fn equal(&self, a: Num, b: Num) -> Bit {
        let (x, y) = (self.bounds(a), self.bounds(b));
        match () {
            () if a == b => Bit::TRUE,
            () if x.is_below(&y) || y.is_below(&x) => Bit::FALSE,
            () => self.bit(Gate::Equal(a.min(b), a.max(b))),
        }
    }

    pub fn sum(&self, a: Num, b: Num) -> Num {
        let (x, y) = (self.bounds(a), self.bounds(b));
        match (x.only(), y.only()) {
            (Some(zero), _) if zero.is_zero() => b,
            (_, Some(zero)) if zero.is_zero() => a,
            _ => self.num(Gate::Sum(a.min(b), a.max(b)), x.sum(&y)),
        }
    }

    pub fn negation(&self, a: Num) -> Num {
        self.product(self.constant(-1), a)
    }

    pub fn difference(&self, a: Num, b: Num) -> Num {
        if a == b { self.constant(0) } else { self.sum(a, self.negation(b)) }
    }

    pub fn product(&self, a: Num, b: Num) -> Num {
        let (x, y) = (self.bounds(a), self.bounds(b));
        match (x.only(), y.only()) {
            (Some(zero), _) | (_, Some(zero)) if zero.is_zero() => self.constant(0),
            (Some(one), _) if one.is_one() => b,
            (_, Some(one)) if one.is_one() => a,
            _ => self.num(Gate::Product(a.min(b), a.max(b)), x.product(&y)),
        }
    }

    /// The number itself if it is positive, and otherwise one.
    fn positive(&self, divisor: Num) -> Num {
        self.select(self.less(self.constant(0), divisor), divisor, self.constant(1))
    }

    /// Rounded down. A divisor that is not positive counts as one.
    pub fn quotient(&self, a: Num, divisor: Num) -> Num {
        let divisor = self.positive(divisor);
        self.num(Gate::Quotient(a, divisor), self.bounds(a).quotient(&self.bounds(divisor)))
    }

    /// What [`Self::quotient`] leaves.
    pub fn remainder(&self, a: Num, divisor: Num) -> Num {
        let divisor = self.positive(divisor);
        let (x, y) = (self.bounds(a), self.bounds(divisor));
        match x.low.as_ref().is_some_and(|low| !low.is_negative()) && x.is_below(&y) {
            true => a,
            false => self.num(Gate::Remainder(a, divisor), y.remainder()),
        }
    }

    pub fn select(&self, condition: Bit, then: Num, otherwise: Num) -> Num {
        match condition {
            Bit::FALSE => otherwise,
            _ if condition == Bit::TRUE || then == otherwise => then,
            _ if condition.is_negated() => self.select(!condition, otherwise, then),
            _ => self.num(Gate::Select(condition, then, otherwise), self.bounds(then).hull(&self.bounds(otherwise))),
        }
    }
}
