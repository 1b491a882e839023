//! Puts the constraints and the action properties to their caches, for the steps from a batch of states.

use primed_cache::{Batch, LOOK_UP, Ledger, MOST_ROWS, Row, RowList, first_rows};
use primed_interp::{Machine, Traits};
use primed_system::States;
use primed_value::Block;

use crate::admit::{Examiner, Purpose, Subject, admit};
use crate::parts::Parts;
use crate::plan::Plan;
use crate::plan::footprint::Condition;
use crate::plan::outputs::Output;
use crate::plan::template::Templates;
use crate::taken::{ANY_WIDTH, Taken};

pub struct Conditions {
    constraints: Option<Condition>,
    action_constraints: Option<Condition>,
    on_steps: Option<Condition>,
    /// A step that changes none of the bits that the conditions read of a stuttering step passes them as that does.
    /// This is the account of that shortcut, unless a condition has effects.
    shortcut: Option<Ledger>,
    /// For each state, the bits that a step must leave alone to pass without being looked at.
    footprints: Vec<u64>,
    /// The steps that must be looked at.
    suspects: Vec<u32>,
}

/// Writes the numbers of the steps that change bits of a footprint, and returns how many there are.
#[inline(never)]
fn find_suspects<const WIDTH: usize>(
    states: States,
    footprints: &[u64],
    steps: &[Output],
    taken: &Taken,
    suspects: &mut [u32],
) -> usize {
    let (mut count, width) = (0, if WIDTH == ANY_WIDTH { states.width } else { WIDTH });
    for ((step, successor), at) in steps.iter().zip(taken.successors().words.chunks_exact(width)).zip(0..) {
        let [state, footprints] =
            [states.words, footprints].map(|all| &all[step.row() * width..(step.row() + 1) * width]);
        let changes =
            state.iter().zip(successor).zip(footprints).map(|((old, new), footprints)| (old ^ new) & footprints);
        suspects[count] = at;
        count += usize::from(changes.fold(0, |all, bits| all | bits) != 0);
    }
    count
}

impl Conditions {
    pub fn new(m: &mut Machine, templates: &mut Templates, parts: &Parts) -> Self {
        let on_steps = parts.on_steps.iter().map(|property| &property.predicate);
        let mut all = parts.constraints.iter().chain(&parts.action_constraints).chain(on_steps.clone());
        let is_possible = all.all(|condition| !condition.term.has(Traits::IMPURE));
        let of = |successor| move |plan| Condition::new(plan, successor);
        Self {
            on_steps: Plan::any_violation(m, templates, on_steps).map(of(Block::Next)),
            constraints: Plan::any_violation(m, templates, parts.constraints.iter()).map(of(Block::Cur)),
            action_constraints: Plan::any_violation(m, templates, parts.action_constraints.iter()).map(of(Block::Next)),
            shortcut: is_possible.then(Ledger::default),
            footprints: Vec::new(),
            suspects: Vec::new(),
        }
    }

    fn find_footprints(&mut self, m: &mut Machine, batch: &mut Batch, states: States) {
        batch.load_steps(&mut m.packed, &mut m.caches, (states, 0..states.count), (states, 0..states.count));
        let rows = &batch.rows();
        for condition in [&mut self.constraints, &mut self.action_constraints, &mut self.on_steps].into_iter().flatten()
        {
            condition.add_footprints(m, batch, rows, self.footprints.chunks_exact_mut(states.width));
        }
    }
}

impl Conditions {
    /// Rejects the steps that the model does not keep. It gives `None` if anything seems wrong.
    pub fn admit(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        (states, steps): (States, &[Output]),
        taken: &mut Taken,
        invariants: &mut Plan,
        purpose: Purpose,
    ) -> Option<()> {
        let judges = purpose == Purpose::Search && self.on_steps.is_some();
        if !(judges || self.constraints.is_some() || self.action_constraints.is_some()) || states.width == 0 {
            return Some(());
        }
        let suspects = self.suspects(m, batch, (states, steps), taken);
        let level = m.run.level;
        let result = suspects.chunks(if m.world.uses.printing { 1 } else { MOST_ROWS }).try_for_each(|numbers| {
            let mut examiner = CachedSteps {
                m,
                batch,
                conditions: self,
                invariants,
                states,
                steps,
                taken,
                numbers,
                level,
                loaded: None,
            };
            admit(&mut examiner, &mut first_rows(numbers.len()), purpose)
        });
        (m.run.level, self.suspects) = (level, suspects);
        result.ok()
    }

    /// The numbers of the steps that must be looked at.
    fn suspects(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        (states, steps): (States, &[Output]),
        taken: &Taken,
    ) -> Vec<u32> {
        let is_short = self.shortcut.as_mut().is_some_and(|ledger| !ledger.rests_for(states.count));
        self.footprints.clear();
        self.footprints.resize(states.words.len(), if is_short { 0 } else { u64::MAX });
        if is_short {
            self.find_footprints(m, batch, states);
        }
        let mut suspects = std::mem::take(&mut self.suspects);
        suspects.resize(steps.len(), 0);
        let find = match states.width {
            1 => find_suspects::<1>,
            2 => find_suspects::<2>,
            _ => find_suspects::<ANY_WIDTH>,
        };
        let count = find(states, &self.footprints, steps, taken, &mut suspects);
        suspects.truncate(count);
        if let Some(ledger) = self.shortcut.as_mut().filter(|_| is_short) {
            // Finding a state's footprint costs about as much as looking at three steps.
            let saved = taken.kept().iter().filter(|is_kept| **is_kept).count().saturating_sub(count);
            if !ledger.book(LOOK_UP * saved as u64, 3 * LOOK_UP * states.count as u64, m.caches.tuning.credit / 128) {
                ledger.rest(m.caches.tuning.first_rest / 32);
            }
        }
        suspects
    }
}

/// Some steps from a batch of states, by their numbers.
struct CachedSteps<'a> {
    m: &'a mut Machine,
    batch: &'a mut Batch,
    conditions: &'a mut Conditions,
    invariants: &'a mut Plan,
    states: States<'a>,
    steps: &'a [Output],
    taken: &'a mut Taken,
    numbers: &'a [u32],
    level: u64,
    loaded: Option<Subject>,
}

/// The evaluator must look at the steps.
struct SeemsWrong;

impl CachedSteps<'_> {
    /// Moves the rows for which the plan has output to the front, and says how many they are.
    fn sift(
        &mut self,
        subject: Subject,
        rows: &mut [Row],
        pick: impl for<'p> Fn(&'p mut Conditions, &'p mut Plan) -> Option<&'p mut Plan>,
    ) -> Result<usize, SeemsWrong> {
        let (m, Some(plan), false) = (&mut *self.m, pick(self.conditions, self.invariants), rows.is_empty()) else {
            return Ok(0);
        };
        let numbers = self.numbers.iter().map(|step| *step as usize);
        match subject {
            _ if self.loaded.replace(subject) == Some(subject) => {}
            Subject::Successor => self.batch.load(&m.packed, self.taken.successors(), numbers),
            Subject::Step => {
                let sources = (self.states, numbers.clone().map(|step| self.steps[step].row()));
                self.batch.load_steps(&mut m.packed, &mut m.caches, sources, (self.taken.successors(), numbers));
            }
        }
        m.run.level = self.level + u64::from(subject == Subject::Successor);
        plan.sift(m, self.batch, rows).map_err(|_| SeemsWrong)
    }
}

impl Examiner for CachedSteps<'_> {
    type Step = Row;
    type Error = SeemsWrong;

    fn reject(&mut self, subject: Subject, rows: &mut [Row]) -> Result<usize, SeemsWrong> {
        self.sift(subject, rows, |conditions, _| match subject {
            Subject::Successor => Some(&mut conditions.constraints.as_mut()?.plan),
            Subject::Step => Some(&mut conditions.action_constraints.as_mut()?.plan),
        })
    }

    fn sort_out(&mut self, rejected: &[Row], _: &[Row]) {
        rejected.iter().for_each(|row| self.taken.reject(self.numbers[row.index()] as usize));
    }

    fn require(&mut self, subject: Subject, rows: &[Row]) -> Result<(), SeemsWrong> {
        let broken = self.sift(subject, &mut RowList::from_slice(rows), |conditions, invariants| match subject {
            Subject::Successor => Some(invariants),
            Subject::Step => Some(&mut conditions.on_steps.as_mut()?.plan),
        })?;
        if broken == 0 { Ok(()) } else { Err(SeemsWrong) }
    }
}
