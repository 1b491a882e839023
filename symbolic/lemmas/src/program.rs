//! A system as code, and the steps that it takes on a state.

use std::ops::RangeInclusive;
use std::rc::Rc;

use itertools::Itertools;
use primed_logic::{Action, Expr, Head, Role, Sort, Symbol, System, Var};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::classes::Classes;
use crate::code::{Compiler, Function, LARGEST};
use crate::instance::{Instance, MOST_PARAMETERS, State};

/// The most values of inputs that are tried for one step.
const MOST_TRIES: usize = 600;

/// Above the variables of any system.
const FIRST_SHARED: u32 = 1 << 29;

pub struct Step {
    pub guard: Function,
    /// What the updates have in common, which is worked out once. Each takes those values after its own arguments.
    pub shared: Vec<Function>,
    pub updates: Vec<(Symbol, Function)>,
    /// The conjuncts of the guard that need no input, and then each input with those that it completes.
    first: Vec<Function>,
    pub inputs: Vec<(Symbol, Vec<Function>)>,
}

pub struct Program<'a> {
    pub system: &'a System,
    pub classes: Classes,
    pub starts: Vec<Step>,
    pub steps: Vec<Step>,
    /// Those that are quantified over.
    sorts: Vec<Sort>,
}

impl Step {
    fn of(system: &System, action: &Action) -> Self {
        let inputs_of = |expr: &Expr| expr.symbols().into_iter().filter(|it| system.symbols[it.0].role == Role::Input);
        let all = action.updates.iter().map(|update| &update.body).chain([&action.guard]).flat_map(inputs_of);
        let (mut first, mut inputs) = (Vec::new(), all.sorted().dedup().map(|it| (it, Vec::new())).collect_vec());
        for test in action.guard.conjuncts() {
            let last = inputs_of(test).max();
            let tests = inputs.iter_mut().find(|(own, _)| Some(*own) == last).map_or(&mut first, |(_, tests)| tests);
            tests.push(Compiler::function(&[], test));
        }
        let mut shared: Vec<Expr> = Vec::new();
        let name = |at: usize, term: &Expr| Var { id: FIRST_SHARED + at as u32, sort: term.sort.clone() };
        let mut hoist = |term: &Expr| {
            (term.free.is_empty() && term.size > 2 && term.sort.parts().is_empty()).then_some(())?;
            let at = shared.iter().position(|known| known == term).unwrap_or(shared.len());
            shared.extend((at == shared.len()).then(|| term.clone()));
            Some(name(at, term).expr())
        };
        let bodies = action.updates.iter().map(|update| update.body.replaced(&mut hoist)).collect_vec();
        let names = shared.iter().enumerate().map(|(at, term)| name(at, term)).collect_vec();
        let updates = action.updates.iter().zip(&bodies);
        let updates =
            updates.map(|(it, body)| (it.symbol, Compiler::function(&[&it.params[..], &names].concat(), body)));
        let shared = shared.iter().map(|term| Compiler::function(&[], term)).collect();
        Self { guard: Compiler::function(&[], &action.guard), shared, updates: updates.collect(), first, inputs }
    }

    /// For a state that has the inputs.
    pub fn apply(&self, state: &State) -> State {
        let (mut next, mut args) = (state.clone(), Vec::new());
        let shared = self.shared.iter().map(|term| term.call(state, &[])).collect_vec();
        for (symbol, update) in &self.updates {
            let table = state.instance.table(*symbol);
            args.clear();
            args.extend(table.ranges.iter().map(|range| range.start).chain(shared.iter().copied()));
            args.resize(update.slots, 0);
            for cell in table.cells.clone() {
                next.cells[cell] = update.code.value(state, &mut args);
                for (arg, range) in args.iter_mut().zip(&table.ranges).rev() {
                    *arg = if *arg + 1 == range.end { range.start } else { *arg + 1 };
                    if *arg != range.start {
                        break;
                    }
                }
            }
        }
        next
    }
}

impl<'a> Program<'a> {
    pub fn new(system: &'a System, goals: &[Expr]) -> Self {
        let (actions, mut sorts) = (system.starts.iter().chain(&system.steps), Vec::new());
        let formulas = actions.flat_map(|it| it.updates.iter().map(|update| &update.body).chain([&it.guard]));
        for formula in formulas.chain(goals).chain(&system.axioms) {
            formula.visit(&mut |expr| {
                if let Head::Bind(_, vars) = &expr.head {
                    sorts.extend(vars.iter().map(|var| var.sort.clone()));
                }
            });
        }
        let compile = |actions: &[Action]| actions.iter().map(|action| Step::of(system, action)).collect();
        let (classes, sorts) = (Classes::of(system, goals.iter()), sorts.into_iter().unique().collect());
        Self { system, classes, starts: compile(&system.starts), steps: compile(&system.steps), sorts }
    }

    pub fn instance(&self, size: u32) -> Option<Rc<Instance>> {
        Instance::new(self.system, &self.classes, &self.sorts, size).map(Rc::new)
    }

    /// Whether instances of different sizes differ in more than their integers.
    pub fn has_open_sorts(&self) -> bool {
        let declared = self.system.symbols.iter().flat_map(|symbol| symbol.params.iter().chain([&symbol.sort]));
        declared.chain(&self.sorts).any(|sort| matches!(sort, Sort::Open(_)))
    }

    /// The values that a cell of the symbol may have in a counterexample.
    pub fn bounds(&self, instance: &Instance, symbol: Symbol) -> RangeInclusive<i32> {
        let (sort, facts) = (&self.system.symbols[symbol.0].sort, self.classes.of_value(symbol));
        match sort {
            Sort::Int if facts.are_listed => instance.window.start..=instance.margin() - 1,
            Sort::Int => {
                let reach = facts.literals.iter().map(|it| it.abs()).fold(instance.size as i32, i32::max);
                let reach = (2 * reach + 8).min(LARGEST / 4);
                -reach..=reach
            }
            _ => 0..=instance.range(sort).end - 1,
        }
    }

    /// Whether it keeps clear of the margin, where a step might lose what it adds.
    pub fn is_within(&self, step: &Step, state: &State) -> bool {
        let (instance, mut args) = (&state.instance, [0; MOST_PARAMETERS]);
        step.updates.iter().all(|(symbol, _)| {
            let (declared, table) = (&self.system.symbols[symbol.0], instance.table(*symbol));
            let mut cells = table.cells.clone().map(|cell| (cell, state.cells[cell]));
            match declared.sort {
                Sort::Int if self.classes.of_value(*symbol).are_listed => {
                    cells.all(|(_, value)| (instance.window.start..instance.margin()).contains(&value))
                }
                Sort::Int => cells.all(|(_, value)| value.abs() < LARGEST),
                Sort::Bool if declared.params.contains(&Sort::Int) => cells.filter(|it| it.1 != 0).all(|(cell, _)| {
                    table.arguments(cell, &mut args);
                    !self.is_marginal(instance, *symbol, &args)
                }),
                _ => true,
            }
        })
    }

    pub fn is_marginal(&self, instance: &Instance, symbol: Symbol, args: &[i32]) -> bool {
        self.system.symbols[symbol.0]
            .params
            .iter()
            .zip(args)
            .any(|(sort, arg)| *sort == Sort::Int && *arg == instance.margin())
    }

    /// Values to try for a cell of the symbol.
    pub fn candidates(&self, state: &State, symbol: Symbol, rng: &mut SmallRng) -> Vec<i32> {
        let (bounds, facts) = (self.bounds(&state.instance, symbol), self.classes.of_value(symbol));
        let mut values = match self.system.symbols[symbol.0].sort {
            Sort::Int if !facts.are_listed => {
                let near =
                    facts.literals.iter().chain(state.cells.choose_multiple(rng, 2)).flat_map(|it| it - 1..=it + 1);
                let near = near.filter(|_| rng.random_ratio(1, 2)).collect_vec();
                (0..=4).chain(near).collect()
            }
            _ => bounds.collect_vec(),
        };
        values.shuffle(rng);
        values
    }

    /// Gives the state inputs that enable the step, if it finds any.
    pub fn enable(&self, step: &Step, state: &mut State, rng: &mut SmallRng) -> bool {
        step.first.iter().all(|test| test.holds(state)) && self.choose(&step.inputs, state, rng, &mut { MOST_TRIES })
    }

    fn choose(
        &self,
        inputs: &[(Symbol, Vec<Function>)],
        state: &mut State,
        rng: &mut SmallRng,
        tries: &mut usize,
    ) -> bool {
        let Some(((symbol, tests), rest)) = inputs.split_first() else { return true };
        let (cells, values) = (state.instance.table(*symbol).cells.clone(), self.candidates(state, *symbol, rng));
        for value in values.iter().cycle().take(if cells.len() == 1 { values.len() } else { 16 }) {
            let Some(left) = tries.checked_sub(1) else { break };
            *tries = left;
            for cell in cells.clone() {
                state.cells[cell] = *values.choose(rng).filter(|_| cells.len() > 1 && left % 4 != 0).unwrap_or(value);
            }
            if tests.iter().all(|test| test.holds(state)) && self.choose(rest, state, rng, tries) {
                return true;
            }
        }
        false
    }
}
