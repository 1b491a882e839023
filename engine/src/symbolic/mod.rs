//! Bounded model checking (Biere, Cimatti, Clarke and Zhu, 1999).
//!
//! 1. `unroll` adds one step at a time to a circuit, and asks a solver whether anything can be wrong there.
//! 2. `confirm` has the evaluator replay what the solver found, and explain it.
//! 3. `race` lets the explicit search and the solver try the same question.
//!
//! A pass says only that no behaviour of so many steps goes wrong. Induction is two such checks, which the agenda makes.

pub mod confirm;
pub mod race;
mod unroll;

use std::sync::Arc;

use primed_circuit::{Backend, Circuit, Solver};
use primed_encode::Encoder;
use primed_explorer::{Parts, assume, take_apart};
use primed_interp::{Claim, Term, World};
use primed_model::Builtin;
use primed_text::Diagnostic;

use crate::check::options::CheckOptions;
use crate::check::vacuity::shallow_properties;
use crate::limits::guarded;
use crate::report::reporter::machine;
use crate::report::{Report, Verdict, codes};
use unroll::Unrolling;

/// The bound where none is given, which is Quint's.
const DEFAULT_STEPS: u64 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Explicit,
    /// The same with partial-order reduction.
    Reduced,
    Symbolic,
    Diagrams,
    /// The explicit search, and the solver if that cannot list the states or takes long.
    Either,
}

/// How the symbolic engine came to its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solved {
    /// The bound on the steps.
    pub steps: u64,
    /// The most steps within which it has shown that nothing is wrong.
    pub cleared: Option<u64>,
    /// The other program that was asked, if one was.
    pub program: Option<String>,
}

pub fn check(world: &Arc<World>, options: &CheckOptions, backend: &Backend) -> Report {
    guarded(world, options.memory, || run(world, options, backend).unwrap_or_else(|report| *report).closed(world))
}

fn run(world: &Arc<World>, options: &CheckOptions, backend: &Backend) -> Result<Report, Box<Report>> {
    let m = &mut machine(world);
    assume(m, Claim::Assumption)?;
    let (parts, _) = take_apart(m, &options.setup()).map_err(|_| Report::of_fault(m))?;
    let Some(mut steps) = parts.steps.clone() else {
        assume(m, Claim::Postcondition)?;
        return Ok(Report::default());
    };
    if let Some(constants) = &world.model.constant_init {
        steps.init = Term::op(Builtin::And, [m.term(constants.expr), steps.init.clone()], steps.init.bare().span);
    }
    let most = options.max_depth.map_or(DEFAULT_STEPS, |depth| depth.saturating_sub(1));
    let circuit = Circuit::default();
    let solver = Solver::new(&circuit, backend.clone(), options.memory, world.signal.flag().clone());
    let encoder = Encoder::new(m, &circuit, solver, steps.next.bare().span);
    let is_induction = options.start.is_some();
    let mut unrolling = Unrolling::new(encoder, &circuit, (&parts, &steps), is_induction);
    let mut report = *unrolling.run(most).unwrap_or_else(|report| report);
    report.solved = Some(Solved {
        steps: most,
        cleared: unrolling.cleared.filter(|_| !is_induction),
        program: unrolling.program(),
    });
    if report.verdict == Verdict::Ok {
        // One step from every state of an invariant is all the steps that there are.
        report.is_bounded = !is_induction;
        report.diagnostics.extend(not_checked(world, &parts, options));
        report.diagnostics.extend(shallow_properties(world, &parts));
    }
    Ok(report)
}

fn not_checked(world: &World, parts: &Parts, options: &CheckOptions) -> Vec<Diagnostic> {
    let liveness =
        parts.liveness.iter().map(|property| (format!("the liveness in `{}`", property.name), property.span));
    let others = world.model.postconditions.iter().chain(&world.model.ctl).chain(&options.always_reachable);
    let others = others.map(|formula| (format!("`{}`", formula.name), world.model.program[formula.expr].span));
    let warning = |(what, span)| {
        Diagnostic::warning(codes::NOT_CHECKED, format!("{what} was not checked"))
            .label(span, "not checked")
            .help("that takes a search of all reachable states: use `--engine explicit`")
    };
    liveness.chain(others).map(warning).collect()
}
