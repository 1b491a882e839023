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

    /// The regions that hold the byte at `offset`, from the innermost out.
    fn around(&self, offset: usize) -> impl Iterator<Item = &Region> {
        let started = &self.regions[..self.regions.partition_point(|region| region.generated.start <= offset)];
        let chain = std::iter::successors(started.last(), |region| region.parent.map(|at| &self.regions[at]));
        chain.filter(move |region| region.generated.contains(&offset))
    }

    /// Text that runs from one part of a region to another stands for all between their sources. Any other text
    /// stands for the source of the smallest region that holds it.
    pub fn source(&self, range: Range<usize>) -> Option<Span> {
        let mut first = None;
        let mut around = self.around(range.start);
        let whole = loop {
            match around.next()? {
                region if range.end <= region.generated.end => break region,
                region => first = Some(region.source),
            }
        };
        let Some(from) = first.filter(|_| whole.generated != range) else { return Some(whole.source) };
        let last = self.around(range.end - 1).take_while(|region| range.start < region.generated.start).last();
        Some(last.filter(|to| from.start <= to.source.start).map_or(whole.source, |to| from.to(to.source)))
    }
}
