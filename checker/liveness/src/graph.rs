//! The state graph, in compressed rows, with each distinct set of labels stored once.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use primed_system::LabelledGraph;
use rustc_hash::FxHashMap;

use crate::paged::{Array, Claim, Room};

/// All that a formula can see of one position: the labels of a state and of an edge that leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Letter(pub u32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    pub to: u32,
    pub letter: Letter,
}

/// Edges grouped by their source.
pub(crate) struct Rows {
    starts: Array<usize>,
    pub edges: Array<Edge>,
}

impl Rows {
    pub fn new(room: &Arc<Room>, claim: Claim) -> Self {
        Self { starts: Array::new(room, claim), edges: Array::new(room, claim) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn start_row(&mut self) {
        self.starts.push(self.edges.len());
    }

    /// Where the edges from a source are.
    #[inline]
    pub fn places(&self, source: u32) -> Range<usize> {
        let mut starts = self.starts.items(source as usize..self.len());
        starts.next().unwrap_or(self.edges.len())..starts.next().unwrap_or(self.edges.len())
    }

    #[inline]
    pub fn row(&self, source: u32) -> impl Iterator<Item = Edge> + Clone {
        self.edges.items(self.places(source))
    }
}

struct LabelSets {
    words: usize,
    sets: Vec<Arc<[u64]>>,
    ids: FxHashMap<Arc<[u64]>, u32>,
}

impl LabelSets {
    fn new(labels: usize) -> Self {
        Self { words: labels.div_ceil(64), sets: Vec::new(), ids: FxHashMap::default() }
    }

    fn intern(&mut self, labels: &[u64]) -> u32 {
        let labels = &labels[..labels.len().min(self.words)];
        if let Some(&id) = self.ids.get(labels) {
            return id;
        }
        let (id, set) = (self.sets.len() as u32, Arc::<[u64]>::from(labels));
        self.sets.push(set.clone());
        self.ids.insert(set, id);
        id
    }

    fn has(&self, set: u32, label: u32) -> bool {
        self.sets[set as usize].get(label as usize / 64).is_some_and(|word| word >> (label % 64) & 1 == 1)
    }

    fn members(&self, set: u32) -> impl Iterator<Item = usize> {
        self.sets[set as usize].iter().enumerate().flat_map(|(at, word)| {
            let rests = std::iter::successors(Some(*word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|rest| *rest != 0).map(move |rest| 64 * at + rest.trailing_zeros() as usize)
        })
    }

    fn bytes(&self) -> usize {
        let reference_counts = 2 * size_of::<usize>();
        self.sets.len() * (self.words * size_of::<u64>() + reference_counts)
            + self.sets.capacity() * size_of::<Arc<[u64]>>()
            + self.ids.capacity() * size_of::<(Arc<[u64]>, u32)>()
    }
}

/// A graph whose states and edges carry sets of labels. A set is a bitset: label `n` is bit `n % 64` of word `n / 64`.
///
/// A state may have several edges to one target. Of those to itself, the first is its stuttering step.
pub struct Graph {
    pub(crate) room: Arc<Room>,
    initial: u32,
    state_sets: LabelSets,
    step_sets: LabelSets,
    /// The label set of each state.
    states: Array<u32>,
    /// That of the state added last.
    last_set: u32,
    rows: Rows,
    /// The state label set and the step label set of each letter.
    letters: Vec<(u32, u32)>,
    letter_ids: FxHashMap<(u32, u32), Letter>,
}

impl Graph {
    /// An empty graph, in which states `0..initial` will be the initial ones.
    pub fn new(state_labels: usize, step_labels: usize, initial: u32, room: &Arc<Room>) -> Self {
        Self {
            room: room.clone(),
            initial,
            state_sets: LabelSets::new(state_labels),
            step_sets: LabelSets::new(step_labels),
            states: Array::new(room, Claim::Graph),
            last_set: 0,
            rows: Rows::new(room, Claim::Graph),
            letters: Vec::new(),
            letter_ids: FxHashMap::default(),
        }
    }

    /// What it takes, in memory and on disk.
    pub fn bytes(&self) -> usize {
        self.len() * (size_of::<u32>() + size_of::<usize>())
            + self.rows.edges.len() * size_of::<Edge>()
            + self.label_bytes()
    }

    /// The part of that which cannot go to disk.
    fn label_bytes(&self) -> usize {
        self.state_sets.bytes()
            + self.step_sets.bytes()
            + self.letters.capacity() * size_of::<(u32, u32)>()
            + self.letter_ids.capacity() * size_of::<((u32, u32), Letter)>()
    }

    /// The number of states.
    #[inline]
    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn initial_states(&self) -> Range<u32> {
        0..self.initial.min(self.len() as u32)
    }

    #[inline]
    pub(crate) fn edges(&self, state: u32) -> impl Iterator<Item = Edge> + Clone {
        self.rows.row(state).filter(|edge| (edge.to as usize) < self.len())
    }

    pub(crate) fn letter_between(&self, from: u32, to: u32) -> Option<Letter> {
        self.rows.row(from).find(|edge| edge.to == to).map(|edge| edge.letter)
    }

    /// The state labels and the step labels of each letter.
    pub(crate) fn letters(&self) -> impl ExactSizeIterator<Item = [impl Iterator<Item = usize>; 2]> {
        self.letters.iter().map(|(state, step)| [self.state_sets.members(*state), self.step_sets.members(*step)])
    }

    pub fn state_has(&self, state: u32, label: u32) -> bool {
        self.state_sets.has(self.states.get(state as usize), label)
    }

    pub(crate) fn has_state_label(&self, letter: Letter, label: u32) -> bool {
        self.state_sets.has(self.letters[letter.0 as usize].0, label)
    }

    /// The step labels of a letter, as they were given.
    pub(crate) fn step_words(&self, letter: Letter) -> &[u64] {
        &self.step_sets.sets[self.letters[letter.0 as usize].1 as usize]
    }

    pub(crate) fn has_step_label(&self, letter: Letter, label: u32) -> bool {
        self.step_sets.has(self.letters[letter.0 as usize].1, label)
    }
}

impl LabelledGraph for Graph {
    fn states(&self) -> u64 {
        self.len() as u64
    }

    fn add_state(&mut self, labels: &[u64]) {
        self.last_set = self.state_sets.intern(labels);
        self.states.push(self.last_set);
        self.rows.start_row();
    }

    fn add_edge(&mut self, to: u32, labels: &[u64]) {
        let sets = (self.last_set, self.step_sets.intern(labels));
        let letter = *self.letter_ids.entry(sets).or_insert_with(|| {
            self.letters.push(sets);
            Letter(self.letters.len() as u32 - 1)
        });
        self.rows.edges.push(Edge { to, letter });
    }

    fn retarget(&mut self, first: u64, target: &mut dyn FnMut(u32) -> u32) {
        let start = if first < self.states() { self.rows.places(first as u32).start } else { self.rows.edges.len() };
        for at in start..self.rows.edges.len() {
            let edge = self.rows.edges.get(at);
            self.rows.edges.set(at, Edge { to: target(edge.to), ..edge });
        }
    }

    fn fixed_bytes(&self) -> io::Result<usize> {
        self.room.failure().map_or(Ok(self.label_bytes()), |kind| Err(kind.into()))
    }
}
