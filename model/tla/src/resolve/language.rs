//! The names that TLA+ itself defines.

use primed_model::Builtin;
use primed_tla_parser::ast::Form;

use crate::tree::{NodeId, NodeKind};

/// The arity of a built-in name, given in its canonical spelling.
pub fn canonical_arity(name: &str) -> Option<usize> {
    operator(name).map(|(_, arity)| arity).or(matches!(name, "TRUE" | "FALSE").then_some(0))
}

pub fn apply(name: &str, args: Vec<NodeId>) -> NodeKind {
    operator(name).map_or(NodeKind::Boolean(name == "TRUE"), |(builtin, _)| NodeKind::Builtin(builtin, args))
}

fn operator(name: &str) -> Option<(Builtin, usize)> {
    Some(match name {
        "BOOLEAN" => (Builtin::Booleans, 0),
        "STRING" => (Builtin::Strings, 0),
        "~" => (Builtin::Not, 1),
        "'" => (Builtin::Prime, 1),
        "[]" => (Builtin::Always, 1),
        "<>" => (Builtin::Eventually, 1),
        "ENABLED" => (Builtin::Enabled, 1),
        "UNCHANGED" => (Builtin::Unchanged, 1),
        "SUBSET" => (Builtin::PowerSet, 1),
        "UNION" => (Builtin::Flatten, 1),
        "DOMAIN" => (Builtin::Domain, 1),
        r"/\" => (Builtin::And, 2),
        r"\/" => (Builtin::Or, 2),
        "=>" => (Builtin::Implies, 2),
        "<=>" => (Builtin::Iff, 2),
        "=" => (Builtin::Eq, 2),
        "#" => (Builtin::NotEq, 2),
        r"\in" => (Builtin::In, 2),
        r"\notin" => (Builtin::NotIn, 2),
        r"\subseteq" => (Builtin::SubsetEq, 2),
        r"\cup" => (Builtin::Union, 2),
        r"\cap" => (Builtin::Intersect, 2),
        r"\" => (Builtin::Difference, 2),
        r"\X" => (Builtin::Product, 2),
        r"\cdot" => (Builtin::Compose, 2),
        "~>" => (Builtin::LeadsTo, 2),
        "-+->" => (Builtin::Guarantees, 2),
        _ => return None,
    })
}

pub fn form(form: Form) -> Builtin {
    match form {
        Form::Conjunction => Builtin::And,
        Form::Disjunction => Builtin::Or,
        Form::Set => Builtin::Set,
        Form::Tuple => Builtin::Tuple,
        Form::Product => Builtin::Product,
        Form::FunctionSet => Builtin::FunctionSet,
        Form::BoxAction => Builtin::StepOrStutter,
        Form::AngleAction => Builtin::ChangingStep,
        Form::WeakFairness => Builtin::WeakFair,
        Form::StrongFairness => Builtin::StrongFair,
    }
}
