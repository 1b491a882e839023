//! From places in the translation back to the algorithm.

use std::ops::Range;

use primed_text::Span;

/// A stretch of the translation, and what it was made from.
#[derive(Debug)]
struct Region {
    generated: Range<usize>,
    source: Span,
    parent: Option<usize>,
}

/// Nested regions, each listed before those inside it.
#[derive(Debug, Default)]
pub struct SourceMap {
    regions: Vec<Region>,
    innermost: Option<usize>,
}

impl SourceMap {
    pub fn open(&mut self, offset: usize, source: Span) {
        let parent = self.innermost.replace(self.regions.len());
        self.regions.push(Region { generated: offset..offset, source, parent });
    }

    pub fn close(&mut self, offset: usize) {
        if let Some(region) = self.innermost.map(|at| &mut self.regions[at]) {
            (region.generated.end, self.innermost) = (offset, region.parent);
        }
    }

    /// The regions that hold the byte at `offset`, from the outermost in.
    fn around(&self, offset: usize) -> Vec<usize> {
        let last = self.regions.partition_point(|region| region.generated.start <= offset).checked_sub(1);
        let chain = std::iter::successors(last, |at| self.regions[*at].parent);
        let mut chain: Vec<usize> = chain.filter(|at| self.regions[*at].generated.contains(&offset)).collect();
        chain.reverse();
        chain
    }

    /// Text that runs from one part of a region to another stands for all between their sources. Any other text
    /// stands for the source of the smallest region that holds it.
    pub fn source(&self, range: Range<usize>) -> Option<Span> {
        let (first, last) = (self.around(range.start), self.around(range.end.saturating_sub(1).max(range.start)));
        let shared = first.iter().zip(&last).take_while(|(a, b)| a == b).count();
        let whole = &self.regions[*first.get(shared.checked_sub(1)?)?];
        let part = |chain: &[usize]| chain.get(shared).map(|at| self.regions[*at].source);
        Some(match (part(&first), part(&last)) {
            (Some(from), Some(to)) if whole.generated != range && from.start <= to.start => from.to(to),
            _ => whole.source,
        })
    }
}
