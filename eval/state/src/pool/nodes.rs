//! The words of the nodes. They never move, so a worker reads them while others add more.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use super::reference::{ALIGNMENT, Ref};

/// A set holds its elements, and a scalar its length and bytes. The others hold pairs of a key and a value. Elements
/// and keys are in the order of their references, which is quicker to restore than that of their values.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum NodeKind {
    Set = 1,
    /// Also a record or a tuple.
    Function,
    Map,
    List,
    /// Its one key is the tag.
    Variant,
    Scalar,
    /// A scalar that is a model value.
    Model,
}

impl NodeKind {
    pub(super) fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar | Self::Model)
    }

    /// The first word of a node with so many more.
    fn header(self, length: usize) -> u32 {
        (length as u32) << KIND_BITS | self as u32
    }

    #[inline]
    pub(super) fn of_header(header: u32) -> Option<(Self, usize)> {
        Some((Self::from_repr(header % (1 << KIND_BITS))?, (header >> KIND_BITS) as usize))
    }
}

#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub kind: NodeKind,
    words: &'a [AtomicU32],
}

impl<'a> Stored<'a> {
    #[inline]
    pub fn words(self) -> impl ExactSizeIterator<Item = u32> + 'a {
        self.words.iter().map(|word| word.load(Ordering::Relaxed))
    }

    /// The keys with their values, or the elements with nothing.
    #[inline]
    pub fn entries(self) -> impl ExactSizeIterator<Item = (Ref, Ref)> + 'a {
        let (is_set, part) = (self.kind == NodeKind::Set, |word: &AtomicU32| Ref(word.load(Ordering::Relaxed)));
        self.words
            .chunks_exact(if is_set { 1 } else { 2 })
            .map(move |entry| (part(&entry[0]), entry.get(1).map_or(Ref::NOTHING, part)))
    }

    pub fn is_scalar(self) -> bool {
        self.kind.is_scalar()
    }
}

const KIND_BITS: u32 = 3;
const MOST_WORDS: usize = 1 << 27;
/// Each segment is as long as all before it.
const FIRST_SEGMENT_BITS: u32 = 14;
const SEGMENTS: usize = 33 - FIRST_SEGMENT_BITS as usize;

/// It has a cache line to itself, since it is written while what lies beside it is read.
#[derive(Default)]
#[repr(align(128))]
struct End(AtomicUsize);

#[derive(Default)]
pub(super) struct Nodes {
    /// A word that belongs to no node is zero.
    segments: [OnceLock<Box<[AtomicU32]>>; SEGMENTS],
    end: End,
}

/// The segment that has a word, and the position at which that starts.
#[inline]
fn segment_of(position: usize) -> (usize, usize) {
    let number = (usize::BITS - (position >> FIRST_SEGMENT_BITS).leading_zeros()) as usize;
    (number, ((1 << number) >> 1) << FIRST_SEGMENT_BITS)
}

fn segment_length(start: usize) -> usize {
    start.max(1 << FIRST_SEGMENT_BITS)
}

fn segment_end(position: usize) -> usize {
    let (_, start) = segment_of(position);
    start + segment_length(start)
}

/// The room that a node with these words takes.
pub(super) fn room_for(words: usize) -> usize {
    (1 + words).next_multiple_of(ALIGNMENT)
}

impl Nodes {
    /// The first word that has not been handed out.
    pub fn end(&self) -> usize {
        self.end.0.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn at(&self, position: usize) -> Option<Stored<'_>> {
        let (segment, start) = segment_of(position);
        let (header, rest) = self.segments.get(segment)?.get()?.get(position - start..)?.split_first()?;
        let (kind, length) = NodeKind::of_header(header.load(Ordering::Relaxed))?;
        Some(Stored { kind, words: rest.get(..length)? })
    }

    /// Hands out so many words, and as many of `spare` more as their segment has. They come after all others.
    pub fn allocate(&self, length: usize, spare: usize) -> Option<Range<usize>> {
        let fitting = |mut position: usize| loop {
            match segment_end(position) {
                end if position + length <= end => return position..end.min(position + length + spare),
                end => position = end,
            }
        };
        let claim = |end| Some(fitting(end).end).filter(|end| segment_of(end - 1).0 < SEGMENTS);
        let end = (length <= MOST_WORDS).then(|| self.end.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim));
        end?.ok().map(fitting).inspect(|room| self.reach_ahead(room))
    }

    /// The words from this one to the end of its segment.
    fn words_from(&self, position: usize) -> &[AtomicU32] {
        let (segment, start) = segment_of(position);
        let words =
            self.segments.get(segment).map(|it| it.get_or_init(|| bytemuck::zeroed_slice_box(segment_length(start))));
        words.map_or(&[], |words| &words[position - start..])
    }

    #[inline]
    pub fn write(&self, position: usize, kind: NodeKind, words: &[u32]) {
        let Some((header, rest)) = self.words_from(position).split_first() else { return };
        header.store(kind.header(words.len()), Ordering::Relaxed);
        rest.iter().zip(words).for_each(|(place, word)| place.store(*word, Ordering::Relaxed));
    }

    /// For a node that nobody has learnt of.
    #[cold]
    pub fn erase(&self, room: Range<usize>) {
        self.words_from(room.start).iter().take(room.len()).for_each(|place| place.store(0, Ordering::Relaxed));
    }

    /// The system may take milliseconds to give a huge page, and every worker would wait for the one at the end. So
    /// whoever passes a mark in a large pool asks for a page further on.
    fn reach_ahead(&self, room: &Range<usize>) {
        const MARK: usize = 1 << 18;
        const AHEAD: usize = 4 * MARK;
        if room.start / MARK != room.end / MARK && room.start >= 2 * AHEAD {
            // It is a write that changes nothing, since the word may be in use by now.
            let touch = |word: &AtomicU32| _ = word.compare_exchange(0, 0, Ordering::Relaxed, Ordering::Relaxed);
            self.words_from(room.end + AHEAD).first().into_iter().for_each(touch);
        }
    }

    /// Every node in order, each after its first word. None may be added meanwhile.
    ///
    /// Read back one after another, they have the same places. For that, room that no node has taken is given as a
    /// scalar which no value and no other such room has.
    pub fn to_words(&self) -> Vec<u32> {
        let (mut words, mut free, mut position) = (Vec::new(), 0, 0);
        while position < self.end() {
            let Some(node) = self.at(position) else {
                position += ALIGNMENT;
                continue;
            };
            while free < position {
                let length = position.min(segment_end(free)).min(free + MOST_WORDS) - free;
                words.extend([NodeKind::Scalar.header(length - 1), u32::MAX, (free / ALIGNMENT) as u32]);
                words.resize(words.len() + length - 3, 0);
                free += length;
            }
            words.push(node.kind.header(node.words.len()));
            words.extend(node.words());
            position += room_for(node.words.len());
            free = position;
        }
        words
    }
}
