//! Questions about one step of one instance, for the SAT solver.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use primed_circuit::{Answer, Backend, Bit, Circuit, Solution, Solver};
use primed_logic::{Expr, Op, Role, Sort, Symbol};
use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

use crate::code::{Code, Compiler, Function, Loop, Purpose};
use crate::ground::{Ground, Wire};
use crate::instance::{Instance, MOST_PARAMETERS, State};
use crate::program::{Program, Step};

/// A claim with more instances gets them only as states turn up that break them.
const MOST_EAGER: usize = 1500;
const MOST_ADDED: usize = 40;

/// The solver was interrupted, or the question was too wide for it.
pub struct Stopped;

/// A formula without variables.
pub struct Statement {
    /// No two have the same.
    pub id: usize,
    pub code: Function,
    pub symbols: Vec<Symbol>,
}

impl Statement {
    pub fn new(id: usize, formula: &Expr) -> Rc<Self> {
        Rc::new(Self { id, code: Compiler::function(&[], formula), symbols: formula.symbols() })
    }

    /// The loop that looks for its exceptions, if it is universal.
    fn exceptions(&self) -> Option<&Loop> {
        let Code::Not(inner) = &self.code.code else { return None };
        if let Code::Loop(Purpose::Exists, body) = &**inner { Some(body) } else { None }
    }
}

/// Where a statement is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    Start,
    Now,
    Next,
}

pub struct Counterexample {
    /// It has the inputs of the action.
    pub state: State,
    /// Among the starts or the steps, unless the moment is now.
    pub action: Option<usize>,
}

/// Several actions as one.
struct Transition {
    /// For each action, that it is the one taken.
    taken: Vec<Bit>,
    cells: Vec<Wire>,
    is_taken: Bit,
}

pub struct Induction<'a> {
    program: &'a Program<'a>,
    c: &'a Circuit,
    pub instance: Rc<Instance>,
    solver: Solver<'a>,
    interrupt: &'a AtomicBool,
    cells: Vec<Wire>,
    /// That the state keeps clear of the margin.
    is_within: Bit,
    starts: Transition,
    /// An instance that is only walked through never needs it.
    steps: OnceCell<Transition>,
    assumed: FxHashMap<usize, Vec<Bit>>,
    broken: FxHashMap<(usize, Moment), Bit>,
}

fn is_within(program: &Program, g: Ground, cells: &[Wire]) -> Bit {
    let (mut bits, mut args) = (Vec::new(), [0; MOST_PARAMETERS]);
    let kept = program.system.symbols.iter().enumerate().filter(|(_, declared)| declared.role == Role::State);
    for (symbol, declared) in kept.map(|(at, declared)| (Symbol(at), declared)) {
        let (table, bounds) = (g.instance.table(symbol), program.bounds(g.instance, symbol));
        for cell in table.cells.clone() {
            table.arguments(cell, &mut args);
            let ordered = |a: &Wire, b: &Wire| g.binary(Op::AtMost, &Sort::Int, a, b).bit();
            match declared.sort {
                Sort::Bool if program.is_marginal(g.instance, symbol, &args) => bits.push(!cells[cell].bit()),
                Sort::Int if program.classes.of_value(symbol).are_listed => bits.extend([
                    ordered(&Wire::Known(*bounds.start()), &cells[cell]),
                    ordered(&cells[cell], &Wire::Known(*bounds.end())),
                ]),
                _ => {}
            }
        }
    }
    g.c.all(bits)
}

impl Transition {
    fn new(program: &Program, g: Ground, steps: &[Step], before: &[Wire]) -> Self {
        let (c, mut args) = (g.c, Vec::new());
        let which = g.unknown(&Sort::Open(0), 0..=steps.len() as i32 - 1);
        let taken = (0..).zip(steps).map(|(at, _)| g.is(&which, at)).collect_vec();
        let mut options = vec![Vec::new(); before.len()];
        for (is_taken, step) in taken.iter().zip(steps) {
            let shared = step.shared.iter().map(|term| g.call(term, before, &[])).collect_vec();
            for (symbol, update) in &step.updates {
                let table = g.instance.table(*symbol);
                args.resize(table.ranges.len(), 0);
                for cell in table.cells.clone() {
                    table.arguments(cell, &mut args);
                    let args = args.iter().map(|arg| Wire::Known(*arg)).chain(shared.iter().cloned()).collect_vec();
                    options[cell].push((*is_taken, g.call(update, before, &args)));
                }
            }
        }
        let sorts = g.instance.tables.iter().flat_map(|table| table.cells.clone().map(|_| &table.sort));
        let cells = options.into_iter().zip(before).zip(sorts).map(|((mut options, old), sort)| {
            options.retain(|(_, new)| new != old);
            options.push((!c.any(options.iter().map(|(is, _)| *is)), old.clone()));
            g.select(sort, &options)
        });
        let cells = cells.collect_vec();
        let enabled = taken.iter().zip(steps).map(|(is, step)| c.and(*is, g.call(&step.guard, before, &[]).bit()));
        Self { is_taken: c.and(c.any(enabled.collect_vec()), is_within(program, g, &cells)), taken, cells }
    }
}

impl<'a> Induction<'a> {
    pub fn new(
        program: &'a Program<'a>,
        c: &'a Circuit,
        instance: Rc<Instance>,
        interrupt: &'a Arc<AtomicBool>,
    ) -> Self {
        let g = Ground { c, instance: &instance, interrupt };
        let symbols = instance
            .tables
            .iter()
            .enumerate()
            .flat_map(|(at, table)| table.cells.clone().map(move |_| (Symbol(at), table)));
        let cells =
            symbols.map(|(symbol, table)| g.unknown(&table.sort, program.bounds(&instance, symbol))).collect_vec();
        let mut solver = Solver::new(c, Backend::BuiltIn, 0, interrupt.clone());
        for axiom in &program.system.axioms {
            solver.assert(g.call(&Compiler::function(&[], axiom), &cells, &[]).bit());
        }
        let (starts, steps) = (Transition::new(program, g, &program.starts, &cells), OnceCell::new());
        let (is_within, (assumed, broken)) = (is_within(program, g, &cells), Default::default());
        Self { program, c, instance, solver, interrupt, cells, is_within, starts, steps, assumed, broken }
    }

    fn ground(&self) -> Ground<'_> {
        Ground { c: self.c, instance: &self.instance, interrupt: self.interrupt }
    }

    fn steps(&self) -> &Transition {
        self.steps.get_or_init(|| Transition::new(self.program, self.ground(), &self.program.steps, &self.cells))
    }

    fn is_possible(&mut self, bits: &[Bit]) -> Result<bool, Stopped> {
        let answer = self.solver.check(bits).ok().filter(|_| !self.interrupt.load(Ordering::Relaxed));
        answer.map(|answer| answer == Answer::Possible).ok_or(Stopped)
    }

    fn solution(&self) -> Result<(Solution, State), Stopped> {
        let solution = self.solver.solution().map_err(|_| Stopped)?;
        let cells = self.cells.iter().map(|cell| cell.read(&solution)).collect();
        Ok((solution, State { instance: self.instance.clone(), cells }))
    }

    fn is_broken(&mut self, statement: &Statement, moment: Moment) -> Bit {
        if let Some(known) = self.broken.get(&(statement.id, moment)) {
            return *known;
        }
        let cells = match moment {
            Moment::Start => &self.starts.cells,
            Moment::Now => &self.cells,
            Moment::Next => &self.steps().cells,
        };
        let mut slots = vec![Wire::Known(0); statement.code.slots];
        let is_false = self.ground().witness(&statement.code.code, false, cells, &mut slots);
        self.broken.insert((statement.id, moment), is_false);
        is_false
    }

    fn assume(&mut self, statement: &Statement) -> &[Bit] {
        let g = Ground { c: self.c, instance: &self.instance, interrupt: self.interrupt };
        self.assumed.entry(statement.id).or_insert_with(|| {
            let sorts =
                statement.exceptions().iter().flat_map(|body| &body.levels).map(|it| it.0.clone()).collect_vec();
            let is_eager = g.instance.tuples(&sorts) <= MOST_EAGER;
            is_eager.then(|| g.call(&statement.code, &self.cells, &[]).bit()).into_iter().collect()
        })
    }

    /// Assumes the instances of the statement that the state breaks, and says whether any was new.
    fn learn(&mut self, statement: &Statement, state: &State) -> bool {
        let (Some(body), mut bits) = (statement.exceptions(), Vec::new()) else { return false };
        body.run(state, &mut vec![0; statement.code.slots], &mut |slots| {
            let mut slots = slots.iter().map(|value| Wire::Known(*value)).collect_vec();
            bits.push(!self.ground().passes(body, &self.cells, &mut slots));
            bits.len() < MOST_ADDED
        });
        let known = self.assumed.entry(statement.id).or_default();
        bits.retain(|bit| !known.contains(bit) && *bit != Bit::TRUE);
        known.extend(&bits);
        !bits.is_empty()
    }

    /// A state that satisfies the premises, with the goal false at that moment. `action` narrows the step.
    pub fn counterexample(
        &mut self,
        premises: &[Rc<Statement>],
        goal: &Statement,
        moment: Moment,
        action: Option<usize>,
    ) -> Result<Option<Counterexample>, Stopped> {
        let is_broken = self.is_broken(goal, moment);
        loop {
            let mut bits = premises.iter().flat_map(|premise| self.assume(premise).to_vec()).collect_vec();
            let transition = match moment {
                Moment::Start => Some(&self.starts),
                Moment::Now => None,
                Moment::Next => Some(self.steps()),
            };
            let taken = transition.map(|it| it.taken.clone()).unwrap_or_default();
            bits.extend(transition.map(|it| it.is_taken).into_iter().chain(action.map(|at| taken[at])));
            bits.extend([self.is_within, is_broken]);
            if !self.is_possible(&bits)? {
                // Without a premise, the answer never changes.
                self.broken
                    .extend((moment == Moment::Start && action.is_none()).then_some(((goal.id, moment), Bit::FALSE)));
                return Ok(None);
            }
            let (solution, state) = self.solution()?;
            if premises.iter().filter(|premise| self.learn(premise, &state)).count() == 0 {
                return Ok(Some(Counterexample { state, action: taken.iter().position(|is| solution.holds(*is)) }));
            }
        }
    }

    /// What a constant's cell is in the usual instance: majorities for quorums, and all else as large as may be.
    fn usual(&self, symbol: Symbol, cell: usize) -> Option<i32> {
        let (declared, size, mut args) = (&self.program.system.symbols[symbol.0], self.instance.size as i32, [0]);
        self.instance.table(symbol).arguments(cell, &mut args);
        match (&declared.params[..], &declared.sort) {
            _ if declared.role != Role::Constant => None,
            ([Sort::Set(_)], Sort::Bool) => Some((args[0].count_ones() as i32 == size / 2 + 1).into()),
            ([Sort::Int], Sort::Bool) => Some((1..=size).contains(&args[0]).into()),
            ([], Sort::Int) => Some(size),
            _ => None,
        }
    }

    /// A start that is enabled, with random inputs. Its constants are random too, unless they are to be usual.
    pub fn start(&mut self, is_usual: bool, rng: &mut SmallRng) -> Result<Option<Counterexample>, Stopped> {
        const MOST_WISHES: usize = 48;
        let (program, blank) = (self.program, State::blank(&self.instance));
        let mut bits = vec![self.starts.is_taken];
        if !self.is_possible(&bits)? {
            return Ok(None);
        }
        let action = rng.random_range(0..program.starts.len());
        let constants = program.system.symbols.iter().positions(|declared| declared.role == Role::Constant).map(Symbol);
        let mut wishes = vec![vec![self.starts.taken[action]]];
        for symbol in constants.chain(program.starts[action].inputs.iter().map(|(symbol, _)| *symbol)) {
            let cells = self.instance.table(symbol).cells.clone().map(|cell| {
                let usual = self.usual(symbol, cell).filter(|_| is_usual);
                let value = usual.unwrap_or_else(|| program.candidates(&blank, symbol, rng)[0]);
                self.ground().is(&self.cells[cell], value)
            });
            wishes.push(cells.collect());
        }
        for mut wish in wishes {
            if !self.is_possible(&[&bits[..], &wish].concat())? {
                rand::seq::SliceRandom::shuffle(&mut wish[..], rng);
                for bit in wish.drain(..).take(MOST_WISHES) {
                    let is_granted = self.is_possible(&[&bits[..], &[bit]].concat())?;
                    bits.extend(is_granted.then_some(bit));
                }
            }
            bits.extend(wish);
        }
        self.is_possible(&bits)?;
        let (solution, state) = self.solution()?;
        Ok(Some(Counterexample { state, action: self.starts.taken.iter().position(|is| solution.holds(*is)) }))
    }
}
