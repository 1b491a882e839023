//! `suite`, `mutate`, `compare`, `translate` and `tlc`, through the binary.

#[cfg(unix)]
mod compare;
mod mutate;
mod project;
mod suite;
mod tlc;
mod translate;
