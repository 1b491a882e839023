//! The actions that can name a step, how often each did, and how often each branch, disjunct and guard held.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use primed_explorer::Steps;
use primed_interp::{Form, Naming, Term, World, action_number};
use primed_model::{Builtin, DefId};
use primed_value::deep;

use super::{ActionCoverage, ExpressionCoverage};

/// The definitions that can name a step, with whether others inside them can. Says whether there are any.
fn actions(world: &World, term: &Term, naming: Naming, all: &mut IndexMap<DefId, bool>) -> bool {
    if !term.is_action() {
        return false;
    }
    let (names_step, mut naming) = naming.enter(term, world);
    let own = if let (Form::Named(def, ..), true) = (&term.form, names_step) { Some(*def) } else { None };
    own.into_iter().for_each(|def| _ = all.entry(def).or_default());
    let mut has_inner = false;
    for child in term.form.children() {
        has_inner |= deep(|| actions(world, child, naming, all));
        if matches!(term.form, Form::Op(Builtin::And, _)) {
            naming = naming.after(child);
        }
    }
    own.into_iter().for_each(|def| *all.entry(def).or_default() |= has_inner);
    has_inner || own.is_some()
}

/// The counts are by the numbers of the actions.
pub fn coverage(world: &World, steps: &Steps, fired: &[u64], found: &[u64]) -> Vec<ActionCoverage> {
    let (program, mut defs) = (&world.model.program, IndexMap::new());
    actions(world, &steps.next, Naming::Root, &mut defs);
    let count = |counts: &[u64], number: u32| counts.get(number as usize).copied().unwrap_or(0);
    let named = defs
        .iter()
        .map(|(def, has_inner)| (program[*def].name.clone(), program[*def].span, action_number(*def), *has_inner));
    let all = [(steps.next_name.clone(), steps.next.span, 0, true)].into_iter().chain(named);
    all.filter(|(_, _, number, has_inner)| !has_inner || count(fired, *number) > 0)
        .map(|(name, span, number, _)| ActionCoverage {
            name,
            span,
            fired: count(fired, number),
            found: count(found, number),
        })
        .collect()
}

/// In the order of the source. One piece of text is several probes if its module has several instances.
pub fn of_expressions(world: &World) -> Vec<ExpressionCoverage> {
    let mut all = BTreeMap::new();
    for (probe, [failed, held]) in world.model.probes.iter().zip(&world.hits) {
        let (span, kind, definition) = (probe.span, probe.kind, probe.definition.clone());
        let sum = all.entry((span.file, span.start, std::cmp::Reverse(span.end), kind));
        let sum = sum.or_insert(ExpressionCoverage { span, kind, definition, held: 0, failed: 0 });
        sum.held += held.load(Ordering::Relaxed);
        sum.failed += failed.load(Ordering::Relaxed);
    }
    all.into_values().collect()
}
