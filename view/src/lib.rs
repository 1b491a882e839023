//! The reports of `primed` as people read them. The command and the browser share these words.
//!
//! Nothing here reads or writes anything.

pub mod escape;
pub mod scene;
pub mod summary;
pub mod trace;
