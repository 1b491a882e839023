//! The words for the parts of a trace: its values, its actions, and what each step changed.

use anstyle::Style;
use primed_engine::{Assignment, Data, Ending, Label, Step, Trace};
use primed_model::Language;

use crate::escape::plain;

const WIDTH: usize = 100;
/// Parts of a value that are no longer than this share lines.
const SHORT: usize = 12;
/// A value is broken over lines down to this indentation.
const DEEPEST: usize = 24;

/// The text of a value, over several lines if it is long.
pub fn wrapped(data: &Data, language: Language, indent: usize) -> String {
    let flat = plain(&data.text(language));
    if indent + flat.chars().count() <= WIDTH - 16 || indent > DEEPEST {
        return flat;
    }
    let either = |tla, quint| if language == Language::Tla { tla } else { quint };
    let part = |data: &Data| wrapped(data, language, indent + 2);
    let (open, between, close, parts): (_, _, _, Vec<String>) = match data {
        Data::Set(items) => (either("{", "Set("), ",", either("}", ")"), items.iter().map(part).collect()),
        Data::List(items) => (either("<<", "["), ",", either(">>", "]"), items.iter().map(part).collect()),
        Data::Tuple(items) => (either("<<", "("), ",", either(">>", ")"), items.iter().map(part).collect()),
        Data::Record(fields) => {
            let field = |(name, value): &Assignment| format!("{name}{}{}", either(" |-> ", ": "), part(value));
            (either("[", "{"), ",", either("]", "}"), fields.iter().map(field).collect())
        }
        Data::Map(entries) => {
            let entry = |(key, value): &(Data, Data)| format!("{}{}{}", part(key), either(" :> ", " -> "), part(value));
            (either("(", "Map("), either(" @@", ","), ")", entries.iter().map(entry).collect())
        }
        Data::Variant(tag, payload) if flat != *tag => {
            return format!("{}({})", plain(tag), wrapped(payload, language, indent));
        }
        _ => return flat,
    };
    let (outer, inner) = (" ".repeat(indent), " ".repeat(indent + 2));
    format!("{open}\n{inner}{}\n{outer}{close}", filled(&parts, between, indent + 2))
}

/// Long parts get a line each, and short ones share lines.
fn filled(parts: &[String], between: &str, indent: usize) -> String {
    let are_short = parts.iter().all(|part| part.chars().count() <= SHORT);
    let (mut text, mut column) = (String::new(), indent);
    for (at, part) in parts.iter().enumerate() {
        let width = part.chars().count() + between.len() + 1;
        if at > 0 && are_short && column + width <= WIDTH {
            text += &format!("{between} ");
        } else if at > 0 {
            text += &format!("{between}\n{}", " ".repeat(indent));
            column = indent;
        }
        text += part;
        column += width;
    }
    text
}

/// A part of a variable that a step changed.
pub struct Change {
    pub path: String,
    /// `None` for a key that is new.
    pub old: Option<Data>,
    /// `None` for a key that has gone.
    pub new: Option<Data>,
}

fn compare(path: String, old: Option<&Data>, new: Option<&Data>, language: Language, changes: &mut Vec<Change>) {
    let at = |key: &Data| match language {
        Language::Tla => format!("{path}[{}]", key.text(language)),
        Language::Quint => format!("{path}.get({})", key.text(language)),
    };
    fn find<'a, K: PartialEq>(entries: &'a [(K, Data)], key: &K) -> Option<&'a Data> {
        entries.iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }
    match (old, new) {
        _ if old == new => {}
        (Some(Data::Record(old)), Some(Data::Record(new)))
            if old.iter().map(|field| &field.0).eq(new.iter().map(|field| &field.0)) =>
        {
            for ((name, old), (_, new)) in old.iter().zip(new) {
                compare(format!("{path}.{name}"), Some(old), Some(new), language, changes);
            }
        }
        (Some(Data::Map(old)), Some(Data::Map(new))) if old.len() <= 1000 => {
            new.iter().for_each(|(key, value)| compare(at(key), find(old, key), Some(value), language, changes));
            old.iter()
                .filter(|(key, _)| find(new, key).is_none())
                .for_each(|(key, value)| compare(at(key), Some(value), None, language, changes));
        }
        (Some(Data::List(old)), Some(Data::List(new)))
            if old.len() == new.len() && old.len() > 1 && path.len() < 200 =>
        {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(
                    format!("{path}[{}]", index + usize::from(language == Language::Tla)),
                    Some(old),
                    Some(new),
                    language,
                    changes,
                );
            }
        }
        _ => changes.push(Change { path, old: old.cloned(), new: new.cloned() }),
    }
}

pub fn changes(before: &[Assignment], after: &[Assignment], language: Language) -> Vec<Change> {
    let mut changes = Vec::new();
    for (name, new) in after {
        let old = before.iter().find(|(own, _)| own == name).map(|(_, old)| old);
        compare(name.clone(), old, Some(new), language, &mut changes);
    }
    changes
}

impl Change {
    /// The old value is in the style of an `aside`.
    pub fn text(&self, language: Language, aside: Style) -> String {
        let (path, show) = (plain(&self.path), |data: &Data| wrapped(data, language, 4));
        match (&self.old, &self.new) {
            (Some(Data::Set(old)), Some(Data::Set(new))) => {
                let only = |these: &[Data], others: &[Data], word: &str| {
                    let others: std::collections::HashSet<&Data> = others.iter().collect();
                    let items: Vec<Data> = these.iter().filter(|item| !others.contains(item)).cloned().collect();
                    let parts: Vec<String> = items.iter().map(show).collect();
                    match parts.join(", ") {
                        _ if parts.is_empty() => None,
                        line if parts.len() == 1 || line.len() <= WIDTH - 24 => Some(format!("{word} {line}")),
                        _ => Some(format!("{word}\n      {}", filled(&parts, ",", 6))),
                    }
                };
                format!(
                    "{path} {}",
                    [only(new, old, "gains"), only(old, new, "loses")]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(", and ")
                )
            }
            (Some(old), Some(new)) if old.text(language).len() <= 60 => {
                format!("{path} = {}  {aside}(was {}){aside:#}", show(new), show(old))
            }
            (_, Some(new)) => format!("{path} = {}", show(new)),
            (_, None) => format!("{path} is removed"),
        }
    }
}

pub fn shown(step: &Step) -> &[Assignment] {
    step.alias.as_ref().unwrap_or(&step.state)
}

/// Quint counts states from 0, and TLC from 1.
pub fn number(index: usize, language: Language) -> usize {
    index + usize::from(language == Language::Tla)
}

/// The action, with those picks that its arguments do not show.
pub fn action(label: &Label, language: Language) -> String {
    let picks = label
        .picks
        .iter()
        .filter(|_| label.args.is_empty())
        .map(|(name, value)| format!("{name} = {}", value.text(language)));
    let picks = picks.collect::<Vec<_>>().join(", ");
    let owner = label.owner.as_ref().map(|owner| format!("  in {owner}")).unwrap_or_default();
    plain(
        &(label.text(language)
            + &if picks.is_empty() || picks.len() > WIDTH { String::new() } else { format!(" with {picks}") }
            + &owner),
    )
}

pub fn ending(trace: &Trace, language: Language) -> Option<String> {
    match trace.ending {
        Ending::Finite => None,
        Ending::Stutters => Some("Nothing more happens: the behaviour stutters in this state for ever.".into()),
        Ending::Loops(start) => {
            let by = trace.closing.as_ref().map(|label| format!(" by {}", action(label, language))).unwrap_or_default();
            Some(format!("Back to state {}{by}, and so on for ever.", number(start, language)))
        }
    }
}

pub fn loop_start(trace: &Trace) -> Option<usize> {
    match trace.ending {
        Ending::Finite => None,
        Ending::Stutters => trace.steps.len().checked_sub(1),
        Ending::Loops(start) => Some(start),
    }
}
