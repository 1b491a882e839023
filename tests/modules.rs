//! Specs of several TLA+ modules: shared declarations, levels, and `ENABLED` under a refinement mapping.

use std::process::Command;

use serde_json::Value as Json;

/// Checks module `M`. Each file is a module's name and its body, and all extend the standard modules.
fn check(modules: &[(&str, &str)], config: &str) -> Json {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let write = |name: String, text: &str| std::fs::write(folder.path().join(name), text).expect("a writable folder");
    for (name, body) in modules {
        let (more, body) = body.strip_prefix("EXTENDS").and_then(|rest| rest.split_once('\n')).unwrap_or(("TLC", body));
        write(format!("{name}.tla"), &format!("---- MODULE {name} ----\nEXTENDS Integers, {more}\n{body}\n===="));
    }
    write("M.cfg".to_owned(), &format!("CHECK_DEADLOCK FALSE {config}"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    let output = command.current_dir(&folder).args(["check", "M.tla", "--json"]).output().expect("primed starts");
    serde_json::from_slice(&output.stdout).expect("a result")
}

#[track_caller]
fn assert_passes(result: &Json, distinct: u64) {
    assert_eq!((result["verdict"].as_str(), result["distinct"].as_u64()), (Some("ok"), Some(distinct)), "{result:#}");
}

const FILL: (&str, &str) =
    ("Fill", "CONSTANT Top\nVARIABLE level\nUnit == 1\nPour == level < Top /\\ level' = level + Unit");
const DRAIN: (&str, &str) =
    ("Drain", "CONSTANT Top\nVARIABLE level\nUnit == 1\nLeak == level > -Top /\\ level' = level - Unit");

#[test]
fn a_name_declared_in_two_extended_modules_is_one() {
    let main = "EXTENDS Fill, Drain\nInit == level = 0\nNext == Pour \\/ Leak";
    assert_passes(&check(&[FILL, DRAIN, ("M", main)], "INIT Init NEXT Next CONSTANT Top = 2"), 5);

    // The two ways to the declarations meet them in opposite orders.
    let (one, other) = (("One", "EXTENDS Fill, Drain\n"), ("Other", "EXTENDS Drain, Fill\n"));
    let main = main.replace("Fill, Drain", "One, Other");
    assert_passes(&check(&[FILL, DRAIN, one, other, ("M", &main)], "INIT Init NEXT Next CONSTANT Top = 3"), 7);
}

#[test]
fn an_instance_substitutes_for_both_declarations() {
    let tank = ("Tank", "EXTENDS Fill, Drain\nNext == Pour \\/ Leak\nLive == WF_level(Leak)");
    let main = "VARIABLE x\nT == INSTANCE Tank WITH level <- x, Top <- 2\nInit == x = 0\nNext == T!Next\n\
        U == INSTANCE Tank WITH level <- -x, Top <- 2\nSpec == Init /\\ [][Next]_x /\\ WF_x(T!Pour)\nLive == U!Live";
    assert_passes(&check(&[FILL, DRAIN, tank, ("M", main)], "SPECIFICATION Spec PROPERTY Live"), 5);
}

#[test]
fn an_argument_that_tlc_ignores_leaves_the_level_alone() {
    let result = |assumption: &str| {
        let main = format!(
            "EXTENDS TLC, TLCExt\nVARIABLE x\nG == INSTANCE Grid WITH side <- 2\nSay(v) == PrintT(v)\n\
             ASSUME {assumption}\nInit == x = 0\nNext == x' = 1 - x"
        );
        check(&[("Grid", "VARIABLE side\nArea == side * side"), ("M", &main)], "INIT Init NEXT Next")
    };
    for constant in
        ["Say(G!Area)", "Print(G!Area, TRUE)", "Assert(TRUE, G!Area)", "TLCSet(1, G!Area)", "TLCCache(TRUE, {G!Area})"]
    {
        assert_passes(&result(constant), 2);
    }
    for of_a_state in ["G!Area = 4", "Print(1, G!Area = 4)", "Assert(G!Area = 4, 1)"] {
        assert_eq!(result(of_a_state)["diagnostics"][0]["code"], "wrong-level", "{of_a_state}");
    }
}

#[test]
fn an_argument_is_substituted_first_where_a_mapping_only_merges_variables() {
    let pair = (
        "Pair",
        "VARIABLES a, b\nPart == a' = a /\\ b' = b + 1\nCan(A) == ENABLED A\nOwn == ENABLED Part\nPassed == Can(Part)",
    );
    let main = "VARIABLE x\nP == INSTANCE Pair WITH a <- x, b <- x\nInit == x = 0\nNext == x' = x\nAsInTlc == P!Own /\\ ~P!Passed";
    assert_passes(&check(&[pair, ("M", main)], "INIT Init NEXT Next INVARIANT AsInTlc"), 1);
}

/// Each says that the hand keeps turning.
const FAIRNESS: &[&str] = &[
    "LET Turn == h' = (h + 1) % 4 IN WF_h(Turn)",
    "LET By(n) == h' = (h + n) % 4 IN \\A n \\in {1} : SF_h(By(n))",
    "LET now == h  Turn == now' = (now + 1) % 4 IN LET Again == Turn IN WF_now(Again)",
    "LET Turn == Tick IN []<>~ENABLED <<Turn>>_h \\/ []<><<Turn>>_h",
    "Fair(Tick)",
    "Passed(h' = (h + 1) % 4)",
    "Of(h)",
    "LET Own(A) == WF_h(A) IN Own(Tick)",
    "Weak(Tick, h)",
    "Apply(LAMBDA A : WF_h(A), Tick)",
    "Forward(Fair, Tick)",
    "Stepping(LAMBDA n : h' = (h + n) % 4)",
    "LET W == INSTANCE Wheel WITH w <- h IN WF_h(W!Roll)",
    "LET W == INSTANCE Wheel WITH w <- 3 - h IN W!Live(Tick) /\\ W!Back",
];

#[test]
fn fairness_under_a_mapping_binds_the_variables_of_its_own_module() {
    let tools = ("Tools", "Weak(A, v) == WF_v(A)\nApply(F(_), A) == F(A)\nForward(F(_), A) == Apply(F, A)");
    let wheel = "VARIABLE w\nRoll == w' = (w + 1) % 4\nLive(A) == WF_w(w' = (w + 3) % 4)\n\
        Back == LET Undo == w' = (w + 3) % 4 IN WF_w(Undo)";
    for formula in FAIRNESS {
        let clock = format!(
            "EXTENDS Tools\nVARIABLE h\nTick == h' = (h + 1) % 4\nFair(A) == WF_h(A)\nPassed(A) == Fair(A)\n\
             Of(v) == WF_v(v' = (v + 1) % 4)\nStepping(By(_)) == WF_h(By(1))\nLive == {formula}"
        );
        let main = "VARIABLE m\nC == INSTANCE Clock WITH h <- m \\div 3\nLive == C!Live\nNext == m' = (m + 1) % 12\n\
            Lazy == m = 0 /\\ [][Next]_m\nEager == Lazy /\\ WF_m(Next)";
        let modules = [tools, ("Wheel", wheel), ("Clock", &clock), ("M", main)];
        let fair = check(&modules, "SPECIFICATION Eager PROPERTY Live");
        assert_eq!(fair["verdict"], "ok", "{formula}: {fair:#}");
        assert_eq!(check(&modules, "SPECIFICATION Lazy PROPERTY Live")["verdict"], "liveness", "{formula}");
    }
}

/// TLC binds the instance's variables in the text of the operand, and substitutes beforehand in what that names.
#[test]
fn what_enabled_names_from_outside_has_the_renamed_variables_as_in_tlc() {
    let tip = "left' = 0 /\\ right' = 1";
    for (formula, verdict) in [
        ("ENABLED Tip", "ok"),
        ("ENABLED LET T == left' = 0 /\\ right' = 1 IN T", "ok"),
        ("Can(Tip)", "invariant"),
        ("LET May(A) == ENABLED A IN May(Tip)", "invariant"),
        ("LET T == left' = 0 /\\ right' = 1 IN ENABLED T", "invariant"),
    ] {
        let scales = format!("VARIABLES left, right, tare\nTip == {tip}\nCan(A) == ENABLED A\nTips == {formula}");
        for tare in ["z", "z + 1"] {
            let main = format!(
                "VARIABLES w, z\nS == INSTANCE Scales WITH left <- w, right <- w, tare <- {tare}\n\
                 Init == w = 0 /\\ z = 0\nNext == w' = 1 - w /\\ z' = z\nTips == S!Tips"
            );
            let result = check(&[("Scales", &scales), ("M", &main)], "INIT Init NEXT Next INVARIANT Tips");
            assert_eq!(result["verdict"], verdict, "{formula} with {tare}");
        }
    }
}
