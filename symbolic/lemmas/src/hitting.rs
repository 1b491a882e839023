//! A small set of atoms that has one from each of some sets.

/// The most branches that one search takes. Past that it says that there is none.
const MOST_BRANCHES: usize = 4000;

fn has(set: &[u64], at: usize) -> bool {
    set[at / 64] >> (at % 64) & 1 == 1
}

fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    let bits = |word: u64| {
        std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1))).take_while(|it| *it != 0)
    };
    set.iter()
        .enumerate()
        .flat_map(move |(at, word)| bits(*word).map(move |rest| at * 64 + rest.trailing_zeros() as usize))
}

pub fn size(set: &[u64]) -> u32 {
    set.iter().map(|word| word.count_ones()).sum()
}

/// Atoms whose costs add up to at most the budget. The sets come smallest first, and the atoms cheapest first.
pub fn hitting_set(sets: &[&[u64]], costs: &[usize], budget: usize) -> Option<Vec<usize>> {
    Search { costs, allowed: vec![u64::MAX; costs.len().div_ceil(64)], branches: MOST_BRANCHES }.run(sets, budget)
}

struct Search<'a> {
    costs: &'a [usize],
    allowed: Vec<u64>,
    branches: usize,
}

impl Search<'_> {
    /// The atoms of the set that are allowed, and cost at most so much.
    fn options(&self, set: &[u64], budget: usize) -> Vec<u64> {
        let end = self.costs.partition_point(|cost| *cost <= budget);
        let mut options: Vec<u64> = set.iter().zip(&self.allowed).map(|(a, b)| a & b).take(end.div_ceil(64)).collect();
        if let Some(last) = options.get_mut(end / 64) {
            *last &= (1 << (end % 64)) - 1;
        }
        options
    }

    fn run(&mut self, sets: &[&[u64]], budget: usize) -> Option<Vec<usize>> {
        let Some(first) = sets.first() else { return Some(Vec::new()) };
        self.branches = self.branches.checked_sub(1)?;
        let mut common = self.options(first, budget);
        let narrow = |set: &&[u64]| {
            common.iter_mut().zip(*set).for_each(|(option, word)| *option &= word);
            common.iter().any(|word| *word != 0)
        };
        if sets.iter().all(narrow) {
            return members(&common).next().map(|atom| vec![atom]);
        }
        let options = self.options(first, budget - 1);
        // Sets that have nothing in common need an atom each.
        let (mut used, mut apart) = (options.clone(), 1);
        for set in sets.iter().skip(1).take(48) {
            if set.iter().zip(&used).all(|(a, b)| a & b == 0) {
                used.iter_mut().zip(set.iter().zip(&self.allowed)).for_each(|(all, (a, b))| *all |= a & b);
                apart += 1;
            }
        }
        (apart <= budget).then_some(())?;
        let found = members(&options).find_map(|atom| {
            // Every answer with this atom is found here, so the later branches leave it out.
            self.allowed[atom / 64] &= !(1 << (atom % 64));
            (self.branches > 0).then_some(())?;
            let rest: Vec<&[u64]> = sets.iter().copied().filter(|set| !has(set, atom)).collect();
            Some([self.run(&rest, budget - self.costs[atom])?, vec![atom]].concat())
        });
        self.allowed.iter_mut().zip(&options).for_each(|(all, option)| *all |= option);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::hitting_set;

    #[test]
    fn it_needs_an_atom_for_each_set_apart() {
        let sets: [&[u64]; 3] = [&[0b0011], &[0b0110], &[0b1000]];
        assert_eq!(hitting_set(&sets, &[1, 1, 1, 2], 2), None);
        assert_eq!(hitting_set(&sets, &[1, 1, 1, 2], 3), Some(vec![3, 1]));
        assert_eq!(hitting_set(&[&[0]], &[1], 3), None);
    }
}
