//! Finds the states that satisfy a formula of CTL (Clarke, Emerson and Sistla, 1986).

mod sets;

pub use sets::{StateSets, fairly, satisfying, violating};
