//! What the checker finds, through the binary: exact counts, TLC's rules, storage and limits.

mod actions;
mod batches;
mod differential;
mod expressions;
mod generator;
mod initial;
mod limits;
mod model;
mod storage;
mod temporal;
