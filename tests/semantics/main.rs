//! What the checker finds, through the binary: exact counts, TLC's rules, storage and limits.

mod actions;
mod batches;
mod collections;
mod ctl;
mod diagrams;
mod doubts;
mod early;
mod expressions;
mod initial;
mod inputs;
mod limits;
mod model;
mod names;
mod quotients;
mod reduction;
mod requests;
mod safety;
mod simulation;
mod storage;
mod temporal;
