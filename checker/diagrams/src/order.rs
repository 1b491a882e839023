//! Orders of the parts in which diagrams may be small.
//!
//! A diagram is about as wide at a level as the parts above it, which matter below it, have values. So parts that
//! one group touches should be close, and one that many groups touch may as well be at an end.

use std::collections::BTreeSet;

/// The parts that share a group with each part.
struct Graph(Vec<Vec<usize>>);

impl Graph {
    fn of(parts: usize, footprints: &[Vec<u32>]) -> Self {
        // A group that touches nearly everything, such as a guard on all processes, tells no order from another.
        let mut sizes: Vec<usize> = footprints.iter().map(Vec::len).filter(|size| *size > 1).collect();
        sizes.sort_unstable();
        let widest = sizes.get(sizes.len() / 2).map_or(0, |median| 3 * median);
        let mut neighbours = vec![BTreeSet::new(); parts];
        let narrow: BTreeSet<&Vec<u32>> = footprints.iter().filter(|parts| parts.len() <= widest).collect();
        for touched in narrow {
            for part in touched {
                neighbours[*part as usize].extend(touched.iter().filter(|other| *other != part).map(|at| *at as usize));
            }
        }
        Self(neighbours.into_iter().map(Vec::from_iter).collect())
    }

    /// The sum over the levels of the parts on one side that have a neighbour on the other, for the better side.
    fn separation(&self, order: &[u32]) -> usize {
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, part)| positions[*part as usize] = position);
        let mut open = vec![[0, 0]; order.len()];
        for (neighbours, own) in self.0.iter().zip(&positions) {
            let (first, last) = neighbours
                .iter()
                .fold((*own, *own), |(first, last), other| (first.min(positions[*other]), last.max(positions[*other])));
            open[*own..last].iter_mut().for_each(|open| open[0] += 1);
            open[first..*own].iter_mut().for_each(|open| open[1] += 1);
        }
        open.into_iter().map(|[above, below]: [usize; 2]| above.min(below)).sum()
    }

    /// Takes next the part that does most to finish those that are placed, from a part with the fewest neighbours.
    fn greedy(&self) -> Vec<u32> {
        let mut left: BTreeSet<usize> = (0..self.0.len()).collect();
        let mut unplaced: Vec<usize> = self.0.iter().map(Vec::len).collect();
        let (mut order, mut gains) = (Vec::new(), vec![0.0f64; self.0.len()]);
        let share = |unplaced: usize| if unplaced == 0 { 0.0 } else { 1.0 / unplaced as f64 };
        while let Some(part) =
            left.iter().copied().min_by(|a, b| gains[*b].total_cmp(&gains[*a]).then(unplaced[*a].cmp(&unplaced[*b])))
        {
            left.remove(&part);
            order.push(part as u32);
            for &neighbour in &self.0[part] {
                gains[neighbour] += share(unplaced[part]);
                unplaced[neighbour] -= 1;
                if !left.contains(&neighbour) {
                    let more = share(unplaced[neighbour]) - share(unplaced[neighbour] + 1);
                    self.0[neighbour].iter().for_each(|other| gains[*other] += more);
                }
            }
        }
        order
    }

    /// The shared parts, and then each process. A part without an owner joins its neighbours if they are of few.
    fn by_process(&self, owners: &[Option<u32>]) -> Vec<u32> {
        let processes = owners.iter().flatten().collect::<BTreeSet<_>>().len();
        let adopted = |part: usize| {
            let near: BTreeSet<u32> = self.0[part].iter().filter_map(|other| owners[*other]).collect();
            near.first().copied().filter(|_| near.len() <= 2 && near.len() < processes)
        };
        let mut order: Vec<u32> = (0..owners.len() as u32).collect();
        order.sort_by_cached_key(|part| owners[*part as usize].or_else(|| adopted(*part as usize)));
        order
    }
}

/// The most promising first. Each comes in both directions.
pub fn candidates(owners: &[Option<u32>], footprints: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let graph = Graph::of(owners.len(), footprints);
    let mut orders = vec![graph.by_process(owners), graph.greedy()];
    orders.sort_by_cached_key(|order| graph.separation(order));
    orders.dedup();
    orders.into_iter().flat_map(|order| [order.iter().rev().copied().collect(), order]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipeline_is_laid_out_from_one_end() {
        let stages = [4, 0, 6, 2, 5, 1, 3];
        let footprints: Vec<Vec<u32>> = stages.windows(2).map(<[u32]>::to_vec).collect();
        assert!(candidates(&[None; 7], &footprints)[..2].contains(&stages.to_vec()));
    }

    #[test]
    fn the_parts_of_a_process_stay_together_though_each_touches_a_shared_one() {
        let process = |at: u32| [vec![at, 10 + at], vec![at, 20], vec![10 + at, 21], vec![at, 21]];
        let order = candidates(&[None; 22], &(0..10).flat_map(process).collect::<Vec<_>>()).remove(0);
        let position = |part| order.iter().position(|own| *own == part).expect("every part");
        assert!((0..10).all(|at| position(at).abs_diff(position(10 + at)) <= 3), "{order:?}");
    }
}
