//! Code as a circuit, over a state whose cells are unknown.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use primed_circuit::{Bit, Bounds, Circuit, Num, Solution};
use primed_logic::{Op, Sort};

use crate::code::{Code, Function, Loop, Purpose, binary, clamped};
use crate::instance::{Instance, MOST_MEMBERS, Table};

/// An integer with more possible values is a word of bits.
const MOST_CASES: usize = 24;

#[derive(Clone, PartialEq)]
pub enum Wire {
    Known(i32),
    Bit(Bit),
    /// Exactly one condition holds.
    Cases(Rc<[(i32, Bit)]>),
    Word(Num),
    Mask(Rc<[Bit]>),
}

#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub c: &'a Circuit,
    pub instance: &'a Instance,
    /// Once it is set, the wires mean nothing.
    pub interrupt: &'a AtomicBool,
}

fn bit(truth: bool) -> Bit {
    if truth { Bit::TRUE } else { Bit::FALSE }
}

impl From<Bit> for Wire {
    fn from(own: Bit) -> Self {
        if own == Bit::TRUE || own == Bit::FALSE { Self::Known((own == Bit::TRUE).into()) } else { Self::Bit(own) }
    }
}

impl Wire {
    pub fn bit(&self) -> Bit {
        match self {
            Self::Bit(own) => *own,
            _ => bit(*self != Self::Known(0)),
        }
    }

    fn member(&self, at: usize) -> Bit {
        match self {
            Self::Mask(bits) => bits.get(at).copied().unwrap_or(Bit::FALSE),
            _ => bit(matches!(self, Self::Known(mask) if at < MOST_MEMBERS && mask >> at & 1 == 1)),
        }
    }

    fn cases(&self) -> Option<Rc<[(i32, Bit)]>> {
        match self {
            Self::Known(value) => Some([(*value, Bit::TRUE)].into()),
            Self::Cases(cases) => Some(cases.clone()),
            _ => None,
        }
    }

    pub fn read(&self, solution: &Solution) -> i32 {
        match self {
            Self::Known(value) => *value,
            Self::Bit(own) => solution.holds(*own).into(),
            Self::Cases(cases) => cases.iter().find(|(_, is)| solution.holds(*is)).map_or(0, |(value, _)| *value),
            Self::Word(word) => clamped(&solution.number(*word)),
            Self::Mask(bits) => bits.iter().enumerate().map(|(at, has)| i32::from(solution.holds(*has)) << at).sum(),
        }
    }
}

impl Ground<'_> {
    /// Any value within the bounds. With all new inputs false it is the one nearest to zero.
    pub fn unknown(&self, sort: &Sort, bounds: RangeInclusive<i32>) -> Wire {
        let c = self.c;
        match sort {
            Sort::Bool => Wire::Bit(c.flag()),
            Sort::Set(parts) => {
                Wire::Mask((0..self.instance.tuples(parts).min(MOST_MEMBERS)).map(|_| c.flag()).collect())
            }
            Sort::Int if bounds.clone().nth(MOST_CASES).is_some() => {
                Wire::Word(c.input(Bounds { low: Some((*bounds.start()).into()), high: Some((*bounds.end()).into()) }))
            }
            _ => {
                let (values, mut rest) = (bounds.sorted_by_key(|value| value.abs()).collect_vec(), Bit::TRUE);
                self.of_cases(values.iter().map(|value| {
                    let is_beyond = if Some(value) == values.last() { Bit::FALSE } else { c.flag() };
                    let is_it = c.and(rest, !is_beyond);
                    rest = c.and(rest, is_beyond);
                    (*value, is_it)
                }))
            }
        }
    }

    fn of_cases(&self, cases: impl Iterator<Item = (i32, Bit)>) -> Wire {
        let possible = cases.filter(|(_, is)| *is != Bit::FALSE).sorted_by_key(|(value, _)| *value).collect_vec();
        let same = possible.chunk_by(|a, b| a.0 == b.0);
        match same.map(|same| (same[0].0, self.c.any(same.iter().map(|it| it.1)))).collect_vec()[..] {
            [] => Wire::Known(0),
            [(only, _)] => Wire::Known(only),
            ref cases => Wire::Cases(cases.into()),
        }
    }

    fn word(&self, number: &Wire) -> Num {
        let c = self.c;
        let Wire::Word(word) = number else {
            let cases = number.cases().unwrap_or_default();
            return cases.iter().fold(c.constant(0), |rest, (value, is)| c.select(*is, c.constant(*value), rest));
        };
        *word
    }

    pub fn is(&self, wire: &Wire, value: i32) -> Bit {
        match wire {
            Wire::Known(own) => bit(*own == value),
            Wire::Bit(own) => {
                if value == 0 {
                    !*own
                } else {
                    *own
                }
            }
            Wire::Cases(cases) => cases.iter().find(|(own, _)| *own == value).map_or(Bit::FALSE, |(_, is)| *is),
            Wire::Word(word) => self.c.equal(*word, self.c.constant(value)),
            Wire::Mask(bits) => {
                self.c.all(bits.iter().enumerate().map(|(at, has)| if value >> at & 1 == 1 { *has } else { !*has }))
            }
        }
    }

    /// The value whose condition holds, and zero if none does. No two do.
    pub fn select(&self, sort: &Sort, options: &[(Bit, Wire)]) -> Wire {
        let c = self.c;
        let any = |part: &dyn Fn(&Wire) -> Bit| c.any(options.iter().map(|(is, wire)| c.and(*is, part(wire))));
        match sort {
            _ if let [(Bit::TRUE, only)] = options => only.clone(),
            Sort::Bool => any(&Wire::bit).into(),
            Sort::Set(parts) => Wire::Mask(
                (0..self.instance.tuples(parts).min(MOST_MEMBERS)).map(|at| any(&|it| it.member(at))).collect(),
            ),
            _ if options.iter().any(|(_, wire)| matches!(wire, Wire::Word(_))) => {
                Wire::Word(options.iter().fold(c.constant(0), |rest, (is, wire)| c.select(*is, self.word(wire), rest)))
            }
            _ => {
                let each = |(is, wire): &(Bit, Wire)| {
                    wire.cases().unwrap_or_default().iter().map(|(value, own)| (*value, c.and(*is, *own))).collect_vec()
                };
                self.of_cases(options.iter().flat_map(each).chain([(0, !any(&|_| Bit::TRUE))]))
            }
        }
    }

    pub fn binary(&self, op: Op, sort: &Sort, a: &Wire, b: &Wire) -> Wire {
        let c = self.c;
        match (a, b, sort) {
            (Wire::Known(a), Wire::Known(b), _) => Wire::Known(binary(op, *a, *b)),
            (_, _, Sort::Bool) => c.iff(a.bit(), b.bit()).into(),
            (_, _, Sort::Set(_)) => c.all((0..MOST_MEMBERS).map(|at| c.iff(a.member(at), b.member(at)))).into(),
            _ if let Some((a, b)) = a
                .cases()
                .zip(b.cases())
                .filter(|(a, b)| a.len() * b.len() <= MOST_CASES * MOST_CASES || *sort != Sort::Int) =>
            {
                let pairs = a.iter().cartesian_product(b.iter());
                match op {
                    Op::Equal | Op::AtMost => {
                        c.any(pairs.filter(|(a, b)| binary(op, a.0, b.0) != 0).map(|(a, b)| c.and(a.1, b.1))).into()
                    }
                    _ => self.of_cases(pairs.map(|(a, b)| (binary(op, a.0, b.0), c.and(a.1, b.1)))),
                }
            }
            _ => {
                let (a, b) = (self.word(a), self.word(b));
                match op {
                    Op::Equal => c.equal(a, b).into(),
                    Op::AtMost => c.at_most(a, b).into(),
                    Op::Add => Wire::Word(c.sum(a, b)),
                    Op::Multiply => Wire::Word(c.product(a, b)),
                    Op::Divide => Wire::Word(c.quotient(a, b)),
                    _ => Wire::Word(c.remainder(a, b)),
                }
            }
        }
    }

    /// Each place in a table that the arguments may be, with its condition.
    fn places<'r>(&self, ranges: impl Iterator<Item = &'r std::ops::Range<i32>>, args: &[Wire]) -> Vec<(Bit, usize)> {
        ranges.zip(args).fold(vec![(Bit::TRUE, 0)], |places, (range, arg)| {
            let values = match arg {
                Wire::Known(value) => range.start.max(*value)..range.end.min(value + 1),
                _ => range.clone(),
            };
            let values = values.map(|value| (self.is(arg, value), (value - range.start) as usize));
            let values = values.filter(|(is, _)| *is != Bit::FALSE).collect_vec();
            let longer = places.iter().cartesian_product(&values);
            longer.map(|((is, place), (also, at))| (self.c.and(*is, *also), place * range.len() + at)).collect()
        })
    }

    pub fn call(&self, function: &Function, cells: &[Wire], args: &[Wire]) -> Wire {
        let mut slots = args.to_vec();
        slots.resize(function.slots, Wire::Known(0));
        self.wire(&function.code, cells, &mut slots)
    }

    pub fn all(&self, tests: &[Code], cells: &[Wire], slots: &mut [Wire]) -> Bit {
        let bits = tests.iter().map(|test| self.wire(test, cells, slots).bit());
        self.c.all(bits.take_while_inclusive(|own| *own != Bit::FALSE).collect_vec())
    }

    pub fn wire(&self, code: &Code, cells: &[Wire], slots: &mut [Wire]) -> Wire {
        let c = self.c;
        match code {
            _ if self.interrupt.load(Ordering::Relaxed) => Wire::Known(0),
            Code::Constant(value) => Wire::Known(*value),
            Code::Slot(at) => slots[*at].clone(),
            Code::Apply(symbol, args) => {
                let (table, args) = (self.instance.table(*symbol), args.iter().map(|arg| self.wire(arg, cells, slots)));
                let places = self.places(table.ranges.iter(), &args.collect_vec());
                let options = places.into_iter().map(|(is, place)| (is, cells[table.cells.start + place].clone()));
                self.select(&table.sort, &options.collect_vec())
            }
            Code::Not(inner) => (!self.wire(inner, cells, slots).bit()).into(),
            Code::And(parts) => self.all(parts, cells, slots).into(),
            Code::Ite(sort, parts) => {
                let condition = self.wire(&parts[0], cells, slots).bit();
                let possible =
                    [(condition, &parts[1]), (!condition, &parts[2])].into_iter().filter(|it| it.0 != Bit::FALSE);
                self.select(sort, &possible.map(|(is, part)| (is, self.wire(part, cells, slots))).collect_vec())
            }
            Code::Binary(op, sort, sides) => {
                let (a, b) = (self.wire(&sides[0], cells, slots), self.wire(&sides[1], cells, slots));
                self.binary(*op, sort, &a, &b)
            }
            Code::Member(set, tuple) => {
                let ranges = tuple.iter().map(|(sort, _)| self.instance.range(sort)).collect_vec();
                let args = tuple.iter().map(|(_, part)| self.wire(part, cells, slots)).collect_vec();
                let set = self.wire(set, cells, slots);
                c.any(self.places(ranges.iter(), &args).into_iter().map(|(is, at)| c.and(is, set.member(at)))).into()
            }
            Code::Size(set) => {
                let set = self.wire(set, cells, slots);
                self.count((0..MOST_MEMBERS).map(|at| set.member(at)))
            }
            Code::Loop(purpose, body) => self.repeat(*purpose, body, cells, slots),
        }
    }

    fn count(&self, bits: impl Iterator<Item = Bit>) -> Wire {
        let one = |has: Bit| self.of_cases([(0, !has), (1, has)].into_iter());
        bits.fold(Wire::Known(0), |sum, has| self.binary(Op::Add, &Sort::Int, &sum, &one(has)))
    }

    fn exists(&self, body: &Loop, level: usize, cells: &[Wire], slots: &mut [Wire]) -> Bit {
        let Some((sort, tests)) = body.levels.get(level) else { return Bit::TRUE };
        let each = self.instance.range(sort).map(|value| {
            slots[body.first_slot + level] = Wire::Known(value);
            match self.all(tests, cells, slots) {
                Bit::FALSE => Bit::FALSE,
                passes => self.c.and(passes, self.exists(body, level + 1, cells, slots)),
            }
        });
        self.c.any(each.collect_vec())
    }

    /// That all its tests pass, for the values that its slots have.
    pub fn passes(&self, body: &Loop, cells: &[Wire], slots: &mut [Wire]) -> Bit {
        let tests = [&body.tests].into_iter().chain(body.levels.iter().map(|(_, tests)| tests));
        self.c.all(tests.map(|tests| self.all(tests, cells, slots)).collect_vec())
    }

    fn repeat(&self, purpose: Purpose, body: &Loop, cells: &[Wire], slots: &mut [Wire]) -> Wire {
        let c = self.c;
        if purpose == Purpose::Exists {
            return c.and(self.all(&body.tests, cells, slots), self.exists(body, 0, cells, slots)).into();
        }
        let table = Table::over(self.instance, &body.levels.iter().map(|(sort, _)| sort.clone()).collect_vec());
        let mut args = vec![0; body.levels.len()];
        let tuples = table.cells.clone().map(|at| {
            table.arguments(at, &mut args);
            args.iter().zip(&mut slots[body.first_slot..]).for_each(|(arg, slot)| *slot = Wire::Known(*arg));
            (self.passes(body, cells, slots), args.clone())
        });
        let (tuples, mut none) = (tuples.collect_vec().into_iter(), Bit::TRUE);
        match purpose {
            Purpose::First(part) => {
                let first = tuples.map(|(passes, args)| {
                    let is_first = c.and(none, passes);
                    none = c.and(none, !passes);
                    (is_first, Wire::Known(args[part]))
                });
                self.select(&body.levels[part].0, &first.collect_vec())
            }
            Purpose::Count => self.count(tuples.map(|(passes, _)| passes)),
            _ => Wire::Mask(tuples.map(|(passes, _)| passes).take(MOST_MEMBERS).collect()),
        }
    }

    /// A bit that can hold exactly if the code can have this truth value. New inputs stand for its witnesses.
    pub fn witness(&self, code: &Code, wanted: bool, cells: &[Wire], slots: &mut [Wire]) -> Bit {
        let each = |codes: &mut dyn Iterator<Item = &Code>, slots: &mut [Wire]| {
            codes.map(|code| self.witness(code, wanted, cells, slots)).collect_vec()
        };
        match code {
            Code::Not(inner) => self.witness(inner, !wanted, cells, slots),
            Code::And(parts) if wanted => self.c.all(each(&mut parts.iter(), slots)),
            Code::And(parts) => self.c.any(each(&mut parts.iter(), slots)),
            Code::Loop(Purpose::Exists, body) if wanted => {
                for ((sort, _), slot) in body.levels.iter().zip(&mut slots[body.first_slot..]) {
                    let range = self.instance.range(sort);
                    *slot = self.unknown(sort, range.start..=range.end - 1);
                }
                self.c.all(each(&mut body.tests.iter().chain(body.levels.iter().flat_map(|(_, tests)| tests)), slots))
            }
            _ => self.is(&self.wire(code, cells, slots), wanted.into()),
        }
    }
}
