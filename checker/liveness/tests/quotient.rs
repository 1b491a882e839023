//! The answer from a quotient against that from the whole graph, for random systems of three like processes.

use std::sync::atomic::AtomicBool;

use primed_liveness::{Graph, Ltl, Relabelling, Room, Symmetry, find_behavior, quotient_has_behavior};
use primed_system::{Fair, LabelledGraph, Strength};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const PROCESSES: usize = 3;
const PLACES: usize = 3;

/// Where each process is.
type State = [usize; PROCESSES];

/// Whether a process may move from one place to another, given the places of the others in ascending order.
struct Rules(Vec<bool>);

/// Label `3 * k + p` is the `k`th of process `p`. A state says that it is at place `k`, and then that it can move. A
/// step says that it moves.
fn label(kind: usize, process: usize) -> u32 {
    (PROCESSES * kind + process) as u32
}

impl Rules {
    fn steps(&self, state: State) -> Vec<(usize, State)> {
        let moves = (0..PROCESSES).flat_map(|process| (0..PLACES).map(move |to| (process, to)));
        let step = |(process, to): (usize, usize)| {
            let (a, b, mut next) = (state[(process + 1) % PROCESSES], state[(process + 2) % PROCESSES], state);
            next[process] = to;
            let rule = [state[process], to, a.min(b), a.max(b)].iter().fold(0, |sum, place| sum * PLACES + place);
            (next != state && self.0[rule]).then_some((process, next))
        };
        moves.filter_map(step).collect()
    }

    /// `image` gives the state that stands for another, and the place of each process in it.
    fn graph(&self, image: impl Fn(State) -> (State, [usize; PROCESSES])) -> Graph {
        let (mut graph, mut states) = (Graph::new(64, 128, 1, &Room::unlimited()), vec![[0; PROCESSES]]);
        let packed = |places: [usize; PROCESSES]| places.iter().rfold(0, |word, place| word << 8 | *place as u64);
        while let Some(&state) = states.get(graph.len()) {
            let (steps, own) = (self.steps(state), graph.len() as u32);
            let at = (0..PROCESSES).map(|process| label(state[process], process));
            let labels = at.chain(steps.iter().map(|(process, _)| label(PLACES, *process)));
            graph.add_state(&[labels.fold(0, |word, label| word | 1 << label)]);
            graph.add_edge(own, &[0, packed([0, 1, 2])]);
            for (process, next) in steps {
                let (next, places) = image(next);
                let known = states.iter().position(|known| *known == next);
                graph.add_edge(known.unwrap_or(states.len()) as u32, &[1 << process, packed(places)]);
                states.extend(known.is_none().then_some(next));
            }
        }
        graph
    }
}

fn sorted(state: State) -> (State, [usize; PROCESSES]) {
    let mut order = [0, 1, 2];
    order.sort_by_key(|process| state[*process]);
    let place = |process| order.iter().position(|own| *own == process).expect("a permutation");
    (order.map(|process| state[process]), [0, 1, 2].map(place))
}

fn moved(word: u64) -> Relabelling {
    let image = |old: usize| label(old / PROCESSES, word.to_le_bytes()[old % PROCESSES].into());
    Relabelling {
        states: (0..PROCESSES * (PLACES + 1)).map(image).collect(),
        steps: (0..PROCESSES).map(image).collect(),
    }
}

struct Exchanges([Relabelling; 2]);

impl Symmetry for Exchanges {
    fn generators(&self) -> &[Relabelling] {
        &self.0
    }

    fn permutation<'a>(&self, labels: &'a [u64]) -> &'a [u64] {
        &labels[1..]
    }

    fn relabelling(&self, permutation: &[u64]) -> Relabelling {
        moved(permutation[0])
    }
}

fn random_formula(random: &mut SmallRng) -> Ltl {
    let (a, b) = (random.random_range(0..PLACES), random.random_range(0..PLACES));
    let at = |place, process: usize| Ltl::State(label(place, process % PROCESSES));
    let (shape, strength) =
        (random.random_range(0..5), if random.random() { Strength::Weak } else { Strength::Strong });
    let each = (0..PROCESSES).map(|p| match shape {
        0 => Ltl::Or(vec![!at(a, p), at(b, p).eventually()]).always(),
        1 => at(a, p).eventually().always(),
        2 => Ltl::Or(vec![!at(a, p), at(b, p + 1).eventually()]).always(),
        3 => Ltl::Or(vec![at(a, p).always().eventually(), at(b, p).eventually().always()]),
        _ => Ltl::Step(label(0, p)).eventually().always(),
    });
    let property = if random.random_bool(0.7) { Ltl::And(each.collect()) } else { Ltl::Or(each.collect()) };
    let fair = |p| Fair { strength, enabled: label(PLACES, p), taken: label(0, p) }.formula();
    let fair_processes = if random.random_bool(0.85) { PROCESSES } else { PROCESSES - 1 };
    Ltl::And((0..fair_processes).map(fair).chain([!property]).collect())
}

#[test]
fn a_quotient_gives_the_answer_of_the_whole_graph() {
    let (mut random, stop, mut counts) = (SmallRng::seed_from_u64(1), AtomicBool::new(false), [0; 2]);
    let symmetry = Exchanges([moved(0x02_00_01), moved(0x01_02_00)]);
    for _ in 0..1500 {
        let density = random.random_range(0.2..0.7);
        let rules = Rules((0..PLACES.pow(4)).map(|_| random.random_bool(density)).collect());
        let (whole, formula) = (rules.graph(|state| (state, [0, 1, 2])), random_formula(&mut random));
        let expected = find_behavior(&whole, &formula, &stop).map(|lasso| lasso.is_some());
        let found = quotient_has_behavior(&rules.graph(sorted), &formula, &symmetry, &stop);
        assert_eq!(found, expected, "{formula:?} {:?}", rules.0);
        counts[usize::from(found == Ok(true))] += usize::from(whole.len() > 10);
    }
    assert!(counts.iter().all(|count| *count > 100), "the cases are lopsided: {counts:?}");
}
