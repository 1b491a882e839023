//! Arithmetic: case by case while there are few, and otherwise as terms.

use primed_circuit::{Bit, Num};
use primed_model::Builtin;
use primed_value::{Attempt, Value, integer};

use crate::Encoder;
use crate::encoder::UNDEFINED;
use crate::value::Sym;

/// The most combinations of arguments that a primitive is evaluated for.
const MOST_CASES: usize = 1 << 10;
/// The largest power that is multiplied out.
const MOST_FACTORS: i64 = 64;

fn has_only_constants(value: &Sym) -> bool {
    value.alternatives().all(|(_, one)| one.constant().is_some())
}

impl Encoder<'_> {
    /// Of a value that is no union.
    pub(crate) fn number(&self, value: &Sym) -> Option<Num> {
        match value {
            Sym::Int(number) => Some(*number),
            _ => Some(self.c.constant(value.constant()?.big().ok()?)),
        }
    }

    pub(crate) fn integer(&self, number: Num) -> Sym {
        self.c.bounds(number).only().map_or(Sym::Int(number), |only| Sym::Const(only.clone().into()))
    }

    /// It fails where the value is no integer.
    pub(crate) fn require_number(&mut self, value: &Sym) -> Num {
        let mut result = None;
        for (guard, one) in value.alternatives() {
            match self.number(one) {
                Some(own) => result = Some(result.map_or(own, |rest| self.c.select(guard, own, rest))),
                None => self.fail_if(guard, UNDEFINED),
            }
        }
        result.unwrap_or_else(|| self.c.constant(0))
    }

    /// Lets the evaluator compute each case. `None` if there are too many.
    pub(crate) fn by_cases(
        &mut self,
        args: &[Sym],
        compute: impl Fn(&mut Self, &[Value]) -> Attempt<Value>,
    ) -> Option<Sym> {
        let lists = args.iter().map(|arg| self.cases(arg, MOST_CASES)).collect::<Option<Vec<_>>>()?;
        let mut results = Vec::new();
        for (guard, row) in self.combinations(&lists, MOST_CASES)? {
            match compute(self, &row) {
                Ok(value) => results.push((guard, Sym::Const(value))),
                Err(_) => self.fail_if(guard, UNDEFINED),
            }
        }
        Some(self.merge(results))
    }

    pub(crate) fn less(&mut self, a: &Sym, b: &Sym) -> Bit {
        let c = self.c;
        let is_integer = |(_, one): (Bit, &Sym)| one.constant().is_some_and(|value| value.clamped().is_ok());
        if !a.alternatives().chain(b.alternatives()).all(is_integer) {
            return c.less(self.require_number(a), self.require_number(b));
        }
        let above = |low: &Sym| {
            c.any(b.alternatives().filter(|(_, one)| low.constant() < one.constant()).map(|(guard, _)| guard))
        };
        c.any(a.alternatives().map(|(guard, one)| c.and(guard, above(one))))
    }

    pub(crate) fn arithmetic(&mut self, op: Builtin, a: &Sym, b: &Sym) -> Sym {
        use Builtin::*;
        let needs_cases = matches!(op, Pow | BitAnd | BitOr | BitXor);
        if (needs_cases || (has_only_constants(a) && has_only_constants(b)))
            && let Some(result) =
                self.by_cases(&[a.clone(), b.clone()], |_, row| integer::arithmetic(op, &row[0], &row[1]))
        {
            return result;
        }
        // A factor or a divisor with few values is taken one at a time, which keeps the term linear.
        match op {
            Add | Sub => self.term(op, a, b),
            Mul if has_only_constants(a) => self.each(a, |e, a| e.term(op, a, b)),
            _ => self.each(b, |e, b| e.term(op, a, b)),
        }
    }

    fn term(&mut self, op: Builtin, a: &Sym, b: &Sym) -> Sym {
        use Builtin::*;
        let (c, x, y) = (self.c, self.require_number(a), self.require_number(b));
        let zero = c.constant(0);
        let negated_if = |condition: Bit, number: Num| c.select(condition, c.negation(number), number);
        let (x_is_negative, y_is_negative) = (c.less(x, zero), c.less(y, zero));
        if matches!(op, FloorDiv | FloorMod | TruncDiv | TruncMod) {
            self.fail_if(if op == FloorMod { c.at_most(y, zero) } else { c.equal(y, zero) }, UNDEFINED);
        }
        let result = match op {
            Add => c.sum(x, y),
            Sub => c.difference(x, y),
            Mul => c.product(x, y),
            FloorDiv => c.quotient(negated_if(y_is_negative, x), negated_if(y_is_negative, y)),
            FloorMod => c.remainder(x, y),
            TruncDiv => {
                let size = c.quotient(negated_if(x_is_negative, x), negated_if(y_is_negative, y));
                negated_if(!c.iff(x_is_negative, y_is_negative), size)
            }
            TruncMod => {
                negated_if(x_is_negative, c.remainder(negated_if(x_is_negative, x), negated_if(y_is_negative, y)))
            }
            Pow if let Some(Value::Int(exponent @ ..=MOST_FACTORS)) = b.constant() => {
                self.fail_if(c.or(y_is_negative, c.and(c.equal(x, zero), c.equal(y, zero))), UNDEFINED);
                (0..*exponent).fold(c.constant(1), |power, _| c.product(power, x))
            }
            Pow => return self.refuse("a power whose exponent can have so many values"),
            _ => return self.refuse("an operation on the bits of numbers that can have so many values"),
        };
        self.integer(result)
    }

    /// How many of the bits hold.
    pub(crate) fn count(&mut self, bits: &[Bit]) -> Sym {
        /// Up to so many are counted in unary, which a SAT solver follows best.
        const UNARY: usize = 32;
        let c = self.c;
        let sure = bits.iter().filter(|bit| **bit == Bit::TRUE).count();
        let open: Vec<Bit> = bits.iter().copied().filter(|bit| *bit != Bit::TRUE && *bit != Bit::FALSE).collect();
        if open.len() > UNARY {
            let mut sums: Vec<Num> = open.iter().map(|bit| c.select(*bit, c.constant(1), c.constant(0))).collect();
            sums.push(c.constant(sure));
            while sums.len() > 1 {
                sums = sums.chunks(2).filter_map(|pair| pair.iter().copied().reduce(|a, b| c.sum(a, b))).collect();
            }
            return self.integer(sums[0]);
        }
        let mut at_least = vec![Bit::FALSE; open.len() + 2];
        at_least[0] = Bit::TRUE;
        for bit in open {
            for count in (1..at_least.len()).rev() {
                at_least[count] = c.or(at_least[count], c.and(at_least[count - 1], bit));
            }
        }
        let exactly = at_least.windows(2).zip(sure..).map(|(pair, count)| (c.and(pair[0], !pair[1]), count.into()));
        self.merge(exactly.collect())
    }
}
