//! The whole output of a plan, for each row of a batch.

use primed_cache::{Batch, Caches, Results, Row, Target};
use primed_interp::{Machine, Res};
use primed_state::Update;

use super::template::Until;
use super::{Node, Plan, are_few};

/// A row, and the number of an effect or a label that it has.
#[derive(Clone, Copy, Default)]
pub struct Output(u64);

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
pub struct Outputs {
    height: usize,
    /// A target for each row, of each part that is asked directly because the groups around it are resting.
    parts: Vec<Target>,
    /// For each group of parts and each row, a bit for each part that has output.
    active: Vec<u32>,
    /// It only grows.
    list: Vec<Output>,
    count: usize,
}

const GROUP: usize = u32::BITS as usize;

impl Outputs {
    /// Returns how many rows have no output. `None` if the plan fails, or if the caches were emptied on the way.
    pub fn gather(&mut self, m: &mut Machine, plan: &mut Plan, batch: &mut Batch) -> Option<usize> {
        let (updates, rows) = (m.packed.updates.len(), batch.rows());
        m.caches.out.clear();
        self.parts.clear();
        self.height = batch.height();
        self.visit(m, plan, batch, &rows).ok()?;
        (are_few(m, &rows) || !m.packed.updates[updates..].contains(&Update::Emptied)).then(|| self.flatten(&m.caches))
    }

    /// In the plan's order, row after row.
    pub fn list(&self) -> &[Output] {
        &self.list[..self.count]
    }

    fn add_part<'a>(&mut self, targets: impl Iterator<Item = (&'a Row, &'a Target)>) {
        let start = self.parts.len();
        self.parts.resize(start + self.height, Target::EMPTY);
        targets.for_each(|(row, target)| self.parts[start + row.index()] = *target);
    }

    /// The rows are in order.
    fn visit(&mut self, m: &mut Machine, plan: &mut Plan, batch: &mut Batch, rows: &[Row]) -> Res<()> {
        let can_split = matches!(plan.node, Node::List(_, Until::End) | Node::Switch(..) | Node::Signal { .. });
        if can_split && !are_few(m, rows) && plan.trie.rests_for(rows.len()) {
            plan.below(m, rows.len(), |plan, m| self.visit_below(m, plan, batch, rows))
        } else {
            self.visit_whole(m, plan, batch, rows)
        }
    }

    fn visit_whole(&mut self, m: &mut Machine, plan: &mut Plan, batch: &mut Batch, rows: &[Row]) -> Res<()> {
        let targets = plan.answer(m, batch, rows)?;
        match Target::EMPTY.count_in(targets) {
            empty if empty == targets.len() => {}
            _ if rows.len() == self.height => self.parts.extend_from_slice(targets),
            _ => self.add_part(rows.iter().zip(targets)),
        }
        Ok(())
    }

    fn visit_below(&mut self, m: &mut Machine, plan: &mut Plan, batch: &mut Batch, rows: &[Row]) -> Res<()> {
        match &mut plan.node {
            Node::Switch(choose, branches) => {
                let (taking, weighty) = choose.choices(m, batch, rows, branches.len())?;
                for (branch, rows) in branches.iter_mut().zip(taking).filter(|(_, rows)| !rows.is_empty()) {
                    self.visit(m, branch, batch, &rows)?;
                }
                self.visit_whole(m, plan, batch, &weighty)
            }
            &mut Node::Signal { word, .. } => {
                let mut rows = rows.to_vec();
                let found = plan.sift_below(m, batch, &mut rows)?;
                let start = m.caches.out.len();
                m.caches.out.extend([0, word]);
                let target = Target::loose(&mut m.caches.out, start);
                self.add_part(rows[..found].iter().zip(std::iter::repeat(&target)));
                Ok(())
            }
            Node::List(parts, _) => parts.iter_mut().try_for_each(|part| self.visit(m, part, batch, rows)),
            _ => self.visit_whole(m, plan, batch, rows),
        }
    }

    fn flatten(&mut self, caches: &Caches) -> usize {
        let height = self.height.max(1);
        self.active.clear();
        self.active.resize(self.parts.len().div_ceil(GROUP * height) * height, 0);
        for (active, group) in self.active.chunks_mut(height).zip(self.parts.chunks(GROUP * height)) {
            for targets in group.chunks(height).rev() {
                for (parts, target) in active.iter_mut().zip(targets) {
                    *parts = 2 * *parts + u32::from(*target != Target::EMPTY);
                }
            }
        }
        let results = (&caches.results, &caches.out[..]);
        loop {
            match copy_out((&self.active, &self.parts), self.height, results, &mut self.list) {
                Some((count, silent)) => {
                    self.count = count;
                    return silent;
                }
                None => self.list.resize(2 * self.list.len() + 64, Output::default()),
            }
        }
    }
}

/// Returns how many outputs there are, and how many rows have none. `None` if the list is too short.
#[inline(never)]
fn copy_out(
    (active, parts): (&[u32], &[Target]),
    height: usize,
    (results, loose): (&Results, &[u64]),
    list: &mut [Output],
) -> Option<(usize, usize)> {
    const SHORT: usize = 4;
    let (mut count, mut silent) = (0, 0);
    for row in 0..height {
        let (before, mut group) = (count, 0);
        let of_row = |number: &u64| Output((row as u64) << 32 | number);
        while let Some(mut with_output) = active.get(group + row).copied() {
            while with_output != 0 {
                let target = parts[GROUP * group + row + with_output.trailing_zeros() as usize * height];
                let result = results.from(target, loose);
                // It copies too much rather than branch on the length.
                match result.first_chunk::<{ SHORT + 1 }>().copied() {
                    Some([length, numbers @ ..]) if length <= SHORT as u64 => {
                        *list.get_mut(count..)?.first_chunk_mut()? = numbers.each_ref().map(of_row);
                    }
                    _ => {
                        let room = list.get_mut(count..count + result[0] as usize)?;
                        room.iter_mut().zip(&result[1..]).for_each(|(output, number)| *output = of_row(number));
                    }
                }
                count += result[0] as usize;
                with_output &= with_output - 1;
            }
            group += height;
        }
        silent += usize::from(count == before);
    }
    Some((count, silent))
}
