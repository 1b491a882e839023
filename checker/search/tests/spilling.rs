//! A search whose states go to disk ends exactly as one in memory does.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use primed_system::{Candidates, Counts, Factor, Position, States, Successors, TransitionSystem, Work, Worker};

use primed_checker::{Checkpoints, Company, Limits, Saved, Search, Stop, Storage, Tuning};

const MEMORY: usize = 1 << 32;
const SIZE: u64 = 300_007;
const TIGHT: usize = 7 << 19;

/// Numbers modulo a prime, with steps that lead back to states of every age. Large ones take a second word.
#[derive(Clone, Copy)]
struct Ring {
    size: u64,
    bad: Option<u64>,
    has_keys: bool,
    /// The memory that is left for the store.
    room: usize,
    tuning: Tuning,
}

impl Ring {
    fn new(room: usize) -> Self {
        Self { size: SIZE, bad: None, has_keys: false, room, tuning: Tuning::default() }
    }
}

struct Shared(Ring, AtomicBool);

impl Worker for Ring {
    type Finding = ();

    fn begin(&mut self, _: Position) {}

    fn at_once(&mut self, _: Work, _: States, _: &mut Successors) -> bool {
        false
    }

    fn start(&mut self, candidates: &Candidates, states: &mut Successors) -> Result<(), ()> {
        candidates.states().iter().try_for_each(|state| self.expand(state, states))
    }

    fn expand(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), ()> {
        for next in [state[0] + 1, state[0] * 3].map(|next| next % self.size) {
            let words = [next, next >> self.size.ilog2()];
            let state = &words[..1 + usize::from(words[1] != 0)];
            successors.count(1);
            if self.has_keys { successors.add(&[!next], state, 0) } else { successors.add(state, &[], 0) }
        }
        Ok(())
    }

    fn check(&mut self, state: &[u64]) -> Result<(), ()> {
        if Some(state[0]) == self.bad { Err(()) } else { Ok(()) }
    }

    fn label(&mut self, _: &[u64], _: &mut Successors) -> Result<(), ()> {
        Err(())
    }
}

impl TransitionSystem for Shared {
    type Worker = Ring;

    fn worker(&self) -> Ring {
        self.0
    }

    fn interrupt(&self) -> &AtomicBool {
        &self.1
    }

    fn bytes(&self) -> usize {
        MEMORY - self.0.room
    }

    fn snapshot(&self) -> std::io::Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

fn start(ring: Ring, folder: &std::path::Path, states: Option<u64>) -> Search {
    let storage = Storage { has_keys: ring.has_keys, bitstate: None, folder: folder.to_owned() };
    let limits =
        Limits { workers: 2, in_turn: false, states, depth: None, memory: MEMORY, findings: 1, tuning: ring.tuning };
    let mut search = Search::new(storage, limits).expect("a store");
    search.reserve(MEMORY - ring.room);
    search
}

fn seeded(mut search: Search) -> Search {
    let mut only = Factor::default();
    only.push(&[0], 1);
    search.start_from(only.into());
    search
}

/// The counts, and the way to the bad state.
fn finish(mut search: Search, mut ring: Ring) -> (Counts, Vec<u64>) {
    let end = search.run(&Shared(ring, false.into()), &mut ring, true, Company::None);
    assert!(end.stop.is_none(), "{:?}", end.stop);
    let Some(found) = end.found.first() else { return (search.counts(), Vec::new()) };
    (found.counts, search.path(found.state).into_iter().map(|state| search.state(state).expect("a state")[0]).collect())
}

#[test]
fn counts_and_traces_do_not_depend_on_the_budget() {
    let folder = tempfile::tempdir().expect("a folder");
    for (bad, has_keys) in [(None, false), (Some(236_194), false), (Some(236_194), true)] {
        let [roomy, tight] = [MEMORY, TIGHT]
            .map(|room| Ring { bad, has_keys, ..Ring::new(room) })
            .map(|ring| finish(seeded(start(ring, folder.path(), None)), ring));
        assert_eq!(roomy, tight);
        assert!(if bad.is_none() {
            tight.0.distinct == SIZE
        } else {
            tight.1.last() == bad.as_ref() && tight.0.distinct > SIZE / 2
        });
    }
}

#[test]
fn a_tight_budget_needs_the_disk() {
    let mut ring = Ring::new(TIGHT);
    let mut search = seeded(start(ring, "no such folder".as_ref(), None));
    assert!(matches!(
        search.run(&Shared(ring, false.into()), &mut ring, true, Company::None).stop,
        Some(Stop::Disk(_))
    ));
}

#[test]
fn a_checkpoint_of_a_spilled_search_resumes_under_any_budget() {
    let folder = tempfile::tempdir().expect("a folder");
    let mut ring = Ring::new(TIGHT);
    let mut checkpoints = Checkpoints::open(folder.path(), [1; 32], Duration::MAX).expect("a folder");
    let mut search = seeded(start(ring, folder.path(), Some(SIZE / 4 * 3)));
    assert!(matches!(
        search.run(&Shared(ring, false.into()), &mut ring, true, Company::Checkpoints(&mut checkpoints)).stop,
        Some(Stop::States)
    ));
    for room in [TIGHT, MEMORY] {
        let ring = Ring { room, ..ring };
        let mut resumed = start(ring, folder.path(), None);
        resumed.resume(Saved::in_folder(folder.path(), &[1; 32]).unwrap(), None).expect("a checkpoint");
        let (counts, _) = finish(resumed, ring);
        assert_eq!((counts.distinct, counts.generated), (SIZE, 2 * SIZE + 2));
    }
}

/// Why a search stopped, its counts, and all its states in the order of their numbers.
fn everything(
    mut search: Search,
    mut ring: Ring,
    checkpoints: Option<&mut Checkpoints>,
) -> (String, [u64; 3], Vec<u64>) {
    let end = search.run(
        &Shared(ring, false.into()),
        &mut ring,
        true,
        checkpoints.map_or(Company::None, Company::Checkpoints),
    );
    let Counts { distinct, generated, depth, .. } = search.counts();
    let states = (0..distinct).map(|number| search.state(number).expect("a state")[0]).collect();
    (format!("{:?}", end.stop), [distinct, generated, depth], states)
}

#[test]
fn many_small_runs_number_the_states_as_memory_does_up_to_any_limit() {
    let folder = tempfile::tempdir().expect("a folder");
    let unfiltered = Tuning { filter_bits: 0, most_in_memory: 200, ..Tuning::TINY };
    for (most, has_keys) in [1, 70, 71, 500, 1_200, 1_498, 1_499, 1_500].into_iter().zip([false, true].repeat(4)) {
        let [roomy, tiny, unfiltered] = [Tuning::default(), Tuning::TINY, unfiltered]
            .map(|tuning| Ring { size: 1_499, has_keys, tuning, ..Ring::new(MEMORY) })
            .map(|ring| everything(seeded(start(ring, folder.path(), Some(most))), ring, None));
        assert_eq!((roomy.1[0], roomy.0 == "None"), (most.min(1_499), most >= 1_499));
        assert_eq!((&tiny, &unfiltered), (&roomy, &roomy), "with at most {most} states");
    }
}

#[test]
fn a_checkpoint_is_restored_into_runs() {
    for has_keys in [false, true] {
        let folder = tempfile::tempdir().expect("a folder");
        let ring = Ring { size: 1_499, has_keys, tuning: Tuning::TINY, ..Ring::new(MEMORY) };
        let mut checkpoints = Checkpoints::open(folder.path(), [1; 32], Duration::MAX).expect("a folder");
        everything(seeded(start(ring, folder.path(), Some(900))), ring, Some(&mut checkpoints));
        let mut resumed = start(ring, folder.path(), None);
        resumed.resume(Saved::in_folder(folder.path(), &[1; 32]).unwrap(), None).expect("a checkpoint");
        assert_eq!(everything(resumed, ring, None), everything(seeded(start(ring, folder.path(), None)), ring, None));
    }
}
