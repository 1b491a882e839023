//! Negation normal form, rewritten so that as much as possible speaks only of a behaviour's limit.
//!
//! Every rule has a dual, so each is written once, for a [`Side`]. The comments show the `All` side.

use crate::Ltl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    All,
    Any,
}

impl Side {
    fn dual(self) -> Self {
        match self {
            Side::All => Side::Any,
            Side::Any => Side::All,
        }
    }
}

/// A Boolean combination of labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Proposition {
    State(u32),
    Step(u32),
    Not(Box<Proposition>),
    Junction(Side, Vec<Proposition>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Normal {
    Now(Proposition),
    /// A conjunction or a disjunction. The empty ones are true and false.
    Junction(Side, Vec<Normal>),
    /// `[]f` or `<>f`.
    Modal(Side, Box<Normal>),
    /// `[]<>p` or `<>[]p`.
    Limit(Side, Proposition),
}

impl Normal {
    pub fn of(formula: &Ltl) -> Self {
        Self::signed(formula, Side::All)
    }

    /// `and` is what a conjunction becomes here: `Any` under an odd number of negations.
    fn signed(formula: &Ltl, and: Side) -> Self {
        let literal = |label| match and {
            Side::All => Self::Now(label),
            Side::Any => Self::Now(Proposition::Not(Box::new(label))),
        };
        match formula {
            Ltl::True => Self::Junction(and, Vec::new()),
            Ltl::False => Self::Junction(and.dual(), Vec::new()),
            Ltl::State(label) => literal(Proposition::State(*label)),
            Ltl::Step(label) => literal(Proposition::Step(*label)),
            Ltl::Not(inner) => Self::signed(inner, and.dual()),
            Ltl::And(parts) => junction(and, parts.iter().map(|part| Self::signed(part, and))),
            Ltl::Or(parts) => junction(and.dual(), parts.iter().map(|part| Self::signed(part, and))),
            Ltl::Always(inner) => modal(and, Self::signed(inner, and)),
            Ltl::Eventually(inner) => modal(and.dual(), Self::signed(inner, and)),
        }
    }

    /// Whether no finite prefix of a behaviour affects the formula.
    pub fn is_limit(&self) -> bool {
        match self {
            Self::Limit(..) => true,
            Self::Junction(_, parts) => parts.iter().all(Self::is_limit),
            Self::Now(_) | Self::Modal(..) => false,
        }
    }

    /// Whether the formula's truth changes only finitely often along any behaviour.
    fn settles(&self) -> bool {
        match self {
            Self::Limit(..) | Self::Modal(..) => true,
            Self::Junction(_, parts) => parts.iter().all(Self::settles),
            Self::Now(_) => false,
        }
    }

    /// Formulas whose disjunction is this one. Each has a smaller product than the whole. Only one disjunction of a
    /// conjunction is split, so their number stays linear.
    pub fn alternatives(self) -> Vec<Self> {
        let width = |part: &Self| match part {
            Self::Junction(Side::Any, options) if !part.is_limit() => options.len(),
            _ => 0,
        };
        match self {
            Self::Junction(Side::Any, _) if width(&self) > 0 => {
                let (limits, others) = self.operands(Side::Any).into_iter().partition::<Vec<_>, _>(Self::is_limit);
                let limits = (!limits.is_empty()).then(|| junction(Side::Any, limits));
                others.into_iter().chain(limits).collect()
            }
            Self::Junction(Side::All, mut parts) => {
                let Some(widest) = (0..parts.len()).max_by_key(|&index| width(&parts[index])) else {
                    return vec![Self::Junction(Side::All, parts)];
                };
                let options = parts.swap_remove(widest).alternatives();
                options.into_iter().map(|option| junction(Side::All, parts.iter().cloned().chain([option]))).collect()
            }
            other => vec![other],
        }
    }

    pub fn operands(self, side: Side) -> Vec<Self> {
        match self {
            Self::Junction(own, parts) if own == side => parts,
            other => vec![other],
        }
    }
}

fn junction(side: Side, parts: impl IntoIterator<Item = Normal>) -> Normal {
    let (mut now, mut limits, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts.into_iter().flat_map(|part| part.operands(side)) {
        match part {
            Normal::Junction(_, ref inner) if inner.is_empty() => return part,
            Normal::Now(proposition) => now.push(proposition),
            // <>[]a /\ <>[]b = <>[](a /\ b)
            Normal::Limit(own, proposition) if own != side => limits.push(proposition),
            other => kept.push(other),
        }
    }
    if !limits.is_empty() {
        kept.push(Normal::Limit(side.dual(), Proposition::Junction(side, limits)));
    }
    if !now.is_empty() {
        kept.insert(0, Normal::Now(Proposition::Junction(side, now)));
    }
    if kept.len() == 1 { kept.remove(0) } else { Normal::Junction(side, kept) }
}

/// `[]inner`.
fn modal(side: Side, inner: Normal) -> Normal {
    match inner {
        _ if inner.is_limit() => inner,
        Normal::Modal(own, _) if own == side => inner,
        Normal::Modal(_, body) => limit(side, *body),
        Normal::Junction(own, parts) if own == side => junction(side, parts.into_iter().map(|part| modal(side, part))),
        // [](a \/ limit) = []a \/ limit
        Normal::Junction(own, parts) if parts.iter().any(Normal::is_limit) => {
            let (limits, others) = parts.into_iter().partition::<Vec<_>, _>(Normal::is_limit);
            junction(own, limits.into_iter().chain([modal(side, junction(own, others))]))
        }
        // [](<>a \/ <>b) = []<>(a \/ b), which is how a spec spells out weak fairness.
        Normal::Junction(own, ref parts)
            if parts.iter().all(|part| matches!(part, Normal::Modal(s, _) if *s == own)) =>
        {
            limit(side, inner)
        }
        _ => Normal::Modal(side, Box::new(inner)),
    }
}

/// `[]<>inner`.
fn limit(side: Side, inner: Normal) -> Normal {
    match inner {
        _ if inner.is_limit() => inner,
        Normal::Now(proposition) => Normal::Limit(side, proposition),
        // []<>[]a = <>[]a, and []<><>a = []<>a
        Normal::Modal(own, body) => limit(own.dual(), *body),
        Normal::Junction(own, parts) if own != side => junction(own, parts.into_iter().map(|part| limit(side, part))),
        // []<>(a /\ b) = []<>a /\ []<>b, if b is constant in the end
        Normal::Junction(_, parts) if parts.iter().any(Normal::settles) => {
            let (settling, others) = parts.into_iter().partition::<Vec<_>, _>(Normal::settles);
            junction(side, settling.into_iter().chain([junction(side, others)]).map(|part| limit(side, part)))
        }
        _ => Normal::Modal(side, Box::new(Normal::Modal(side.dual(), Box::new(inner)))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ltl::{Always, Eventually, Not, Or, State, Step};

    #[test]
    fn spelled_out_weak_fairness_is_one_limit_condition() {
        let stays_enabled = Always(Box::new(State(0)));
        let fair = Always(Box::new(Or(vec![Not(Box::new(stays_enabled)), Eventually(Box::new(Step(0)))])));
        assert!(matches!(Normal::of(&fair), Normal::Limit(Side::All, _)));
    }
}
