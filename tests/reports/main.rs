//! What users see, through the binary.

mod cases;
mod delivery;
mod documents;
mod files;
mod interactive;
mod project;
mod quint;
mod replay;
mod simulation;
