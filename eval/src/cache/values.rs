//! A cache whose results are values.

use super::trie::{Recording, Role, Trie};
use crate::machine::{Machine, Res};
use crate::state::Packed;
use crate::value::Value;

/// A result is the caller's code for a value, or else zero and a place in `values`.
pub(super) struct Values {
    pub trie: Trie,
    values: Vec<Value>,
}

pub(super) enum Known {
    Code(u64),
    Value(Value),
}

impl Values {
    pub fn new() -> Self {
        Self { trie: Trie::new(Role::Value), values: Vec::new() }
    }

    #[inline]
    pub fn look_up(&mut self, packed: &mut Packed) -> Option<Known> {
        let found = self.trie.look_up::<true>(packed)?;
        Some(match *packed.results.words(found) {
            [_, place] => Known::Value(self.values[place as usize].clone()),
            ref code => Known::Code(code[0]),
        })
    }

    /// Evaluates with all that is read in the log, and no field among that. Gives the value, and its code or zero.
    pub fn record(
        &mut self,
        m: &mut Machine,
        run: impl FnOnce(&mut Machine) -> Res<Value>,
        code_for: impl FnOnce(&Value) -> u64,
    ) -> Res<(Value, u64)> {
        let recording = Recording::start(&mut m.packed);
        // What is already known in this state would not be read again.
        let stamp = m.tick();
        let outer = (std::mem::replace(&mut m.cur.stamp, stamp), std::mem::replace(&mut m.packed.ignores_fields, true));
        let value = run(m);
        (m.cur.stamp, m.packed.ignores_fields) = outer;
        if self.trie.is_empty() {
            self.values.clear();
        }
        let code = value.as_ref().map_or(0, code_for);
        let result: &[u64] = if code == 0 { &[0, self.values.len() as u64] } else { &[code] };
        if recording.finish(&mut m.packed, &mut self.trie, value.is_ok().then_some(result)) && code == 0 {
            self.values.extend(value.clone());
        }
        value.map(|value| (value, code))
    }
}
