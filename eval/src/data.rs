//! Values as plain data, for reports and traces, and their text in either language.

use std::fmt::Write;

use num_bigint::BigInt;
use primed_model::{ExprKind, Language};
use serde::{Deserialize, Serialize};

use crate::fault::Attempt;
use crate::machine::Machine;
use crate::value::function::{self, Function};
use crate::value::symbolic::{self, Symbolic};
use crate::value::{Atom, Kind, MapStyle, SeqStyle, Value, set};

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

/// A larger set that is only described is shown as its description.
const MOST_SHOWN: usize = 1 << 16;

pub(crate) fn shortened(mut text: String, most: usize) -> String {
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
                crate::deep(|| each(item, out));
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

fn is_field_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':')
}

impl Machine {
    pub fn show(&self, value: &Value) -> String {
        self.data(value).text(self.world.model.language)
    }

    /// For a message.
    pub fn brief(&self, value: &Value) -> String {
        shortened(self.show(value), 160)
    }

    pub fn data(&self, value: &Value) -> Data {
        let all = |items: &[Value]| crate::deep(|| items.iter().map(|item| self.data(item)).collect());
        let kind = match value {
            Value::False | Value::True => return Data::Bool(matches!(value, Value::True)),
            Value::Int(number) => return Data::Int((*number).into()),
            Value::Str(atom) => return Data::Str(self.world.name_of(atom.symbol())),
            Value::Model(atom) => return Data::ModelValue(self.world.name_of(atom.symbol())),
            Value::Heap(node) => &node.kind,
            Value::Unset | Value::Place(_) | Value::Patch(_) => return Data::Opaque("?".into()),
        };
        match kind {
            Kind::Set(items) => Data::Set(all(items)),
            Kind::Seq(SeqStyle::Tuple, items) if self.is_quint() => Data::Tuple(all(items)),
            Kind::Seq(_, items) => Data::List(all(items)),
            Kind::Map(_, keys, items) => {
                match self.fields(value).filter(|all| all.iter().all(|(name, _)| is_field_name(name))) {
                    Some(fields) => {
                        Data::Record(fields.iter().map(|(name, _)| (*name).to_owned()).zip(all(items)).collect())
                    }
                    None => Data::Map(all(keys.keys()).into_iter().zip(all(items)).collect()),
                }
            }
            Kind::Variant(tag, payload) => {
                Data::Variant(self.world.name_of(tag.symbol()), Box::new(self.data(payload)))
            }
            Kind::Big(number) => Data::Int((**number).clone()),
            Kind::Text(text) => Data::Str(text.to_string()),
            Kind::Range(..) | Kind::Symbolic(..) | Kind::Tree(..) => {
                let is_large = !matches!(kind, Kind::Tree(..))
                    && symbolic::size(value).small().is_some_and(|size| size > MOST_SHOWN);
                match (!is_large).then(|| value.flat().ok()).flatten() {
                    Some(flat) => self.data(flat),
                    None => Data::Opaque(self.description(value)),
                }
            }
            Kind::Rule(rule) => Data::Opaque(format!("[x \\in {} |-> …]", self.description(&rule.domain))),
            Kind::Failed(_) => Data::Opaque("?".into()),
        }
    }

    /// A set as the spec would write it, without listing it.
    pub fn description(&self, set: &Value) -> String {
        let part = |set: &Value| self.description(set);
        let either = |tla: String, quint: String| if self.is_quint() { quint } else { tla };
        let range = |low: String, high: String| either(format!("{low}..{high}"), format!("{low}.to({high})"));
        let symbolic = match set.kind() {
            Some(Kind::Range(low, high, _)) => return range(low.to_string(), high.to_string()),
            Some(Kind::Symbolic(symbolic, _)) => &**symbolic,
            _ => return self.brief(set),
        };
        match symbolic {
            Symbolic::Naturals => "Nat".into(),
            Symbolic::Integers => "Int".into(),
            Symbolic::Strings => "STRING".into(),
            Symbolic::Anything => "Any".into(),
            Symbolic::BigRange(low, high) => range(self.show(low), self.show(high)),
            Symbolic::Subsets(base, None) => {
                either(format!("SUBSET ({})", part(base)), format!("{}.powerset()", part(base)))
            }
            Symbolic::Subsets(base, Some(size)) => format!("kSubset({size}, {})", part(base)),
            Symbolic::Sequences(_, base, None) => {
                either(format!("Seq({})", part(base)), format!("{}.allLists()", part(base)))
            }
            Symbolic::Sequences(_, base, Some(longest)) => format!("{}.allListsUpTo({longest})", part(base)),
            Symbolic::Shaped(like, sets) => {
                let parts = sets.iter().map(part);
                match Function::of(like).and_then(|view| view.keys) {
                    Some(keys) => {
                        let field = |(key, set)| format!("{} : {set}", self.text(key).unwrap_or_default());
                        format!("[{}]", keys.iter().zip(parts).map(field).collect::<Vec<_>>().join(", "))
                    }
                    None => {
                        let parts: Vec<String> = parts.collect();
                        either(format!("({})", parts.join(" \\X ")), format!("tuples({})", parts.join(", ")))
                    }
                }
            }
            Symbolic::Functions(_, domain, range) => either(
                format!("[{} -> {}]", part(domain), part(range)),
                format!("{}.setOfMaps({})", part(domain), part(range)),
            ),
            Symbolic::Union(a, b) => {
                either(format!("({} \\cup {})", part(a), part(b)), format!("{}.union({})", part(a), part(b)))
            }
            Symbolic::Difference(a, b) => {
                either(format!("({} \\ {})", part(a), part(b)), format!("{}.exclude({})", part(a), part(b)))
            }
            Symbolic::Filter(rule) => format!("{{x \\in {} : …}}", part(&rule.domain)),
        }
    }

    pub fn value_of(&self, data: &Data) -> Attempt<Value> {
        let all =
            |items: &[Data]| crate::deep(|| items.iter().map(|item| self.value_of(item)).collect::<Attempt<Vec<_>>>());
        Ok(match data {
            Data::Bool(truth) => (*truth).into(),
            Data::Int(number) => number.clone().into(),
            Data::Str(text) => self.string(text),
            Data::ModelValue(name) => Value::Model(Atom::model(self.world.symbol_for(name), name)),
            Data::Set(items) => set::collect(all(items)?)?,
            Data::List(items) if self.is_quint() => Kind::Seq(SeqStyle::List, all(items)?.into()).into(),
            Data::Tuple(items) | Data::List(items) => Value::tuple(all(items)?),
            Data::Record(fields) => {
                let entries = fields.iter().map(|(name, value)| Ok((self.string(name), self.value_of(value)?)));
                function::from_entries(MapStyle::Function, entries.collect::<Attempt<_>>()?)?
            }
            Data::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((self.value_of(key)?, self.value_of(value)?)));
                let style = if self.is_quint() { MapStyle::Map } else { MapStyle::Function };
                function::from_entries(style, entries.collect::<Attempt<_>>()?)?
            }
            Data::Variant(tag, payload) => {
                Kind::Variant(Atom::new(self.world.symbol_for(tag)), self.value_of(payload)?).into()
            }
            Data::Opaque(text) => match text.as_str() {
                "Nat" => Symbolic::Naturals.into(),
                "Int" => Symbolic::Integers.into(),
                _ => return Err(crate::fault::undefined(format!("{text} cannot be read back as a value"))),
            },
        })
    }
}

/// Tells model values from strings and variants from records, which a trace writes alike.
pub(crate) struct Vocabulary {
    model_values: rustc_hash::FxHashSet<String>,
    tags: rustc_hash::FxHashSet<String>,
}

impl Vocabulary {
    pub fn of(program: &primed_model::Program) -> Self {
        let (mut model_values, mut tags) = (rustc_hash::FxHashSet::default(), rustc_hash::FxHashSet::default());
        for expr in &program.exprs {
            match expr.kind {
                ExprKind::ModelValue(name) => drop(model_values.insert(program.symbols.text(name).to_owned())),
                ExprKind::Variant(tag, _) => drop(tags.insert(program.symbols.text(tag).to_owned())),
                _ => {}
            }
        }
        Self { model_values, tags }
    }

    pub fn read(&self, data: &Data) -> Data {
        let all = |items: &[Data]| items.iter().map(|item| self.read(item)).collect();
        match data {
            Data::Str(name) if self.model_values.contains(name) => Data::ModelValue(name.clone()),
            Data::Set(items) => Data::Set(all(items)),
            Data::Tuple(items) => Data::Tuple(all(items)),
            Data::List(items) => Data::List(all(items)),
            Data::Map(entries) => {
                Data::Map(entries.iter().map(|(key, value)| (self.read(key), self.read(value))).collect())
            }
            Data::Variant(tag, payload) if self.tags.contains(tag) => {
                Data::Variant(tag.clone(), Box::new(self.read(payload)))
            }
            Data::Variant(tag, payload) => self.read(&Data::Record(vec![
                ("tag".into(), Data::Str(tag.clone())),
                ("value".into(), (**payload).clone()),
            ])),
            Data::Record(fields) => {
                Data::Record(fields.iter().map(|(name, value)| (name.clone(), self.read(value))).collect())
            }
            other => other.clone(),
        }
    }
}
