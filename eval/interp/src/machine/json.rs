//! JSON text to values and back.

use std::cell::RefCell;
use std::collections::BTreeMap;

use num_bigint::BigInt;
use primed_model::Language;
use primed_value::{Attempt, Data, MapStyle, Problem, Value, function, shortened, undefined};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::Machine;

pub fn to_json(data: &Data) -> Attempt<Json> {
    let field = |(name, value): (String, &Data)| Ok((name, to_json(value)?));
    Ok(match data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => i64::try_from(number).map_or_else(|_| number.to_string().into(), Json::from),
        Data::Str(text) | Data::ModelValue(text) => text.as_str().into(),
        Data::Set(items) | Data::Tuple(items) | Data::List(items) => {
            items.iter().map(to_json).collect::<Attempt<_>>()?
        }
        Data::Record(fields) => {
            Json::Object(fields.iter().map(|(name, value)| field((name.clone(), value))).collect::<Attempt<_>>()?)
        }
        Data::Map(entries) => {
            let name = |key: &Data| if let Data::Str(text) = key { text.clone() } else { key.text(Language::Tla) };
            Json::Object(entries.iter().map(|(key, value)| field((name(key), value))).collect::<Attempt<_>>()?)
        }
        other => return Err(undefined(format!("{} has no JSON form", other.text(Language::Tla)))),
    })
}

/// Builds values as it parses, so that a large file is never held twice.
pub fn from_json<'a>(m: &Machine, texts: impl Iterator<Item = &'a str>) -> Attempt<Vec<Value>> {
    let reader = Reader { m, names: &RefCell::default(), shapes: &RefCell::default() };
    let parse = |text: &str| {
        if m.world.signal.is_raised() {
            return Err(Box::new(Problem::Interrupted));
        }
        let mut parser = serde_json::Deserializer::from_str(text);
        let value = reader.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
        value.map_err(|error| {
            undefined(format!("{} is not JSON that TLA+ can hold: {error}", shortened(text.trim().to_owned(), 60)))
        })
    };
    texts.map(parse).collect()
}

/// Objects mostly repeat their keys, which are then shared.
#[derive(Clone, Copy)]
struct Reader<'a> {
    m: &'a Machine,
    names: &'a RefCell<FxHashMap<String, Value>>,
    shapes: &'a RefCell<FxHashSet<Value>>,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a Boolean, a number, a string, an array or an object")
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(BigInt::from(number).into())
    }

    /// Like TLC, it drops the fraction.
    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        format!("{:.0}", number.trunc()).parse::<BigInt>().map(Value::from).map_err(E::custom)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        const MOST_SHARED: usize = 1 << 16;
        let mut names = self.names.borrow_mut();
        if let Some(known) = names.get(text) {
            return Ok(known.clone());
        }
        let string = self.m.make_string(text);
        if names.len() < MOST_SHARED {
            names.insert(text.to_owned(), string.clone());
        }
        Ok(string)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| array.next_element_seed(self).transpose());
        Ok(Value::tuple(items.collect::<Result<Vec<_>, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| object.next_entry_seed(self, self).transpose());
        let (keys, values): (Vec<_>, Vec<_>) = entries.collect::<Result<BTreeMap<_, _>, _>>()?.into_iter().unzip();
        let (keys, mut shapes) = (Value::sorted_set(keys), self.shapes.borrow_mut());
        shapes.insert(keys.clone());
        Ok(function::over(MapStyle::Function, shapes.get(&keys).unwrap_or(&keys), values))
    }
}
