//! Looks for signs that a model lacks the symmetry that it declares, in which case the search may have skipped states.
//!
//! There are two tests. Each constant in the steps and the properties must be left as it is by the symmetry. And for
//! a sample of states, a permuted state must have the same successors, up to symmetry, as the state itself.

use std::collections::{BTreeMap, BTreeSet};

use primed_explorer::Steps;
use primed_interp::{Call, Flow, Form, Machine, Outcome, Term, World};
use primed_state::{Group, Permutation};
use primed_text::Diagnostic;
use primed_value::{Value, deep};
use rustc_hash::FxHashSet;

use super::run::Run;
use crate::report::trace::{Tracing, step_label};
use crate::report::{Label, codes};

/// The states that are sampled: the first, and as many spread over the rest.
const SAMPLE: u64 = 12;
const MOST_GENERATORS: usize = 12;

/// Goes through terms and the definitions that they call, each once. A listed constant counts as a whole, and a
/// recursion that takes its arguments by name is not followed.
#[derive(Default)]
pub struct TermSearch {
    terms: FxHashSet<Term>,
}

impl TermSearch {
    /// The first thing that `look` finds. It is given each part, with its value if that is a listed constant.
    pub fn find<T>(
        &mut self,
        m: &mut Machine,
        term: &Term,
        look: &mut impl FnMut(&mut Machine, &Term, Option<&Value>) -> Option<T>,
    ) -> Option<T> {
        if !self.terms.insert(term.clone()) {
            return None;
        }
        // A set that is only described may be huge, so its parts are looked at instead.
        let value = term.is_constant().then(|| m.compiler().peek(term)).flatten().filter(Value::is_listed);
        let found = look(m, term, value.as_ref());
        if found.is_some() || value.is_some() {
            return found;
        }
        let body = match &term.form {
            Form::Call(Call { function: Some(procedure), .. }) if self.terms.len() < 1 << 20 => {
                Some(m.body_of(procedure))
            }
            Form::Call(call) if !m.world.model.program[call.def].recursive => Some(m.unroll(call, term.span)),
            _ => None,
        };
        term.form.children().into_iter().chain(&body).find_map(|part| deep(|| self.find(m, part, look)))
    }
}

/// The first of the permutations that changes a value.
pub fn mover<'a>(group: &Group, permutations: &'a [Permutation], value: &Value) -> Option<&'a Permutation> {
    permutations.iter().find(|permutation| group.permute(value, permutation) != *value)
}

/// The generators, and the exchange of the ends of each orbit, which a `CHOOSE` is the most likely to tell apart.
fn sample_of(group: &Group) -> Vec<Permutation> {
    let is_end = |at: &usize| group.is_full && group.orbits.get(at + 1) != Some(&group.orbits[*at]);
    let exchange = |last: usize| {
        let mut exchange = group.identity();
        exchange.swap(group.orbits[last].into(), last);
        exchange
    };
    let ends = (0..group.atoms.len()).filter(is_end).map(exchange);
    group.generators.iter().take(MOST_GENERATORS).cloned().chain(ends.take(MOST_GENERATORS)).collect()
}

fn describe(world: &World, group: &Group, permutation: &Permutation) -> String {
    let name = |number: &u8| world.name_of(group.atoms[usize::from(*number)].symbol());
    match &group.moves(permutation).collect::<Vec<_>>()[..] {
        [(a, _), (b, _)] => format!("swapping {} and {}", name(a), name(b)),
        moves => format!(
            "taking {}",
            moves.iter().map(|(from, to)| format!("{} to {}", name(from), name(to))).collect::<Vec<_>>().join(", ")
        ),
    }
}

impl Run<'_> {
    pub(super) fn asymmetry(&mut self, steps: &Steps) -> Option<Diagnostic> {
        let (world, parts) = (self.world, self.own.parts.clone());
        let declared = world.model.program[world.model.symmetry.as_ref()?.expr].span;
        let space = self.common.space.clone();
        let (group, generators) = (&space.group, &sample_of(&space.group)[..]);
        let warning = |message: String| {
            Diagnostic::warning(
                codes::ASYMMETRIC,
                format!("the model is not symmetric, so the search may have skipped states: {message}"),
            )
        };
        let help = "leave these values out of the SYMMETRY, or check without it";
        let properties = parts.invariants.iter().chain(&parts.on_steps).map(|property| &property.predicate);
        let predicates =
            properties.chain(&parts.constraints).chain(&parts.action_constraints).map(|predicate| &predicate.term);
        let mut search = TermSearch::default();
        let mut moved = |_: &mut Machine, term: &Term, value: Option<&Value>| {
            Some((term.clone(), value?.clone(), mover(group, generators, value?)?))
        };
        for term in [&steps.next].into_iter().chain(predicates).filter(|_| !generators.is_empty()) {
            if let Some((constant, value, generator)) = search.find(&mut self.own.m, term, &mut moved) {
                let warning = warning(format!("{} changes a constant", describe(world, group, generator)));
                return Some(
                    warning
                        .label(constant.span, format!("this is {}", world.brief(&value)))
                        .label(declared, "the symmetry")
                        .help(help),
                );
            }
        }
        // A spec that counts or draws lots need not do the same thing twice.
        let distinct = if world.uses.order || generators.is_empty() { 0 } else { self.search.counts().distinct };
        let numbers: BTreeSet<u64> = (0..SAMPLE)
            .flat_map(|at| [at, distinct * (at + 1) / (SAMPLE + 1)])
            .filter(|number| *number < distinct)
            .collect();
        let states = self.states(&Vec::from_iter(numbers)).ok()?;
        let tracing = Tracing::new(&mut self.own.m, steps, Flow::Continue);
        for (state, generator) in
            states.iter().zip(generators.iter().cycle()).chain(states.iter().zip(generators.iter().rev().cycle()))
        {
            let image: Vec<Value> = state.iter().map(|value| group.permute(value, generator)).collect();
            let [own, others] = [state, &image].map(|state| self.classes_after(&tracing, state));
            let (own, others) = own.zip(others)?;
            let differing = [(&own, &others), (&others, &own)]
                .into_iter()
                .find_map(|(some, others)| some.iter().find(|(key, _)| !others.contains_key(*key)));
            if let Some((_, label)) = differing {
                let warning = warning(format!(
                    "{} changes what `{}` does in a reachable state",
                    describe(world, group, generator),
                    label.name
                ));
                let warning = label.span.iter().fold(warning, |warning, span| {
                    warning.label(*span, "this tells them apart, as a CHOOSE among them does")
                });
                return Some(warning.label(declared, "the symmetry").help(help));
            }
        }
        None
    }

    /// The successors of a state up to symmetry, each with an action that leads there.
    fn classes_after(&mut self, tracing: &Tracing, state: &[Value]) -> Option<BTreeMap<Vec<u64>, Label>> {
        let ways = self.own.m.quietly(|m| tracing.ways(m, Some(state), &vec![Value::Unset; state.len()]))?;
        let class = |way: &Outcome| {
            Some((self.own.key_of(&way.values)?, step_label(self.world, &tracing.steps, false, way.note.as_deref())))
        };
        ways.iter().map(class).collect()
    }
}
