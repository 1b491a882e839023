//! Caches of results by what their evaluation read, after Blom, van de Pol and Weber's LTSmin.
//!
//! A cache never decides that something is wrong. Where it finds a violation or an error, the evaluator alone
//! looks at the state again.

mod batch;
mod effects;
mod matter;
mod outputs;
mod plan;
mod regroup;
mod results;
mod sift;
mod template;
mod trie;

use std::cell::RefCell;

use crate::compile::Code;
use crate::state::Block;
use crate::value::Value;
pub(crate) use batch::{Batch, MOST_ROWS, Row};
pub(crate) use effects::Effects;
pub(crate) use matter::Condition;
pub(crate) use outputs::{Output, Outputs};
pub(crate) use plan::Plan;
pub(crate) use results::Results;
pub(crate) use template::Templates;
use trie::{Recording, Role, Trie};

/// Caches the value of a closed state function across states.
pub(crate) fn remembered(code: Code) -> Code {
    let new = || RefCell::new((Trie::new(Role::Value), Vec::<Value>::new()));
    let caches = [new(), new()];
    Code::new(move |m| {
        let cache = m.packed.block(m.shifted).map(|block| caches[usize::from(block == Block::Next)].try_borrow_mut());
        let Some(Ok(mut cache)) = cache else { return code.run(m) };
        let (trie, values) = &mut *cache;
        if !trie.is_on(&mut m.packed) {
            return code.run(m);
        }
        if let Some(found) = trie.look_up::<true>(&mut m.packed) {
            return Ok(values[m.packed.results.first_word(found) as usize].clone());
        }
        // What is already known in this state would not be read again.
        let stamp = m.tick();
        let outer = std::mem::replace(&mut m.cur.stamp, stamp);
        let recording = Recording::start(&mut m.packed);
        let value = code.run(m);
        m.cur.stamp = outer;
        if trie.is_empty() {
            values.clear();
        }
        let index = [values.len() as u64];
        if recording.finish(&mut m.packed, trie, value.is_ok().then_some(&index)) {
            values.extend(value.clone());
        }
        value
    })
}
