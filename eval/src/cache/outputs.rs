//! The whole output of a plan, for each row of a batch.

use primed_checker::BATCH;

use super::batch::{Batch, RowSet};
use super::plan::{Node, Plan};
use super::template::Until;
use super::trie::{Target, Targets};
use crate::machine::{Machine, Res};
use crate::state::{Packed, Update};

/// A row, and the number of an effect or a label that it has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Output(u64);

impl Output {
    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn number(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Default)]
pub(crate) struct Outputs {
    /// Of the parts that are asked directly, because the groups around them are resting.
    parts: Vec<Targets>,
    part_count: usize,
    /// For each row, a bit for each part that has output.
    active: Vec<[u32; BATCH]>,
    /// It only grows.
    list: Vec<Output>,
    count: usize,
}

const GROUP: usize = u32::BITS as usize;

impl Outputs {
    /// Returns the rows that have output. `None` if the plan fails, or if the caches were emptied on the way.
    pub fn gather(&mut self, m: &mut Machine, plan: &mut Plan, batch: &Batch, rows: RowSet) -> Option<RowSet> {
        let updates = m.packed.updates.len();
        m.packed.out.clear();
        self.part_count = 0;
        self.visit(m, plan, batch, rows).ok()?;
        (rows.is_few() || !m.packed.updates[updates..].contains(&Update::Emptied))
            .then(|| self.flatten(&m.packed, rows))
    }

    /// In the plan's order, row after row.
    pub fn list(&self) -> &[Output] {
        &self.list[..self.count]
    }

    fn next_part(&mut self) -> &mut Targets {
        if self.part_count == self.parts.len() {
            self.parts.push([Target::EMPTY; BATCH]);
        }
        self.parts[self.part_count].fill(Target::EMPTY);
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
        if RowSet::not_empty(targets).is_empty() {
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
                found.for_each(|row| targets[row] = target);
            }
            _ => left = rows,
        }
        Ok(left)
    }

    fn flatten(&mut self, packed: &Packed, rows: RowSet) -> RowSet {
        let parts = &self.parts[..self.part_count];
        self.active.clear();
        self.active.extend(parts.chunks(GROUP).map(|parts| {
            let mut active = [0; BATCH];
            for targets in parts.iter().rev() {
                for (parts, target) in active.iter_mut().zip(targets) {
                    *parts = 2 * *parts + u32::from(*target != Target::EMPTY);
                }
            }
            active
        }));
        let (mut count, mut with_output) = (0, RowSet::default());
        for row in rows {
            let before = count;
            for (active, parts) in self.active.iter().zip(parts.chunks(GROUP)) {
                for at in RowSet(active[row].into()) {
                    count = append(&mut self.list, count, row, packed.results.from(parts[at][row], &packed.out));
                }
            }
            with_output.0 |= u64::from(count > before) << row;
        }
        self.count = count;
        with_output
    }
}

/// Copies too much rather than branch on the result's length. Returns the new count.
#[inline(always)]
fn append(list: &mut Vec<Output>, count: usize, row: usize, result: &[u64]) -> usize {
    const SHORT: usize = 6;
    let of_row = |number: &u64| Output((row as u64) << 32 | number);
    if let Some([length, numbers @ ..]) = result.first_chunk::<{ SHORT + 1 }>()
        && *length <= SHORT as u64
        && let Some(room) = list.get_mut(count..count + SHORT)
    {
        room.iter_mut().zip(numbers).for_each(|(output, number)| *output = of_row(number));
    } else {
        append_long(list, count, result[1..][..result[0] as usize].iter().map(of_row));
    }
    count + result[0] as usize
}

#[inline(never)]
fn append_long(list: &mut Vec<Output>, count: usize, outputs: impl ExactSizeIterator<Item = Output>) {
    list.resize(list.len().max(count + outputs.len() + BATCH), Output::default());
    list[count..].iter_mut().zip(outputs).for_each(|(room, output)| *room = output);
}
