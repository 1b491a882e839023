//! A counterexample in each of the forms of `-dumpTrace`.

use std::collections::BTreeSet;
use std::path::Path;

use primed_engine::{Assignment, Data, Ending, Label, Report, Trace, World};
use primed_model::{Definition, Language};
use serde_json::{Value, json};

use super::console;
use super::flags::TraceFormat;
use super::place::Place;
use crate::cli::TraceArgs;
use crate::output::trace::shown;
use crate::output::{dot, escape, itf};

pub fn text(format: TraceFormat, report: &Report, world: &World, path: &Path) -> String {
    let trace = &report.trace;
    let variables: Vec<&str> = world.model.state.iter().map(|variable| &*world.model.program[*variable].name).collect();
    let states = Data::List(trace.steps.iter().map(|step| Data::Record(shown(step).to_vec())).collect());
    let states = || format!("LOCAL INSTANCE TLC\n\nTrace ==\n  {}", states.text(Language::Tla));
    let body = match format {
        TraceFormat::Json => {
            return escape::json(&json!({"counterexample": plain(&value(trace, world)), "vars": variables}));
        }
        TraceFormat::Binary => {
            return escape::json(&itf::trace(trace, report.verdict, &world.sources, &TraceArgs::default()));
        }
        TraceFormat::Dot => return graph(trace),
        TraceFormat::Tla => {
            format!("LOCAL INSTANCE TLC\n\nCounterExample ==\n  {}", value(trace, world).text(Language::Tla))
        }
        TraceFormat::Plain => states(),
        TraceFormat::Spec => format!("{}\n\n{}\n\n{}", extends(trace, world), states(), replaying(trace)),
        TraceFormat::Actions => format!("{}\n\n{}", extends(trace, world), constraint(trace)),
    };
    module(path, &body)
}

fn module(path: &Path, body: &str) -> String {
    format!("---- MODULE {} ----\n{body}\n\n====\n", path.file_stem().unwrap_or_default().display())
}

/// A simulated behaviour, with a definition for each state.
pub fn behavior(trace: &Trace, world: &World, path: &Path) -> String {
    let state = |(at, step): (usize, &primed_engine::Step)| {
        let (action, state) = (console::action(&step.label, world), shown(step));
        format!("\\* {action}\nSTATE_{} ==\n{}", at + 1, console::state(state.len(), state))
    };
    module(path, trace.steps.iter().enumerate().map(state).collect::<Vec<_>>().join("\n").trim_end())
}

/// Each step, and the one that closes a loop, between the indexes of its states.
fn edges(trace: &Trace) -> impl Iterator<Item = (usize, &Label, usize)> {
    let closing = match (trace.ending, &trace.closing) {
        (Ending::Loops(start), Some(label)) => Some((trace.steps.len().saturating_sub(1), label, start)),
        _ => None,
    };
    trace.steps.iter().enumerate().skip(1).map(|(at, step)| (at - 1, &step.label, at)).chain(closing)
}

fn record<const N: usize>(fields: [(&str, Data); N]) -> Vec<Assignment> {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// As `CounterExample` of the module `TLCExt` has it.
fn value(trace: &Trace, world: &World) -> Data {
    let state =
        |at: usize| Data::List(vec![Data::Int((at + 1).into()), Data::Record(shown(&trace.steps[at]).to_vec())]);
    let edges = edges(trace).map(|(from, label, to)| Data::List(vec![state(from), action(label, world), state(to)]));
    let states = (0..trace.steps.len()).map(state);
    Data::Record(record([("action", Data::Set(edges.collect())), ("state", Data::Set(states.collect()))]))
}

fn action(label: &Label, world: &World) -> Data {
    let mut action = record([("name", Data::Str(label.name.clone()))]);
    if let Some(Place { start, end, module }) = label.span.map(|span| Place::new(&world.sources, span)) {
        let location = record([
            ("beginLine", Data::Int(start.line.into())),
            ("beginColumn", Data::Int(start.column.into())),
            ("endLine", Data::Int(end.line.into())),
            ("endColumn", Data::Int(end.column.into())),
            ("module", Data::Str(module)),
        ]);
        action.extend(record([("location", Data::Record(location))]));
    }
    let program = &world.model.program;
    let body_span = |definition: &Definition| program.exprs.get(definition.body.0 as usize).map(|body| body.span);
    let definition = program.definitions.iter().find(|definition| body_span(definition) == label.span);
    if let Some(definition) = definition.filter(|_| !label.args.is_empty()) {
        // Those of an instance come first, and are not shown.
        let own = definition.params.iter().skip(definition.params.len().saturating_sub(label.args.len()));
        let names = own.map(|param| program[*param].name.clone());
        let context = Data::Record(names.clone().zip(label.args.iter().cloned()).collect());
        action.extend(record([("context", context), ("parameters", Data::List(names.map(Data::Str).collect()))]));
    }
    Data::Record(action)
}

fn plain(data: &Data) -> Value {
    match data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::from),
        Data::Str(text) | Data::ModelValue(text) | Data::Opaque(text) => text.as_str().into(),
        Data::Set(items) | Data::Tuple(items) | Data::List(items) => {
            stacker::maybe_grow(1 << 16, 1 << 22, || items.iter().map(plain).collect())
        }
        Data::Record(fields) => fields.iter().map(|(name, value)| (name.clone(), plain(value))).collect(),
        Data::Map(entries) => {
            let key = |key: &Data| if let Data::Str(text) = key { text.clone() } else { key.text(Language::Tla) };
            entries.iter().map(|(name, value)| (key(name), plain(value))).collect()
        }
        Data::Variant(tag, payload) => json!({ "tag": tag, "value": plain(payload) }),
    }
}

fn graph(trace: &Trace) -> String {
    let node = |(at, step)| {
        let state = shown(step);
        format!("  {at} [label=\"{}\"];\n", dot::escaped(console::state(state.len(), state).trim_end()))
    };
    let edge =
        |(from, label, to): (_, &Label, _)| format!("  {from} -> {to} [label=\"{}\"];\n", dot::escaped(&label.name));
    let lines: String = trace.steps.iter().enumerate().map(node).chain(edges(trace).map(edge)).collect();
    format!("digraph MyGraph {{\n{lines}}}\n")
}

/// Model values in the trace need constants of their names, unless the spec has them.
fn extends(trace: &Trace, world: &World) -> String {
    let (mut names, mut waiting) = (BTreeSet::new(), Vec::new());
    for step in &trace.steps {
        waiting.extend(shown(step).iter().map(|(_, value)| value).chain(&step.label.args));
    }
    while let Some(value) = waiting.pop() {
        match value {
            Data::ModelValue(name) => drop(names.insert(name.as_str())),
            Data::Set(items) | Data::Tuple(items) | Data::List(items) => waiting.extend(items),
            Data::Record(fields) => waiting.extend(fields.iter().map(|(_, item)| item)),
            Data::Map(entries) => waiting.extend(entries.iter().flat_map(|(key, item)| [key, item])),
            _ => {}
        }
    }
    names.retain(|name| world.model.program.definitions.iter().all(|known| known.name != *name));
    let constants: String = names.iter().map(|name| format!("\nCONSTANT {name}")).collect();
    format!("EXTENDS {}{constants}", world.model.name)
}

/// The definitions have the names that TLC gives them, since configurations refer to those.
fn replaying(trace: &Trace) -> String {
    let names: Vec<&str> = trace.steps.iter().take(1).flat_map(shown).map(|(name, _)| &**name).collect();
    let equal = |prime: &str, index: &str| -> String {
        names.iter().map(|name| format!("\n  /\\ {name}{prime} = Trace[{index}].{name}")).collect()
    };
    let (first, last) = (equal("", "1"), trace.steps.len());
    let (now, then, all) = (equal("", "TLCGet(\"level\")"), equal("'", "TLCGet(\"level\") + 1"), names.join(", "));
    format!(
        "LOCAL INSTANCE Naturals\n\n_init =={first}\n\n_next ==\n  /\\ TLCGet(\"level\") < {last}{now}{then}\n\n\
         _terminating == UNCHANGED <<{all}>>\n\n_spec == _init /\\ [][_next \\/ _terminating]_<<{all}>>"
    )
}

fn constraint(trace: &Trace) -> String {
    let step =
        |(from, label, _): (usize, &Label, _)| format!("\n  \\/ _idx = {} /\\ {}", from + 1, label.text(Language::Tla));
    let steps: Vec<String> = edges(trace).map(step).collect();
    let next = if steps.is_empty() { " FALSE".to_owned() } else { steps.concat() };
    let length = steps.len();
    format!(
        "LOCAL INSTANCE TLC\n\n_length == {length}\n\n_next(_idx) =={next}\n\n_actionConstraint == _next(TLCGet(\"level\"))"
    )
}
