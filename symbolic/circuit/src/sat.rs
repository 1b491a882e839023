//! The built-in solver: gates as clauses (Tseitin, 1968), and integers as vectors of bits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use batsat::{BasicCallbacks, BasicSolver, Lit, SolverInterface, SolverOpts, lbool};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::circuit::{Gate, Gates};
use crate::solution::Inputs;
use crate::{Bit, Bounds, Circuit, Num, Unknown};

/// In two's complement, the lowest bit first. The last one stands for all higher ones.
type Word = Vec<Lit>;

/// The fewest bits that an input without bounds gets.
const LEAST_ASSUMED: usize = 16;
/// A wider integer would take more clauses than there is memory for.
const WIDEST: usize = 2048;

pub struct Sat {
    solver: BasicSolver,
    interrupt: Arc<AtomicBool>,
    yes: Lit,
    seen: Vec<bool>,
    literals: Vec<Lit>,
    words: FxHashMap<usize, Word>,
    inputs: Vec<usize>,
    /// Of the largest constant that an unbounded input might have to reach.
    assumed_width: usize,
    /// Once encoding is given up, gates count as seen that have no clauses.
    broken: Option<Unknown>,
}

fn digit(word: &[Lit], at: usize) -> Lit {
    word[at.min(word.len() - 1)]
}

impl Sat {
    pub fn new(interrupt: Arc<AtomicBool>) -> Self {
        let (mut callbacks, flag) = (BasicCallbacks::new(), interrupt.clone());
        callbacks.set_stop(move || flag.load(Ordering::Relaxed));
        let mut solver = BasicSolver::new(SolverOpts::default(), callbacks);
        let yes = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![yes]);
        let (seen, literals, words, inputs) = Default::default();
        Self { solver, interrupt, yes, seen, literals, words, inputs, assumed_width: LEAST_ASSUMED, broken: None }
    }

    /// Whether the assumptions can hold. The facts hold from now on.
    pub fn solve(&mut self, circuit: &Circuit, facts: &[Bit], assumptions: &[Bit]) -> Result<bool, Unknown> {
        let cone = circuit.cone(&[facts, assumptions].concat(), &mut self.seen);
        let gates = circuit.gates();
        self.literals.resize(gates.len(), !self.yes);
        let constants = cone.iter().filter_map(|at| match gates.get_index(*at) {
            Some((Gate::Constant(number), _)) => Some(number.bits() as usize + 3),
            _ => None,
        });
        self.assumed_width = constants.fold(self.assumed_width, usize::max);
        self.broken = self.broken.take().or_else(|| cone.iter().try_for_each(|at| self.encode(&gates, *at)).err());
        if let Some(unknown) = &self.broken {
            return Err(unknown.clone());
        }
        for fact in facts {
            self.clause(&[self.literal(*fact)]);
        }
        let assumptions: Vec<Lit> = assumptions.iter().map(|bit| self.literal(*bit)).collect();
        match self.solver.solve_limited(&assumptions) {
            answer if answer == lbool::TRUE => Ok(true),
            answer if answer == lbool::FALSE => Ok(false),
            _ => Err(Unknown::Interrupted),
        }
    }

    /// After an answer of yes.
    pub fn inputs(&self) -> Inputs {
        let value = |literal: &Lit| BigInt::from(u8::from(self.solver.value_lit(*literal) == lbool::TRUE));
        let number = |at: &usize| match self.words.get(at).and_then(|word| word.split_last()) {
            Some((sign, digits)) => digits.iter().rfold(-value(sign), |high, digit| high * 2 + value(digit)),
            None => value(&self.literals[*at]),
        };
        self.inputs.iter().map(|at| (*at, number(at))).collect()
    }

    fn literal(&self, bit: Bit) -> Lit {
        if bit.is_negated() { !self.literals[bit.gate()] } else { self.literals[bit.gate()] }
    }

    fn word(&self, number: &Num) -> Word {
        self.words.get(&number.gate()).cloned().unwrap_or_else(|| vec![!self.yes])
    }

    fn encode(&mut self, gates: &Gates, at: usize) -> Result<(), Unknown> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Unknown::Interrupted);
        }
        let Some((gate, facts)) = gates.get_index(at) else { return Ok(()) };
        if matches!(gate, Gate::Flag(_) | Gate::Input(_)) {
            self.inputs.push(at);
        }
        let Some(bounds) = &facts.bounds else {
            self.literals[at] = match gate {
                Gate::Flag(_) => self.fresh(),
                Gate::And(bits) => self.all(bits.iter().map(|bit| self.literal(*bit)).collect()),
                Gate::AtMost(a, b) => self.at_most(&self.word(a), &self.word(b)),
                Gate::Equal(a, b) => self.equal(&self.word(a), &self.word(b)),
                _ => !self.yes,
            };
            return Ok(());
        };
        let exact = match gate {
            Gate::Sum(a, b) => self.word(a).len().max(self.word(b).len()) + 1,
            Gate::Product(a, b) => self.word(a).len() + self.word(b).len(),
            Gate::Quotient(a, b) | Gate::Remainder(a, b) | Gate::Select(_, a, b) => {
                self.word(a).len().max(self.word(b).len())
            }
            _ => bounds.width().unwrap_or(self.assumed_width + bounds.plainest().bits() as usize),
        };
        let width = bounds.width().map_or(exact, |width| width.min(exact));
        if exact > WIDEST {
            return Err(Unknown::TooWide(WIDEST));
        }
        let word = match gate {
            Gate::Constant(number) => self.constant(number),
            Gate::Sum(a, b) => self.sum(&self.word(a), &self.word(b), !self.yes, width),
            Gate::Product(a, b) => self.product(&self.word(a), &self.word(b), width),
            Gate::Quotient(a, b) => self.divide(&self.word(a), &self.word(b)).0,
            Gate::Remainder(a, b) => self.divide(&self.word(a), &self.word(b)).1,
            Gate::Select(bit, a, b) => {
                let (condition, a, b) = (self.literal(*bit), self.word(a), self.word(b));
                (0..width).map(|at| self.ite(condition, digit(&a, at), digit(&b, at))).collect()
            }
            _ => self.input(bounds, width),
        };
        self.words.insert(at, word);
        Ok(())
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn clause(&mut self, literals: &[Lit]) {
        self.solver.add_clause_reuse(&mut literals.to_vec());
    }

    fn all(&mut self, mut parts: Vec<Lit>) -> Lit {
        parts.retain(|part| *part != self.yes);
        match parts[..] {
            [] => self.yes,
            [only] => only,
            _ if parts.contains(&!self.yes) => !self.yes,
            _ => {
                let whole = self.fresh();
                for part in &mut parts {
                    self.clause(&[!whole, *part]);
                    *part = !*part;
                }
                parts.push(whole);
                self.solver.add_clause_reuse(&mut parts);
                whole
            }
        }
    }

    fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let (yes, no) = (self.yes, !self.yes);
        match () {
            () if condition == yes || then == otherwise => then,
            () if condition == no => otherwise,
            () if then == yes => !self.all(vec![!condition, !otherwise]),
            () if then == no => self.all(vec![!condition, otherwise]),
            () if otherwise == yes || otherwise == no => self.ite(!condition, otherwise, then),
            () => {
                let result = self.fresh();
                for (guard, value) in [(condition, then), (!condition, otherwise)] {
                    self.clause(&[!guard, !value, result]);
                    self.clause(&[!guard, value, !result]);
                }
                result
            }
        }
    }

    fn differ(&mut self, a: Lit, b: Lit) -> Lit {
        if a == b { !self.yes } else { self.ite(a, !b, b) }
    }

    fn constant(&self, number: &BigInt) -> Word {
        (0..=number.bits()).map(|at| if number.bit(at) { self.yes } else { !self.yes }).collect()
    }

    fn input(&mut self, bounds: &Bounds, width: usize) -> Word {
        let word: Word = (0..width).map(|_| self.fresh()).collect();
        let low = bounds.low.as_ref().map(|low| self.at_most(&self.constant(low), &word));
        let high = bounds.high.as_ref().map(|high| self.at_most(&word, &self.constant(high)));
        low.into_iter().chain(high).for_each(|bound| self.clause(&[bound]));
        word
    }

    fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let same = (0..a.len().max(b.len())).map(|at| !self.differ(digit(a, at), digit(b, at))).collect();
        self.all(same)
    }

    fn at_most(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let sign = a.len().max(b.len()) - 1;
        (0..=sign).fold(self.yes, |lower, at| {
            let differ = self.differ(digit(a, at), digit(b, at));
            self.ite(differ, digit(if at == sign { a } else { b }, at), lower)
        })
    }

    /// The lowest bits of the sum, which are all of it if it fits.
    fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit, width: usize) -> Word {
        let add = |at| {
            let half = self.differ(digit(a, at), digit(b, at));
            let sum = self.differ(half, carry);
            carry = self.ite(half, carry, digit(a, at));
            sum
        };
        (0..width).map(add).collect()
    }

    fn product(&mut self, a: &[Lit], b: &[Lit], width: usize) -> Word {
        let unknowns = |word: &[Lit]| word.iter().filter(|digit| digit.var() != self.yes.var()).count();
        let (factor, other) = if unknowns(a) <= unknowns(b) { (a, b) } else { (b, a) };
        let mut total = vec![!self.yes];
        for (shift, chosen) in factor.iter().enumerate().take(width) {
            let mut row = vec![!self.yes; shift];
            row.extend(other.iter().map(|digit| self.all(vec![*chosen, *digit])));
            // The highest bit has a negative weight.
            total = match shift + 1 == factor.len() {
                true => self.sum(&total, &row.iter().map(|digit| !*digit).collect::<Word>(), self.yes, width),
                false => self.sum(&total, &row, !self.yes, width),
            };
        }
        total
    }

    /// The one quotient and remainder that a positive divisor has.
    fn divide(&mut self, a: &[Lit], divisor: &[Lit]) -> (Word, Word) {
        let quotient: Word = a.iter().map(|_| self.fresh()).collect();
        let mut remainder: Word = divisor[1..].iter().map(|_| self.fresh()).collect();
        remainder.push(!self.yes);
        let width = a.len() + divisor.len() + 1;
        let multiple = self.product(&quotient, divisor, width);
        let whole = self.sum(&multiple, &remainder, !self.yes, width);
        for law in [self.equal(&whole, a), !self.at_most(divisor, &remainder)] {
            self.clause(&[law]);
        }
        (quotient, remainder)
    }
}
