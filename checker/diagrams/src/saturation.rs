//! Saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A group belongs to the first position of the order that it reads or writes. A node is closed under the groups of
//! its own position once its children are closed under all those below, so most work is done on small diagrams. Where
//! a group turns out to reach further up, it moves there.

use primed_system::relational::{Abort, Outcome, Set, Sets};

use crate::steps::Steps;

pub struct Saturation {
    /// For each position.
    groups: Vec<Vec<usize>>,
    /// Past this much work it returns what it has, which is a part of the closure.
    pause: u64,
    is_paused: bool,
}

impl Saturation {
    /// `footprints` has the parts that each group is known to touch.
    pub fn new(steps: &Steps, footprints: &[Vec<u32>]) -> Self {
        let mut groups = vec![Vec::new(); steps.space.parts()];
        for (group, parts) in footprints.iter().enumerate() {
            let top = parts.iter().map(|part| steps.space.position(*part)).min();
            if let Some(top) = top.or(groups.len().checked_sub(1)) {
                groups[top].push(group);
            }
        }
        Self { groups, pause: 0, is_paused: false }
    }

    /// Adds reachable states to a set for about so much work, and says whether it got to the end.
    pub fn run(&mut self, steps: &mut Steps, set: Set, work: u64) -> Outcome<(Set, bool)> {
        (self.pause, self.is_paused) = (steps.space.forest.work.saturating_add(work), false);
        let closure = self.close(steps, set);
        steps.space.top = 0;
        Ok((closure?, !self.is_paused))
    }

    fn close(&mut self, steps: &mut Steps, start: Set) -> Outcome {
        let node = steps.space.forest.node(start);
        if !node.saturated.is_empty() || start.is_empty() {
            return Ok(node.saturated);
        }
        if self.is_paused {
            return Ok(start);
        }
        let position = node.level as usize / 2;
        let mut set = self.close_children(steps, start)?;
        // The groups take turns, until each has had one that added nothing.
        let (mut turn, mut idle) = (0, 0);
        while idle < self.groups[position].len() {
            self.is_paused |= steps.space.forest.work > self.pause || steps.is_crowded();
            if self.is_paused {
                break;
            }
            turn %= self.groups[position].len();
            steps.space.top = position;
            match steps.kept(self.groups[position][turn], set) {
                Err(Abort::Reaches(part)) => {
                    let group = self.groups[position].remove(turn);
                    self.groups[steps.space.position(part)].push(group);
                }
                image => {
                    let before = set;
                    set = steps.space.union(set, image?)?;
                    if set != before {
                        set = self.close_children(steps, set)?;
                    }
                    (turn, idle) = if set == before { (turn + 1, idle + 1) } else { (turn, 0) };
                }
            }
        }
        if !self.is_paused {
            [start, set].into_iter().for_each(|own| steps.space.forest.note_saturated(own, set));
        }
        Ok(set)
    }

    fn close_children(&mut self, steps: &mut Steps, set: Set) -> Outcome {
        let node = steps.space.forest.node(set);
        let mark = steps.space.forest.stack.len();
        for at in node.first..node.end {
            let (code, child) = steps.space.forest.edges[at as usize];
            let child = self.close(steps, child)?;
            steps.space.forest.stack.push((code, child));
        }
        let closed = steps.space.forest.make(node.level, mark, Set::EMPTY);
        steps.space.forest.checked(closed)
    }
}
