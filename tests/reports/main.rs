//! What users see, through the binary.

mod cases;
mod coverage;
mod delivery;
mod documents;
mod files;
mod flags;
mod interactive;
mod logs;
mod project;
mod quint;
mod replay;
mod simulation;
