//! What lemmas may say in the spec's own words: its constant sets, quorums, conditions and sums.

use itertools::Itertools;
use primed_interp::{Form, Slot, Term, Traits};
use primed_logic::{Expr, Guard, Head, Op, Phrase, Reading, Sort, Threshold, Var, Vocabulary};
use primed_model::{Builtin, DefId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constants::local_definitions;
use crate::lifter::{Cause, Lifter};
use crate::pattern::Pattern;
use crate::quote::Quoter;
use crate::value::{Part, Val};
use crate::words::range;

const MOST_PARAMETERS: usize = 4;
const LARGEST_READING: u32 = 400;
const MOST_UNIVERSES: usize = 4;

/// Whether a lemma could not say it with the variables' own parts.
fn is_telling(value: &Expr) -> bool {
    let mut found = false;
    value.visit(&mut |part| {
        found |=
            matches!(part.head, Head::Op(Op::Add | Op::Multiply | Op::Divide | Op::Modulo | Op::Size) | Head::Bind(..));
    });
    found
}

/// The sets whose size a sum depends on.
fn measured(term: &Term, all: &mut Vec<Term>) {
    use Builtin::*;
    match &term.form {
        Form::Op(Cardinality, args) => all.push(args[0].clone()),
        Form::Op(Add | Sub | Mul | FloorDiv | TruncDiv, args) => args.iter().for_each(|arg| measured(arg, all)),
        Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) | Form::After(_, inner) => {
            measured(inner, all)
        }
        _ => {}
    }
}

impl Lifter<'_> {
    /// Adds the ranges and thresholds to the words, and gives the readings.
    pub fn harvest(&mut self, words: &mut Vocabulary) -> Vec<Reading> {
        let world = self.m.world.clone();
        let program = &world.model.program;
        let (local, uses) = (local_definitions(program), program.definitions.iter().counts_by(|it| &it.name));
        let is_visible = |def: &DefId| {
            let definition = &program[*def];
            let is_name = definition.name.chars().all(|c| c.is_alphanumeric() || c == '_');
            is_name && uses[&definition.name] == 1 && !local.contains(def) && !world.is_library(definition.span)
        };
        let visible: FxHashSet<DefId> = (0..program.definitions.len() as u32).map(DefId).filter(is_visible).collect();
        let mut readings = Vec::new();
        self.work = 0;
        for (term, slots) in std::mem::take(&mut self.met) {
            let is_defined = matches!(term.form, Form::Named(def, ..) if visible.contains(&def));
            if is_defined || matches!(term.form, Form::Op(..) | Form::Bind(..)) {
                self.apart(|e| {
                    if term.is_constant() {
                        e.harvest_set(&term, &visible, is_defined, words);
                    }
                    words.thresholds.extend(e.threshold(&term, &slots, &visible));
                    readings.extend(e.reading(&term, &slots, &visible, is_defined));
                });
            }
        }
        let key = |threshold: &Threshold| {
            let (Threshold::Family { quorum: var, formula, .. } | Threshold::Size { set: var, formula, .. }) =
                threshold;
            formula.with(std::slice::from_ref(var), &[Var { id: 0, sort: var.sort.clone() }.expr()])
        };
        words.thresholds = std::mem::take(&mut words.thresholds).into_iter().unique_by(key).collect();
        readings
    }

    fn quote(
        &mut self,
        term: &Term,
        visible: &FxHashSet<DefId>,
        names: FxHashMap<Slot, Phrase>,
        special: Option<(Term, Phrase)>,
    ) -> Option<Phrase> {
        Quoter { e: self, visible, names, special, written: 0 }.phrase(term)
    }

    fn harvest_set(
        &mut self,
        term: &Term,
        visible: &FxHashSet<DefId>,
        is_defined: bool,
        words: &mut Vocabulary,
    ) -> Option<()> {
        let ((set, mut parts), failures) = self.apart(|e| {
            let set = e.value(term).set().map(|(_, set)| set.clone());
            (set.clone(), set.map(|set| e.distinct_parts(&set)).unwrap_or_default())
        });
        let (set, (pattern, Part { mut vars, guard, .. })) =
            (set?, parts.pop().filter(|_| parts.is_empty() && failures.is_empty())?);
        let var = vars.pop().filter(|_| vars.is_empty())?;
        let is_range = is_defined || matches!(term.form, Form::Op(Builtin::Interval | Builtin::Naturals, _));
        if pattern == Pattern::Scalar(Sort::Int) && set.is_finite() && is_range {
            let members = Expr::set_of(std::slice::from_ref(&var), &guard);
            // A name for an interval may stand for a set of any size, so the bounds count only if they give its members.
            let bounds = term.as_op(Builtin::Interval).map(|ends| (self.int(&ends[0]), self.int(&ends[1])));
            let size =
                match bounds.filter(|(low, high)| guard == low.at_most(&var.expr()).and(&var.expr().at_most(high))) {
                    Some((low, high)) => crate::map::at_least_zero(&high.minus(&low).plus(&Expr::int(1))),
                    None => self.size(&set),
                };
            (!self.is_spent()).then_some(())?;
            let universes = &mut self.system.universes;
            if universes.len() < MOST_UNIVERSES && universes.iter().all(|(known, _)| *known != members) {
                universes.push((members, size));
            }
        }
        let phrase = self.quote(term, visible, FxHashMap::default(), None)?;
        match &pattern {
            Pattern::Scalar(_) if is_range => words.collections.push(range(var, guard, phrase, self)),
            Pattern::Set(members) if is_defined && matches!(members[..], [Pattern::Scalar(_)]) => {
                words.collections.push(range(var.clone(), guard.clone(), phrase.clone(), self));
                words.thresholds.push(Threshold::Family { quorum: var, formula: guard, family: phrase });
            }
            _ => {}
        }
        Some(())
    }

    /// A comparison of the size of one set with constants, as a condition on any set.
    fn threshold(&mut self, term: &Term, slots: &[(Slot, Val)], visible: &FxHashSet<DefId>) -> Option<Threshold> {
        use Builtin::*;
        let Form::Op(Less | LessEq | Greater | GreaterEq, sides) = &term.form else { return None };
        let mut sets = Vec::new();
        sides.iter().for_each(|side| measured(side, &mut sets));
        let counted = sets.into_iter().filter(|set| !set.is_constant()).exactly_one().ok()?;
        let set = self.binding(slots, |e| e.set(&counted));
        let member = self.member_patterns(&[&set])?.into_iter().exactly_one().ok()?;
        // Messages are counted for their senders.
        let sorts = member.sorts();
        let sort = sorts.iter().find(|sort| self.constants.sort(sort).is_some()).or(sorts.first())?.clone();
        let (mut vars, any) = self.instance(&Pattern::Set(vec![Pattern::Scalar(sort)]));
        let set = vars.pop()?;
        self.stand_in = Some((counted.clone(), any));
        let memos = std::mem::take(&mut self.memos);
        let formula = self.binding(slots, |e| e.truth(term));
        (self.stand_in, self.memos) = (None, memos);
        let phrase = self.quote(term, visible, FxHashMap::default(), Some((counted, Phrase::hole(set.id))))?;
        (self.is_rigid(&formula) && formula.free == [set.clone()]).then_some(Threshold::Size { set, formula, phrase })
    }

    /// The term, for all values of the names that are bound around it.
    fn reading(
        &mut self,
        term: &Term,
        slots: &[(Slot, Val)],
        visible: &FxHashSet<DefId>,
        is_defined: bool,
    ) -> Option<Reading> {
        use Builtin::*;
        if matches!(term.form, Form::Op(And | Or | Not | Implies | Iff, _)) || term.has(Traits::IMPURE) {
            return None;
        }
        let (mut bindings, mut names, mut params) = (Vec::new(), FxHashMap::default(), Vec::new());
        for (slot, value) in slots {
            let pattern = self.patterns_of(value)?.into_iter().max_by_key(|pattern| pattern.sorts().len())?;
            let (vars, general) = self.instance(&pattern);
            names.insert(*slot, self.pattern_phrase(&pattern, &mut vars.iter())?);
            bindings.push((*slot, general));
            params.extend(vars);
        }
        self.binding(&bindings, |e| {
            let (value, failures) = e.apart(|e| e.value(term));
            let value =
                value.term().filter(|value| value.size <= LARGEST_READING && value.sort.parts().is_empty())?.clone();
            let is_named_number = is_defined && value.number().is_some();
            if !(is_named_number || !value.is_literal() && (is_defined || is_telling(&value)))
                || value.as_var().is_some()
            {
                return None;
            }
            let phrase = e.quote(term, visible, names, None)?.enclosed();
            let needs =
                failures.iter().filter(|failure| failure.cause != Cause::Impossible).map(|it| it.condition.not());
            let guards =
                Expr::all(needs).conjuncts().iter().map(|it| Guard { formula: it.clone(), phrase: None }).collect_vec();
            params.retain(|var| value.free.contains(var) || phrase.holes().any(|hole| hole == var.id));
            let is_closed = guards
                .iter()
                .map(|it| &it.formula)
                .chain([&value])
                .all(|it| it.free.iter().all(|var| params.contains(var)));
            (is_closed && params.len() <= MOST_PARAMETERS).then_some(Reading { params, guards, value, phrase })
        })
    }
}
