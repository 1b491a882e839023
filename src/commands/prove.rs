//! `prove`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use primed_engine::{AnySize, Backend, Cause, Proof, ProofProgress, ProveOptions, Settings, Verdict, codes};
use primed_model::{Language, Model, Request};
use primed_text::Diagnostic;
use serde_json::json;

use crate::cli::{ModelArgs, TraceArgs, duration};
use crate::library::{self, Spec};
use crate::load::{Context, load};
use crate::outcome::{Attempt, Outcome, Summary, unwritable};
use crate::output::summary::several;
use crate::output::{BAD, GOOD, Progress, UNSURE, itf, plain};

#[derive(Args)]
pub struct ProveArgs {
    #[command(flatten)]
    model: ModelArgs,
    /// Prove it for every value of this constant: any finite, non-empty set, or any integer
    #[arg(long, value_name = "CONSTANT", value_delimiter = ',', help_heading = "Proof")]
    any_size: Vec<String>,
    /// A name or an expression that may help. It is proved too
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "Proof")]
    lemma: Vec<String>,
    /// Write each obligation of the proof into this folder, as SMT-LIB
    #[arg(long, value_name = "DIR", help_heading = "Proof")]
    certificate: Option<PathBuf>,
    /// The name or path of z3 or cvc5 [default: the first of those on the PATH]
    #[arg(long, value_name = "SOLVER", help_heading = "Proof")]
    solver: Option<PathBuf>,
    /// Stop, incomplete, after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Proof")]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub traces: TraceArgs,
}

/// What a proof is asked for, beside its model.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub any_size: Vec<String>,
    pub lemmas: Vec<String>,
    pub solver: Backend,
}

impl Task {
    /// The request, with all that the proof needs to be loaded.
    pub fn request(&self, request: Request) -> Request {
        Request { expressions: [&self.any_size[..], &self.lemmas].concat(), constraints: Vec::new(), ..request }
    }

    /// For a request from [`Self::request`].
    pub fn prove(&self, request: &Request, settings: Settings, timeout: Option<Duration>) -> Attempt<(Outcome, Proof)> {
        let library::Model { mut lowered, sources, settings } = Spec::of(request.clone(), settings).lower()?;
        let deadlock = request.deadlock == Some(true);
        let any_size = library::expressions(&lowered, &self.any_size)?.into_iter();
        let any_size =
            any_size.map(|formula| AnySize { name: formula.name.trim().to_owned(), expr: formula.expr }).collect();
        lowered.invariants.extend(library::expressions(&lowered, &self.lemmas)?);
        let (options, progress) = (ProveOptions { any_size, solver: self.solver.clone(), deadlock }, Progress::start());
        let show = |stage| {
            progress.say(|| match stage {
                ProofProgress::Guessing { guessed, in_use } => format!("{guessed} lemmas guessed, {in_use} in use"),
                ProofProgress::Judging { done, obligations } => format!("{done} of {obligations} obligations proved"),
            });
        };
        let work = || primed_engine::prove(lowered.clone(), (&sources, &settings), &options, &show);
        let ((mut report, mut proof), is_late) = primed_engine::within(timeout, &settings.interrupt, work);
        if is_late {
            // The clock ends one proof, and not those after it in a suite.
            settings.interrupt.store(false, std::sync::atomic::Ordering::Relaxed);
        }
        if let Some(limit) = timeout.filter(|_| is_late && report.stopped_by == Some(Cause::Outside))
            && let Some(stop) = report.diagnostics.iter_mut().find(|found| found.code == codes::INCOMPLETE)
        {
            stop.message = format!("the proof stopped at the limit of {}", humantime::format_duration(limit));
        }
        report.diagnostics.extend(lowered.warnings.iter().cloned());
        report.diagnostics.extend(bring_into_scope(&mut proof, &lowered, request));
        let mut outcome = Outcome::new(report, sources, lowered.language);
        describe(&mut outcome, &proof, &lowered);
        Ok((outcome, proof))
    }
}

pub fn command(args: &ProveArgs, context: &Context) -> Attempt {
    let started = Instant::now();
    let task = Task {
        any_size: args.any_size.clone(),
        lemmas: args.lemma.clone(),
        solver: super::symbolic::backend(args.solver.as_deref()),
    };
    let settings = args.model.scope.settings(Some(&args.model.spec), context);

    let (mut outcome, proof) = task.prove(&task.request(args.model.request()), settings, args.timeout)?;
    if let (Verdict::Ok, Some(solver)) = (outcome.report.verdict, &proof.solver) {
        let (count, seconds) = (several(proof.obligations.len() as u64, "obligation"), started.elapsed().as_secs_f64());
        outcome.summary.details += &format!("{} proved {count}. All took {seconds:.2} s.\n", plain(solver));
        if let Some(folder) = &args.certificate
            && let Err(error) = write_certificate(folder, &proof)
        {
            outcome.lose(unwritable(folder.display(), &error));
        }
    }
    Ok(outcome)
}

/// Names the variables as the main module does, which for those of a Quint instance is shorter than traces do.
/// Gives a note if the lemmas still cannot be read there.
fn bring_into_scope(proof: &mut Proof, model: &Model, request: &Request) -> Option<Diagnostic> {
    let objection = |expressions: Vec<String>| {
        let failure = load(model.language, &Request { expressions, ..request.clone() }).err()?;
        failure.report.diagnostics.into_iter().find(Diagnostic::is_error)
    };
    let mut names: Vec<&str> = model.state.iter().map(|variable| &*model.program[*variable].name).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let mut done = Vec::new();
    for (name, (prefix, _)) in names.into_iter().filter_map(|name| Some((name, name.rsplit_once("::")?))) {
        if !done.contains(&prefix) {
            done.push(prefix);
            let mut starts = [0].into_iter().chain(name.match_indices("::").map(|(at, _)| at + 2));
            let Some(start) = starts.find(|start| objection(vec![name[*start..].to_owned()]).is_none()) else {
                continue;
            };
            let long = format!("{prefix}::");
            proof
                .shapes
                .iter_mut()
                .chain(&mut proof.lemmas)
                .for_each(|text| *text = text.replace(&long, &long[start..]));
        }
    }
    let all = [&proof.shapes[..], &proof.lemmas].concat();
    let error = (!all.is_empty()).then(|| objection(all))??;
    let note = Diagnostic::note(error.code, format!("the lemmas cannot be pasted as they are: {}", error.message));
    Some(Diagnostic { help: error.help, ..note })
}

/// The files of an earlier certificate go, so that the folder holds one proof.
fn write_certificate(folder: &Path, proof: &Proof) -> std::io::Result<()> {
    let path = |number: usize| folder.join(format!("obligation-{number:04}.smt2"));
    std::fs::create_dir_all(folder)?;
    proof.obligations.iter().zip(1..).try_for_each(|((_, script), number)| std::fs::write(path(number), script))?;
    (proof.obligations.len() + 1..).map(path).take_while(|old| old.exists()).try_for_each(std::fs::remove_file)
}

fn conjunction(parts: &[String], language: Language) -> String {
    let is_name = |part: &String| part.chars().all(|c| c.is_alphanumeric() || c == '_');
    let parts =
        parts.iter().map(|part| if is_name(part) || parts.len() == 1 { part.clone() } else { format!("({part})") });
    parts.collect::<Vec<_>>().join(language.either(" /\\ ", " and "))
}

/// The parts of the inductive invariant. An invariant that bounds the variables goes first, since it lists them best.
fn in_order(shapes: Vec<String>, lemmas: &[String], model: &Model) -> Vec<String> {
    let names = model.invariants.iter().map(|invariant| invariant.name.clone());
    let (typings, others): (Vec<_>, Vec<_>) = names.partition(|name| name.to_lowercase().starts_with("type"));
    [typings, shapes, lemmas.to_vec(), others].concat()
}

/// The lemmas as definitions, under names that the spec does not have. A whole proof gets their conjunction too.
fn definitions(proof: &Proof, model: &Model, is_whole: bool) -> String {
    let language = model.language;
    let free = |name: &str| {
        let name = language.either(name.to_owned(), name.to_lowercase());
        let mut options = std::iter::successors(Some(name), |name| Some(format!("{name}_")));
        options.find(|name| model.program.definitions.iter().all(|it| it.name != *name)).unwrap_or_default()
    };
    let define =
        |name: &str, body: &str| language.either(format!("{name} == {body}\n"), format!("val {name} = {body}\n"));
    let (mut text, mut shapes) = (String::new(), Vec::new());
    if !proof.shapes.is_empty() {
        shapes.push(free("Shapes"));
        let lines =
            proof.shapes.iter().map(|shape| language.either(format!("\n    /\\ {shape}"), format!("\n  {shape},")));
        let lines: String = lines.collect();
        text += &define(&shapes[0], &language.either(lines.clone(), format!("and {{{lines}\n}}"))).replace(" \n", "\n");
    }
    let names: Vec<String> = (1..=proof.lemmas.len()).map(|number| free(&format!("Lemma{number}"))).collect();
    text.extend(names.iter().zip(&proof.lemmas).map(|(name, lemma)| define(name, lemma)));
    text.extend(is_whole.then(|| define(&free("Inductive"), &conjunction(&in_order(shapes, &names, model), language))));
    text
}

fn describe(outcome: &mut Outcome, proof: &Proof, model: &Model) {
    let (language, report) = (model.language, &outcome.report);
    let (verdict, name) = (report.verdict, plain(report.name.as_deref().unwrap_or_default()));
    let names: Vec<String> = model.invariants.iter().map(|invariant| invariant.name.clone()).collect();
    let values: Vec<_> =
        proof.constants.iter().map(|(name, value)| format!("{name} = {}", value.text(language))).collect();
    let mut details = if values.is_empty() { String::new() } else { format!("The trace has {}.\n", values.join(", ")) };
    let mut scope: String = proof.scope.iter().map(|sentence| format!("{sentence}.\n")).collect();
    if !proof.assumptions.is_empty() {
        scope += &format!("Assumed: {}.\n", proof.assumptions.join("; "));
    }
    scope += if proof.scope.is_empty() { "The constants are as given" } else { "Any other constant is as given" };
    scope += ". Integers have no bounds, and no constraint applies.\n";
    let headline = match verdict {
        Verdict::Ok => {
            details += &scope;
            format!("{GOOD}ok{GOOD:#}: proved {} for every reachable state.\n", plain(&names.join(", ")))
        }
        Verdict::Invariant => {
            let steps = report.trace.steps.len().saturating_sub(1) as u64;
            let after =
                if steps == 0 { "in an initial state".into() } else { format!("after {}", several(steps, "step")) };
            format!("{BAD}violated{BAD:#}: {name}, {after}.\n")
        }
        Verdict::Incomplete => {
            if !proof.lemmas.is_empty() {
                details += &format!("The lemmas above are inductive. {scope}");
            }
            format!("{UNSURE}incomplete{UNSURE:#}: there is neither a proof nor a trace.\n")
        }
        _ => String::new(),
    };
    let text = definitions(proof, model, verdict == Verdict::Ok);
    let lines = |text: &str| text.lines().map(|line| plain(line) + "\n").collect::<String>();
    let table = if text.is_empty() { String::new() } else { lines(&text) + "\n" };
    outcome.summary = Summary { table, headline, details: lines(&details) };
    let shapes: Vec<_> = (!proof.shapes.is_empty()).then(|| conjunction(&proof.shapes, language)).into_iter().collect();
    outcome.set("lemmas", [&shapes[..], &proof.lemmas].concat());
    outcome.set("scope", proof.scope.clone());
    outcome.set("assumptions", proof.assumptions.clone());
    if verdict == Verdict::Ok {
        outcome.set("proved", names);
        outcome.set("inductive_invariant", conjunction(&in_order(shapes, &proof.lemmas, model), language));
        outcome.set("solver", proof.solver.clone());
        outcome.set("obligations", proof.obligations.len());
    } else {
        let failing = proof.not_inductive.iter().map(|(lemma, action)| json!({"lemma": lemma, "action": action}));
        outcome.set("not_inductive", failing.collect::<Vec<_>>());
        outcome.set("constants", itf::record(&proof.constants));
    }
}
