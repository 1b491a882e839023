//! Caches of results by what their evaluation read, after Blom, van de Pol and Weber's LTSmin.
//!
//! A cache never decides that something is wrong. Where it finds a violation or an error, the evaluator alone
//! looks at the state again.

mod batch;
mod effects;
mod matter;
mod memo;
mod outputs;
mod plan;
mod regroup;
mod remembered;
mod results;
mod sift;
mod template;
mod trie;
mod values;

pub(crate) use batch::{Batch, MOST_ROWS, Row, first_rows};
pub(crate) use effects::Effects;
pub(crate) use matter::Condition;
pub(crate) use memo::Memo;
pub(crate) use outputs::{Output, Outputs};
pub(crate) use plan::Plan;
pub(crate) use remembered::{Remembered, remembered};
pub(crate) use results::Results;
pub(crate) use template::Templates;
