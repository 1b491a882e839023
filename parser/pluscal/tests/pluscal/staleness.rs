//! Which of an algorithm and its translation is checked, and with what warning.

use crate::{ALGORITHMS, edited, module, read, translated, translated_with, without_translation};

const ALGORITHM: bool = true;
const TRANSLATION: bool = false;

const BELL: &str = "(* --algorithm Bell {
variables rung = 0, heard = FALSE;
fair process (Ringer \\in {1, 2}) { Pull: await rung < 2; assert rung >= 0; rung := rung + 1; Rest: heard := TRUE }
} *)";

/// Each is an edit of the algorithm that changes its meaning.
const EDITS: [(&str, &str); 8] = [
    ("rung < 2", "rung <= 2"),
    ("await rung < 2; ", ""),
    ("await rung < 2; assert rung >= 0;", "assert rung >= 0; await rung < 2;"),
    ("Rest: ", ""),
    ("heard := TRUE", "heard := FALSE"),
    ("rung = 0", "rung \\in {0}"),
    ("{1, 2}", "{1}"),
    ("fair process", "fair+ process"),
];

#[track_caller]
fn assert_reads(text: &str, codes: &[&str], checked: bool) {
    let (found, is_algorithm) = read(text);
    assert_eq!(
        (found.iter().map(|found| found.code.0).collect::<Vec<_>>(), is_algorithm),
        (codes.to_vec(), checked),
        "{text}"
    );
}

fn without_checksums(text: &str) -> String {
    let header = text.lines().find(|line| line.contains("chksum")).expect("checksums");
    edited(text, header, "\\* BEGIN TRANSLATION")
}

/// The checksum of a fair algorithm is the same after any edit.
fn both_kinds() -> [String; 2] {
    [BELL.to_owned(), edited(BELL, "--algorithm", "--fair algorithm")].map(|text| translated(&module(&text)))
}

#[test]
fn an_up_to_date_file_gets_no_warning() {
    for text in ALGORITHMS {
        assert_reads(text, &[], TRANSLATION);
        assert_reads(&without_checksums(text), &[], TRANSLATION);
        assert_reads(&without_translation(text), &[], ALGORITHM);
        // Moving the algorithm moves its assertions, and editors strip the spaces at the ends of lines.
        assert_reads(&edited(text, "(* --", "\n\n(* --").replace(" \n", "\n"), &[], TRANSLATION);
    }
}

#[test]
fn an_edited_algorithm_is_checked_in_place_of_its_translation() {
    for text in both_kinds() {
        for (old, new) in EDITS.into_iter().chain([("fair process", "process")]) {
            assert_reads(&edited(&text, old, new), &["stale-translation"], ALGORITHM);
        }
        assert_reads(&edited(&text, "heard := TRUE", "heard := "), &["pluscal-syntax"], TRANSLATION);
    }
    let [plain, fair] = both_kinds();
    assert_reads(&edited(&fair, "--fair algorithm", "--algorithm"), &["stale-translation"], ALGORITHM);
    assert_reads(&edited(&plain, "(* --", "\\* PlusCal options (wfNext)\n(* --"), &["stale-translation"], ALGORITHM);
    let both = edited(&edited(&plain, "rung + 1", "rung + 2"), "rung' = rung + 1", "rung' = 9");
    assert_reads(&both, &["stale-translation"], ALGORITHM);
}

#[test]
fn an_edited_translation_is_checked_as_it_is() {
    for text in both_kinds() {
        assert_reads(&edited(&text, "heard' = TRUE", "heard' = FALSE"), &["edited-translation"], TRANSLATION);
        assert_reads(&edited(&text, "heard' = heard", "TRUE"), &["edited-translation"], TRANSLATION);
    }
}

#[test]
fn without_checksums_the_two_are_compared() {
    let text = without_checksums(&translated(&module(BELL)));
    for (old, new) in EDITS {
        assert_reads(&edited(&text, old, new), &["different-translation"], TRANSLATION);
    }
    assert_reads(&edited(&text, "Termination ==", "Extra == 1\nTermination =="), &[], TRANSLATION);
}

#[test]
fn flags_of_an_earlier_translation_are_no_edit() {
    let text = module(&edited(&edited(BELL, "fair ", ""), "Pull: ", ""));
    for flags in ["label", "label labelRoot Step", "label noDoneDisjunct", "label lineWidth 60"] {
        let text = translated_with(&text, flags).unwrap();
        assert_reads(&text, &[], TRANSLATION);
        // The standard translator keeps no record of its flags.
        let record = text.lines().find(|line| line.contains("Translated with")).unwrap();
        assert_reads(&without_checksums(&edited(&text, record, "")), &[], TRANSLATION);
        assert_reads(&edited(&text, "rung < 2", "rung < 3"), &["stale-translation"], ALGORITHM);
    }
    for text in [edited(BELL, "fair ", ""), edited(&edited(BELL, "fair ", ""), "--algorithm", "--fair algorithm")] {
        for flags in ["wf", "sf", "wfNext", "nof", "termination", "label termination"] {
            let text = translated_with(&module(&text), flags).unwrap();
            assert_reads(&text, &[], TRANSLATION);
            assert_reads(&edited(&text, "heard' = TRUE", "heard' = 1"), &["edited-translation"], TRANSLATION);
        }
    }
    assert_reads(&translated_with(&text, "label wf version 1.4").unwrap(), &[], TRANSLATION);
}

#[test]
fn the_layout_of_older_translators_is_no_difference() {
    let text = module(
        r#"(* --algorithm Drip { variables level = 0, open = TRUE; { Fall: while (TRUE) { level := 1 - level } } } *)
\* BEGIN TRANSLATION
VARIABLES level, open, pc
vars == << level, open, pc >>
Init == /\ level = 0 /\ open = TRUE /\ pc = "Fall"
Fall == /\ pc = "Fall"
        /\ level' = (1 - level)
        /\ pc' = "Fall"
        /\ UNCHANGED open
Next == Fall \/ (pc = "Done" /\ UNCHANGED vars)
Spec == /\ Init /\ [][Next]_vars
Termination == <>(pc = "Done")
\* END TRANSLATION"#,
    );
    assert_reads(&text, &[], TRANSLATION);
}

#[test]
fn a_mention_in_a_comment_is_no_algorithm() {
    assert_reads(
        &module("\\* --algorithm Old { { skip } }\n(* Start with --algorithm, please. *)\nA == 1"),
        &[],
        TRANSLATION,
    );
    assert_reads(&module(&format!("(* It starts with --algorithm. *)\n{BELL}")), &[], ALGORITHM);
}
