//! Apalache's Informal Trace Format, out and in.

use std::collections::BTreeSet;
use std::path::PathBuf;

use primed_engine::{Assignment, Data, Observation, Step, Trace, Verdict};
use primed_text::{Origin, Sources};
use serde_json::{Map, Value as Json, json};

use crate::cli::TraceArgs;

/// Of what `primed` adds under `#meta`.
const VERSION: u64 = 1;
const ACTION: &str = "mbt::actionTaken";
const PICKS: &str = "mbt::nondetPicks";

pub fn value(data: &Data) -> Json {
    let all = |items: &[Data]| stacker::maybe_grow(1 << 16, 1 << 22, || items.iter().map(value).collect::<Json>());
    let tagged = |tag: &str, content: Json| Json::Object(Map::from_iter([(tag.to_owned(), content)]));
    match data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => tagged("#bigint", number.to_string().into()),
        Data::Str(text) | Data::ModelValue(text) => text.as_str().into(),
        Data::Set(items) => tagged("#set", all(items)),
        Data::Tuple(items) => tagged("#tup", all(items)),
        Data::List(items) => all(items),
        Data::Record(fields) => record(fields),
        Data::Map(entries) => {
            tagged("#map", entries.iter().map(|(key, item)| Json::Array(vec![value(key), value(item)])).collect())
        }
        Data::Variant(tag, payload) => json!({"tag": tag, "value": value(payload)}),
        Data::Opaque(text) => tagged("#unserializable", text.as_str().into()),
    }
}

pub fn record(fields: &[Assignment]) -> Json {
    Json::Object(fields.iter().map(|(name, data)| (name.clone(), value(data))).collect())
}

/// With several traces and no `{seq}`, the number goes before the extension.
pub fn path(pattern: &str, number: usize, is_one_of_several: bool) -> PathBuf {
    let path = PathBuf::from(pattern.replace("{seq}", &number.to_string()));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    if is_one_of_several && !pattern.contains("{seq}") {
        path.with_file_name(format!("{stem}{number}{extension}"))
    } else {
        path.clone()
    }
}

pub fn trace(trace: &Trace, verdict: Verdict, sources: &Sources, args: &TraceArgs) -> Json {
    let picked: BTreeSet<&String> =
        trace.steps.iter().flat_map(|step| &step.label.picks).map(|(name, _)| name).collect();
    let state = |(index, step): (usize, &Step)| {
        let picks: Vec<Json> = step.label.picks.iter().map(|(name, data)| json!([name, value(data)])).collect();
        let mut meta = json!({"index": index, "action": step.label.name});
        if !picks.is_empty() {
            // Some readers take only strings under `#meta`.
            meta["picks"] = Json::Array(picks).to_string().into();
        }
        let mut fields = Map::from_iter([("#meta".to_owned(), meta)]);
        fields.extend(step.state.iter().map(|(name, data)| (name.clone(), value(data))));
        if args.mbt {
            let option = |name: &String| match step.label.picks.iter().rfind(|(picked, _)| picked == name) {
                Some((_, data)) => json!({"tag": "Some", "value": value(data)}),
                None => json!({"tag": "None", "value": {"#tup": []}}),
            };
            fields.insert(ACTION.into(), step.label.taken.as_str().into());
            fields.insert(
                PICKS.into(),
                Json::Object(picked.iter().map(|name| ((*name).clone(), option(name))).collect()),
            );
        }
        fields
    };
    let variables = trace.steps.iter().take(1).flat_map(|step| &step.state).map(|(name, _)| name.as_str());
    let source =
        sources.files().find(|(_, file)| file.origin == Origin::File).map(|(_, file)| file.path.to_string_lossy());
    let status = if verdict == Verdict::Ok { "ok" } else { "violation" };
    let mut whole = json!({
        "#meta": {"format": "ITF", "description": "Created by primed", "source": source, "status": status, "primed": VERSION.to_string()},
        "vars": variables.chain([ACTION, PICKS].into_iter().filter(|_| args.mbt)).collect::<Vec<_>>(),
        "states": trace.steps.iter().enumerate().map(state).collect::<Json>(),
    });
    if let Some(start) = super::json::loop_start(trace) {
        whole["loop"] = start.into();
    }
    whole
}

pub fn data(json: &Json) -> Result<Data, String> {
    let wrong = || format!("{} is not an ITF value", json.to_string().chars().take(80).collect::<String>());
    let all = |items: &Json| items.as_array().ok_or_else(wrong)?.iter().map(data).collect::<Result<Vec<_>, _>>();
    let fields = match json {
        Json::Bool(truth) => return Ok(Data::Bool(*truth)),
        Json::Number(number) => return number.to_string().parse().map(Data::Int).map_err(|_| wrong()),
        Json::String(text) => return Ok(Data::Str(text.clone())),
        Json::Array(_) => return all(json).map(Data::List),
        Json::Object(fields) => fields,
        Json::Null => return Err(wrong()),
    };
    let entry = |pair: Data| match pair {
        Data::List(pair) => <[Data; 2]>::try_from(pair).map(|[key, item]| (key, item)).map_err(|_| wrong()),
        _ => Err(wrong()),
    };
    Ok(
        match (
            fields.iter().next().map(|(name, content)| (name.as_str(), content)),
            fields.get("tag"),
            fields.get("value"),
        ) {
            (Some(("#bigint", digits)), ..) => {
                Data::Int(digits.as_str().and_then(|digits| digits.parse().ok()).ok_or_else(wrong)?)
            }
            (Some(("#set", items)), ..) => Data::Set(all(items)?),
            (Some(("#tup", items)), ..) => Data::Tuple(all(items)?),
            (Some(("#map", entries)), ..) => Data::Map(all(entries)?.into_iter().map(entry).collect::<Result<_, _>>()?),
            (Some(("#unserializable", text)), ..) => Data::Opaque(text.as_str().ok_or_else(wrong)?.to_owned()),
            (_, Some(Json::String(tag)), Some(payload)) if fields.len() == 2 => {
                Data::Variant(tag.clone(), Box::new(data(payload)?))
            }
            _ => Data::Record(
                fields.iter().map(|(name, item)| Ok((name.clone(), data(item)?))).collect::<Result<_, String>>()?,
            ),
        },
    )
}

fn observation(state: &Json, parameters: &[Json]) -> Result<Observation, String> {
    let mut observation = Observation::default();
    for (name, json) in state.as_object().ok_or("it is not an object")? {
        if name != "#meta" && !name.starts_with("mbt::") && !parameters.iter().any(|parameter| parameter == name) {
            observation.state.push((name.clone(), data(json)?));
        }
    }
    let picks = match &state["#meta"]["picks"] {
        Json::String(text) => serde_json::from_str(text).map_err(|_| "its `picks` are not JSON")?,
        list => list.clone(),
    };
    for pick in picks.as_array().into_iter().flatten() {
        observation.picks.push((pick[0].as_str().ok_or("a pick has no name")?.to_owned(), data(&pick[1])?));
    }
    for (name, pick) in state[PICKS].as_object().into_iter().flatten().filter(|(_, pick)| pick["tag"] == "Some") {
        observation.picks.push((name.clone(), data(&pick["value"])?));
    }
    Ok(observation)
}

/// The step that closes a loop is added as a last state.
pub fn read(text: &str) -> Result<Vec<Observation>, String> {
    let whole: Json = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
    let states = whole["states"].as_array().ok_or("it has no list of `states`")?;
    let parameters = whole["params"].as_array().map_or(&[][..], Vec::as_slice);
    let each = |(at, state)| observation(state, parameters).map_err(|cause| format!("in state {at}, {cause}"));
    let mut observations = states.iter().enumerate().map(each).collect::<Result<Vec<_>, _>>()?;
    if let Some(start) = whole["loop"].as_u64() {
        let first = observations.get(start as usize).ok_or("its `loop` is not one of its states")?;
        if observations.last().is_some_and(|last| last.state != first.state) {
            observations.push(first.clone());
        }
    }
    Ok(observations)
}
