//! What a spec can see and change of the run around it: printing, and TLC's registers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexSet;
use primed_model::{Builtin, LocalId, StepRules};
use primed_system::{Counts, Host};
use primed_text::{Diagnostic, Span};
use primed_value::{Attempt, Caller, MapStyle, Problem, Value, function, undefined};

use super::Machine;
use super::choices::Guidance;
use super::history::{History, StepNote};
use super::steps::Outcome;
use crate::world::signal::Cause;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    Evaluating,
    Checking,
    Simulating(Walk),
}

/// Where a simulation is, and what it was asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Walk {
    /// Whether it takes one successor at random, without generating the others.
    pub generates: bool,
    pub depth: u64,
    pub traces: u64,
    /// The behaviours that have been started.
    pub started: u64,
    /// The sum of the lengths of those that have ended, and of their squares.
    pub lengths: [u64; 2],
}

/// What a machine knows of the run that it is part of.
#[derive(Default)]
pub struct RunState {
    pub activity: Activity,
    /// Something is being evaluated for a second time, for a report, and must have no effects.
    pub quiet: bool,
    /// Whether a search or a run is taking a step, which is what coverage counts.
    pub is_stepping: bool,
    pub refuses_temporal: bool,
    /// If this is there, evaluation is only for its warnings, which go here and not to the world.
    pub doubts: Option<Vec<Diagnostic>>,
    /// The last choice of which only a sample was tried.
    pub sampled: Option<Span>,
    pub step: Option<Caller>,
    pub step_is_buried: bool,
    pub picks: Vec<(LocalId, Value)>,
    /// Whether steps are being matched against a state that is given.
    pub is_matching: bool,
    pub replay: Option<Guidance>,
    /// The states that a run has gone through, if they are wanted.
    pub visited: Option<Vec<Outcome>>,
    pub registers: BTreeMap<Value, Value>,
    /// Of the current state. Zero before there is one.
    pub level: u64,
    pub counts: Counts,
    pub workers: usize,
    pub initial: u64,
    /// By the host's clock.
    pub started: Duration,

    /// How often each action has been taken in the behaviour being simulated.
    pub taken: BTreeMap<String, u64>,
    /// The parts of the spec, as a record.
    pub outline: Option<Value>,
    /// The strings that evaluation has made, in order, if they are wanted.
    pub made_strings: Option<RefCell<IndexSet<String>>>,
    /// Of the current state, where that is known.
    pub history: Option<History>,
    pub counterexample: Option<Value>,
}

impl RunState {
    pub fn step_note(&self) -> Option<Box<StepNote>> {
        let is_traced = self.step.is_some() || !self.picks.is_empty();
        is_traced.then(|| {
            Box::new(StepNote { step: self.step.clone(), is_buried: self.step_is_buried, picks: self.picks.clone() })
        })
    }

    /// Returns the note that it replaces.
    pub fn resume(&mut self, note: Option<Box<StepNote>>) -> Option<Box<StepNote>> {
        let outer = self.step_note();
        StepNote { step: self.step, is_buried: self.step_is_buried, picks: self.picks } =
            note.map(|note| *note).unwrap_or_default();
        outer
    }

    pub fn record(&mut self, outcome: &Outcome) {
        if let Some(history) = &mut self.visited {
            history.push(outcome.clone());
        }
    }
}

impl Machine {
    pub fn print(&mut self, line: impl FnOnce(&Self) -> String) {
        self.packed.taint();
        if !self.run.quiet && self.run.doubts.is_none() {
            self.world.host.print(&line(self));
        }
    }

    /// A random choice would leave an exhaustive search of a Quint spec incomplete.
    pub fn allow_random(&mut self) -> Attempt<()> {
        self.packed.taint();
        if self.world.model.rules.steps == StepRules::Programs && self.run.activity == Activity::Checking {
            return Err(undefined("`oneOf` can be searched exhaustively only as `nondet x = S.oneOf()` in an action"));
        }
        Ok(())
    }

    pub fn effect(&mut self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        self.packed.taint();
        let unknown = |what: &str| undefined(format!("{what} is not known here"));
        match (op, args) {
            (Builtin::Debug, [message, value]) => {
                self.print(|m| format!("> {} {}", m.world.text(message).unwrap_or_default(), m.world.show(value)));
                Ok(value.clone())
            }
            (Builtin::GetRegister, [register]) => self.register(register)?.ok_or_else(|| {
                undefined(format!(
                    "the register {} has no value: give it one with TLCSet first",
                    self.world.show(register)
                ))
            }),
            (Builtin::GetRegisterOr, [register, default]) => Ok(self.register(register)?.unwrap_or(default.clone())),
            (Builtin::SetRegister, [register, value]) => self.set_register(register, value),
            (Builtin::Trace, _) => self
                .run
                .history
                .as_ref()
                .map(History::trace)
                .or(self.run.counterexample.as_ref().map(|_| Value::tuple([])))
                .ok_or_else(|| unknown("the trace")),
            (Builtin::CounterExample, _) => {
                self.run.counterexample.clone().ok_or_else(|| unknown("the counterexample"))
            }
            _ => self.input_or_output(op, args),
        }
    }

    fn set_register(&mut self, register: &Value, value: &Value) -> Attempt<Value> {
        match (register, self.world.text(register)) {
            _ if self.run.quiet => {}
            (_, Ok("exit")) if matches!(value, Value::True) => {
                self.world.signal.raise(Cause::Exit);
                return Err(Box::new(Problem::Interrupted));
            }
            (_, Ok("exit")) => {}
            (Value::Int(0..), _) => drop(self.run.registers.insert(register.clone(), value.clone())),
            (_, Ok(name)) if name.starts_with("s:") => drop(self.run.registers.insert(register.clone(), value.clone())),
            _ => return Err(undefined(format!("{} is not a register that a spec can set", self.world.show(register)))),
        }
        Ok(Value::True)
    }

    fn register(&self, register: &Value) -> Attempt<Option<Value>> {
        let (world, run) = (&self.world, &self.run);
        let name = match (register, world.text(register)) {
            (Value::Int(0..), _) => return Ok(run.registers.get(register).cloned()),
            (_, name) => name?,
        };
        Ok(Some(match (name, run.activity) {
            ("level", _) => number(run.level + u64::from(self.shifted)),
            ("distinct", _) => number(run.counts.distinct),
            ("generated", _) => number(run.counts.generated),
            ("diameter", Activity::Simulating(walk)) => number(walk.started),
            ("diameter", _) => number(run.counts.depth),
            ("queue", _) => number(run.counts.queue),
            ("duration", _) => self.duration(),
            ("stats", _) => self.statistics(),
            ("config", _) => self.configuration(),
            ("action", _) => run
                .history
                .as_ref()
                .map(History::action)
                .unwrap_or_else(|| world.record(vec![("name", world.string("UnnamedAction"))])),
            ("spec", _) => run.outline.clone().ok_or_else(|| undefined("the parts of the spec are not known here"))?,
            // Specs ask for this to see whether TLC is new enough, so it dates the TLC whose behaviour is followed.
            ("revision", _) => world.record(vec![
                ("timestamp", number(1_767_225_600)),
                ("date", world.string("2026-01-01T00:00:00.0Z")),
                ("calver", world.string("2026.01.01.000000")),
                ("tag", world.string(concat!("primed ", env!("CARGO_PKG_VERSION")))),
                ("count", number(0)),
            ]),
            ("all" | "all:named", _) => {
                let wanted = run.registers.iter().filter(|(key, _)| key.is_string() == (name == "all:named"));
                let entries = wanted.map(|(key, value)| (key.clone(), Value::tuple([value.clone()])));
                function::from_entries(MapStyle::Function, entries.collect())?
            }
            _ if name.starts_with("s:") => return Ok(run.registers.get(register).cloned()),
            _ => return Err(undefined(format!("TLCGet({}) is not supported", world.show(register)))),
        }))
    }

    fn duration(&self) -> Value {
        number(self.world.host.now().saturating_sub(self.run.started).as_secs())
    }

    fn statistics(&self) -> Value {
        let (world, Counts { distinct, generated, depth, queue }) = (&self.world, self.run.counts);
        let mut fields = vec![("generated", number(generated)), ("duration", self.duration()), ("worker", number(0))];
        let Activity::Simulating(Walk { started, lengths: [sum, squares], .. }) = self.run.activity else {
            fields.extend(
                [("distinct", distinct), ("diameter", depth), ("queue", queue), ("initial", self.run.initial)]
                    .map(|(name, count)| (name, number(count))),
            );
            return world.record(fields);
        };
        let (ended, taken) = (started.saturating_sub(1).max(1), self.run.taken.iter());
        let taken = world.record(taken.map(|(name, count)| (&**name, number(*count))).collect());
        fields.extend([
            ("traces", number(started)),
            ("behavior", world.record(vec![("id", number(started)), ("actions", taken)])),
            ("levelmean", number(sum / ended)),
            ("levelvariance", number((squares / ended).saturating_sub((sum / ended).pow(2)))),
            ("actions", world.record(Vec::new())),
        ]);
        // TLC has these only with its extended statistics, and otherwise gives this too.
        fields.extend(["distinct", "distinctvalues", "retries"].map(|name| (name, Value::Int(-1))));
        world.record(fields)
    }

    fn configuration(&self) -> Value {
        let world = &self.world;
        let mut fields = vec![
            ("deadlock", world.model.check_deadlock.into()),
            ("worker", self.run.workers.max(1).into()),
            ("seed", world.string(&world.host.seed().cast_signed().to_string())),
            ("install", world.string("")),
        ];
        match self.run.activity {
            Activity::Simulating(Walk { generates, depth, traces, .. }) => fields.extend([
                ("mode", world.string(if generates { "generate" } else { "simulate" })),
                ("depth", number(depth)),
                ("traces", number(traces)),
                ("aril", world.string("0")),
                ("sched", world.string("random")),
            ]),
            _ => fields.extend([("mode", world.string("bfs")), ("fingerprint", world.string("0"))]),
        }
        world.record(fields)
    }
}

/// As in TLC, a count that has no limit is -1.
fn number(count: u64) -> Value {
    Value::Int(count.try_into().unwrap_or(-1))
}
