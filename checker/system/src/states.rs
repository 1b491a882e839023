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

    pub fn slice(self, places: std::ops::Range<usize>) -> Self {
        Self { words: &self.words[places.start * self.width..places.end * self.width], count: places.len(), ..self }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u64]> {
        (0..self.count).map(move |at| self.get(at))
    }
}

/// Most states are so short that a call to copy them would cost more than the copy.
#[inline(always)]
pub(crate) fn append(words: &mut Vec<u64>, state: &[u64]) {
    match state.len() {
        0 => {}
        1 => words.push(state[0]),
        2 => words.extend_from_slice(&state[..2]),
        3 => words.extend_from_slice(&state[..3]),
        _ => words.extend_from_slice(state),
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
        self.widen(row.len());
        self.len += 1;
        append(&mut self.words, row);
        if row.len() < self.width {
            self.words.resize(self.len * self.width, 0);
        }
    }

    pub fn extend(&mut self, more: States) {
        if more.width != self.width {
            return more.iter().for_each(|row| self.push(row));
        }
        self.len += more.count;
        self.words.extend_from_slice(&more.words[..more.count * more.width]);
    }

    /// Makes the rows at least so wide.
    #[inline(always)]
    pub fn widen(&mut self, width: usize) {
        if width > self.width {
            self.pad(width);
        }
    }

    #[cold]
    fn pad(&mut self, width: usize) {
        let mut words = Vec::new();
        self.states().widened(width, &mut words);
        (self.words, self.width) = (words, width);
    }

    pub fn copy_from(&mut self, other: &Rows, range: std::ops::Range<usize>) {
        (self.width, self.len) = (other.width, range.len());
        self.words.clear();
        self.words.extend_from_slice(other.states().slice(range).words);
    }
}

/// A state without its trailing zeros.
pub fn trimmed(state: &[u64]) -> &[u64] {
    &state[..state.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1)]
}
