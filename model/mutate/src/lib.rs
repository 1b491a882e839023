//! Single changes that weaken a spec's behaviour. If no property notices one, the properties may say too little.
//!
//! A change never reaches a property: one that shares a definition with an action keeps the original.

mod compare;
mod detach;
mod sites;
mod updates;

use primed_model::{Builtin, ExprId, ExprKind, Model, Probe, VarId};
use primed_text::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// A conjunct of a guard becomes true.
    DropGuard,
    /// The variable keeps its value.
    DropUpdate(VarId),
    /// A Boolean constant becomes this one.
    Flip(bool),
}

#[derive(Clone, Debug)]
pub struct Mutation {
    pub change: Change,
    pub span: Span,
    /// The definition that the change is in.
    pub definition: String,
    /// A phrase such as "drop the guard `x > 0`".
    pub description: String,
    /// One piece of text is several expressions if its module has several instances.
    targets: Vec<ExprId>,
}

/// Every change to the user's own text that the behaviour reaches, in source order.
pub fn mutations(model: &Model, sources: &Sources) -> Vec<Mutation> {
    let mutation = |((span, change), site): ((Span, Change), sites::Site)| {
        let text = excerpt(sources.snippet(span));
        let description = match change {
            Change::DropGuard => format!("drop the guard `{text}`"),
            Change::DropUpdate(variable) => format!("leave `{}` unchanged", model.program[variable].name),
            Change::Flip(_) => format!("flip `{text}`"),
        };
        Mutation { change, span, definition: site.definition, description, targets: site.targets }
    };
    sites::find(model, sources).sites.into_iter().map(mutation).collect()
}

/// Every branch, disjunct and guard of the user's own text that a step can reach.
pub fn probes(model: &Model, sources: &Sources) -> Vec<Probe> {
    sites::find(model, sources).probes.into_values().collect()
}

impl Mutation {
    /// A copy of the model that this was listed for, with the change made.
    pub fn apply(&self, original: &Model) -> Model {
        let mut model = original.clone();
        let copy = detach::behavior(&mut model);
        let program = &mut model.program;
        for target in self.targets.iter().map(|target| copy.expr(*target)) {
            program[target].kind = match self.change {
                Change::DropGuard => ExprKind::Bool(true),
                Change::Flip(value) => ExprKind::Bool(value),
                Change::DropUpdate(variable) => {
                    let old = program.add(ExprKind::Var(variable), self.span);
                    match program[target].kind {
                        ExprKind::Assign(..) => ExprKind::Assign(variable, old),
                        _ => ExprKind::Builtin(Builtin::Unchanged, vec![old]),
                    }
                }
            };
        }
        model
    }
}

/// The text on one short line.
fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
