//! What a request's model holds.

use primed_model::{Behavior, ExprId, ExprKind, Formula, Goal, Model, Program, Request};

use crate::{load, module, render};

/// An expression in prefix form, with the bodies of definitions in place of their names.
fn show(program: &Program, expr: ExprId) -> String {
    let kind = &program[expr].kind;
    let head = match kind {
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Int(value) => value.to_string(),
        ExprKind::Str(text) | ExprKind::Variant(text, _) => program.symbols.text(*text).to_owned(),
        ExprKind::Var(variable) => program[*variable].name.clone(),
        ExprKind::Assign(variable, _) => format!("{}'", program[*variable].name),
        ExprKind::Local(local, _) => program[*local].name.clone(),
        ExprKind::Call(definition, _) => show(program, program[*definition].body),
        ExprKind::Builtin(builtin, _) => format!("{builtin:?}"),
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    let children: Vec<String> = kind.children().into_iter().map(|child| show(program, child)).collect();
    if children.is_empty() { head } else { format!("({head} {})", children.join(" ")) }
}

#[track_caller]
fn model(text: &str, request: Request) -> Model {
    let (sources, loaded) = load(text, request);
    loaded.unwrap_or_else(|failure| panic!("{}", render(&sources, &failure.diagnostics)))
}

fn evaluating(expression: &str) -> Request {
    Request { goal: Goal::Evaluate, expressions: vec![expression.to_owned()], ..Request::default() }
}

#[track_caller]
fn lowered(text: &str, request: Request) -> String {
    let model = model(text, request);
    show(&model.program, model.expressions[0].expr)
}

fn names(formulas: &[Formula]) -> Vec<&str> {
    formulas.iter().map(|formula| formula.name.as_str()).collect()
}

#[test]
fn expressions_become_primitives() {
    let text = module("var n: int\ntype T = On | Off(int)\ndef plus(a, b) = a + b");
    for (written, expected) in [
        ("1 + 2 * -3 ^ 2 / 4", "(Add 1 (TruncDiv (Mul 2 (Neg (Pow 3 2))) 4))"),
        ("true or false and true implies false", "(Implies (Or true (And false true)) false)"),
        ("0xFFFF_FFFF_FFFF_FFFF_F", "295147905179352825855"),
        ("Set(1).contains(2)", "(In 2 (Set 1))"),
        ("[1].foldr(0, (x, sum) => x)", "(FoldRight (Lambda x) (List 1) 0)"),
        ("Set(1).fold(0, plus)", "(FoldSet (Lambda ((Add a b) _ _)) 0 (Set 1))"),
        ("Set(1).fold(0, imul)", "(FoldSet (Lambda (Mul _ _)) 0 (Set 1))"),
        ("Map(1 -> 2).setBy(1, v => v + 1)", "(Except (Map (Tuple 1 2)) 1 (Add v 1))"),
        ("{ ...{ a: 1 }, a: 2 }.a", "(Apply (Except (Record 1) a 2) a)"),
        ("(On, Off(1))._2", "(Apply (Tuple (On Tuple) (Off 1)) 2)"),
        (
            "nondet k = 1.to(2).oneOf(); any { n' = k, all { n' = n } }",
            "(Pick (Interval 1 2) (Or (n' k) (And (n' n))))",
        ),
        ("nondet k = Int.oneOf(); n' = Nat.oneOf()", "(Pick Integers (Pick Naturals (n' _)))"),
        ("action put_(v) = v' = 1; put_(n)", "(Let (Undefined n))"),
        ("always((next(n) > n).orKeep(n))", "(Always (StepOrStutter (Greater (Prime n) n) n))"),
    ] {
        assert_eq!(lowered(&text, evaluating(written)), expected);
    }
}

const TWO_CELLS: &str = "
module cell {
  const Start: int
  const Unused: int
  var v: int
  assume positive = Start > 0
  assume _ = Unused > 0
  action init = v' = Start
  action step = v' = v
  run startTest = init.expect(v == Start)
}
module spec {
  import cell(Start = 1) as A
  import cell(Start = A::Start + 1) as B
  action init = B::init
  action step = B::step
  val numberTest = 1
}";

#[test]
fn each_instance_has_its_own_constants_and_variables() {
    assert_eq!(
        lowered(TWO_CELLS, evaluating("all { A::init, B::init }")),
        "(And (spec::A::v' 1) (spec::B::v' (Add 1 1)))"
    );
    assert_eq!(lowered(TWO_CELLS, evaluating("A::Unused")), "Undefined");
}

#[test]
fn a_flag_overrides_an_instance() {
    let request = Request { constants: vec![("A::Start".to_owned(), "7".to_owned())], ..evaluating("B::Start") };
    assert_eq!(lowered(TWO_CELLS, request), "(Add 7 1)");
}

#[test]
fn the_state_is_what_init_assigns() {
    let model = model(TWO_CELLS, Request { invariants: vec!["A::v > B::v".to_owned()], ..Request::default() });
    let state: Vec<&str> = model.state.iter().map(|variable| model.program[*variable].name.as_str()).collect();
    assert_eq!(state, ["spec::B::v"]);
    assert_eq!(show(&model.program, model.invariants[0].expr), "(Greater Undefined spec::B::v)");
    assert!(matches!(&model.behavior, Behavior::Steps { init, next } if init.name == "init" && next.name == "step"));
    assert_eq!(names(&model.assumptions), ["spec::A::positive", "spec::B::positive"]);
    assert!(!model.check_deadlock);
}

#[test]
fn tests_are_the_boolean_definitions() {
    let model = model(TWO_CELLS, Request { goal: Goal::Test, ..Request::default() });
    let tests: Vec<&str> = names(&model.tests).into_iter().filter(|name| name.ends_with("Test")).collect();
    assert_eq!(tests, ["spec::A::startTest", "spec::B::startTest"]);
}

#[test]
fn a_constant_may_be_an_operator() {
    let text = "module a { const f: int => int\nval it = f(1) }\nmodule spec { import a(f = x => -x).* }";
    assert_eq!(lowered(text, evaluating("it")), "((Neg x) 1)");
}

#[test]
fn a_later_declaration_shadows_an_earlier() {
    let declarations = ["val y = x", "val x = 2"].map(str::to_owned).into();
    assert_eq!(lowered(&module("val x = 1"), Request { declarations, ..evaluating("(x, y)") }), "(Tuple 2 1)");
}

#[test]
fn an_expression_needs_no_spec() {
    let model = primed_quint::load(&mut Default::default(), &evaluating("1 + 1")).expect("a model");
    assert_eq!(show(&model.program, model.expressions[0].expr), "(Add 1 1)");
}

#[test]
fn a_choice_that_a_search_cannot_cover_gives_a_warning() {
    let text = module(
        "var n: int\naction init = n' = 0\naction step = { nondet k = Bool.oneOf(); n' = 1 + Set(1, 2).oneOf() }",
    );
    assert_eq!(model(&text, Request::default()).warnings[0].code.0, "misplaced-choice");
}
