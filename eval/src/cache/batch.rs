//! Runs a plan for many states or steps, one cache at a time. Each cache then stays in the processor's own, and
//! no look-up waits for another. Each row is asked exactly what it would be asked alone.

use primed_checker::{BATCH, States};

use super::plan::{Node, Plan};
use super::template::Until;
use super::trie::{Target, Targets};
use crate::machine::{Machine, Res};
use crate::state::{Block, Packed, Shapes};

/// Some rows of a batch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RowSet(pub(super) u64);

impl RowSet {
    fn first(count: usize) -> Self {
        Self(u64::MAX.unbounded_shr((BATCH - count) as u32))
    }

    #[inline(always)]
    pub(super) fn matching(targets: &Targets, is_wanted: impl Fn(Target) -> bool) -> Self {
        if !targets.iter().fold(false, |has, target| has | is_wanted(*target)) {
            return Self::default();
        }
        // The product gathers the low bits of eight bytes in its top byte.
        let flags = targets.map(|target| u8::from(is_wanted(target)));
        let eight = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        Self(flags.as_chunks().0.iter().rev().fold(0, |rows, flags| rows << 8 | eight(flags)))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    fn insert(&mut self, row: usize) {
        self.0 |= 1 << row;
    }

    pub(super) fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Too few to gain from being looked up together.
    fn is_few(self) -> bool {
        self.size() < 4
    }
}

impl Iterator for RowSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        (self.0 != 0).then(|| {
            let row = self.0.trailing_zeros() as usize;
            self.0 &= self.0 - 1;
            row % BATCH
        })
    }
}

/// States or steps, with a column for each word of the machine's blocks.
#[derive(Default)]
pub(crate) struct Batch {
    words: Vec<u64>,
    has_steps: bool,
}

impl Batch {
    fn fill(&mut self, packed: &Packed, block: Block, states: States, rows: impl Iterator<Item = usize> + Clone) {
        if self.words.len() < packed.words.len() * BATCH {
            self.words = vec![0; packed.words.len() * BATCH];
        }
        let columns = self.words.as_chunks_mut::<BATCH>().0[packed.offset(block)..][..packed.width()].iter_mut();
        for (at, column) in columns.enumerate() {
            if at < states.width {
                column
                    .iter_mut()
                    .zip(rows.clone())
                    .for_each(|(word, row)| *word = states.words[row * states.width + at]);
            } else {
                column.fill(0);
            }
        }
    }

    /// Holds the states with these numbers, and returns its rows.
    pub fn load(
        &mut self,
        packed: &Packed,
        states: States,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> RowSet {
        self.has_steps = false;
        self.fill(packed, Block::Cur, states, rows.clone());
        RowSet::first(rows.len())
    }

    /// Makes each of its states the start of a step to one of these.
    pub fn load_next(&mut self, packed: &Packed, states: States, rows: impl Iterator<Item = usize> + Clone) {
        self.has_steps = true;
        self.fill(packed, Block::Next, states, rows);
        let [next, diff] = [Block::Next, Block::Diff].map(|block| packed.offset(block) * BATCH);
        let (before, diffs) = self.words.split_at_mut(diff);
        for ((diff, old), new) in diffs[..packed.width() * BATCH].iter_mut().zip(&*before).zip(&before[next..]) {
            *diff = old ^ new;
        }
    }

    fn columns(&self) -> &[[u64; BATCH]] {
        self.words.as_chunks().0
    }

    /// Readies the machine to run a plan on one row.
    #[inline]
    fn enter(&self, packed: &mut Packed, row: usize) {
        packed.reads.clear();
        let blocks = [Block::Cur, Block::Next, Block::Diff];
        for block in &blocks[..if self.has_steps { 3 } else { 1 }] {
            let words = packed.offset(*block)..packed.offset(*block) + packed.width();
            for (word, column) in packed.words[words.clone()].iter_mut().zip(&self.columns()[words]) {
                *word = column[row];
            }
        }
    }

    /// The rows for which `run` has output.
    fn filter(&self, m: &mut Machine, rows: RowSet, mut run: impl FnMut(&mut Machine) -> Res<()>) -> Res<RowSet> {
        let (mut found, mark) = (RowSet::default(), m.packed.out.len());
        for row in rows {
            self.enter(&mut m.packed, row);
            run(m)?;
            found.0 |= u64::from(m.packed.out.len() > mark) << row;
            m.packed.out.truncate(mark);
        }
        Ok(found)
    }
}

impl Plan {
    /// What its own cache knows. The other rows are `EMPTY`.
    #[inline]
    fn ask(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet, targets: &mut Targets) -> RowSet {
        if rows.is_few() || self.trie.is_resting() || !self.trie.is_on(&mut m.packed) {
            targets.fill(Target::EMPTY);
            return rows;
        }
        self.trie.look_up_all(batch.columns(), rows, targets)
    }

    /// Those of the rows for which it has output.
    pub fn found(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet) -> Res<RowSet> {
        if !rows.is_few() && self.trie.rests_for(rows.size()) {
            return self.found_below(m, batch, rows);
        }
        let mut targets = [Target::EMPTY; BATCH];
        let unknown = self.ask(m, batch, rows, &mut targets);
        let known = RowSet::matching(&targets, |target| target != Target::EMPTY).without(unknown);
        Ok(known.with(batch.filter(m, unknown, |m| self.append_apart(m))?))
    }

    fn found_below(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet) -> Res<RowSet> {
        let mut found = RowSet::default();
        match &mut self.node {
            Node::List(parts, Until::Found) => {
                for part in parts {
                    found = found.with(crate::deep(|| part.found(m, batch, rows.without(found)))?);
                    if found == rows {
                        break;
                    }
                }
            }
            Node::Signal { inner, if_found, .. } => {
                let inside = inner.found_below(m, batch, rows)?;
                found = if *if_found { inside } else { rows.without(inside) };
            }
            Node::Switch(choose, branches) => {
                let mut taking = vec![RowSet::default(); branches.len()];
                choose.choices(m, batch, rows, |row, [branch, _]| {
                    taking.get_mut(branch as usize).into_iter().for_each(|rows| rows.insert(row))
                })?;
                for (branch, rows) in branches.iter_mut().zip(taking).filter(|(_, rows)| !rows.is_empty()) {
                    found = found.with(crate::deep(|| branch.found(m, batch, rows))?);
                }
            }
            _ => found = batch.filter(m, rows, |m| self.evaluate::<false>(m))?,
        }
        Ok(found)
    }

    /// For the plan that chooses a branch: its number and its weight, for each row.
    fn choices(
        &mut self,
        m: &mut Machine,
        batch: &Batch,
        rows: RowSet,
        mut take: impl FnMut(usize, [u64; 2]),
    ) -> Res<()> {
        let mut targets = [Target::EMPTY; BATCH];
        let unknown = self.ask(m, batch, rows, &mut targets);
        for row in rows.without(unknown) {
            let choice = m.packed.results.get(targets[row], &[]);
            take(row, [choice[0], choice[1]]);
        }
        for row in unknown {
            batch.enter(&mut m.packed, row);
            let mark = m.packed.out.len();
            self.append_apart(m)?;
            take(row, [m.packed.out[mark], m.packed.out[mark + 1]]);
            m.packed.out.truncate(mark);
        }
        Ok(())
    }

    #[inline(never)]
    fn append_apart(&mut self, m: &mut Machine) -> Res<()> {
        self.append::<false>(m)
    }
}

/// The output of a plan for each row of a batch. What no cache had is in the machine's own output.
#[derive(Default)]
pub(crate) struct Outputs {
    /// Of the parts that are asked directly, because the groups around them are resting.
    parts: Vec<Targets>,
    part_count: usize,
}

impl Outputs {
    /// `None` if the plan fails, or if the caches were emptied on the way.
    pub fn gather(&mut self, m: &mut Machine, plan: &mut Plan, batch: &Batch, rows: RowSet) -> Option<()> {
        let changes = m.packed.changes.len();
        m.packed.out.clear();
        self.part_count = 0;
        self.visit(m, plan, batch, rows).ok()?;
        (rows.is_few() || !m.packed.changes[changes..].contains(&Shapes::MAX)).then_some(())
    }

    fn next_part(&mut self) -> &mut Targets {
        if self.part_count == self.parts.len() {
            self.parts.push([Target::EMPTY; BATCH]);
        }
        self.part_count += 1;
        &mut self.parts[self.part_count - 1]
    }

    fn visit(&mut self, m: &mut Machine, plan: &mut Plan, batch: &Batch, mut rows: RowSet) -> Res<()> {
        let can_split = matches!(plan.node, Node::List(_, Until::End) | Node::Switch(..) | Node::Signal { .. });
        if can_split && !rows.is_few() && plan.trie.rests_for(rows.size()) {
            rows = crate::deep(|| self.visit_below(m, plan, batch, rows))?;
            if rows.is_empty() {
                return Ok(());
            }
        }
        let targets = self.next_part();
        for row in plan.ask(m, batch, rows, targets) {
            batch.enter(&mut m.packed, row);
            let start = m.packed.out.len();
            m.packed.out.push(0);
            plan.append_apart(m)?;
            targets[row] = Target::loose(&mut m.packed.out, start);
        }
        if RowSet::matching(targets, |target| target != Target::EMPTY).is_empty() {
            self.part_count -= 1;
        }
        Ok(())
    }

    /// Returns the rows that it leaves to be run alone.
    fn visit_below(&mut self, m: &mut Machine, plan: &mut Plan, batch: &Batch, rows: RowSet) -> Res<RowSet> {
        let mut left = RowSet::default();
        match &mut plan.node {
            Node::List(parts, _) => parts.iter_mut().try_for_each(|part| self.visit(m, part, batch, rows))?,
            Node::Switch(choose, branches) => {
                let mut taking = vec![RowSet::default(); branches.len()];
                choose.choices(m, batch, rows, |row, [branch, weight]| match taking.get_mut(branch as usize) {
                    Some(_) if weight > 1 => left.insert(row),
                    Some(rows) => rows.insert(row),
                    None => {}
                })?;
                for (branch, rows) in branches.iter_mut().zip(taking).filter(|(_, rows)| !rows.is_empty()) {
                    self.visit(m, branch, batch, rows)?;
                }
            }
            &mut Node::Signal { word, .. } => {
                let found = plan.found_below(m, batch, rows)?;
                let start = m.packed.out.len();
                m.packed.out.extend([0, word]);
                let (target, targets) = (Target::loose(&mut m.packed.out, start), self.next_part());
                targets.fill(Target::EMPTY);
                found.for_each(|row| targets[row] = target);
            }
            _ => left = rows,
        }
        Ok(left)
    }

    /// The pieces of output, none of them empty, with their rows. They are in the plan's order, row after row.
    pub fn pieces<'a>(&self, packed: &'a Packed, rows: RowSet) -> Vec<(usize, &'a [u64])> {
        const GROUP: usize = u32::BITS as usize;
        let groups = self.parts[..self.part_count].chunks(GROUP);
        let active_in = |parts: &[Targets]| {
            let mut active = [0u32; BATCH];
            for (targets, at) in parts.iter().zip(0..) {
                for (parts, target) in active.iter_mut().zip(targets) {
                    *parts |= u32::from(*target != Target::EMPTY) << at;
                }
            }
            active
        };
        let active: Vec<[u32; BATCH]> = groups.clone().map(active_in).collect();
        let mut pieces = Vec::with_capacity(8 * rows.size());
        for row in rows {
            for (active, parts) in active.iter().zip(groups.clone()) {
                pieces.extend(
                    RowSet(active[row].into()).map(|at| (row, packed.results.get(parts[at][row], &packed.out))),
                );
            }
        }
        pieces
    }
}
