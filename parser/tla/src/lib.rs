//! The TLA+ and TLC configuration parsers of primed.
