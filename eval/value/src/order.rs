//! The order, equality and hash of values. None depends on how a value is represented.
//!
//! The order is TLC's: by size, then keys, then values. It is total, but where it is decided by two
//! values that TLC refuses to compare, it says so.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::fault::{Attempt, Problem};
use crate::symbolic::{Size, Symbolic};
use crate::view::Function;
use crate::{Kind, Value, integer, symbolic};

/// The two parts that decided an order, if they are of different kinds.
#[derive(Default)]
pub struct Clash(Option<Box<Problem>>);

impl Clash {
    #[cold]
    fn note(&mut self, a: &Value, b: &Value) {
        self.0 = Some(Box::new(Problem::Incomparable(a.clone(), b.clone())));
    }

    #[inline]
    pub fn or<T>(self, result: T) -> Attempt<T> {
        self.0.map_or(Ok(result), Err)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Nothing,
    Model,
    Boolean,
    Integer,
    String,
    Set,
    Function,
    Variant,
}

pub fn class(value: &Value) -> Class {
    match value {
        Value::Unset | Value::Place(_) | Value::Patch(_) => Class::Nothing,
        Value::Model(_) => Class::Model,
        Value::False | Value::True => Class::Boolean,
        Value::Int(_) => Class::Integer,
        Value::Str(_) => Class::String,
        Value::Heap(node) => match node.kind {
            Kind::Big(_) => Class::Integer,
            Kind::Text(_) => Class::String,
            Kind::Variant(..) => Class::Variant,
            Kind::Failed(_) => Class::Nothing,
            _ if value.is_set() => Class::Set,
            _ => Class::Function,
        },
    }
}

#[inline(always)]
pub fn compare(a: &Value, b: &Value, clash: &mut Clash) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Str(a), Value::Str(b)) => a.cmp(b),
        (Value::Model(a), Value::Model(b)) if a.model_type() == b.model_type() => a.cmp(b),
        _ => compare_others(a, b, clash),
    }
}

fn compare_others(a: &Value, b: &Value, clash: &mut Clash) -> Ordering {
    if let (Value::Heap(x), Value::Heap(y)) = (a, b) {
        if Rc::ptr_eq(x, y) || (x.id.get() == y.id.get() && x.id.get() != 0) {
            return Ordering::Equal;
        }
        match (&x.kind, &y.kind) {
            (Kind::Set(x), Kind::Set(y)) | (Kind::Seq(_, x), Kind::Seq(_, y)) => return compare_all(x, y, clash),
            (Kind::Map(_, x_keys, x), Kind::Map(_, y_keys, y)) => {
                let keys = match Rc::ptr_eq(x_keys, y_keys) {
                    true => Ordering::Equal,
                    false => compare_all(x_keys.keys(), y_keys.keys(), clash),
                };
                return keys.then_with(|| compare_all(x, y, clash));
            }
            (Kind::Variant(x_tag, x), Kind::Variant(y_tag, y)) => {
                return x_tag.cmp(y_tag).then_with(|| compare(x, y, clash));
            }
            (Kind::Text(x), Kind::Text(y)) => return x.cmp(y),
            _ => {}
        }
    }
    compare_rare(a, b, clash)
}

#[inline(always)]
fn compare_all(a: &[Value], b: &[Value], clash: &mut Clash) -> Ordering {
    if a.len() != b.len() {
        return a.len().cmp(&b.len());
    }
    for (a, b) in a.iter().zip(b) {
        let order = compare(a, b, clash);
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

#[inline(never)]
fn compare_rare(a: &Value, b: &Value, clash: &mut Clash) -> Ordering {
    let (a_class, b_class) = (class(a), class(b));
    if (a_class != b_class || a_class == Class::Model) && !a.is_untyped_model() && !b.is_untyped_model() {
        clash.note(a, b);
    }
    match (a_class, a, b) {
        _ if a_class != b_class => a_class.cmp(&b_class),
        (_, Value::Model(a), Value::Model(b)) => a.cmp(b),
        (Class::Boolean, ..) => matches!(a, Value::True).cmp(&matches!(b, Value::True)),
        (Class::Integer, ..) => integer::compare(a, b).unwrap_or(Ordering::Equal),
        (Class::String, Value::Str(_), _) => Ordering::Less,
        (Class::String, ..) => Ordering::Greater,
        (Class::Set, ..) => compare_sets(a, b, clash),
        (Class::Function, ..) => match (Function::of(a), Function::of(b)) {
            (Some(f), Some(g)) => f.values.len().cmp(&g.values.len()).then_with(|| {
                let mut keys = (0..f.values.len()).map(|at| compare(&f.key(at), &g.key(at), clash));
                keys.find(|order| order.is_ne()).unwrap_or_else(|| compare_all(f.values, g.values, clash))
            }),
            _ => undecidable(a, b, clash),
        },
        _ => Ordering::Equal,
    }
}

fn undecidable(a: &Value, b: &Value, clash: &mut Clash) -> Ordering {
    clash.note(a, b);
    match (a, b) {
        (Value::Heap(a), Value::Heap(b)) => Rc::as_ptr(a).cmp(&Rc::as_ptr(b)),
        _ => Ordering::Less,
    }
}

fn compare_sets(a: &Value, b: &Value, clash: &mut Clash) -> Ordering {
    if let (Some(Kind::Range(a_low, a_high, _)), Some(Kind::Range(b_low, b_high, _))) = (a.kind(), b.kind()) {
        return (a_high.abs_diff(*a_low), a_low).cmp(&(b_high.abs_diff(*b_low), b_low));
    }
    if let (Some(Symbolic::Permutations(a)), Some(Symbolic::Permutations(b))) = (Symbolic::of(a), Symbolic::of(b)) {
        return compare(a, b, clash);
    }
    let sizes = (symbolic::size(a), symbolic::size(b));
    match &sizes {
        (Size::Finite(x), Size::Finite(y)) if x != y => return x.cmp(y),
        (Size::Finite(_), Size::Infinite) => return Ordering::Less,
        (Size::Infinite, Size::Finite(_)) => return Ordering::Greater,
        _ => {}
    }
    if let (Ok(a), Ok(b)) = (a.flat(), b.flat()) {
        return compare(a, b, clash);
    }
    if let (Some(Kind::Symbolic(x, _)), Some(Kind::Symbolic(y, _))) = (a.kind(), b.kind())
        && let (Some((x_form, x_parts)), Some((y_form, y_parts))) = (x.parts(), y.parts())
    {
        let order = x_form.cmp(&y_form).then_with(|| compare_all(&x_parts, &y_parts, clash));
        let has_one_spelling = |set: &Symbolic| !matches!(set, Symbolic::Union(..) | Symbolic::Difference(..));
        if order.is_eq() || (has_one_spelling(x) && has_one_spelling(y)) {
            return order;
        }
    }
    undecidable(a, b, clash)
}

#[inline]
pub fn total(a: &Value, b: &Value) -> Ordering {
    compare(a, b, &mut Clash::default())
}

/// Equality as a spec sees it.
#[inline(always)]
pub fn equal(a: &Value, b: &Value) -> Attempt<bool> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a == b),
        (Value::Str(a), Value::Str(b)) => Ok(a == b),
        (Value::Model(a), Value::Model(b)) if a.model_type() == b.model_type() => Ok(a == b),
        _ => equal_others(a, b),
    }
}

fn equal_others(a: &Value, b: &Value) -> Attempt<bool> {
    let mut clash = Clash::default();
    let order = compare_others(a, b, &mut clash);
    clash.or(order.is_eq())
}

/// Where `item` is or belongs in a sorted slice. It fails if the item cannot be compared with a neighbour.
#[inline]
pub fn search(items: &[Value], item: &Value) -> Attempt<Result<usize, usize>> {
    let (mut low, mut high) = (0, items.len());
    let mut clash = Clash::default();
    while low < high {
        let middle = (low + high) / 2;
        match compare(&items[middle], item, &mut clash) {
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = middle,
            Ordering::Equal => return Ok(Ok(middle)),
        }
    }
    clash.or(Err(low))
}

#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
    (product as u64) ^ (product >> 64) as u64
}

#[inline]
pub fn hash(value: &Value) -> u64 {
    match value {
        Value::Unset | Value::Place(_) | Value::Patch(_) => 0,
        Value::False => 0x2545_f491_4f6c_dd1d,
        Value::True => 0x1d8e_4e27_c47d_124f,
        Value::Int(number) => mix(0x51af_d7ed_558c_cd01, *number as u64),
        Value::Str(atom) => mix(0x6a09_e667_f3bc_c909, atom.0),
        Value::Model(atom) => mix(0x3c6e_f372_fe94_f82b, atom.0),
        Value::Heap(node) => {
            if node.hash.get() == 0 {
                node.hash.set((hash_heap(value, &node.kind) as u32).max(1));
            }
            mix(0x510e_527f_ade6_82d1, node.hash.get().into())
        }
    }
}

fn hash_heap(value: &Value, kind: &Kind) -> u64 {
    let all = |seed: u64, items: &[Value]| items.iter().fold(seed, |sum, item| mix(sum, hash(item)));
    let bytes = |bytes: &[u8]| bytes.iter().fold(5, |sum, byte| mix(sum, u64::from(*byte)));
    match kind {
        Kind::Set(items) => all(1, items),
        Kind::Seq(_, items) => all(2, items),
        Kind::Map(_, keys, items) => all(all(3, keys.keys()), items),
        Kind::Variant(tag, payload) => mix(tag.0 + 4, hash(payload)),
        Kind::Big(number) => bytes(&number.to_signed_bytes_le()),
        Kind::Text(text) => bytes(text.as_bytes()),
        Kind::Range(..) | Kind::Symbolic(..) | Kind::Tree(..) => match value.flat() {
            Ok(flat) => flat.kind().map_or(0, |kind| hash_heap(flat, kind)),
            Err(_) => 6,
        },
        Kind::Rule(_) | Kind::Failed(_) => 7,
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        total(self, other).is_eq()
    }
}

impl Eq for Value {}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        total(self, other)
    }
}

impl std::hash::Hash for Value {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(hash(self));
    }
}

/// The union of two sorted lists.
pub fn merge(mut a: &[Value], mut b: &[Value]) -> Attempt<Value> {
    let mut result = Vec::with_capacity(a.len() + b.len());
    let mut clash = Clash::default();
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        let order = compare(x, y, &mut clash);
        result.push(if order == Ordering::Greater { y.clone() } else { x.clone() });
        if order.is_le() {
            a = a_rest;
        }
        if order.is_ge() {
            b = b_rest;
        }
    }
    result.extend_from_slice(a);
    result.extend_from_slice(b);
    clash.or(Value::sorted_set(result))
}
