//! Which changes are listed, and what they reach.

use primed_model::{Behavior, ExprId, ExprKind, Model, Request};
use primed_mutate::mutations;
use primed_text::Sources;

fn load(path: &str, text: &str, invariant: &str) -> (Model, Sources) {
    let mut sources = Sources::default();
    sources.overlay(path, text);
    let request = Request { spec: Some(path.into()), invariants: vec![invariant.to_owned()], ..Request::default() };
    let load = if path.ends_with(".qnt") { primed_quint::load } else { primed_tla::load };
    (load(&mut sources, &request).expect("the spec loads"), sources)
}

fn listed((model, sources): &(Model, Sources)) -> Vec<String> {
    mutations(model, sources).iter().map(|found| format!("{}: {}", found.definition, found.description)).collect()
}

/// The Boolean constants that an expression reaches.
fn constants(model: &Model, expr: ExprId) -> Vec<bool> {
    let kind = &model.program[expr].kind;
    let own = match kind {
        ExprKind::Bool(value) => vec![*value],
        ExprKind::Call(called, _) => constants(model, model.program[*called].body),
        _ => Vec::new(),
    };
    own.into_iter().chain(kind.children().into_iter().flat_map(|child| constants(model, child))).collect()
}

#[test]
fn tla_lists_guards_updates_and_constants_of_the_behaviour_alone() {
    let spec = r"---- MODULE M ----
EXTENDS Naturals, SequencesExt
VARIABLES x, on
Start == x = 0 /\ on = FALSE
Up == x < 3 /\ ~(on /\ x = 1) /\ x' \in {x + 1} /\ on' = on
Toggle == IF IsPrefix(<<>>, <<x>>) THEN on' = ~on /\ UNCHANGED x ELSE UNCHANGED <<x, on>>
Unused == x > 0 /\ x' = 0
Spec == Start /\ [][Up \/ Toggle]_<<x, on>> /\ WF_x(Unused)
Inv == x < 9 /\ TRUE
====";
    let expected = [
        "Start: flip `FALSE`",
        "Up: drop the guard `x < 3`",
        r"Up: drop the guard `~(on /\ x = 1)`",
        "Up: leave `x` unchanged",
        "Toggle: drop the guard `IsPrefix(<<>>, <<x>>)`",
        "Toggle: leave `on` unchanged",
    ];
    assert_eq!(listed(&load("M.tla", spec, "Inv")), expected);
}

#[test]
fn quint_lists_the_conjuncts_of_a_condition() {
    let spec = "module m {
      var x: int
      action init = x' = 0
      action step = if (x >= 0 and x < 3) x' = x + 1 else x' = x
    }";
    let expected = ["step: drop the guard `x >= 0`", "step: drop the guard `x < 3`", "step: leave `x` unchanged"];
    assert_eq!(listed(&load("m.qnt", spec, "x < 9")), expected);
}

#[test]
fn a_property_keeps_the_definition_that_it_shares_with_an_action() {
    let spec = "---- MODULE M ----\nVARIABLE x\nGood == TRUE\nInit == x = 0\nNext == x' = Good\nInv == x = Good\n====";
    let (model, sources) = load("M.tla", spec, "Inv");
    let mutant = mutations(&model, &sources)[0].apply(&model);
    let Behavior::Steps { next, .. } = &mutant.behavior else { panic!("the behaviour keeps its form") };
    assert_eq!(constants(&mutant, next.expr), [false]);
    assert_eq!(constants(&mutant, mutant.invariants[0].expr), [true]);
}
