//! Changes to a collection that hold whatever else is in it.

use std::ops::Range;

use primed_value::{Attempt, Edited, ShapeId, Value, order};
use smallvec::SmallVec;

use crate::Packed;
use crate::layout::Inside;
use crate::pool::{NodeHash, NodeKind, Pool, Ref};

/// Takes elements from the front of a sequence, and then puts keys in or takes them out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rewrite {
    shape: ShapeId,
    dropped: u32,
    /// In the order of their keys.
    changes: SmallVec<[(Ref, Option<Ref>); 2]>,
}

/// What the rewrites of a search have lately made of which codes. Many states share the value of one collection.
#[derive(Default)]
pub struct Rewritten {
    known: Vec<Known>,
    begun: Vec<Begun>,
    /// Of the new values of those.
    words: Vec<u32>,
}

/// A rewrite whose new value is yet to be looked up in the pool. That waits for memory, so several wait together.
struct Begun {
    name: u32,
    shape: ShapeId,
    /// The place of its state among the caller's.
    state: usize,
    old_code: u64,
    old: Ref,
    kind: NodeKind,
    words: Range<usize>,
    hash: NodeHash,
}

/// The caller's name for a rewrite, the code before it, and the code after it.
#[derive(Clone, Copy)]
struct Known {
    name: u32,
    before: u32,
    after: u64,
}

impl Rewritten {
    #[inline]
    fn entry(&mut self, name: u32, code: u64) -> &mut Known {
        const ENTRY_BITS: u32 = 15;
        if self.known.is_empty() {
            // No search has so many rewrites that one could have this name.
            self.known = vec![Known { name: u32::MAX, before: 0, after: 0 }; 1 << ENTRY_BITS];
        }
        &mut self.known[(order::mix(u64::from(name) << 33, code) >> (u64::BITS - ENTRY_BITS)) as usize]
    }
}

impl Rewrite {
    /// Appends the words of the new value. Nothing stands for the empty set here.
    fn write(&self, pool: &Pool, old: Ref, words: &mut Vec<u32>) -> Attempt<NodeKind> {
        let node = (old != Ref::NOTHING).then(|| pool.node(old)).transpose()?;
        let (kind, start) = (node.map_or(NodeKind::Set, |node| node.kind), words.len());
        let stride = if kind == NodeKind::Set { 1 } else { 2 };
        node.into_iter().for_each(|node| words.extend(node.words().skip(stride * self.dropped as usize)));
        if self.dropped > 0 {
            words[start..].iter_mut().step_by(stride).enumerate().for_each(|(at, key)| *key = Ref::index(at).0);
        }
        for (key, value) in &self.changes {
            let at = start + stride * words[start..].iter().step_by(stride).filter(|known| **known < key.0).count();
            let (end, is_there) = (words.len(), words.get(at) == Some(&key.0));
            match value {
                Some(value) => {
                    if !is_there {
                        words.resize(end + stride, 0);
                        words.copy_within(at..end, at + stride);
                    }
                    (words[at + stride - 1], words[at]) = (value.0, key.0);
                }
                None if is_there => drop(words.drain(at..at + stride)),
                None => {}
            }
        }
        Ok(kind)
    }

    pub fn applied_to(&self, pool: &Pool, old: Ref) -> Attempt<Ref> {
        let mut words = Vec::new();
        pool.intern(self.write(pool, old, &mut words)?, &words)
    }
}

impl Packed {
    pub(crate) fn rewrite_of(&self, edited: &Edited) -> Attempt<Rewrite> {
        let encode = |(key, value): &(Value, Option<Value>)| {
            Ok((self.codec.encode(key)?, value.as_ref().map(|value| self.codec.encode(value)).transpose()?))
        };
        let mut changes: SmallVec<_> = edited.changes.iter().map(encode).collect::<Attempt<_>>()?;
        changes.sort_unstable();
        Ok(Rewrite { shape: edited.base.shape(), dropped: edited.dropped, changes })
    }

    /// Starts to fetch from memory what [`Self::begin_rewrite`] will look at first.
    #[inline]
    pub fn expect_rewrite(&self, (name, rewrite): (u32, &Rewrite), state: &[u64], known: &mut Rewritten) {
        let code = self.code_by(rewrite.shape, |word| state.get(word as usize).copied().unwrap_or(0));
        primed_system::prefetch(known.entry(name, code));
    }

    /// Makes the change in one of some states and says whether that changes it, or else leaves both to
    /// [`Self::finish_rewrites`]. For as long as `known` is kept, the name must stand for this one rewrite.
    #[inline]
    pub fn begin_rewrite(
        &mut self,
        (name, rewrite): (u32, &Rewrite),
        (place, state): (usize, &mut [u64]),
        known: &mut Rewritten,
    ) -> Attempt<bool> {
        let shape = rewrite.shape;
        if state.len() < self.width() {
            return Ok(true);
        }
        let old_code = self.code_in(shape, state);
        let entry = known.entry(name, old_code);
        if (entry.name, u64::from(entry.before)) == (name, old_code) {
            self.set_code(shape, entry.after, state);
            return Ok(entry.after != old_code);
        }
        let (old, start) = (self.reference_of(shape, old_code)?, known.words.len());
        let kind = rewrite.write(&self.codec.pool, old, &mut known.words)?;
        let (words, hash) = (start..known.words.len(), NodeHash::of(kind, &known.words[start..]));
        self.codec.pool.expect(hash);
        known.begun.push(Begun { name, shape, state: place, old_code, old, kind, words, hash });
        Ok(false)
    }

    /// Marks each state that is changed. If the layout has grown past their width, the states are of no further use.
    pub fn finish_rewrites(&mut self, states: &mut [u64], changed: &mut [bool], known: &mut Rewritten) -> Attempt<()> {
        let (mut all, width) = (std::mem::take(&mut known.begun), states.len() / changed.len().max(1));
        let result = all.drain(..).try_for_each(|begun| {
            let (state, is_changed) = (&mut states[begun.state * width..][..width], &mut changed[begun.state]);
            self.finish_rewrite(begun, state, known).map(|changes| *is_changed |= changes)
        });
        known.begun = all;
        known.words.clear();
        result
    }

    #[inline]
    fn finish_rewrite(&mut self, begun: Begun, state: &mut [u64], known: &mut Rewritten) -> Attempt<bool> {
        let Begun { name, shape, old_code, old, kind, words, hash, .. } = begun;
        if state.len() < self.width() {
            return Ok(true);
        }
        let new = self.codec.pool.intern_hashed(hash, kind, &known.words[words.clone()])?;
        let code = match &self.shape(shape).inside {
            Inside::Members(_) if words.is_empty() => 0,
            // It may have come to have the keys by which the part is split.
            Inside::Parts { count, .. } if self.codec.pool.node(new)?.entries().len() == *count as usize => {
                let (value, mut words) = (self.codec.decode(new)?, state.to_vec());
                self.repack_part(shape, &value, &mut words)?;
                state.copy_from_slice(&words[..state.len()]);
                return Ok(new != old);
            }
            _ => self.code_for(shape, new)?,
        };
        if let Ok(before) = old_code.try_into() {
            *known.entry(name, old_code) = Known { name, before, after: code };
        }
        if state.len() >= self.width() {
            self.set_code(shape, code, state);
        }
        Ok(code != old_code)
    }
}
