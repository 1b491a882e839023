//! The primitives that take nothing but values.

use itertools::Itertools;
use primed_model::Builtin;

use super::value::{Defined, Undefined, Value};

/// Every way to take one element of each set, in lexicographic order.
pub fn choices(sets: &[Value]) -> Defined<Vec<Vec<Value>>> {
    let sets: Vec<Vec<Value>> = sets.iter().map(|set| Ok(set.elements()?.to_vec())).collect::<Defined<_>>()?;
    Ok(sets.into_iter().multi_cartesian_product().collect())
}

/// The functions that give each key an element of its own set.
pub fn functions(keys: &[Value], sets: &[Value]) -> Defined<Value> {
    Ok(Value::set(choices(sets)?.into_iter().map(|values| Value::function(keys.iter().cloned().zip(values)))))
}

fn index(value: &Value) -> Defined<usize> {
    value.int()?.try_into().map_err(|_| Undefined)
}

fn slice(list: &Value, range: std::ops::Range<usize>) -> Defined<Value> {
    Ok(Value::sequence(list.items()?.get(range).ok_or(Undefined)?.to_vec()))
}

fn pair(value: &Value) -> Defined<(Value, Value)> {
    value.items()?.iter().cloned().collect_tuple().ok_or(Undefined)
}

pub fn kept(items: &[Value], mut keeps: impl FnMut(&Value) -> Defined<bool>) -> Defined<Vec<Value>> {
    items.iter().filter_map(|item| keeps(item).map(|keeps| keeps.then(|| item.clone())).transpose()).collect()
}

pub fn apply(op: Builtin, args: &[Value]) -> Defined<Value> {
    use Builtin::*;
    use Value::{Bool, Int};
    Ok(match (op, args) {
        (Not, [a]) => Bool(!a.truth()?),
        (Iff, [a, b]) => Bool(a.truth()? == b.truth()?),
        (Eq, [a, b]) => Bool(a.equals(b)?),
        (NotEq, [a, b]) => Bool(!a.equals(b)?),

        (Add, [Int(a), Int(b)]) => Int(a + b),
        (Sub, [Int(a), Int(b)]) => Int(a - b),
        (Mul, [Int(a), Int(b)]) => Int(a * b),
        (FloorDiv, [Int(a), Int(b @ 1..)]) => Int(a.div_euclid(*b)),
        (FloorMod, [Int(a), Int(b @ 1..)]) => Int(a.rem_euclid(*b)),
        (TruncDiv, [Int(a), Int(b @ 1..)]) => Int(a / b),
        (TruncMod, [Int(a), Int(b @ 1..)]) => Int(a % b),
        (Less, [Int(a), Int(b)]) => Bool(a < b),
        (LessEq, [Int(a), Int(b)]) => Bool(a <= b),
        (Greater, [Int(a), Int(b)]) => Bool(a > b),
        (GreaterEq, [Int(a), Int(b)]) => Bool(a >= b),
        (Add | Sub | Mul | FloorDiv | FloorMod | TruncDiv | TruncMod | Less | LessEq | Greater | GreaterEq, _) => {
            return Err(Undefined);
        }

        (Booleans, []) => Value::set([Bool(false), Bool(true)]),
        (Set, _) => Value::set(args.to_vec()).comparable()?,
        (Interval, [low, high]) => Value::set((low.int()?..=high.int()?).map(Int)),
        (Union, [a, b]) => Value::set([a.elements()?, b.elements()?].concat()).comparable()?,
        (Intersect, [a, b]) => Value::set(kept(a.elements()?, |item| b.contains(item))?),
        (Difference, [a, b]) => Value::set(kept(a.elements()?, |item| Ok(!b.contains(item)?))?),
        (Flatten, [sets]) => {
            Value::set(sets.elements()?.iter().map(Value::elements).collect::<Defined<Vec<_>>>()?.concat())
        }
        (PowerSet, [set]) => Value::set(set.elements()?.iter().cloned().powerset().map(Value::set)),
        (Product, _) => Value::set(choices(args)?.into_iter().map(Value::sequence)),
        (FunctionSet, [keys, values]) => functions(keys.elements()?, &vec![values.clone(); keys.elements()?.len()])?,
        (Permutations, [set]) => {
            let keys = set.elements()?;
            let orders = keys.iter().cloned().permutations(keys.len());
            Value::set(orders.map(|images| Value::function(keys.iter().cloned().zip(images))))
        }
        (Cardinality, [set]) => Int(set.elements()?.len() as i64),

        (Apply, [function, key]) => function.at(key)?.ok_or(Undefined)?.clone(),
        (Domain, [function]) => function.domain()?,
        (Singleton, [key, value]) => Value::function([(key.clone(), value.clone())]),
        (Merge, [f, g]) => Value::function([f.entries()?, g.entries()?].concat()),
        (Put, [map, key, value]) => Value::function([(key.clone(), value.clone())].into_iter().chain(map.entries()?)),
        (Map, _) => Value::function(args.iter().map(pair).collect::<Defined<Vec<_>>>()?),

        (Tuple | List, _) => Value::sequence(args.to_vec()),
        (Len, [list]) => Int(list.items()?.len() as i64),
        (Head, [list]) => list.items()?.first().ok_or(Undefined)?.clone(),
        (Tail, [list]) => slice(list, 1..list.items()?.len())?,
        (Append, [list, item]) => Value::sequence(list.items()?.iter().chain([item]).cloned()),
        (Concat, [a, b]) => Value::sequence([a.items()?, b.items()?].concat()),
        (SubSeq, [_, from, to]) if from.int()? > to.int()? => Value::sequence([]),
        (SubSeq, [list, from, to]) => slice(list, index(from)?.checked_sub(1).ok_or(Undefined)?..index(to)?)?,
        (Slice, [list, from, to]) => slice(list, index(from)?..index(to)?)?,
        (Nth, [list, at]) => list.items()?.get(index(at)?).ok_or(Undefined)?.clone(),
        (Indices, [list]) => Value::set((0..list.items()?.len() as i64).map(Int)),
        (ReplaceAt, [list, at, item]) => {
            let mut items = list.items()?.to_vec();
            *items.get_mut(index(at)?).ok_or(Undefined)? = item.clone();
            Value::sequence(items)
        }
        _ => panic!("the reference lacks {op:?} of {} arguments", args.len()),
    })
}
