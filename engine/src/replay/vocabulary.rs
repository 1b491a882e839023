//! Reads the values of a trace in the light of a spec.

use primed_model::ExprKind;
use primed_value::Data;

/// Tells model values from strings and variants from records, which a trace writes alike.
///
/// The default one takes every value as it is.
#[derive(Default)]
pub struct Vocabulary {
    model_values: rustc_hash::FxHashSet<String>,
    strings: rustc_hash::FxHashSet<String>,
    tags: Option<rustc_hash::FxHashSet<String>>,
}

impl Vocabulary {
    pub fn of(program: &primed_model::Program) -> Self {
        let [mut model_values, mut strings, mut tags]: [rustc_hash::FxHashSet<String>; 3] = Default::default();
        for expr in &program.exprs {
            match expr.kind {
                ExprKind::ModelValue(name) => drop(model_values.insert(program.symbols.text(name).to_owned())),
                ExprKind::Str(text) => drop(strings.insert(program.symbols.text(text).to_owned())),
                ExprKind::Variant(tag, _) => drop(tags.insert(program.symbols.text(tag).to_owned())),
                _ => {}
            }
        }
        Self { model_values, strings, tags: Some(tags) }
    }

    pub fn is_model_value(&self, name: &str) -> bool {
        self.model_values.contains(name)
    }

    pub fn is_string(&self, text: &str) -> bool {
        self.strings.contains(text)
    }

    pub fn is_tag(&self, name: &str) -> bool {
        self.tags.as_ref().is_some_and(|tags| tags.contains(name))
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
            Data::Variant(tag, payload) if self.tags.as_ref().is_none_or(|tags| tags.contains(tag)) => {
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
