//! Checking by decision diagrams. The evaluator alone says what is wrong at the end of a path that they find.

use std::rc::Rc;
use std::sync::Arc;

use num_bigint::BigUint;
use primed_checker::Stop;
use primed_diagrams::{Answer, Deadlock, Length, Path, Request, Temporal};
use primed_explorer::{
    Caching, Explorer, Flaw, ModelSystem, Parts, Ruling, Setup, Steps, assume, machine_for, take_apart,
};
use primed_interp::{Claim, Flow, Machine, World};
use primed_partition::Relations;
use primed_state::Packed;
use primed_system::{Candidates, Counts, Factor, Position, Seeds, Successors, Worker};
use primed_text::{Diagnostic, Span};
use primed_value::Value;

use crate::check::options::CheckOptions;
use crate::check::{Progress, run, stops, vacuity};
use crate::limits::guarded;
use crate::report::reporter::EXPLAINER;
use crate::report::trace::Tracing;
use crate::report::{Report, Verdict, codes};

pub fn check(world: &Arc<World>, options: &CheckOptions, progress: Progress) -> Report {
    guarded(world, options.memory, || search(world, options, progress).unwrap_or_else(|report| *report).closed(world))
}

/// What a model has that only a search of every single state can check, each with its place.
pub fn beyond_safety(world: &World, parts: &Parts) -> Vec<(String, Span)> {
    let model = &world.model;
    let liveness =
        parts.liveness.iter().map(|property| (format!("the liveness in `{}`", property.name), property.span));
    let on_steps = parts.on_steps.iter().map(|it| (format!("the steps of `{}`", it.name), it.predicate.term.span));
    let after =
        model.postconditions.iter().map(|it| (format!("the postcondition `{}`", it.name), model.program[it.expr].span));
    let impure = parts.steps.as_ref().filter(|_| world.uses.order || world.uses.level);
    let impure =
        impure.map(|steps| ("a spec with registers, randomness or output to files".to_owned(), steps.next.bare().span));
    liveness.chain(on_steps).chain(after).chain(impure).collect()
}

/// Fails unless there is nothing to refuse.
pub fn refuse(flag: &str, all: Vec<(String, Span)>) -> Result<(), Box<Report>> {
    let error = |(what, span)| {
        Diagnostic::error(codes::UNCHECKABLE, format!("`{flag}` cannot check {what}"))
            .label(span, "this takes a search of every state")
            .help(format!("leave out `{flag}`, or check that in a run of its own"))
    };
    match all.is_empty() {
        true => Ok(()),
        false => Err(Box::new(Report::new(Verdict::ConfigError, all.into_iter().map(error).collect()))),
    }
}

/// Each part has a code for every value that it has had, and sets have a bit for each element wherever they are.
fn layout(usual: primed_state::Tuning) -> primed_state::Tuning {
    let most_parts = 16 * usual.most_parts;
    primed_state::Tuning { most_parts, dictionary: usize::MAX, compared: usize::MAX, divides_inner_sets: true, ..usual }
}

fn search(world: &Arc<World>, options: &CheckOptions, progress: Progress) -> Result<Report, Box<Report>> {
    let setup = Setup { caching: Caching::Off, workers: 1, layout: layout(options.tuning.layout), ..options.setup() };
    let mut m = machine_for(world, EXPLAINER, &setup);
    assume(&mut m, Claim::Assumption)?;
    let (parts, _) = take_apart(&mut m, &setup).map_err(|_| Report::of_fault(&mut m))?;
    let (model, mut refused) = (&world.model, beyond_safety(world, &parts));
    refused.extend(model.view.iter().map(|view| ("a model with a view".to_owned(), model.program[view.expr].span)));
    let mut formulas = Vec::new();
    for property in &parts.branching {
        let formula = Temporal::new(property.formula.clone(), &property.assumed);
        let what = || format!("`{}` under an assumption that is neither weak nor strong fairness", property.name);
        refused.extend(formula.is_none().then(|| (what(), property.subformulas[0].closed.term.span)));
        formulas.extend(formula);
    }
    refuse("--engine diagrams", refused)?;
    let Some(steps) = parts.steps.clone() else { return Ok(Report::default()) };
    if formulas.is_empty() && options.tuning.diagrams.listed > 0 {
        let first = CheckOptions { max_states: Some(options.tuning.diagrams.listed), ..options.clone() };
        let report = run::search(world, &first, &|_, _| (), None)?;
        if !report.trace.steps.is_empty() {
            return Ok(Report { counts: None, ..report });
        }
    }
    let mut warnings = vacuity::shallow_properties(world, &parts);

    let space = Arc::new(primed_state::StateSpace::new(Default::default(), setup.layout));
    (m.packed, m.run.quiet) = (Packed::new(space), true);
    let mut relations = Relations::new(m, Rc::new(parts), &steps, options.memory / 8, options.tuning.pieces)?;
    let counts = |found: &BigUint| Counts { distinct: found.try_into().unwrap_or(u64::MAX), ..Counts::default() };
    let request = Request {
        deadlock: if model.check_deadlock { Deadlock::Forbidden } else { Deadlock::Allowed },
        formulas: &formulas,
        memory: options.memory,
        interrupt: world.signal.flag(),
        progress: &|found| progress(counts(found), &warnings),
        tuning: options.tuning.diagrams,
    };
    let answer = primed_diagrams::check(&mut relations, &request);
    let mut replay = |path: &Path| Replay::new(&mut relations, path, &setup, options);
    let mut report = match answer {
        Answer::Holds(count) => {
            warnings.extend((count == BigUint::ZERO).then(|| vacuity::no_initial_state(&steps)));
            Report { counted: Some(count), ..Report::default() }
        }
        Answer::Stopped(stop, found) => {
            let report = match stop {
                primed_diagrams::Stop::Interrupted => stops::report(&Stop::Interrupted, world, options),
                primed_diagrams::Stop::Memory => out_of_memory(options),
            };
            Report { counted: Some(found), ..report }
        }
        Answer::BadCandidate(state) => replay(&vec![state])?.bad_candidate(),
        Answer::Flawed(path, length) => {
            warnings.extend(
                (length == Length::Any).then(|| Diagnostic::note(codes::ENGINE, "there may be a shorter trace")),
            );
            replay(&path)?.flaw()
        }
        Answer::BadLabel(path) => replay(&path)?.bad_label(),
        Answer::Refuted(formula, refutation) => replay(&refutation.path)?.refuted(formula, refutation.subformula),
    };
    if let Some(symmetry) = model.symmetry.as_ref().filter(|_| report.counted.is_some()) {
        let note = Diagnostic::note(codes::SYMMETRY_OFF, "the states are counted without the symmetry");
        warnings.push(note.label(model.program[symmetry.expr].span, "decision diagrams do not use this"));
    }
    report.counts = report.counted.as_ref().map(counts);
    report.diagnostics.append(&mut warnings);
    Ok(report)
}

fn out_of_memory(options: &CheckOptions) -> Report {
    let note = Diagnostic::note(codes::INCOMPLETE, format!("the diagrams do not fit in {} MiB", options.memory >> 20));
    let help = "raise `--memory`, or use the explicit engine, which suits logs and queues better";
    Report::new(Verdict::Incomplete, vec![note.help(help)])
}

/// A worker without caches, and the states of a path.
struct Replay<'a> {
    own: Explorer,
    steps: Steps,
    states: Vec<Vec<Value>>,
    options: &'a CheckOptions,
}

impl<'a> Replay<'a> {
    fn new(
        relations: &mut Relations,
        path: &Path,
        setup: &Setup,
        options: &'a CheckOptions,
    ) -> Result<Self, Box<Report>> {
        let states = path.iter().map(|state| relations.values(state)).collect::<Ruling<_>>()?;
        let mut m = machine_for(&relations.world(), EXPLAINER, setup);
        let (parts, _) = take_apart(&mut m, setup).map_err(|_| Report::of_fault(&mut m))?;
        let steps = parts.steps.clone().ok_or_else(|| Box::new(unconfirmed()))?;
        Ok(Self { own: ModelSystem::new(m, parts, setup.clone())?.1, steps, states, options })
    }

    /// Goes along the path as the explicit search would, and leaves only the states up to the first flaw.
    fn first_flaw(&mut self) -> Ruling {
        let (own, out) = (&mut self.own, &mut Successors::default());
        for (at, values) in self.states.clone().iter().enumerate() {
            let mut state = Vec::new();
            let packed = own.m.packed.pack(values, &mut state);
            own.m.locate(packed, self.steps.next.span).map_err(|_| Flaw::of(&mut own.m))?;
            own.begin(Position { level: at as u64 + 1, ..Position::default() });
            if at == 0 {
                let (mut only, mut candidates) = (Factor::default(), Candidates::default());
                only.push(&state, 1);
                Seeds::from(only).list(0, 1, &mut candidates);
                own.start(&candidates, out).inspect_err(|_| self.states.truncate(1))?;
            }
            if let Err(flaw) = own.check(&state).and_then(|()| own.expand(&state, out)) {
                self.states.truncate(at + 1);
                self.states.extend(flaw.successor.as_ref().map(|successor| own.unpack(successor)).transpose()?);
                return Err(flaw);
            }
            out.clear();
        }
        Ok(())
    }

    fn flaw(mut self) -> Report {
        match self.first_flaw() {
            Err(flaw) => self.traced(*Box::<Report>::from(flaw)),
            Ok(()) => unconfirmed(),
        }
    }

    fn bad_label(mut self) -> Report {
        let (own, last) = (&mut self.own, &self.states[self.states.len() - 1]);
        let mut state = Vec::new();
        match own.m.packed.pack(last, &mut state).map(|()| own.label(&state, &mut Successors::default())) {
            Ok(Err(flaw)) => self.traced(*Box::<Report>::from(flaw)),
            _ => unconfirmed(),
        }
    }

    fn traced(mut self, report: Report) -> Report {
        let m = &mut self.own.m;
        match Tracing::new(m, &self.steps, Flow::Stop).trace(m, &self.states, true) {
            _ if m.world.signal.is_raised() => stops::report(&Stop::Interrupted, &m.world, self.options),
            Ok(trace) => Report { trace, ..report },
            Err(unconfirmed) => Report::new(Verdict::EvalError, vec![unconfirmed]),
        }
    }

    fn bad_candidate(mut self) -> Report {
        let m: &mut Machine = &mut self.own.m;
        let tracing = Tracing::new(m, &self.steps, Flow::Stop);
        tracing.ways(m, None, &self.states[0]).map_or_else(|_| *Report::of_fault(m), |_| unconfirmed())
    }

    fn refuted(self, formula: usize, subformula: u32) -> Report {
        let property = &self.own.parts.branching[formula];
        let [whole, part] = [0, subformula].map(|at| property.subformulas[at as usize].closed.term.bare().span);
        let error = Diagnostic::error(codes::CTL, format!("`{}` does not hold", property.name));
        let error = error.label(part, "false in the last state");
        let error = if whole == part { error } else { error.label(whole, "so this is false in the first") };
        let report = Report { name: Some(property.name.clone()), ..Report::new(Verdict::Liveness, vec![error]) };
        self.traced(report)
    }
}

fn unconfirmed() -> Report {
    let error = Diagnostic::error(codes::INTERNAL, "the evaluator finds nothing wrong where the diagrams do");
    Report::new(
        Verdict::EvalError,
        vec![error.help("this is a fault of primed: please report it, and use `--engine explicit`")],
    )
}
