//! The search against brute force, and the shape of the lassos it returns.

use std::sync::atomic::AtomicBool;

use primed_liveness::Ltl::{And, False, Or, State, Step, True};
use primed_liveness::{Aborted, Graph, Lasso, Ltl, Room, find_behavior, holds_on};
use primed_system::{Fair, LabelledGraph, Strength};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn weak(enabled: u32, taken: u32) -> Ltl {
    Fair { strength: Strength::Weak, enabled, taken }.formula()
}

fn strong(enabled: u32, taken: u32) -> Ltl {
    Fair { strength: Strength::Strong, enabled, taken }.formula()
}

/// For each state, its labels and its edges with theirs. State 0 is initial.
#[derive(Debug)]
struct Table(Vec<(u64, Vec<(u32, u64)>)>);

impl Table {
    fn graph(&self) -> Graph {
        let mut graph = Graph::new(64, 64, 1, &Room::unlimited());
        for (labels, edges) in &self.0 {
            graph.add_state(&[*labels]);
            edges.iter().for_each(|&(to, labels)| graph.add_edge(to, &[labels]));
        }
        graph
    }

    fn find(&self, formula: &Ltl) -> Option<Lasso> {
        find_behavior(&self.graph(), formula, &AtomicBool::new(false)).expect("the search finishes")
    }

    fn satisfies(&self, states: &[u32], loop_start: usize, formula: &Ltl) -> bool {
        let step = |position: usize| {
            let to = *states.get(position + 1).unwrap_or(&states[loop_start]);
            self.0[states[position] as usize].1.iter().find(|edge| edge.0 == to).map(|edge| edge.1)
        };
        let Some(steps) = (0..states.len()).map(step).collect::<Option<Vec<_>>>() else { return false };
        let state = |position: usize, label: u32| self.0[states[position] as usize].0 >> label & 1 == 1;
        states[0] == 0 && holds_on(formula, states.len(), loop_start, &state, &|at, label| steps[at] >> label & 1 == 1)
    }

    fn some_lasso_extends(&self, path: &mut Vec<u32>, formula: &Ltl) -> bool {
        let edges = &self.0[path[path.len() - 1] as usize].1;
        (0..path.len()).any(|start| edges.iter().any(|e| e.0 == path[start]) && self.satisfies(path, start, formula))
            || path.len() < 6
                && edges.iter().any(|&(to, _)| {
                    path.push(to);
                    let found = self.some_lasso_extends(path, formula);
                    path.pop();
                    found
                })
    }
}

fn random_table(random: &mut SmallRng) -> Table {
    let size = random.random_range(1..=4);
    let state = |from| {
        let targets: Vec<u32> = (0..size).filter(|&to| to == from || random.random_bool(0.45)).collect();
        let stutter_labels = if random.random_bool(0.2) { 7 } else { 0 };
        let edge = |to| (to, random.random_range(0..8) & if to == from { stutter_labels } else { 7 });
        let edges = targets.into_iter().map(edge).collect();
        (random.random_range(0..8), edges)
    };
    Table((0..size).map(state).collect())
}

fn random_formula(random: &mut SmallRng, depth: u32) -> Ltl {
    let (a, b) = (random.random_range(0..3), random.random_range(0..3));
    let choice = if depth == 0 { random.random_range(0..4) } else { random.random_range(0..40) };
    let mut inner = || random_formula(random, depth - 1);
    match choice {
        0 => State(a),
        1 => !State(a),
        2 => Step(a),
        3 => !Step(a),
        4 if a == 0 => False,
        4 => True,
        5 => weak(a, b),
        6 => strong(a, b),
        7..10 => !inner(),
        10..17 => And(vec![inner(), inner()]),
        17..24 => Or(vec![inner(), inner()]),
        24..30 => inner().always(),
        30..36 => inner().eventually(),
        36..38 => inner().eventually().always(),
        _ => inner().always().eventually(),
    }
}

#[test]
fn agrees_with_brute_force() {
    let mut random = SmallRng::seed_from_u64(1);
    let (mut none, mut cycles) = (0, 0);
    for _ in 0..2500 {
        let table = random_table(&mut random);
        let mut parts = vec![random_formula(&mut random, 4), !random_formula(&mut random, 3)];
        for _ in 0..random.random_range(0..4) {
            let fair = if random.random() { weak } else { strong };
            parts.push(fair(random.random_range(0..3), random.random_range(0..3)));
        }
        let formula = And(parts);
        match table.find(&formula) {
            Some(lasso) => {
                assert!(table.satisfies(&lasso.states, lasso.loop_start, &formula), "{table:?} {formula:?} {lasso:?}");
                cycles += usize::from(lasso.loop_start + 1 < lasso.states.len());
            }
            None => {
                assert!(!table.some_lasso_extends(&mut vec![0], &formula), "missed: {table:?} {formula:?}");
                none += 1;
            }
        }
    }
    assert!(none > 200 && cycles > 40, "the cases are lopsided: {none} without a behaviour, {cycles} cycles");
}

#[test]
fn without_fairness_a_request_stutters_where_it_is_made() {
    let table = Table(vec![(0, vec![(1, 0), (0, 0)]), (1, vec![(2, 0), (1, 0)]), (2, vec![(2, 0)])]);
    let leads_to = Or(vec![!State(0), State(1).eventually()]).always();
    assert_eq!(table.find(&!leads_to), Some(Lasso { states: vec![0, 1], loop_start: 1 }));
}

#[test]
fn only_strong_fairness_takes_an_exit_that_comes_and_goes() {
    // Label 0 is the action that alternates between states 0 and 1, label 1 the exit from 1, label 2 the goal.
    let table = Table(vec![(1, vec![(0, 0), (1, 1)]), (3, vec![(0, 1), (1, 0), (2, 2)]), (4, vec![(2, 0)])]);
    let never_leaves = |exit| table.find(&And(vec![weak(0, 0), exit, (!State(2)).always()]));
    assert_eq!(never_leaves(weak(1, 1)), Some(Lasso { states: vec![0, 1], loop_start: 0 }));
    assert_eq!(never_leaves(strong(1, 1)), None);
}

#[test]
fn two_hundred_fairness_conditions_on_a_long_ring_on_disk() {
    let (size, actions) = (20_000, 200);
    let mut graph = Graph::new(actions, actions, 1, &Room::new(1 << 16, std::env::temp_dir()));
    for state in 0..size {
        let mut labels = [0; 4];
        labels[state % actions / 64] = 1 << (state % actions % 64);
        graph.add_state(&labels);
        graph.add_edge(state as u32, &[0; 4]);
        graph.add_edge(((state + 1) % size) as u32, &labels);
    }
    let fairness = |fair: fn(u32, u32) -> Ltl| And((0..actions as u32).map(|n| fair(n, n)).collect());
    let find = |formula| find_behavior(&graph, &formula, &AtomicBool::new(false)).unwrap();
    assert_eq!(find(fairness(strong)).map(|lasso| lasso.states.len()), Some(size));
    assert_eq!(find(And(vec![fairness(strong), !State(7).eventually().always()])), None);
    assert_eq!(find_behavior(&graph, &True, &AtomicBool::new(true)), Err(Aborted::Interrupted));
}

#[test]
fn a_folder_that_cannot_be_written_gives_no_answer() {
    let mut graph = Graph::new(0, 0, 1, &Room::new(0, std::env::temp_dir().join("no such folder")));
    for state in 0..2_000 {
        graph.add_state(&[]);
        graph.add_edge(state + 1, &[]);
    }
    let found = find_behavior(&graph, &True, &AtomicBool::new(false));
    assert_eq!(found, Err(Aborted::Disk(std::io::ErrorKind::NotFound)));
}
