//! Whether a reduction is worth its price, which is several times that of the steps that it leaves.

use primed_system::partitioned::Partitioned;
use primed_system::{Rows, trimmed};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::Tuning;
use crate::proviso::Proviso;

const STATES: usize = 192;
const LONGEST_WALK: usize = 64;

/// Takes a few random walks from the initial states. They are the same each time.
pub fn pays<P: Partitioned>(groups: P, worker: &mut P::Worker, initial: &Rows, tuning: Tuning) -> bool {
    let (mut proviso, mut rng) = (Proviso::new(groups, tuning.look_ahead), SmallRng::seed_from_u64(0));
    let (mut all, mut saved, mut state) = (0, 0, None);
    let mut any = |rows: &Rows| (rows.len > 0).then(|| trimmed(rows.get(rng.random_range(0..rows.len))).to_vec());
    for step in 0..STATES {
        let Some(own) = state.take().filter(|_| step % LONGEST_WALK != 0).or_else(|| any(initial)) else { break };
        let Some(successors) = proviso.stubborn.all(worker, &own) else { break };
        all += successors.len;
        saved += proviso.successors(worker, &own).map_or(0, |some| successors.len - some.len);
        state = any(&successors).filter(|next| proviso.stubborn.keeps(worker, next));
    }
    100 * saved >= tuning.least_saving * all.max(1)
}
