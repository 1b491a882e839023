//! When the graph is labelled and looked at: at growing intervals, and however the search ends.
//!
//! The graph always has the first states of the search, each with all its steps and the real truth of `ENABLED`. So a
//! behaviour in it is one of the model, and a state that has not been expanded is no dead end. Each state is labelled
//! once. Only the search for cycles is repeated, on graphs that together are at most half of the last.

use std::sync::Arc;
use std::time::Duration;

use primed_checker::{Pause, Stop};
use primed_interp::Cause;
use primed_liveness::{Aborted, Graph, Room};
use primed_system::{Instant, TransitionSystem};

use super::liveness::{Broken, Share};
use super::options::{CheckOptions, Extent, Looks};
use super::quotient::Quotient;
use super::run::{EarlyEnd, Run};
use crate::limits::within;

/// Pauses depend on counts and not on time, so that the result is always the same. Deep models get there sooner.
const FIRST_PAUSE: Pause = Pause { states: 1 << 15, levels: 1 << 9 };
/// Each pause comes so many times later than the last, and one part in so many of what has been expanded is looked at.
const GROWTH: u64 = 4;
/// After an interrupt, the last look may take a tenth of the time so far, within these limits.
const LEAST_GRACE: Duration = Duration::from_secs(1);
const MOST_GRACE: Duration = Duration::from_secs(10);
/// It begins with so many states, and doubles them while there is time.
const FIRST_IN_GRACE: u64 = 1 << 8;
const LEAST_ROOM: usize = 16 << 20;

pub struct Lookout {
    pub quotient: Option<Quotient>,
    room: Arc<Room>,
    graph: Option<Graph>,
    started: Instant,
    /// Whether the graph lacks some of the states found, since one that was not expanded could not be labelled.
    pub has_gaps: bool,
}

impl Lookout {
    pub fn new(quotient: Option<Quotient>, options: &CheckOptions) -> Self {
        let room = Room::new(0, options.spill_folder.clone());
        Self { quotient, room, graph: None, started: Instant::now(), has_gaps: false }
    }
}

impl From<Aborted> for EarlyEnd {
    fn from(stopped: Aborted) -> Self {
        Self::Stopped(match stopped {
            Aborted::Interrupted => Stop::Interrupted,
            Aborted::TooLarge => Stop::Graph,
            Aborted::Disk(kind) => Stop::Disk(kind.into()),
        })
    }
}

impl Run<'_> {
    /// Those that are still to come.
    pub fn pauses(&self) -> impl Iterator<Item = Pause> + use<> {
        // A search that goes on past violations of safety is for those.
        let looks = self.options.looks == Looks::Early && self.options.extent == Extent::First;
        let first = (looks && !self.own.parts.liveness.is_empty()).then_some(FIRST_PAUSE);
        let later =
            |last: &Pause| Some(Pause { states: last.states.checked_mul(GROWTH)?, levels: last.levels * GROWTH });
        let is_past = |pause: &Pause| self.search.expanded_at(*pause) < self.expanded();
        std::iter::successors(std::iter::successors(first, later).find(|pause| !is_past(pause)), later)
    }

    fn expanded(&self) -> u64 {
        let counts = self.search.counts();
        counts.distinct - counts.queue
    }

    fn labelled(&self) -> u64 {
        self.lookout.graph.as_ref().map_or(0, |graph| graph.len() as u64)
    }

    fn room(&self) -> usize {
        let left = self.options.memory.saturating_sub(self.system.model.bytes() + self.search.bytes());
        (left / 8 * 7).max(LEAST_ROOM).min(self.options.tuning.search.most_for_graph)
    }

    /// How many threads should look for cycles. Each needs about twice as much memory as the graph.
    pub fn threads_for(&self, graph: &Graph) -> usize {
        match graph.bytes() < self.options.tuning.search.least_shared_graph {
            true => 1,
            false => self.options.workers.min(self.room() / graph.bytes().saturating_mul(4).max(1)).max(1),
        }
    }

    /// Labels the first so many states, and does `work` on their graph.
    fn with_graph<T>(
        &mut self,
        states: u64,
        work: impl FnOnce(&mut Self, &Graph) -> Result<T, EarlyEnd>,
    ) -> Result<T, EarlyEnd> {
        let mut graph = self.lookout.graph.take().unwrap_or_else(|| {
            let (parts, initial) = (&self.own.parts, self.search.initial() as u32);
            let step_labels = self.lookout.quotient.as_ref().map_or(parts.step_label_count(), Quotient::step_bits);
            Graph::new(parts.state_labels.len(), step_labels, initial, &self.lookout.room)
        });
        self.lookout.room.resize(self.room());
        let labelling = self.search.extend_graph((&self.system, &mut self.own), &mut graph, states);
        self.lookout.room.resize(self.room());
        let is_sound = matches!(labelling, Ok(_) | Err(Stop::Interrupted));
        let result = match labelling {
            Ok(Some(_)) | Err(Stop::Unrepeatable) if self.lookout.quotient.is_some() => Err(EarlyEnd::Unproved),
            // What goes wrong beyond a limit of the search is not reported.
            Ok(Some(found)) if found.state < self.expanded() => {
                Err(self.report(found).map_or_else(EarlyEnd::from, EarlyEnd::from))
            }
            Ok(found) => {
                self.lookout.has_gaps |= found.is_some();
                work(self, &graph)
            }
            Err(stop) => Err(stop.into()),
        };
        self.lookout.graph = is_sound.then_some(graph);
        result
    }

    fn look(&mut self, states: u64) -> Result<Option<Broken>, EarlyEnd> {
        self.with_graph(states, |run, graph| run.broken_in(graph, Share::Part))
    }

    /// At a pause. Whatever keeps it from an answer will stop the search or the last look too, and is left to those.
    pub fn look_early(&mut self) -> Result<(), EarlyEnd> {
        let states = self.expanded() / GROWTH;
        match (states >= 2 * self.labelled()).then(|| self.look(states)) {
            None | Some(Err(EarlyEnd::Stopped(_))) => Ok(()),
            Some(broken) => self.end_with(broken?),
        }
    }

    /// Looks at as many states as a short time allows.
    fn look_in_haste(&mut self) -> Option<Broken> {
        let (world, all) = (self.world, self.search.counts().distinct);
        let grace = (self.lookout.started.elapsed() / 10).clamp(LEAST_GRACE, MOST_GRACE);
        let rounds = || loop {
            let states = (2 * self.labelled()).max(FIRST_IN_GRACE).min(all);
            match self.look(states) {
                Ok(None) if states < all && !self.lookout.has_gaps => {}
                answer => return answer.ok().flatten(),
            }
        };
        world.signal.reprieve(|| within(Some(grace), world.signal.flag(), rounds).0)
    }

    /// Makes the temporal checks of a search that ended like this.
    pub fn check_graph(&mut self, end: Result<(), EarlyEnd>, goals: &[u32]) -> Result<(), EarlyEnd> {
        let (all, world, has_liveness) =
            (self.search.counts().distinct, self.world, !self.own.parts.liveness.is_empty());
        let result = match end {
            // A bitstate search may have skipped states, so its graph shows only that something can happen.
            Ok(()) if self.options.bitstate.is_some() => self.look(all).and_then(|broken| self.end_with(broken)),
            Ok(()) => self.with_graph(all, |run, graph| {
                let broken = run.broken_in(graph, Share::Whole)?;
                run.end_with(broken)?;
                run.check_ctl(graph, goals)
            }),
            Err(EarlyEnd::Stopped(stop @ (Stop::States | Stop::Depth | Stop::Memory))) if has_liveness => {
                match self.look(all).and_then(|broken| self.end_with(broken)) {
                    // A bounded check promises this look. Any other has failed already, for a better reason.
                    Err(EarlyEnd::Stopped(_)) if !self.options.is_bounded => Err(stop.into()),
                    looked => looked.and(Err(stop.into())),
                }
            }
            Err(end) => Err(end),
        };
        match result {
            Err(EarlyEnd::Stopped(Stop::Interrupted))
                if has_liveness && world.signal.cause() == Some(Cause::Outside) =>
            {
                let broken = self.look_in_haste();
                world.signal.reprieve(|| self.end_with(broken)).and(result)
            }
            _ => result,
        }
    }
}
