//! One snapshot for each code. A case is the body of `M.tla`, or a whole file if it starts with `%`, and `M.cfg`.

use primed_model::Request;

use crate::{load, show, sources};

const STEPS: &str = "VARIABLE x\nInit == x = 0\nNext == x' = x\nLive == <>(x = 1)\nOp(a) == a";

const CASES: &[(&str, &str, &str)] = &[
    ("unexpected-character", "A == “on”\nB ==\u{a0}1\nC == 1;", ""),
    ("unclosed-comment", "A == 1\n(* outer (* inner *)\nB == 2", ""),
    ("unclosed-string", "A == \"open\nB == 2", ""),
    ("unknown-escape", r#"A == "C:\data""#, ""),
    ("missing-module-header", "%A == 1", ""),
    ("missing-module-end", "%---- MODULE M ----\nA == 1\n", ""),
    (
        "unexpected-token",
        "A == 1 != 2\nB == {1, }\nC == 1 =\nD == IF 1 == 2 THEN 1 ELSE 2\nE == [1, 2]\nF == 1 2\nG == TRUE and FALSE\nH == (1))\nVARIABLE STATE\nI == IF TRUE then 1\nJ == [A EXCEPT [1] = 2]\nEXTENDS Naturals",
        "",
    ),
    ("unclosed-bracket", "A == {(1, 2}\nB == <<1,\n       2\nC == Op(1\nD == 1", ""),
    ("incomplete-expression", "A == IF TRUE THEN 1\nB == LET x == 1\nC == \\A x \\in {}\n  TRUE\nD == WF_A", ""),
    ("single-equals", "Op(a, b) = a", ""),
    ("misaligned-bullet", "A == \\/ TRUE /\\ TRUE\n      \\/ FALSE\nB == /\\ IF TRUE\n     THEN 1 ELSE 2", ""),
    ("ambiguous-precedence", "A == TRUE /\\ TRUE \\/ FALSE\nB == [] A = 1", ""),
    ("malformed-binder", "A == {1 : 2}\nB == [x |-> 1, y : 2]\nC == CHOOSE x, y \\in {} : TRUE", ""),
    ("malformed-proof", "THEOREM TRUE\n<1>1. TRUE OBVIOUS\nA == 1", ""),
    ("nested-too-deeply", "DEEP", ""),
    ("config-syntax", STEPS, "INIT Init\nNEXT Next\nINVARIENT Init"),
    ("unknown-module", "EXTENDS Sequence\nA == Len(<<>>)", ""),
    ("module-name-mismatch", "%---- MODULE Other ----\n====", ""),
    ("circular-modules", "EXTENDS M", ""),
    (
        "unknown-name",
        "VARIABLE count\nA == cuont\nB == 1 + Cardinality({})\nC == true && idle\nN == INSTANCE Naturals\nD == N!nat",
        "",
    ),
    ("used-before-defined", "A == B\nB == 1\nF(n) == F(n)", ""),
    ("duplicate-name", "EXTENDS Naturals\nVARIABLE x\nA == \\E x \\in {} : TRUE\nNat == {}\nTRUE == 1", ""),
    ("conflicting-import", "Nat == {}\nINSTANCE Naturals", ""),
    ("wrong-arity", "Op(a, b) == a\nf == <<1>>\nA == Op(1)\nB == f(1)", ""),
    ("not-a-value", "N == INSTANCE Naturals\nA == N\nB == LAMBDA x : x", ""),
    ("expected-operator", "Op(F(_)) == F(1)\nA == Op(1)", ""),
    ("duplicate-field", "A == [a |-> 1, a |-> 2]", ""),
    ("stray-at", "A == @", ""),
    ("arrow-in-function", "A == [s \\in {1} -> s]\nB == [<<a, b>> \\in {} -> a]", ""),
    ("bad-recursive", "RECURSIVE F(_), G(_)\nF(a, b) == a", ""),
    ("bad-substitution", "---- MODULE Inner ----\nCONSTANT Size\n====\nINSTANCE Inner WITH Sise <- 1", ""),
    ("bad-selector", "A == <<1, 2>>\nB == A!3", ""),
    ("wrong-level", "VARIABLE x\nA == x''\nB == [](x' = x)\nASSUME x\nP(a) == a'\nC == P(x')", ""),
    ("config-unknown-name", STEPS, "INIT init NEXT Next"),
    ("config-wrong-arity", STEPS, "INIT Init NEXT Op"),
    ("config-wrong-level", STEPS, "INIT Init NEXT Next INVARIANT Live Next"),
    ("config-bad-override", STEPS, "INIT Init NEXT Next CONSTANT x = 1 Init <- Live Live <- Next"),
    ("config-behavior", STEPS, "INIT Init"),
    ("config-unsupported", STEPS, "INIT Init NEXT Next _PERIODIC Init"),
    ("constant-without-value", "CONSTANTS N, F(_)", ""),
];

fn report(text: &str, config: &str) -> String {
    let text = text.replace("DEEP", &format!("A == {}", "(".repeat(primed_text::MAX_NESTING + 1)));
    let mut sources = sources(&text, &[("M.cfg", config)]);
    if let Some(whole) = text.strip_prefix('%') {
        sources.overlay("M.tla", whole);
    }
    let diagnostics =
        load(&mut sources, Request::default()).map_or_else(|failure| failure.diagnostics, |model| model.warnings);
    show::diagnostics(&sources, &diagnostics)
}

#[test]
fn reports_match_their_snapshots() {
    for (code, text, config) in CASES {
        let report = report(text, config);
        assert!(report.lines().next().is_some_and(|first| first.contains(&format!("[{code}]"))), "{code}: {report}");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(*code, report);
        });
    }
}

#[test]
fn every_code_has_a_snapshot() {
    for code in primed_tla::CODES.iter().copied().flatten() {
        let snapshot = format!("{}/tests/front_end/snapshots/{}.snap", env!("CARGO_MANIFEST_DIR"), code.0);
        assert!(
            std::fs::read_to_string(snapshot).is_ok_and(|text| text.contains(&format!("[{}]", code.0))),
            "{code:?}"
        );
    }
}

#[test]
fn a_java_class_that_tlc_would_load_is_named() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir_all(folder.path().join("tlc2/overrides"))?;
    std::fs::write(folder.path().join("Hash.tla"), crate::module("Hash", "Digest(v) == 0"))?;
    for file in ["Hash.class", "Bags.class", "Unused.class", "M.java", "tlc2/overrides/TLCOverrides.class"] {
        std::fs::write(folder.path().join(file), "")?;
    }
    let mut sources = sources("EXTENDS Hash, Bags", &[]);
    let analysis = primed_tla::analyze(&mut sources, "M.tla".as_ref(), &[folder.path().to_owned()]);
    let report = show::diagnostics(&sources, &analysis.diagnostics).replace(&*folder.path().to_string_lossy(), "lib");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("java-override", report);
    });
    Ok(())
}
