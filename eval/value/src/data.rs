//! Values as plain data, for reports and traces, and their text in either language.

use std::fmt::Write;

use num_bigint::BigInt;
use primed_model::Language;
use serde::{Deserialize, Serialize};

use crate::deep;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Data {
    Bool(bool),
    Int(BigInt),
    Str(String),
    ModelValue(String),
    Set(Vec<Data>),
    Tuple(Vec<Data>),
    /// Also a TLA+ sequence or tuple.
    List(Vec<Data>),
    Record(Vec<(String, Data)>),
    Map(Vec<(Data, Data)>),
    Variant(String, Box<Data>),
    /// The text of a value that cannot be listed.
    Opaque(String),
}

pub fn shortened(mut text: String, most: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
    text
}

impl Data {
    /// In the syntax of a language, on one line.
    pub fn text(&self, language: Language) -> String {
        let mut text = String::new();
        self.write(language, &mut text);
        text
    }

    fn write(&self, language: Language, out: &mut String) {
        fn list<T>(out: &mut String, [open, between, close]: [&str; 3], items: &[T], each: impl Fn(&T, &mut String)) {
            out.push_str(open);
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at == 0 { "" } else { between });
                deep(|| each(item, out));
            }
            out.push_str(close);
        }
        let either = |tla, quint| if language == Language::Tla { tla } else { quint };
        let plain = |item: &Data, out: &mut String| item.write(language, out);
        match self {
            Self::Bool(true) => out.push_str(either("TRUE", "true")),
            Self::Bool(false) => out.push_str(either("FALSE", "false")),
            Self::Int(number) => drop(write!(out, "{number}")),
            Self::Str(text) => {
                out.push('"');
                for c in text.chars() {
                    match c {
                        '"' | '\\' if language == Language::Tla => out.extend(['\\', c]),
                        _ if c.is_control() => out.extend(c.escape_default()),
                        _ => out.push(c),
                    }
                }
                out.push('"');
            }
            Self::ModelValue(text) | Self::Opaque(text) => out.push_str(text),
            Self::Set(items) => list(out, [either("{", "Set("), ", ", either("}", ")")], items, plain),
            Self::Tuple(items) => list(out, [either("<<", "("), ", ", either(">>", ")")], items, plain),
            Self::List(items) => list(out, [either("<<", "["), ", ", either(">>", "]")], items, plain),
            Self::Record(fields) => {
                list(out, [either("[", "{ "), ", ", either("]", " }")], fields, |(name, value), out| {
                    out.extend([name, either(" |-> ", ": ")]);
                    value.write(language, out);
                })
            }
            Self::Map(entries) => {
                list(out, [either("(", "Map("), either(" @@ ", ", "), ")"], entries, |(key, value), out| {
                    key.write(language, out);
                    out.push_str(either(" :> ", " -> "));
                    value.write(language, out);
                })
            }
            Self::Variant(tag, payload) if **payload == Self::Tuple(Vec::new()) => out.push_str(tag),
            Self::Variant(tag, payload) => {
                list(out, [&format!("{tag}("), "", ")"], std::slice::from_ref(&**payload), plain)
            }
        }
    }
}
