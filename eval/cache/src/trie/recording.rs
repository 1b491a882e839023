//! Notes what an evaluation reads, and stores its result under that.

use primed_state::{Packed, Shapes};

use super::{Grain, Role, Trie};
use crate::Caches;

pub struct Recording {
    outer_from: usize,
    outer_touched: Shapes,
    disturbances: u64,
    work: u64,
}

impl Recording {
    pub fn start(packed: &mut Packed, caches: &Caches) -> Self {
        packed.forget_whole_reads();
        let outer_from = std::mem::replace(&mut packed.reads_from, packed.reads.len());
        Self {
            outer_from,
            outer_touched: std::mem::take(&mut packed.touched),
            disturbances: packed.disturbances,
            work: caches.work,
        }
    }

    /// Stores the result if it is fit for that, and says whether it did.
    pub fn finish(self, packed: &mut Packed, caches: &mut Caches, trie: &mut Trie, result: Option<&[u64]>) -> bool {
        trie.round.reads = trie.round.reads.saturating_add((packed.reads.len() - packed.reads_from) as u32);
        packed.compact_reads();
        let mut is_stored = false;
        if let Some(result) = result
            .filter(|result| self.disturbances == packed.disturbances && result.len() <= caches.tuning.longest_result)
        {
            let before = trie.bytes();
            let result = caches.results.intern(result);
            caches.scratch.clear();
            for question in packed.reads[packed.reads_from..].iter().copied() {
                match packed.compared_bits(question) {
                    // Bits are quicker to ask for than a comparison, if they tell few enough cases apart.
                    Some(bits) if trie.grain == Grain::Words => caches.scratch.extend_from_slice(bits),
                    // The cache of a plan is only ever asked where the plan's entries are there.
                    _ if matches!(trie.role, Role::Leaf | Role::Group) && packed.is_given(question) => {}
                    _ => caches.scratch.push(question),
                }
            }
            is_stored = trie.insert(packed, &caches.scratch, &mut caches.unasked, result);
            trie.touched |= packed.touched;
            caches.bytes = (caches.bytes + trie.bytes()).saturating_sub(before);
            if caches.bytes > caches.budget / 2 && trie.bytes() > caches.budget / 16 {
                trie.clear(caches);
            }
            if caches.bytes + caches.results.bytes() + caches.effects.bytes() > caches.budget {
                caches.empty(packed);
            }
        }
        // The caches above would have had this miss too, so it is no part of what they save.
        trie.usual[0].add(std::mem::replace(&mut caches.work, self.work) - self.work, 1);
        trie.round.misses += 1;
        if trie.round.misses >= caches.tuning.round / 16 {
            trie.judge(caches);
        }
        packed.reads_from = self.outer_from;
        packed.touched |= self.outer_touched;
        is_stored
    }
}
