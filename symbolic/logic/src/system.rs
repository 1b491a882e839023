//! A transition system whose state is the meaning of some symbols.

use crate::{Expr, Sort, Symbol, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has any meaning that the axioms allow, and keeps it.
    Constant,
    State,
    /// An action chooses it anew each time.
    Input,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub params: Vec<Sort>,
    pub sort: Sort,
    pub role: Role,
}

/// The new meaning of a symbol, in terms of the old state and the inputs.
#[derive(Clone, Debug)]
pub struct Definition {
    pub symbol: Symbol,
    pub params: Vec<Var>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Action {
    pub name: String,
    pub guard: Expr,
    /// A symbol without one keeps its meaning.
    pub updates: Vec<Definition>,
}

/// A condition under which the system no longer stands for its spec. A proof shows that it never holds.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub condition: Expr,
    /// Whether it arises on the way to an initial state, where no invariant can rule it out.
    pub is_initial: bool,
}

#[derive(Clone, Debug, Default)]
pub struct System {
    pub symbols: Vec<Declaration>,
    pub axioms: Vec<Expr>,
    /// Constant sets of integers with their sizes. Two large subsets of one have a member in common.
    pub universes: Vec<(Expr, Expr)>,
    /// Each gives initial states, from any state at all.
    pub starts: Vec<Action>,
    pub steps: Vec<Action>,
    pub hazards: Vec<Hazard>,
}

impl System {
    /// A new symbol, applied to these variables.
    pub fn declare(&mut self, name: &str, params: &[Var], sort: Sort, role: Role) -> Expr {
        self.symbols.push(Declaration { name: name.to_owned(), params: Var::sorts(params), sort: sort.clone(), role });
        Expr::apply(Symbol(self.symbols.len() - 1), Var::exprs(params), sort)
    }
}

/// A meaning for the symbols, over finitely many values of each sort.
pub trait Interpretation {
    /// The literal that a term without variables equals.
    fn value(&self, term: &Expr) -> Option<Expr>;
    /// The values of the variables for which the formula holds.
    fn satisfying(&self, vars: &[Var], formula: &Expr) -> Option<Vec<Vec<Expr>>>;
}
