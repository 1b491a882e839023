//! Names, types and effects of Quint for primed.
