//! Symmetry: one image of a state that stands for all of them.
//!
//! 1. `signature` gives each permuted value a hash of the roles that it plays in the state.
//! 2. Sorting the values by that gives the permutation, as in Murphi.
//! 3. Values that tie are mostly interchangeable, which one exchange shows. Otherwise each is tried first in turn,
//!    and the signatures are refined by that choice, as in nauty. The least of the images is taken.
//! 4. `image` applies a permutation, by what differs from the last state.
//!
//! So the cost follows the number of values, and not the number of permutations.

pub mod image;
pub mod signature;

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use primed_value::{Attempt, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wide::u16x8;

use crate::group::Permutation;
use crate::layout::Owner;
use crate::pool::Ref;
use crate::{Packed, StateSpace};
use image::Images;
use signature::{Lanes, Signer, add, lane};

pub struct Canoniser {
    /// To clone it for each state would make all workers write to one count.
    space: Arc<StateSpace>,
    atoms: Vec<Ref>,
    signer: Signer,
    images: Images,
    /// The last state, with what each of its parts adds to the signatures, and the sum of that.
    state: Vec<u64>,
    parts: Vec<Lanes>,
    sum: Lanes,
    /// It takes the last state to its canonical image.
    sorting: Permutation,
    /// What is added by each code in the dictionary of a part, and by the element at each bit.
    of_codes: Vec<Vec<Option<Lanes>>>,
    of_members: Vec<Option<Lanes>>,
    /// Sets of permutations, and which of one set give a variable with these bits its least image.
    candidates: IndexSet<Rc<[u32]>, FxBuildHasher>,
    narrowed: FxHashMap<(usize, usize, SmallVec<[u64; 2]>), usize>,
    /// Whether hidden variables with these bits are changed by any permutation.
    moving: FxHashMap<SmallVec<[u64; 4]>, bool>,
}

/// The group's values in some order, in cells of those that have not been told apart.
#[derive(Clone)]
struct Partition {
    order: Permutation,
    /// For each place, where its cell starts.
    cells: Permutation,
}

impl Partition {
    /// Splits the cells by signatures.
    #[inline]
    fn split(&mut self, lanes: &Lanes) {
        let key =
            |(cell, atom): (&u8, &u8)| u32::from(*cell) << 24 | u32::from(lane(lanes, *atom)) << 8 | u32::from(*atom);
        let mut keys: SmallVec<[u32; 16]> = self.cells.iter().zip(&self.order).map(key).collect();
        keys.sort_unstable();
        let (order, cells) = (&mut self.order[..], &mut self.cells[..]);
        for (at, key) in keys.iter().enumerate() {
            order[at] = *key as u8;
            cells[at] = if at > 0 && keys[at - 1] >> 8 == key >> 8 { cells[at - 1] } else { at as u8 };
        }
    }

    fn tied(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().enumerate().filter(|(at, cell)| usize::from(**cell) != *at).map(|(at, _)| at)
    }

    /// The places of the first cell that has several values.
    fn first_tie(&self) -> Option<std::ops::Range<usize>> {
        let start = self.tied().next()? - 1;
        Some(start..start + self.cells.iter().filter(|cell| usize::from(**cell) == start).count())
    }

    /// For each value, something that the place has where it stands.
    fn by_value(&self, of_place: impl Fn(usize) -> u8) -> Permutation {
        let mut all = self.order.clone();
        self.order.iter().enumerate().for_each(|(at, atom)| all[usize::from(*atom)] = of_place(at));
        all
    }

    fn permutation(&self) -> Permutation {
        self.by_value(|at| at as u8)
    }
}

/// Makes this the permutation that sorts each orbit by signatures, unless two of those are equal.
#[inline]
fn sort_untied(orbits: &[u8], lanes: &[u16x8], permutation: &mut [u8]) -> bool {
    let (lanes, mut ties) = (bytemuck::cast_slice::<_, u16>(lanes), 0);
    for ((place, orbit), own) in permutation.iter_mut().zip(orbits).zip(lanes) {
        *place = *orbit;
        for (_, other) in orbits.iter().zip(lanes).skip(usize::from(*orbit)).take_while(|(other, _)| *other == orbit) {
            *place += u8::from(other < own);
            ties += usize::from(other == own);
        }
    }
    ties == orbits.len()
}

/// The order of states, in which trailing zeros play no part.
fn compare_states(a: &[u64], b: &[u64]) -> std::cmp::Ordering {
    let word = |state: &[u64], at: usize| state.get(at).copied().unwrap_or(0);
    (0..a.len().max(b.len()))
        .map(|at| word(a, at).cmp(&word(b, at)))
        .find(|order| order.is_ne())
        .unwrap_or(std::cmp::Ordering::Equal)
}

type Image = SmallVec<[u64; 16]>;

/// What a part or an element adds to the signatures of a state.
fn contribution(signer: &mut Signer, packed: &mut Packed, owner: Owner, code: u64) -> Attempt<Lanes> {
    let value = match owner.member.zip(packed.members(owner.shape)) {
        _ if code == 0 => return Ok(signer.zero()),
        Some((member, members)) => packed.codec.encode(&members.elements[usize::from(member)].0)?,
        None => packed.reference_of(owner.shape, code)?,
    };
    signer.of_part(packed, owner.shape, value)
}

impl Canoniser {
    pub fn new(packed: &Packed) -> Attempt<Self> {
        let group = &packed.space.group;
        let atoms =
            group.atoms.iter().map(|atom| packed.codec.encode(&Value::Model(*atom))).collect::<Attempt<Vec<_>>>()?;
        let signer = Signer::new(&atoms, &group.orbits);
        Ok(Self {
            space: packed.space.clone(),
            images: Images::new(atoms.clone()),
            state: vec![0; packed.capacity],
            parts: vec![signer.zero(); packed.shapes.len()],
            sum: signer.zero(),
            sorting: group.identity(),
            of_codes: vec![Vec::new(); packed.shapes.len()],
            of_members: vec![None; 64 * packed.capacity],
            candidates: IndexSet::default(),
            narrowed: FxHashMap::default(),
            moving: FxHashMap::default(),
            atoms,
            signer,
        })
    }

    fn sign(&mut self, packed: &mut Packed, state: &[u64]) -> Attempt<()> {
        let Self { signer, state: known, parts, sum, of_codes, of_members, .. } = self;
        packed.each_change(known, state, |packed, owner, position, code| {
            let part = owner.shape.0 as usize;
            if owner.member.is_some() {
                let lanes = match &mut of_members[position] {
                    Some(known) => known,
                    unknown => unknown.insert(contribution(signer, packed, owner, 1)?),
                };
                sum.iter_mut()
                    .zip(lanes)
                    .for_each(|(sum, lanes)| *sum = if code == 0 { *sum - *lanes } else { *sum + *lanes });
                return Ok(());
            }
            let mut replace = |new: &Lanes| {
                sum.iter_mut()
                    .zip(&mut parts[part])
                    .zip(new)
                    .for_each(|((sum, old), new)| *sum += *new - std::mem::replace(old, *new));
            };
            if let Some(Some(known)) = of_codes[part].get(code as usize) {
                replace(known);
                return Ok(());
            }
            let new = contribution(signer, packed, owner, code)?;
            replace(&new);
            if code < packed.space.tuning.dictionary as u64 {
                let known = &mut of_codes[part];
                known.resize(known.len().max(code as usize + 1), None);
                known[code as usize] = Some(new);
            }
            Ok(())
        })
    }

    /// Appends the image that stands for the orbit of a state. The state is as wide as the layout.
    pub fn canonical(&mut self, packed: &mut Packed, state: &[u64], key: &mut Vec<u64>) -> Attempt<()> {
        let bytes = packed.space.tuning.memo_bytes;
        self.signer.forget_past(bytes);
        self.images.forget_past(packed, bytes);
        self.sign(packed, state)?;
        let (group, mut least) = (&packed.space.group, None);
        if group.is_full {
            if sort_untied(&group.orbits, &self.sum, &mut self.sorting) {
                key.extend_from_slice(self.images.of_state(packed, state, &self.sorting)?);
                return Ok(());
            }
            let mut partition = Partition { order: group.identity(), cells: Permutation::from_slice(&group.orbits) };
            partition.split(&self.sum);
            self.settle_ties(packed, state, partition, &mut least)?;
        } else {
            self.try_listed(packed, state, &mut least)?;
        }
        key.extend(least.into_iter().flatten());
        Ok(())
    }

    fn settle_ties(
        &mut self,
        packed: &mut Packed,
        state: &[u64],
        mut partition: Partition,
        least: &mut Option<Image>,
    ) -> Attempt<()> {
        while let Some(cell) = partition.first_tie() {
            // One place for each class of values that can be exchanged without changing the state.
            let mut classes: SmallVec<[usize; 8]> = SmallVec::from_slice(&[cell.start]);
            for place in cell.clone().skip(1) {
                let mut is_known = false;
                for other in &classes {
                    // There are few exchanges, and each is applied by what differs from the last state.
                    let mut exchange = packed.space.group.identity();
                    exchange.swap(partition.order[place].into(), partition.order[*other].into());
                    is_known =
                        is_known || compare_states(self.images.of_state(packed, state, &exchange)?, state).is_eq();
                }
                classes.extend((!is_known).then_some(place));
            }
            if classes.len() > 1 {
                return classes.into_iter().try_for_each(|place| {
                    let mut chosen = partition.clone();
                    chosen.order.swap(cell.start, place);
                    chosen.cells[cell.start + 1..cell.end].fill(cell.start as u8 + 1);
                    if chosen.tied().count() + 1 >= packed.space.tuning.most_tied {
                        self.refine(packed, state, &mut chosen)?;
                    }
                    self.settle_ties(packed, state, chosen, least)
                });
            }
            cell.for_each(|at| partition.cells[at] = at as u8);
        }
        self.offer(packed, state, &partition.permutation(), least)
    }

    /// Keeps an image if it is the least so far.
    fn offer(
        &mut self,
        packed: &mut Packed,
        state: &[u64],
        permutation: &Permutation,
        least: &mut Option<Image>,
    ) -> Attempt<()> {
        let image = self.images.of_state(packed, state, permutation)?;
        if least.as_ref().is_none_or(|least| compare_states(image, least).is_lt()) {
            *least = Some(Image::from_slice(image));
            self.sorting.copy_from_slice(permutation);
        }
        Ok(())
    }

    /// The one that gave the last canonical image.
    pub fn permutation(&self) -> &Permutation {
        &self.sorting
    }

    /// Splits the cells by how their values stand to those of other cells, for as long as that tells more.
    #[cold]
    fn refine(&self, packed: &mut Packed, state: &[u64], partition: &mut Partition) -> Attempt<()> {
        loop {
            let mut signer = Signer::new(&self.atoms, &partition.by_value(|at| partition.cells[at]));
            let (mut sum, tied) = (signer.zero(), partition.tied().count());
            packed.each_change(&mut vec![0; packed.capacity], state, |packed, owner, _, code| {
                contribution(&mut signer, packed, owner, code).map(|lanes| add(&mut sum, &lanes))
            })?;
            partition.split(&sum);
            if [0, tied].contains(&partition.tied().count()) {
                return Ok(());
            }
        }
    }

    /// For a group that cannot sort its values at will: tries the permutations that come closest.
    fn try_listed(&mut self, packed: &mut Packed, state: &[u64], least: &mut Option<Image>) -> Attempt<()> {
        let moved = |permutation: &&Permutation| {
            let mut lanes = SmallVec::<[u16; 16]>::from_elem(0, permutation.len());
            permutation.iter().zip(0..).for_each(|(to, from)| lanes[usize::from(*to)] = lane(&self.sum, from));
            lanes
        };
        let closest = itertools::Itertools::min_set_by_key(self.space.group.elements()?.iter(), moved);
        let closest: Vec<Permutation> = closest.into_iter().cloned().collect();
        closest.iter().try_for_each(|permutation| self.offer(packed, state, permutation, least))
    }

    /// Whether a permutation may change one of these variables, which have the bits of the mask.
    pub fn may_move(&mut self, packed: &mut Packed, state: &[u64], variables: &[usize], mask: &[u64]) -> Attempt<bool> {
        let key: SmallVec<[u64; 4]> =
            state.iter().zip(mask).filter(|(_, mask)| **mask != 0).map(|(word, mask)| word & mask).collect();
        if let Some(known) = self.moving.get(&key) {
            return Ok(*known);
        }
        let (space, mut moves) = (&self.space, false);
        if 64 * self.moving.len() > space.tuning.memo_bytes {
            self.moving.clear();
        }
        for variable in variables {
            let value = packed.variable_in(state, *variable)?;
            let value = packed.codec.encode(&value)?;
            for generator in space.group.generators.iter().filter(|_| value.has_models()) {
                moves = moves || self.images.of_value(packed, value, generator)? != value;
            }
        }
        self.moving.insert(key, moves);
        Ok(moves)
    }

    /// The numbers of the permutations that give these variables their least values, one variable after another. This
    /// goes through the group, and is for a view, whose value on the least image is what counts.
    pub fn least_by_value(
        &mut self,
        packed: &mut Packed,
        state: &[u64],
        variables: impl Iterator<Item = usize>,
    ) -> Attempt<Rc<[u32]>> {
        let space = &self.space;
        let elements = space.group.elements()?;
        if self.candidates.is_empty() || 64 * self.narrowed.len() > space.tuning.memo_bytes {
            (self.candidates, self.narrowed) =
                (IndexSet::from_iter([(0..elements.len() as u32).collect()]), FxHashMap::default());
        }
        self.images.forget_past(packed, space.tuning.memo_bytes);
        let mut left = 0;
        for variable in variables {
            if self.candidates[left].len() == 1 {
                break;
            }
            let bits =
                packed.bits_of(variable).iter().map(|bits| state.get(bits.word as usize).unwrap_or(&0) & bits.mask);
            let key = (left, variable, bits.collect());
            if let Some(known) = self.narrowed.get(&key) {
                left = *known;
                continue;
            }
            let value = packed.variable_in(state, variable)?;
            let (value, mut images) = (packed.codec.encode(&value)?, Vec::new());
            for number in self.candidates[left].iter() {
                let image = self.images.of_value(packed, value, &elements[*number as usize])?;
                images.push((packed.codec.decode(image)?, *number));
            }
            let least = itertools::Itertools::min_set_by(images.iter(), |a, b| a.0.cmp(&b.0));
            left = self.candidates.insert_full(least.into_iter().map(|(_, number)| *number).collect()).0;
            self.narrowed.insert(key, left);
        }
        Ok(self.candidates[left].clone())
    }

    /// Under the permutation with this number.
    pub fn image(&mut self, packed: &mut Packed, state: &[u64], number: u32) -> Attempt<Vec<u64>> {
        Ok(self.images.of_state(packed, state, &self.space.group.elements()?[number as usize])?.to_vec())
    }
}
