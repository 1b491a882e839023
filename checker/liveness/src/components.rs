//! Strongly connected components of part of a graph: Tarjan's algorithm with an explicit stack.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::Aborted;
use crate::graph::{Edge, Rows};
use crate::paged::{Array, Claim, Room};
use crate::race::Signal;

const UNSEEN: u32 = 0;
/// Outside the part being split, or already in a component. As the largest number it never lowers a link.
const CLOSED: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    /// Where its successors begin among those pending.
    successors: usize,
    node: u32,
    low_link: u32,
}

/// Where some nodes are in [`Splitter::stack`].
pub type Part = Range<usize>;

/// Keeps its table between calls, so that splitting a small part costs little.
pub struct Splitter<'a> {
    rows: &'a Rows,
    pub stop: Signal<'a>,
    order: Array<u32>,
    /// The parts that are being split, each followed by those of its nodes that are open.
    pub stack: Array<u32>,
    path: Array<Frame>,
    /// For each node of the path, the successors that were unseen when it was entered. So a row, which may be on
    /// disk, is read only once.
    pending: Array<u32>,
}

impl<'a> Splitter<'a> {
    pub fn new(rows: &'a Rows, room: &Arc<Room>, stop: Signal<'a>) -> Self {
        let order = Array::table(room, rows.len(), CLOSED);
        let [stack, pending] = [(); 2].map(|()| Array::new(room, Claim::Rows));
        Self { rows, stop, order, stack, path: Array::new(room, Claim::Rows), pending }
    }

    /// Makes a part of these nodes. It lasts until the component or the splitter in which it was made is done with.
    pub fn part(&mut self, nodes: impl Iterator<Item = u32>) -> Part {
        let start = self.stack.len();
        nodes.for_each(|node| self.stack.push(node));
        start..self.stack.len()
    }

    /// Gives each component of `part` over the `allowed` edges, after all those that it leads to. `found` may split
    /// it further, over no other edges.
    pub fn split(
        &mut self,
        part: Part,
        allowed: impl Fn(Edge) -> bool,
        found: &mut dyn FnMut(&mut Self, Part) -> Result<(), Aborted>,
    ) -> Result<(), Aborted> {
        self.stack.items(part.clone()).for_each(|node| self.order.set(node as usize, UNSEEN));
        // Most edges lead to later nodes. From the back, paths are short and rows are read in order.
        for at in part.rev() {
            let root = self.stack.get(at);
            if self.order.get(root as usize) == UNSEEN {
                self.search_from(root, &allowed, found)?;
            }
        }
        Ok(())
    }

    fn search_from(
        &mut self,
        root: u32,
        allowed: &impl Fn(Edge) -> bool,
        found: &mut dyn FnMut(&mut Self, Part) -> Result<(), Aborted>,
    ) -> Result<(), Aborted> {
        let (base, depth) = (self.stack.len(), self.path.len());
        let mut frame = self.enter(root, base, allowed)?;
        loop {
            while let Some(successor) = self.pending.pop_above(frame.successors) {
                match self.order.get(successor as usize) {
                    UNSEEN => {
                        self.path.push(frame);
                        frame = self.enter(successor, base, allowed)?;
                    }
                    number => frame.low_link = frame.low_link.min(number),
                }
            }
            if frame.low_link == self.order.get(frame.node as usize) {
                let members = base + frame.low_link as usize - 1..self.stack.len();
                self.stack.items(members.clone()).for_each(|node| self.order.set(node as usize, CLOSED));
                found(self, members.clone())?;
                self.stack.truncate(members.start);
            }
            let Some(parent) = self.path.pop_above(depth) else { return Ok(()) };
            frame = Frame { low_link: parent.low_link.min(frame.low_link), ..parent };
        }
    }

    /// A node's place among the open nodes serves as its number.
    #[inline]
    fn enter(&mut self, node: u32, base: usize, allowed: &impl Fn(Edge) -> bool) -> Result<Frame, Aborted> {
        self.stop.check()?;
        self.stack.push(node);
        let number = (self.stack.len() - base) as u32;
        self.order.set(node as usize, number);
        let mut frame = Frame { successors: self.pending.len(), node, low_link: number };
        for edge in self.rows.row(node) {
            match self.order.get(edge.to as usize) {
                number if number >= frame.low_link || !allowed(edge) => {}
                UNSEEN => self.pending.push(edge.to),
                number => frame.low_link = number,
            }
        }
        Ok(frame)
    }
}
