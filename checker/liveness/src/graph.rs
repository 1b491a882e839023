//! The state graph, in compressed rows, with each distinct set of labels stored once.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// All that a formula can see of one position: the labels of a state and of an edge that leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Letter(pub u32);

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub to: u32,
    pub letter: Letter,
}

/// Edges grouped by their source.
#[derive(Default)]
pub(crate) struct Rows {
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Rows {
    #[inline]
    pub fn start_row(&mut self) {
        self.starts.push(self.edges.len());
    }

    #[inline]
    pub fn push(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    #[inline]
    pub fn row(&self, source: u32) -> &[Edge] {
        let end = self.starts.get(source as usize + 1).copied().unwrap_or(self.edges.len());
        &self.edges[self.starts[source as usize]..end]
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
pub struct Graph {
    initial: u32,
    state_sets: LabelSets,
    step_sets: LabelSets,
    /// The label set of each state.
    states: Vec<u32>,
    rows: Rows,
    /// The state label set and the step label set of each letter.
    letters: Vec<(u32, u32)>,
    letter_ids: FxHashMap<(u32, u32), Letter>,
}

impl Graph {
    /// An empty graph, in which states `0..initial` will be the initial ones.
    pub fn new(state_labels: usize, step_labels: usize, initial: u32) -> Self {
        Self {
            initial,
            state_sets: LabelSets::new(state_labels),
            step_sets: LabelSets::new(step_labels),
            states: Vec::new(),
            rows: Rows::default(),
            letters: Vec::new(),
            letter_ids: FxHashMap::default(),
        }
    }

    /// Adds the state with the next id.
    pub fn add_state(&mut self, labels: &[u64]) {
        self.states.push(self.state_sets.intern(labels));
        self.rows.start_row();
    }

    /// Adds an edge from the state added last; `to` may be added later. A state has at most one edge to each target.
    pub fn add_edge(&mut self, to: u32, labels: &[u64]) {
        let Some(&state_set) = self.states.last() else { return };
        let sets = (state_set, self.step_sets.intern(labels));
        let letter = *self.letter_ids.entry(sets).or_insert_with(|| {
            self.letters.push(sets);
            Letter(self.letters.len() as u32 - 1)
        });
        self.rows.push(Edge { to, letter });
    }

    /// The memory that the graph holds.
    pub fn bytes(&self) -> usize {
        self.state_sets.bytes()
            + self.step_sets.bytes()
            + self.states.capacity() * size_of::<u32>()
            + self.rows.starts.capacity() * size_of::<usize>()
            + self.rows.edges.capacity() * size_of::<Edge>()
            + self.letters.capacity() * size_of::<(u32, u32)>()
            + self.letter_ids.capacity() * size_of::<((u32, u32), Letter)>()
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// No rows, with room for as many as the graph has.
    pub(crate) fn room_for_rows(&self) -> Rows {
        Rows { starts: Vec::with_capacity(self.len()), edges: Vec::with_capacity(self.rows.edges.len()) }
    }

    pub(crate) fn initial_states(&self) -> std::ops::Range<u32> {
        0..self.initial.min(self.len() as u32)
    }

    pub(crate) fn edges(&self, state: u32) -> impl Iterator<Item = Edge> {
        self.rows.row(state).iter().copied().filter(|edge| (edge.to as usize) < self.len())
    }

    pub(crate) fn letter_between(&self, from: u32, to: u32) -> Option<Letter> {
        self.rows.row(from).iter().find(|edge| edge.to == to).map(|edge| edge.letter)
    }

    /// The state labels and the step labels of each letter.
    pub(crate) fn letters(&self) -> impl ExactSizeIterator<Item = [impl Iterator<Item = usize>; 2]> {
        self.letters.iter().map(|(state, step)| [self.state_sets.members(*state), self.step_sets.members(*step)])
    }

    pub(crate) fn state_has(&self, state: u32, label: u32) -> bool {
        self.state_sets.has(self.states[state as usize], label)
    }

    pub(crate) fn has_state_label(&self, letter: Letter, label: u32) -> bool {
        self.state_sets.has(self.letters[letter.0 as usize].0, label)
    }

    pub(crate) fn has_step_label(&self, letter: Letter, label: u32) -> bool {
        self.step_sets.has(self.letters[letter.0 as usize].1, label)
    }
}

impl primed_system::LabelledGraph for Graph {
    fn add_state(&mut self, labels: &[u64]) {
        Graph::add_state(self, labels);
    }

    fn add_edge(&mut self, to: u32, labels: &[u64]) {
        Graph::add_edge(self, to, labels);
    }

    fn bytes(&self) -> usize {
        Graph::bytes(self)
    }
}
