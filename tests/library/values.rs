//! Values, out of a model and back in.

use primed::{Check, Spec, Value, Verdict};

use crate::{load, state, tla};

/// The value of a spec's variable `v`, which its step keeps.
#[track_caller]
fn assert_round_trip(spec: Spec, wanted: Value) {
    let (model, wanted) = (load(spec), state([("v", wanted)]));
    assert_eq!(model.initial_states().expect("an initial state")[0].state, wanted);
    assert_eq!(model.successors(&wanted).expect("a successor")[0].state, wanted);
    assert_eq!(model.replay([&wanted, &wanted]).verdict, Verdict::Accepted);
}

#[test]
fn tla_values_keep_their_form() {
    for (text, value) in [
        ("TRUE", true.into()),
        ("-(2^63)", i64::MIN.into()),
        ("2^63", Value::BigInt("9223372036854775808".into())),
        (r#""a" \o "b""#, "ab".into()),
        ("2..3", Value::Set([3.into(), 2.into()].into())),
        (r"[i \in 1..2 |-> -i]", Value::List(vec![(-1).into(), (-2).into()])),
        ("[z |-> 1, a |-> <<>>]", Value::Record(state([("a", Value::List(Vec::new())), ("z", 1.into())]))),
        ("0 :> FALSE", Value::Map([(0.into(), false.into())].into())),
    ] {
        assert_round_trip(tla(&format!("VARIABLE v\nInit == v = {text}\nNext == v' = v")), value);
    }
}

#[test]
fn quint_values_keep_their_form() {
    let variant = |tag: &str, payload| Value::Variant(tag.into(), Box::new(payload));
    for (kind, text, value) in [
        ("(int, str)", r#"(1, "a")"#, Value::Tuple(vec![1.into(), "a".into()])),
        ("List[int]", "[1]", Value::List(vec![1.into()])),
        ("int -> int", "Map(1 -> 2)", Value::Map([(1.into(), 2.into())].into())),
        ("str -> int", r#"Map("a" -> 2)"#, Value::Map([("a".into(), 2.into())].into())),
        ("{ a: int }", "{ a: 2 }", Value::Record(state([("a", 2.into())]))),
        ("Slot", "Full(4)", variant("Full", 4.into())),
        ("Slot", "Empty", variant("Empty", Value::Tuple(Vec::new()))),
    ] {
        let text = format!(
            "module m {{\ntype Slot = Full(int) | Empty\nvar v: {kind}\naction init = v' = {text}\naction step = v' = v\n}}"
        );
        assert_round_trip(Spec::text("m.qnt", text), value);
    }
}

#[test]
fn deep_values_are_safe_on_a_small_stack() {
    let nest = "RECURSIVE Nest(_)\nNest(n) == IF n = 0 THEN 0 ELSE [in |-> Nest(n - 1)]\n\
        VARIABLE v\nInit == v = Nest(900)\nNext == v' = v";
    let work = move || {
        let model = load(tla(nest).invariant("FALSE"));
        let report = model.check(&Check::new());
        assert_eq!((report.verdict, &report.clone().trace), (Verdict::Invariant, &report.trace));
        assert!(format!("{report:?}").contains("Opaque"));
        let state = &report.trace.steps[0].state;
        let mut levels = vec![&state["v"]];
        while let Some(Value::Record(fields)) = levels.last() {
            levels.push(&fields["in"]);
        }
        assert_eq!(levels.len(), 65);
        assert!(matches!(levels[64], Value::Opaque(text) if text.matches("in |->").count() == 900 - 64));
        assert!(model.successors(state).is_err());
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).expect("a thread").join().expect("no panic");
}
