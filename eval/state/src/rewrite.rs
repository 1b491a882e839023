//! Changes to a collection that hold whatever else is in it.

use primed_value::{Attempt, Edited, ShapeId, Value, order};
use smallvec::SmallVec;

use crate::Packed;
use crate::codec::Words;
use crate::layout::Inside;
use crate::pool::{NodeKind, Pool, Ref};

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
pub struct Rewritten(Vec<Known>);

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
        if self.0.is_empty() {
            // No search has so many rewrites that one could have this name.
            self.0 = vec![Known { name: u32::MAX, before: 0, after: 0 }; 1 << ENTRY_BITS];
        }
        &mut self.0[(order::mix(u64::from(name) << 33, code) >> (u64::BITS - ENTRY_BITS)) as usize]
    }
}

impl Rewrite {
    /// Nothing stands for the empty set here.
    pub fn applied_to(&self, pool: &Pool, old: Ref) -> Attempt<Ref> {
        let node = (old != Ref::NOTHING).then(|| pool.node(old)).transpose()?;
        let (kind, mut words) = (node.map_or(NodeKind::Set, |node| node.kind), Words::new());
        let stride = if kind == NodeKind::Set { 1 } else { 2 };
        node.into_iter().for_each(|node| words.extend(node.words().skip(stride * self.dropped as usize)));
        if self.dropped > 0 {
            words.iter_mut().step_by(stride).enumerate().for_each(|(at, key)| *key = Ref::index(at).0);
        }
        for (key, value) in &self.changes {
            let at = stride * words.iter().step_by(stride).filter(|known| **known < key.0).count();
            match (value, words.get(at) == Some(&key.0)) {
                (Some(value), true) => words[at..at + stride].copy_from_slice(&[key.0, value.0][..stride]),
                (Some(value), false) => words.insert_from_slice(at, &[key.0, value.0][..stride]),
                (None, true) => drop(words.drain(at..at + stride)),
                (None, false) => {}
            }
        }
        pool.intern(kind, &words)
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

    /// Starts to fetch from memory what [`Self::rewrite`] will look at first.
    #[inline]
    pub fn expect_rewrite(&self, (name, rewrite): (u32, &Rewrite), state: &[u64], known: &mut Rewritten) {
        let code = self.code_by(rewrite.shape, |word| state.get(word as usize).copied().unwrap_or(0));
        primed_system::prefetch(known.entry(name, code));
    }

    /// Makes the change in a state, and says whether that changes it. If the layout grows by this, the state is of
    /// no further use. For as long as `known` is kept, the name must stand for this one rewrite.
    #[inline]
    pub fn rewrite(
        &mut self,
        (name, rewrite): (u32, &Rewrite),
        state: &mut [u64],
        known: &mut Rewritten,
    ) -> Attempt<bool> {
        let (shape, width) = (rewrite.shape, self.width());
        if state.len() < width {
            return Ok(true);
        }
        let old_code = self.code_in(shape, state);
        let entry = known.entry(name, old_code);
        if (entry.name, u64::from(entry.before)) == (name, old_code) {
            self.set_code(shape, entry.after, state);
            return Ok(entry.after != old_code);
        }
        let old = self.reference_of(shape, old_code)?;
        let new = rewrite.applied_to(&self.codec.pool, old)?;
        let code = match &self.shape(shape).inside {
            Inside::Members(_) if self.codec.pool.node(new)?.words().len() == 0 => 0,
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
            *entry = Known { name, before, after: code };
        }
        if self.width() == width {
            self.set_code(shape, code, state);
        }
        Ok(code != old_code)
    }
}
