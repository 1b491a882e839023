//! A file of states in the order of their numbers.

use std::io::Result;
use std::path::Path;

use primed_system::Rows;

use super::Words;

/// States of one width that are read together.
#[derive(Clone, Copy)]
struct Block {
    first: u64,
    offset: u64,
    len: usize,
    width: usize,
}

pub(crate) struct Log {
    file: Words,
    blocks: Vec<Block>,
    block_states: usize,
    len: u64,
    /// The blocks that were read last, since two cursors go through the file.
    recent: [(usize, Rows); 2],
}

impl Log {
    pub fn create(folder: &Path, block_states: usize) -> Result<Self> {
        let recent = [(usize::MAX, Rows::default()), (usize::MAX, Rows::default())];
        Ok(Self { file: Words::create(folder)?, blocks: Vec::new(), block_states, len: 0, recent })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn width(&self) -> usize {
        self.blocks.iter().map(|block| block.width).max().unwrap_or(0)
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// What it keeps in memory.
    pub fn bytes(&self) -> usize {
        let recent: usize = self.recent.iter().map(|(_, rows)| 8 * rows.words.capacity()).sum();
        recent + self.blocks.capacity() * size_of::<Block>()
    }

    /// Two logs that are given as many states each time have the same blocks.
    pub fn append<'a>(&mut self, states: impl Iterator<Item = &'a [u64]>) -> Result<()> {
        let (mut states, mut rows) = (states.peekable(), Rows::default());
        while states.peek().is_some() {
            rows.words.clear();
            rows.len = 0;
            states.by_ref().take(self.block_states).for_each(|state| rows.push(state));
            let offset = self.file.len;
            self.file.append(&rows.words)?;
            self.blocks.push(Block { first: self.len, offset, len: rows.len, width: rows.width });
            self.len += rows.len as u64;
        }
        Ok(())
    }

    pub fn block(&mut self, number: usize) -> Result<&Rows> {
        if self.recent[0].0 != number {
            self.recent.swap(0, 1);
        }
        let (known, rows) = &mut self.recent[0];
        if *known != number {
            let block = self.blocks[number];
            (*known, rows.len, rows.width) = (usize::MAX, block.len, block.width);
            self.file.read(block.offset, block.len * block.width, &mut rows.words)?;
            *known = number;
        }
        Ok(rows)
    }

    /// The block that has a state, and the state's place in it.
    pub fn around(&mut self, state: u64) -> Result<(&Rows, usize)> {
        let number = self.blocks.partition_point(|block| block.first <= state) - 1;
        let at = (state - self.blocks[number].first) as usize;
        Ok((self.block(number)?, at))
    }
}
