//! One snapshot for each code, with every way to get it.

use primed_text::{Diagnostic, Origin, Sources};

use crate::{edited, module, read, translated, translated_with};

const SYNTAX: &[&str] = &[
    "{ variable x = 0; { x := 1 x := 2 } }",
    "{ variable x = 0; { if (x = 0) { skip } x := 2 } }",
    "{ variable x = 0 { skip; } }",
    "{ variable x := 0; { skip } }",
    "{ variable x = 0; { x[1] = 2 } }",
    "{ variable x = 0; { await x = 0 || x = 1 } }",
    "{ variable x = 0; { if (x = 0 || x = 1) skip } }",
    "{ variable x = 0; { x := (1 + 2; } }",
    "{ variable x = 0; { x := 1]; } }",
    "{ variable x = 0; { print \"open; } }",
    "{ variable x = 0; { await \\E y \\in x; } }",
    "{ variable x = 0; { either skip; } }",
    "{ variable x = 0; { } }",
    "{ variable x = 0; { skip }",
    "{ define { A == 1; } { skip } }",
    "{ define { A == 1 } variable x; { skip } }",
    "{ procedure p(a \\in {1}) { return } { skip } }",
    "variable x = 0; begin if x = 0 then skip; end while; end algorithm",
    "variable x = 0; begin while x = 0 skip; end while; end algorithm",
    "process P begin a: skip; end process end algorithm",
];

const CASES: &[(&str, &[&str])] = &[
    ("pluscal-syntax", SYNTAX),
    ("pluscal-option", &["{ { skip } } PlusCal options (-wf -fast)", "{ { skip } } PlusCal options (wf, sf)"]),
    (
        "missing-label",
        &[
            "{ variable x; process (P = 1) { x := 1 } }",
            "{ variable x; { a: x := 1; while (x) skip } }",
            "{ variable x; { a: x := 1; x := 2 } }",
            "{ variable x; { a: goto a; x := 2 } }",
            "{ variable x; { a: if (x) { b: skip }; x := 2 } }",
            "{ variable x; procedure p() { b: return } { a: call p(); x := 2 } }",
            "{ variable x; macro m() { skip; x := 1 } { a: x := 2; m() } }",
        ],
    ),
    (
        "forbidden-label",
        &[
            "{ macro m() { a: skip } { m() } }",
            "{ { Done: skip } }",
            "{ { a: b: skip } }",
            "{ { a: with (i = 1) { b: skip } } }",
            "{ { a: with (i = 1) while (i) skip } }",
            "{ variable x; { a: with (i = 1) { x := 1; x := 2 } } }",
        ],
    ),
    (
        "assigned-twice",
        &["{ variable x; { x := 1 || x[1] := 2 } }", "{ variable x; { a: x := 1; with (i = 1) x := i } }"],
    ),
    (
        "pluscal-name",
        &[
            "{ variable count; { cuont := 1 } }",
            "{ variable x; process (P = 1) variable x; { a: skip } }",
            "{ { a: skip; a: skip } }",
            "{ { again: goto agian } }",
            "{ variable pc; { skip } }",
            "{ { while (TRUE) skip } }",
        ],
    ),
    (
        "pluscal-call",
        &[
            "{ macro m() { m() } { m() } }",
            "{ procedure p() { return } { p() } }",
            "{ macro m(a) { skip } { m() } }",
            "{ macro m(a) { a := 1 } { m(1 + 2) } }",
            "{ procedure send() { return } { call sned() } }",
            "{ procedure p(a) { return } { call p(1, 2) } }",
            "{ { return } }",
        ],
    ),
];

fn algorithm(text: &str) -> String {
    module(&format!("(* --algorithm A {text} *)"))
}

fn report(text: &str, diagnostics: &[Diagnostic]) -> String {
    let mut sources = Sources::default();
    sources.add("M.tla", Origin::File, text);
    let mut lines = Vec::new();
    for found in diagnostics {
        lines.push(format!("{:?}[{}]: {}", found.severity, found.code.0, found.message));
        for label in &found.labels {
            let (at, snippet) = (sources.location(label.span), sources.snippet(label.span));
            lines.push(format!("  {}:{} `{snippet}`: {}", at.line, at.column, label.message));
        }
        lines.extend(found.help.iter().map(|help| format!("  help: {help}")));
    }
    lines.join("\n")
}

fn checked(text: &str) -> String {
    report(text, &read(text).0)
}

fn rewritten(text: &str) -> String {
    report(text, &translated_with(text, "").err().unwrap_or_default())
}

fn snapshot(code: &str, reports: &[String]) {
    for report in reports {
        assert!(report.contains(&format!("[{code}]")), "{code}: {report}");
    }
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(code, reports.join("\n\n"));
    });
}

#[test]
fn a_malformed_algorithm_gives_the_same_error_to_a_check_and_to_a_rewrite() {
    for (code, cases) in CASES {
        let each = |case: &&str| {
            assert_eq!(checked(&algorithm(case)), rewritten(&algorithm(case)));
            format!("{case}\n{}", checked(&algorithm(case)))
        };
        snapshot(code, &cases.iter().map(each).collect::<Vec<_>>());
    }
}

#[test]
fn a_malformed_expression_is_shown_as_it_was_written() {
    let text = algorithm("{ variable x = 0;\n{ await \\/ x /\\ x\n         \\/ x; x := IF x THEN 1 } }");
    let report = rewritten(&text);
    assert!(report.contains("4:10 `\\/`: this operator") && report.contains("[incomplete-expression]"), "{report}");
}

#[test]
fn a_size_past_a_limit_is_refused() {
    let doubling = |at: usize| format!("macro m{}(a) {{ m{at}(a + a) }}\n", at + 1);
    let macros: String = (0..60).map(doubling).collect();
    let variables: String = (0..60).map(|at| format!("{}{at} = 0, ", "v".repeat(2000))).collect();
    let steps: String = (0..200).map(|at| format!("step{at}: skip; ")).collect();
    let cases = [
        format!("{{ {{\n{}skip }} }}", "if (TRUE)\n".repeat(5000)),
        format!("{{ macro m0(a) {{ print a }}\n{macros} {{ m60(1) }} }}"),
        format!("{{ variables {variables} {{ {steps} }} }}"),
    ];
    snapshot("pluscal-too-large", &cases.map(|case| rewritten(&algorithm(&case))));
}

#[test]
fn a_translation_needs_a_place() {
    let cases = [
        module("A == 1"),
        module("--algorithm A { { skip } }"),
        module("(* --algorithm A { { skip } } *) B == 1"),
        module("(* --algorithm A { { skip } } *)\n\\* BEGIN TRANSLATION"),
    ];
    snapshot("pluscal-placement", &cases.map(|case| rewritten(&case)));
}

#[test]
fn a_translation_that_is_not_the_algorithms_gets_a_warning() {
    let text = translated(&algorithm("{ variable x = 0; { a: skip; b: x := 1 } }"));
    let (header, _) = text.lines().nth(2).and_then(|line| line.split_once(" (")).expect("checksums");
    let unmarked = edited(&text, text.lines().nth(2).unwrap_or_default(), header);
    snapshot("stale-translation", &[checked(&edited(&text, "x := 1", "x := 2"))]);
    snapshot("edited-translation", &[checked(&edited(&text, "x' = 1", "x' = 2"))]);
    let fair = edited(&unmarked, "[][Next]_vars", "[][Next]_vars /\\ WF_vars(Next)");
    snapshot("different-translation", &[checked(&edited(&unmarked, "x := 1", "x := 2")), checked(&fair)]);
    let own = module("(* --algorithm A { variable x = 0; { x := 1 } } *)\nVARIABLE x\nInit == x = 0\nNext == x' = x");
    snapshot("unchecked-algorithm", &[checked(&edited(&unmarked, "x := 1", "x :=")), checked(&own)]);
}

#[test]
fn every_code_has_a_snapshot() {
    for code in primed_pluscal::codes::ALL {
        let snapshot = format!("{}/tests/pluscal/snapshots/{}.snap", env!("CARGO_MANIFEST_DIR"), code.0);
        assert!(std::fs::read_to_string(snapshot).is_ok_and(|text| text.contains(code.0)), "{code:?}");
    }
}
