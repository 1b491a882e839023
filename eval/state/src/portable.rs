//! Values in a form that means the same in every process that has loaded the same model.

use num_bigint::BigInt;
use primed_model::Symbol;
use primed_value::order::mix;
use primed_value::{Atom, Function, Kind, MapStyle, SeqStyle, Value, deep, function};
use serde::{Deserialize, Serialize};

/// The start of a value. Its parts follow. Checkpoints hold these, so new kinds go at the end.
#[derive(Serialize, Deserialize)]
enum Head<'a> {
    Unset,
    Bool(bool),
    Int(i64),
    Big(&'a [u8]),
    Str(u32),
    Text(&'a str),
    Model(u32, u32),
    Set(usize),
    Tuple(usize),
    List(usize),
    /// The set of keys follows, and then a value for each.
    Function,
    Map,
    Variant(u32),
}

/// Writes and reads values whose symbols are among the model's own. Later ones are numbered as they are met.
#[derive(Clone, Copy)]
pub struct Portable {
    pub symbols: u32,
}

impl Portable {
    /// For values that stay within this process.
    pub const ANY: Self = Self { symbols: u32::MAX };

    fn known(self, symbol: u32) -> Option<u32> {
        (symbol < self.symbols).then_some(symbol)
    }

    pub fn write(self, value: &Value, out: &mut Vec<u8>) -> Option<()> {
        let symbol = |atom: &Atom| self.known(atom.symbol().0);
        let digits;
        let (head, keys, parts): (Head, _, &[Value]) = match value.flat().ok()? {
            Value::Unset => (Head::Unset, None, &[]),
            Value::False => (Head::Bool(false), None, &[]),
            Value::True => (Head::Bool(true), None, &[]),
            Value::Int(number) => (Head::Int(*number), None, &[]),
            Value::Str(atom) => (Head::Str(symbol(atom)?), None, &[]),
            Value::Model(atom) => (Head::Model(symbol(atom)?, atom.model_type()), None, &[]),
            flat => match flat.kind()? {
                Kind::Big(number) => {
                    digits = number.to_signed_bytes_le();
                    (Head::Big(&digits), None, &[])
                }
                Kind::Text(text) => (Head::Text(text), None, &[]),
                Kind::Set(items) => (Head::Set(items.len()), None, items),
                Kind::Seq(SeqStyle::Tuple, items) => (Head::Tuple(items.len()), None, items),
                Kind::Seq(SeqStyle::List, items) => (Head::List(items.len()), None, items),
                Kind::Map(MapStyle::Function, keys, items) => (Head::Function, Some(Value::Heap(keys.clone())), items),
                Kind::Map(MapStyle::Map, keys, items) => (Head::Map, Some(Value::Heap(keys.clone())), items),
                Kind::Variant(tag, payload) => (Head::Variant(symbol(tag)?), None, std::slice::from_ref(payload)),
                _ => return None,
            },
        };
        postcard::to_io(&head, &mut *out).ok()?;
        keys.iter().chain(parts).try_for_each(|part| deep(|| self.write(part, out)))
    }

    /// Takes one value from the front of `bytes`.
    pub fn read(self, bytes: &mut &[u8]) -> Option<Value> {
        let head;
        (head, *bytes) = postcard::take_from_bytes(bytes).ok()?;
        let atom = |symbol| Some(Atom::new(Symbol(self.known(symbol)?)));
        let mut part = || deep(|| self.read(bytes)).filter(|part| !part.is_unset());
        let mut parts = |count: usize| (0..count).map(|_| part()).collect::<Option<Vec<_>>>();
        Some(match head {
            Head::Unset => Value::Unset,
            Head::Bool(truth) => truth.into(),
            Head::Int(number) => Value::Int(number),
            Head::Big(digits) => BigInt::from_signed_bytes_le(digits).into(),
            Head::Str(symbol) => Value::Str(atom(symbol)?),
            Head::Text(text) => Kind::Text(text.into()).into(),
            Head::Model(symbol, kind) => Value::Model(Atom(atom(symbol)?.0 | u64::from(kind))),
            Head::Set(count) => Value::sorted_set(parts(count).filter(|items| items.is_sorted_by(|a, b| a < b))?),
            Head::Tuple(count) => Value::tuple(parts(count)?),
            Head::List(count) => Kind::Seq(SeqStyle::List, parts(count)?.into()).into(),
            Head::Function | Head::Map => {
                let style = if matches!(head, Head::Map) { MapStyle::Map } else { MapStyle::Function };
                let keys = parts(1)?.pop()?;
                let Kind::Set(each) = keys.kind()? else { return None };
                function::over(style, &keys, parts(each.len())?)
            }
            Head::Variant(tag) => Kind::Variant(atom(tag)?, parts(1)?.pop()?).into(),
        })
    }

    /// The same for equal values, and for those that differ by a permutation of the `moved` model values which leaves
    /// the `marked` one in its place. Which one that is plays no part.
    pub fn class(self, value: &Value, moved: &[Atom], marked: Option<Atom>) -> Option<u64> {
        let of = |part: &Value| deep(|| self.class(part, moved, marked));
        let symbol = |atom: &Atom| self.known(atom.symbol().0).map(u64::from);
        let bytes = |bytes: &[u8]| bytes.iter().fold(1, |sum, byte| mix(sum, u64::from(*byte)));
        let (kind, content) = match value.flat().ok()? {
            Value::Unset => (1, 0),
            Value::False => (2, 0),
            Value::True => (2, 1),
            Value::Int(number) => (3, *number as u64),
            Value::Str(atom) => (4, symbol(atom)?),
            Value::Model(atom) if moved.contains(atom) => (5, u64::from(marked == Some(*atom))),
            Value::Model(atom) => (6, symbol(atom)?),
            flat => match flat.kind()? {
                Kind::Big(number) => (7, bytes(&number.to_signed_bytes_le())),
                Kind::Text(text) => (8, bytes(text.as_bytes())),
                Kind::Variant(tag, payload) => (9, mix(symbol(tag)?, of(payload)?)),
                // Sums, since a permutation changes the order.
                Kind::Set(items) => (10, items.iter().try_fold(0u64, |sum, item| Some(sum.wrapping_add(of(item)?)))?),
                _ => {
                    let add = |sum: u64, (key, item)| Some(sum.wrapping_add(mix(mix(1, of(&key)?), of(&item)?)));
                    (11, Function::of(flat)?.entries().try_fold(0, add)?)
                }
            },
        };
        Some(mix(mix(mix(0x243f_6a88_85a3_08d3, kind), content), kind))
    }
}
