//! Holzmann's bitstate hashing: a few bits for each state, which may hide one that is new.

pub(crate) struct Bitstate {
    words: Vec<u64>,
    ones: u64,
    /// How many states are likely to have been hidden.
    pub missed: f64,
}

impl Bitstate {
    const PROBES: u64 = 3;

    pub fn new(bytes: usize) -> Self {
        Self { words: vec![0; (bytes / 8).max(1)], ones: 0, missed: 0.0 }
    }

    pub fn bytes(&self) -> usize {
        8 * self.words.len()
    }

    pub fn is_new(&mut self, hash: u64) -> bool {
        let bits = 64 * self.words.len() as u64;
        let before = self.ones;
        let stride = hash.rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
        for probe in 0..Self::PROBES {
            let bit = ((u128::from(hash.wrapping_add(stride.wrapping_mul(probe))) * u128::from(bits)) >> 64) as usize;
            self.ones += !self.words[bit / 64] >> (bit % 64) & 1;
            self.words[bit / 64] |= 1 << (bit % 64);
        }
        if self.ones > before {
            let hidden = (before as f64 / bits as f64).powi(Self::PROBES as i32);
            self.missed += hidden / (1.0 - hidden);
        }
        self.ones > before
    }
}
