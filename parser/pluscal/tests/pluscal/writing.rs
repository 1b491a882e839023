//! What a rewrite puts in a file, and what it leaves alone.

use primed_pluscal::{Options, rewrite};

use crate::{ALGORITHMS, edited, file, module, translated, translated_with, without_translation};

#[test]
fn the_text_and_the_checksums_are_the_standard_translators() {
    for text in ALGORITHMS.map(|text| text.replace("\r\n", "\n")) {
        assert_eq!(translated(&without_translation(&text)), text);
        assert_eq!(translated(&text), text);
    }
}

#[test]
fn line_endings_and_bytes_that_are_not_text_stay() {
    let clean = ALGORITHMS[3].replace("\r\n", "\n");
    for ending in ["\r\n", "\r"] {
        let saved = |text: &str| [b"\xef\xbb\xbf", text.replace('\n', ending).as_bytes(), b"caf\xe9"].concat();
        let bytes = saved(&without_translation(&clean));
        let edit = rewrite(&String::from_utf8_lossy(&bytes[3..]), file(), &Options::default()).unwrap();
        assert_eq!(edit.apply(&bytes), saved(&clean));
    }
}

#[test]
fn tabs_and_comments_keep_bullets_aligned() {
    let text = "(* --algorithm A { variables x = 0, y = 0; { x := 1; (* 第一 *)\n\
        await x = 1 /\\  \\/ y = 0 \\* or\n\t\t\\/ y = x } } *)";
    let indent = " ".repeat("Lbl_1 == /\\ x' = 1 /\\  ".len());
    assert!(translated(&module(text)).contains(&format!("/\\ x' = 1 /\\  \\/ y = 0\n{indent}\\/ y = x'\n")));
}

#[test]
fn a_value_is_parenthesized_wherever_the_assignment_would_split_it() {
    let text = "(* --algorithm A { process (P = 1) variable ok = 1 = 2; { a: ok := ok\n /\\ TRUE } } *)";
    let text = translated(&module(text));
    assert!(text.contains("ok = (1 = 2)") && text.contains("ok' = (") && text.contains("/\\ TRUE)"), "{text}");
}

#[test]
fn a_goto_after_a_call_follows_a_renamed_label() {
    let text = "(* --algorithm A { procedure p() { r: return } process (P = 1) { a: call p(); goto a }\n\
        process (Q = 2) { a: skip } } *)";
    assert!(translated(&module(text)).contains("pc        |->  \"a_\""));
}

#[test]
fn flags_and_options_decide_fairness() {
    let text = module("(* --algorithm A { process (P \\in S) { a: skip; b:+ skip; c:- skip } } *)");
    let spec = |text: &str, flags: &str| {
        let text = translated_with(text, flags).unwrap();
        let spec = text.split("\n\n").find(|part| part.starts_with("Spec")).unwrap();
        spec.split("_vars").skip(1).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let weak = r#"/\ \A self \in S : WF((pc[self] # "c") /\ P(self)) /\ SF(b(self))"#;
    assert_eq!(spec(&text, ""), "");
    assert_eq!(spec(&text, "wf"), weak);
    assert_eq!(spec(&text, "termination"), weak);
    assert_eq!(spec(&text, "sf"), r#"/\ \A self \in S : SF((pc[self] # "c") /\ P(self))"#);
    assert_eq!(spec(&text, "termination wfNext"), r"/\ WF(Next)");
    assert_eq!(spec(&edited(&text, "process", "fair process"), "nof"), "");
    assert_eq!(spec(&format!("PlusCal options (wf)\n{text}"), "sf"), weak);
}

#[test]
fn the_algorithms_checksum_is_the_one_that_tlc_computes_without_the_flags() {
    let checksum = |text: &str, flags| {
        let text = translated_with(&module(text), flags).unwrap();
        text.split_once("chksum(pcal) ").and_then(|(_, rest)| rest.split_once(" /")).unwrap().0.to_owned()
    };
    let text = "(* --algorithm A { process (P = 1) { a: skip } } *)";
    assert_eq!(checksum(text, "wf"), checksum(text, ""));
    assert_eq!(checksum(&edited(text, "a: ", ""), "label"), "\\in STRING");
}

#[test]
fn a_first_line_keeps_its_own_form() {
    let text = |header: &str| {
        module(&format!("(* --algorithm A {{ {{ skip }} }} *)\n{header}\nOld == 1\n\\* END TRANSLATION"))
    };
    for header in
        ["\\** BEGIN TRANSLATION **", "\\* BEGIN TRANSLATION (chksum(pcal) \\in STRING /\\ chksum(tla) \\in STRING)"]
    {
        let text = translated(&text(header));
        assert!(text.contains(&format!("{header}\nVARIABLE pc")) && !text.contains("Old"), "{text}");
    }
}

#[test]
fn a_configuration_gets_only_what_it_lacks() {
    let text = module("(* --algorithm A { variable x; { skip } } PlusCal options (-termination) *)");
    let edit = rewrite(&text, file(), &Options::default()).unwrap();
    let updated = |old: Option<&str>| String::from_utf8(edit.configuration(old.map(str::as_bytes))).unwrap();
    let first = "SPECIFICATION Spec\nPROPERTY Termination\nCONSTANT defaultInitValue = defaultInitValue\n\
        \\* Add statements after this line.\n";
    assert_eq!(updated(None), first);
    assert_eq!(updated(Some(&format!("{first}INVARIANT Safe\n"))), format!("{first}INVARIANT Safe\n"));
    let own = "INIT Init NEXT Next\r\nPROPERTY Termination CONSTANT defaultInitValue = 0\r\n";
    assert_eq!(updated(Some(own)), own);
}
