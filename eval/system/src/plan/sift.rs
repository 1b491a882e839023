//! Finds the rows of a batch for which a plan has output. Each row is asked exactly what it would be asked alone.

use primed_cache::{ALONE, Batch, Row, Target};
use primed_interp::{Machine, Res};
use primed_value::deep;

use super::template::Until;
use super::{Node, Plan, are_few};

/// Moves the rows that have a target to the front, and says how many they are.
#[inline]
fn partition(rows: &mut [Row], targets: &[Target]) -> usize {
    let count = rows.len() - Target::EMPTY.count_in(targets);
    if (1..rows.len()).contains(&count) {
        let mut front = 0;
        for (at, target) in targets[..rows.len()].iter().enumerate() {
            rows.swap(front, at);
            front += usize::from(*target != Target::EMPTY);
        }
    }
    count
}

impl Plan {
    /// A target for each row. It is loose if the cache did not know it.
    pub fn answer<'a>(&mut self, m: &mut Machine, batch: &'a mut Batch, rows: &[Row]) -> Res<&'a [Target]> {
        let are_known = Target::NONE.count_in(self.trie.ask(&mut m.packed, &mut m.caches, batch, rows)) == 0;
        for (place, row) in rows.iter().enumerate().take_while(|_| !are_known) {
            if batch.answers.targets[place] == Target::NONE {
                batch.enter(&mut m.packed, &mut m.caches, *row);
                let start = m.caches.out.len();
                m.caches.out.push(0);
                self.append_apart(m)?;
                batch.answers.targets[place] = Target::loose(&mut m.caches.out, start);
            }
        }
        Ok(&batch.answers.targets[..rows.len()])
    }

    /// Whether it has no output for any of the rows, and does not fail.
    pub fn is_silent_on(&mut self, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) -> bool {
        matches!(self.sift(m, batch, rows), Ok(0))
    }

    /// Moves the rows for which it has output to the front, and says how many they are.
    pub fn sift(&mut self, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) -> Res<usize> {
        if !are_few(m, rows) && self.trie.rests_for(rows.len()) {
            return self.below(m, rows.len(), |plan, m| plan.sift_below(m, batch, rows));
        }
        let mark = m.caches.out.len();
        let targets = self.answer(m, batch, rows)?;
        let found = partition(rows, targets);
        m.caches.out.truncate(mark);
        Ok(found)
    }

    /// Goes past its own cache with so many rows, and notes what that costs.
    pub fn below<T>(&mut self, m: &mut Machine, rows: usize, go: impl FnOnce(&mut Self, &mut Machine) -> T) -> T {
        let before = m.caches.work;
        let result = deep(|| go(self, m));
        self.trie.note_work_below(m.caches.work.wrapping_sub(before), rows);
        result
    }

    pub fn sift_below(&mut self, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) -> Res<usize> {
        let mut found = 0;
        match &mut self.node {
            Node::List(parts, Until::Found) => {
                for part in parts {
                    if found < rows.len() {
                        found += part.sift(m, batch, &mut rows[found..])?;
                    }
                }
            }
            Node::Signal { inner, if_found, .. } => {
                found = inner.sift_below(m, batch, rows)?;
                if !*if_found {
                    rows.reverse();
                    found = rows.len() - found;
                }
            }
            Node::Switch(choose, branches) => {
                let (taking, _) = choose.choices(m, batch, rows, branches.len())?;
                let mut end = 0;
                for (branch, mut taking) in branches.iter_mut().zip(taking) {
                    let count = branch.sift(m, batch, &mut taking)?;
                    for (at, row) in taking.into_iter().enumerate() {
                        rows[end] = row;
                        rows.swap(end, if at < count { found + at } else { end });
                        end += 1;
                    }
                    found += count;
                }
            }
            _ => {
                let mark = m.caches.out.len();
                m.caches.work += ALONE * rows.len() as u64;
                for at in 0..rows.len() {
                    batch.enter(&mut m.packed, &mut m.caches, rows[at]);
                    self.evaluate::<false>(m)?;
                    rows.swap(found, at);
                    found += usize::from(m.caches.out.len() > mark);
                    m.caches.out.truncate(mark);
                }
            }
        }
        Ok(found)
    }

    /// For the plan that chooses a branch: the rows that take each one, and apart from those the rows that take
    /// one in several ways. In a predicate every row takes one, in one way.
    pub fn choices(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        rows: &[Row],
        branches: usize,
    ) -> Res<(Vec<Vec<Row>>, Vec<Row>)> {
        let (mut taking, mut weighty) = (vec![Vec::new(); branches], Vec::new());
        let (mark, updates) = (m.caches.out.len(), m.packed.updates.len());
        self.trie.ask(&mut m.packed, &mut m.caches, batch, rows);
        for (place, row) in rows.iter().enumerate() {
            let choice = if let Some(target) = batch.answer(&m.packed, place, updates) {
                m.caches.results.words(target)
            } else {
                batch.enter(&mut m.packed, &mut m.caches, *row);
                self.append_apart(m)?;
                &m.caches.out[mark..]
            };
            match taking.get_mut(choice[0] as usize) {
                Some(_) if choice[1] > 1 => weighty.push(*row),
                Some(rows) => rows.push(*row),
                None => {}
            }
            m.caches.out.truncate(mark);
        }
        Ok((taking, weighty))
    }

    #[inline(never)]
    fn append_apart(&mut self, m: &mut Machine) -> Res<()> {
        self.append::<false>(m)
    }
}
