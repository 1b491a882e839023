//! Notes what an evaluation reads, and stores its result under that.

use super::Trie;
use crate::state::{Packed, Shapes};

const LONGEST_RESULT: usize = 1 << 14;

pub(in crate::cache) struct Recording {
    outer_from: usize,
    outer_touched: Shapes,
    disturbances: u64,
}

impl Recording {
    pub fn start(packed: &mut Packed) -> Self {
        let outer_from = std::mem::replace(&mut packed.reads_from, packed.reads.len());
        Self { outer_from, outer_touched: std::mem::take(&mut packed.touched), disturbances: packed.disturbances }
    }

    /// Stores the result if it is fit for that, and says whether it did.
    pub fn finish(self, packed: &mut Packed, trie: &mut Trie, result: Option<&[u64]>) -> bool {
        packed.compact_reads();
        let mut is_stored = false;
        if let Some(result) =
            result.filter(|result| self.disturbances == packed.disturbances && result.len() <= LONGEST_RESULT)
        {
            let before = trie.bytes();
            let result = packed.results.intern(result);
            packed.scratch.clear();
            packed.scratch.extend_from_slice(&packed.reads[packed.reads_from..]);
            is_stored = trie.insert(&packed.words, &mut packed.scratch, result);
            trie.touched |= packed.touched;
            packed.cache_bytes = (packed.cache_bytes + trie.bytes()).saturating_sub(before);
            if packed.cache_bytes > packed.cache_budget / 2 && trie.bytes() > packed.cache_budget / 16 {
                trie.clear(packed);
            }
            if packed.cache_bytes + packed.results.bytes() + packed.effects.bytes() > packed.cache_budget {
                packed.empty_caches();
            }
        }
        trie.count_miss(packed);
        packed.reads_from = self.outer_from;
        packed.touched |= self.outer_touched;
        is_stored
    }
}
