//! The operations on diagrams.
//!
//! A set of states, unlike a condition or a relation, has a node for every part below its root, with no `otherwise`.

use num_bigint::BigUint;
use primed_system::relational::Set;
use rustc_hash::FxHashMap;

use crate::forest::{Forest, Level};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Union,
    Intersection,
    Difference,
    Image,
}

impl Operation {
    fn key(self, a: Set, b: Set) -> [u32; 3] {
        [a.0, b.0, u32::MAX - self as u32]
    }
}

fn is_written(level: Level) -> bool {
    level % 2 == 1
}

impl Forest<'_> {
    #[inline(always)]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a == b || b.is_empty() {
            return a;
        }
        if a.is_empty() {
            return b;
        }
        let result = self.combine(Operation::Union, Set(a.0.min(b.0)), Set(a.0.max(b.0)), Self::union);
        if self.node(a).saturated == a && self.node(b).saturated == b && self.failure.is_none() {
            self.note_saturated(result, result);
        }
        result
    }

    #[inline(always)]
    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        match (Set(a.0.min(b.0)), Set(a.0.max(b.0))) {
            (Set::EMPTY, _) => Set::EMPTY,
            (Set::ALL, other) => other,
            (a, b) if a == b => a,
            (a, b) => self.combine(Operation::Intersection, a, b, Self::intersection),
        }
    }

    #[inline(always)]
    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        match b {
            _ if a == b || a.is_empty() => Set::EMPTY,
            Set::ALL => Set::EMPTY,
            Set::EMPTY => a,
            _ => self.combine(Operation::Difference, a, b, Self::difference),
        }
    }

    #[inline(never)]
    fn combine(&mut self, operation: Operation, a: Set, b: Set, inner: impl Fn(&mut Self, Set, Set) -> Set) -> Set {
        let key = operation.key(a, b);
        if let Some(known) = self.cache.get(key) {
            return known;
        }
        let level = self.node(a).level.min(self.node(b).level);
        let (a, b) = (self.at_level(a, level), self.at_level(b, level));
        if !self.goes_on(a.end - a.first + b.end - b.first) {
            return Set::EMPTY;
        }
        let otherwise = inner(self, a.otherwise, b.otherwise);
        // A write that one side of a union lacks is not made. One that a side of an intersection lacks is left to the other.
        let is_absent = is_written(level) && operation == Operation::Union;
        let (no_a, no_b) = if is_absent { (Set::EMPTY, Set::EMPTY) } else { (a.otherwise, b.otherwise) };
        let idle = if is_written(level) { Set::EMPTY } else { otherwise };
        let (mark, mut i, mut j) = (self.stack.len(), a.first, b.first);
        while i < a.end || j < b.end {
            let next = |at: u32, end: u32| if at < end { self.edges[at as usize] } else { (u32::MAX, Set::EMPTY) };
            let (x, y) = (next(i, a.end), next(j, b.end));
            let code = x.0.min(y.0);
            (i, j) = (i + u32::from(x.0 == code), j + u32::from(y.0 == code));
            let child = inner(self, if x.0 == code { x.1 } else { no_a }, if y.0 == code { y.1 } else { no_b });
            if child != idle {
                self.stack.push((code, child));
            }
        }
        let result = self.make(level, mark, otherwise);
        self.cache.put(key, result)
    }

    /// The successors of a set. The relation has no level above the set's root.
    pub fn image(&mut self, set: Set, relation: Set) -> Set {
        if set.is_empty() || relation.is_empty() {
            return Set::EMPTY;
        }
        if relation == Set::ALL {
            return set;
        }
        let (key, node) = (Operation::Image.key(set, relation), self.node(set));
        if let Some(known) = self.cache.get(key) {
            return known;
        }
        let (mark, read) = (self.stack.len(), self.at_level(relation, node.level));
        for at in node.first..node.end {
            let (code, child) = self.edges[at as usize];
            let written = self.at_level(self.child(read, code), node.level + 1);
            if !self.goes_on(written.end - written.first) {
                break;
            }
            for at in written.first..=written.end {
                let (code, rest) = if at < written.end { self.edges[at as usize] } else { (code, written.otherwise) };
                let child = self.image(child, rest);
                if !child.is_empty() {
                    self.stack.push((code, child));
                }
            }
        }
        self.merge_edges(mark);
        let result = self.make(node.level, mark, Set::EMPTY);
        self.cache.put(key, result)
    }

    /// Puts the edges on the stack in order, with one for each code.
    fn merge_edges(&mut self, mark: usize) {
        if self.stack[mark..].is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        self.stack[mark..].sort_unstable_by_key(|edge| edge.0);
        let mut last = mark;
        for at in mark + 1..self.stack.len() {
            if self.stack[at].0 == self.stack[last].0 {
                self.stack[last].1 = self.union(self.stack[last].1, self.stack[at].1);
            } else {
                last += 1;
                self.stack[last] = self.stack[at];
            }
        }
        self.stack.truncate(last + 1);
    }

    /// The states of a set that have a step into the target.
    pub fn preimage(&mut self, set: Set, relation: Set, target: Set) -> Set {
        if set.is_empty() || relation.is_empty() || target.is_empty() {
            return Set::EMPTY;
        }
        if relation == Set::ALL {
            return self.intersection(set, target);
        }
        let (key, node) = ([set.0, relation.0, target.0], self.node(set));
        if let Some(known) = self.cache.get(key) {
            return known;
        }
        let (read, target) = (self.at_level(relation, node.level), self.at_level(target, node.level));
        let mark = self.stack.len();
        for at in node.first..node.end {
            let (code, child) = self.edges[at as usize];
            let written = self.at_level(self.child(read, code), node.level + 1);
            if !self.goes_on(written.end - written.first) {
                break;
            }
            let mut sources = Set::EMPTY;
            for at in written.first..=written.end {
                let (code, rest) = if at < written.end { self.edges[at as usize] } else { (code, written.otherwise) };
                let more = self.preimage(child, rest, self.child(target, code));
                sources = self.union(sources, more);
            }
            if !sources.is_empty() {
                self.stack.push((code, sources));
            }
        }
        let result = self.make(node.level, mark, Set::EMPTY);
        self.cache.put(key, result)
    }

    /// The number of states in a set.
    pub fn count(&self, set: Set) -> BigUint {
        fn count(forest: &Forest, set: Set, known: &mut FxHashMap<Set, BigUint>) {
            if !known.contains_key(&set) {
                let edges = forest.edges_of(forest.node(set));
                edges.iter().for_each(|edge| count(forest, edge.1, known));
                known.insert(set, edges.iter().map(|edge| &known[&edge.1]).sum());
            }
        }
        let mut known = FxHashMap::from_iter([(Set::EMPTY, 0u8.into()), (Set::ALL, 1u8.into())]);
        count(self, set, &mut known);
        known.remove(&set).unwrap_or_default()
    }
}
