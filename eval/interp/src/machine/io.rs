//! The primitives that reach files, the clock and other programs, all through the host.

use std::io;

use Builtin::*;
use primed_model::Builtin;
use primed_system::{Host, WriteMode};
use primed_value::{Attempt, Data, Problem, Value, function, undefined};
use serde::{Deserialize, Serialize};

use super::Machine;
use super::json::{from_json, to_json};

/// The file that `IOSerialize` writes.
#[derive(Serialize, Deserialize)]
#[serde(tag = "version")]
enum Stored {
    #[serde(rename = "1")]
    First { value: Data },
}

/// A refusal of the host is no fault of the spec's, so the spec cannot catch it.
fn failed(verb: &str, what: &str, error: &io::Error) -> Box<Problem> {
    match (error.kind(), error.get_ref()) {
        (io::ErrorKind::Unsupported, Some(why)) => Box::new(Problem::Forbidden(format!("cannot {verb} {what}: {why}"))),
        (kind, _) => undefined(format!("cannot {verb} {what}: {kind}")),
    }
}

impl Machine {
    pub fn input_or_output(&mut self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        let (world, host) = (&self.world, &self.world.host);
        let read =
            |name: &Value| host.read(world.text(name)?).map_err(|error| failed("read", &world.show(name), &error));
        let write = |name: &Value, text: &str| {
            if !self.run.quiet {
                let mode = if op == AppendFile { WriteMode::Append } else { WriteMode::Replace };
                host.write(world.text(name)?, text, mode)
                    .map_err(|error| failed("write", &world.show(name), &error))?;
            }
            Ok(Value::True)
        };
        let garbled = |name: &Value, error: serde_json::Error| {
            undefined(format!("{} cannot hold a value: {error}", world.show(name)))
        };
        match (op, args) {
            (Time, _) => Ok(Value::Int(host.now().as_secs() as i64)),
            (ToJson, [value]) => Ok(world.string(&to_json(&world.exact_data(value)?)?.to_string())),
            (FromJson, [text]) => Ok(from_json(self, [world.text(text)?].into_iter())?.remove(0)),
            (FromJsonLines, [text]) => {
                from_json(self, world.text(text)?.lines().filter(|line| !line.trim().is_empty())).map(Value::tuple)
            }
            (ReadFile, [name]) => Ok(world.string(read(name)?.trim_start_matches('\u{feff}'))),
            (FileExists, [name]) => Ok(host
                .exists(world.text(name)?)
                .map_err(|error| failed("look for", &world.show(name), &error))?
                .into()),
            (WriteFile | AppendFile, [name, text]) => write(name, world.text(text)?),
            (WriteValue, [name, value]) => {
                let text = serde_json::to_string(&Stored::First { value: world.exact_data(value)? });
                write(name, &text.map_err(|error| garbled(name, error))?)
            }
            (ReadValue, [name]) => {
                let Stored::First { value } =
                    serde_json::from_str(&read(name)?).map_err(|error| garbled(name, error))?;
                world.value_of(&value)
            }
            (Environment, _) => {
                let name = args.first().map(|name| world.text(name)).transpose()?;
                let variables = host.environment(name).map_err(|error| failed("read", "the environment", &error))?;
                Ok(world.record(variables.iter().map(|(name, value)| (&**name, world.string(value))).collect()))
            }
            (Builtin::Exec, [environment, command]) => self.execute(environment, command),
            _ => Err(undefined(format!("{op:?} cannot take {} arguments", args.len()))),
        }
    }

    fn execute(&self, environment: &Value, command: &Value) -> Attempt<Value> {
        let world = &self.world;
        let words = function::sequence(command)?.1.iter().map(|word| world.text(word)).collect::<Attempt<Vec<_>>>()?;
        let program = words.first().ok_or_else(|| undefined("the command is empty"))?;
        let text = |(name, value)| (name, world.text(value).map_or_else(|_| world.show(value), str::to_owned));
        let variables: Vec<_> = world.fields(environment).unwrap_or_default().into_iter().map(text).collect();
        let exit = world.host.execute(&words, &variables).map_err(|error| match (error.kind(), error.get_ref()) {
            (io::ErrorKind::Unsupported, None) => Box::new(Problem::ExecRefused),
            _ => failed("start", &format!("{program:?}"), &error),
        })?;
        Ok(world.record(vec![
            ("exitValue", Value::Int(exit.code.unwrap_or(-1).into())),
            ("stdout", world.string(&exit.stdout)),
            ("stderr", world.string(&exit.stderr)),
        ]))
    }
}
