//! The way to a state in which something is wrong, by a search that keeps its layers.

use primed_system::relational::{Abort, Admission, Code, Outcome, Set, Sets};

use crate::steps::{Deadlock, Steps};

/// The states of a path, from an initial one.
pub type Path = Vec<Vec<Code>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// A layer is one step further than the last, so the path is a shortest one.
    Breadth,
    /// Each group starts from what those before it have found, which gives far smaller diagrams.
    Chained,
}

/// `None` if nothing is wrong. Garbage is collected, but for the roots.
pub fn find(steps: &mut Steps, initial: Set, deadlock: Deadlock, pace: Pace, roots: &[Set]) -> Outcome<Option<Path>> {
    let mut layers = vec![initial];
    match spread(steps, &mut layers, deadlock, pace, roots) {
        Err(Abort::Fails(bad)) => back(steps, &layers, bad).map(Some),
        result => result.map(|()| None),
    }
}

/// Each state of a layer is in an earlier one, or is a successor of one in the layer before.
fn spread(steps: &mut Steps, layers: &mut Vec<Set>, deadlock: Deadlock, pace: Pace, roots: &[Set]) -> Outcome<()> {
    let (mut seen, mut frontier) = (layers[0], layers[0]);
    while !frontier.is_empty() {
        frontier = steps.examine(frontier, seen, deadlock)?;
        seen = steps.space.union(seen, frontier)?;
        layers.push(if pace == Pace::Breadth { frontier } else { seen });
        for group in (0..steps.pieces.groups).filter(|_| pace == Pace::Chained && !frontier.is_empty()) {
            let image = steps.kept(group, seen)?;
            let more = steps.space.union(seen, image)?;
            layers.extend((more != std::mem::replace(&mut seen, more)).then_some(more));
        }
        if pace == Pace::Chained && !frontier.is_empty() {
            frontier = seen;
        }
        steps.tidy(&[roots, layers, &[seen]].concat());
    }
    Ok(())
}

/// A path to one of the states, which are in the layers or one step past the last.
pub fn back(steps: &mut Steps, layers: &[Set], ends: Set) -> Outcome<Path> {
    let (mut path, mut targets, mut layers) = (Vec::new(), ends, layers);
    loop {
        let mut first = layers.len();
        for (at, layer) in layers.iter().enumerate() {
            let here = steps.space.intersection(targets, *layer)?;
            if !here.is_empty() {
                (first, targets) = (at, here);
                break;
            }
        }
        let state = steps.space.pick(targets).to_vec();
        let target = steps.space.singleton(&state)?;
        path.push(state);
        let admission = if first == layers.len() { Admission::Taken } else { Admission::Kept };
        layers = &layers[..first];
        let Some(before) = layers.last() else { break };
        for group in 0..steps.pieces.groups {
            // Where a step fails, the path may as well end there.
            targets = match steps.moves(group, admission, *before) {
                Err(Abort::Fails(sources)) => return back(steps, layers, sources),
                moves => steps.preimage(&moves?, target)?,
            };
            if !targets.is_empty() {
                break;
            }
        }
        // The replay of such a path fails, which is the way to report it.
        if targets.is_empty() {
            break;
        }
    }
    path.reverse();
    Ok(path)
}
