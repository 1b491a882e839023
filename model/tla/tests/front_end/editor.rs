//! The index, on whole and on half-typed files.

use crate::sources;

const SPEC: &str = "EXTENDS Naturals\nVARIABLE x \\* The count.\n(* Adds\n   some. *)\nAdd(n) == x' = x + n\n\
    Broken == (1 +\nNext == \\E k \\in {1} : Add(k) /\\ Broken /\\ [a |-> <<1>>].a[1] = (LET z == \"s\" IN z)";

#[test]
fn names_lead_to_their_declarations_despite_an_error() {
    let mut sources = sources(SPEC, &[]);
    let analysis = primed_tla::analyze(&mut sources, "M.tla".as_ref(), &[]);
    assert_eq!(analysis.diagnostics.len(), 1);
    let declared = |name: &str| {
        let reference = analysis.index.references.iter().find(|reference| sources.snippet(reference.span) == name)?;
        let found = analysis.index.declarations.iter().find(|declaration| declaration.name_span == reference.target)?;
        Some((found.signature.as_str(), found.doc.as_deref(), found.scope.is_some()))
    };
    assert_eq!(declared("Add"), Some(("Add(n)", Some("Adds\nsome."), false)));
    assert_eq!(declared("x"), Some(("VARIABLE x", Some("The count."), false)));
    assert_eq!(declared("+"), Some(("a + b", None, false)));
    assert_eq!(declared("k"), Some(("k", None, true)));
}

#[test]
fn every_prefix_of_a_file_is_an_error_with_a_place() {
    let text = crate::module("M", SPEC);
    for end in 0..text.len() {
        let analysis = primed_tla::analyze(&mut sources("", &[("M.tla", &text[..end])]), "M.tla".as_ref(), &[]);
        assert!(analysis.diagnostics.first().is_some_and(|error| error.span().is_some()), "{}", &text[..end]);
    }
}
