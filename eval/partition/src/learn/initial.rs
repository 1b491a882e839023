//! The candidates for initial states, as independent choices.

use primed_explorer::{Flaw, Ruling, Split, Steps, list_whole};
use primed_interp::{Detail, Machine, Term};
use primed_state::Catalogue;
use primed_system::Seeds;
use primed_system::relational::Cube;
use primed_value::symbolic::Symbolic;
use primed_value::{Attempt, Function, Problem, ShapeId, Value, listing};

type Choices = Vec<Vec<Cube>>;

/// Also gives what the initial predicate asks of them.
pub fn candidates(
    m: &mut Machine,
    catalogue: &mut Catalogue,
    steps: &Steps,
    room: usize,
) -> Ruling<(Choices, Option<Term>)> {
    let span = steps.init.bare().span;
    let listed = Split::of(m, steps).and_then(|mut split| {
        let products = split.set_aside_products(m);
        Some((split.list(m, span, room)?, products, split.filter))
    });
    let (seeds, products, filter) = match listed {
        Some(listed) => listed,
        None => match list_whole(m, steps, Detail::Traced, room) {
            (whole, None) => (Seeds::from(whole), Vec::new(), None),
            (_, Some(flaw)) => return Err(flaw),
        },
    };
    let choices = m.packed.widen_constants().and_then(|()| {
        let cubes = |rows: &primed_system::Rows| rows.iter().map(|row| catalogue.codes(&m.packed, row, row)).collect();
        let mut choices: Choices = seeds.factors().map(cubes).collect();
        for (variable, set) in products.iter().filter(|_| seeds.count() > 0) {
            if let Some(root) = m.packed.roots[*variable] {
                spread(m, catalogue, (root, set), room, &mut choices)?;
            }
        }
        catalogue.follow(&m.packed);
        Ok(choices)
    });
    Ok((m.locate(choices, span).map_err(|_| Flaw::of(m))?, filter))
}

/// Adds the choices that give a shape any element of a set. A set of functions is a choice for each key.
fn spread(
    m: &mut Machine,
    catalogue: &mut Catalogue,
    (shape, set): (ShapeId, &Value),
    room: usize,
    choices: &mut Choices,
) -> Attempt<()> {
    let entries: Option<Vec<(Value, Value)>> = match Symbolic::of(set) {
        Some(Symbolic::Functions(_, keys, range)) => {
            Some(listing::elements(keys)?.map(|key| (key, range.clone())).collect())
        }
        Some(Symbolic::Shaped(like, sets)) => Function::of(like)
            .map(|like| sets.iter().enumerate().map(|(at, set)| (like.key(at), set.clone())).collect()),
        Some(Symbolic::Subsets(base, None)) => {
            let bits = listing::elements(base)?.map(|element| m.packed.bit_for(shape, &element));
            if let Some(bits) = bits.collect::<Attempt<Option<Vec<_>>>>()? {
                let parts = bits.into_iter().map(|bit| catalogue.part_of_bit(&m.packed, bit));
                choices.extend(parts.map(|part| vec![vec![(part, 0)], vec![(part, 1)]]));
                return Ok(());
            }
            None
        }
        _ => None,
    };
    if let Some((entries, parts)) = entries.zip(m.packed.fixed_keys(shape))
        && entries.iter().map(|entry| &entry.0).eq(parts.iter().map(|part| &part.0))
    {
        return entries
            .iter()
            .zip(parts)
            .try_for_each(|(entry, part)| spread(m, catalogue, (part.1, &entry.1), room, choices));
    }
    let mut cubes = Vec::new();
    for element in listing::elements(set)? {
        cubes.push(catalogue.writes(&mut m.packed, &[(shape, element)])?);
        if cubes.len() * (8 * cubes[0].len() + 128) > room {
            return Err(Box::new(Problem::TooManyInitialStates));
        }
    }
    choices.push(cubes);
    Ok(())
}
