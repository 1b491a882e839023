//! Backward reachability, for "can the system always recover?".

use crate::Graph;

/// The least state from which no state with `label` is reachable.
pub fn first_that_cannot_reach(graph: &Graph, label: u32) -> Option<u32> {
    let states = 0..graph.len() as u32;
    // A counting sort of the edges by target. Filling from the back turns each row's end into its start.
    let mut starts = vec![0usize; graph.len() + 1];
    states.clone().flat_map(|state| graph.edges(state)).for_each(|edge| starts[edge.to as usize] += 1);
    for state in 1..starts.len() {
        starts[state] += starts[state - 1];
    }
    let mut sources = vec![0u32; starts[graph.len()]];
    for state in states.clone() {
        for edge in graph.edges(state) {
            starts[edge.to as usize] -= 1;
            sources[starts[edge.to as usize]] = state;
        }
    }

    let mut reaches: Vec<bool> = states.clone().map(|state| graph.state_has(state, label)).collect();
    let mut pending: Vec<u32> = states.filter(|&state| reaches[state as usize]).collect();
    while let Some(state) = pending.pop() {
        for &source in &sources[starts[state as usize]..starts[state as usize + 1]] {
            if !std::mem::replace(&mut reaches[source as usize], true) {
                pending.push(source);
            }
        }
    }
    reaches.iter().position(|reaches| !reaches).map(|state| state as u32)
}
