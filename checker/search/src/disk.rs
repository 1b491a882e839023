//! States that no longer fit in memory, in a file that has no name and goes when the process does.

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};

use primed_system::Rows;

#[derive(Clone, Copy)]
struct Block {
    first: u64,
    offset: u64,
    len: usize,
    width: usize,
}

pub(crate) struct Log {
    file: File,
    blocks: Vec<Block>,
    end: u64,
    len: u64,
    /// The blocks that were read last, since two cursors go through the file.
    recent: [(usize, Rows); 2],
}

impl Log {
    pub fn create(folder: &std::path::Path) -> Result<Self> {
        let recent = [(usize::MAX, Rows::default()), (usize::MAX, Rows::default())];
        Ok(Self { file: tempfile::tempfile_in(folder)?, blocks: Vec::new(), end: 0, len: 0, recent })
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub fn append(&mut self, rows: &Rows) -> Result<()> {
        if rows.len > 0 {
            self.file.seek(SeekFrom::Start(self.end))?;
            self.file.write_all(bytemuck::cast_slice(&rows.words))?;
            self.blocks.push(Block { first: self.len, offset: self.end, len: rows.len, width: rows.width });
            self.end += 8 * rows.words.len() as u64;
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
            rows.words.resize(block.len * block.width, 0);
            self.file.seek(SeekFrom::Start(block.offset))?;
            self.file.read_exact(bytemuck::cast_slice_mut(&mut rows.words))?;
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
