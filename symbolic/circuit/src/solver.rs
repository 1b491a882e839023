//! Incremental questions about one circuit, each put to the solver that suits it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::circuit::Arithmetic;
use crate::sat::Sat;
use crate::smt::Smt;
use crate::{Bit, Circuit, Solution};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// The built-in solver, and for wide integers `z3` or `cvc5` if the `PATH` has one.
    #[default]
    Automatic,
    BuiltIn,
    Program(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Possible,
    Never,
    /// Not with the values that were tried for the inputs without bounds. Larger ones might do.
    NotWithSmallNumbers,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    Interrupted,
    /// An integer has more than so many bits, which is past the built-in solver.
    TooWide(usize),
    /// A sentence about what the other program did.
    Failed(String),
}

/// A solver, with the number of facts that it has been told.
type Told<T> = Option<(T, usize)>;

pub struct Solver<'a> {
    circuit: &'a Circuit,
    backend: Backend,
    memory: usize,
    interrupt: Arc<AtomicBool>,
    facts: Vec<Bit>,
    sat: Told<Sat>,
    smt: Told<Smt>,
    /// The assumptions of the last question, and whether the other program answered it.
    last: (Vec<Bit>, bool),
}

impl<'a> Solver<'a> {
    /// `memory` is the bytes that another program may take.
    pub fn new(circuit: &'a Circuit, backend: Backend, memory: usize, interrupt: Arc<AtomicBool>) -> Self {
        Self { circuit, backend, memory, interrupt, facts: Vec::new(), sat: None, smt: None, last: Default::default() }
    }

    /// The other program, if one has been asked.
    pub fn program(&self) -> Option<&str> {
        self.smt.as_ref().map(|(smt, _)| &*smt.process.name)
    }

    /// It holds in every later question.
    pub fn assert(&mut self, fact: Bit) {
        if fact != Bit::TRUE {
            self.facts.push(fact);
        }
    }

    fn start_program(&mut self) -> Result<(), Unknown> {
        let start = |program: &Path| Smt::start(program, self.memory, self.interrupt.clone());
        let started = match &self.backend {
            Backend::Program(program) => Some(start(program).map_err(|error| {
                Unknown::Failed(format!("{} could not be started: {}", program.display(), error.kind()))
            })?),
            _ => ["z3", "cvc5"].into_iter().find_map(|name| start(Path::new(name)).ok()),
        };
        if started.is_none() {
            self.backend = Backend::BuiltIn;
        }
        self.smt = started.map(|smt| (smt, 0));
        Ok(())
    }

    /// Whether these can hold together with the facts.
    pub fn check(&mut self, assumptions: &[Bit]) -> Result<Answer, Unknown> {
        let all = || self.facts.iter().chain(assumptions);
        if all().any(|bit| *bit == Bit::FALSE) {
            return Ok(Answer::Never);
        }
        let arithmetic = all().map(|bit| self.circuit.gates()[bit.gate()].arithmetic).max().unwrap_or_default();
        let wants_program = match self.backend {
            Backend::Automatic => arithmetic > Arithmetic::Narrow,
            Backend::BuiltIn => false,
            Backend::Program(_) => true,
        };
        if wants_program && self.smt.is_none() {
            self.start_program()?;
        }
        let news = |told: &mut usize| &self.facts[std::mem::replace(told, self.facts.len())..];
        let program = self.smt.as_mut().filter(|_| wants_program);
        let answer = program.map(|(smt, told)| smt.solve(self.circuit, news(told), assumptions));
        // Products can be too hard for arithmetic, and on bounded integers a SAT solver always ends.
        let has_second = self.backend == Backend::Automatic && arithmetic < Arithmetic::Unbounded;
        let answer = answer.filter(|answer| !(has_second && matches!(answer, Err(Unknown::Failed(_)))));
        self.last = (assumptions.to_vec(), answer.is_some());
        let (is_possible, is_exact) = match answer {
            Some(answer) => (answer?, true),
            None => {
                let (sat, told) = self.sat.get_or_insert_with(|| (Sat::new(self.interrupt.clone()), 0));
                (sat.solve(self.circuit, news(told), assumptions)?, arithmetic < Arithmetic::Unbounded)
            }
        };
        Ok(match (is_possible, is_exact) {
            (true, _) => Answer::Possible,
            (false, true) => Answer::Never,
            (false, false) => Answer::NotWithSmallNumbers,
        })
    }

    /// For the last question, whose answer was [`Answer::Possible`].
    pub fn solution(&self) -> Result<Solution, Unknown> {
        let inputs = match (&self.smt, &self.sat, self.last.1) {
            (Some((smt, _)), _, true) => smt.inputs()?,
            (_, Some((sat, _)), _) => sat.inputs(),
            _ => Default::default(),
        };
        let fits = |solution: &Solution| self.facts.iter().chain(&self.last.0).all(|bit| solution.holds(*bit));
        let misfit = || Unknown::Failed("the solver gave values that do not answer the question".into());
        Solution::of(self.circuit, inputs).filter(fits).ok_or_else(misfit)
    }
}
