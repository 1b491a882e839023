//! One ITF shape for each part of a TLA+ variable.
//!
//! TLA+ has one kind of function, where ITF has lists, records and maps. A value alone cannot say which its variable
//! is: the empty function is all three. So the values that a part takes in all the traces decide together.

use std::collections::BTreeMap;

use primed_engine::{Data, Trace};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    List,
    Record,
    Map,
}

pub fn make_uniform(traces: &mut [Trace]) {
    let (mut variables, mut picks) = (Vec::new(), Vec::new());
    for step in traces.iter_mut().flat_map(|trace| &mut trace.steps) {
        variables.extend(&mut step.state);
        picks.extend(&mut step.label.picks);
    }
    unify_by_name(variables);
    unify_by_name(picks);
}

fn unify_by_name(fields: Vec<&mut (String, Data)>) {
    let mut by_name: BTreeMap<&str, Vec<&mut Data>> = BTreeMap::new();
    fields.into_iter().for_each(|(name, value)| by_name.entry(name).or_default().push(value));
    by_name.into_values().for_each(unify);
}

/// `None` for the empty function, and for what is not a function.
fn shape(value: &Data) -> Option<Shape> {
    match value {
        Data::List(items) if !items.is_empty() => Some(Shape::List),
        Data::Record(fields) if !fields.is_empty() => Some(Shape::Record),
        Data::Map(entries) if !entries.is_empty() => Some(Shape::Map),
        _ => None,
    }
}

fn reshape(value: &mut Data, shape: Shape) {
    *value = match (&mut *value, shape) {
        (Data::List(_), Shape::Record) => Data::Record(Vec::new()),
        (Data::List(items), Shape::Map) => {
            Data::Map((1..).map(|at: u64| Data::Int(at.into())).zip(items.drain(..)).collect())
        }
        (Data::Record(fields), Shape::Map) => {
            Data::Map(fields.drain(..).map(|(name, item)| (Data::Str(name), item)).collect())
        }
        _ => return,
    }
}

/// Lists of one length whose items differ in shape are tuples, and each position is a part of its own.
fn are_tuples(lists: &[&mut Vec<Data>]) -> bool {
    let mut shapes = lists.iter().flat_map(|items| items.iter()).filter_map(shape);
    let first = shapes.next();
    lists.windows(2).all(|pair| pair[0].len() == pair[1].len()) && shapes.any(|other| Some(other) != first)
}

fn unify(values: Vec<&mut Data>) {
    if values.is_empty() {
        return;
    }
    let common = values.iter().filter_map(|value| shape(value)).reduce(|a, b| if a == b { a } else { Shape::Map });
    let (mut members, mut lists, mut fields, mut keys, mut items) = (vec![], vec![], vec![], vec![], vec![]);
    for value in values {
        reshape(value, common.unwrap_or(Shape::List));
        match value {
            Data::Set(all) => members.extend(all),
            Data::List(all) => lists.push(all),
            Data::Record(all) => fields.extend(all),
            Data::Map(all) => all.iter_mut().for_each(|(key, item)| {
                keys.push(key);
                items.push(item);
            }),
            _ => {}
        }
    }
    let mut parts = vec![members, keys, items];
    let (first, stride) = (parts.len(), usize::from(are_tuples(&lists)));
    for (at, item) in lists.into_iter().flat_map(|list| list.iter_mut().enumerate()) {
        parts.resize_with(parts.len().max(first + at * stride + 1), Vec::new);
        parts[first + at * stride].push(item);
    }
    stacker::maybe_grow(1 << 16, 1 << 22, || {
        parts.into_iter().for_each(unify);
        unify_by_name(fields);
    });
}
