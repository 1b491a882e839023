//! The ways to a real trace: the other engines on the given model, and the replay of a path through another size.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use primed_circuit::Backend;
use primed_encode::Chosen;
use primed_explorer::{Parts, assume};
use primed_interp::{Claim, World};
use primed_lemmas::Path;
use primed_lift::Lifted;
use primed_model::{Builtin, Collections, ExprId, ExprKind, Model, Program};
use primed_text::{Sources, Span};
use primed_value::{Data, Value};

use crate::check::check;
use crate::check::options::CheckOptions;
use crate::host::Settings;
use crate::limits::{guarded, watching};
use crate::prepare::prepare;
use crate::report::reporter::machine;
use crate::report::{Assignment, Report, Verdict, codes};
use crate::symbolic::confirm::{Finding, Replay};
use crate::symbolic::{self, race::cannot_list};

pub struct Refuter<'a> {
    /// It has nothing to check but the invariants.
    pub model: &'a Model,
    pub sources: &'a Arc<Sources>,
    pub settings: &'a Settings,
}

/// Whether the spec is shown to be wrong, and not only beyond an engine's reach.
pub fn is_refutation(report: &Report) -> bool {
    !matches!(report.verdict, Verdict::Ok | Verdict::Incomplete)
        && !cannot_list(report)
        && report.diagnostics.iter().all(|found| found.code != codes::UNENCODABLE)
}

fn expression(program: &mut Program, data: &Data, collections: Collections, span: Span) -> ExprId {
    let mut all =
        |items: &[Data]| items.iter().map(|item| expression(program, item, collections, span)).collect::<Vec<_>>();
    let pair = |(key, value): &(Data, Data)| Data::Tuple(vec![key.clone(), value.clone()]);
    let kind = match data {
        Data::Bool(truth) => ExprKind::Bool(*truth),
        Data::Int(number) => ExprKind::Int(number.clone()),
        Data::Str(text) | Data::Opaque(text) => ExprKind::Str(program.symbols.intern(text)),
        Data::ModelValue(name) => ExprKind::ModelValue(program.symbols.intern(name)),
        Data::Set(items) => ExprKind::Builtin(Builtin::Set, all(items)),
        Data::List(items) if collections == Collections::Distinct => ExprKind::Builtin(Builtin::List, all(items)),
        Data::List(items) | Data::Tuple(items) => ExprKind::Builtin(Builtin::Tuple, all(items)),
        Data::Map(entries) if collections == Collections::Distinct => {
            ExprKind::Builtin(Builtin::Map, all(&entries.iter().map(pair).collect::<Vec<_>>()))
        }
        Data::Map(entries) => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| all(&[key.clone(), value.clone()])).collect();
            entries.into_iter().fold(ExprKind::Builtin(Builtin::Tuple, Vec::new()), |rest, entry| {
                let parts = [ExprKind::Builtin(Builtin::Singleton, entry), rest];
                ExprKind::Builtin(Builtin::Merge, parts.map(|part| program.add(part, span)).into())
            })
        }
        Data::Record(fields) => {
            let values = all(&fields.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>());
            ExprKind::Record(fields.iter().map(|(name, _)| program.symbols.intern(name)).zip(values).collect())
        }
        Data::Variant(tag, payload) => {
            let payload = expression(program, payload, collections, span);
            ExprKind::Variant(program.symbols.intern(tag), payload)
        }
    };
    program.add(kind, span)
}

impl Refuter<'_> {
    /// Runs an engine, and stops it after a while.
    fn briefly(&self, model: &Model, limit: Duration, run: impl FnOnce(&Arc<World>) -> Report) -> Report {
        let (interrupt, started) = (Arc::new(AtomicBool::new(false)), Instant::now());
        let settings = Settings { interrupt: interrupt.clone(), print: Arc::new(|_| ()), ..self.settings.clone() };
        let is_over = || started.elapsed() > limit || self.settings.interrupt.load(Ordering::Relaxed);
        let look = || is_over().then(|| interrupt.store(true, Ordering::Relaxed)).is_some();
        watching(std::iter::repeat(Duration::from_millis(5)), look, || {
            run(&prepare(model.clone(), self.sources.clone(), settings))
        })
        .0
    }

    fn options(&self) -> CheckOptions {
        CheckOptions { memory: self.settings.memory, ..CheckOptions::default() }
    }

    /// The explicit search, which also evaluates the assumptions.
    pub fn search(&self, model: &Model, states: u64, limit: Duration) -> Report {
        let options = CheckOptions { max_states: Some(states), ..self.options() };
        self.briefly(model, limit, |world| check(world, &options, &|_, _| ()))
    }

    /// The bounded symbolic check, which can find a violation that needs one exact number.
    pub fn solve(&self, backend: &Backend, limit: Duration) -> Report {
        let report = self.briefly(self.model, limit, |world| symbolic::check(world, &self.options(), backend));
        Report { solved: None, ..report }
    }

    /// The violation at the end of a path, with the values of the parameters, if the evaluator confirms it.
    pub fn replay(&self, lifted: &Lifted, path: &Path) -> Option<(Report, Vec<Assignment>)> {
        let (mut model, values) = (self.model.clone(), lifted.parameter_values(&path.first()?.1)?);
        for (parameter, value) in lifted.parameters().iter().zip(&values) {
            let span = model.program[model.program[parameter.def].body].span;
            model.program[parameter.def].body = expression(&mut model.program, value, model.rules.collections, span);
        }
        let settings = Settings { print: Arc::new(|_| ()), ..self.settings.clone() };
        let world = prepare(model.clone(), self.sources.clone(), settings);
        let walked = *guarded(&world, world.room, || confirm(&world, lifted, path))?;
        // A walk meanders, and the search finds a shortest way.
        let shortest = Some(self.search(&model, 500_000, Duration::from_secs(2))).filter(is_refutation);
        let names = lifted.parameters().iter().map(|parameter| parameter.name.clone());
        Some((shortest.unwrap_or(walked), names.zip(values).collect()))
    }
}

fn confirm(world: &Arc<World>, lifted: &Lifted, path: &Path) -> Option<Box<Report>> {
    let m = &mut machine(world);
    assume(m, Claim::Assumption).ok()?;
    let parts = m.quietly(Parts::of)?;
    let (mut states, mut picks) = (Vec::new(), Vec::new());
    for (at, (action, state)) in path.iter().enumerate() {
        let mut values = vec![Value::Unset; world.model.program.variables.len()];
        for (variable, data) in world.model.state.iter().zip(lifted.state(state)?) {
            values[variable.0 as usize] = world.value_of(&data).ok()?;
        }
        states.push(values);
        let before = at.checked_sub(1).map(|before| state.with_variables_of(&path[before].1));
        let made = lifted.picks(*action, at == 0, before.as_ref().unwrap_or(state)).into_iter();
        picks.push(made.filter_map(|(name, data)| Some((Chosen::Name(name), world.value_of(&data).ok()?))).collect());
    }
    Replay::new(m, &parts, parts.steps.as_ref()?).confirm(&states, &picks, Finding::Violation)
}
