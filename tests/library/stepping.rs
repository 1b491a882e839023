//! Single steps, and replaying.

use std::collections::BTreeSet;

use primed::{Check, Model, Simulate, State, Value, Verdict};

use crate::{actions, check, codes, gates, lift, lift_at, load, notches, state, tla};

/// The distinct states, and the steps that were taken to find them.
fn explore(model: &Model) -> (u64, u64) {
    let (mut seen, mut generated) = (BTreeSet::<State>::new(), 0);
    let mut waiting = model.initial_states().expect("initial states");
    while let Some(step) = waiting.pop() {
        generated += 1;
        if seen.insert(step.state.clone()) {
            waiting.extend(model.successors(&step.state).expect("successors"));
        }
    }
    (seen.len() as u64, generated)
}

#[test]
fn stepping_finds_what_a_check_counts() {
    let stack = r"VARIABLE s Init == s \in {<<>>, <<0>>}
        Next == IF Len(s) < 3 THEN \E bit \in 0..1 : s' = Append(s, [bit |-> bit]) ELSE s' = <<>>";
    for model in [gates("SPECIFICATION Fair"), lift(), tla(stack)].map(load) {
        let counts = model.check(&Check::new()).counts.expect("counts");
        assert_eq!(explore(&model), (counts.distinct, counts.generated));
    }
}

#[test]
fn successors_name_their_actions() {
    let steps = load(gates("SPECIFICATION Spec").invariant("FALSE")).successors(&notches(2, -5)).expect("successors");
    let steps: Vec<_> = steps.iter().map(|step| (&*step.action, step.arguments.clone(), step.state.clone())).collect();
    let gate = |name: &str| vec![Value::ModelValue(name.into())];
    assert_eq!(steps, [("Drop", gate("east"), notches(0, -5)), ("Raise", gate("west"), notches(2, -4))]);
    assert_eq!(load(lift()).successors(&lift_at(1, 3)).expect("successors"), []);
}

#[test]
fn a_state_that_does_not_fit_is_an_error() {
    let model = load(lift());
    for (state, words) in [
        (state([("floor", 0.into())]), "no value for `trips`"),
        (state([("flor", 0.into())]), "a variable `flor`"),
        (state([("floor", Value::BigInt("many".into())), ("trips", 0.into())]), "`floor` has a value"),
        (state([("floor", 0.into()), ("trips", "none".into())]), "wrong-kind-of-value"),
    ] {
        let error = model.successors(&state).expect_err(words).to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(load(tla("ASSUME TRUE")).initial_states().is_err());
    let endless = load(tla(r"VARIABLE n Init == n \in Nat Next == n' = n")).initial_states();
    assert_eq!(codes(&endless.expect_err("too many").diagnostics), ["cannot-enumerate"]);
}

#[test]
fn a_replay_accepts_a_behaviour_and_shows_where_another_leaves() {
    let model = load(gates("SPECIFICATION Spec"));
    let report = model.replay(&[notches(0, 0), notches(0, 1), notches(0, 2), notches(0, 0)]);
    assert_eq!((report.verdict, actions(&report)), (Verdict::Accepted, vec!["Init", "Raise", "Raise", "Drop"]));

    let report = model.replay(&[notches(0, 0), notches(1, 1), notches(1, 2)]);
    assert_eq!((report.verdict, report.trace.states().last()), (Verdict::Rejected, Some(&notches(1, 1))));
    assert_eq!(model.replay(&[notches(1, 0)]).verdict, Verdict::Rejected);
    assert_eq!(model.replay(&[]).verdict, Verdict::Error);
    assert_eq!(model.replay(&[lift_at(0, 0)]).verdict, Verdict::Error);
}

#[test]
fn a_replay_infers_the_variables_that_are_left_out() {
    let replay = |floors: &[i64]| {
        let states: Vec<State> = floors.iter().map(|floor| state([("floor", (*floor).into())])).collect();
        load(lift()).replay(&states).verdict
    };
    assert_eq!((replay(&[0, 2, 1, 3]), replay(&[0, 2, 1, 3, 0])), (Verdict::Accepted, Verdict::Rejected));
}

#[test]
fn the_traces_of_reports_are_accepted() {
    let model = load(lift().invariant("trips < 3"));
    for trace in [model.check(&Check::new()).trace, model.simulate(&Simulate::new()).trace] {
        let replayed = model.replay(trace.states());
        assert_eq!((replayed.verdict, replayed.trace), (Verdict::Accepted, trace));
    }
}

#[test]
fn a_string_is_not_the_model_value_of_its_name() {
    let spec = tla("CONSTANT Nil VARIABLE v Init == v = \"nil\" Next == v' = Nil")
        .config_text("INIT Init NEXT Next CONSTANT Nil = nil");
    let trace = check(spec.clone().invariant("v # Nil")).trace;
    let states = [state([("v", "nil".into())]), state([("v", Value::ModelValue("nil".into()))])];
    assert!(trace.states().eq(&states));
    assert_eq!(load(spec.clone()).replay(&states).verdict, Verdict::Accepted);
    assert_eq!(load(spec).replay(&states[1..]).verdict, Verdict::Rejected);
}

#[test]
fn itf_is_replayed_from_its_text() {
    let model = load(lift());
    let trace = |trips: u8| format!(r#"{{"states": [{{"floor": 0, "trips": 0}}, {{"floor": 2, "trips": {trips}}}]}}"#);
    assert_eq!(model.replay_itf(&trace(1)).verdict, Verdict::Accepted);
    assert_eq!(model.replay_itf(&trace(2)).verdict, Verdict::Rejected);
    for garbled in ["", "[]", &"[".repeat(100_000)] {
        let report = model.replay_itf(garbled);
        assert_eq!((report.verdict, codes(&report.diagnostics)), (Verdict::Error, vec!["unreadable-trace"]));
    }
}
