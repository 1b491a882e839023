//! Names, levels, configurations and library modules of TLA+ for primed.
