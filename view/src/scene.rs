//! A report as the data that `templates/trace.js` draws, for `--html` and in the browser.

use std::collections::BTreeMap;

use primed_engine::{Assignment, Data, Label, Report};
use primed_model::Language;
use primed_text::{Diagnostic, Sources, Span};
use serde::Serialize;

use crate::escape::plain;
use crate::summary::severity_name;
use crate::trace;

/// Of a longer trace, a scene has the end.
pub const MOST_STEPS: usize = 2000;

/// A part of a file, in the UTF-16 units that JavaScript counts.
#[derive(Clone, Serialize)]
pub struct Place {
    file: String,
    line: usize,
    from: usize,
    to: usize,
}

#[derive(Serialize)]
struct Mark {
    place: Place,
    message: String,
}

/// A diagnostic.
#[derive(Serialize)]
pub struct Note {
    severity: &'static str,
    code: &'static str,
    message: String,
    help: Option<String>,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    value: String,
    is_changed: bool,
}

#[derive(Serialize)]
pub struct Step {
    action: String,
    /// The process that took it.
    lane: Option<String>,
    place: Option<Place>,
    changes: Vec<String>,
    variables: Vec<Variable>,
}

#[derive(Serialize)]
struct Graph {
    states: Vec<Vec<Variable>>,
    initial: usize,
    edges: Vec<(usize, usize, String)>,
    /// The states that the trace goes through.
    path: Vec<Option<usize>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    /// The text of each file that has a place in it.
    files: BTreeMap<String, String>,
    /// The number of the first step.
    first: usize,
    steps: Vec<Step>,
    loop_start: Option<usize>,
    ending: Option<String>,
    notes: Vec<Note>,
    graph: Option<Graph>,
}

/// Makes the parts of a scene, and collects the files that they point into.
pub struct Painter<'a> {
    sources: &'a Sources,
    language: Language,
    files: BTreeMap<String, String>,
    /// Counting the units goes through the file, and most steps share their places.
    places: BTreeMap<Span, Place>,
}

impl<'a> Painter<'a> {
    pub fn new(sources: &'a Sources, language: Language) -> Self {
        Self { sources, language, files: BTreeMap::new(), places: BTreeMap::new() }
    }

    pub fn place(&mut self, span: Span) -> Place {
        let place = self.places.entry(span).or_insert_with(|| {
            let source = self.sources.file(span.file);
            let units =
                |offset: u32| source.text[..source.text.floor_char_boundary(offset as usize)].encode_utf16().count();
            let mut file = source.path.display().to_string();
            // Texts from flags may share a name.
            while *self.files.entry(file.clone()).or_insert_with(|| source.text.clone()) != source.text {
                file.push('\'');
            }
            Place { file, line: source.location(span.start).line, from: units(span.start), to: units(span.end) }
        });
        place.clone()
    }

    pub fn notes(&mut self, diagnostics: &[Diagnostic]) -> Vec<Note> {
        let note = |diagnostic: &Diagnostic| {
            let mark =
                |label: &primed_text::Label| Mark { place: self.place(label.span), message: plain(&label.message) };
            Note {
                severity: severity_name(diagnostic.severity),
                code: diagnostic.code.0,
                message: plain(&diagnostic.message),
                help: diagnostic.help.as_deref().map(plain),
                marks: diagnostic.labels.iter().map(mark).collect(),
            }
        };
        diagnostics.iter().map(note).collect()
    }

    fn variables(&self, before: &[Assignment], state: &[Assignment]) -> Vec<Variable> {
        let variable = |assignment: &Assignment| Variable {
            name: plain(&assignment.0),
            value: trace::wrapped(&assignment.1, self.language, 0),
            is_changed: !before.contains(assignment),
        };
        state.iter().map(variable).collect()
    }

    /// An action's first argument or pick names its process, unless that has parts.
    fn lane(&self, label: &Label) -> Option<String> {
        let is_name = |data: &&Data| match data {
            Data::Variant(_, payload) => **payload == Data::Tuple(Vec::new()),
            _ => matches!(data, Data::Int(_) | Data::Str(_) | Data::ModelValue(_)),
        };
        let first = label.args.first().or(label.picks.first().map(|(_, value)| value)).filter(is_name);
        first.map(|name| plain(&name.text(self.language))).or_else(|| label.owner.clone())
    }

    /// An initial state has nothing `before` it.
    pub fn step(&mut self, before: Option<&[Assignment]>, step: &primed_engine::Step) -> Step {
        let (language, state) = (self.language, trace::shown(step));
        let changes = trace::changes(before.unwrap_or(state), state, language);
        Step {
            action: trace::action(&step.label, language),
            lane: before.and_then(|_| self.lane(&step.label)),
            place: step.label.span.map(|span| self.place(span)),
            changes: changes.iter().map(|change| change.text(language, anstyle::Style::new())).collect(),
            variables: self.variables(before.unwrap_or(state), state),
        }
    }

    fn graph(&self, graph: &primed_engine::Graph, steps: &[primed_engine::Step]) -> Graph {
        let edge = |(from, to, label): &(usize, usize, Label)| (*from, *to, trace::action(label, self.language));
        Graph {
            states: graph.states.iter().map(|state| self.variables(state, state)).collect(),
            initial: graph.initial,
            edges: graph.edges.iter().map(edge).collect(),
            path: steps.iter().map(|step| graph.states.iter().position(|state| *state == step.state)).collect(),
        }
    }

    pub fn scene(mut self, report: &Report) -> Scene {
        let (whole, language) = (&report.trace, self.language);
        let skipped = whole.steps.len().saturating_sub(MOST_STEPS);
        let before = |at: usize| at.checked_sub(1).map(|before| trace::shown(&whole.steps[before]));
        Scene {
            first: trace::number(skipped, language),
            steps: (skipped..whole.steps.len()).map(|at| self.step(before(at), &whole.steps[at])).collect(),
            loop_start: trace::loop_start(whole).map(|start| start.saturating_sub(skipped)),
            ending: trace::ending(whole, language),
            notes: self.notes(&report.diagnostics),
            graph: report.graph.as_ref().map(|graph| self.graph(graph, &whole.steps[skipped..])),
            files: self.files,
        }
    }
}
