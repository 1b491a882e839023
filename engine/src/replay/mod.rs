//! Whether a recorded trace is a behaviour of the spec, and if not, where it leaves the spec and how.

pub mod log;
pub mod vocabulary;

use std::sync::Arc;

use primed_explorer::{Parts, Steps};
use primed_interp::{Effort, Flow, Guidance, Machine, Outcome, World};
use primed_model::StepRules;
use primed_text::{Diagnostic, nearest};
use primed_value::Value;
use rustc_hash::FxHashSet;

use crate::limits::guarded;
use crate::report::explain::Inquiry;
use crate::report::reporter::machine;
use crate::report::trace::{Tracing, label_of, step_label};
use crate::report::{Assignment, Label, Report, Step, Verdict, codes};
use vocabulary::Vocabulary;

/// One state of a recorded trace. Variables that it leaves out may have any value.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub state: Vec<Assignment>,
    /// What was chosen on the way here, for choices that are too wide to search.
    pub picks: Vec<Assignment>,
    pub spelling: Spelling,
}

/// How the values of an observation are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    /// A model value is written like a string, and a variant like a record.
    #[default]
    Itf,
    Exact,
}

const MOST_NEAR: usize = 3;

pub fn replay(world: &Arc<World>, trace: &[Observation]) -> Report {
    guarded(world, world.room, || {
        let mut m = machine(world);
        let mut steps = Vec::new();
        let mut report = follow(&mut m, trace, &mut steps).err().map_or_else(Report::default, |report| *report);
        report.trace.steps = steps;
        report.closed(world)
    })
}

fn misfit(message: String) -> Box<Report> {
    Box::new(Report::new(Verdict::ConfigError, vec![Diagnostic::error(codes::BAD_TRACE, message)]))
}

/// `None` if it has a value that no state can have.
fn values_of(m: &Machine, vocabulary: &Vocabulary, observed: &[Assignment]) -> Result<Option<Vec<Value>>, Box<Report>> {
    let model = &m.world.model;
    let mut values = vec![Value::Unset; model.program.variables.len()];
    for (name, data) in observed {
        let Some(variable) = model.state.iter().find(|variable| model.program[**variable].name == *name) else {
            let near = nearest(name, model.state.iter().map(|variable| &*model.program[*variable].name));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return Err(misfit(format!("the trace has a variable `{name}` that the spec does not{hint}")));
        };
        let Ok(value) = m.world.value_of(&vocabulary.read(data)) else { return Ok(None) };
        values[variable.0 as usize] = value;
    }
    Ok(Some(values))
}

fn follow(m: &mut Machine, trace: &[Observation], shown: &mut Vec<Step>) -> Result<(), Box<Report>> {
    let parts = Parts::of(m).map_err(|_| Report::of_fault(m))?;
    let steps = parts
        .steps
        .as_ref()
        .ok_or_else(|| misfit("the spec has no initial predicate and step to replay with".into()))?;
    if trace.is_empty() {
        return Err(misfit("the trace has no states".into()));
    }
    let (of_spec, verbatim) = (Vocabulary::of(&m.world.model.program), Vocabulary::default());
    let (first, all) = (Tracing::new(m, steps, Flow::Stop), Tracing::new(m, steps, Flow::Continue));
    // The states that the trace may be in, which are several only if it leaves variables out.
    let mut possible: Vec<Option<Vec<Value>>> = vec![None];
    // For each state of the trace, how each of those was reached: from which one before it, and by which action.
    let mut arrivals: Vec<Vec<(usize, Label)>> = Vec::new();
    for (at, observation) in trace.iter().enumerate() {
        let vocabulary = if observation.spelling == Spelling::Itf { &of_spec } else { &verbatim };
        let hint = |(name, data): &Assignment| Some((name.clone(), m.world.value_of(&vocabulary.read(data)).ok()?));
        let picks: Vec<(String, Value)> = observation.picks.iter().filter_map(hint).collect();
        m.run.level = at as u64;
        let wanted = values_of(m, vocabulary, &observation.state)?;
        let is_whole = observation.state.len() >= m.world.model.state.len();
        let tracing = if is_whole { &first } else { &all };
        let mut ways: Vec<(usize, Outcome)> = Vec::new();
        for ((origin, from), wanted) in possible.iter().enumerate().filter_map(|from| Some((from, wanted.as_ref()?))) {
            let mut found = Vec::new();
            for effort in [Effort::Picks, Effort::Narrow, Effort::Wide].into_iter().skip(usize::from(picks.is_empty()))
            {
                if found.is_empty() || (!is_whole && picks.is_empty()) {
                    m.run.replay = Some(Guidance { picks: picks.clone(), effort, wants_one: is_whole, skipped: None });
                    found = tracing.ways(m, from.as_deref(), wanted).map_err(|_| Report::of_fault(m))?;
                }
            }

            let stays = |from: &&Vec<Value>| {
                m.world.model.rules.steps == StepRules::Formulas
                    && from.iter().zip(wanted).all(|(old, new)| new.is_unset() || old == new)
            };
            found.extend(from.as_ref().filter(stays).map(|from| Outcome {
                values: from.clone(),
                weight: 1,
                action: 0,
                note: None,
            }));
            ways.extend(found.into_iter().map(|way| (origin, way)));
        }
        if ways.is_empty() {
            name_steps(shown, &arrivals);
            if let Some(skipped) = m.run.replay.as_mut().and_then(|guidance| guidance.skipped.take()) {
                let diagnostic = m
                    .explainer
                    .fault(&m.world, skipped)
                    .help("give the trace this choice, in `#meta.picks` or `mbt::nondetPicks`");
                return Err(Box::new(Report::new(Verdict::EvalError, vec![diagnostic])));
            }
            m.run
                .replay
                .iter_mut()
                .for_each(|guidance| (guidance.effort, guidance.wants_one) = (Effort::Narrow, false));
            shown.push(Step {
                label: label_of(&m.world, None, "(no such step)"),
                state: observation.state.clone(),
                alias: None,
            });
            let diagnostic = rejection(m, steps, &all, possible[0].as_deref(), &wanted.unwrap_or_default(), at);
            return Err(Box::new(Report::new(Verdict::Rejected, vec![diagnostic])));
        }
        shown.push(Step { label: label_of(&m.world, None, ""), state: observation.state.clone(), alias: None });
        let mut seen = FxHashSet::default();
        ways.retain(|(_, way)| seen.insert(way.values.clone()));
        arrivals.push(
            ways.iter()
                .map(|(origin, way)| (*origin, step_label(&m.world, steps, at == 0, way.note.as_deref())))
                .collect(),
        );
        possible = ways.into_iter().map(|(_, way)| Some(way.values)).collect();
    }
    name_steps(shown, &arrivals);
    Ok(())
}

fn rejection(
    m: &mut Machine,
    steps: &Steps,
    all: &Tracing,
    from: Option<&[Value]>,
    wanted: &[Value],
    at: usize,
) -> Diagnostic {
    let (world, number) = (m.world.clone(), at + m.world.model.language.either(1, 0));
    let mut diagnostic = Diagnostic::error(
        codes::REJECTED,
        match from {
            None => format!("state {number} of the trace is not an initial state"),
            Some(_) => format!("no action leads from state {} of the trace to state {number}", number - 1),
        },
    );
    let unknown = vec![Value::Unset; world.model.program.variables.len()];
    let mut ways = m.quietly(|m| all.ways(m, from, &unknown)).unwrap_or_default();
    let differing = |way: &Outcome| -> Vec<usize> {
        (0..wanted.len())
            .filter(|variable| !wanted[*variable].is_unset() && wanted[*variable] != way.values[*variable])
            .collect()
    };
    ways.sort_by_cached_key(|way| differing(way).len());
    ways.dedup_by(|a, b| a.values == b.values);
    for way in ways.iter().take(MOST_NEAR) {
        let label = step_label(&m.world, steps, from.is_none(), way.note.as_deref());
        let difference = |variable: usize| {
            let name = &world.model.program.variables[variable].name;
            format!(
                "{name} = {} where the trace has {}",
                m.world.brief(&way.values[variable]),
                m.world.brief(&wanted[variable])
            )
        };
        let differences: Vec<String> = differing(way).into_iter().map(difference).collect();
        let span = way.note.as_ref().and_then(|note| note.step.as_ref()).map(|step| world.model.program[step.def].span);
        let message = format!("{} gives {}", label.text(world.model.language), differences.join(", and "));
        diagnostic.labels.extend(span.or(label.span).map(|span| primed_text::Label { span, message }));
    }
    if let Some(from) = from.filter(|_| ways.is_empty()) {
        m.load(from, None);
        diagnostic.labels = Inquiry { m }.blocking_guards(&steps.next, &steps.next_name);
    }
    diagnostic
}

/// Labels the steps along the way to the first of the states that are still possible.
fn name_steps(shown: &mut [Step], arrivals: &[Vec<(usize, Label)>]) {
    let mut state = 0;
    for (step, arrivals) in shown.iter_mut().zip(arrivals).rev() {
        (state, step.label) = arrivals[state].clone();
    }
}
