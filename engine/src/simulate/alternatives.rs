//! The actions that TLC's simulation chooses among: the disjuncts of the step, for each value of their parameters.

use primed_explorer::complete_action;
use primed_interp::{
    Action, Choices, Counter, Flow, Form, Machine, Mode, Quantifier, Res, Slot, StepNote, Term, hand_over,
    is_wider_than,
};
use primed_model::Builtin;
use primed_value::{Value, deep};
use rustc_hash::FxHashMap;

/// A wider constant choice stays within one action.
const MOST_INSTANCES: usize = 1 << 12;

#[derive(Clone)]
pub struct Alternative {
    pub action: Action,
    pub bindings: Vec<(Slot, Value)>,
    /// What traced code would have noted on its way here.
    pub note: StepNote,
    /// Those of the disjuncts on its way here.
    pub counters: Vec<Counter>,
}

/// The ways to take a step, each of which hands over its outcomes.
pub fn alternatives(m: &mut Machine, next: &Term, mode: Mode) -> Res<Vec<Alternative>> {
    let mut splitter = Splitter { codes: FxHashMap::default(), all: Vec::new() };
    splitter.split(m, next, mode, &[], &StepNote::default())?;
    Ok(splitter.all)
}

struct Splitter {
    codes: FxHashMap<Term, Action>,
    all: Vec<Alternative>,
}

impl Splitter {
    fn split(
        &mut self,
        m: &mut Machine,
        term: &Term,
        mode: Mode,
        bindings: &[(Slot, Value)],
        note: &StepNote,
    ) -> Res<()> {
        let (names_step, inner) = mode.enter(term, &m.world);
        m.bind_all(bindings);
        match &term.form {
            _ if mode.choices == Choices::Random || !term.is_action() => {}
            Form::Named(_, args, body) if args.iter().all(Term::is_rigid) => {
                let caller = m.compiler().tracer(term, mode.cx).filter(|_| names_step).map(|tracer| tracer.caller(m));
                let note = StepNote { step: caller.or(note.step.clone()), ..note.clone() };
                return deep(|| self.split(m, body, inner, bindings, &note));
            }
            Form::Shared(body, _) => return self.split(m, body, inner, bindings, note),
            Form::Op(Builtin::Or, parts) => {
                for part in parts {
                    let first = self.all.len();
                    self.split(m, part, inner, bindings, note)?;
                    // The code of a part that is not split counts it already.
                    let counter = m.compiler().counter(part).filter(|_| !self.codes.contains_key(part));
                    self.all[first..].iter_mut().for_each(|alternative| alternative.counters.extend(counter));
                }
                return Ok(());
            }
            Form::Bind(Quantifier::Exists, binders, body) if binders[0].domain.is_rigid() => {
                let (binder, domain) = (&binders[0], m.compiler().domain(&binders[0], None, mode.cx));
                let set = domain.set(m)?;
                if !is_wider_than(&set, MOST_INSTANCES.saturating_sub(self.all.len())) {
                    return domain.elements(m)?.try_for_each(|element| {
                        domain.bind(m, element)?;
                        let own: Vec<_> =
                            binder.target.slots().iter().map(|slot| (*slot, m.cell(*slot).value.clone())).collect();
                        let mut note = note.clone();
                        note.picks.extend(binder.names.iter().copied().zip(own.iter().map(|(_, value)| value.clone())));
                        self.split(m, body, inner.within(binder), &[bindings, &own].concat(), &note)
                    });
                }
            }
            _ => {}
        }
        let flow = if mode.choices == Choices::Random { Flow::Stop } else { Flow::Continue };
        let action =
            self.codes.entry(term.clone()).or_insert_with(|| complete_action(m, term, mode, hand_over(mode.aim, flow)));
        self.all.push(Alternative {
            action: action.clone(),
            bindings: bindings.to_vec(),
            note: note.clone(),
            counters: Vec::new(),
        });
        Ok(())
    }
}
