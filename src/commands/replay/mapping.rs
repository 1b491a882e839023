//! The mapping file: which fields of a log name an action, its arguments and parts of the state.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use primed_engine::Data;
use primed_engine::log::{Event, Parameter, Part, Root};
use primed_text::Sources;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::outcome::{Attempt, codes};
use crate::output::itf;
use crate::versioned::{self, Format};

const FORMAT: Format = Format { noun: "mapping", version: 1, code: codes::BAD_MAPPING };

/// The name of a field, with dots between those of nested objects. It remembers whether any line has had it.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Field(String, Cell<bool>);

impl From<String> for Field {
    fn from(name: String) -> Self {
        Self(name, Cell::new(false))
    }
}

impl Field {
    /// A null says nothing.
    fn of<'a>(&self, line: &'a Json) -> Option<&'a Json> {
        let nested = || self.0.split('.').try_fold(line, |object, name| object.get(name));
        line.get(&self.0).or_else(nested).filter(|value| !value.is_null()).inspect(|_| self.1.set(true))
    }
}

enum Selector {
    Field(String),
    /// The key is the value of this field of the line.
    Key(Field),
}

/// An expression of the spec, and then selectors: `jobs[$job].status`.
struct Place {
    root: String,
    selectors: Vec<Selector>,
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (root, mut rest) = text.split_at(text.find("[$").unwrap_or(text.len()));
        let mut selectors = Vec::new();
        while !rest.is_empty() {
            if let Some((field, after)) = rest.strip_prefix("[$").and_then(|rest| rest.split_once(']')) {
                selectors.push(Selector::Key(field.trim().to_owned().into()));
                rest = after;
            } else if let Some(name) = rest.strip_prefix('.').and_then(|rest| rest.split(['.', '[']).next())
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            {
                selectors.push(Selector::Field(name.to_owned()));
                rest = &rest[1 + name.len()..];
            } else {
                return Err(format!("only `[$field]` and `.name` may follow `[$field]`, and this has `{rest}`"));
            }
        }
        Ok(Self { root: root.trim().to_owned(), selectors })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    action: Option<Field>,
    #[serde(default)]
    unlogged: Vec<String>,
    most_unlogged: Option<u32>,
    #[serde(default)]
    ignore: BTreeSet<String>,
    #[serde(default)]
    events: BTreeMap<String, String>,
    arguments: Option<BTreeMap<String, Field>>,
    state: Option<BTreeMap<toml::Spanned<String>, Field>>,
}

/// Where it names no field, a line has `action`, `args` and `state`.
#[derive(Default)]
pub struct Mapping {
    action: Option<Field>,
    pub unlogged: Vec<String>,
    pub most_unlogged: Option<u32>,
    ignore: BTreeSet<String>,
    events: BTreeMap<String, String>,
    arguments: Option<BTreeMap<String, Field>>,
    state: Option<Vec<(Place, Field)>>,
}

/// Without the members that are null, and with `1.0` as `1`, as some languages write it.
fn tidied(json: &Json) -> Json {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match json {
        Json::Object(fields) => {
            let said = fields.iter().filter(|(_, value)| !value.is_null());
            said.map(|(name, value)| (name.clone(), tidied(value))).collect::<Map<_, _>>().into()
        }
        Json::Array(items) => items.iter().map(tidied).collect(),
        _ if let Some(whole) = json.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < EXACT) => {
            (whole as i64).into()
        }
        _ => json.clone(),
    }
}

fn data(json: &Json) -> Result<Data, String> {
    itf::data(&tidied(json)).map_err(|why| why.replace("an ITF value", "a value that a spec can have"))
}

/// The members of an object that are not null.
fn members(object: &Map<String, Json>) -> impl Iterator<Item = Result<(String, Data), String>> {
    object.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| Ok((name.clone(), data(value)?)))
}

impl Mapping {
    pub fn read(path: &Path) -> Attempt<Self> {
        let mut sources = Sources::default();
        let read = FORMAT.read(&mut sources, path).and_then(|(read, file)| {
            let File { action, unlogged, most_unlogged, ignore, events, arguments, state, .. } = read;
            let part = |(place, field): (toml::Spanned<String>, Field)| {
                let parsed = Place::try_from(place.get_ref().clone());
                Ok((parsed.map_err(|why| FORMAT.error(why, file, place.span()))?, field))
            };
            let state = state.map(|state| state.into_iter().map(part).collect::<Result<_, _>>()).transpose()?;
            Ok(Self { action, unlogged, most_unlogged, ignore, events, arguments, state })
        });
        read.map_err(|error| versioned::refusal(error, sources))
    }

    /// Those that the model must be loaded with.
    pub fn expressions(&self) -> Vec<String> {
        self.state.iter().flatten().map(|(place, _)| place.root.clone()).collect()
    }

    /// The keys under `[arguments]`.
    pub fn parameters(&self) -> Vec<String> {
        self.arguments.iter().flatten().map(|(parameter, _)| parameter.clone()).collect()
    }

    /// The field for the action, if no line has had it.
    pub fn unused_action(&self) -> Option<&str> {
        self.action.as_ref().filter(|field| !field.1.get()).map(|field| &*field.0)
    }

    /// The other fields that no line has had.
    pub fn unused(&self) -> BTreeSet<&str> {
        let fields =
            self.arguments.iter().flat_map(BTreeMap::values).chain(self.state.iter().flatten().map(|part| &part.1));
        fields.filter(|field| !field.1.get()).map(|field| &*field.0).collect()
    }

    /// `None` for a line that is ignored, or says nothing of the spec.
    pub fn event(&self, line: &Json) -> Result<Option<Event>, String> {
        let name = match self.action.as_ref().map_or(line.get("action"), |field| field.of(line)) {
            None | Some(Json::Null) => None,
            Some(Json::String(name)) if self.ignore.contains(name) => return Ok(None),
            Some(Json::String(name)) => Some(self.events.get(name).unwrap_or(name).clone()),
            Some(_) => return Err("the name of its action is not a string".into()),
        };
        let (arguments, parts) = (self.arguments(line, name.as_deref())?, self.parts(line)?);
        let says_something = name.is_some() || !arguments.is_empty() || !parts.is_empty();
        Ok(says_something.then_some(Event { line: 0, action: name, arguments, parts }))
    }

    fn arguments(&self, line: &Json, action: Option<&str>) -> Result<Vec<(Parameter, Data)>, String> {
        let Some(fields) = &self.arguments else {
            return match &line["args"] {
                Json::Null => Ok(Vec::new()),
                Json::Array(all) => (0..).zip(all).map(|(at, value)| Ok((Parameter::At(at), data(value)?))).collect(),
                Json::Object(all) => {
                    members(all).map(|member| member.map(|(name, value)| (Parameter::Named(name), value))).collect()
                }
                _ => Err("its `args` are neither an array nor an object".into()),
            };
        };
        let each = |(key, field): (&String, &Field)| {
            let parameter = match key.rsplit_once('.') {
                Some((own, name)) => (Some(own) == action).then(|| Parameter::Named(name.to_owned()))?,
                None if action.is_some_and(|action| fields.contains_key(&format!("{action}.{key}"))) => return None,
                None => Parameter::IfNamed(key.clone()),
            };
            Some(data(field.of(line)?).map(|value| (parameter, value)))
        };
        fields.iter().filter_map(each).collect()
    }

    fn parts(&self, line: &Json) -> Result<Vec<Part>, String> {
        let Some(places) = &self.state else {
            let part = |(name, value)| Part { root: Root::Variable(name), path: Vec::new(), value };
            return match &line["state"] {
                Json::Null => Ok(Vec::new()),
                Json::Object(all) => members(all).map(|member| member.map(part)).collect(),
                _ => Err("its `state` is not an object".into()),
            };
        };
        let each = |(at, (place, field)): (usize, &(Place, Field))| {
            let value = field.of(line)?;
            let key = |selector: &Selector| match selector {
                Selector::Field(name) => Ok(Data::Str(name.clone())),
                Selector::Key(key) => {
                    data(key.of(line).ok_or_else(|| format!("it has `{}`, but not its key `{}`", field.0, key.0))?)
                }
            };
            let path: Result<_, String> = place.selectors.iter().map(key).collect();
            Some(path.and_then(|path| Ok(Part { root: Root::Expression(at), path, value: data(value)? })))
        };
        places.iter().enumerate().filter_map(each).collect()
    }
}
