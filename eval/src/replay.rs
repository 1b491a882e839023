//! Whether a recorded trace is a behaviour of the spec, and if not, where it leaves the spec and how.

use std::sync::Arc;

use primed_model::LocalId;
use primed_text::{Diagnostic, nearest};

use crate::World;
use crate::compile::action::Flow;
use crate::compile::{Domain, is_wider_than};
use crate::data::Vocabulary;
use crate::fault::{Fault, Problem};
use crate::machine::{Machine, Outcome, Res};
use crate::report::{Assignment, Report, Step, Tracing, Verdict, codes};
use crate::temporal::{Parts, Steps};
use crate::value::Value;

/// One state of a recorded trace. Variables that it leaves out may have any value.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub state: Vec<Assignment>,
    /// What was chosen on the way here, for choices that are too wide to search.
    pub picks: Vec<Assignment>,
}

const MOST_NEAR: usize = 3;
/// The most elements of a narrow choice.
const FEW: usize = 128;
/// The most that are searched of a choice for which the trace has no pick.
const MANY: usize = 100_000;

/// Most steps are explained by a narrow choice, so the wide ones are searched last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// The trace's picks alone, and where it has none, narrow choices.
    Picks,
    Narrow,
    Wide,
}

/// How the choices of one replayed step are made.
pub(crate) struct Guidance {
    picks: Vec<(String, Value)>,
    effort: Effort,
    /// Whether the trace has every variable, so that one way to take the step is enough.
    pub wants_one: bool,
    /// A choice that was too wide to search, and has no pick.
    skipped: Option<Fault>,
}

impl Machine {
    /// The elements to try for a bound name. `None` for all of them.
    pub fn picks_to_replay(&mut self, name: Option<LocalId>, domain: &Domain) -> Res<Option<Vec<Value>>> {
        let (set, world) = (domain.set(self)?, self.world.clone());
        let (Some(guidance), Some(name)) = (&mut self.host.replay, name) else { return Ok(None) };
        let own = guidance.picks.iter().filter(|(picked, _)| *picked == world.model.program[name].name);
        let mut picks: Vec<Value> = own.map(|(_, value)| value.clone()).collect();
        let searched = match (guidance.effort, picks.is_empty()) {
            (Effort::Picks, false) => 0,
            (Effort::Wide, true) => MANY,
            _ => FEW,
        };
        if !is_wider_than(&set, searched) {
            return Ok(None);
        }
        if guidance.picks.is_empty() && guidance.effort == Effort::Wide {
            guidance.skipped = Some(Fault::new(Problem::Unlistable(set.clone()), Some(domain.span)));
        }
        picks.retain(|pick| crate::value::set::contains(self, &set, pick).unwrap_or(false));
        Ok(Some(picks))
    }
}

pub fn replay(world: &Arc<World>, trace: &[Observation]) -> Report {
    crate::on_large_stack(|| {
        let mut m = Machine::new(world.clone());
        let mut steps = Vec::new();
        let mut report = follow(&mut m, trace, &mut steps).err().map_or_else(Report::default, |report| *report);
        report.trace.steps = steps;
        report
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
        let Ok(value) = m.value_of(&vocabulary.read(data)) else { return Ok(None) };
        values[variable.0 as usize] = value;
    }
    Ok(Some(values))
}

fn follow(m: &mut Machine, trace: &[Observation], shown: &mut Vec<Step>) -> Result<(), Box<Report>> {
    let parts = Parts::of(m).map_err(|_| m.report_fault())?;
    let steps = parts
        .steps
        .as_ref()
        .ok_or_else(|| misfit("the spec has no initial predicate and step to replay with".into()))?;
    if trace.is_empty() {
        return Err(misfit("the trace has no states".into()));
    }
    let vocabulary = Vocabulary::of(&m.world.model.program);
    let (first, all) = (Tracing::new(m, steps, Flow::Stop), Tracing::new(m, steps, Flow::Continue));
    // The states that the trace may be in, which are several only if it leaves variables out.
    let mut possible: Vec<Option<Vec<Value>>> = vec![None];
    for (at, observation) in trace.iter().enumerate() {
        let hint = |(name, data): &Assignment| Some((name.clone(), m.value_of(&vocabulary.read(data)).ok()?));
        let picks: Vec<(String, Value)> = observation.picks.iter().filter_map(hint).collect();
        m.host.level = at as u64;
        let wanted = values_of(m, &vocabulary, &observation.state)?;
        let is_whole = observation.state.len() >= m.world.model.state.len();
        let tracing = if is_whole { &first } else { &all };
        let mut ways: Vec<Outcome> = Vec::new();
        for (from, wanted) in possible.iter().filter_map(|from| Some((from, wanted.as_ref()?))) {
            let mut found = Vec::new();
            for effort in [Effort::Picks, Effort::Narrow, Effort::Wide].into_iter().skip(usize::from(picks.is_empty()))
            {
                if found.is_empty() || (!is_whole && picks.is_empty()) {
                    m.host.replay = Some(Guidance { picks: picks.clone(), effort, wants_one: is_whole, skipped: None });
                    found = tracing.ways(m, from.as_deref(), wanted).map_err(|_| m.report_fault())?;
                }
            }
            ways.extend(found);
            let stays = |from: &&Vec<Value>| {
                !m.is_quint() && from.iter().zip(wanted).all(|(old, new)| new.is_unset() || old == new)
            };
            ways.extend(from.as_ref().filter(stays).map(|from| Outcome {
                values: from.clone(),
                weight: 1,
                action: 0,
                note: None,
            }));
        }
        let Some(way) = ways.first() else {
            if let Some(skipped) = m.host.replay.as_mut().and_then(|guidance| guidance.skipped.take()) {
                let diagnostic =
                    m.describe(skipped).help("give the trace this choice, in `#meta.picks` or `mbt::nondetPicks`");
                return Err(Box::new(Report::new(Verdict::EvalError, vec![diagnostic])));
            }
            m.host
                .replay
                .iter_mut()
                .for_each(|guidance| (guidance.effort, guidance.wants_one) = (Effort::Narrow, false));
            shown.push(Step { label: m.label(None, "(no such step)"), state: observation.state.clone(), alias: None });
            let diagnostic = rejection(m, steps, &all, possible[0].as_deref(), &wanted.unwrap_or_default(), at);
            return Err(Box::new(Report::new(Verdict::Rejected, vec![diagnostic])));
        };
        shown.push(Step {
            label: steps.label(m, at == 0, way.note.as_deref()),
            state: observation.state.clone(),
            alias: None,
        });
        possible = ways.into_iter().map(|way| Some(way.values)).collect();
        possible.sort();
        possible.dedup();
    }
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
    let (world, number) = (m.world.clone(), at + usize::from(!m.is_quint()));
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
        let label = steps.label(m, from.is_none(), way.note.as_deref());
        let difference = |variable: usize| {
            let name = &world.model.program.variables[variable].name;
            format!("{name} = {} where the trace has {}", m.brief(&way.values[variable]), m.brief(&wanted[variable]))
        };
        let differences: Vec<String> = differing(way).into_iter().map(difference).collect();
        let span = way.note.as_ref().and_then(|note| note.step.as_ref()).map(|step| world.model.program[step.def].span);
        let message = format!("{} gives {}", label.text(world.model.language), differences.join(", and "));
        diagnostic.labels.extend(span.or(label.span).map(|span| primed_text::Label { span, message }));
    }
    if let Some(from) = from.filter(|_| ways.is_empty()) {
        m.load(from, None);
        diagnostic.labels = m.blocking_guards(&steps.next, &steps.next_name);
    }
    diagnostic
}
