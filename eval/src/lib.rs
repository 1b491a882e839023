//! The values and the evaluator of primed.
