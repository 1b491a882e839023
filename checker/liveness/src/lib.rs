//! Finds a behaviour of a labelled graph that satisfies a temporal formula.
//!
//! The crate knows nothing of specs: states and steps carry numbered labels, and a [`Formula`] speaks of those.
//!
//! 1. `normal` rewrites the formula so that `[]<>p` and `<>[]p`, and with them all fairness, stand apart.
//! 2. `automaton` is a tableau for the rest, built only for the labels that occur.
//! 3. `product` pairs it with the graph, breadth first.
//! 4. `accepting` looks for a strongly connected part whose labels satisfy the `[]<>` and `<>[]` conditions.
//! 5. `lasso` walks a short cycle through that part.
//!
//! [`holds_on`] evaluates a formula on a lasso directly, so a caller can confirm what the search found.

mod accepting;
mod automaton;
mod bits;
mod components;
mod condition;
mod direct;
mod formula;
mod graph;
mod lasso;
mod normal;
mod product;
mod reach;

use std::sync::atomic::{AtomicBool, Ordering};

use automaton::Automaton;
pub use direct::holds_on;
pub use formula::Formula;
pub use graph::Graph;
pub use lasso::Lasso;
use normal::Normal;
use product::Product;
pub use reach::first_that_cannot_reach;

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// The caller raised the stop flag.
    Interrupted,
    /// The formula's tableau, or its product with the graph, outgrew what the search can number.
    TooLarge,
}

/// A behaviour from an initial state that satisfies `formula`, if there is one.
///
/// A behaviour that ends by stuttering is preferred to one that cycles. Edges to states that were never added are
/// not followed.
pub fn find_behavior(graph: &Graph, formula: &Formula, stop: &AtomicBool) -> Result<Option<Lasso>, Stopped> {
    for alternative in Normal::of(formula).alternatives() {
        check(stop)?;
        let mut automaton = Automaton::new(graph, &alternative);
        let product = Product::explore(graph, &mut automaton, stop)?;
        let cycle = match product.stutters_at {
            Some(node) => vec![node],
            None => match accepting::nearest(&product, &automaton, stop)? {
                Some(part) => lasso::cycle_through(&product, &automaton, &part, stop)?,
                None => continue,
            },
        };
        return Ok(Some(Lasso::reaching(&product, &cycle).shortened(graph, formula)));
    }
    Ok(None)
}

fn check(stop: &AtomicBool) -> Result<(), Stopped> {
    if stop.load(Ordering::Relaxed) { Err(Stopped::Interrupted) } else { Ok(()) }
}
