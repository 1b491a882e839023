//! The atoms of a predicate: the smallest conditions whose truths decide it.

use primed_explorer::Closed;
use primed_interp::{Form, Machine, Quantifier, Slot, Term};
use primed_model::Builtin;
use primed_value::{Value, deep};

use crate::groups::{closed, instances};

/// Past so many, a quantifier is one atom.
const MOST_ATOMS: usize = 2_000;

pub fn atoms(m: &mut Machine, predicate: &Closed) -> Vec<Closed> {
    let mut all = Vec::new();
    of_condition(m, &predicate.term, &predicate.bindings, &mut all);
    all
}

fn of_condition(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)], all: &mut Vec<Closed>) {
    let mark = all.len();
    if deep(|| of_value(m, term, bindings, all)).is_none() {
        all.truncate(mark);
        all.push(closed(term.bare().clone(), bindings));
    }
}

/// `None` unless the term depends on the state through conditions alone, as a count of processes does.
fn of_value(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)], all: &mut Vec<Closed>) -> Option<()> {
    use Builtin::*;
    match &term.bare().form {
        _ if term.is_rigid() => {}
        Form::Op(And | Or | Not | Implies | Iff, parts) => {
            parts.iter().for_each(|part| of_condition(m, part, bindings, all))
        }
        Form::Op(Enabled, _) => return None,
        Form::Op(_, args) => args.iter().try_for_each(|arg| deep(|| of_value(m, arg, bindings, all)))?,
        Form::If(condition, then, otherwise) => {
            of_condition(m, condition, bindings, all);
            [then, otherwise].into_iter().try_for_each(|branch| deep(|| of_value(m, branch, bindings, all)))?;
        }
        Form::Bind(Quantifier::Forall | Quantifier::Exists | Quantifier::Filter, binders, body)
            if all.len() < MOST_ATOMS =>
        {
            instances(m, &binders[0], bindings)?.iter().for_each(|bindings| of_condition(m, body, bindings, all));
        }
        _ => return None,
    }
    Some(())
}
