//! Emerson-Lei acceptance: a positive Boolean combination of "infinitely often" and "finitely often".

/// A proposition's number, and its bit in the marks of a letter.
pub type Mark = usize;
pub type Marks = fixedbitset::FixedBitSet;

#[derive(Clone, Debug)]
pub enum Condition {
    Infinitely(Mark),
    Finitely(Mark),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    /// Whether a cycle on which exactly the marks `seen` occur is accepted.
    pub fn accepts(&self, seen: &Marks) -> bool {
        match self {
            Self::Infinitely(mark) => seen.contains(*mark),
            Self::Finitely(mark) => !seen.contains(*mark),
            Self::All(parts) => parts.iter().all(|part| part.accepts(seen)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(seen)),
        }
    }

    /// The conjuncts left for cycles on which at most the marks `seen` occur. `None` if no such cycle is accepted.
    pub fn within(&self, seen: &Marks) -> Option<Vec<Self>> {
        match self {
            Self::Infinitely(mark) => seen.contains(*mark).then(|| vec![self.clone()]),
            Self::Finitely(mark) if seen.contains(*mark) => Some(vec![self.clone()]),
            Self::Finitely(_) => Some(Vec::new()),
            Self::All(parts) => parts.iter().try_fold(Vec::new(), |mut left, part| {
                left.extend(part.within(seen)?);
                Some(left)
            }),
            Self::Any(parts) => {
                let mut options: Vec<_> = parts.iter().filter_map(|part| part.within(seen)).collect();
                if options.iter().any(Vec::is_empty) {
                    Some(Vec::new())
                } else if options.len() <= 1 {
                    options.pop()
                } else {
                    Some(vec![Self::Any(options.into_iter().map(Self::All).collect())])
                }
            }
        }
    }

    /// Given that `seen` is accepted: marks such that every subset of `seen` that has them is accepted too.
    pub fn witnesses(&self, seen: &Marks) -> Vec<Mark> {
        match self {
            Self::Infinitely(mark) => vec![*mark],
            Self::Finitely(_) => Vec::new(),
            Self::All(parts) => parts.iter().flat_map(|part| part.witnesses(seen)).collect(),
            Self::Any(parts) => {
                let satisfied = parts.iter().filter(|part| part.accepts(seen));
                satisfied.map(|part| part.witnesses(seen)).min_by_key(Vec::len).unwrap_or_default()
            }
        }
    }
}
