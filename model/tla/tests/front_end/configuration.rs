//! Configurations and flags.

use primed_model::{Behavior, Formula, Goal, Model, Request, Symbol};

use crate::{load, lowered_with, module, show, sources};

const SPEC: &str = "VARIABLE x\nInit == x = 0\nNext == x' = x\nSpec == Init /\\ [][Next]_x\nA == x = 0\nB == x # 1";

fn names(formulas: &[Formula]) -> Vec<&str> {
    formulas.iter().map(|formula| formula.name.as_str()).collect()
}

fn behavior(model: &Model) -> String {
    match &model.behavior {
        Behavior::None => String::new(),
        Behavior::Steps { init, next } => format!("{} {}", init.name, next.name),
        Behavior::Specification(formula) => formula.name.clone(),
    }
}

#[test]
fn every_section_reaches_the_model() {
    let config = "SPECIFICATION Spec (* why *) INVARIANTS A B \\* both\nPROPERTY Spec CONSTRAINT A ACTION_CONSTRAINT Next\n\
        VIEW A SYMMETRY B ALIAS A POSTCONDITION B CHECK_DEADLOCK FALSE";
    let model = load(&mut sources(SPEC, &[("M.cfg", config)]), Request::default()).unwrap();
    let lists =
        [&model.invariants, &model.properties, &model.constraints, &model.action_constraints, &model.postconditions];
    assert_eq!(lists.map(|list| names(list).join(" ")), ["A B", "Spec", "A", "Next", "B"]);
    assert_eq!([&model.view, &model.symmetry, &model.alias].map(|one| names(one.as_slice())), [["A"], ["B"], ["A"]]);
    assert_eq!((behavior(&model).as_str(), model.check_deadlock), ("Spec", false));
}

#[test]
fn flags_replace_what_the_configuration_says() {
    let request = Request {
        step: Some("x' = 1".into()),
        invariants: vec!["x < 2".into()],
        deadlock: Some(true),
        ..Request::default()
    };
    let config = "SPECIFICATION Spec INVARIANT A PROPERTY Spec CHECK_DEADLOCK FALSE";
    let model = load(&mut sources(SPEC, &[("M.cfg", config)]), request).unwrap();
    assert_eq!((behavior(&model).as_str(), model.check_deadlock), ("Init x' = 1", true));
    assert_eq!((names(&model.invariants), model.properties.len()), (vec!["x < 2"], 0));
}

#[test]
fn without_a_configuration_init_and_next_run() {
    assert_eq!(behavior(&load(&mut sources(SPEC, &[]), Request::default()).unwrap()), "Init Next");
    let model = load(&mut sources("ASSUME Named == TRUE\nASSUME 1 = 1\nAXIOM FALSE", &[]), Request::default()).unwrap();
    assert_eq!((behavior(&model).as_str(), names(&model.assumptions)), ("", vec!["Named", "1 = 1"]));
}

#[test]
fn a_configuration_may_be_inside_the_spec() {
    let text = module("M", SPEC) + "---- CONFIG M ----\nSPECIFICATION Spec\n====";
    assert_eq!(behavior(&load(&mut sources("", &[("M.tla", &text)]), Request::default()).unwrap()), "Spec");
}

#[test]
fn constants_and_definitions_can_be_overridden() {
    let body = "EXTENDS Naturals\nCONSTANTS N, F(_), G(_)\nSmall == {0}\nNone == CHOOSE x : TRUE\nId(x) == x\nFirst(a, b) == a";
    let config = "CONSTANTS N = {-1, \"s\", m} None = None Nat <- Small F <- Id G(1) = 2 G(3) = 4 + <- First";
    let check = |text, expected: &str| assert_eq!(lowered_with(body, &[("M.cfg", config)], text), expected);
    check("N", "N; N == Set(-1, \"s\", $m)");
    check("None", "None; None == $None");
    check("F(Nat)", "Id(Small); Id(x) == x; Small == Set(0)");
    check("1 + 2", "First(1, 2); First(a, b) == a");
    check("G(1)", "G(1); G(x1) == Case(Eq(Tuple(x1), Tuple(1)), 2, Eq(Tuple(x1), Tuple(3)), 4)");
}

#[test]
fn only_an_override_with_a_module_reaches_inside_an_instance() {
    let inner = module("Inner", "CONSTANT C\nLimit == 1\nUse == Limit");
    let with = |config| {
        lowered_with(
            "INSTANCE Inner WITH C <- 0\nMine == 2",
            &[("Inner.tla", &inner), ("M.cfg", config)],
            "<<Limit, Use>>",
        )
    };
    assert_eq!(with("CONSTANT Limit <- Mine"), "Tuple(Mine, Use); Mine == 2; Use == Limit; Limit == 1");
    assert_eq!(with("CONSTANT Limit <- [Inner] Mine"), "Tuple(Mine, Use); Mine == 2; Use == Mine");
}

#[test]
fn a_constant_from_a_flag_may_name_model_values() {
    let constants = vec![("S".into(), "{a, S, 1 + One}".into())];
    let request = Request { goal: Goal::Evaluate, constants, expressions: vec!["S".into()], ..Request::default() };
    let model = load(&mut sources("CONSTANT S\nOne == 1", &[("M.cfg", "CONSTANT S = 0")]), request).unwrap();
    assert_eq!(show::program(&model.program, model.expressions[0].expr), "S; S == Set($a, $S, Add(1, One)); One == 1");
}

#[test]
fn a_later_declaration_of_the_repl_hides_an_earlier() {
    let declarations = ["x == 1", "y == x", "x == 2"].map(String::from).to_vec();
    let request =
        Request { goal: Goal::Evaluate, declarations, expressions: vec!["x + y".into()], ..Request::default() };
    let model = primed_tla::load(&mut Default::default(), &request).unwrap();
    assert_eq!(show::program(&model.program, model.expressions[0].expr), "Add(x, y); x == 2; y == x; x == 1");
}

#[test]
fn a_possibility_is_counted_and_then_demanded() {
    let model =
        load(&mut sources(SPEC, &[("M.cfg", "SPECIFICATION Spec _POSSIBLE A Next")]), Request::default()).unwrap();
    assert_eq!(
        [&model.constraints, &model.action_constraints, &model.postconditions].map(|list| names(list).join(" ")),
        ["A", "Next", "A Next"]
    );
}

#[test]
fn symbols_are_in_the_order_that_tlc_meets_them() {
    let (extended, instantiated) = (module("Ext", "E == \"ext\""), module("Inst", "J == \"inst\""));
    let files = [("Ext.tla", &*extended), ("Inst.tla", &*instantiated), ("M.cfg", "CONSTANT C = {zz, \"aa\"}")];
    let body = "EXTENDS Naturals, Ext\nCONSTANT C\nI == INSTANCE Inst\nOp(name) == <<\"main\", \"name\">>";
    let model = load(&mut sources(body, &files), Request::default()).unwrap();
    let order: Vec<Symbol> = ["zz", "aa", "name", "n", "ext", "inst", "main"]
        .iter()
        .filter_map(|word| model.program.symbols.find(word))
        .collect();
    assert!(order.len() == 7 && order.is_sorted(), "{order:?}");
}
