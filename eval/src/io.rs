//! The primitives that reach files, JSON, the clock and other programs.

use std::io::Write;
use std::process::{Command, Stdio};

use primed_model::{Builtin, Language};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::fault::{Attempt, Problem, undefined};
use crate::machine::Machine;
use crate::value::{Value, function};
use crate::{Data, Exec};

/// The file that `IOSerialize` writes.
#[derive(Serialize, Deserialize)]
#[serde(tag = "version")]
enum Stored {
    #[serde(rename = "1")]
    First { value: Data },
}

fn to_json(data: &Data) -> Attempt<Json> {
    let field = |(name, value): (String, &Data)| Ok((name, to_json(value)?));
    Ok(match data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => i64::try_from(number).map_or_else(|_| number.to_string().into(), Json::from),
        Data::Str(text) | Data::ModelValue(text) => text.as_str().into(),
        Data::Set(items) | Data::Tuple(items) | Data::List(items) => {
            items.iter().map(to_json).collect::<Attempt<_>>()?
        }
        Data::Record(fields) => {
            Json::Object(fields.iter().map(|(name, value)| field((name.clone(), value))).collect::<Attempt<_>>()?)
        }
        Data::Map(entries) => {
            let name = |key: &Data| if let Data::Str(text) = key { text.clone() } else { key.text(Language::Tla) };
            Json::Object(entries.iter().map(|(key, value)| field((name(key), value))).collect::<Attempt<_>>()?)
        }
        other => return Err(undefined(format!("{} has no JSON form", other.text(Language::Tla)))),
    })
}

fn from_json(json: &Json) -> Attempt<Data> {
    Ok(match json {
        Json::Bool(truth) => Data::Bool(*truth),
        Json::Number(number) if let Some(number) = number.as_i64() => Data::Int(number.into()),
        Json::String(text) => Data::Str(text.clone()),
        Json::Array(items) => Data::List(items.iter().map(from_json).collect::<Attempt<_>>()?),
        Json::Object(fields) => Data::Record(
            fields.iter().map(|(name, value)| Ok((name.clone(), from_json(value)?))).collect::<Attempt<_>>()?,
        ),
        other => return Err(undefined(format!("the JSON value {other} has no counterpart in TLA+"))),
    })
}

impl Machine {
    pub fn input_or_output(&mut self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        use Builtin::*;
        let path = |name: &Value| Attempt::Ok(self.world.settings.folder.join(self.text(name)?));
        let failed = |verb: &str, name: &Value, error: &dyn std::fmt::Display| {
            undefined(format!("cannot {verb} {}: {error}", self.show(name)))
        };
        let read =
            |name: &Value| std::fs::read_to_string(path(name)?).map_err(|error| failed("read", name, &error.kind()));
        let write = |name: &Value, text: &str| {
            if !self.host.quiet {
                let file = std::fs::File::options()
                    .create(true)
                    .write(true)
                    .append(op == AppendFile)
                    .truncate(op != AppendFile)
                    .open(path(name)?);
                file.and_then(|mut file| file.write_all(text.as_bytes()))
                    .map_err(|error| failed("write", name, &error.kind()))?;
            }
            Ok(Value::True)
        };
        match (op, args) {
            (Time, _) => Ok(Value::Int(std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64))),
            (ToJson, [value]) => Ok(self.string(&to_json(&self.data(value))?.to_string())),
            (FromJson, [text]) => {
                let json = serde_json::from_str(self.text(text)?)
                    .map_err(|error| undefined(format!("this is not JSON: {error}")))?;
                self.value_of(&from_json(&json)?)
            }
            (ReadFile, [name]) => Ok(self.string(&read(name)?)),
            (FileExists, [name]) => Ok(path(name)?.exists().into()),
            (WriteFile | AppendFile, [name, text]) => write(name, self.text(text)?),
            (WriteValue, [name, value]) => {
                let text = serde_json::to_string(&Stored::First { value: self.data(value) });
                write(name, &text.map_err(|error| failed("write", name, &error))?)
            }
            (ReadValue, [name]) => {
                let Stored::First { value } =
                    serde_json::from_str(&read(name)?).map_err(|error| failed("read", name, &error))?;
                self.value_of(&value)
            }
            (Environment, _) => {
                let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
                self.value_of(&Data::Record(
                    std::env::vars_os().map(|(name, value)| (text(name), Data::Str(text(value)))).collect(),
                ))
            }
            (Builtin::Exec, [environment, command]) => self.execute(environment, command),
            _ => Err(undefined(format!("{op:?} cannot take {} arguments", args.len()))),
        }
    }

    fn execute(&self, environment: &Value, command: &Value) -> Attempt<Value> {
        if self.world.settings.exec == Exec::Refused {
            return Err(Box::new(Problem::ExecRefused));
        }
        let words = function::sequence(command)?.1.iter().map(|word| self.text(word)).collect::<Attempt<Vec<_>>>()?;
        let (program, args) = words.split_first().ok_or_else(|| undefined("the command is empty"))?;
        let mut process = Command::new(program);
        for (name, value) in self.fields(environment).unwrap_or_default() {
            process.env(name, self.text(value).map_or_else(|_| self.show(value), str::to_owned));
        }
        process.current_dir(std::path::Path::new(".").join(&self.world.settings.folder));
        let output = process.args(args).stdin(Stdio::null()).output();
        let output = output.map_err(|error| undefined(format!("cannot start {program:?}: {}", error.kind())))?;
        Ok(self.record(vec![
            ("exitValue", Value::Int(output.status.code().unwrap_or(-1).into())),
            ("stdout", self.string(&String::from_utf8_lossy(&output.stdout))),
            ("stderr", self.string(&String::from_utf8_lossy(&output.stderr))),
        ]))
    }
}
