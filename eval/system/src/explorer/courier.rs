//! Takes states to other processes, and to and from the checkpoints of several.

use primed_state::{Classifier, Grain, Portable, Receiver, Sender};
use primed_system::{Courier, Inbox, States, Successors};
use primed_value::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Explorer;
use crate::system::symbol_names;

/// Past this many bytes it forgets the variables that it has exported and imported.
const MOST_REMEMBERED: usize = 32 << 20;
const ENTRY_BYTES: usize = 96;

type Words = SmallVec<[u64; 2]>;

pub struct Carrier {
    portable: Portable,
    classifier: Option<Classifier>,
    /// The bits that decide a class, as of so many updates of the layout. `None` for a view that computes something.
    deciding: (Option<usize>, Option<Vec<u64>>),
    /// For each process.
    senders: Vec<Sender>,
    memory: Memory,
}

/// A variable has far fewer values than there are states, so the work for each value is remembered.
#[derive(Default)]
struct Memory {
    /// By variable and its bits.
    exported: FxHashMap<(usize, Words), Vec<u8>>,
    /// For each variable, the bits that a value sets in a state.
    imported: FxHashMap<usize, FxHashMap<Box<[u8]>, Words>>,
    size: usize,
}

impl Carrier {
    #[inline(always)]
    fn of<'a>(known: &'a mut Option<Carrier>, m: &primed_interp::Machine) -> &'a mut Self {
        known.get_or_insert_with(|| {
            let (classifier, deciding, senders, memory) = Default::default();
            Self {
                portable: Portable { symbols: symbol_names(&m.world).len() as u32 },
                classifier,
                deciding,
                senders,
                memory,
            }
        })
    }

    fn make_room(&mut self) {
        if self.memory.size > MOST_REMEMBERED {
            self.memory = Memory::default();
        }
    }
}

impl Courier for Explorer {
    fn classes(&mut self, states: &Successors, classes: &mut Vec<u64>) -> Option<()> {
        let (carrier, m) = (Carrier::of(&mut self.carrier, &self.m), &mut self.m);
        let steering = self.common.setup.steering.as_ref();
        if carrier.deciding.0.replace(m.packed.updates.len()) != Some(m.packed.updates.len()) {
            let mut mask = vec![if steering.is_some() { 0 } else { u64::MAX }; m.packed.width()];
            let bits = steering.iter().flat_map(|it| &it.parts).flat_map(|shape| &m.packed.shape(*shape).all_bits);
            bits.for_each(|bits| mask[bits.word as usize] |= bits.mask);
            carrier.deciding.1 = self.keys.project(&m.packed, &mut mask).then_some(mask);
        }
        let Some(mask) = &carrier.deciding.1 else {
            return states.iter().try_for_each(|(state, ..)| {
                carrier.portable.class(&self.keys.viewed(m, state)?, &[], None).map(|class| classes.push(class))
            });
        };
        let grain = steering.map_or(Grain::Anonymous, |steering| steering.grain);
        let classifier = carrier.classifier.get_or_insert_with(|| Classifier::new(&m.packed, carrier.portable, grain));
        classifier.classes(&mut m.packed, mask, states.iter().map(|(state, ..)| state), classes).ok()
    }

    fn send(&mut self, to: usize, states: States, bytes: &mut Vec<u8>) -> Option<()> {
        let carrier = Carrier::of(&mut self.carrier, &self.m);
        while carrier.senders.len() <= to {
            carrier.senders.push(Sender::new(carrier.portable));
        }
        carrier.senders[to].send(&mut self.m.packed, states, bytes).ok()
    }

    fn receive<'a>(&mut self, inbox: &'a mut Inbox, count: usize, bytes: &mut &[u8]) -> Option<States<'a>> {
        let receiver: &mut Receiver = inbox.get_or_insert_with(|| Box::new(Receiver::default())).downcast_mut()?;
        receiver.receive(&mut self.m.packed, count, bytes)
    }

    fn key(&mut self, state: &[u64]) -> Option<&[u64]> {
        self.keys.of(&mut self.m, state).ok()
    }

    fn export(&mut self, state: &[u64], bytes: &mut Vec<u8>) -> Option<()> {
        let (carrier, packed) = (Carrier::of(&mut self.carrier, &self.m), &mut self.m.packed);
        carrier.make_room();
        packed.sync().ok()?;
        for variable in 0..self.m.cur.values.len() {
            let bits = packed.bits_of(variable).iter();
            let key = (variable, bits.map(|bits| state.get(bits.word as usize).unwrap_or(&0) & bits.mask).collect());
            if !carrier.memory.exported.contains_key(&key) {
                let value =
                    packed.roots.get(variable)?.map_or(Ok(Value::Unset), |_| packed.variable_in(state, variable));
                let mut piece = Vec::new();
                carrier.portable.write(&value.ok()?, &mut piece)?;
                carrier.memory.size += ENTRY_BYTES + piece.len();
                carrier.memory.exported.insert(key.clone(), piece);
            }
            let piece = &carrier.memory.exported[&key];
            postcard::to_io(&piece.len(), &mut *bytes).ok()?;
            bytes.extend_from_slice(piece);
        }
        Some(())
    }

    fn import(&mut self, mut bytes: &[u8]) -> Option<Vec<u64>> {
        let (carrier, packed, mut state) = (Carrier::of(&mut self.carrier, &self.m), &mut self.m.packed, Vec::new());
        carrier.make_room();
        for variable in 0..Some(self.m.cur.values.len()).filter(|count| *count == packed.roots.len())? {
            let piece: &[u8];
            (piece, bytes) = postcard::take_from_bytes(bytes).ok()?;
            let known = carrier.memory.imported.entry(variable).or_default();
            if !known.contains_key(piece) {
                let (mut rest, mut words) = (piece, Vec::new());
                let value = carrier.portable.read(&mut rest).filter(|_| rest.is_empty())?;
                packed.repack(variable, &value, &mut words).ok()?;
                carrier.memory.size += ENTRY_BYTES + piece.len() + 8 * words.len();
                known.insert(piece.into(), words.into());
            }
            state.resize(packed.width(), 0);
            state.iter_mut().zip(&known[piece]).for_each(|(word, bits)| *word |= bits);
        }
        bytes.is_empty().then_some(state)
    }
}
