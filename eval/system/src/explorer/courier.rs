//! Takes states to and from the form in which they travel, a variable at a time.
//!
//! A variable has far fewer values than there are states, so the work for each value is remembered.

use std::ops::Range;

use primed_state::Portable;
use primed_system::{Courier, Position, Successors, Worker};
use primed_value::order::mix;
use primed_value::{Atom, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Explorer;

/// Past this many bytes it forgets what it has worked out.
pub const CARRIER_BYTES: usize = 32 << 20;
const ENTRY_BYTES: usize = 96;

type Words = SmallVec<[u64; 2]>;

#[derive(Clone)]
struct Parcel {
    class: u64,
    /// In `Memory::bytes`.
    bytes: Range<usize>,
}

#[derive(Default)]
struct Memory {
    /// By variable and its bits.
    outgoing: FxHashMap<(usize, Words), Parcel>,
    bytes: Vec<u8>,
    /// For each variable, the bits that it sets in a state.
    incoming: Vec<FxHashMap<Box<[u8]>, Words>>,
    size: usize,
}

pub struct Carrier {
    explorer: Explorer,
    portable: Portable,
    /// The model values that the symmetry moves.
    moved: Vec<Atom>,
    variables: usize,
    memory: Memory,
}

impl Carrier {
    pub fn new(explorer: Explorer, portable: Portable) -> Self {
        let moved = explorer.common.space.group.atoms.clone();
        let variables = explorer.m.world.model.program.variables.len();
        Self { explorer, portable, moved, variables, memory: Memory::default() }
    }

    fn make_room(&mut self) {
        if self.memory.size > CARRIER_BYTES {
            self.memory = Memory::default();
        }
    }

    fn pieces(&mut self, state: &[u64], mut take: impl FnMut(u64, &[u8])) -> Option<()> {
        self.make_room();
        let (packed, memory) = (&mut self.explorer.m.packed, &mut self.memory);
        for variable in 0..self.variables {
            let bits = packed.bits_of(variable).iter();
            let key = (variable, bits.map(|bits| state.get(bits.word as usize).unwrap_or(&0) & bits.mask).collect());
            let piece = match memory.outgoing.get(&key) {
                Some(piece) => piece.clone(),
                None => {
                    let value = &match packed.roots.get(variable)? {
                        Some(_) => packed.variable_in(state, variable).ok()?,
                        None => Value::Unset,
                    };
                    let start = memory.bytes.len();
                    self.portable.write(value, &mut memory.bytes)?;
                    let piece =
                        Parcel { class: self.portable.class(value, &self.moved)?, bytes: start..memory.bytes.len() };
                    memory.size += ENTRY_BYTES + piece.bytes.len();
                    memory.outgoing.insert(key, piece.clone());
                    piece
                }
            };
            take(piece.class, &memory.bytes[piece.bytes]);
        }
        Some(())
    }

    fn value(&self, mut piece: &[u8]) -> Option<Value> {
        self.portable.read(&mut piece).filter(|_| piece.is_empty())
    }

    /// The values of an exported state.
    pub fn values(&self, mut bytes: &[u8]) -> Option<Vec<Value>> {
        (0..self.variables).map(|_| self.value(next_piece(&mut bytes)?)).collect()
    }
}

fn next_piece<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let piece;
    (piece, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(piece)
}

impl Courier for Carrier {
    fn begin(&mut self, level: u64) {
        self.explorer.begin(Position { level, ..Position::default() });
    }

    fn class(&mut self, state: &[u64]) -> Option<u64> {
        if self.explorer.m.world.model.view.is_some() {
            return self.portable.class(&self.explorer.keys.viewed(&mut self.explorer.m, state)?, &[]);
        }

        let mut sum = 0;
        self.pieces(state, |class, _| sum = mix(sum, class)).map(|()| sum)
    }

    fn export(&mut self, state: &[u64], bytes: &mut Vec<u8>) -> Option<()> {
        self.pieces(state, |_, piece| {
            // Writing to a vector cannot fail.
            drop(postcard::to_io(&piece.len(), &mut *bytes));
            bytes.extend_from_slice(piece);
        })
    }

    fn import(&mut self, mut bytes: &[u8], to: &mut Successors) -> Option<()> {
        self.make_room();
        self.memory.incoming.resize_with(self.variables, FxHashMap::default);
        let mut state = SmallVec::<[u64; 8]>::new();
        let mut set = |words: &[u64]| {
            state.resize(state.len().max(words.len()), 0);
            state.iter_mut().zip(words).for_each(|(word, bits)| *word |= bits);
        };
        for variable in 0..self.variables {
            let piece = next_piece(&mut bytes)?;
            if let Some(words) = self.memory.incoming[variable].get(piece) {
                set(words);
                continue;
            }
            let (value, mut words) = (self.value(piece)?, Vec::new());
            self.explorer.m.packed.repack(variable, &value, &mut words).ok()?;
            set(&words);
            self.memory.size += ENTRY_BYTES + piece.len() + 8 * words.len();
            self.memory.incoming[variable].insert(piece.into(), words.into());
        }
        state.resize(self.explorer.m.packed.width(), 0);
        self.explorer.add(&state, None, 0, to).ok().filter(|()| bytes.is_empty())
    }
}
