//! Reads the states of a checkpoint of the first format, which had a pool and a layout of its own.

use num_bigint::BigInt;
use primed_value::{Atom, Function, Kind, MapStyle, SeqStyle, Value, deep, function, set};
use rustc_hash::FxHashMap;
use serde::Deserialize;

/// A small value itself, or the number of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
struct OldRef(u64);

#[derive(Deserialize)]
struct OldPool {
    words: Vec<u64>,
    /// Nodes are numbered from 1.
    ends: Vec<u64>,
}

#[derive(Clone, Copy, Deserialize)]
enum OldForm {
    Whole,
    Split { like: OldRef, first: u32 },
    Members,
}

#[derive(Deserialize)]
struct OldPart {
    form: OldForm,
    _parent: Option<u32>,
    dictionary: Vec<OldRef>,
    _members: Vec<OldRef>,
    _is_closed: bool,
    _width: u32,
    _classes: u32,
}

/// The first two took the next free bit.
#[derive(Clone, Copy, Deserialize)]
enum OldChange {
    Widened,
    Member(OldRef),
    Closed,
    Mixed,
}

#[derive(Deserialize)]
pub struct Legacy {
    pool: OldPool,
    parts: Vec<OldPart>,
    roots: Vec<Option<u32>>,
    changes: Vec<(u32, OldChange)>,
    _members: usize,
    /// For each part, its bits in order, each with the element that it stands for unless it is of the code.
    #[serde(skip)]
    bits: Vec<Vec<(usize, Option<OldRef>)>>,
    #[serde(skip)]
    decoded: FxHashMap<OldRef, Value>,
}

/// Gives the value of a string that was no symbol then, and may be one now.
type Strings<'a> = &'a dyn Fn(&str) -> Value;

impl Legacy {
    /// The values of the variables. `None` if the state or the layout is not sound.
    pub fn unpack(&mut self, state: &[u64], strings: Strings) -> Option<Vec<Value>> {
        if self.bits.is_empty() {
            self.bits = vec![Vec::new(); self.parts.len()];
            let taking = self.changes.iter().filter_map(|(part, change)| match change {
                OldChange::Widened => Some((part, None)),
                OldChange::Member(element) => Some((part, Some(*element))),
                OldChange::Closed | OldChange::Mixed => None,
            });
            for (position, (part, element)) in taking.enumerate() {
                self.bits.get_mut(*part as usize)?.push((position, element));
            }
        }
        if self.decoded.len() > 1 << 18 {
            self.decoded.clear();
        }
        self.roots
            .clone()
            .into_iter()
            .map(|root| root.map_or(Some(Value::Unset), |root| self.part(root, state, strings)))
            .collect()
    }

    fn part(&mut self, number: u32, state: &[u64], strings: Strings) -> Option<Value> {
        let (part, bits) = (self.parts.get(number as usize)?, &self.bits[number as usize]);
        let is_set = |position: &usize| state.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1);
        let code = bits
            .iter()
            .filter(|(_, element)| element.is_none())
            .rfold(0usize, |code, (position, _)| code << 1 | usize::from(is_set(position)));
        let elements: Vec<OldRef> =
            bits.iter().filter(|(position, _)| is_set(position)).filter_map(|(_, element)| *element).collect();
        let (form, own) = (part.form, *part.dictionary.get(code)?);
        match (form, code) {
            (OldForm::Split { like, first }, 0) if first > number => {
                // Its keys may be in another order now, so each gets the place that it had.
                let places = self.node(like.0 >> 3, strings, |_, at, _| Some(Value::from(at)))?;
                let part = |place: &Value| {
                    deep(|| self.part(first.checked_add(place.clamped().ok()? as u32)?, state, strings))
                };
                Some(function::with_values(
                    &places,
                    Function::of(&places)?.values.iter().map(part).collect::<Option<_>>()?,
                ))
            }
            (OldForm::Members, _) => {
                let mut items = elements
                    .into_iter()
                    .map(|element| self.value(element, u64::MAX, strings))
                    .collect::<Option<Vec<_>>>()?;
                if code != 0 {
                    let rest = self.value(own, u64::MAX, strings)?;
                    let Ok(others) = set::items(&rest) else { return Some(rest) };
                    items.extend_from_slice(others);
                }
                items.sort();
                Some(Value::sorted_set(items))
            }
            _ => self.value(own, u64::MAX, strings),
        }
    }

    /// Its parts have numbers below `before`.
    fn value(&mut self, reference: OldRef, before: u64, strings: Strings) -> Option<Value> {
        let payload = reference.0 >> 3;
        let atom = Atom((payload >> 24) << 32 | (payload & 0xff_ffff));
        Some(match reference.0 % 8 {
            1 => (payload == 1).into(),
            2 => Value::Int(reference.0.cast_signed() >> 3),
            3 => Value::Str(atom),
            4 => Value::Model(atom),
            5 if let Some(known) = self.decoded.get(&reference) => known.clone(),
            5 if payload < before => {
                let value = deep(|| {
                    self.node(payload, strings, |legacy, _, word| legacy.value(OldRef(word), payload, strings))
                })?;
                self.decoded.insert(reference, value.clone());
                value
            }
            _ => return None,
        })
    }

    fn words(&self, number: u64) -> Option<Vec<u64>> {
        let at = usize::try_from(number).ok()?.checked_sub(1)?;
        let start = at.checked_sub(1).map_or(Some(&0), |before| self.pool.ends.get(before))?;
        self.pool.words.get(*start as usize..*self.pool.ends.get(at)? as usize).map(<[u64]>::to_vec)
    }

    /// `item` gives the value for each word that holds one, by its place.
    fn node(
        &mut self,
        number: u64,
        strings: Strings,
        item: impl Fn(&mut Self, usize, u64) -> Option<Value>,
    ) -> Option<Value> {
        let all = |legacy: &mut Self, words: &[u64]| {
            words.iter().enumerate().map(|(at, word)| item(legacy, at, *word)).collect::<Option<Vec<_>>>()
        };
        let bytes = |length: u64, words: &[u64]| {
            words.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect::<Vec<_>>()
        };
        Some(match &self.words(number)?[..] {
            [0, items @ ..] => {
                let mut items = all(self, items)?;
                items.sort();
                Value::sorted_set(items)
            }
            [1, items @ ..] => Value::tuple(all(self, items)?),
            [2, items @ ..] => Kind::Seq(SeqStyle::List, all(self, items)?.into()).into(),
            [kind @ (3 | 4), keys, items @ ..] => {
                let keys = self.words(keys >> 3).filter(|keys| keys.len() == 1 + items.len())?;
                let keys = keys[1..]
                    .iter()
                    .map(|key| self.value(OldRef(*key), number, strings))
                    .collect::<Option<Vec<_>>>()?;
                let mut entries: Vec<_> = keys.into_iter().zip(all(self, items)?).collect();
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
                function::over(
                    if *kind == 4 { MapStyle::Map } else { MapStyle::Function },
                    &Value::sorted_set(keys),
                    values,
                )
            }
            [5, tag, payload] if let Some(Value::Str(tag)) = self.value(OldRef(*tag), 0, strings) => {
                Kind::Variant(tag, item(self, 0, *payload)?).into()
            }
            [6, length, words @ ..] => BigInt::from_signed_bytes_le(&bytes(*length, words)).into(),
            [7, length, words @ ..] => strings(&String::from_utf8_lossy(&bytes(*length, words))),
            _ => return None,
        })
    }
}
