//! A cache whose results are values.

use primed_state::Packed;
use primed_value::Value;

use crate::Caches;
use crate::trie::recording::Recording;
use crate::trie::{Role, Trie};

/// A result is the caller's code for a value, or else zero and a place in `values`.
pub struct Values {
    pub trie: Trie,
    values: Vec<Value>,
}

pub enum Known {
    Code(u64),
    Value(Value),
}

impl Default for Values {
    fn default() -> Self {
        Self { trie: Trie::new(Role::Value, 0), values: Vec::new() }
    }
}

impl Values {
    #[inline]
    pub fn look_up(&mut self, packed: &mut Packed, caches: &Caches) -> Option<Known> {
        let found = self.trie.look_up::<true>(packed)?;
        Some(match *caches.results.words(found) {
            [_, place] => Known::Value(self.values[place as usize].clone()),
            ref code => Known::Code(code[0]),
        })
    }

    /// Ends a recording with a value and its code or zero, or with none if the evaluation failed.
    pub fn finish(
        &mut self,
        recording: Recording,
        packed: &mut Packed,
        caches: &mut Caches,
        result: Option<(&Value, u64)>,
    ) {
        if self.trie.is_empty() {
            self.values.clear();
        }
        let (value, code) = result.unzip();
        let words: &[u64] = match code {
            Some(code @ 1..) => &[code],
            _ => &[0, self.values.len() as u64],
        };
        if recording.finish(packed, caches, &mut self.trie, value.map(|_| words)) && code == Some(0) {
            self.values.extend(value.cloned());
        }
    }
}
