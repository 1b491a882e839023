//! Integers: machine words that promote to big integers instead of overflowing.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use primed_model::Builtin;

use crate::fault::{Attempt, Expected, Problem, undefined};
use crate::{Kind, Value};

/// The largest integer, in bits.
pub const MAX_BITS: u64 = 1 << 20;

impl From<BigInt> for Value {
    fn from(number: BigInt) -> Self {
        number.to_i64().map_or_else(|| Kind::Big(Box::new(number)).into(), Value::Int)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Value::Int(count as i64)
    }
}

impl Value {
    pub fn big(&self) -> Attempt<BigInt> {
        match (self, self.kind()) {
            (Value::Int(number), _) => Ok((*number).into()),
            (_, Some(Kind::Big(number))) => Ok((**number).clone()),
            _ => Err(self.is_not(Expected::Integer)),
        }
    }

    /// For indices and counts, where a big integer acts as the nearest small one.
    #[inline]
    pub fn clamped(&self) -> Attempt<i64> {
        match self {
            Value::Int(number) => Ok(*number),
            _ => Ok(if self.big()?.is_negative() { i64::MIN } else { i64::MAX }),
        }
    }
}

pub fn compare(a: &Value, b: &Value) -> Attempt<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        _ => Ok(a.big()?.cmp(&b.big()?)),
    }
}

/// The quick path of [`arithmetic`].
#[inline(always)]
pub fn small(op: Builtin, a: i64, b: i64) -> Option<i64> {
    match op {
        Builtin::Add => a.checked_add(b),
        Builtin::Sub => a.checked_sub(b),
        Builtin::Mul => a.checked_mul(b),
        Builtin::FloorDiv if b > 0 => a.checked_div_euclid(b),
        Builtin::FloorMod if b > 0 => a.checked_rem_euclid(b),
        Builtin::TruncDiv => a.checked_div(b),
        Builtin::TruncMod => a.checked_rem(b),
        Builtin::Pow if a != 0 => a.checked_pow(b.try_into().ok()?),
        Builtin::BitAnd => Some(a & b),
        Builtin::BitOr => Some(a | b),
        Builtin::BitXor => Some(a ^ b),
        _ => None,
    }
}

pub fn arithmetic(op: Builtin, a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (a.big()?, b.big()?);
    let result = match op {
        Builtin::Add => a + b,
        Builtin::Sub => a - b,
        Builtin::Mul => a * b,
        Builtin::BitAnd => a & b,
        Builtin::BitOr => a | b,
        Builtin::BitXor => a ^ b,
        Builtin::Pow => power(a, &b)?,
        _ if b.is_zero() => return Err(Box::new(Problem::DivisionByZero)),
        Builtin::FloorMod if b.is_negative() => {
            return Err(undefined(format!("the second argument of % must be positive, but it is {b}")));
        }
        Builtin::FloorDiv => a.div_floor(&b),
        Builtin::FloorMod => a.mod_floor(&b),
        Builtin::TruncDiv => a / b,
        _ => a % b,
    };
    if result.bits() > MAX_BITS { Err(Box::new(Problem::IntegerTooLarge)) } else { Ok(result.into()) }
}

fn power(base: BigInt, exponent: &BigInt) -> Attempt<BigInt> {
    if exponent.is_negative() {
        return Err(undefined(format!("an exponent cannot be negative, but this one is {exponent}")));
    }
    if base.is_zero() && exponent.is_zero() {
        return Err(undefined("0^0 has no value"));
    }
    if base.bits() <= 1 {
        return Ok(if exponent.is_even() { base.abs() } else { base });
    }
    match exponent.to_u32() {
        Some(exponent) if (base.bits() - 1).saturating_mul(exponent.into()) <= MAX_BITS => Ok(base.pow(exponent)),
        _ => Err(Box::new(Problem::IntegerTooLarge)),
    }
}
