//! Random elements of sets that may be far too large to list.

use num_bigint::{BigInt, Sign};
use rand::Rng;

use crate::fault::Attempt;
use crate::symbolic::{Symbolic, size, unlistable};
use crate::{Evaluator, Kind, Rule, Value, function, set};

fn below(m: &mut dyn Evaluator, bound: &BigInt) -> BigInt {
    let digits: Vec<u32> = (0..bound.bits() / 32 + 3).map(|_| m.rng().random()).collect();
    BigInt::from_slice(Sign::Plus, &digits) % bound
}

/// A random element, without listing the set. `None` if it is empty.
pub fn sample(m: &mut dyn Evaluator, set: &Value) -> Attempt<Option<Value>> {
    const TRIES: usize = 1000;
    let each = |m: &mut dyn Evaluator, sets: &mut dyn Iterator<Item = &Value>| -> Attempt<Option<Vec<Value>>> {
        sets.map(|set| sample(m, set)).collect()
    };
    if let Some(Kind::Range(low, high, _)) = set.kind() {
        return Ok(Some(Value::Int(m.rng().random_range(*low..=*high))));
    }
    Ok(match Symbolic::of(set) {
        Some(Symbolic::Naturals) => Some(below(m, &(BigInt::from(1) << 256)).into()),
        Some(Symbolic::Integers) => Some((below(m, &(BigInt::from(1) << 256)) - (BigInt::from(1) << 255u32)).into()),
        Some(Symbolic::BigRange(low, high)) => Some((low.big()? + below(m, &(high.big()? - low.big()? + 1))).into()),
        Some(Symbolic::Subsets(base, None)) if let Ok(items) = set::items(base) => {
            Some(Value::sorted_set(items.iter().filter(|_| m.rng().random()).cloned().collect::<Vec<_>>()))
        }
        Some(Symbolic::Subsets(base, None)) => {
            let count = m.rng().random_range(0..8);
            each(m, &mut std::iter::repeat_n(base, count))?.map(set::collect).transpose()?
        }
        Some(Symbolic::Sequences(style, base, longest)) if !matches!(size(set).small(), Some(..=4096)) => {
            let length = m.rng().random_range(0..=longest.unwrap_or(8).min(1000));
            each(m, &mut std::iter::repeat_n(base, length))?.map(|items| Kind::Seq(*style, items.into()).into())
        }
        Some(Symbolic::Shaped(shape, sets)) => {
            each(m, &mut sets.iter())?.map(|items| function::with_values(shape, items.into()))
        }
        Some(Symbolic::Functions(style, domain, range)) => {
            let (count, keys) = (set::items(domain)?.len(), domain.flat()?);
            each(m, &mut std::iter::repeat_n(range, count))?.map(|items| function::over(*style, keys, items))
        }
        Some(Symbolic::Union(a, b)) if set.flat().is_err() => {
            let (first, second) = if m.rng().random() { (a, b) } else { (b, a) };
            match sample(m, first)? {
                None => sample(m, second)?,
                found => found,
            }
        }
        Some(Symbolic::Difference(base, _) | Symbolic::Filter(Rule { domain: base, .. })) if set.flat().is_err() => {
            for _ in 0..TRIES {
                match sample(m, base)? {
                    Some(item) if !set::contains(m, set, &item)? => {}
                    found => return Ok(found),
                }
            }
            return Err(unlistable(set));
        }
        _ => match set::items(set)? {
            [] => None,
            items => Some(items[m.rng().random_range(0..items.len())].clone()),
        },
    })
}
