//! Proves invariants by induction, with lemmas that it finds.
//!
//! 1. `refute` searches a little of the model as it was given, which finds most violations at once.
//! 2. `primed-lift` translates the model into logic, for every size.
//! 3. `primed-lemmas` guesses lemmas on small instances, or walks to a violation, which `refute` replays.
//! 4. `judge` has a solver check each obligation. Nothing else gives [`Verdict::Ok`].
//! 5. `explain` says what was proved, or how far it got.

mod explain;
mod judge;
mod refute;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use primed_circuit::Backend;
use primed_explorer::Parts;
use primed_interp::World;
use primed_lemmas::{Ending, Lemma, Patience, Ruling};
pub use primed_lift::AnySize;
use primed_lift::{Lifted, Problem, lift};
use primed_logic::{Claim, Expr, Obligation, Subject, System, obligations};
use primed_model::Model;
use primed_text::{Diagnostic, Sources};

use crate::host::Settings;
use crate::limits::guarded;
use crate::prepare::prepare;
use crate::report::describe::Describer;
use crate::report::reporter::machine;
use crate::report::{Assignment, Report, Verdict, codes};
use explain::incomplete;
use judge::{Certificate, Doubt, Effort, Judge, Objection};
use refute::{Refuter, is_refutation};

/// What the solver gets before any lemma is guessed, while they are, and at the end.
const AT_FIRST: Effort = &[(Duration::from_millis(300), 1)];
const BRIEFLY: Effort = &[(Duration::from_millis(500), 4)];
const MEANWHILE: Effort = &[(Duration::from_millis(400), 9), (Duration::from_secs(2), 3)];
const AT_LAST: Effort = &[(Duration::from_millis(500), 9), (Duration::from_secs(6), 9)];

#[derive(Clone, Debug, Default)]
pub struct ProveOptions {
    pub any_size: Vec<AnySize>,
    pub solver: Backend,
    /// Whether the check for deadlock was asked for by name.
    pub deadlock: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ProofProgress {
    Guessing { guessed: usize, in_use: usize },
    Judging { done: usize, obligations: usize },
}

/// What goes with the report of [`prove`].
#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// That the variables have their shapes. The lemmas are inductive only together with these.
    pub shapes: Vec<String>,
    /// They are proved, even if the invariants are not.
    pub lemmas: Vec<String>,
    /// For each constant that is not as it was given, the values that it stands for.
    pub scope: Vec<String>,
    /// The names of the assumptions that the proof may use.
    pub assumptions: Vec<String>,
    pub solver: Option<String>,
    /// The name and the SMT-LIB script of each obligation of a proof.
    pub obligations: Vec<(String, String)>,
    /// The values of those constants in the trace.
    pub constants: Vec<Assignment>,
    /// Each claim that is not inductive, with an action that breaks it.
    pub not_inductive: Vec<(String, Option<String>)>,
}

struct Prover<'a> {
    world: &'a Arc<World>,
    refuter: Refuter<'a>,
    options: &'a ProveOptions,
    progress: &'a dyn Fn(ProofProgress),
    proof: Proof,
}

/// Constraints are dropped, and whatever else the model lists is named as not checked.
pub fn prove(
    mut model: Model,
    (sources, settings): (&Arc<Sources>, &Settings),
    options: &ProveOptions,
    progress: &dyn Fn(ProofProgress),
) -> (Report, Proof) {
    let set_aside = explain::set_aside(&mut model, options.deadlock);
    if model.invariants.is_empty() {
        let error = Diagnostic::error(codes::NOTHING_TO_PROVE, "there is no invariant to prove");
        return (Report::new(Verdict::ConfigError, vec![error.help("name one with `--invariant`")]), Proof::default());
    }
    let world = prepare(model.clone(), sources.clone(), Settings { print: Arc::new(|_| ()), ..settings.clone() });
    let refuter = Refuter { model: &model, sources, settings };
    let mut prover = Prover { world: &world, refuter, options, progress, proof: Proof::default() };
    let mut report = guarded(&world, settings.memory, || {
        let report = prover.run();
        match report.verdict == Verdict::Incomplete && world.signal.is_raised() {
            true => Report::new(Verdict::Incomplete, vec![Describer { world: &world }.interruption("the proof")]),
            false => report,
        }
        .closed(&world)
    });
    if report.verdict == Verdict::Ok {
        report.diagnostics.extend(set_aside);
    }
    (report, prover.proof)
}

fn claims(invariants: &[Claim], lemmas: &[Lemma]) -> Vec<Claim> {
    let lemmas = lemmas
        .iter()
        .zip(1..)
        .map(|(it, number)| Claim { name: format!("lemma {number}"), formula: it.formula.clone() });
    invariants.iter().cloned().chain(lemmas).collect()
}

impl Prover<'_> {
    fn run(&mut self) -> Report {
        let model = self.refuter.model;
        let first = self.refuter.search(model, 20_000, Duration::from_secs(1));
        if is_refutation(&first) {
            return first;
        }
        let mut report = self.translate().map_or_else(|report| *report, |lifted| self.attempt(&lifted));
        if report.verdict != Verdict::Incomplete || self.world.signal.is_raised() {
            return report;
        }
        let longer = if first.verdict == Verdict::Ok {
            first
        } else {
            self.refuter.search(model, 2_000_000, Duration::from_secs(4))
        };
        let last = match longer.verdict == Verdict::Ok || is_refutation(&longer) {
            true => longer,
            false => self.refuter.solve(&self.options.solver, Duration::from_secs(4)),
        };
        if is_refutation(&last) {
            self.proof = Proof::default();
            return last;
        }
        if let Some(counts) = last.counts.filter(|_| last.verdict == Verdict::Ok) {
            let message =
                format!("the invariants do hold in all {} states of the model as it was given", counts.distinct);
            report.diagnostics.push(incomplete(message));
        }
        report
    }

    fn translate(&mut self) -> Result<Lifted, Box<Report>> {
        let (m, model) = (&mut machine(self.world), &self.world.model);
        let parts = Parts::of(m).map_err(|_| Report::of_fault(m))?;
        let Some(steps) = &parts.steps else {
            let error = Diagnostic::error(codes::NOTHING_TO_PROVE, "the spec has no initial predicate and step");
            return Err(Box::new(Report::new(Verdict::ConfigError, vec![error])));
        };
        let problem = Problem {
            init: (&steps.init, &steps.init_name),
            init_aim: steps.init_aim,
            next: (&steps.next, &steps.next_name),
            invariants: parts.invariants.iter().map(|it| (&it.predicate.term, &*it.name)).collect(),
            any_size: &self.options.any_size,
        };
        let lifted = lift(m, &problem).map_err(explain::refusal)?;
        self.proof.scope =
            lifted.parameters().iter().map(|parameter| explain::scope(parameter, model.language)).collect();
        self.proof.assumptions = lifted.assumed.iter().map(|at| model.assumptions[*at].name.clone()).collect();
        Ok(lifted)
    }

    fn judge(
        &self,
        judge: &mut Judge,
        system: &System,
        claims: &[Claim],
        effort: Effort,
    ) -> Result<Certificate, Objection> {
        judge.judge(system, claims, effort, &|done, obligations| {
            (self.progress)(ProofProgress::Judging { done, obligations })
        })
    }

    fn attempt(&mut self, lifted: &Lifted) -> Report {
        let (system, interrupt) = (&lifted.system, self.world.signal.flag());
        let programs = match &self.options.solver {
            Backend::Automatic => vec![Path::new("z3"), Path::new("cvc5")],
            Backend::BuiltIn => Vec::new(),
            Backend::Program(program) => vec![program.as_path()],
        };
        let Some(mut judge) = Judge::new(&programs, self.world.room, interrupt) else {
            let help = "install z3, with `pip install z3-solver` or your package manager, or name one with `--solver`";
            return Report::new(
                Verdict::Incomplete,
                vec![incomplete("a proof needs z3 or cvc5, and none could be started").help(help)],
            );
        };
        self.proof.solver = Some(judge.name.clone());
        let can_start = Expr::any(system.starts.iter().map(|start| start.guard.clone()));
        let is_void =
            Obligation { name: String::new(), subject: Subject::Claim(0), premises: Vec::new(), goal: can_start.not() };
        let has_hazard = system.hazards.iter().any(|hazard| hazard.is_initial);
        if !has_hazard && judge.accept(system, &is_void, AT_FIRST).is_ok() {
            let note = Diagnostic::warning(
                codes::VACUOUS,
                "the assumptions and the initial predicate allow no state, so a proof would say nothing",
            );
            return Report::new(Verdict::Incomplete, vec![note]);
        }
        if let Ok(certificate) = self.judge(&mut judge, system, &lifted.invariants, AT_FIRST) {
            return self.proved(&mut judge, lifted, &[], certificate);
        }
        if self.world.signal.is_raised() {
            return Report::new(Verdict::Incomplete, Vec::new());
        }
        let progress = self.progress;
        let progress = &|guessed, in_use| progress(ProofProgress::Guessing { guessed, in_use });
        let problem = primed_lemmas::Problem {
            system,
            invariants: &lifted.invariants,
            vocabulary: &lifted.vocabulary,
            interrupt,
            progress,
        };
        let mut accepted = None;
        let ending = primed_lemmas::search(&problem, &mut |lemmas, patience| {
            let effort = if patience == Patience::Short { BRIEFLY } else { MEANWHILE };
            let result = self.judge(&mut judge, system, &claims(&lifted.invariants, lemmas), effort);
            let ruling = match &result {
                Ok(_) => Ruling::Proved,
                Err(Objection { reason: Doubt::Satisfiable, .. }) => Ruling::Refuted,
                Err(_) => Ruling::Undecided,
            };
            accepted = result.ok();
            ruling
        });
        let help = match ending {
            Ending::TooLarge => "no instance is small enough to guess lemmas on, so they must be given with `--lemma`",
            _ => "no small instance has a counterexample. Try another `--solver`, or a `--lemma`",
        };
        let (lemmas, failing) = match (ending, accepted) {
            (Ending::Proved(lemmas), Some(certificate)) => {
                return self.proved(&mut judge, lifted, &lemmas, certificate);
            }
            (Ending::Violated(path), _) => return self.violated(lifted, &path),
            (Ending::Stopped, _) if self.world.signal.is_raised() => {
                return Report::new(Verdict::Incomplete, Vec::new());
            }
            (Ending::Stuck { lemmas, failing }, _) => (lemmas, failing),
            _ => Default::default(),
        };
        // An instance can mislead, since its integers are few.
        let effort = if failing.is_empty() { AT_LAST } else { BRIEFLY };
        let Objection { obligation, reason } =
            match self.judge(&mut judge, system, &claims(&lifted.invariants, &lemmas), effort) {
                Ok(certificate) => return self.proved(&mut judge, lifted, &lemmas, certificate),
                Err(objection) => objection,
            };
        let mut report;
        (report, self.proof.constants) = explain::stuck(self.world, lifted, &failing);
        self.proof.not_inductive = failing.iter().map(|it| explain::failing_names(self.world, lifted, it)).collect();
        if failing.is_empty() {
            let reason = match reason {
                Doubt::Satisfiable => format!("{} answered `sat`", judge.name),
                Doubt::Open(what) => what,
            };
            let note = incomplete(format!(
                "the solver could not show that {}: {reason}",
                explain::obligation(self.world, lifted, &lemmas, &obligation)
            ));
            report.diagnostics.push(note.help(help));
        }
        self.keep_what_holds(&mut judge, lifted, lemmas);
        report
    }

    fn proved(&mut self, judge: &mut Judge, lifted: &Lifted, lemmas: &[Lemma], certificate: Certificate) -> Report {
        self.proof.obligations = certificate.into_scripts();
        self.bound_shapes(judge, lifted, &claims(&lifted.invariants, lemmas));
        self.proof.lemmas = lemmas.iter().map(|lemma| lemma.text.clone()).collect();
        Report::new(Verdict::Ok, Vec::new())
    }

    /// Notes the tightest shapes that are inductive beside the proved claims.
    fn bound_shapes(&mut self, judge: &mut Judge, lifted: &Lifted, proved: &[Claim]) {
        let mut options: Vec<&[Claim]> = lifted.typings.iter().map(Vec::as_slice).collect();
        'again: while !self.world.signal.is_raised() {
            let shapes: Vec<&Claim> = options.iter().map(|options| &options[0]).collect();
            let named = |it: &&Claim| Claim { name: "a shape".into(), formula: it.formula.clone() };
            let all: Vec<Claim> = shapes.iter().map(named).chain(proved.iter().cloned()).collect();
            let mut scripts = Vec::new();
            for obligation in obligations(&lifted.system, &all) {
                let Subject::Claim(at) = obligation.subject else { continue };
                if options.get(at).is_some_and(|options| options.len() > 1) {
                    let Ok(script) = judge.accept(&lifted.system, &obligation, AT_FIRST) else {
                        options[at] = &options[at][1..];
                        continue 'again;
                    };
                    scripts.push((obligation.name, script));
                }
            }
            self.proof.obligations.extend(scripts);
            self.proof.shapes = shapes.into_iter().map(|shape| shape.name.clone()).collect();
            return;
        }
    }

    fn violated(&mut self, lifted: &Lifted, path: &primed_lemmas::Path) -> Report {
        let Some((report, constants)) = self.refuter.replay(lifted, path) else {
            let note = incomplete("a random walk came to a violation that the evaluator cannot confirm");
            return Report::new(
                Verdict::Incomplete,
                vec![note.help("it may depend on a `CHOOSE`, or on a set that cannot be listed")],
            );
        };
        self.proof.constants = constants;
        report
    }

    /// Notes those of the lemmas that the solver proves without the invariants.
    fn keep_what_holds(&mut self, judge: &mut Judge, lifted: &Lifted, mut lemmas: Vec<Lemma>) {
        const MOST_DROPPED: usize = 8;
        let system = System { hazards: Vec::new(), ..lifted.system.clone() };
        for _ in 0..MOST_DROPPED {
            let Err(Objection { obligation, .. }) = self.judge(judge, &system, &claims(&[], &lemmas), BRIEFLY) else {
                self.proof.lemmas = lemmas.into_iter().map(|lemma| lemma.text).collect();
                return;
            };
            let Subject::Claim(at) = obligation.subject else { return };
            lemmas.remove(at);
        }
    }
}
