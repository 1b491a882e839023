//! Strongly connected components of part of a graph: Tarjan's algorithm with an explicit stack.

use crate::Aborted;
use crate::graph::{Edge, Rows};
use crate::race::Signal;

const UNSEEN: u32 = 0;
/// Outside the part being split, or already in a component. As the largest number it never lowers a link.
const CLOSED: u32 = u32::MAX;

struct Frame {
    node: u32,
    next_edge: usize,
    low_link: u32,
}

/// Keeps its table between calls, so that splitting a small part costs little.
pub struct Splitter {
    order: Vec<u32>,
}

impl Splitter {
    pub fn new(nodes: usize) -> Self {
        Self { order: vec![CLOSED; nodes] }
    }

    /// The components of `part`, over the `allowed` edges, that can do more than stutter. Each is sorted.
    pub fn split(
        &mut self,
        rows: &Rows,
        part: impl Iterator<Item = u32> + Clone,
        allowed: impl Fn(Edge) -> bool,
        stop: Signal,
    ) -> Result<Vec<Vec<u32>>, Aborted> {
        let order = &mut self.order;
        part.clone().for_each(|node| order[node as usize] = UNSEEN);
        let (mut components, mut open, mut path) = (Vec::new(), Vec::new(), Vec::<Frame>::new());
        for root in part {
            let mut entering = (order[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    stop.check()?;
                    // A node's place on the stack of open nodes serves as its number.
                    open.push(node);
                    order[node as usize] = open.len() as u32;
                    path.push(Frame { node, next_edge: 0, low_link: open.len() as u32 });
                }
                let Some(frame) = path.last_mut() else { break };
                for &edge in &rows.row(frame.node)[frame.next_edge..] {
                    frame.next_edge += 1;
                    match order[edge.to as usize] {
                        number if number >= frame.low_link || !allowed(edge) => {}
                        UNSEEN => {
                            entering = Some(edge.to);
                            break;
                        }
                        number => frame.low_link = number,
                    }
                }
                if entering.is_some() {
                    continue;
                }
                let (low_link, number) = (frame.low_link, order[frame.node as usize]);
                path.pop();
                if let Some(parent) = path.last_mut() {
                    parent.low_link = parent.low_link.min(low_link);
                }
                if low_link == number {
                    let members = &mut open[number as usize - 1..];
                    members.iter().for_each(|&node| order[node as usize] = CLOSED);
                    // Under a view, a step that is no stuttering may lead back to the same node.
                    let loops = |node: u32| rows.row(node).iter().filter(|edge| edge.to == node).count();
                    if members.len() > 1 || members.first().is_some_and(|only| loops(*only) > 1) {
                        members.sort_unstable();
                        components.push(members.to_vec());
                    }
                    open.truncate(number as usize - 1);
                }
            }
        }
        Ok(components)
    }
}
