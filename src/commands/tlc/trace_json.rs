//! A counterexample in the shape of TLC's `-dumpTrace json`.

use primed_eval::{Data, Ending, Label, Step, Trace};
use primed_model::{Language, Model};
use primed_text::Sources;
use serde_json::{Map, Value, json};

use super::place::Place;

pub fn counterexample(trace: &Trace, model: &Model, sources: &Sources) -> Value {
    let state = |(at, step): (usize, &Step)| json!([at + 1, record(step.alias.as_ref().unwrap_or(&step.state))]);
    let states: Vec<Value> = trace.steps.iter().enumerate().map(state).collect();
    let edge = |from: usize, label: &Label, to: usize| {
        json!([states.get(from), action(label, model, sources), states.get(to)])
    };
    let mut edges: Vec<Value> =
        trace.steps.iter().enumerate().skip(1).map(|(at, step)| edge(at - 1, &step.label, at)).collect();
    if let (Ending::Loops(start), Some(label)) = (trace.ending, &trace.closing) {
        edges.push(edge(states.len().saturating_sub(1), label, start));
    }
    let variables: Vec<&str> = model.state.iter().map(|variable| &*model.program[*variable].name).collect();
    json!({ "counterexample": { "action": edges, "state": states }, "vars": variables })
}

fn action(label: &Label, model: &Model, sources: &Sources) -> Value {
    let mut action = Map::from_iter([("name".to_owned(), json!(label.name))]);
    if let Some(Place { start, end, module }) = label.span.map(|span| Place::new(sources, span)) {
        let location = json!({
            "beginLine": start.line, "beginColumn": start.column, "endLine": end.line, "endColumn": end.column,
            "module": module,
        });
        action.insert("location".to_owned(), location);
    }
    let program = &model.program;
    let body_span =
        |definition: &primed_model::Definition| program.exprs.get(definition.body.0 as usize).map(|body| body.span);
    let definition = program.definitions.iter().find(|definition| body_span(definition) == label.span);
    if let Some(definition) = definition.filter(|_| !label.args.is_empty()) {
        // Those of an instance come first, and are not shown.
        let own = definition.params.iter().skip(definition.params.len().saturating_sub(label.args.len()));
        let names: Vec<String> = own.map(|param| program[*param].name.clone()).collect();
        action.insert("context".to_owned(), names.iter().cloned().zip(label.args.iter().map(plain)).collect());
        action.insert("parameters".to_owned(), names.into());
    }
    action.into()
}

fn record(fields: &[(String, Data)]) -> Value {
    fields.iter().map(|(name, value)| (name.clone(), plain(value))).collect()
}

fn plain(data: &Data) -> Value {
    match data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::from),
        Data::Str(text) | Data::ModelValue(text) | Data::Opaque(text) => text.as_str().into(),
        Data::Set(items) | Data::Tuple(items) | Data::List(items) => items.iter().map(plain).collect(),
        Data::Record(fields) => record(fields),
        Data::Map(entries) => {
            let key = |key: &Data| if let Data::Str(text) = key { text.clone() } else { key.text(Language::Tla) };
            entries.iter().map(|(name, value)| (key(name), plain(value))).collect()
        }
        Data::Variant(tag, payload) => json!({ "tag": tag, "value": plain(payload) }),
    }
}
