//! Modules, instances and the library.

use crate::{lowered, lowered_with, module, sources};

fn with_counter(body: &str, expression: &str) -> String {
    let counter = module("Counter", "CONSTANT Step\nVARIABLE n\nLOCAL Hidden == Step\nTick == n' = Hidden");
    lowered_with(&format!("VARIABLES x, y\n{body}"), &[("Counter.tla", &counter)], expression)
}

#[test]
fn each_instance_gets_its_own_copies() {
    assert_eq!(
        with_counter(
            "A == INSTANCE Counter WITH n <- x, Step <- 1\nStep == 2\nINSTANCE Counter WITH n <- y",
            "<<A!Tick, Tick>>"
        ),
        "Tuple(A!Tick, Tick); A!Tick == Eq(Prime(x), A!Hidden); A!Hidden == A!Step; A!Step == 1; \
         Tick == Eq(Prime(y), Hidden); Hidden == Step; Step == 2"
    );
}

#[test]
fn the_parameters_of_an_instance_come_first() {
    assert_eq!(
        with_counter("A(Step) == INSTANCE Counter WITH n <- x", "A(3)!Tick"),
        "A!Tick(3); A!Tick(Step) == Eq(Prime(x), A!Hidden(Step)); A!Hidden(Step) == A!Step(Step); A!Step(Step) == Step"
    );
}

#[test]
fn an_instance_in_a_let_sees_the_names_around_it() {
    assert_eq!(
        with_counter("", r"\E k \in {1} : LET A == INSTANCE Counter WITH n <- x, Step <- k IN A!Tick"),
        "Exists(Set(1), Let[A!Hidden, A!Tick](A!Tick)); A!Tick == Eq(Prime(x), A!Hidden); A!Hidden == k"
    );
}

#[test]
fn a_nested_module_sees_the_one_around_it() {
    let body = format!(
        "VARIABLE x\nOuter == x\n{}I == INSTANCE Inner WITH C <- Outer",
        module("Inner", "CONSTANT C\nOp == {C}")
    );
    assert_eq!(lowered(&body, "I!Op"), "I!Op; I!Op == Set(Outer); Outer == x");
}

#[test]
fn a_module_may_follow_the_main_one_in_its_file() {
    let text = module("M", "EXTENDS Later") + &module("Later", "Op == 1");
    assert_eq!(lowered_with("", &[("M.tla", &text)], "Op"), "Op; Op == 1");
}

#[test]
fn a_users_module_wins_but_native_operators_keep_their_meaning() {
    let (graphs, naturals) = (module("Graphs", "Roots(G) == 1"), module("Naturals", "a + b == {a, b}\nExtra == 2"));
    let files = [("Graphs.TLA", &*graphs), ("Naturals.tla", &*naturals)];
    assert_eq!(
        lowered_with("EXTENDS Graphs, Naturals", &files, "Roots(0) + Extra"),
        "Add(Roots(0), Extra); Roots(G) == 1; Extra == 2"
    );
}

#[test]
fn a_spec_may_reuse_a_name_of_the_community_modules() {
    assert_eq!(
        lowered("EXTENDS SequencesExt\nOp(Last) == Last\nMax(a, b) == Op(a)", "Max(1, 2)"),
        "Max(1, 2); Max(a, b) == Op(a); Op(Last) == Last"
    );
}

#[test]
fn library_operators_become_primitives() {
    assert_eq!(
        lowered("EXTENDS FiniteSetsExt", "FoldSet(-, 0, {1})"),
        "FoldSet(Lambda[result, x](Sub(x, result)), 0, Set(1))"
    );
}

#[test]
fn is_injective_takes_a_set_of_records_as_tlc_does() {
    assert!(lowered("EXTENDS Functions", "IsInjective([a : {1}])").starts_with("IsInjective(Record(Set(1)));"));
}

#[test]
fn every_library_module_passes_the_static_checks() -> std::io::Result<()> {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/library"))? {
        let name = entry?.file_name().to_string_lossy().replace(".tla", "");
        let analysis = primed_tla::analyze(&mut sources(&format!("EXTENDS {name}"), &[]), "M.tla".as_ref(), &[]);
        assert_eq!(analysis.diagnostics, [], "{name}");
    }
    Ok(())
}
