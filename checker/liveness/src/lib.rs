//! Finds a behaviour of a labelled graph that satisfies a temporal formula.
//!
//! The crate knows nothing of specs: states and steps carry numbered labels, and a [`Ltl`] speaks of those.
//!
//! 1. `normal` rewrites the formula so that `[]<>p` and `<>[]p`, and with them all fairness, stand apart.
//! 2. `automaton` is a tableau for the rest, built only for the labels that occur.
//! 3. `product` pairs it with the graph, breadth first.
//! 4. `accepting` looks for a strongly connected part whose labels satisfy the `[]<>` and `<>[]` conditions.
//! 5. `lasso` walks a short cycle through that part.
//!
//! [`holds_on`] evaluates a formula on a lasso directly, so a caller can confirm what the search found.
//!
//! `paths` answers the questions of CTL with the same components, and `quotient` does without the states that a
//! symmetry makes alike. All that grows with the graph is in the arrays of `paged`, which go to disk past a budget.

mod accepting;
mod alphabet;
mod automaton;
mod components;
mod condition;
mod direct;
mod graph;
mod lasso;
mod normal;
mod paged;
mod paths;
mod product;
mod quotient;
mod race;

use std::sync::atomic::AtomicBool;

use alphabet::Alphabet;
use automaton::Automaton;
pub use direct::holds_on;
pub use graph::Graph;
pub use lasso::Lasso;
use normal::Normal;
pub use paged::Room;
pub use paths::Steps;
pub use primed_system::Ltl;
use product::Product;
pub use quotient::{Relabelling, Symmetry, can_track, quotient_has_behavior};
use race::Signal;

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aborted {
    /// The caller raised the stop flag.
    Interrupted,
    /// The formula's tableau, or its product with the graph, outgrew what the search can number.
    TooLarge,
    /// What did not fit in memory could not be written or read.
    Disk(std::io::ErrorKind),
}

/// A behaviour from an initial state that satisfies `formula`, if there is one.
///
/// A behaviour that ends by stuttering is preferred to one that cycles. Edges to states that were never added are
/// not followed.
pub fn find_behavior(graph: &Graph, formula: &Ltl, stop: &AtomicBool) -> Result<Option<Lasso>, Aborted> {
    Ok(first_with_behavior(graph, std::slice::from_ref(formula), 1, stop)?.map(|(_, lasso)| lasso))
}

/// The place of the first formula for which [`find_behavior`] finds one, and that behaviour. Each thread needs up to
/// twice the memory of the graph, for most formulas.
pub fn first_with_behavior(
    graph: &Graph,
    formulas: &[Ltl],
    threads: usize,
    stop: &AtomicBool,
) -> Result<Option<(usize, Lasso)>, Aborted> {
    let alternatives = |(at, formula)| Normal::of(formula).alternatives().into_iter().map(move |one| (at, one));
    let (tasks, alphabet) =
        (formulas.iter().enumerate().flat_map(alternatives).collect::<Vec<_>>(), Alphabet::of(graph));
    race::first(&tasks, threads, Signal::alone(stop, &graph.room), |(at, alternative), stop| {
        stop.check()?;
        let mut automaton = Automaton::new(&alphabet, alternative);
        let product = Product::explore(graph, &mut automaton, stop)?;
        let cycle = match product.stutters_at {
            Some(node) => vec![node],
            None => {
                match accepting::nearest((&product, &automaton), product.sources(), |part| Some(part.least()), stop)? {
                    Some(part) => lasso::cycle_through(&product, &automaton, &part, stop)?,
                    None => return Ok(None),
                }
            }
        };
        Ok(Some((*at, Lasso::reaching(&product, &cycle).shortened(graph, &formulas[*at]))))
    })
}
