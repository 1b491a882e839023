//! The fair-cycle search of primed.
