/// A linear temporal formula over the labels of a [`Graph`](crate::Graph).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    True,
    False,
    /// This state label holds at the position.
    State(u32),
    /// This step label holds on the edge that leaves the position.
    Step(u32),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
}
