//! The values that states are made of, each stored once, in a form that every worker can read.

use hashbrown::HashTable;
use num_bigint::BigInt;
use primed_value::order::mix;
use primed_value::{Atom, Attempt, Kind, MapStyle, Problem, SeqStyle, Value, deep, function};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A small value itself, or the number of a node. Equal values have equal references.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ref(pub u64);

const TAG_BITS: u32 = 3;
const NOTHING: u64 = 0;
const BOOLEAN: u64 = 1;
const INTEGER: u64 = 2;
const STRING: u64 = 3;
const MODEL: u64 = 4;
const NODE: u64 = 5;

/// The first word of a node. References follow, or for the last two a length and bytes.
const SET: u64 = 0;
const TUPLE: u64 = 1;
const LIST: u64 = 2;
const FUNCTION: u64 = 3;
const MAP: u64 = 4;
const VARIANT: u64 = 5;
const BIG: u64 = 6;
const TEXT: u64 = 7;

impl Ref {
    pub const NOTHING: Self = Self(NOTHING);

    fn new(tag: u64, payload: u64) -> Self {
        Self(payload << TAG_BITS | tag)
    }

    fn of_atom(tag: u64, atom: Atom) -> Self {
        Self::new(tag, u64::from(atom.symbol().0) << 24 | u64::from(atom.model_type()))
    }

    fn atom(self) -> Atom {
        let payload = self.0 >> TAG_BITS;
        Atom((payload >> 24) << 32 | (payload & 0xff_ffff))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Pool {
    words: Vec<u64>,
    /// Nodes are numbered from 1.
    ends: Vec<u64>,
    #[serde(skip)]
    numbers: HashTable<u32>,
}

/// The nodes that one worker has turned into values.
pub type Decoded = FxHashMap<u32, Value>;

fn node<'a>(words: &'a [u64], ends: &[u64], number: u32) -> &'a [u64] {
    let at = number as usize - 1;
    &words[at.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[at] as usize]
}

fn hash(words: &[u64]) -> u64 {
    words.iter().fold(1, |sum, word| mix(sum, *word))
}

fn with_bytes(kind: u64, bytes: &[u8]) -> Vec<u64> {
    let words = bytes.chunks(8).map(|chunk| chunk.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)));
    [kind, bytes.len() as u64].into_iter().chain(words).collect()
}

impl Pool {
    pub fn bytes(&self) -> usize {
        8 * (self.words.capacity() + self.ends.capacity()) + 5 * self.numbers.capacity()
    }

    /// Rebuilds the index of a pool that was read from a file, and says whether the pool is sound.
    pub fn reindex(&mut self) -> bool {
        let Self { words, ends, numbers } = self;
        if !ends.is_sorted() || ends.last().is_some_and(|end| *end != words.len() as u64) {
            return false;
        }
        for number in 1..=ends.len() as u32 {
            let is_later = |word: &u64| word & ((1 << TAG_BITS) - 1) == NODE && word >> TAG_BITS >= number.into();
            if matches!(node(words, ends, number), [..BIG, parts @ ..] if parts.iter().any(is_later)) {
                return false;
            }
            if let [FUNCTION | MAP, keys, items @ ..] = node(words, ends, number) {
                let is_node = keys & ((1 << TAG_BITS) - 1) == NODE && keys >> TAG_BITS > 0;
                let keys = is_node.then(|| node(words, ends, (keys >> TAG_BITS) as u32));
                if !matches!(keys, Some([SET, keys @ ..]) if keys.len() == items.len()) {
                    return false;
                }
            }
            numbers.insert_unique(hash(node(words, ends, number)), number, |number| hash(node(words, ends, *number)));
        }
        true
    }

    fn add(&mut self, new: &[u64]) -> Attempt<u32> {
        let Self { words, ends, numbers } = self;
        if let Some(number) = numbers.find(hash(new), |number| node(words, ends, *number) == new) {
            return Ok(*number);
        }
        let number = u32::try_from(ends.len() + 1).map_err(|_| Box::new(Problem::TooManyValues))?;
        words.extend_from_slice(new);
        ends.push(words.len() as u64);
        numbers.insert_unique(hash(new), number, |number| hash(node(words, ends, *number)));
        Ok(number)
    }

    fn all(&mut self, head: &[u64], items: &[Value]) -> Attempt<Vec<u64>> {
        let mut words = Vec::with_capacity(head.len() + items.len());
        words.extend_from_slice(head);
        for item in items {
            words.push(self.intern(item)?.0);
        }
        Ok(words)
    }

    pub fn intern(&mut self, value: &Value) -> Attempt<Ref> {
        let heap = match value {
            Value::False => return Ok(Ref::new(BOOLEAN, 0)),
            Value::True => return Ok(Ref::new(BOOLEAN, 1)),
            Value::Int(number) if number << TAG_BITS >> TAG_BITS == *number => {
                return Ok(Ref::new(INTEGER, *number as u64));
            }
            Value::Int(number) => {
                let words = with_bytes(BIG, &BigInt::from(*number).to_signed_bytes_le());
                return Ok(Ref::new(NODE, self.add(&words)?.into()));
            }
            Value::Str(atom) => return Ok(Ref::of_atom(STRING, *atom)),
            Value::Model(atom) => return Ok(Ref::of_atom(MODEL, *atom)),
            Value::Heap(heap) => heap,
            Value::Unset | Value::Place(_) | Value::Patch(_) => return Ok(Ref::NOTHING),
        };
        if heap.id.get() == 0 {
            let words = match &heap.kind {
                Kind::Set(items) => deep(|| self.all(&[SET], items))?,
                Kind::Seq(style, items) => {
                    deep(|| self.all(&[if *style == SeqStyle::List { LIST } else { TUPLE }], items))?
                }
                Kind::Map(style, keys, items) => {
                    let keys = self.intern(&Value::Heap(keys.clone()))?;
                    deep(|| self.all(&[if *style == MapStyle::Map { MAP } else { FUNCTION }, keys.0], items))?
                }
                Kind::Variant(tag, payload) => vec![VARIANT, Ref::of_atom(STRING, *tag).0, self.intern(payload)?.0],
                Kind::Big(number) => with_bytes(BIG, &number.to_signed_bytes_le()),
                Kind::Text(text) => with_bytes(TEXT, text.as_bytes()),
                Kind::Range(..) | Kind::Symbolic(..) | Kind::Tree(..) => return self.intern(value.flat()?),
                Kind::Rule(rule) => return Err(Box::new(Problem::Unlistable(rule.domain.clone()))),
                Kind::Failed(fault) => return Err(Box::new(fault.problem.clone())),
            };
            heap.id.set(self.add(&words)?);
        }
        Ok(Ref::new(NODE, heap.id.get().into()))
    }

    pub fn value(&self, reference: Ref, decoded: &mut Decoded) -> Value {
        let payload = reference.0 >> TAG_BITS;
        match reference.0 & ((1 << TAG_BITS) - 1) {
            BOOLEAN => (payload == 1).into(),
            INTEGER => Value::Int(reference.0 as i64 >> TAG_BITS),
            STRING => Value::Str(reference.atom()),
            MODEL => Value::Model(reference.atom()),
            NODE if (1..=self.ends.len() as u64).contains(&payload) => {
                let number = payload as u32;
                if let Some(value) = decoded.get(&number) {
                    return value.clone();
                }
                let value = deep(|| self.decode(node(&self.words, &self.ends, number), decoded));
                if let Value::Heap(heap) = &value {
                    heap.id.set(number);
                }
                decoded.insert(number, value.clone());
                value
            }
            _ => Value::Unset,
        }
    }

    fn decode(&self, words: &[u64], decoded: &mut Decoded) -> Value {
        let mut all = |words: &[u64]| words.iter().map(|word| self.value(Ref(*word), decoded)).collect::<Vec<_>>();
        let bytes = |length: u64, words: &[u64]| -> Vec<u8> {
            words.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect()
        };
        match words {
            [SET, items @ ..] => Value::sorted_set(all(items)),
            [TUPLE, items @ ..] => Value::tuple(all(items)),
            [LIST, items @ ..] => Kind::Seq(SeqStyle::List, all(items).into()).into(),
            [kind @ (FUNCTION | MAP), keys, items @ ..] => {
                let style = if *kind == MAP { MapStyle::Map } else { MapStyle::Function };
                function::over(style, &all(&[*keys])[0], all(items))
            }
            [VARIANT, tag, payload] => Kind::Variant(Ref(*tag).atom(), self.value(Ref(*payload), decoded)).into(),
            [BIG, length, words @ ..] => BigInt::from_signed_bytes_le(&bytes(*length, words)).into(),
            [TEXT, length, words @ ..] => Kind::Text(String::from_utf8_lossy(&bytes(*length, words)).into()).into(),
            _ => Value::Unset,
        }
    }
}
