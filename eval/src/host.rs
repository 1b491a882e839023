//! What a spec can see and change beyond its variables: printing, TLC's registers, and the run around it.

use std::collections::BTreeMap;
use std::time::Instant;

use primed_checker::Counts;
use primed_model::{Builtin, LocalId};

use crate::fault::{Attempt, Caller, Problem, undefined};
use crate::machine::{Machine, Outcome};
use crate::value::{MapStyle, Value, function};

/// How traced code took a step.
#[derive(Clone, Default)]
pub(crate) struct StepNote {
    pub step: Option<Caller>,
    pub picks: Vec<(LocalId, Value)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Activity {
    #[default]
    Evaluating,
    Checking,
    Simulating,
}

#[derive(Default)]
pub(crate) struct Host {
    pub activity: Activity,
    /// Something is being evaluated for a second time, for a report, and must have no effects.
    pub quiet: bool,
    pub refuses_temporal: bool,
    pub step: Option<Caller>,
    pub picks: Vec<(LocalId, Value)>,
    /// Whether steps are being matched against a state that is given.
    pub is_matching: bool,
    pub replay: Option<crate::replay::Guidance>,
    /// The states that a run has gone through, if they are wanted.
    pub history: Option<Vec<Outcome>>,
    pub registers: BTreeMap<Value, Value>,
    /// Of the current state. Zero before there is one.
    pub level: u64,
    pub counts: Counts,
    pub workers: usize,
    pub started: Option<Instant>,
    /// The states up to the current one as records, where that is known.
    pub trace: Option<Value>,
    pub counterexample: Option<Value>,
}

impl Host {
    pub fn step_note(&self) -> Option<Box<StepNote>> {
        let is_traced = self.step.is_some() || !self.picks.is_empty();
        is_traced.then(|| Box::new(StepNote { step: self.step.clone(), picks: self.picks.clone() }))
    }

    /// Returns the note that it replaces.
    pub fn resume(&mut self, note: Option<Box<StepNote>>) -> Option<Box<StepNote>> {
        let outer = self.step_note();
        StepNote { step: self.step, picks: self.picks } = note.map(|note| *note).unwrap_or_default();
        outer
    }

    pub fn record(&mut self, outcome: &Outcome) {
        if let Some(history) = &mut self.history {
            history.push(outcome.clone());
        }
    }
}

impl Machine {
    pub fn print(&mut self, line: impl FnOnce(&Self) -> String) {
        self.packed.taint();
        if !self.host.quiet {
            (self.world.settings.print)(&line(self));
        }
    }

    /// A random choice would leave an exhaustive search of a Quint spec incomplete.
    pub fn allow_random(&mut self) -> Attempt<()> {
        self.packed.taint();
        if self.is_quint() && self.host.activity == Activity::Checking {
            return Err(undefined("`oneOf` can be searched exhaustively only as `nondet x = S.oneOf()` in an action"));
        }
        Ok(())
    }

    pub fn effect(&mut self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        self.packed.taint();
        let unknown = |what: &str| undefined(format!("{what} is not known here"));
        match (op, args) {
            (Builtin::Debug, [message, value]) => {
                self.print(|m| format!("> {} {}", m.text(message).unwrap_or_default(), m.show(value)));
                Ok(value.clone())
            }
            (Builtin::GetRegister, [register]) => self.register(register)?.ok_or_else(|| {
                undefined(format!("the register {} has no value: give it one with TLCSet first", self.show(register)))
            }),
            (Builtin::GetRegisterOr, [register, default]) => Ok(self.register(register)?.unwrap_or(default.clone())),
            (Builtin::SetRegister, [register, value]) => self.set_register(register, value),
            (Builtin::Trace, _) => self.host.trace.clone().ok_or_else(|| unknown("the trace")),
            (Builtin::CounterExample, _) => {
                self.host.counterexample.clone().ok_or_else(|| unknown("the counterexample"))
            }
            _ => self.input_or_output(op, args),
        }
    }

    fn set_register(&mut self, register: &Value, value: &Value) -> Attempt<Value> {
        match (register, self.text(register)) {
            _ if self.host.quiet => {}
            (_, Ok("exit")) if matches!(value, Value::True) => {
                self.world.settings.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
                return Err(Box::new(Problem::Interrupted));
            }
            (_, Ok("exit")) => {}
            (Value::Int(0..), _) => drop(self.host.registers.insert(register.clone(), value.clone())),
            (_, Ok(name)) if name.starts_with("s:") => {
                drop(self.host.registers.insert(register.clone(), value.clone()))
            }
            _ => return Err(undefined(format!("{} is not a register that a spec can set", self.show(register)))),
        }
        Ok(Value::True)
    }

    fn register(&self, register: &Value) -> Attempt<Option<Value>> {
        let Counts { distinct, generated, depth, queue } = self.host.counts;
        let number = |number: u64| Value::Int(number as i64);
        let seconds = number(self.host.started.map_or(0, |started| started.elapsed().as_secs()));
        let simulates = self.host.activity == Activity::Simulating;
        let name = match (register, self.text(register)) {
            (Value::Int(0..), _) => return Ok(self.host.registers.get(register).cloned()),
            (_, name) => name?,
        };
        Ok(Some(match name {
            "level" => number(self.host.level + u64::from(self.shifted)),
            "distinct" => number(distinct),
            "generated" => number(generated),
            "diameter" => number(depth),
            "queue" => number(queue),
            "duration" => seconds,
            "stats" => self.record(vec![
                ("distinct", number(distinct)),
                ("generated", number(generated)),
                ("diameter", number(depth)),
                ("queue", number(queue)),
                ("duration", seconds),
                ("worker", number(0)),
            ]),
            "config" => self.record(vec![
                ("mode", self.string(if simulates { "simulate" } else { "bfs" })),
                ("deadlock", self.world.model.check_deadlock.into()),
                ("worker", self.host.workers.max(1).into()),
                ("seed", self.string(&self.world.settings.seed.to_string())),
            ]),
            "all" | "all:named" => {
                let wanted = self.host.registers.iter().filter(|(key, _)| key.is_string() == (name == "all:named"));
                let entries = wanted.map(|(key, value)| (key.clone(), Value::tuple([value.clone()])));
                function::from_entries(MapStyle::Function, entries.collect())?
            }
            _ if name.starts_with("s:") => return Ok(self.host.registers.get(register).cloned()),
            _ => return Err(undefined(format!("TLCGet({}) is not supported", self.show(register)))),
        }))
    }
}
