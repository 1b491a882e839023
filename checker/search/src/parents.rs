//! The parent of each state, in two bits a state.
//!
//! States are numbered in the order of their parents. So it is enough to write a one for each state, and a zero
//! each time the parent moves on.

#[derive(Default)]
pub(crate) struct Parents {
    pub words: Vec<u64>,
    /// Of states that are not initial.
    pub len: u64,
}

impl Parents {
    #[inline]
    pub fn push(&mut self, parent: u64) {
        let position = (self.len + parent) as usize;
        if position / 64 >= self.words.len() {
            self.words.resize(position / 64 + 1, 0);
        }
        self.words[position / 64] |= 1 << (position % 64);
        self.len += 1;
    }

    /// The states from an initial one to `state`.
    pub fn path(&self, mut state: u64, initial: u64) -> Vec<u64> {
        let mut path = vec![state];
        let (mut at, mut ones_before) = (self.words.len(), self.len);
        while let Some(rank) = state.checked_sub(initial) {
            while ones_before > rank && at > 0 {
                at -= 1;
                ones_before -= u64::from(self.words[at].count_ones());
            }
            let word = (ones_before..rank).fold(self.words[at], |word, _| word & word.wrapping_sub(1));
            // Only a forged checkpoint has too few ones, and the trace that it gives is not confirmed.
            let parent = (64 * at as u64 + u64::from(word.trailing_zeros())).saturating_sub(rank);
            if parent >= state {
                break;
            }
            state = parent;
            path.push(state);
        }
        path.reverse();
        path
    }
}
