//! The three things that the page can ask for.

use std::path::Path;
use std::sync::Arc;

use primed_engine::{Assignment, CheckOptions, Data, Report, Settings, Verdict, codes};
use primed_model::{Language, Model, Stage};
use primed_text::{Diagnostic, Sources};
use primed_view::escape::plain;
use primed_view::scene::{MOST_STEPS, Painter};
use primed_view::summary;

use crate::host::Browser;
use crate::page;
use crate::protocol::{Choice, Disabled, Message, Request, State, Task};

const MOST_CHOICES: usize = 500;

type Attempt<T> = Result<T, Box<Report>>;

pub fn answer(request: &Request) -> Message {
    let mut sources = Sources::default();
    request.files.iter().for_each(|(name, text)| sources.overlay(name, text));
    let model = load(&mut sources, request);
    match &request.task {
        Task::Lint { file } => lint(model, sources, file),
        Task::Check => check(model, &Arc::new(sources), request),
        Task::Explore { from } => {
            let sources = Arc::new(sources);
            let mut painter = Painter::new(&sources, language_of(&request.spec).unwrap_or(Language::Tla));
            let world = |model| primed_engine::prepare(model, sources.clone(), settings(request));
            model.and_then(|model| explore(model, world, from.as_ref(), &mut painter)).unwrap_or_else(|report| {
                let (choices, unlisted, disabled, broken) = Default::default();
                Message::Explored { choices, unlisted, disabled, broken, notes: painter.notes(&report.diagnostics) }
            })
        }
    }
}

fn language_of(file: &Path) -> Option<Language> {
    match file.extension()?.to_ascii_lowercase().to_str()? {
        "qnt" => Some(Language::Quint),
        "tla" => Some(Language::Tla),
        _ => None,
    }
}

fn load(sources: &mut Sources, request: &Request) -> Attempt<Model> {
    let asked = primed_model::Request {
        spec: Some(request.spec.clone()),
        config: request.config.clone(),
        main: request.main.clone(),
        init: request.init.clone(),
        step: request.step.clone(),
        invariants: request.invariants.clone(),
        properties: request.properties.clone(),
        constants: request.constants.clone(),
        deadlock: request.deadlock,
        ..Default::default()
    };
    let loaded = match language_of(&request.spec) {
        Some(Language::Quint) => primed_quint::load(sources, &asked),
        _ => primed_tla::load(sources, &asked),
    };
    loaded.map_err(|failure| {
        let verdict = if failure.stage == Stage::Static { Verdict::StaticError } else { Verdict::ConfigError };
        Box::new(Report::new(verdict, failure.diagnostics))
    })
}

fn settings(request: &Request) -> Settings {
    let host = Arc::new(Browser::new(request.files.clone()));
    Settings { memory: request.memory, host: Some(host), ..Settings::default() }
}

fn lint(model: Attempt<Model>, mut sources: Sources, file: &Path) -> Message {
    let mut diagnostics = model.map_or_else(|report| report.diagnostics, |model| model.warnings);
    if sources.files().all(|(_, read)| read.path != file) {
        diagnostics.extend(match language_of(file) {
            Some(Language::Quint) => primed_quint::analyze(&mut sources, file).diagnostics,
            Some(Language::Tla) => primed_tla::analyze(&mut sources, file, &[]).diagnostics,
            None => Vec::new(),
        });
    }
    Message::Linted { notes: Painter::new(&sources, Language::Tla).notes(&diagnostics) }
}

/// A browser is slow to grow a memory, but pays nothing for pages that are not touched. The allocator keeps these.
fn reserve(bytes: usize) {
    const MOST: usize = 256 << 20;
    let mut room = Vec::<u8>::new();
    if room.try_reserve(bytes.min(MOST)).is_ok() {
        std::hint::black_box(room);
    }
}

fn check(model: Attempt<Model>, sources: &Arc<Sources>, request: &Request) -> Message {
    let held = model.as_ref().map(summary::asked_of).unwrap_or_default();
    let search = |model: Model| {
        reserve(request.memory);
        let options = CheckOptions { memory: request.memory, sketches: true, ..CheckOptions::default() };
        let progress =
            |counts: primed_engine::Counts, _: &[_]| page::send(&Message::Progress { counts: counts.into() });
        let warnings = model.warnings.clone();
        let mut report = primed_engine::verify_alone(model, (sources, &settings(request)), &options, &progress);
        report.diagnostics.extend(warnings);
        report
    };
    let report = model.map_or_else(|report| *report, search);
    let (name, steps) = (plain(report.name.as_deref().unwrap_or_default()), &report.trace.steps);
    let language = language_of(&request.spec).unwrap_or(Language::Tla);
    Message::Checked {
        verdict: summary::verdict_name(report.verdict),
        headline: summary::headline(report.verdict),
        summary: match report.verdict {
            Verdict::Ok => held,
            Verdict::Invariant | Verdict::ActionProperty => format!("{name}, {}", summary::after(&report.trace)),
            Verdict::Deadlock => summary::after(&report.trace),
            _ => name,
        },
        counts: report.counts.map(Into::into),
        scene: Box::new(Painter::new(sources, language).scene(&report)),
        states: steps[steps.len().saturating_sub(MOST_STEPS)..].iter().map(|step| written(&step.state)).collect(),
        name: report.name,
    }
}

fn written(state: &[Assignment]) -> State {
    State(serde_json::to_string(state).expect("a state is plain data"))
}

fn read(state: &State) -> Attempt<Vec<Assignment>> {
    serde_json::from_str(&state.0).map_err(|_| {
        let error = Diagnostic::error(codes::BAD_TRACE, "this state is nested too deeply to go on from by hand");
        Box::new(Report::new(Verdict::ConfigError, vec![error]))
    })
}

fn explore(
    mut model: Model,
    prepare: impl FnOnce(Model) -> Arc<primed_engine::World>,
    from: Option<&State>,
    painter: &mut Painter,
) -> Attempt<Message> {
    let invariants = std::mem::take(&mut model.invariants);
    model.properties.clear();
    let (world, from) = (prepare(model), from.map(read).transpose()?);
    let (mut broken, mut disabled, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    let mut steps = primed_engine::steps_from(&world, from.as_deref())?;
    steps.dedup();
    if let Some(state) = &from {
        for invariant in &invariants {
            let evaluation = primed_engine::evaluate(&world, invariant, state);
            broken.extend((evaluation.value == Some(Data::Bool(false))).then(|| plain(&invariant.name)));
            errors.extend(evaluation.report.diagnostics);
        }
        for primed_engine::Disabled { action, guard, why } in primed_engine::disabled_in(&world, state)? {
            let guard = guard.map(|span| painter.place(span));
            disabled.push(Disabled { action: plain(&action), guard, why: plain(&why) });
        }
    }
    let choice = |step| Choice { step: painter.step(from.as_deref(), step), state: written(&step.state) };
    let choices = steps.iter().take(MOST_CHOICES).map(choice).collect();
    let unlisted = steps.len().saturating_sub(MOST_CHOICES);
    Ok(Message::Explored { choices, unlisted, disabled, broken, notes: painter.notes(&errors) })
}
