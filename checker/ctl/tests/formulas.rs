//! CTL on random graphs against brute force, which tries every set of edges that a path could end in.

use std::convert::Infallible;
use std::sync::atomic::AtomicBool;

use primed_ctl::{Counterexample, Explicit, StateSets, counterexample, satisfying};
use primed_liveness::{Graph, Room};
use primed_system::{Ctl, Fair, LabelledGraph, Paths, Strength};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The step label of a stuttering step that the model takes.
const TAKEN: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Edge {
    from: usize,
    to: usize,
    labels: u64,
}

/// Sets of its states are bits. The first two states are initial.
#[derive(Debug)]
struct System {
    labels: Vec<u64>,
    /// Those that paths follow.
    edges: Vec<Edge>,
    fairness: Vec<Fair>,
}

impl System {
    fn random(random: &mut SmallRng) -> (Self, Graph) {
        let size = random.random_range(2..=5);
        let (mut graph, mut labels, mut edges) = (Graph::new(4, 3, 2, &Room::unlimited()), Vec::new(), Vec::new());
        for from in 0..size {
            let mut targets: Vec<usize> =
                (0..random.random_range(0..3)).map(|_| random.random_range(0..size)).collect();
            targets.dedup();
            labels.push(random.random_range(0..16));
            graph.add_state(&[labels[from]]);
            graph.add_edge(from as u32, &[u64::from(targets.contains(&from)) << TAKEN]);
            targets.extend(targets.is_empty().then_some(from));
            for to in targets {
                let labels = if to == from { 0 } else { random.random_range(0..4) };
                edges.push(Edge { from, to, labels });
                if to != from {
                    graph.add_edge(to as u32, &[labels]);
                }
            }
        }
        let count = random.random_range(0..3);
        let strength = |is_weak| if is_weak { Strength::Weak } else { Strength::Strong };
        let fairness = (0..count).map(|taken| Fair { strength: strength(random.random()), enabled: 2 + taken, taken });
        (Self { labels, edges, fairness: fairness.collect() }, graph)
    }

    fn those(&self, holds: impl Fn(usize) -> bool) -> u32 {
        (0..self.labels.len()).filter(|state| holds(*state)).fold(0, |set, state| set | 1 << state)
    }

    fn is_fair(&self, cycle: &[Edge]) -> bool {
        self.fairness.iter().all(|fair| {
            let enabled = cycle.iter().filter(|edge| self.labels[edge.from] >> fair.enabled & 1 == 1).count();
            let is_excused = if fair.strength == Strength::Weak { enabled < cycle.len() } else { enabled == 0 };
            is_excused || cycle.iter().any(|edge| edge.labels >> fair.taken & 1 == 1)
        })
    }

    /// The states from which these edges lead to the goal, through states `within`.
    fn leading(&self, edges: &[Edge], within: u32, goal: u32) -> u32 {
        let earlier = |set: u32, edge: &Edge| set | (set >> edge.to & 1) << edge.from & within;
        self.labels.iter().fold(goal, |set, _| edges.iter().fold(set, earlier))
    }

    /// The states with a fair path that stays `within`.
    fn forever(&self, within: u32) -> u32 {
        let inside: Vec<Edge> = self.edges.iter().copied().filter(|edge| within >> edge.from & 1 == 1).collect();
        let cycles = (1..1u32 << inside.len()).filter_map(|chosen| {
            let cycle: Vec<Edge> = (0..inside.len()).filter(|at| chosen >> at & 1 == 1).map(|at| inside[at]).collect();
            let states = cycle.iter().fold(0, |set, edge| set | 1 << edge.from | 1 << edge.to);
            let is_closed =
                self.is_fair(&cycle) && cycle.iter().all(|edge| self.leading(&cycle, !0, 1 << edge.from) == states);
            is_closed.then_some(states)
        });
        self.leading(&self.edges, within, cycles.fold(0, |all, states| all | states))
    }

    fn truth(&self, formula: &Ctl, fair: u32) -> u32 {
        let (of, not) =
            (|formula: &Ctl| self.truth(formula, fair), |set: u32| self.those(|state| set >> state & 1 == 0));
        let until = |within, goal: u32| self.leading(&self.edges, within, goal & fair);
        let next = |goal: u32| {
            self.those(|state| self.edges.iter().any(|it| it.from == state && (goal & fair) >> it.to & 1 == 1))
        };
        match formula {
            Ctl::Atom(label) => self.those(|state| self.labels[state] >> label & 1 == 1),
            Ctl::Numbered(_, inner) => of(inner),
            Ctl::Not(inner) => not(of(inner)),
            Ctl::And(parts) => parts.iter().fold(not(0), |set, part| set & of(part)),
            Ctl::Or(parts) => parts.iter().fold(0, |set, part| set | of(part)),
            Ctl::Next(Paths::Some, inner) => next(of(inner)),
            Ctl::Next(Paths::All, inner) => not(next(not(of(inner)))),
            Ctl::Eventually(Paths::Some, inner) => until(!0, of(inner)),
            Ctl::Eventually(Paths::All, inner) => not(self.forever(not(of(inner)))),
            Ctl::Always(Paths::Some, inner) => self.forever(of(inner)),
            Ctl::Always(Paths::All, inner) => not(until(!0, not(of(inner)))),
            Ctl::Until(Paths::Some, a, b) => until(of(a), of(b)),
            Ctl::Until(Paths::All, a, b) => not(until(not(of(b)), not(of(a) | of(b))) | self.forever(not(of(b)))),
        }
    }

    fn assert_shows(&self, found: &Counterexample, parts: &[Ctl], fair: u32) {
        let states: Vec<usize> =
            found.states.iter().chain(found.loop_start.map(|at| &found.states[at])).map(|it| *it as usize).collect();
        let edge =
            |pair: &[usize]| *self.edges.iter().find(|it| [it.from, it.to] == pair).expect("a step of the system");
        let path: Vec<Edge> = states.windows(2).map(edge).collect();
        assert!(states[0] < 2 && self.truth(&parts[parts.len() - 1], fair) >> states[0] & 1 == 0);
        assert!(found.loop_start.is_none_or(|start| self.is_fair(&path[start..])) && !found.facts.is_empty());
        for fact in &found.facts {
            let truth = self.truth(&parts[fact.part as usize], fair);
            assert!(states[fact.position..].iter().all(|state| (truth >> state & 1 == 1) == fact.holds), "{found:?}");
        }
    }
}

/// It has only what the trait asks for, so the fixpoints are used.
impl StateSets for &System {
    type Set = u32;
    type Error = Infallible;

    fn all(&mut self) -> Result<u32, Infallible> {
        Ok(self.those(|_| true))
    }

    fn atom(&mut self, label: u32) -> Result<u32, Infallible> {
        Ok(self.truth(&Ctl::Atom(label), 0))
    }

    fn complement(&mut self, set: &u32) -> Result<u32, Infallible> {
        Ok(self.all()? ^ set)
    }

    fn and(&mut self, a: &u32, b: &u32) -> Result<u32, Infallible> {
        Ok(a & b)
    }

    fn or(&mut self, a: &u32, b: &u32) -> Result<u32, Infallible> {
        Ok(a | b)
    }

    fn pre_image(&mut self, set: &u32) -> Result<u32, Infallible> {
        Ok(self.edges.iter().fold(0, |before, edge| before | (set >> edge.to & 1) << edge.from))
    }
}

/// Adds its parts to `parts`, by their numbers.
fn random_formula(random: &mut SmallRng, depth: u32, parts: &mut Vec<Ctl>) -> Ctl {
    let (paths, label) = (if random.random() { Paths::All } else { Paths::Some }, random.random_range(0..2));
    let choice = if depth == 0 { 0 } else { random.random_range(0..10) };
    let mut inner = || random_formula(random, depth - 1, parts);
    let formula = match choice {
        0 => Ctl::Atom(label),
        1 => !inner(),
        2 => Ctl::And(vec![inner(), inner()]),
        3 => Ctl::Or(vec![inner(), inner()]),
        4 => Ctl::Next(paths, inner().into()),
        5 | 6 => Ctl::Eventually(paths, inner().into()),
        7 | 8 => Ctl::Always(paths, inner().into()),
        _ => Ctl::Until(paths, inner().into(), inner().into()),
    };
    parts.push(formula.clone());
    Ctl::Numbered(parts.len() as u32 - 1, formula.into())
}

#[test]
fn agrees_with_brute_force() {
    let (mut random, stop) = (SmallRng::seed_from_u64(1), AtomicBool::new(false));
    let (mut passes, mut paths, mut loops) = (0, 0, 0);
    for _ in 0..4000 {
        let ((system, graph), mut parts) = (System::random(&mut random), Vec::new());
        let (formula, fair) = (random_formula(&mut random, 3, &mut parts), system.forever(!0));
        let assumed: Vec<_> = system.fairness.iter().map(|fair| fair.formula()).collect();
        let mut sets = Explicit::new(&graph, &[TAKEN], &assumed, &stop).expect("a graph in memory");
        let (expected, found) = (system.truth(&formula, fair), satisfying(&mut sets, &formula).expect("an answer"));
        assert_eq!(system.those(|state| found.contains(state)), expected, "{system:?} {formula:?}");
        assert!(!assumed.is_empty() || satisfying(&mut &system, &formula) == Ok(expected), "{system:?} {formula:?}");
        let found = counterexample(&mut sets, &formula).expect("an answer");
        assert_eq!(found.is_none(), expected & 3 == 3);
        passes += usize::from(found.is_none());
        if let Some(found) = found {
            system.assert_shows(&found, &parts, fair);
            paths += usize::from(found.states.len() > 1);
            loops += usize::from(found.loop_start.is_some());
        }
    }
    assert!(passes > 500 && paths > 200 && loops > 200, "the cases are lopsided: {passes}, {paths}, {loops}");
}
