//! The flags that choose an engine, and what is said of a symbolic run.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use primed_engine::{Backend, Engine, Exploration, Report, Verdict};
use primed_model::Language;
use primed_text::Diagnostic;

use crate::cli::CheckArgs;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::summary::several;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineName {
    /// List the states
    Explicit,
    /// Ask a solver about all behaviours of up to so many steps
    Symbolic,
    /// Hold all states in a decision diagram, which suits many processes that each touch little
    Diagrams,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Engine")]
pub struct MethodArgs {
    /// [default: explicit; `verify` and `--inductive-invariant` turn to symbolic where the states cannot be listed soon]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<EngineName>,
    /// The same as `--engine symbolic`
    #[arg(long, conflicts_with = "engine")]
    symbolic: bool,
    /// Leave out orders of steps that cannot matter to invariants or deadlock (partial-order reduction)
    #[arg(long, conflicts_with = "symbolic")]
    reduce: bool,
    /// Look no further than this many steps, which is not a proof [default: no bound, and 10 for the symbolic engine]
    #[arg(long, value_name = "N", conflicts_with = "max_depth")]
    pub max_steps: Option<u64>,
    /// A predicate on the TLA+ constants that have no value; the symbolic engine checks all that satisfy it
    #[arg(long, value_name = "NAME")]
    pub cinit: Option<String>,
    /// `builtin`, or the name or path of z3 or cvc5 [default: builtin, and for wide integers one on the PATH]
    #[arg(long, value_name = "SOLVER")]
    solver: Option<PathBuf>,
}

impl MethodArgs {
    pub fn of(engine: Option<EngineName>, reduce: bool, max_steps: Option<u64>) -> Self {
        Self { engine, reduce, max_steps, ..Self::default() }
    }

    pub fn backend(&self) -> Backend {
        backend(self.solver.as_deref())
    }
}

/// What `--solver` asks for.
pub fn backend(solver: Option<&Path>) -> Backend {
    match solver {
        None => Backend::Automatic,
        Some(name) if name.as_os_str() == "builtin" => Backend::BuiltIn,
        Some(program) => Backend::Program(program.into()),
    }
}

fn misuse<T>(message: String, help: &str) -> Attempt<T> {
    Err(Outcome::refusal(Diagnostic::error(codes::USAGE, message).help(help)))
}

/// The engine that the flags ask for, or else the command's own. No flag is ignored.
pub fn engine(args: &CheckArgs, language: Language, usual: Engine) -> Attempt<Engine> {
    let MethodArgs { engine, symbolic, cinit, solver, reduce, max_steps } = &args.method;
    let search = &args.search;
    let explicit_only = [
        ("--reachable", !args.reachable.is_empty()),
        ("--always-reachable", !args.always_reachable.is_empty()),
        ("--ctl", !args.ctl.is_empty()),
        ("--counterexamples", args.counterexamples.is_some()),
        ("--coverage", args.coverage.is_asked()),
        ("--dot", args.dot.is_some()),
        ("--max-states", search.max_states.is_some()),
        ("--max-depth", search.max_depth.is_some()),
        ("--bitstate", search.bitstate.is_some()),
        ("--checkpoint", search.checkpoint.is_some()),
        ("--resume", search.resume.is_some()),
        ("--hosts", args.cluster.hosts.is_some()),
        ("--engine explicit", *engine == Some(EngineName::Explicit)),
    ];
    let exhaustive = match (reduce, engine) {
        (true, Some(EngineName::Diagrams | EngineName::Symbolic)) => {
            return misuse("`--reduce` is for the explicit engine".into(), "leave out one of the two");
        }
        (true, _) => Some((Engine::Reduced, "`--reduce`", &["--reachable", "--max-states", "--engine explicit"][..])),
        (false, Some(EngineName::Diagrams)) => {
            Some((Engine::Diagrams, "`--engine diagrams`", &["--reachable", "--ctl"][..]))
        }
        (false, _) => None,
    };
    if let Some((engine, name, served)) = exhaustive {
        let others = [
            ("--max-steps", max_steps.is_some()),
            ("--inductive-invariant", args.inductive_invariant.is_some()),
            ("--cinit", cinit.is_some()),
            ("--solver", solver.is_some()),
        ];
        return match explicit_only.iter().chain(&others).find(|(flag, is_given)| *is_given && !served.contains(flag)) {
            Some((flag, _)) => misuse(format!("{name} cannot do what `{flag}` asks for"), "leave out one of the two"),
            None => Ok(engine),
        };
    }
    let explicit_only = explicit_only.into_iter().find(|(_, is_given)| *is_given).map(|(flag, _)| flag);
    if cinit.is_some() && language == Language::Quint {
        return misuse(
            "`--cinit` is for the constants of a TLA+ spec".into(),
            "in Quint, choose the value in `init`, with `nondet`",
        );
    }
    let is_symbolic = *symbolic || *engine == Some(EngineName::Symbolic) || cinit.is_some();
    let engine = match explicit_only {
        Some(flag) if is_symbolic => {
            return misuse(format!("the symbolic engine cannot do what `{flag}` asks for"), "leave out one of the two");
        }
        Some(_) => Engine::Explicit,
        None if is_symbolic => Engine::Symbolic,
        None if args.inductive_invariant.is_some() => Engine::Either,
        None => usual,
    };
    match solver.is_some() && engine == Engine::Explicit {
        true => misuse("the explicit engine uses no solver".into(), "add `--engine symbolic`, or leave out `--solver`"),
        false => Ok(engine),
    }
}

/// Adds to the JSON result how it came about, unless by a plain search.
pub fn note_engine(outcome: &mut Outcome, engine: Engine) {
    if engine == Engine::Diagrams {
        outcome.set("engine", "diagrams");
    }
    if engine == Engine::Reduced {
        outcome.set("reduced", outcome.report.exploration == Exploration::Reduced);
    }
    let Some(solved) = outcome.report.solved.clone() else { return };
    outcome.set("engine", "symbolic");
    outcome.set("solver", solved.program.as_deref().unwrap_or("builtin"));
    if outcome.report.is_bounded {
        outcome.set("max_steps", solved.steps);
    }
}

/// The lines that say which engine answered, and what a bounded pass does not mean.
pub fn details(report: &Report, max_steps: Option<u64>) -> String {
    let mut lines = String::new();
    if let Some(solved) = &report.solved {
        let solver = solved.program.as_deref().map_or("its built-in solver".into(), crate::output::plain);
        lines += &format!("The symbolic engine was used, with {solver}.\n");
        if let Some(steps) = solved.cleared.filter(|_| report.verdict == Verdict::Incomplete) {
            lines += &format!("Before it stopped, it found nothing wrong within {}.\n", several(steps, "step"));
        }
    }
    let bound = report.solved.as_ref().map(|solved| solved.steps).or(max_steps);
    if let Some(steps) = bound.filter(|_| report.is_bounded && report.verdict == Verdict::Ok) {
        let advice = match report.solved {
            Some(_) => "raise --max-steps, or give an --inductive-invariant",
            None => "leave out --max-steps to search every state",
        };
        lines += &format!("No violation within {} is not a proof: {advice}.\n", several(steps, "step"));
    }
    lines
}
