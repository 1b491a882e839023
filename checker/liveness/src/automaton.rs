//! A tableau, built on demand for the letters that occur.
//!
//! A state (here a *phase*, to tell it from the graph's) is the set of formulas that the rest of the behaviour owes.
//! A run is accepted if it puts off no `<>f` for ever, and its cycle satisfies the limit conditions that it owes.

use fixedbitset::Block;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Aborted;
use crate::alphabet::Alphabet;
use crate::condition::{Condition, Mark, Marks};
use crate::graph::Letter;
use crate::normal::{Normal, Proposition, Side};

/// Dropping redundant choices is quadratic in their number.
const MAX_CHOICES: usize = 1 << 12;
const MAX_PHASES: usize = 1 << 20;
const NEAR_PHASES: usize = 4;

pub type TermId = u32;
/// Sorted, without duplicates.
type Debts = Vec<TermId>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Phase(pub u32);

enum Term {
    Now(Mark),
    Junction(Side, Vec<TermId>),
    Modal(Side, TermId),
    Limit(Condition),
}

#[derive(Default)]
struct Terms {
    terms: Vec<Term>,
    ids: FxHashMap<Normal, TermId>,
    marks: FxHashMap<Proposition, Mark>,
}

impl Terms {
    fn add(&mut self, formula: &Normal) -> TermId {
        if let Some(&id) = self.ids.get(formula) {
            return id;
        }
        let term = match formula {
            Normal::Now(proposition) => Term::Now(self.mark(proposition.clone())),
            Normal::Modal(side, body) => Term::Modal(*side, self.add(body)),
            Normal::Junction(side, parts) if parts.is_empty() || !formula.is_limit() => {
                Term::Junction(*side, parts.iter().map(|part| self.add(part)).collect())
            }
            Normal::Junction(..) | Normal::Limit(..) => Term::Limit(self.condition(formula)),
        };
        let id = self.terms.len() as TermId;
        self.terms.push(term);
        self.ids.insert(formula.clone(), id);
        id
    }

    /// For each term, whether it lies under a `[]`, and so may be owed again once it has been paid.
    fn recurring(&self) -> Vec<bool> {
        let mut recurs = vec![false; self.terms.len()];
        // A term comes after its parts.
        for (id, term) in self.terms.iter().enumerate().rev() {
            let (parts, is_under_always) = match term {
                Term::Junction(_, parts) => (&parts[..], recurs[id]),
                Term::Modal(side, body) => (std::slice::from_ref(body), recurs[id] || *side == Side::All),
                Term::Now(_) | Term::Limit(_) => continue,
            };
            parts.iter().for_each(|part| recurs[*part as usize] |= is_under_always);
        }
        recurs
    }

    fn condition(&mut self, limit: &Normal) -> Condition {
        match limit {
            Normal::Limit(Side::All, often) => Condition::Infinitely(self.mark(often.clone())),
            Normal::Limit(Side::Any, last) => Condition::Finitely(self.mark(Proposition::Not(Box::new(last.clone())))),
            Normal::Junction(Side::All, parts) => Condition::All(parts.iter().map(|p| self.condition(p)).collect()),
            Normal::Junction(Side::Any, parts) => Condition::Any(parts.iter().map(|p| self.condition(p)).collect()),
            Normal::Now(_) | Normal::Modal(..) => unreachable!("a limit formula is made of limit formulas"),
        }
    }

    fn mark(&mut self, proposition: Proposition) -> Mark {
        let next = self.marks.len();
        *self.marks.entry(proposition).or_insert(next)
    }
}

struct PhaseData {
    debts: Debts,
    put_off: Vec<TermId>,
    condition: Condition,
}

/// What a phase does on a letter.
pub struct Move {
    pub targets: SmallVec<[Phase; 4]>,
    /// Whether staying in this phase and repeating this letter for ever is accepted.
    pub may_repeat: bool,
}

pub struct Automaton {
    terms: Vec<Term>,
    recurs: Vec<bool>,
    /// For each letter. The same propositions hold of all the letters of a class.
    classes: Vec<u32>,
    /// Those that hold of each class.
    marks: Vec<Marks>,
    propositions: usize,
    phases: Vec<PhaseData>,
    phase_ids: FxHashMap<Debts, Phase>,
    moves: Vec<Move>,
    /// By phase and class.
    move_ids: FxHashMap<(Phase, u32), u32>,
    /// The same for the first phases, which are the only ones of most formulas: by class, and then by phase.
    near_ids: Vec<[Option<u32>; NEAR_PHASES]>,
}

/// The class of each letter, and the marks of each class.
fn classify(alphabet: &Alphabet, propositions: &FxHashMap<Proposition, Mark>) -> (Vec<u32>, Vec<Marks>) {
    // Letters may be millions, so their marks lie back to back, and only a class gets a set of its own.
    const BITS: usize = Block::BITS as usize;
    let blocks = propositions.len().div_ceil(BITS);
    let mut of_letters: Vec<Block> = vec![0; blocks * alphabet.letters];
    for (proposition, &mark) in propositions {
        for letter in alphabet.satisfying(proposition).ones() {
            of_letters[letter * blocks + mark / BITS] |= 1 << (mark % BITS);
        }
    }
    let (mut ids, mut of_classes) = (FxHashMap::default(), Vec::new());
    let class = |letter: usize| {
        let (marks, next) = (&of_letters[letter * blocks..][..blocks], ids.len() as u32);
        *ids.entry(marks).or_insert_with(|| {
            of_classes.push(Marks::with_capacity_and_blocks(propositions.len(), marks.iter().copied()));
            next
        })
    };
    ((0..alphabet.letters).map(class).collect(), of_classes)
}

impl Automaton {
    pub const START: Phase = Phase(0);

    pub fn new(alphabet: &Alphabet, formula: &Normal) -> Self {
        let mut terms = Terms::default();
        // All fairness becomes one debt, so that phases stay small.
        let (limits, others) = formula.clone().operands(Side::All).into_iter().partition::<Vec<_>, _>(Normal::is_limit);
        let limits = (!limits.is_empty()).then_some(Normal::Junction(Side::All, limits));
        let debts: Debts = others.iter().chain(&limits).map(|part| terms.add(part)).collect();

        let propositions = terms.marks.len();
        let (classes, marks) = classify(alphabet, &terms.marks);
        let near_ids = vec![[None; NEAR_PHASES]; marks.len()];
        let (phases, phase_ids, moves, move_ids) = Default::default();
        let mut automaton = Self {
            recurs: terms.recurring(),
            terms: terms.terms,
            classes,
            marks,
            propositions,
            phases,
            phase_ids,
            moves,
            move_ids,
            near_ids,
        };
        automaton.phase(union(&debts, &[]));
        automaton
    }

    pub fn marks(&self, letter: Letter) -> &Marks {
        &self.marks[self.classes[letter.0 as usize] as usize]
    }

    pub fn no_marks(&self) -> Marks {
        Marks::with_capacity(self.propositions)
    }

    /// The limit conditions owed. They are never paid off, so all phases of a cycle have the same.
    pub fn condition(&self, phase: Phase) -> &Condition {
        &self.phases[phase.0 as usize].condition
    }

    /// The `<>f` that were put off on entering `phase`.
    pub fn put_off(&self, phase: Phase) -> &[TermId] {
        &self.phases[phase.0 as usize].put_off
    }

    /// Whether it has put off something that is owed only once. No accepted cycle has such a phase.
    pub fn is_transient(&self, phase: Phase) -> bool {
        self.put_off(phase).iter().any(|debt| !self.recurs[*debt as usize])
    }

    #[inline(always)]
    pub fn step(&mut self, phase: Phase, letter: Letter) -> Result<&Move, Aborted> {
        let class = self.classes[letter.0 as usize];
        let id = match self.near_ids[class as usize].get(phase.0 as usize) {
            Some(Some(id)) => *id,
            _ => self.move_id(phase, letter, class)?,
        };
        Ok(&self.moves[id as usize])
    }

    fn move_id(&mut self, phase: Phase, letter: Letter, class: u32) -> Result<u32, Aborted> {
        if let Some(id) = self.move_ids.get(&(phase, class)) {
            return Ok(*id);
        }
        let (id, new) = (self.moves.len() as u32, self.new_move(phase, letter)?);
        self.moves.push(new);
        match self.near_ids[class as usize].get_mut(phase.0 as usize) {
            Some(near) => *near = Some(id),
            None => drop(self.move_ids.insert((phase, class), id)),
        }
        Ok(id)
    }

    #[cold]
    fn new_move(&mut self, phase: Phase, letter: Letter) -> Result<Move, Aborted> {
        let choices = self.pay_all(&self.phases[phase.0 as usize].debts, self.marks(letter))?;
        let targets: SmallVec<_> = choices.into_iter().map(|debts| self.phase(debts)).collect();
        if self.phases.len() > MAX_PHASES {
            return Err(Aborted::TooLarge);
        }
        let may_repeat = targets.contains(&phase)
            && self.put_off(phase).is_empty()
            && self.condition(phase).accepts(self.marks(letter));
        Ok(Move { targets, may_repeat })
    }

    fn phase(&mut self, debts: Debts) -> Phase {
        if let Some(&phase) = self.phase_ids.get(&debts) {
            return phase;
        }
        let (mut put_off, mut conditions) = (Vec::new(), Vec::new());
        for &debt in &debts {
            match &self.terms[debt as usize] {
                Term::Modal(Side::Any, _) => put_off.push(debt),
                Term::Limit(condition) => conditions.push(condition.clone()),
                _ => {}
            }
        }
        let phase = Phase(self.phases.len() as u32);
        self.phase_ids.insert(debts.clone(), phase);
        self.phases.push(PhaseData { debts, put_off, condition: Condition::All(conditions) });
        phase
    }

    /// The ways to satisfy a term at a position with these marks, each as what the next position then owes.
    fn pay(&self, id: TermId, marks: &Marks) -> Result<Vec<Debts>, Aborted> {
        match &self.terms[id as usize] {
            Term::Now(mark) if marks.contains(*mark) => Ok(vec![Debts::new()]),
            Term::Now(_) => Ok(Vec::new()),
            Term::Limit(_) => Ok(vec![vec![id]]),
            Term::Junction(Side::All, parts) => self.pay_all(parts, marks),
            Term::Junction(Side::Any, parts) => {
                let choices = parts.iter().map(|&part| self.pay(part, marks)).collect::<Result<Vec<_>, _>>()?;
                minimal(choices.into_iter().flatten())
            }
            Term::Modal(Side::All, body) => minimal(self.pay(*body, marks)?.iter().map(|debts| union(debts, &[id]))),
            Term::Modal(Side::Any, body) => minimal(self.pay(*body, marks)?.into_iter().chain([vec![id]])),
        }
    }

    fn pay_all(&self, terms: &[TermId], marks: &Marks) -> Result<Vec<Debts>, Aborted> {
        terms.iter().try_fold(vec![Debts::new()], |so_far, &term| {
            let choices = self.pay(term, marks)?;
            minimal(so_far.iter().flat_map(|debts| choices.iter().map(|more| union(debts, more))))
        })
    }
}

fn union(a: &[TermId], b: &[TermId]) -> Debts {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all.dedup();
    all
}

/// Drops each choice that owes all that another does.
fn minimal(choices: impl Iterator<Item = Debts>) -> Result<Vec<Debts>, Aborted> {
    let is_subset = |a: &Debts, b: &Debts| a.iter().all(|debt| b.binary_search(debt).is_ok());
    let mut kept: Vec<Debts> = Vec::new();
    for choice in choices {
        if !kept.iter().any(|other| is_subset(other, &choice)) {
            kept.retain(|other| !is_subset(&choice, other));
            kept.push(choice);
        }
        if kept.len() > MAX_CHOICES {
            return Err(Aborted::TooLarge);
        }
    }
    Ok(kept)
}
