//! Groups the parts of a list anew, by what their caches have turned out to hold. The order stays.

use primed_interp::Machine;

use super::template::Until;
use super::{Node, Plan};

fn without_failed_groups(parts: Vec<Plan>, until: Until, all: &mut Vec<Plan>) {
    for part in parts {
        match part.node {
            // A cache that rests is empty, so there are no bytes to take off the count.
            Node::List(inner, same) if same == until && part.trie.has_failed() => {
                without_failed_groups(inner, until, all)
            }
            _ => all.push(part),
        }
    }
}

impl Plan {
    /// The parts of a list whose own cache rests, for so many more rows.
    pub fn parts_for(&mut self, m: &Machine, rows: usize) -> &mut [Plan] {
        let Node::List(parts, until) = &mut self.node else { return &mut [] };
        let before = self.passed;
        self.passed += rows as u64;
        if self.passed >= m.caches.tuning.regroup_after && self.passed.leading_zeros() < before.leading_zeros() {
            let mut all = Vec::new();
            without_failed_groups(std::mem::take(parts), *until, &mut all);
            // A group of all the parts would only be this list again.
            let most = all.len().saturating_sub(2);
            let mut rest = all.into_iter().peekable();
            while let Some(first) = rest.next() {
                let (mut cases, mut group) = (first.trie.cases(), vec![first]);
                let mut fits = |part: &Plan| {
                    cases = cases.zip(part.trie.cases()).map(|(group, part)| group * part);
                    cases.is_some_and(|cases| cases <= m.caches.tuning.group_cases)
                };
                group.extend(std::iter::from_fn(|| rest.next_if(&mut fits)).take(most));
                parts.push(Plan::of_list(m, group, *until, self.stage));
            }
        }
        parts
    }
}
