//! The Quint parser of primed.
