//! Values as text and as plain data, which takes the names of the model's symbols.

use primed_model::Symbol;
use primed_value::symbolic::Symbolic;
use primed_value::{
    Atom, Attempt, Data, Expected, Function, Kind, MapStyle, SeqStyle, Value, deep, function, set, shortened, symbolic,
    undefined,
};

use super::World;

/// A larger set that is only described is shown as its description.
const MOST_SHOWN: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intervals {
    Listed,
    Kept,
}

fn is_field_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':')
}

impl World {
    pub fn show(&self, value: &Value) -> String {
        self.data(value).text(self.model.language)
    }

    /// For a message.
    pub fn brief(&self, value: &Value) -> String {
        shortened(self.show(value), 160)
    }

    /// As `ToString` and `Print` write it. Like TLC, they keep an interval as one.
    pub fn printed(&self, value: &Value) -> Attempt<String> {
        value.require_storable()?;
        let intervals = self.model.language.either(Intervals::Kept, Intervals::Listed);
        Ok(self.data_with(value, intervals).text(self.model.language))
    }

    /// All of it, for the spec's own output.
    pub fn exact_data(&self, value: &Value) -> Attempt<Data> {
        value.require_storable().map(|()| self.data_with(value, Intervals::Listed))
    }

    /// For a report.
    pub fn data(&self, value: &Value) -> Data {
        /// What a part takes as data, and again in each form that a report is written in.
        const BYTES_OF_PART: usize = 2048;
        match value.require_within(self.room / BYTES_OF_PART) {
            Ok(()) => self.data_with(value, Intervals::Listed),
            Err(_) => Data::Opaque("(a value too large to show)".into()),
        }
    }

    fn data_with(&self, value: &Value, intervals: Intervals) -> Data {
        let all = |items: &[Value]| deep(|| items.iter().map(|item| self.data_with(item, intervals)).collect());
        let kind = match value {
            Value::False | Value::True => return Data::Bool(matches!(value, Value::True)),
            Value::Int(number) => return Data::Int((*number).into()),
            Value::Str(atom) => return Data::Str(self.name_of(atom.symbol())),
            Value::Model(atom) => return Data::ModelValue(self.name_of(atom.symbol())),
            Value::Heap(node) => &node.kind,
            Value::Unset | Value::Place(_) | Value::Patch(_) => return Data::Opaque("?".into()),
        };
        match kind {
            Kind::Set(items) => Data::Set(all(items)),
            Kind::Seq(SeqStyle::Tuple, items) if self.list_style() == SeqStyle::List => Data::Tuple(all(items)),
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
                Data::Variant(self.name_of(tag.symbol()), Box::new(deep(|| self.data_with(payload, intervals))))
            }
            Kind::Big(number) => Data::Int((**number).clone()),
            Kind::Text(text) => Data::Str(text.to_string()),
            Kind::Range(..) if intervals == Intervals::Kept => Data::Opaque(self.description(value)),
            Kind::Range(..) | Kind::Symbolic(..) | Kind::Tree(..) => {
                let is_large = !matches!(kind, Kind::Tree(..))
                    && symbolic::size(value).small().is_some_and(|size| size > MOST_SHOWN);
                match (!is_large).then(|| value.flat().ok()).flatten() {
                    Some(flat) => self.data_with(flat, intervals),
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
        let either = |tla: String, quint: String| self.model.language.either(tla, quint);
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
            Symbolic::Permutations(base) => format!("Permutations({})", part(base)),
            Symbolic::Filter(rule) => format!("{{x \\in {} : …}}", part(&rule.domain)),
        }
    }

    pub fn value_of(&self, data: &Data) -> Attempt<Value> {
        let all = |items: &[Data]| deep(|| items.iter().map(|item| self.value_of(item)).collect::<Attempt<Vec<_>>>());
        Ok(match data {
            Data::Bool(truth) => (*truth).into(),
            Data::Int(number) => number.clone().into(),
            Data::Str(text) => self.string(text),
            Data::ModelValue(name) => Value::Model(Atom::model(self.symbol_for(name), name)),
            Data::Set(items) => set::collect(all(items)?)?,
            Data::List(items) => Kind::Seq(self.list_style(), all(items)?.into()).into(),
            Data::Tuple(items) => Value::tuple(all(items)?),
            Data::Record(fields) => {
                let entries = fields.iter().map(|(name, value)| Ok((self.string(name), self.value_of(value)?)));
                function::from_entries(MapStyle::Function, entries.collect::<Attempt<_>>()?)?
            }
            Data::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((self.value_of(key)?, self.value_of(value)?)));
                function::from_entries(self.map_style(), entries.collect::<Attempt<_>>()?)?
            }
            Data::Variant(tag, payload) => {
                Kind::Variant(Atom::new(self.symbol_for(tag)), self.value_of(payload)?).into()
            }
            Data::Opaque(text) => match text.as_str() {
                "Nat" => Symbolic::Naturals.into(),
                "Int" => Symbolic::Integers.into(),
                _ => return Err(undefined(format!("{text} cannot be read back as a value"))),
            },
        })
    }
}

impl World {
    pub fn string(&self, text: &str) -> Value {
        match self.model.program.symbols.find(text) {
            Some(symbol) => Value::Str(Atom::new(symbol)),
            None => Kind::Text(text.into()).into(),
        }
    }

    pub fn symbol_text(&self, symbol: Symbol) -> &str {
        self.model.program.symbols.text(symbol)
    }

    pub fn text<'a>(&'a self, value: &'a Value) -> Attempt<&'a str> {
        match (value, value.kind()) {
            (Value::Str(atom), _) => Ok(self.symbol_text(atom.symbol())),
            (_, Some(Kind::Text(text))) => Ok(text),
            _ => Err(value.is_not(Expected::String)),
        }
    }

    pub fn record(&self, fields: Vec<(&str, Value)>) -> Value {
        let entries = fields.into_iter().map(|(name, value)| (self.string(name), value)).collect();
        function::from_entries(MapStyle::Function, entries).unwrap_or_default()
    }

    pub fn fields<'a>(&'a self, record: &'a Value) -> Option<Vec<(&'a str, &'a Value)>> {
        let view = Function::of(record).filter(|view| view.style == MapStyle::Function)?;
        view.keys?.iter().zip(view.values).map(|(key, value)| Some((self.text(key).ok()?, value))).collect()
    }

    pub fn state_record(&self, state: &[Value]) -> Value {
        let model = &self.model;
        self.record(
            model
                .state
                .iter()
                .map(|variable| (&*model.program[*variable].name, state[variable.0 as usize].clone()))
                .collect(),
        )
    }

    pub fn location_record(&self, span: primed_text::Span) -> Value {
        let file = self.sources.file(span.file);
        let (begin, end) = (file.location(span.start), file.location(span.end));
        self.record(vec![
            ("beginLine", begin.line.into()),
            ("beginColumn", begin.column.into()),
            ("endLine", end.line.into()),
            ("endColumn", (end.column - 1).into()),
            ("module", self.string(&file.path.file_stem().unwrap_or_default().to_string_lossy())),
        ])
    }
}
