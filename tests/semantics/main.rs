//! What the checker finds, through the binary: exact counts, TLC's rules, storage and limits.

mod actions;
mod batches;
mod collections;
mod doubts;
mod expressions;
mod initial;
mod inputs;
mod limits;
mod model;
mod names;
mod requests;
mod safety;
mod simulation;
mod storage;
mod temporal;
