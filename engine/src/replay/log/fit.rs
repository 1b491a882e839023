//! Compares a value of the spec with what a log says of it.
//!
//! A log has JSON's few types, so the value decides how it is read: an array may be a set, a string a model value or
//! a tag, and an object some of the fields of a record or keys of a function.

use primed_interp::World;
use primed_value::{Data, Function, Kind, SeqStyle, Value, deep, set};

use crate::replay::vocabulary::Vocabulary;

/// The text of a string or a model value.
fn name<'a>(world: &'a World, value: &'a Value) -> Option<&'a str> {
    match value {
        Value::Model(atom) => Some(world.symbol_text(atom.symbol())),
        _ => world.text(value).ok(),
    }
}

pub fn fits(world: &World, said: &Data, value: &Value) -> bool {
    let Ok(value) = value.flat() else { return false };
    let has = |key: &Data, said: &Data| at(world, value, key).is_some_and(|part| fits(world, said, &part));
    let has_field = |name: &str, said: &Data| has(&Data::Str(name.into()), said);
    let size = || Function::of(value).map(|function| function.values.len());
    deep(|| match (said, value.kind()) {
        (Data::Bool(_) | Data::Int(_), _) => world.value_of(said).is_ok_and(|said| said == *value),
        (Data::Str(text), Some(Kind::Variant(tag, _))) => world.symbol_text(tag.symbol()) == text,
        (Data::Str(text) | Data::ModelValue(text), _) => name(world, value) == Some(text),
        (Data::List(items) | Data::Set(items), Some(Kind::Set(elements))) => pairs_up(world, items, elements),
        (Data::List(items) | Data::Tuple(items), Some(Kind::Seq(_, own))) => {
            items.len() == own.len() && items.iter().zip(own).all(|(said, item)| fits(world, said, item))
        }
        (Data::Variant(said_tag, said), Some(Kind::Variant(tag, payload))) => {
            world.symbol_text(tag.symbol()) == said_tag && fits(world, said, payload)
        }
        (Data::Variant(tag, said), _) => has_field("tag", &Data::Str(tag.clone())) && has_field("value", said),
        // To say nothing of a value, a log leaves it out.
        (Data::Record(fields), _) if fields.is_empty() => size() == Some(0),
        (Data::Record(fields), _) => fields.iter().all(|(name, said)| has_field(name, said)),
        (Data::Map(entries), _) => size() == Some(entries.len()) && entries.iter().all(|(key, said)| has(key, said)),
        (Data::Opaque(_), _) => world.data(value) == *said,
        _ => false,
    })
}

/// Whether each item fits an element of its own, and none is left over. This is Kuhn's algorithm for a matching.
fn pairs_up(world: &World, items: &[Data], elements: &[Value]) -> bool {
    fn place(
        item: usize,
        fit: &dyn Fn(usize, usize) -> bool,
        owners: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        // A log mostly lists a set in order, so its own position comes first.
        (item..owners.len()).chain(0..item).any(|at| {
            let is_placed = !tried[at] && fit(item, at) && {
                tried[at] = true;
                owners[at].is_none_or(|owner| deep(|| place(owner, fit, owners, tried)))
            };
            if is_placed {
                owners[at] = Some(item);
            }
            is_placed
        })
    }
    let (fit, mut owners) =
        (|item: usize, at: usize| fits(world, &items[item], &elements[at]), vec![None; items.len()]);
    items.len() == elements.len()
        && (0..items.len()).all(|item| place(item, &fit, &mut owners, &mut vec![false; items.len()]))
}

/// The part at a key or a field. The keys of a JSON object are strings, so one may stand for a number.
pub fn at(world: &World, whole: &Value, key: &Data) -> Option<Value> {
    let number = match key {
        Data::Str(text) => text.parse().ok().map(Data::Int),
        _ => None,
    };
    match whole.flat().ok()?.kind()? {
        Kind::Variant(tag, _) if *key == Data::Str("tag".into()) => Some(world.string(world.symbol_text(tag.symbol()))),
        Kind::Variant(_, payload) if *key == Data::Str("value".into()) => Some(payload.clone()),
        Kind::Variant(_, payload) => at(world, payload, key),
        Kind::Seq(style, items) => {
            let Data::Int(index) = number.as_ref().unwrap_or(key) else { return None };
            let from_one = *style == SeqStyle::Tuple;
            items.get(usize::try_from(index).ok()?.checked_sub(from_one.into())?).cloned()
        }
        _ => {
            let function = Function::of(whole)?;
            let keys = function.keys?;
            let mut spellings = [key].into_iter().chain(&number);
            let position = spellings.find_map(|key| {
                let exact = world.value_of(key).ok().and_then(|key| keys.binary_search(&key).ok());
                exact.or_else(|| keys.iter().position(|own| fits(world, key, own)))
            })?;
            Some(function.values[position].clone())
        }
    }
}

/// The set of all values that fit, where that is known without looking at any.
pub fn candidates(world: &World, said: &Data, words: &Vocabulary) -> Option<Value> {
    match said {
        Data::Str(text) if words.is_tag(text) || (words.is_model_value(text) && words.is_string(text)) => None,
        Data::Str(_) | Data::Int(_) | Data::Bool(_) => set::collect(vec![world.value_of(&words.read(said)).ok()?]).ok(),
        _ => None,
    }
}
