//! The state store and the breadth-first search of primed.
