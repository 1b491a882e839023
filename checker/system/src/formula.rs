/// A linear temporal formula over the labels of states and steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ltl {
    True,
    False,
    /// This state label holds at the position.
    State(u32),
    /// This step label holds on the edge that leaves the position.
    Step(u32),
    Not(Box<Ltl>),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Always(Box<Ltl>),
    Eventually(Box<Ltl>),
}
