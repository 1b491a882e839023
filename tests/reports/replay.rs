//! ITF traces, out and in.

use std::collections::BTreeMap;

use serde_json::json;

use crate::project::{Project, Run, command, in_repository};

#[test]
fn our_own_traces_are_accepted_until_they_are_tampered_with() {
    let project = Project::new();
    for (spec, invariant, variable) in [("bank.qnt", "solvent", "payments"), ("Lift.tla", "Low", "floor")] {
        project.run(&format!("check {spec} --invariant {invariant} --out-itf t.json")).expect(1, "violated");
        let replay = format!("replay {spec} --trace t.json");
        project.run(&replay).expect(0, "the trace of 3 states is a behaviour");
        let mut trace = project.json("t.json");
        trace["states"][2][variable] = json!({"#bigint": "7"});
        project.write("t.json", &trace.to_string());
        project.run(&replay).expect(1, &format!("{variable} = 2 where the trace has 7"));
    }
}

#[test]
fn the_step_that_closes_a_loop_is_replayed_too() {
    let project = Project::new();
    let state = |floor: u32, door: &str| json!({"floor": floor, "door": door});
    for (last, code, word) in [(state(0, "open"), 0, "ok"), (state(1, "shut"), 1, "rejected")] {
        project.write("t.json", &json!({"states": [state(0, "shut"), last], "loop": 0}).to_string());
        project.run("replay Lift.tla --trace t.json").expect(code, word);
    }
}

#[test]
fn a_wide_choice_is_replayed_from_its_pick() {
    let project = Project::new();
    let step = "action step = { nondet gift = 1.to(10^30).oneOf()  total' = total + gift }";
    project.write("fund.qnt", &format!("module fund {{ var total: int  action init = total' = 0  {step} }}"));
    project.run("run fund.qnt --seed 5 --max-steps 3 --out-itf t.json").expect(0, "[ok]");
    project.run("replay fund.qnt --trace t.json").expect(0, "the trace of 4 states");
    let mut trace = project.json("t.json");
    trace["states"][1]["#meta"] = json!({});
    project.write("t.json", &trace.to_string());
    project.run("replay fund.qnt --trace t.json").expect(2, "give the trace this choice");
}

#[test]
fn the_itf_crate_reads_our_traces() {
    #[derive(serde::Deserialize)]
    struct Bank {
        balance: BTreeMap<String, i64>,
        payments: i64,
    }
    let project = Project::new();
    project.run("check bank.qnt --invariant solvent --mbt --out-itf bank.json").expect(1, "violated");
    let trace = itf::trace_from_str::<Bank>(&project.read("bank.json")).expect("it is ITF");
    let last = &trace.states[2].value;
    assert_eq!((last.payments, last.balance.values().min()), (2, Some(&-1)));

    project.run("check Lift.tla --temporal Arrives --out-itf lift.json").expect(1, "violated");
    let lasso = itf::trace_from_str::<itf::Value>(&project.read("lift.json")).expect("it is ITF");
    assert_eq!((lasso.vars, lasso.loop_index), (vec!["floor".to_owned(), "door".to_owned()], Some(0)));
}

/// Every later version must go on reading these files as they are.
#[test]
fn traces_of_version_1_are_still_accepted() {
    for line in ["replay depot.qnt --trace depot.itf.json", "replay Relay.tla --trace Relay.itf.json"] {
        Run::of(command(&in_repository("tests/fixtures/itf-v1"), line), "").expect(0, "is a behaviour of the spec");
    }
}
