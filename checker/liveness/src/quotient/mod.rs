//! Whether a symmetric system has a behaviour that satisfies a formula, told from its quotient (Emerson and Sistla, 1997).
//!
//! The graph has one state of each orbit. An edge has the permutation that takes its successor to the state that stands
//! for it, and a permutation moves the labels too: `waits(p)` before the edge is `waits(q)` after it.
//!
//! 1. `cases` splits the formula. Each case has fairness that the group maps to itself, and a rest with a few labels.
//! 2. `track` pairs each state with the places to which those few labels have moved.
//! 3. The usual search looks there for accepting parts, by the rest alone.
//! 4. `threads` follows each fairness condition through such a part, to see whether it is met.

mod cases;
mod threads;

use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use primed_system::{Fair, LabelledGraph};
use rustc_hash::FxHashMap;

use crate::alphabet::Alphabet;
use crate::automaton::Automaton;
use crate::graph::{Graph, Letter};
use crate::normal::Normal;
use crate::product::Product;
use crate::race::Signal;
use crate::{Aborted, Ltl, accepting};
use cases::{Case, Label};
use threads::Threads;

/// The moves of so many permutations are kept.
const MOST_KEPT: usize = 1 << 14;

/// The image of each label under one permutation.
pub struct Relabelling {
    pub states: Vec<u32>,
    pub steps: Vec<u32>,
}

impl Relabelling {
    fn label(&self, label: Label) -> Label {
        match label {
            Label::State(label) => Label::State(self.states[label as usize]),
            Label::Step(label) => Label::Step(self.steps[label as usize]),
        }
    }

    fn fair(&self, fair: Fair) -> Fair {
        Fair { enabled: self.states[fair.enabled as usize], taken: self.steps[fair.taken as usize], ..fair }
    }
}

/// How a group moves labels.
pub trait Symmetry {
    fn generators(&self) -> &[Relabelling];

    /// The words that hold an edge's permutation, among those of its labels.
    fn permutation<'a>(&self, labels: &'a [u64]) -> &'a [u64];

    fn relabelling(&self, permutation: &[u64]) -> Relabelling;
}

/// What one permutation does in a case.
struct Moves {
    /// The number of the image of each tuple, and of each fairness condition.
    tuples: Vec<u32>,
    conditions: Vec<u32>,
}

struct Quotient<'a> {
    graph: &'a Graph,
    symmetry: &'a dyn Symmetry,
    case: &'a Case,
    moves: FxHashMap<&'a [u64], Rc<Moves>>,
}

impl Quotient<'_> {
    fn moves(&mut self, letter: Letter) -> Rc<Moves> {
        if self.moves.len() * (1 + (self.case.tuples.len() + self.case.fairness.len()) / 64) > MOST_KEPT {
            self.moves.clear();
        }
        let (permutation, Case { tuples, fairness, .. }) =
            (self.symmetry.permutation(self.graph.step_words(letter)), self.case);
        let moves = self.moves.entry(permutation).or_insert_with(|| {
            let image = self.symmetry.relabelling(permutation);
            let closed = |at: Option<usize>| at.expect("the group maps an orbit to itself") as u32;
            let tuple =
                |tuple: &Vec<Label>| tuples.get_index_of(&tuple.iter().map(|it| image.label(*it)).collect::<Vec<_>>());
            let conditions = fairness.iter().map(|fair| closed(fairness.get_index_of(&image.fair(*fair)))).collect();
            Rc::new(Moves { tuples: tuples.iter().map(tuple).map(closed).collect(), conditions })
        });
        moves.clone()
    }

    /// The graph of each state with each tuple. Its labels are numbered by their places in the tuple. One more holds of
    /// the steps that may be all that a fair behaviour does, and an edge's last word is its letter in the quotient.
    fn track(&mut self, stop: Signal) -> Result<Graph, Aborted> {
        let (graph, Case { tuples, fairness, .. }) = (self.graph, self.case);
        let (width, count) = (self.case.width(), tuples.len() as u32);
        let words = (width + 1).div_ceil(64);
        (graph.len() as u32).checked_mul(count).ok_or(Aborted::TooLarge)?;
        let mut tracked = Graph::new(width, 64 * (words + 1), graph.initial_states().end * count, &graph.room);
        let (mut labels, mut edges) = (vec![0; words + 1], Vec::new());
        let fill = |labels: &mut [u64], tuple: &[Label], holds: &dyn Fn(Label) -> bool| {
            labels.fill(0);
            tuple.iter().enumerate().for_each(|(at, label)| labels[at / 64] |= u64::from(holds(*label)) << (at % 64));
        };
        for state in 0..graph.len() as u32 {
            stop.check()?;
            edges.clear();
            edges.extend(graph.edges(state).map(|edge| (edge, self.moves(edge.letter))));
            let stutter = edges.iter().position(|(edge, _)| edge.to == state);
            let is_idle = |letter, fair: &Fair| {
                !graph.has_state_label(letter, fair.enabled) || graph.has_step_label(letter, fair.taken)
            };
            let may_rest = stutter.is_some_and(|at| fairness.iter().all(|fair| is_idle(edges[at].0.letter, fair)));
            for (number, tuple) in tuples.iter().enumerate() {
                fill(
                    &mut labels,
                    tuple,
                    &|label| matches!(label, Label::State(label) if graph.state_has(state, label)),
                );
                tracked.add_state(&labels);
                for (at, (edge, moves)) in edges.iter().enumerate() {
                    fill(
                        &mut labels,
                        tuple,
                        &|label| matches!(label, Label::Step(label) if graph.has_step_label(edge.letter, label)),
                    );
                    labels[width / 64] |= u64::from(may_rest || stutter != Some(at)) << (width % 64);
                    labels[words] = edge.letter.0.into();
                    tracked.add_edge(edge.to * count + moves.tuples[number], &labels);
                }
            }
        }
        Ok(tracked)
    }

    fn has_behavior(&mut self, stop: Signal) -> Result<bool, Aborted> {
        let tracked = self.track(stop)?;
        let goes_on = Ltl::Step(self.case.width() as u32).eventually().always();
        let alphabet = Alphabet::of(&tracked);
        for alternative in Normal::of(&Ltl::And(vec![self.case.rest.clone(), goes_on])).alternatives() {
            let mut automaton = Automaton::new(&alphabet, &alternative);
            let product = Product::explore(&tracked, &mut automaton, stop)?;
            if product.stutters_at.is_some() {
                return Ok(true);
            }
            let mut threads = Threads::new(self, &tracked, (&product, &automaton), stop);
            accepting::search((&product, &automaton), product.sources(), &mut threads, stop)?;
            if threads.has_fair_part {
                return Ok(true);
            }
        }
        stop.check().map(|()| false)
    }
}

/// Whether the system, started in any image of an initial state, has a behaviour that satisfies the formula.
pub fn quotient_has_behavior(
    graph: &Graph,
    formula: &Ltl,
    symmetry: &dyn Symmetry,
    interrupt: &AtomicBool,
) -> Result<bool, Aborted> {
    for case in &cases::of(formula, symmetry.generators()).ok_or(Aborted::TooLarge)? {
        let mut quotient = Quotient { graph, symmetry, case, moves: FxHashMap::default() };
        if quotient.has_behavior(Signal::alone(interrupt, &graph.room))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the formula's labels move to few enough places for [`quotient_has_behavior`].
pub fn can_track(formula: &Ltl, generators: &[Relabelling]) -> bool {
    cases::of(formula, generators).is_some()
}
