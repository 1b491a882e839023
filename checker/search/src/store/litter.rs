//! The new states of one job, put back in their order.

use primed_system::{Rows, prefetch_all};

use super::intake::Intake;
use super::offspring::Offspring;
use crate::tree::{Brood, INITIAL, Origin};

#[derive(Default)]
pub(super) struct Litter {
    pub job: usize,
    /// A bit for each successor that is new, and how many there are before each word.
    marks: Vec<(u64, u32)>,
    pub keys: Rows,
    pub states: Rows,
    pub brood: Brood,
    /// How many new states come before it in the round.
    pub before: usize,
}

#[inline(always)]
fn rank(marks: &[(u64, u32)], place: u32) -> usize {
    let (word, before) = marks[place as usize / 64];
    (before + (word % (1 << (place % 64))).count_ones()) as usize
}

impl Litter {
    /// The place among the new states of the round of one of its successors.
    #[inline(always)]
    pub fn rank(&self, place: u32) -> usize {
        self.before + rank(&self.marks, place)
    }

    pub fn gather(&mut self, offspring: &Offspring, intakes: &[Intake]) {
        let Self { job, marks, keys, states, .. } = self;
        for (new, records) in intakes.iter().map(|intake| intake.of_job(*job)).filter(|_| intakes.len() > 1) {
            prefetch_all(new);
            prefetch_all(records);
        }
        marks.clear();
        marks.resize(offspring.len.div_ceil(64), (0, 0));
        for intake in intakes {
            intake
                .of_job(*job)
                .0
                .iter()
                .for_each(|fresh| marks[fresh.place as usize / 64].0 |= 1 << (fresh.place % 64));
        }
        let count = marks.iter_mut().fold(0, |count, (word, before)| {
            *before = count;
            count + word.count_ones()
        }) as usize;
        for (rows, width) in [(&mut *keys, offspring.form.key), (&mut *states, offspring.form.state)] {
            (rows.width, rows.len) = (width, count);
            rows.words.resize(count * width, 0);
        }
        let mut origins = vec![Origin { parent: INITIAL, generated: 0, action: 0 }; count];
        offspring.form.fixed(
            #[inline(always)]
            |form| {
                for intake in intakes {
                    for record in intake.of_job(*job).1.chunks_exact(form.stride()) {
                        let (place, step) = form.origin(record);
                        let at = rank(marks, place);
                        keys.words[at * form.key..][..form.key].copy_from_slice(&record[..form.key]);
                        states.words[at * form.state..][..form.state]
                            .copy_from_slice(&record[form.key..][..form.state]);
                        origins[at] = Origin {
                            // `INITIAL` stays what it is.
                            parent: offspring.first.saturating_add(step.parent.into()),
                            generated: offspring.generated.saturating_add(step.generated),
                            action: step.action,
                        };
                    }
                }
            },
        );
        self.brood = Brood::of(origins);
    }
}
