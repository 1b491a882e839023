//! One snapshot for each error code.

use primed_model::{Request, Stage};
use primed_text::MAX_NESTING;

use crate::{codes, load, module, render};

const COUNTER: &str = "var n: int\naction init = n' = 0\naction step = n' = n + 1";

/// The body of a module that gives each code.
const BODIES: &[(&str, &str)] = &[
    ("syntax-error", "var n: int = 0\nval fine = 1\nval half = 1 + * 2"),
    ("stray-character", "val greeting = “hi”\nval n =\u{a0}1"),
    ("invalid-number", "val agent = 007"),
    ("unclosed-comment", "val a = 1 /* to do\nval b = 2"),
    ("unclosed-string", "val a = \"north\nval b = \"south\""),
    ("unclosed-bracket", "  val a = Set(1, 2\n  val b = 3"),
    ("unmatched-bracket", "  val a = 1 + 2)"),
    ("foreign-syntax", "val both = true && false\nvar ages: Map[str, int]"),
    ("missing-comma", "var a: int\nvar b: int\naction go = all {\n  a' = 1\n  b' = 2\n}"),
    ("missing-else", "val sign = if (1 > 0) 1\nval other = 2"),
    ("single-equals", "var n: int\naction go = n = 1"),
    ("invalid-name", "type colour = Red | Blue"),
    ("duplicate-field", "val point = { x: 1, x: 2 }"),
    ("several-spreads", "val a = { x: 1 }\nval b = { ...a, ...a }"),
    (
        "unchecked-invariant",
        "import lib as L\naction init = true\naction step = true\n}\nmodule lib {\ninvariant fine = true",
    ),
    ("misleading-layout", "val a = val b = 1\n  -b - 2"),
    ("partial-annotation", "def add(a: int, b): int = a + b"),
    ("missing-import", "import lib.* from \"./lib.qnt\""),
    ("unknown-module", "import spells.*"),
    ("import-cycle", "import other.*\n}\nmodule other {\nimport spec.*"),
    ("unknown-name", "var queue: List[int]\nval a = qeuue\nval b = queue.len()"),
    ("unknown-type", "var name: String\ntype Node = int\nvar at: Nod"),
    ("duplicate-name", "var turn: int\nval turn = 1"),
    ("builtin-name", "def grow(size) = 1"),
    ("not-a-constant", "import ring(Sise = 3).*\n}\nmodule ring {\nconst Size: int"),
    ("recursive-definition", "def even(n) = odd(n - 1)\ndef odd(n) = even(n - 1)"),
    ("unsupported", "val trace = q::lastTrace"),
    (
        "type-mismatch",
        "type Job = { owner: str, tries: int }\nval job: Job = { owner: \"a\", treis: 0 }\nval n = [1].size()\n\
         val either = if (true) 1 else \"one\"\ndef twice(x) = x + x\nval four = twice(\"2\")",
    ),
    ("argument-count", "def add(a, b) = a + b\nval one = add(1)\ntype Box[a] = { it: a }\nvar box: Box[int, int]"),
    ("unknown-field", "val job = { owner: 1 }\nval a = job.ownr\nval b = Set(1).size\nval c = (1, 2)._3"),
    ("unknown-variant", "type Light = Red | Green\nval go = match Red { | Red => 0 | Gren => 1 }"),
    ("missing-case", "type Reply = Yes | No(str)\nval ok = match Yes { | Yes => true }"),
    ("unreachable-case", "type Light = Red | Green\nval go = match Red { | _ => 0 | Green => 1 }"),
    ("literal-needed", "def read(record, key) = field(record, key)"),
    ("annotation-too-general", "def successor(x: a): a = x + 1"),
    ("wrong-mode", "var n: int\npure val double = n * 2\ndef bump = n' = n + 1\nval soon = eventually(n > 1)"),
    ("misplaced-action", "var n: int\naction go = n < 3 and n' = n + 1\ntemporal moves = always(n' = 1)"),
    ("misplaced-temporal", "var n: int\ntemporal far = next(next(n)) > 0"),
    ("misplaced-operator", "val handlers = Set(x => x + 1)"),
    ("misplaced-choice", "var n: int\naction go = n' = Set(1).oneOf()\naction hop = { nondet k = 1 + 1; n' = k }"),
    ("not-a-variable", "val limit = 3\naction go = limit' = 4"),
    ("double-assignment", "var n: int\naction reset = n' = 0\naction go = all { reset, n' = 1 }"),
    (
        "unassigned-variable",
        "var a: int\nvar b: int\naction init = all { a' = 0, b' = 0 }\naction one = a' = 1\naction step = any { init, one }",
    ),
    ("missing-action", "var n: int\naction init = n' = 0\naction advance = n' = 1"),
    ("missing-value", "const Start: int\nvar n: int\naction init = n' = Start\naction step = n' = n"),
];

fn case(code: &str) -> (String, Request) {
    let request = Request::default();
    match code {
        "empty-file" => ("// nothing yet".to_owned(), request),
        "nested-too-deeply" => {
            (module(&format!("val a = {}1{}", "(".repeat(MAX_NESTING), ")".repeat(MAX_NESTING))), request)
        }
        "type-too-large" => {
            let doubling: Vec<String> = (0..30).map(|n| format!("def f{}(x) = f{n}(f{n}(x))", n + 1)).collect();
            (module(&format!("def f0(x) = Set(x)\n{}", doubling.join("\n"))), request)
        }
        "no-main-module" => ("module small {}\nmodule large {}".to_owned(), request),
        "config-for-quint" => (module(COUNTER), Request { config: Some("spec.cfg".into()), ..request }),
        _ => (module(BODIES.iter().find(|(known, _)| *known == code).expect(code).1), request),
    }
}

#[test]
fn every_code_has_a_snapshot() {
    for code in primed_quint::CODES.concat() {
        let (text, request) = case(code.0);
        let (sources, loaded) = load(&text, request);
        let diagnostics = loaded.map_or_else(|failure| failure.diagnostics, |model| model.warnings);
        let shown = render(&sources, &diagnostics);
        // The warning about layout explains the error that it causes.
        let mut shown_codes =
            diagnostics.iter().skip(usize::from(code.0 == "misleading-layout")).map(|found| found.code);
        assert!(shown_codes.len() > 0 && shown_codes.all(|found| found == code), "{}:\n{shown}", code.0);
        insta::assert_snapshot!(code.0, shown);
    }
}

#[test]
fn names_and_types_are_reported_in_one_run() {
    assert_eq!(codes(&module("val a = missing + 1\nval b = 1 + true")), ["unknown-name", "type-mismatch"]);
}

#[test]
fn a_faulty_action_does_not_implicate_its_users() {
    let body = "var n: int\naction a = n > 0 and n' = 0\naction step = any { a, n' = 1 }";
    assert_eq!(codes(&module(body)), ["misplaced-action"]);
}

#[test]
fn effects_pass_through_parameters() {
    let with =
        |rest: &str| codes(&module(&format!("var n: int\npure def call(f, x) = f(x)\naction again(a) = a\n{rest}")));
    assert_eq!(with("pure val v = call(k => k + n, 1)"), ["wrong-mode"]);
    assert_eq!(with("pure val v = call(k => k, n)"), ["wrong-mode"]);
    assert_eq!(with("action a = all { again(n' = 1), n' = 2 }"), ["double-assignment"]);
}

#[test]
fn a_wrong_flag_is_not_the_fault_of_the_spec() {
    let stage = |body: &str, invariant: &str| {
        let request = Request { invariants: vec![invariant.to_owned()], ..Request::default() };
        load(&module(body), request).1.expect_err(invariant).stage
    };
    for invariant in ["missing", "n +", "n + 1", "step", "always(n > 0)"] {
        assert_eq!(stage(COUNTER, invariant), Stage::Config, "{invariant}");
    }
    assert_eq!(stage(&format!("{COUNTER}\npure val bad = n"), "missing"), Stage::Static);
}

#[test]
fn init_and_step_must_assign_the_same_variables() {
    for (init, step, blamed) in [("both", "a' = 1", "`step`"), ("a' = 1", "both", "`init`")] {
        let body = format!(
            "var a: int\nvar b: int\naction both = all {{ a' = 0, b' = 0 }}\naction init = {init}\naction step = {step}"
        );
        let failure = load(&module(&body), Request::default()).1.expect_err(blamed);
        assert_eq!(failure.stage, Stage::Static);
        assert_eq!(failure.diagnostics[0].message, format!("{blamed} does not assign `b`"));
    }
}

#[test]
fn a_constant_cannot_depend_on_its_own_instance() {
    let text = "module a { const N: int\nval twice = N * 2 }\nmodule spec { import a(N = twice).*\nvar n: int\n\
                action init = n' = N\naction step = n' = n }";
    let failure = load(text, Request::default()).1.expect_err("a cycle");
    assert_eq!(failure.diagnostics[0].code.0, "recursive-definition");
}
