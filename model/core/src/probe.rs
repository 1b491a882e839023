//! The places at which coverage is counted.

use primed_text::Span;

use crate::ExprId;

/// An expression whose evaluations are counted, by whether it held.
#[derive(Clone, Debug)]
pub struct Probe {
    pub expr: ExprId,
    /// The text that stands for it.
    pub span: Span,
    pub kind: ProbeKind,
    /// The definition that it is in.
    pub definition: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeKind {
    /// An arm of `IF`, `CASE` or `match`. It holds when it is the one chosen.
    Branch,
    Disjunct,
    /// A conjunct that assigns nothing.
    Guard,
}
