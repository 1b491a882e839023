//! The library, as another crate uses it.

mod checking;
mod loading;
mod stepping;
mod stopping;
mod values;

use primed::{Check, Model, Report, Spec, State, Value};

/// Two sluice gates, each of which opens in `Top` notches and drops shut at once.
const GATES: &str = r"CONSTANTS Gates, Top
VARIABLE notch
Init == notch = [g \in Gates |-> 0]
Raise(g) == notch[g] < Top /\ notch' = [notch EXCEPT ![g] = @ + 1]
Drop(g) == notch[g] = Top /\ notch' = [notch EXCEPT ![g] = 0]
Next == \E g \in Gates : Raise(g) \/ Drop(g)
Spec == Init /\ [][Next]_notch
Fair == Spec /\ WF_notch(Next)
InRange == \A g \in Gates : notch[g] <= Top";

/// A lift with four floors.
const LIFT: &str = "module lift {
  var floor: int
  var trips: int
  action init = all { floor' = 0, trips' = 0 }
  action go(stop) = all { stop != floor, trips < 3, floor' = stop, trips' = trips + 1 }
  action step = { nondet stop = 0.to(3).oneOf()  go(stop) }
}";

/// The body starts on line 3.
fn tla(body: &str) -> Spec {
    Spec::text("M.tla", format!("---- MODULE M ----\nEXTENDS Integers, Sequences, TLC\n{body}\n===="))
}

fn gates(config: &str) -> Spec {
    tla(GATES).config_text(format!("CONSTANTS Gates = {{east, west}} Top = 2\n{config}"))
}

fn lift() -> Spec {
    Spec::text("lift.qnt", LIFT)
}

#[track_caller]
fn load(spec: Spec) -> Model {
    spec.load().expect("the spec loads")
}

#[track_caller]
fn check(spec: Spec) -> Report {
    load(spec).check(&Check::new())
}

fn state<const N: usize>(values: [(&str, Value); N]) -> State {
    values.map(|(name, value)| (name.to_owned(), value)).into()
}

fn lift_at(floor: i64, trips: i64) -> State {
    state([("floor", floor.into()), ("trips", trips.into())])
}

fn notches(east: i64, west: i64) -> State {
    let entry = |(gate, notch): (&str, i64)| (Value::ModelValue(gate.to_owned()), notch.into());
    state([("notch", Value::Map([("east", east), ("west", west)].map(entry).into()))])
}

fn actions(report: &Report) -> Vec<&str> {
    report.trace.steps.iter().map(|step| &*step.action).collect()
}

fn codes(diagnostics: &[primed::Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|found| &*found.code).collect()
}

#[test]
fn everything_may_cross_threads() {
    fn is_shareable<T: Send + Sync + Clone + std::fmt::Debug + 'static>() {}
    is_shareable::<(Spec, Model, Check, primed::Simulate, primed::Cancel, Report, primed::Error, Value)>();
}
