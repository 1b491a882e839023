//! One worker's way between its values and their references in the pool.

use std::rc::Rc;
use std::sync::Arc;

use primed_value::order::Class;
use primed_value::{Atom, Attempt, Kind, MapStyle, Node, Problem, SeqStyle, Value, deep, function, internal, order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::pool::{NodeHash, NodeKind, Pool, Ref, Referent, SharedPool};
use crate::portable::Portable;

pub type Words = SmallVec<[u32; 64]>;

#[derive(Default)]
pub struct Codec {
    pub pool: Rc<Pool>,
    decoded: FxHashMap<Ref, Value>,
    /// Records with the same fields share them, which makes them quick to compare.
    fields: FxHashMap<SmallVec<[Ref; 8]>, Value>,
    bytes: usize,
    most_bytes: usize,
}

/// The node with these entries, which it puts in order. The values of a set's are left out.
pub fn intern_entries(pool: &Pool, kind: NodeKind, entries: &mut [(Ref, Ref)]) -> Attempt<Ref> {
    // The pool's memory is fetched while they are sorted.
    let kept = |&(key, value): &(Ref, Ref)| (key, if kind == NodeKind::Set { Ref::NOTHING } else { value });
    let hash = NodeHash::of_entries(kind, entries.iter().map(kept));
    pool.expect(hash);
    entries.sort_unstable_by_key(|(key, _)| *key);
    let stride = if kind == NodeKind::Set { 1 } else { 2 };
    let mut words = Words::from_elem(0, stride * entries.len());
    for (words, (key, value)) in words.chunks_exact_mut(stride).zip(entries) {
        (words[stride - 1], words[0]) = (value.0, key.0);
    }
    pool.intern_hashed(hash, kind, &words)
}

impl Codec {
    pub fn new(pool: Arc<SharedPool>, most_bytes: usize) -> Self {
        let (decoded, fields) = Default::default();
        Self { pool: Pool::new(pool).into(), decoded, fields, bytes: 0, most_bytes }
    }

    #[inline]
    pub fn encode(&self, value: &Value) -> Attempt<Ref> {
        let small = match value {
            Value::False | Value::True => Some(Ref::boolean(matches!(value, Value::True))),
            Value::Int(number) => Ref::integer(*number),
            Value::Str(atom) => Ref::string(atom.symbol()),
            Value::Model(atom) => Ref::model(atom.symbol()).filter(|_| atom.model_type() == 0),
            Value::Heap(node) => Some(Ref(node.id.get())).filter(|known| *known != Ref::NOTHING),
            Value::Unset | Value::Place(_) | Value::Patch(_) => {
                return Err(internal("something that is no value was to be stored"));
            }
        };
        small.map_or_else(|| self.encode_anew(value), Ok)
    }

    fn encode_anew(&self, value: &Value) -> Attempt<Ref> {
        let all = |kind, entries: &mut dyn Iterator<Item = Attempt<(Ref, Ref)>>| {
            intern_entries(&self.pool, kind, &mut deep(|| entries.collect::<Attempt<SmallVec<[_; 16]>>>())?)
        };
        let reference = match value.kind() {
            Some(Kind::Set(items)) => {
                all(NodeKind::Set, &mut items.iter().map(|item| Ok((self.encode(item)?, Ref::NOTHING))))?
            }
            Some(Kind::Seq(style, items)) => {
                let kind = if *style == SeqStyle::List { NodeKind::List } else { NodeKind::Function };
                all(kind, &mut items.iter().enumerate().map(|(at, item)| Ok((Ref::index(at), self.encode(item)?))))?
            }
            Some(Kind::Map(style, keys, items)) => {
                let kind = if *style == MapStyle::Map { NodeKind::Map } else { NodeKind::Function };
                all(
                    kind,
                    &mut keys.keys().iter().zip(items).map(|(key, item)| Ok((self.encode(key)?, self.encode(item)?))),
                )?
            }
            Some(Kind::Variant(tag, payload)) => all(
                NodeKind::Variant,
                &mut [payload].into_iter().map(|payload| Ok((self.encode(&Value::Str(*tag))?, self.encode(payload)?))),
            )?,
            Some(Kind::Range(..) | Kind::Symbolic(..) | Kind::Tree(..)) => self.encode(value.flat()?)?,
            Some(Kind::Rule(rule)) => return Err(Box::new(Problem::Unlistable(rule.domain.clone()))),
            Some(Kind::Failed(fault)) => return Err(Box::new(fault.problem.clone())),
            Some(Kind::Big(_) | Kind::Text(_)) | None => {
                let mut bytes = Vec::new();
                Portable::ANY.write(value, &mut bytes).ok_or_else(|| internal("a scalar has no stored form"))?;
                let words =
                    bytes.chunks(4).map(|chunk| chunk.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte)));
                let kind = if matches!(value, Value::Model(_)) { NodeKind::Model } else { NodeKind::Scalar };
                self.pool.intern(kind, &words.collect::<Words>())?
            }
        };
        if let Value::Heap(node) = value {
            node.id.set(reference.0);
        }
        Ok(reference)
    }

    #[inline]
    pub fn decode(&mut self, reference: Ref) -> Attempt<Value> {
        Ok(match reference.referent() {
            Referent::Bool(truth) => truth.into(),
            Referent::Int(number) => Value::Int(number),
            Referent::Str(symbol) => Value::Str(Atom::new(symbol)),
            Referent::Model(symbol) => Value::Model(Atom::new(symbol)),
            Referent::Node if let Some(known) = self.decoded.get(&reference) => known.clone(),
            Referent::Node | Referent::Nothing => deep(|| self.decode_anew(reference))?,
        })
    }

    fn decode_anew(&mut self, reference: Ref) -> Attempt<Value> {
        let node = self.pool.node(reference)?;
        let (kind, words) = (node.kind, node.words().len());
        let value = if node.is_scalar() {
            let bytes: Vec<u8> = node.words().flat_map(u32::to_le_bytes).collect();
            Portable::ANY.read(&mut &bytes[..]).ok_or_else(|| internal("a stored scalar cannot be read"))?
        } else {
            let entries: SmallVec<[(Ref, Ref); 16]> = node.entries().collect();
            // A part is stored before its whole, so this recursion ends.
            if entries.iter().flat_map(|(key, value)| [key, value]).any(|part| part.is_node() && *part >= reference) {
                return Err(internal("a stored value contains itself"));
            }
            self.assemble(kind, &entries)?
        };
        if let Value::Heap(node) = &value {
            node.id.set(reference.0);
        }
        self.bytes += 2 * size_of::<Node>() + words * size_of::<Value>();
        if self.bytes > self.most_bytes {
            (self.decoded, self.fields, self.bytes) = Default::default();
        }
        self.decoded.insert(reference, value.clone());
        Ok(value)
    }

    fn assemble(&mut self, kind: NodeKind, entries: &[(Ref, Ref)]) -> Attempt<Value> {
        let mut all = |part: fn(&(Ref, Ref)) -> Ref| {
            let mut values = Vec::with_capacity(entries.len());
            for entry in entries {
                values.push(self.decode(part(entry))?);
            }
            Attempt::Ok(values)
        };
        if kind == NodeKind::Set {
            let mut items = all(|(item, _)| *item)?;
            items.sort_unstable();
            return Ok(Value::sorted_set(items));
        }
        let mut values = all(|(_, value)| *value)?;
        let style = if kind == NodeKind::Map { MapStyle::Map } else { MapStyle::Function };
        match (kind, entries) {
            (NodeKind::List, _) => Ok(Kind::Seq(SeqStyle::List, values.into()).into()),
            (NodeKind::Variant, [(tag, _)]) if let Ok(Value::Str(tag)) = self.decode(*tag) => {
                Ok(Kind::Variant(tag, values.remove(0)).into())
            }
            (NodeKind::Function, _) if entries.iter().enumerate().all(|(at, (key, _))| *key == Ref::index(at)) => {
                Ok(Value::tuple(values))
            }
            // The references of strings are in the order of their values.
            _ if entries.iter().all(|(key, _)| matches!(key.referent(), Referent::Str(_))) => {
                let names: SmallVec<_> = entries.iter().map(|(key, _)| *key).collect();
                if !self.fields.contains_key(&names) {
                    let keys =
                        Value::sorted_set(names.iter().map(|name| self.decode(*name)).collect::<Attempt<Vec<_>>>()?);
                    self.fields.insert(names.clone(), keys);
                }
                Ok(function::over(style, &self.fields[&names], values))
            }
            _ => {
                let mut entries = entries
                    .iter()
                    .zip(values)
                    .map(|((key, _), value)| Ok((self.decode(*key)?, value)))
                    .collect::<Attempt<Vec<_>>>()?;
                entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
                Ok(function::over(style, &Value::sorted_set(keys), values))
            }
        }
    }

    /// A bit for the kind of a value, or none for one that can be compared with anything.
    pub fn class_bit(&mut self, reference: Ref) -> Attempt<u32> {
        let class = match reference.is_node().then(|| self.pool.node(reference)).transpose()?.map(|node| node.kind) {
            Some(NodeKind::Set) => Class::Set,
            Some(NodeKind::Function | NodeKind::Map | NodeKind::List) => Class::Function,
            _ => match self.decode(reference)? {
                value if value.is_untyped_model() => return Ok(0),
                value => order::class(&value),
            },
        };
        Ok(1 << class as u32)
    }
}
