//! Groups of permutations of model values.

use std::sync::OnceLock;

use indexmap::IndexSet;
use itertools::Itertools;
use primed_value::symbolic::Symbolic;
use primed_value::{Atom, Attempt, Function, Kind, Value, deep, function, set, undefined};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// The most permutations that are ever listed, and the most values that may be permuted.
const LARGEST_LISTED: usize = 1 << 20;
const MOST_ATOMS: usize = u8::MAX as usize;

/// For each of a group's values by its number, the number of its image.
pub type Permutation = SmallVec<[u8; 16]>;

#[derive(Default)]
pub struct Group {
    /// The values that it moves, orbit by orbit.
    pub atoms: Vec<Atom>,
    /// For each of them, the number of the first of its orbit.
    pub orbits: Vec<u8>,
    pub generators: Vec<Permutation>,
    /// Whether it has every permutation within the orbits, as is usual. Only then need it never be listed.
    pub is_full: bool,
    elements: OnceLock<Option<Vec<Permutation>>>,
}

type Moves = Vec<(Atom, Atom)>;

fn add_generators(set: &Value, all: &mut Vec<Moves>) -> Attempt<()> {
    let wrong = || undefined("a symmetry must be a set of permutations of model values");
    let atom = |value: &Value| if let Value::Model(atom) = value { Ok(*atom) } else { Err(wrong()) };
    match Symbolic::of(set) {
        Some(Symbolic::Union(a, b)) => [a, b].into_iter().try_for_each(|part| deep(|| add_generators(part, all)))?,
        Some(Symbolic::Permutations(base)) => {
            let atoms = set::items(base)?.iter().map(atom).collect::<Attempt<Vec<_>>>()?;
            all.extend(atoms.iter().tuple_windows().map(|(a, b)| vec![(*a, *b), (*b, *a)]));
        }
        _ => {
            for generator in set::items(set)? {
                let entries = Function::of(generator).ok_or_else(wrong)?.entries();
                let mut moves = entries.map(|(from, to)| Ok((atom(&from)?, atom(&to)?))).collect::<Attempt<Moves>>()?;
                moves.retain(|(from, to)| from != to);
                if !moves.iter().map(|(_, to)| to).sorted().eq(moves.iter().map(|(from, _)| from)) {
                    return Err(wrong());
                }
                all.push(moves);
            }
        }
    }
    Ok(())
}

/// Puts the classes of two numbers together, and says whether they were apart. A class goes by its least number.
fn join(classes: &mut [u8], a: u8, b: u8) -> bool {
    let (a, b) = (classes[usize::from(a)], classes[usize::from(b)]);
    classes.iter_mut().filter(|class| **class == a.max(b)).for_each(|class| *class = a.min(b));
    a != b
}

impl Group {
    /// The group that a set of permutations generates.
    pub fn generated_by(set: &Value) -> Attempt<Self> {
        let mut moves = Vec::new();
        add_generators(set, &mut moves)?;
        let atoms: Vec<Atom> = moves.iter().flatten().map(|(from, _)| *from).sorted().dedup().collect();
        if atoms.len() > MOST_ATOMS {
            return Err(undefined(format!("the symmetry moves more than the limit of {MOST_ATOMS} values")));
        }
        let orbits = Self::over(atoms.clone(), &moves).orbits;
        let mut group = Self::over(orbits.into_iter().zip(atoms).sorted().map(|(_, atom)| atom).collect(), &moves);
        group.is_full = group.exchanges_within_orbits();
        if group.is_full {
            // Exchanges of neighbours are enough, and the fewest.
            let neighbours = (1..group.atoms.len()).filter(|at| group.orbits[at - 1] == group.orbits[*at]);
            let exchange = |at| {
                let mut exchange = group.identity();
                exchange.swap(at - 1, at);
                exchange
            };
            group.generators = neighbours.map(exchange).collect();
        } else {
            group.elements()?;
        }
        Ok(group)
    }

    fn over(atoms: Vec<Atom>, moves: &[Moves]) -> Self {
        let mut group = Self { orbits: (0..atoms.len() as u8).collect(), atoms, ..Self::default() };
        for moves in moves.iter().filter(|moves| !moves.is_empty()).sorted_by_key(|moves| moves.len()) {
            let mut generator = group.identity();
            for (from, to) in
                moves.iter().filter_map(|(from, to)| group.number(*from).zip(group.number(*to))).collect_vec()
            {
                generator[usize::from(from)] = to;
                join(&mut group.orbits, from, to);
            }
            group.generators.push(generator);
        }
        group
    }

    /// Whether it has the exchange of any two values of one orbit. With one exchange, it has all of its conjugates.
    fn exchanges_within_orbits(&self) -> bool {
        let moved = |generator: &Permutation| self.moves(generator).collect_tuple().map(|((a, b), _)| (a, b));
        let (mut pending, mut blocks) = (self.generators.iter().filter_map(moved).collect_vec(), self.identity());
        while let Some((a, b)) = pending.pop() {
            if join(&mut blocks, a, b) {
                pending.extend(
                    self.generators.iter().map(|generator| (generator[usize::from(a)], generator[usize::from(b)])),
                );
            }
        }
        blocks[..] == self.orbits
    }

    pub fn is_trivial(&self) -> bool {
        self.atoms.is_empty()
    }

    pub fn identity(&self) -> Permutation {
        (0..self.atoms.len() as u8).collect()
    }

    pub fn number(&self, atom: Atom) -> Option<u8> {
        self.atoms.iter().position(|own| *own == atom).map(|at| at as u8)
    }

    /// The numbers of the values that a permutation moves, each with that of its image.
    pub fn moves<'a>(&self, permutation: &'a Permutation) -> impl Iterator<Item = (u8, u8)> + 'a {
        (0..=u8::MAX).zip(permutation.iter().copied()).filter(|(from, to)| from != to)
    }

    /// Every permutation, the identity first.
    pub fn elements(&self) -> Attempt<&[Permutation]> {
        let list = || {
            let (mut all, mut needed) = (IndexSet::<_, FxBuildHasher>::from_iter([self.identity()]), Vec::new());
            for generator in &self.generators {
                if all.contains(generator) {
                    continue;
                }
                needed.push(generator);
                let mut at = 0;
                while let Some(known) = all.get_index(at).cloned() {
                    all.extend(
                        needed
                            .iter()
                            .map(|step| known.iter().map(|image| step[usize::from(*image)]).collect::<Permutation>()),
                    );
                    at = Some(at + 1).filter(|_| all.len() <= LARGEST_LISTED)?;
                }
            }
            Some(all.into_iter().collect())
        };
        self.elements.get_or_init(list).as_deref().ok_or_else(|| {
            undefined(format!(
                "this symmetry has to be gone through, and has more than the limit of {LARGEST_LISTED} permutations"
            ))
        })
    }

    pub fn permute(&self, value: &Value, permutation: &Permutation) -> Value {
        let all = |items: &[Value]| deep(|| items.iter().map(|item| self.permute(item, permutation)).collect_vec());
        match (value, value.flat().ok().and_then(Value::kind)) {
            (Value::Model(atom), _) if let Some(number) = self.number(*atom) => {
                Value::Model(self.atoms[usize::from(permutation[usize::from(number)])])
            }
            (_, Some(Kind::Set(items))) => Value::sorted_set(all(items).into_iter().sorted().collect_vec()),
            (_, Some(Kind::Seq(style, items))) => Kind::Seq(*style, all(items).into()).into(),
            (_, Some(Kind::Map(style, keys, items))) => {
                let entries = all(keys.keys()).into_iter().zip(all(items)).sorted_by(|a, b| a.0.cmp(&b.0));
                let (keys, items): (Vec<_>, Vec<_>) = entries.unzip();
                function::over(*style, &Value::sorted_set(keys), items)
            }
            (_, Some(Kind::Variant(tag, payload))) => Kind::Variant(*tag, self.permute(payload, permutation)).into(),
            _ => value.clone(),
        }
    }

    /// All the images of a value, unless they are more than `most`.
    pub fn orbit(&self, value: &Value, most: usize) -> Option<Vec<Value>> {
        let (mut all, mut at) = (IndexSet::<_, FxBuildHasher>::from_iter([value.clone()]), 0);
        while let Some(known) = all.get_index(at).cloned() {
            all.extend(self.generators.iter().map(|generator| self.permute(&known, generator)));
            at = Some(at + 1).filter(|_| all.len() <= most)?;
        }
        Some(all.into_iter().sorted().collect())
    }
}
