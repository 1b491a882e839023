//! States as words, borrowed and owned.

/// States of one width, back to back.
#[derive(Clone, Copy)]
pub struct States<'a> {
    pub words: &'a [u64],
    pub width: usize,
    pub count: usize,
}

impl<'a> States<'a> {
    pub fn one(words: &'a [u64]) -> Self {
        Self { words, width: words.len(), count: 1 }
    }

    #[inline(always)]
    pub fn get(self, at: usize) -> &'a [u64] {
        &self.words[at * self.width..][..self.width]
    }

    /// The same states with another width, copied to `words` if need be. What is cut off must be zero.
    pub fn widened(self, width: usize, words: &'a mut Vec<u64>) -> Self {
        if width == self.width {
            return self;
        }
        *words = self.iter().flat_map(|state| state.iter().chain(std::iter::repeat(&0)).take(width)).copied().collect();
        Self { words, width, ..self }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u64]> {
        (0..self.count).map(move |at| self.get(at))
    }
}
/// States of one width, back to back.
#[derive(Clone, Default)]
pub struct Rows {
    pub width: usize,
    pub len: usize,
    pub words: Vec<u64>,
}

impl Rows {
    #[inline(always)]
    pub fn states(&self) -> States<'_> {
        States { words: &self.words, width: self.width, count: self.len }
    }

    #[inline]
    pub fn get(&self, at: usize) -> &[u64] {
        self.states().get(at)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.states().iter()
    }

    #[inline(always)]
    pub fn push(&mut self, row: &[u64]) {
        if row.len() > self.width {
            self.widen(row.len());
        }
        self.len += 1;
        match row {
            [only] => self.words.push(*only),
            _ => self.words.extend_from_slice(row),
        }
        if row.len() < self.width {
            self.words.resize(self.len * self.width, 0);
        }
    }

    #[cold]
    pub fn widen(&mut self, width: usize) {
        let mut words = Vec::new();
        self.states().widened(width, &mut words);
        (self.words, self.width) = (words, width);
    }

    pub fn copy_from(&mut self, other: &Rows, range: std::ops::Range<usize>) {
        (self.width, self.len) = (other.width, range.len());
        self.words.clear();
        self.words.extend_from_slice(&other.words[range.start * other.width..range.end * other.width]);
    }
}

/// A state without its trailing zeros.
pub fn trimmed(state: &[u64]) -> &[u64] {
    &state[..state.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1)]
}
