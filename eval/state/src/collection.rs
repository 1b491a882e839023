//! Queries of collections, which a cache asks as it asks for bits.
//!
//! A log or a bag has nearly as many values as there are states, so a result that is stored under its code is
//! seldom found again. One that is stored under "this key has that value" is.

use indexmap::{IndexMap, IndexSet};
use primed_value::{Block, Place, ShapeId, Value, order};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::codec::Codec;
use crate::layout::Inside;
use crate::pool::{NodeKind, Ref, Referent};
use crate::{Bits, Packed, Shapes, Update};

bitflags::bitflags! {
    /// What the value of a collection is.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Nature: u8 {
        const SET = 1;
        const FUNCTION = 2;
        const SEQUENCE = 4;
        const BAG = 8;
        /// It has the keys by which the part is split, and so is in the parts.
        const PARTS = 16;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ask {
    Nature,
    /// These two also tell whether it is a set or a function.
    Has(Ref),
    At(Ref),
    Size,
    /// The keys that pass a test which does not depend on the state.
    Select(u32),
    /// Whether the part equals this value. It is asked of any part that has had many values.
    Equals(Ref),
}

/// A key of a collection's value.
#[derive(Clone, Copy)]
pub struct Item {
    pub key: Ref,
    pub value: Ref,
    /// Among all the keys that the collection has had.
    pub number: u32,
    /// Among all its pairs of a key and a small value. Larger values are not told apart.
    pub entry: u32,
}

/// The keys that one collection has had or been asked for.
#[derive(Default)]
struct Registry {
    keys: IndexMap<Ref, Value, FxBuildHasher>,
    /// The numbers of the keys in the order of their values, and for each number a rank in that order.
    sorted: Vec<u32>,
    ranks: Vec<u64>,
    entries: IndexMap<(Ref, Ref), u32, FxBuildHasher>,
    /// Some keys cannot be compared, so only a value that has been built can say what TLC would. Or they are too many.
    is_unfit: bool,
}

impl Registry {
    fn number(&mut self, key: Ref, codec: &mut Codec, most: usize) -> Option<u32> {
        if let Some(number) = self.keys.get_index_of(&key) {
            return Some(number as u32);
        }
        let value = codec.decode(key).ok().filter(|_| self.keys.len() < most)?;
        let at = self.sorted.partition_point(|known| self.keys[*known as usize] < value);
        let neighbours = [at.checked_sub(1), Some(at)].map(|at| self.sorted.get(at?).map(|known| *known as usize));
        neighbours.iter().flatten().try_for_each(|known| order::equal(&self.keys[*known], &value).ok().map(drop))?;
        const SPACING: u64 = 1 << 32;
        let number = self.keys.insert_full(key, value).0 as u32;
        let low = neighbours[0].map_or(0, |known| self.ranks[known]);
        let high = neighbours[1].map_or(low + 2 * SPACING, |known| self.ranks[known]);
        self.ranks.push(low.midpoint(high));
        self.sorted.insert(at, number);
        if high - low < 2 {
            self.sorted.iter().zip(1..).for_each(|(known, place)| self.ranks[*known as usize] = place * SPACING);
        }
        Some(number)
    }

    #[inline]
    fn item(&mut self, (key, value): (Ref, Ref), codec: &mut Codec, most: usize) -> Option<Item> {
        let pair = (key, if value.is_node() { Ref::NOTHING } else { value });
        if let Some((entry, _, number)) = self.entries.get_full(&pair) {
            return Some(Item { key, value, number: *number, entry: entry as u32 });
        }
        let number = self.number(key, codec, most).filter(|_| self.entries.len() < 4 * most)?;
        Some(Item { key, value, number, entry: self.entries.insert_full(pair, number).0 as u32 })
    }
}

/// A value of a collection that has been looked at lately.
#[derive(Clone, Copy, Default)]
pub struct Loaded {
    /// One more than the number of its part. Zero for none.
    shape: u32,
    /// The one word of its bits, if they are in one.
    word: u64,
    /// Where its bits are, and its items.
    bits: (u32, u32),
    items: (u32, u32),
    pub nature: Nature,
}

#[derive(Default)]
pub struct Collections {
    registries: Vec<Registry>,
    queries: IndexSet<(ShapeId, Ask), FxBuildHasher>,
    /// For each selection and each key by its number, whether it passes, if that is known.
    pub verdicts: Vec<Vec<Option<bool>>>,
    /// For each comparison by the number of its query, the answer for each code of the dictionary, if that is known.
    comparisons: Vec<Vec<Option<bool>>>,
    selected: IndexSet<SmallVec<[u32; 4]>, FxBuildHasher>,
    loaded: Vec<Loaded>,
    bits: Vec<u64>,
    items: Vec<Item>,
    /// The entries that the plans being run are for, and so need not ask about.
    given: Vec<(ShapeId, Ref, Ref)>,
    /// The parts that the evaluation under way has read whole, so that a query could tell no more.
    whole: Shapes,
}

const LOADED_BITS: u32 = 11;
const MOST_ITEMS: usize = 1 << 15;

impl Packed {
    /// Whether the part is read key by key there. It is not, once it has been read whole.
    #[inline]
    pub fn is_queried(&self, place: Place) -> bool {
        let is_fit =
            || self.collections.registries.get(place.shape().0 as usize).is_none_or(|registry| !registry.is_unfit);
        self.shape(place.shape()).is_collection
            && place.block() == Block::Cur
            && self.collections.whole & place.shape().bit() == 0
            && is_fit()
    }

    #[inline]
    pub(crate) fn note_whole(&mut self, place: Place) {
        if place.block() == Block::Cur && self.shape(place.shape()).is_collection {
            self.collections.whole |= place.shape().bit();
        }
    }

    /// Comes before each fresh evaluation.
    #[inline]
    pub fn forget_whole_reads(&mut self) {
        self.collections.whole = 0;
    }

    /// The bits that decide the answer to any query.
    #[inline]
    fn queried_bits(&self, shape: ShapeId) -> &[Bits] {
        let shape = self.shape(shape);
        if matches!(shape.inside, Inside::Members(_)) { &shape.all_bits } else { &shape.own_bits }
    }

    pub fn log_collection(&mut self, shape: ShapeId) {
        self.touched |= shape.bit();
        (0..self.queried_bits(shape).len()).for_each(|at| self.log(self.queried_bits(shape)[at]));
    }

    /// Its value in the state that has these words. `None` if it cannot be queried.
    #[inline]
    pub fn load_by(&mut self, shape: ShapeId, word: impl Fn(&Self, u32) -> u64) -> Option<Loaded> {
        // Most collections lie within one word, which is then all that there is to compare.
        if let [only] = *self.queried_bits(shape) {
            let bits = word(self, only.word) & only.mask;
            let known =
                self.collections.loaded.get((order::mix(shape.0.into(), bits) >> (u64::BITS - LOADED_BITS)) as usize);
            if let Some(known) =
                known.filter(|known| (known.shape, known.word, known.bits.1 - known.bits.0) == (shape.0 + 1, bits, 1))
            {
                return Some(*known);
            }
        }
        self.load_by_all(shape, word)
    }

    #[inline(never)]
    fn load_by_all(&mut self, shape: ShapeId, word: impl Fn(&Self, u32) -> u64) -> Option<Loaded> {
        let bits = || self.queried_bits(shape).iter().map(|bits| word(self, bits.word) & bits.mask);
        let slot = (bits().fold(shape.0.into(), order::mix) >> (u64::BITS - LOADED_BITS)) as usize;
        if let Some(known) = self.collections.loaded.get(slot).filter(|known| known.shape == shape.0 + 1)
            && self.collections.bits[known.bits.0 as usize..known.bits.1 as usize].iter().copied().eq(bits())
        {
            return Some(*known);
        }
        let (bits, code) = (bits().collect::<SmallVec<[u64; 8]>>(), self.code_by(shape, |at| word(self, at)));
        let loaded = self.load_anew(shape, &bits, code).or_else(|| self.give_up(shape))?;
        self.collections.loaded[slot] = loaded;
        Some(loaded)
    }

    #[inline]
    pub fn load(&mut self, shape: ShapeId) -> Option<Loaded> {
        self.load_by(shape, |packed, word| packed.words[word as usize])
    }

    /// From now on the part is read whole.
    #[cold]
    fn give_up<T>(&mut self, shape: ShapeId) -> Option<T> {
        if !std::mem::replace(&mut self.registry(shape).is_unfit, true) {
            self.collections.loaded.fill(Loaded::default());
            self.updates.push(Update::Voided(Shapes::MAX));
            self.taint();
        }
        None
    }

    fn registry(&mut self, shape: ShapeId) -> &mut Registry {
        let registries = &mut self.collections.registries;
        registries.resize_with(self.shapes.len(), Registry::default);
        &mut registries[shape.0 as usize]
    }

    #[inline(never)]
    fn load_anew(&mut self, shape: ShapeId, bits: &[u64], code: u64) -> Option<Loaded> {
        if self.registry(shape).is_unfit {
            return None;
        }
        if self.collections.loaded.is_empty()
            || self.collections.items.len().max(self.collections.bits.len()) > MOST_ITEMS
        {
            self.collections.loaded = vec![Loaded::default(); 1 << LOADED_BITS];
            self.collections.items.clear();
            self.collections.bits.clear();
        }
        let (reference, mut entries) = (self.reference_of(shape, code).ok()?, SmallVec::<[(Ref, Ref); 32]>::new());
        let node = reference.is_node().then(|| self.codec.pool.node(reference)).transpose().ok()?;
        let mut nature = match (node.map(|node| node.kind), &self.shape(shape).inside) {
            (Some(NodeKind::Set), _) => Nature::SET,
            (Some(NodeKind::Function | NodeKind::Map | NodeKind::List), _) => Nature::FUNCTION,
            (_, Inside::Members(_)) if code == 0 => Nature::SET,
            (_, Inside::Parts { .. }) if code == 0 => Nature::PARTS,
            _ => Nature::empty(),
        };
        if let Some(node) = node.filter(|_| !nature.is_empty()) {
            entries.extend(node.entries());
        }
        if nature == Nature::FUNCTION {
            let is_map = node.is_some_and(|node| node.kind == NodeKind::Map);
            nature.set(
                Nature::SEQUENCE,
                !is_map && entries.iter().enumerate().all(|(at, (key, _))| *key == Ref::index(at)),
            );
            nature.set(Nature::BAG, entries.iter().all(|(_, count)| matches!(count.referent(), Referent::Int(1..))));
        }
        if let Some(members) = self.members(shape) {
            for (own, mut word) in self.queried_bits(shape).iter().zip(bits.iter().copied()) {
                while word != 0 {
                    let member = self.owners[64 * own.word as usize + word.trailing_zeros() as usize].member;
                    if let Some(member) = member {
                        entries.push((self.codec.encode(&members.elements[usize::from(member)].0).ok()?, Ref::NOTHING));
                    }
                    word &= word - 1;
                }
            }
        }
        let Collections { registries, items, bits: all_bits, .. } = &mut self.collections;
        let (registry, start) = (&mut registries[shape.0 as usize], items.len());
        for entry in entries {
            items.push(registry.item(entry, &mut self.codec, self.space.tuning.most_keys)?);
        }
        items[start..].sort_unstable_by_key(|item| registry.ranks[item.number as usize]);
        all_bits.extend_from_slice(bits);
        let word = bits.first().copied().unwrap_or(0);
        let bits = ((all_bits.len() - bits.len()) as u32, all_bits.len() as u32);
        Some(Loaded { shape: shape.0 + 1, word, bits, items: (start as u32, items.len() as u32), nature })
    }

    /// In the order of their keys' values. They are valid until something else is loaded.
    #[inline]
    pub fn items(&self, loaded: Loaded) -> &[Item] {
        &self.collections.items[loaded.items.0 as usize..loaded.items.1 as usize]
    }

    pub fn key_value(&self, shape: ShapeId, item: Item) -> &Value {
        &self.collections.registries[shape.0 as usize].keys[item.number as usize]
    }

    /// The reference of a key that can be compared with all others of the collection.
    pub(crate) fn admit_key(&mut self, shape: ShapeId, key: &Value) -> Option<Ref> {
        let (reference, most) = (key.is_listed().then(|| self.codec.encode(key).ok())??, self.space.tuning.most_keys);
        self.registry(shape);
        let number = self.collections.registries[shape.0 as usize].number(reference, &mut self.codec, most);
        number.map(|_| reference).or_else(|| self.give_up(shape))
    }

    fn first_query(&self) -> u32 {
        self.words.len() as u32
    }

    #[inline]
    pub fn is_query(&self, question: Bits) -> bool {
        question.word >= self.first_query()
    }

    #[inline]
    fn query(&self, question: Bits) -> Option<(ShapeId, Ask)> {
        self.collections.queries.get_index(question.word.checked_sub(self.first_query())? as usize).copied()
    }

    pub fn shape_asked(&self, question: Bits) -> Option<ShapeId> {
        self.query(question).map(|(shape, _)| shape)
    }

    /// Notes that the evaluation under way depends on the answer to this.
    pub(crate) fn log_query(&mut self, shape: ShapeId, ask: Ask) {
        let word = self.first_query() + self.collections.queries.insert_full((shape, ask)).0 as u32;
        self.log(Bits { word, mask: u64::MAX });
    }

    /// The answer to a question of a cache, for the machine's blocks. `None` if it takes an evaluation to tell.
    #[inline(always)]
    pub fn answer(&mut self, question: Bits) -> Option<u64> {
        match self.words.get(question.word as usize) {
            Some(word) => Some(word & question.mask),
            None => self.answer_query(question, |packed, word| packed.words[word as usize]),
        }
    }

    #[inline(never)]
    pub fn answer_query(&mut self, question: Bits, word: impl Fn(&Self, u32) -> u64) -> Option<u64> {
        let (shape, ask) = self.query(question)?;
        if let Ask::Equals(other) = ask {
            let code = self.code_by(shape, |at| word(self, at));
            return self.compare_code(question, shape, code, other).map(u64::from);
        }
        let loaded = self.load_by(shape, word)?;
        let (items, sort) = (self.items(loaded), u64::from((loaded.nature & (Nature::SET | Nature::FUNCTION)).bits()));
        let find = |key: Ref| items.iter().find(|item| item.key == key);
        Some(match ask {
            Ask::Nature => loaded.nature.bits().into(),
            Ask::Has(key) => sort | u64::from(find(key).is_some()) << 8,
            Ask::At(key) => sort | find(key).map_or(0, |item| u64::from(item.value.0) << 32 | 1 << 8),
            Ask::Size => items.len() as u64,
            Ask::Equals(_) => return None,
            Ask::Select(selection) => {
                let (verdicts, mut passing) = (&self.collections.verdicts[selection as usize], SmallVec::new());
                for item in items {
                    passing.extend((*verdicts.get(item.number as usize)?)?.then_some(item.number));
                }
                if passing.is_empty() { 0 } else { self.collections.selected.insert_full(passing).0 as u64 + 1 }
            }
        })
    }

    /// `None` if the two cannot be compared.
    #[inline]
    fn compare_code(&mut self, question: Bits, shape: ShapeId, code: u64, other: Ref) -> Option<bool> {
        let number = (question.word - self.first_query()) as usize;
        if let Some(Some(known)) = self.collections.comparisons.get(number).and_then(|known| known.get(code as usize)) {
            return Some(*known);
        }
        let same = order::equal(&self.value_of(shape, code).ok()?, &self.codec.decode(other).ok()?).ok()?;
        if code < self.space.tuning.dictionary as u64 {
            let all = &mut self.collections.comparisons;
            all.resize(all.len().max(number + 1), Vec::new());
            let known = &mut all[number];
            known.resize(known.len().max(code as usize + 1), None);
            known[code as usize] = Some(same);
        }
        Some(same)
    }

    /// Whether a part equals a value, if it has had so many values that a cache may rather ask just that.
    #[inline]
    pub fn equals(&mut self, place: Place, other: &Value) -> Option<bool> {
        let (shape, tuning) = (place.shape(), self.space.tuning);
        let own = self.shape(shape);
        if place.block() != Block::Cur
            || !matches!(own.inside, Inside::Nothing)
            || !own.has_nodes_past(tuning.compared)
            || !other.is_listed()
        {
            return None;
        }
        let query = (shape, Ask::Equals(self.codec.encode(other).ok()?));
        let queries = &mut self.collections.queries;
        let number = if queries.len() < tuning.most_keys / 4 {
            queries.insert_full(query).0
        } else {
            queries.get_index_of(&query)?
        };
        let question = Bits { word: self.first_query() + number as u32, mask: u64::MAX };
        let same = self.answer(question)?;
        self.touched |= shape.bit();
        self.log(question);
        Some(same != 0)
    }

    /// For a comparison, the bits that decide it.
    #[inline]
    pub fn compared_bits(&self, question: Bits) -> Option<&[Bits]> {
        let (shape, Ask::Equals(_)) = self.query(question)? else { return None };
        Some(&self.shape(shape).own_bits)
    }

    /// Says that whatever is evaluated until [`Self::take_back`] is only ever evaluated where the entry is there.
    #[inline]
    pub fn give(&mut self, shape: ShapeId, item: Item) {
        self.collections.given.push((shape, item.key, item.value));
    }

    #[inline]
    pub fn take_back(&mut self) {
        self.collections.given.pop();
    }

    #[inline]
    pub fn is_given(&self, question: Bits) -> bool {
        let Some((shape, ask)) = self.query(question) else { return false };
        let mut given = self.collections.given.iter().filter(|(own, ..)| *own == shape);
        given.any(|(_, key, value)| ask == Ask::Has(*key) || (ask == Ask::At(*key) && !value.is_node()))
    }
}
