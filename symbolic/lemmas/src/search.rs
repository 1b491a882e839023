//! The loop: a counterexample to induction, a lemma that excludes it, and so on.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use primed_circuit::Circuit;
use primed_logic::{Claim, Expr, Role, Symbol, System, Vocabulary};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::Classes;
use crate::induction::{Counterexample, Induction, Moment, Statement, Stopped};
use crate::instance::{State, USUAL};
use crate::program::Program;
use crate::sample::{Path, Walks};
use crate::schema::Language;
use crate::separate::{Level, Positive, Separator};
use crate::template::Reach;

const fn level(binders: usize, cost: usize, heaviest: u8, most_atoms: usize, has_counts: bool) -> Level {
    Level { binders, cost, reach: Reach { heaviest, most_atoms, has_quotations: true, has_counts } }
}

/// Counts say so much of a small instance that they are tried only after each language without them.
const LEVELS: [Level; 6] = [
    level(2, 5, 2, 640, false),
    level(2, 6, 2, 640, false),
    level(2, 5, 2, 640, true),
    level(3, 7, 2, 1024, false),
    level(3, 7, 2, 1024, true),
    level(4, 10, 3, 1536, false),
];
/// The largest instance in which violations are looked for, and the largest for induction.
const LARGEST: u32 = 10;
const LARGEST_INDUCTIVE: u32 = 5;
/// A level that has needed so many lemmas is taken to have no end.
const MOST_LEMMAS: usize = 400;
/// The most guesses that are reported where there is no proof.
const MOST_KEPT: usize = 30;
/// How long one instance is walked through at most, for its samples and for a violation.
const SAMPLING: Duration = Duration::from_secs(4);
const HUNTING: Duration = Duration::from_millis(300);
/// How long it looks for lemmas that a proof can do without.
const TIDYING: Duration = Duration::from_secs(2);
/// The largest formula that is compiled, as a tree.
const LARGEST_FORMULA: u32 = 300_000;

pub struct Problem<'a> {
    pub system: &'a System,
    pub invariants: &'a [Claim],
    pub vocabulary: &'a Vocabulary,
    pub interrupt: &'a Arc<AtomicBool>,
    /// Is told how many lemmas have been guessed, and how many are in use.
    pub progress: &'a dyn Fn(usize, usize),
}

#[derive(Clone)]
pub struct Lemma {
    pub text: String,
    pub formula: Expr,
}

/// What the judge says of some lemmas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Proved,
    /// It has a counterexample, which a larger instance may have too.
    Refuted,
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Patience {
    /// A larger instance has yet to be asked, and may well object.
    Short,
    Long,
}

/// What has to be shown, by its place among the invariants, the hazards or the guesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Invariant(usize),
    Hazard(usize),
    Guess,
}

/// A counterexample to induction.
pub struct Failing {
    pub target: Target,
    /// Among the steps. A hazard has none.
    pub action: Option<usize>,
    /// Before the step, and after it.
    pub states: Vec<State>,
}

pub enum Ending {
    /// The judge has accepted these.
    Proved(Vec<Lemma>),
    /// It ends in a state where an invariant is false.
    Violated(Path),
    /// The lemmas are inductive by themselves on small instances. The smallest counterexample comes first, and there
    /// is none if those instances have no objection to a proof that the judge did not accept.
    Stuck {
        lemmas: Vec<Lemma>,
        failing: Vec<Failing>,
    },
    /// Not even the smallest instance can be written out.
    TooLarge,
    Stopped,
}

#[derive(Clone)]
struct Member {
    target: Target,
    statement: Rc<Statement>,
    lemma: Lemma,
    /// The statement whose counterexample it was taken up for.
    parent: Option<usize>,
    cost: usize,
    has_quotation: bool,
}

impl Member {
    fn moments(&self, system: &System) -> &'static [Moment] {
        match self.target {
            Target::Hazard(at) if system.hazards[at].is_initial => &[],
            Target::Hazard(_) => &[Moment::Now],
            _ => &[Moment::Start, Moment::Next],
        }
    }
}

/// What ends a level, or the whole search.
enum Break {
    Level,
    End(Ending),
}

impl From<Stopped> for Break {
    fn from(_: Stopped) -> Self {
        Self::End(Ending::Stopped)
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    program: &'a Program<'a>,
    language: &'a Language,
    invariants: &'a [Rc<Statement>],
    circuits: &'a [Circuit],
    /// From the smallest on, each with an initial state.
    instances: Vec<(Induction<'a>, State)>,
    /// The largest size that has been taken up for induction.
    size: u32,
    reachable: Vec<State>,
    /// The invariants and hazards, and then the guesses that are in use.
    members: Vec<Member>,
    /// Every guess that no sample has refuted.
    pool: Vec<Member>,
    statements: usize,
    /// The statements that are inductive on every instance, given the members.
    shown: FxHashSet<usize>,
    rng: SmallRng,
}

/// `judge` says whether the invariants are inductive with some lemmas, for every size.
pub fn search(problem: &Problem, judge: &mut dyn FnMut(&[Lemma], Patience) -> Ruling) -> Ending {
    let system = problem.system;
    let invariants = problem.invariants.iter().enumerate();
    let invariants = invariants
        .flat_map(|(at, it)| it.formula.conjuncts().iter().map(move |part| (Target::Invariant(at), part.clone())));
    let hazards = system.hazards.iter().enumerate().map(|(at, it)| (Target::Hazard(at), it.condition.not()));
    let goals = invariants.chain(hazards).collect_vec();
    let formulas = goals.iter().map(|(_, formula)| formula.clone()).collect_vec();
    let of_actions = system
        .starts
        .iter()
        .chain(&system.steps)
        .flat_map(|it| it.updates.iter().map(|it| &it.body).chain([&it.guard]));
    if of_actions.chain(&formulas).chain(&system.axioms).any(|formula| formula.size > LARGEST_FORMULA) {
        return Ending::TooLarge;
    }
    let members = goals.into_iter().enumerate().map(|(id, (target, formula))| Member {
        target,
        statement: Statement::new(id, &formula),
        lemma: Lemma { text: String::new(), formula },
        parent: None,
        cost: 0,
        has_quotation: false,
    });
    let members = members.collect_vec();
    let (program, mut classes) = (Program::new(system, &formulas), Classes::of(system, formulas.iter()));
    let language = Language::new(system, problem.vocabulary, &mut classes);
    let invariants = members
        .iter()
        .filter(|it| matches!(it.target, Target::Invariant(_)))
        .map(|it| it.statement.clone())
        .collect_vec();
    let circuits = (0..=LARGEST).map(|_| Circuit::default()).collect_vec();
    let mut search = Search {
        problem,
        program: &program,
        language: &language,
        invariants: &invariants,
        circuits: &circuits,
        instances: Vec::new(),
        size: 0,
        reachable: Vec::new(),
        statements: members.len(),
        members,
        pool: Vec::new(),
        shown: FxHashSet::default(),
        rng: SmallRng::seed_from_u64(0),
    };
    match search.run(&classes, judge) {
        Ok(ending) | Err(Break::End(ending)) => ending,
        Err(Break::Level) => Ending::Stopped,
    }
}

impl<'a> Search<'a> {
    fn is_stopped(&self) -> impl Fn() -> bool + use<'a> {
        let interrupt = self.problem.interrupt;
        || interrupt.load(Ordering::Relaxed)
    }

    fn run(
        &mut self,
        classes: &'a Classes,
        judge: &mut dyn FnMut(&[Lemma], Patience) -> Ruling,
    ) -> Result<Ending, Break> {
        let has_constants = self.problem.system.symbols.iter().any(|declared| declared.role == Role::Constant);
        self.size = if has_constants || self.program.has_open_sorts() { 0 } else { USUAL - 1 };
        while self.size < USUAL || self.instances.is_empty() && self.size < LARGEST {
            self.grow()?;
        }
        if self.instances.is_empty() {
            return Ok(Ending::TooLarge);
        }
        if self.has_sizes() {
            let larger = self.sample(self.size + 1, 3000, 60, SAMPLING)?.map(|(_, states)| states);
            self.reachable.extend(larger.into_iter().flatten());
        }
        let (mut judged, mut rejected, mut has_hunted) = (FxHashMap::default(), None, false);
        let has_counters =
            (0..self.problem.system.symbols.len()).map(Symbol).any(|it| classes.is_counter(self.problem.system, it));
        let mut levels = LEVELS.into_iter().filter(|level| has_counters || !level.reach.has_counts).collect_vec();
        while let Some(level) = levels.first().copied() {
            let mut separator = Separator::new(self.language, classes, level);
            self.reachable.shuffle(&mut self.rng);
            separator.samples.extend(self.reachable.iter().map(|state| Positive::new(state.clone(), self.language)));
            let first = self.statements;
            let result = self.prove(&mut separator, judge, &mut judged);
            match result {
                Ok(Some(lemmas)) => return Ok(Ending::Proved(lemmas)),
                Err(Break::End(ending)) => return Ok(ending),
                // The hunt waits until the short lemmas are known not to be enough.
                Ok(None) => {}
                _ if has_counters && levels.len() + 2 > LEVELS.len() => {}
                _ if std::mem::replace(&mut has_hunted, true) => {}
                _ => self.hunt()?,
            }
            if result.is_ok() {
                rejected.get_or_insert_with(|| self.lemmas(&self.members));
            }
            if level.reach.has_counts {
                self.forget(|it| it.statement.id >= first);
            }
            if result.is_err() || level.reach.has_counts {
                levels.remove(0);
                continue;
            }
            if !self.members.iter().any(|it| it.has_quotation) {
                break;
            }
            // A guard that still holds of the past can make a proof by descent over a few integers, which fails for all.
            levels.iter_mut().for_each(|level| level.reach.has_quotations = false);
            self.forget(|it| it.has_quotation);
        }
        if !has_hunted {
            self.hunt()?;
        }
        match rejected {
            Some(lemmas) => Ok(Ending::Stuck { lemmas, failing: Vec::new() }),
            None => self.give_up(),
        }
    }

    /// Starts again from the invariants, and without these guesses.
    fn forget(&mut self, is_unwanted: impl Fn(&Member) -> bool) {
        self.pool.retain(|it| !is_unwanted(it));
        self.members.retain(|it| it.target != Target::Guess);
        self.shown.clear();
    }

    /// Whether a larger instance has anything that a smaller one lacks.
    fn has_sizes(&self) -> bool {
        let has_constants = self.problem.system.symbols.iter().any(|declared| declared.role == Role::Constant);
        has_constants || self.program.has_open_sorts() || self.program.classes.listed_literals().is_some()
    }

    /// An instance with up to so many reachable states, the initial ones first.
    fn sample(
        &mut self,
        size: u32,
        most: usize,
        length: usize,
        limit: Duration,
    ) -> Result<Option<(Induction<'a>, Vec<State>)>, Break> {
        const STARTS: usize = 8;
        let Some(instance) = self.program.instance(size) else { return Ok(None) };
        let mut induction =
            Induction::new(self.program, &self.circuits[size as usize], instance, self.problem.interrupt);
        let mut walks = Walks::new(self.program, self.invariants);
        for at in 0..STARTS {
            let Some(Counterexample { state, action: Some(action) }) = induction.start(at % 4 != 3, &mut self.rng)?
            else {
                return Ok(None);
            };
            walks.add_root(self.program.starts[action].apply(&state), action);
        }
        let (is_stopped, deadline) = (self.is_stopped(), Instant::now() + limit);
        walks.explore(most * 40, most, length, &mut self.rng, &|| is_stopped() || Instant::now() > deadline);
        match walks.violation() {
            Some(path) => Err(Break::End(Ending::Violated(path))),
            None if is_stopped() => Err(Stopped.into()),
            None => Ok(Some((induction, walks.samples.into_iter().map(|sample| sample.state).collect()))),
        }
    }

    /// Takes up the next size, and gives its samples.
    fn grow(&mut self) -> Result<Vec<State>, Break> {
        self.size += 1;
        let most = if self.size == USUAL { 6000 } else { 2000 };
        let Some((induction, states)) = self.sample(self.size, most, 40, SAMPLING)? else { return Ok(Vec::new()) };
        self.instances.push((induction, states[0].clone()));
        self.shown.clear();
        self.reachable.extend(states.iter().cloned());
        Ok(states)
    }

    /// Looks for a violation on longer walks, and in larger instances.
    fn hunt(&mut self) -> Result<(), Break> {
        let (sizes, deadline) =
            (if self.has_sizes() { 2..=LARGEST } else { USUAL..=USUAL }, Instant::now() + HUNTING * 24);
        for size in sizes.take_while(|_| Instant::now() < deadline) {
            let scale = if size <= USUAL { 4 } else { 1 };
            self.sample(size, 4000 * scale, 60, HUNTING)?;
            self.sample(size, 4000 * scale, 4000 * scale, HUNTING)?;
        }
        Ok(())
    }

    fn lemmas(&self, members: &[Member]) -> Vec<Lemma> {
        members.iter().filter(|it| it.target == Target::Guess).map(|it| it.lemma.clone()).collect()
    }

    /// `None` if the lemmas are inductive on every instance, and still the judge says no.
    fn prove(
        &mut self,
        separator: &mut Separator,
        judge: &mut dyn FnMut(&[Lemma], Patience) -> Ruling,
        judged: &mut FxHashMap<(Vec<usize>, Patience), Ruling>,
    ) -> Result<Option<Vec<Lemma>>, Break> {
        loop {
            self.strengthen(separator)?;
            let fewest = self.fewest()?;
            let is_quoting = fewest.iter().any(|it| it.has_quotation);
            let patience = if self.size > USUAL || !self.has_sizes() { Patience::Long } else { Patience::Short };
            let mut ruling = Ruling::Undecided;
            for members in [&fewest, &self.members] {
                let ids = members.iter().map(|it| it.statement.id).sorted().collect_vec();
                ruling = *judged.entry((ids, patience)).or_insert_with(|| judge(&self.lemmas(members), patience));
                if ruling == Ruling::Proved {
                    return Ok(Some(self.lemmas(members)));
                }
            }
            let is_doubtful = ruling == Ruling::Undecided && (is_quoting || separator.level.reach.has_counts);
            if self.size >= LARGEST_INDUCTIVE || !self.has_sizes() || is_doubtful {
                self.members = fewest;
                return Ok(None);
            }
            let states = self.grow()?;
            self.admit(states, separator);
        }
    }

    fn premises(members: &[Member]) -> Vec<Rc<Statement>> {
        members.iter().filter(|it| !matches!(it.target, Target::Hazard(_))).map(|it| it.statement.clone()).collect()
    }

    /// Adds and drops guesses until the members are inductive on every instance.
    fn strengthen(&mut self, separator: &mut Separator) -> Result<(), Break> {
        let first = self.statements;
        while let Some(member) = self.members.iter().find(|it| !self.shown.contains(&it.statement.id)).cloned() {
            self.support(&member, separator)?;
            if self.statements - first > MOST_LEMMAS {
                return Err(Break::Level);
            }
        }
        Ok(())
    }

    /// Takes up guesses until the member is inductive or refuted. Only those that it needs in the end stay, since each
    /// must then be made inductive in its turn.
    fn support(&mut self, member: &Member, separator: &mut Separator) -> Result<(), Break> {
        let known = self.members.len();
        while let Some((at, moment, found)) = self.counterexample(member, &Self::premises(&self.members))? {
            (self.problem.progress)(self.statements, self.members.len());
            if let (Moment::Start, Some(action)) = (moment, found.action) {
                let states = self.walk_from(self.program.starts[action].apply(&found.state), action);
                let states = states.map_err(|path| Break::End(Ending::Violated(path)))?;
                self.reachable.extend(states.iter().cloned());
                return self.refute(member, states, separator);
            }
            let state = self.shrunk(&found, &member.statement, &self.instances[at].1);
            let is_idle = |guess: &&Member| self.members.iter().all(|it| it.statement.id != guess.statement.id);
            let old = self.pool.iter().filter(is_idle).filter(|guess| !guess.statement.code.holds(&state));
            match old.min_by_key(|guess| guess.cost).cloned().or_else(|| self.guess(&state, separator)) {
                Some(guess) => self.members.push(Member { parent: Some(member.statement.id), ..guess }),
                None if self.is_stopped()() => return Err(Stopped.into()),
                None => {
                    self.members.truncate(known);
                    let action = found.action.filter(|_| member.target == Target::Guess).ok_or(Break::Level)?;
                    let states = self.walk_from(self.program.steps[action].apply(&state), action);
                    return self.refute(member, states.map_err(|_| Break::Level)?, separator);
                }
            }
            if self.members.len() - known > MOST_LEMMAS {
                return Err(Break::Level);
            }
        }
        let new = self.members[known..].iter().sorted_by_key(|it| std::cmp::Reverse(it.cost)).map(|it| it.statement.id);
        for id in new.collect_vec() {
            let rest = self.members.iter().filter(|it| it.statement.id != id).cloned().collect_vec();
            if self.counterexample(member, &Self::premises(&rest))?.is_none() {
                self.members = rest;
            }
        }
        self.shown.insert(member.statement.id);
        Ok(())
    }

    /// With its instance. The usual size goes first, since what holds of a smaller one is often an accident.
    fn counterexample(
        &mut self,
        member: &Member,
        premises: &[Rc<Statement>],
    ) -> Result<Option<(usize, Moment, Counterexample)>, Stopped> {
        let order = (0..self.instances.len()).sorted_by_key(|at| match self.instances[*at].0.instance.size {
            size @ ..=USUAL => USUAL - size,
            size => size,
        });
        for (moment, at) in member.moments(self.problem.system).iter().cartesian_product(order) {
            let (premises, goal) = (if *moment == Moment::Start { &[] } else { premises }, &member.statement);
            if let Some(found) = self.instances[at].0.counterexample(premises, goal, *moment, None)? {
                return Ok(Some((at, *moment, found)));
            }
        }
        Ok(None)
    }

    fn guess(&mut self, state: &State, separator: &mut Separator) -> Option<Member> {
        let (language, taken) = (self.language, &self.problem.vocabulary.taken);
        let ((formula, text), cost, has_quotation) = separator.separate(state, &self.is_stopped(), |clause| {
            (clause.written(language, taken), clause.cost, clause.has_quotation())
        })?;
        let statement = Statement::new(self.statements, &formula);
        self.statements += 1;
        self.pool.push(Member {
            target: Target::Guess,
            statement,
            lemma: Lemma { text, formula },
            parent: None,
            cost,
            has_quotation,
        });
        self.pool.last().cloned()
    }

    /// The state and some that follow it, or a path from it to a violation.
    fn walk_from(&mut self, state: State, action: usize) -> Result<Vec<State>, Path> {
        let (mut walks, is_stopped) = (Walks::new(self.program, self.invariants), self.is_stopped());
        walks.add_root(state, action);
        walks.explore(4000, 100, 12, &mut self.rng, &is_stopped);
        walks.violation().map_or_else(|| Ok(walks.samples.into_iter().rev().map(|it| it.state).collect()), Err)
    }

    /// Takes up states that should refute the member. If they do not, arithmetic has left the instance's range.
    fn refute(&mut self, member: &Member, states: Vec<State>, separator: &mut Separator) -> Result<(), Break> {
        self.admit(states, separator);
        self.members.iter().all(|it| it.statement.id != member.statement.id).then_some(()).ok_or(Break::Level)
    }

    /// Makes samples of the states. The guesses that they refute go, and those that were taken up for them rest.
    fn admit(&mut self, states: Vec<State>, separator: &mut Separator) {
        let is_refuted = |guess: &mut Member| !states.iter().all(|state| guess.statement.code.holds(state));
        let mut gone: FxHashSet<usize> = self.pool.extract_if(.., is_refuted).map(|it| it.statement.id).collect();
        let before = self.members.len();
        self.members.retain(|it| {
            if it.parent.is_some_and(|parent| gone.contains(&parent)) {
                gone.insert(it.statement.id);
            }
            !gone.contains(&it.statement.id)
        });
        if self.members.len() < before {
            self.shown.clear();
        }
        separator.samples.extend(states.into_iter().map(|state| Positive::new(state, self.language)));
    }

    /// The counterexample with as many cells as may be like an initial state's, so that what is left is its cause.
    fn shrunk(&self, found: &Counterexample, goal: &Statement, initial: &State) -> State {
        let (mut state, step) = (found.state.clone(), found.action.map(|at| &self.program.steps[at]));
        let (premises, instance) = (Self::premises(&self.members), initial.instance.clone());
        let symbols =
            self.problem.system.symbols.iter().positions(|declared| declared.role == Role::State).collect_vec();
        let mut reset = |symbol: usize, cells: std::ops::Range<usize>| {
            let old = state.cells[cells.clone()].to_vec();
            if old == initial.cells[cells.clone()] {
                return true;
            }
            state.cells[cells.clone()].copy_from_slice(&initial.cells[cells.clone()]);
            let mut affected = premises.iter().filter(|premise| premise.symbols.iter().any(|it| it.0 == symbol));
            let is_still = step.is_none_or(|step| step.guard.holds(&state))
                && affected.all(|premise| premise.code.holds(&state))
                && match step.map(|step| (step, step.apply(&state))) {
                    Some((step, next)) => !goal.code.holds(&next) && self.program.is_within(step, &next),
                    None => !goal.code.holds(&state),
                };
            if !is_still {
                state.cells[cells].copy_from_slice(&old);
            }
            is_still
        };
        for symbol in symbols.iter().chain(&symbols) {
            let mut pending = vec![instance.tables[*symbol].cells.clone()];
            while let Some(cells) = pending.pop() {
                if !reset(*symbol, cells.clone()) && cells.len() > 1 {
                    let middle = cells.start + cells.len() / 2;
                    pending.extend([cells.start..middle, middle..cells.end]);
                }
            }
        }
        state
    }

    /// Says no if it cannot tell by the deadline. The small instances go first, since they are quick to object.
    fn is_inductive(&mut self, members: &[Member], deadline: Instant) -> Result<bool, Stopped> {
        let premises = Self::premises(members);
        for (at, member) in (0..self.instances.len()).cartesian_product(members) {
            let Some(moment) = member.moments(self.problem.system).last() else { continue };
            if Instant::now() > deadline
                || self.instances[at].0.counterexample(&premises, &member.statement, *moment, None)?.is_some()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Members from which no guess can be taken away. The long ones go first.
    fn fewest(&mut self) -> Result<Vec<Member>, Stopped> {
        let (mut members, deadline) = (self.members.clone(), Instant::now() + TIDYING);
        loop {
            let guesses = members
                .iter()
                .filter(|it| it.target == Target::Guess)
                .sorted_by_key(|it| (it.cost, it.lemma.text.len()));
            let (guesses, before) = (guesses.rev().map(|it| (it.statement.id, it.parent)).collect_vec(), members.len());
            for (id, parent) in guesses {
                // The one that it was taken up for is the likeliest to fail without it.
                let rest = members.iter().filter(|it| it.statement.id != id).cloned().collect_vec();
                let tried = rest.iter().sorted_by_key(|it| Some(it.statement.id) != parent).cloned().collect_vec();
                if self.is_inductive(&tried, deadline)? {
                    members = rest;
                }
            }
            if members.len() == before {
                return Ok(members);
            }
        }
    }

    /// Keeps the guesses that are inductive without the invariants, and finds where those fail with them.
    fn give_up(&mut self) -> Result<Ending, Break> {
        let goals = self.members.iter().filter(|it| it.target != Target::Guess).cloned().collect_vec();
        let mut kept = self.pool.iter().sorted_by_key(|it| it.cost).take(MOST_KEPT).cloned().collect_vec();
        let mut at = 0;
        while let Some(guess) = kept.get(at) {
            at += 1;
            if self.counterexample(guess, &Self::premises(&kept))?.is_some() {
                kept.remove(std::mem::take(&mut at) - 1);
            }
        }
        self.members = [goals.clone(), kept].concat();
        let (premises, system, mut failing) =
            (Self::premises(&self.members), self.problem.system, Vec::<Failing>::new());
        for (at, goal) in (0..self.instances.len()).cartesian_product(&goals) {
            let Some(moment) = goal.moments(system).last() else { continue };
            let actions = if *moment == Moment::Now { vec![None] } else { (0..system.steps.len()).map(Some).collect() };
            for action in actions {
                let name = |action: Option<usize>| action.map(|at| &system.steps[at].name);
                if failing.iter().any(|it| it.target == goal.target && name(it.action) == name(action)) {
                    continue;
                }

                if let Some(found) = self.instances[at].0.counterexample(&premises, &goal.statement, *moment, action)? {
                    let state = self.shrunk(&found, &goal.statement, &self.instances[at].1);
                    let next = action.map(|at| self.program.steps[at].apply(&state));
                    failing.push(Failing {
                        target: goal.target,
                        action,
                        states: [state].into_iter().chain(next).collect(),
                    });
                }
            }
        }
        Ok(Ending::Stuck { lemmas: self.lemmas(&self.members), failing })
    }
}
