//! Runs a plan for many states, one cache at a time. Each cache then stays in the processor's own.

use primed_checker::PREVIEW;
use smallvec::SmallVec;

use super::plan::{Node, Plan};
use super::template::Until;
use super::trie::Target;
use crate::machine::{Machine, Res};

/// A plan that is asked directly, because the groups around it are resting.
struct Part {
    path: SmallVec<[u8; 8]>,
    targets: [Target; PREVIEW],
}

impl Part {
    fn has_active(&self, count: usize) -> bool {
        self.targets[..count].iter().fold(false, |has, target| has | (*target != Target::EMPTY))
    }
}

/// A plan, with the answers of its caches for the states that it is about to be run on.
pub(crate) struct Previewed {
    plan: Plan,
    until: Until,
    parts: Vec<Part>,
    part_count: usize,
    /// For each state, a bit for each part that has output or has yet to be run.
    active: Vec<[u64; PREVIEW]>,
    states: std::ops::Range<usize>,
    /// What the answers depend on.
    version: usize,
}

fn version(m: &Machine) -> usize {
    m.packed.changes.len()
}

struct Survey<'a> {
    parts: &'a mut Vec<Part>,
    part_count: usize,
    path: SmallVec<[u8; 8]>,
    until: Until,
    states: &'a [u64],
    width: usize,
    count: usize,
}

impl Survey<'_> {
    fn visit(&mut self, m: &mut Machine, plan: &mut Plan) {
        if let Node::List(parts, until) = &mut plan.node
            && *until == self.until
            && plan.trie.rests_for(self.count)
        {
            for (part, at) in parts.iter_mut().zip(0..) {
                self.path.push(at);
                self.visit(m, part);
                self.path.pop();
            }
            return;
        }
        if self.part_count == self.parts.len() {
            self.parts.push(Part { path: SmallVec::new(), targets: [Target::NONE; PREVIEW] });
        }
        let part = &mut self.parts[self.part_count];
        self.part_count += 1;
        part.path.clone_from(&self.path);
        if !plan.trie.is_resting() && plan.trie.is_on(&mut m.packed) {
            plan.trie.look_up_all(self.states, self.width, &mut part.targets, self.count);
        } else {
            part.targets.fill(Target::NONE);
        }
    }
}

impl Previewed {
    fn new(plan: Plan, until: Until) -> Self {
        Self { plan, until, parts: Vec::new(), part_count: 0, active: Vec::new(), states: 0..0, version: 0 }
    }

    pub fn successors(plan: Plan) -> Self {
        Self::new(plan, Until::End)
    }

    pub fn violation(plan: Plan) -> Self {
        Self::new(plan, Until::Found)
    }

    /// For a state that was not previewed.
    pub fn plan(&mut self) -> &mut Plan {
        &mut self.plan
    }

    pub fn forget(&mut self) {
        self.states = 0..0;
    }

    /// The next runs must be for these states, in order.
    pub fn preview(&mut self, m: &mut Machine, states: &[u64], count: usize) {
        const FEWEST: usize = 8;
        self.forget();
        if count < FEWEST {
            return;
        }
        let (path, width) = (SmallVec::new(), states.len() / count);
        let mut survey =
            Survey { parts: &mut self.parts, part_count: 0, path, until: self.until, states, width, count };
        survey.visit(m, &mut self.plan);
        (self.part_count, self.states, self.version) = (survey.part_count, 0..count, version(m));
        self.active.clear();
        for parts in self.parts[..self.part_count].chunks(64) {
            let mut active = [0; PREVIEW];
            for (at, part) in parts.iter().enumerate().filter(|(_, part)| part.has_active(count)) {
                active
                    .iter_mut()
                    .zip(&part.targets)
                    .for_each(|(bits, target)| *bits |= u64::from(*target != Target::EMPTY) << at);
            }
            self.active.push(active);
        }
    }

    /// Replaces the machine's output with the plan's, for the current block.
    #[inline(always)]
    pub fn run(&mut self, m: &mut Machine) -> Res<()> {
        let Some(state) = self.states.next().filter(|_| self.version == version(m)) else { return self.plan.run(m) };
        m.packed.out.clear();
        m.packed.reads.clear();
        for (active, parts) in self.active.iter().zip(self.parts.chunks(64)) {
            let mut bits = active[state];
            while bits != 0 {
                let part = &parts[bits.trailing_zeros() as usize];
                bits &= bits - 1;
                match part.targets[state] {
                    target if target.is_result() && self.version == version(m) => {
                        m.packed.results.append_to(target, &mut m.packed.out)
                    }
                    _ => part.path.iter().fold(&mut self.plan, |plan, at| plan.part_at(*at)).append_apart(m)?,
                }
                if self.until == Until::Found && !m.packed.out.is_empty() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl Plan {
    #[inline(never)]
    fn append_apart(&mut self, m: &mut Machine) -> Res<()> {
        self.append::<false>(m)
    }

    #[inline(always)]
    fn part_at(&mut self, at: u8) -> &mut Plan {
        match self.node {
            Node::List(ref mut parts, _) => &mut parts[usize::from(at)],
            _ => self,
        }
    }
}
