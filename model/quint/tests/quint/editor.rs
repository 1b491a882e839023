//! The index, and lines typed into the REPL.

use primed_quint::is_declaration;

use crate::{analyze, module};

#[test]
fn declared_properties_are_in_the_index() {
    let (_, analysis) = analyze("module spec { var n: int  invariant low = n < 3  observation two = low and n == 2 }");
    let signatures: Vec<&str> = analysis.index.declarations.iter().map(|found| &*found.signature).collect();
    assert_eq!(signatures[2..], ["invariant low: bool", "observation two: bool"]);
    assert_eq!(analysis.index.references.len(), 3);
}

#[test]
fn references_lead_to_declarations() {
    let (sources, analysis) = analyze(&module("/// Who may write.\nvar owner: int\ndef owns(who) =\n  who == owner"));
    let lines = |reference: &primed_model::Reference| {
        (
            sources.snippet(reference.span),
            sources.location(reference.span).line,
            sources.location(reference.target).line,
        )
    };
    assert_eq!(analysis.index.references.iter().map(lines).collect::<Vec<_>>(), [("who", 5, 4), ("owner", 5, 3)]);
    let [_, owner, _, who] = analysis.index.declarations.as_slice() else { panic!("{:?}", analysis.index) };
    assert_eq!(owner.doc.as_deref(), Some("Who may write."));
    assert_eq!(who.scope.map(|scope| sources.snippet(scope)), Some("who == owner"));
}

#[test]
fn a_half_typed_definition_leaves_the_others_indexed() {
    let (_, analysis) = analyze(&module("  val a = 1 +\n  var n: int\n  val b = n > a"));
    assert_eq!(analysis.diagnostics.len(), 1);
    assert!(analysis.index.declarations.iter().any(|found| found.signature == "val b: bool"));
}

#[test]
fn declarations_differ_from_expressions() {
    for line in ["val x = 1", "val x = y - 1", "var n: int", "import a.*", "type T = A | B", "module m {}", "val x ="] {
        assert!(is_declaration(line), "{line}");
    }
    for line in ["1 + 1", "val x = 1; x", "val x = 1 x + 1", "n' = 1", ""] {
        assert!(!is_declaration(line), "{line}");
    }
}
